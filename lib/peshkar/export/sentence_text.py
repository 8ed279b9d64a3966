"""The display text of a sentence."""

from peshkar.annotations import Sentence


def get_visible_text(sentence: Sentence) -> str:
    """Return `sentence.text` without the boilerplate spans in `sentence.omitted`."""
    segments: list[str] = []
    text, offset = sentence.text, 0
    for span in sentence.omitted:
        start, end = span.start - sentence.start, span.end - sentence.start
        # A span without whitespace is a footnote marker attached to a word, and leaves no space.
        segments += text[offset:start], " " * any(map(str.isspace, text[start:end]))
        offset = end
    return "".join(segments) + text[offset:]
