"""Score sentences by their role, their position and the phrases that they share with others."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from peshkar.annotations import Role, Sentence

_WEIGHT_BY_ROLE = {Role.RATIO: 1.3, Role.FAC: 0.9, Role.PRE_RELIED: 0.9, Role.RPC: 0.7}
REASONING_ROLES = (Role.RATIO, Role.ANALYSIS, Role.PRE_RELIED)
# A bigram that occurs in another sentence too counts this much more than one that does not.
_RECURRENCE_BONUS = 0.7
# Added to a sentence's word count, so that a short sentence does not win by density alone.
_LENGTH_PRIOR_WORDS = 30
# Reasoning states its conclusion last; facts and arguments state their point first.
_LATE_REASONING_BONUS, _EARLY_STATEMENT_BONUS = 0.5, 0.2
_CONCLUSION_BONUS = 0.15
_UNREADABLE_WEIGHT = 0.5
_MAX_READABLE_CHARACTERS = 900
_CONCLUSION_PATTERN = re.compile(
    r"""
      our[ ](?:considered[ ])?(?:view|opinion) | my[ ](?:considered[ ])?(?:view|opinion)
    | hold[ ]that | therefore | it[ ]follows                    # "We therefore hold that"
    """,
    re.VERBOSE,
)
_PUNCTUATION = ".,;:()"


def score_sentences(sentences: Sequence[Sentence]) -> list[float]:
    """Return the score of each of `sentences`, which are in text order, in linear time."""
    words = [_split_words(sentence.text) for sentence in sentences]
    bigram_sets = [set(pairwise(sentence_words)) for sentence_words in words]
    bigram_counts = Counter(chain.from_iterable(bigram_sets))
    recurring_bigrams = {bigram for bigram, count in bigram_counts.items() if count > 1}
    return [
        (len(bigrams) + _RECURRENCE_BONUS * len(bigrams & recurring_bigrams))
        / (len(words[index]) + _LENGTH_PRIOR_WORDS)
        * _get_weight(sentences[index], index / len(sentences))
        for index, bigrams in enumerate(bigram_sets)
    ]


def _split_words(text: str) -> list[str]:
    text = text.lower()
    for character in _PUNCTUATION:
        text = text.replace(character, " ")
    return text.split()


def _get_weight(sentence: Sentence, position: float) -> float:
    """Return the weight of `sentence` at `position`, which runs from 0 to 1."""
    weight = _WEIGHT_BY_ROLE.get(sentence.role, 1.0) if sentence.role else 1.0
    if sentence.role in REASONING_ROLES:
        weight *= 1 + _LATE_REASONING_BONUS * position
        weight *= 1 + _CONCLUSION_BONUS * bool(_CONCLUSION_PATTERN.search(sentence.text))
    else:
        weight *= 1 + _EARLY_STATEMENT_BONUS * max(1 - 4 * position, 0)
    # A sentence that ends with a colon only introduces what follows it.
    if len(sentence.text) > _MAX_READABLE_CHARACTERS or sentence.text[-1] in ":-":
        weight *= _UNREADABLE_WEIGHT
    return weight
