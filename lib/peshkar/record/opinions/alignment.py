"""Classify separate opinions by their results, their words of agreement and their votes."""

import re
from collections import Counter
from dataclasses import dataclass

from peshkar.annotations.record import Disposition, OpinionKind

_DISAGREEMENT_PATTERN = re.compile(
    r"""
      (?:unable|inability|not\ (?:been\ )?(?:able|possible|persuaded)|cannot|difficult|do\ not)
      \ (?:\w+\ ){0,5}? (?:agree|concur|subscribe|share)\b          # "I am unable to agree"
    | \b(?:i|we)\ (?:\w+\ ){0,4}? (?:disagree|differ|dissent)\b     # "I respectfully differ"
    | \b(?:my|our|respectful)\ (?:dissent|disagreement)\b
    | (?:different|contrary)\ (?:conclusion|view)
    | \bwould\ go\ further
    | \bwith\ (?:\w+\ ){0,2}respect,\ (?:i|we)\b                    # "With great respect, I think"
    """,
    re.VERBOSE,
)
_AGREEMENT_PATTERN = re.compile(
    r"""
      \b(?:i|we)\ (?:\w+\ ){0,2}? (?<!not\ ) (?:agree|concur)\b     # "I entirely agree"
    | \b(?:am|are)\ in\ (?:\w+\ ){0,2}? agreement                   # "I am in full agreement"
    | \bwhile\ (?:\w+\ )? (?:agreeing|concurring)
    """,
    re.VERBOSE,
)
# "I regret my inability to agree with the order proposed": a dissent, whatever result it proposes.
_DISSENT_PATTERN = re.compile(
    r"""
      (?:unable|inability|not\ (?:been\ )?able|cannot)\ (?:\w+\ ){0,4}? (?:agree|concur)
      \ (?:with|in)\ (?:the|his|her|their)\ (?:\w+\ )? (?:order|conclusion|result|decision)
    | \bwould\ go\ further
    """,
    re.VERBOSE,
)
# "in accordance with the majority view of my learned brothers": the author is outvoted.
_OUTVOTED_PATTERN = re.compile(
    r"\bmajority (?:\w+ )?of (?:my|our) |\b(?:i am|we are) in (?:a|the) minority"
)
# Another judge joins this opinion.
_JOINDER_PATTERN = re.compile(
    r"""
      \b(?:him|her|my)self\ and | on\ behalf\ of                    # "for himself and Rane, J."
    | \bmy\ (?:learned\ )?(?:brother|sister)\ \w+\ (?:and\ i\b|agrees)
    """,
    re.VERBOSE,
)
# "I would dismiss": a judge who does not speak for the court.
_PROPOSAL_PATTERN = re.compile(r"\b(?:i|we) would\b")
_PLURAL_PATTERN = re.compile(r"\b(?:we|our)\b")
_SINGULAR_PATTERN = re.compile(r"\bmy\b|\bi (?=[a-z]{2})")


# A label in a heading outweighs agreement with the joint order, which outweighs votes.
_LABEL_SCORE, _ORDER_SCORE = 100, 10
_CLAUSE_CHARACTERS = 120


@dataclass(frozen=True, slots=True)
class OpinionSummary:
    """The evidence for an opinion's kind. All text is in lower case.

    `note` is the bracketed text of its heading, and `opening` and `closing` are its first and last
    paragraphs. `disposition` is the result that it orders or proposes.
    """

    surname: str
    note: str
    opening: str
    closing: str
    disposition: Disposition


def refers_to_colleague(opening: str) -> bool:
    """Return whether the lower-case `opening` of an opinion responds to another opinion."""
    return bool(_AGREEMENT_PATTERN.search(opening) or _DISAGREEMENT_PATTERN.search(opening))


def classify_opinions(
    opinions: list[OpinionSummary],
    judge_count: int,
    decision: Disposition = Disposition.UNKNOWN,
    *,
    has_minority: bool = False,
) -> list[OpinionKind]:
    """Return the kind of each of `opinions`, or UNKNOWN for all if the bench is evenly divided.

    `judge_count` is the size of the bench, and `decision` is the result in the court's joint order.
    `has_minority` is true if that order follows "the majority", which implies a dissent.
    """
    groups = [0, 1] if has_minority and len(opinions) == 2 else _group_opinions(opinions)
    votes = [_count_votes(opinion) for opinion in opinions]
    scores: Counter[int] = Counter()
    for opinion, group, vote_count in zip(opinions, groups, votes, strict=True):
        scores[group] += vote_count + _LABEL_SCORE * ("majority" in opinion.note)
        scores[group] -= _LABEL_SCORE * ("dissent" in opinion.note or "minority" in opinion.note)
        if Disposition.UNKNOWN not in (decision, opinion.disposition):
            scores[group] += _ORDER_SCORE * (
                1 if _is_same_result(opinion.disposition, decision) else -1
            )
    # Two judges are evenly divided unless a label, a joinder or their joint order decides.
    is_decided = max(map(abs, scores.values())) > 2 or any(map(_has_joinder, opinions))
    if len(scores) == len(opinions) == judge_count == 2 and not is_decided:
        return [OpinionKind.UNKNOWN] * 2
    winner = max(
        scores,
        key=lambda group: (scores[group], not _PROPOSAL_PATTERN.search(opinions[group].closing)),
    )
    majority_index = max(
        (index for index, group in enumerate(groups) if group == winner),
        key=lambda index: (
            "concur" not in opinions[index].note,
            not _AGREEMENT_PATTERN.search(opinions[index].opening),
            votes[index],
        ),
    )
    kinds = [
        OpinionKind.CONCURRING if group == winner else OpinionKind.DISSENTING for group in groups
    ]
    kinds[majority_index] = OpinionKind.MAJORITY
    return kinds


def _group_opinions(opinions: list[OpinionSummary]) -> list[int]:
    """Return, for each opinion, the index of an opinion that represents its side of the bench."""
    groups: list[int] = []
    for index in range(len(opinions)):
        groups.append(_find_ally(opinions, index, groups))
    return groups


def _find_ally(opinions: list[OpinionSummary], index: int, groups: list[int]) -> int:
    """Return the group of an earlier opinion that agrees with `opinions[index]`, or `index`."""
    opinion, earlier_opinions = opinions[index], opinions[:index]
    if not index or "dissent" in opinion.note or "dissent" in earlier_opinions[0].note:
        labelled_alike = (
            group
            for other, group in zip(earlier_opinions, groups, strict=True)
            if ("dissent" in other.note) == ("dissent" in opinion.note)
        )
        return next(labelled_alike, index)
    if "concur" in opinion.note:
        return groups[0]
    if _OUTVOTED_PATTERN.search(opinion.closing) or _opposes_author(opinions[0], opinion):
        return index
    earlier = list(zip(earlier_opinions, groups, strict=True))
    agreement = _AGREEMENT_PATTERN.search(opinion.opening)
    disagrees = _DISAGREEMENT_PATTERN.search(opinion.opening)
    # A judge who proposes another result agrees only in part.
    if agreement and not disagrees and not _PROPOSAL_PATTERN.search(opinion.closing):
        clause = opinion.opening[agreement.end() : agreement.end() + _CLAUSE_CHARACTERS]
        named = (group for other, group in earlier if other.surname and other.surname in clause)
        return next(named, groups[0])
    comparable = [
        (other, group)
        for other, group in earlier
        if Disposition.UNKNOWN not in (opinion.disposition, other.disposition)
    ]
    allies = (
        group
        for other, group in comparable
        if _is_same_result(opinion.disposition, other.disposition)
        and (group or not _DISSENT_PATTERN.search(opinion.opening))
    )
    return next(allies, index if comparable or disagrees else groups[0])


def _opposes_author(leading: OpinionSummary, opinion: OpinionSummary) -> bool:
    """Return whether `leading` starts by disagreeing with the author of `opinion`."""
    match = _DISSENT_PATTERN.search(leading.opening)
    clause = leading.opening[: match.end() + _CLAUSE_CHARACTERS] if match else ""
    return bool(opinion.surname) and opinion.surname in clause


def _is_same_result(first: Disposition, second: Disposition) -> bool:
    return (first is Disposition.DISMISSED) == (second is Disposition.DISMISSED)


def _count_votes(opinion: OpinionSummary) -> int:
    """Return 2 if the opinion speaks for several judges, or else 1."""
    text = f"{opinion.opening} {opinion.closing}"
    is_plural = len(_PLURAL_PATTERN.findall(text)) > len(_SINGULAR_PATTERN.findall(text))
    return 1 + (is_plural or _has_joinder(opinion))


def _has_joinder(opinion: OpinionSummary) -> bool:
    return bool(_JOINDER_PATTERN.search(f"{opinion.note} {opinion.opening}"))
