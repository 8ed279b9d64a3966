"""Select the sentences of the brief from the majority's own words."""

from collections.abc import Iterator

from peshkar.annotations import Role, Sentence
from peshkar.annotations.record import Excerpt, Heading, Opinion, OpinionKind, Outcome
from peshkar.record.brief.scoring import REASONING_ROLES, score_sentences
from peshkar.record.judgment import Judgment
from peshkar.text.whitespace import normalise_whitespace

DEFAULT_SENTENCE_COUNT = 12

_HEADING_BY_ROLE: dict[Role | None, Heading] = {
    Role.FAC: Heading.FACTS,
    Role.RLC: Heading.FACTS,
    Role.ISSUE: Heading.ISSUES,
    Role.ARG_PETITIONER: Heading.ARGUMENTS,
    Role.ARG_RESPONDENT: Heading.ARGUMENTS,
    **dict.fromkeys(REASONING_ROLES, Heading.REASONING),
    Role.RPC: Heading.RULING,
}
# After the ruling, each group gets one sentence in this order. The score alone selects the rest.
_RESERVED_ROLE_GROUPS = (
    REASONING_ROLES,
    (Role.FAC, Role.RLC),
    (Role.ISSUE,),
    (Role.ARG_PETITIONER,),
    (Role.ARG_RESPONDENT,),
    (Role.FAC, Role.RLC),
)
_MIN_SENTENCE_CHARACTERS = 26


def select_brief(
    judgment: Judgment,
    own_text: str,
    opinions: tuple[Opinion, ...],
    outcome: Outcome,
    sentence_count: int,
) -> tuple[Excerpt, ...]:
    """Return up to `sentence_count` sentences, grouped by heading. Each must have a role.

    `own_text` is the text with its quotations masked.
    """
    if not sentence_count:
        return ()
    candidates = list(_find_candidates(judgment, own_text, opinions, outcome))
    scores = score_sentences(candidates)
    ranked = [
        pair[1] for pair in sorted(zip(scores, candidates, strict=True), key=lambda pair: -pair[0])
    ]
    selected = [
        sentence
        for sentence in judgment.sentences
        if sentence.role and sentence.start == outcome.start
    ]
    for roles in _RESERVED_ROLE_GROUPS if selected else ((Role.RPC,), *_RESERVED_ROLE_GROUPS):
        if best := next((sentence for sentence in ranked if sentence.role in roles), None):
            selected.append(best)
            ranked.remove(best)
    excerpts = [
        Excerpt(
            Heading.RULING if sentence.start == outcome.start else _HEADING_BY_ROLE[sentence.role],
            sentence.start,
            sentence.end,
            normalise_whitespace(sentence.text),
        )
        for sentence in [*selected, *ranked][:sentence_count]
    ]
    headings = list(Heading)
    return tuple(
        sorted(excerpts, key=lambda excerpt: (headings.index(excerpt.heading), excerpt.start))
    )


def _find_candidates(
    judgment: Judgment, own_text: str, opinions: tuple[Opinion, ...], outcome: Outcome
) -> Iterator[Sentence]:
    """Yield the distinct sentences that the brief can hold, except the operative sentence."""
    seen_texts = set()
    for sentence in _find_majority_sentences(judgment, opinions):
        # A court often quotes the questions that it has to answer.
        is_own = sentence.role is Role.ISSUE or own_text.startswith(sentence.text, sentence.start)
        if (
            is_own
            and sentence.role in _HEADING_BY_ROLE
            and sentence.start != outcome.start
            and len(sentence.text) >= _MIN_SENTENCE_CHARACTERS
            and sentence.text not in seen_texts
        ):
            seen_texts.add(sentence.text)
            yield sentence


def _find_majority_sentences(
    judgment: Judgment, opinions: tuple[Opinion, ...]
) -> Iterator[Sentence]:
    """Yield the sentences that speak for the court.

    An evenly divided bench has no reasoning or ruling but that of its joint order.
    """
    if len(opinions) < 2:
        yield from judgment.sentences
        return
    for opinion in opinions:
        first_index = max(judgment.get_sentence_index(opinion.start), 0)
        sentences = judgment.sentences[
            first_index : judgment.get_sentence_index(opinion.end - 1) + 1
        ]
        for sentence in sentences:
            is_shared = opinion.kind is OpinionKind.UNKNOWN and sentence.role not in (
                *REASONING_ROLES,
                Role.RPC,
            )
            is_deciding = opinion.kind in (OpinionKind.MAJORITY, OpinionKind.ORDER)
            if sentence.start >= opinion.start and (is_deciding or is_shared):
                yield sentence
