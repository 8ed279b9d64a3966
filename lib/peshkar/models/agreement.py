"""Compare a member's results on two devices, before one of them is trusted."""

import numpy as np

from peshkar.models.arrays import FloatArray
from peshkar.models.member import Member
from peshkar.models.words import split_words

# An invented judgment. Repeated, it fills several windows.
SAMPLE_TEXT = """\
IN THE HIGH COURT OF JUDICATURE AT BELGARH
Criminal Appeal No. 412 of 2019
Arvan Teloo ... Appellant
Versus
State of Belgarh ... Respondent
CORAM: Mira Korde, J.

1. The appellant was convicted on 4 May 2018 under Section 420 of the Indian Penal Code. Learned
counsel submits that the evidence of Tarun Velkar cannot be believed. In Salvi v. State of Belgarh,
(2004) 10 SCC 201, the Supreme Court held that a doubt must be resolved in favour of the accused.

2. We find no such doubt here. The appeal is dismissed.

"""
SAMPLE_REPETITIONS = 3
SAMPLE_SENTENCE_WORDS = 25
# The limit for `compute_difference`. A backend that finds nothing scores 1.
MAX_DIFFERENCE = 0.1


def find_disagreement(member: Member, reference: Member) -> str | None:
    """Annotate the sample with both members. Describe a difference above the limit, if any."""
    actual, expected = _annotate_sample(member), _annotate_sample(reference)
    for name in expected:
        difference = compute_difference(actual[name], expected[name])
        # This comparison is also true for NaN.
        if not difference <= MAX_DIFFERENCE:
            return (
                f"its {name} probabilities for a sample text differ from the CPU's by "
                f"{difference:.2f}, and the limit is {MAX_DIFFERENCE}"
            )
    return None


def compute_difference(actual: FloatArray, expected: FloatArray) -> float:
    """Return the fraction of the two arrays' total probability that they do not share."""
    return float(np.abs(actual - expected).sum() / (actual.sum() + expected.sum() + 1))


def _annotate_sample(member: Member) -> dict[str, FloatArray]:
    words = split_words(SAMPLE_TEXT * SAMPLE_REPETITIONS)
    (scores,) = member.score_words([words])
    assert scores.tag_emissions is not None
    assert scores.sentence_start_probabilities is not None
    # Fixed ranges give both members the same sentences.
    starts = np.arange(0, len(words) - SAMPLE_SENTENCE_WORDS, SAMPLE_SENTENCE_WORDS)
    sentences = np.stack([starts, starts + SAMPLE_SENTENCE_WORDS], 1)
    return {
        "entity": np.exp(scores.tag_emissions[:, 1:]),
        "sentence start": scores.sentence_start_probabilities,
        "role": member.score_roles(words, scores.vectors, sentences),
    }
