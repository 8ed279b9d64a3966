"""Whitespace normalisation and splitting."""


def normalise_whitespace(text: str) -> str:
    """Replace each run of whitespace in `text` with one space, and strip both ends."""
    return " ".join(text.split())


def make_word_set(words: str) -> frozenset[str]:
    """Return the set of the whitespace-separated words in `words`."""
    return frozenset(words.split())
