"""Find the advocates who appeared, and the side that each represented."""

import re
from collections.abc import Iterator

from peshkar.annotations import Entity, Label
from peshkar.annotations.record import Counsel, Fact, Side
from peshkar.legal.party_names import (
    COMMON_HONORIFIC,
    PETITIONER_DESIGNATION,
    RESPONDENT_DESIGNATION,
)
from peshkar.record.case.cause_titles import CauseTitle, CauseTitleLayout
from peshkar.record.case.party_columns import TAX_OFFICER_PATTERN
from peshkar.record.judgment import Judgment
from peshkar.record.people.names import deduplicate_names, drop_redundant_surnames

_CLIENT = rf"""
    (?:
        (?P<respondent>{RESPONDENT_DESIGNATION} | resp\b | res\. | R-?\d | O\.?P\b)     # "R-2"
      | (?P<petitioner>{PETITIONER_DESIGNATION})                # "appellants"
      | (?P<state>state\b)
    )
"""
_FOR_CLIENT_PATTERN = re.compile(
    rf"""
    (?:for | behalf\s++of) \s++ (?:the\s++)?                    # "for the "
    (?:[\w/-]{{1,12}}[\s/-])??                                  # "writ ", "accused-"
    {_CLIENT} (?:\s?\(s\))?                                     # "petitioner(s)"
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "Respondents", "Appellant"
_DESIGNATION_PATTERN = re.compile(
    rf"(?P<respondent>{RESPONDENT_DESIGNATION})|(?P<petitioner>{PETITIONER_DESIGNATION})",
    re.IGNORECASE,
)
# " No. 2 :" in "For Respondent No. 2 :", or " -" in "Counsel for Appellant -"
_CAPTION_END_PATTERN = re.compile(r"[^\n:]{0,30}+\s{0,9}:|[ \t]*+-")
# "Through: Mr. Rao", "(By Sri Rao, Advocate)"
_THROUGH_PATTERN = re.compile(r"through|(?<!ance )(?<!ances )\bby\b|counsel\s*+:", re.IGNORECASE)
_TITLE_AFTER_NAME_PATTERN = re.compile(
    r"""
    [\s,]*+ (?:the\s++)? (?:learned|ld\.) \s++                  # ", learned "
    (?:[\w.]{1,12}\s++){0,3}?                                   # "senior ", "Additional Public "
    (?:
        counsel | advocate | solicitor | attorney | prosecutor | pleader | amicus
      | A\.?[SAP]\.?[GP]\b                                      # "A.S.G.", "APP"
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_TITLE_BEFORE_NAME_PATTERN = re.compile(
    rf"""
    (?:counsel|advocate) \s++ (?:appearing\s++)?                # "counsel appearing "
    (?:for | on\s++behalf\s++of) \s++ the \s++ {_CLIENT}        # "for the appellant"
    [\s,]*+ {COMMON_HONORIFIC}\b [.\s]*+ $                      # ", Mr. "
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "Appellant": a designation in an appeal or a petition.
_APPEAL_DESIGNATION_PATTERN = re.compile(r"appell?ant|petitioner|applicant", re.IGNORECASE)
# "Plaintiff": a designation in a trial.
_TRIAL_DESIGNATION_PATTERN = re.compile(r"plaintiff|defendant|complainant|claimant", re.IGNORECASE)
# " and Ms. " in "Mr. Rao and Ms. Pal"
_NAME_SEPARATOR_PATTERN = re.compile(rf"(?:,|\s++and)\s++{COMMON_HONORIFIC}\b[.\s]*+")
# "Assessee by : Shri ", "Revenue by ": the captions of a tax appeal.
_TAX_CAPTION_PATTERN = re.compile(
    r"\b(?:(?P<assessee>assessee)|revenue|department)\s+(?:\w+\s+)?by\b", re.IGNORECASE
)
# ", AGP", ", Senior DAG", ", Public Prosecutor": the title of a State's law officer.
_LAW_OFFICER_PATTERN = re.compile(
    r"""
    [\s,]*+ (?:(?i:senior|sr|addl|additional|assistant|deputy|learned)\b\.?\s*+){0,3}
    (?:
        (?:A\.?G\.?[PA] | A\.?P\.?P | [DA]\.?A\.?G | G\.?[PA])\b
      | (?i:(?:government|govt\.?)\s+(?:pleader|advocate)|public\s+prosecutor|advocate\s+general)
    )
    """,
    re.VERBOSE,
)
_OPPOSITE_SIDE = {
    Side.PETITIONER: Side.RESPONDENT,
    Side.RESPONDENT: Side.PETITIONER,
    Side.UNKNOWN: Side.UNKNOWN,
}
# "State of Goa"
_STATE_PATTERN = re.compile(r"state\b(?!\s+bank)", re.IGNORECASE)
# The maximum distance between an advocate and the client in the header.
_MAX_DISTANCE_CHARACTERS = 400
_MAX_TAX_CAPTION_DISTANCE_CHARACTERS = 150

# An advocate, and the match that names the client.
type _Appearance = tuple[Entity, re.Match[str] | None]


def find_counsel(
    judgment: Judgment,
    titles: list[CauseTitle],
    petitioners: tuple[Fact, ...],
    respondents: tuple[Fact, ...],
) -> tuple[Counsel, ...]:
    """Return the advocates in text order.

    The parties give the side of those who appeared for the State or for the Revenue.
    """
    text = judgment.text
    is_appeal = bool(_APPEAL_DESIGNATION_PATTERN.search(text, 0, judgment.body_start))
    state_side = _find_party_side(_STATE_PATTERN, petitioners, respondents)
    revenue_side = _find_party_side(TAX_OFFICER_PATTERN, petitioners[:1], respondents[:1])
    side_by_span = {}
    for entity, client in (*_find_header_appearances(judgment), *_find_body_appearances(judgment)):
        if judgment.is_digital_signature(entity):
            continue
        side = (
            _get_block_side(titles, entity.start)
            or _get_tax_side(judgment, entity, revenue_side)
            or _get_side(client, state_side, is_appeal=is_appeal)
        )
        if side is Side.UNKNOWN and _LAW_OFFICER_PATTERN.match(text, entity.end):
            side = state_side
        side_by_span[entity.start, entity.end] = side
    # Deduplication keeps the first mention of an advocate, so those with a side are sorted first.
    facts = deduplicate_names(
        judgment.text, sorted(side_by_span, key=lambda span: side_by_span[span] is Side.UNKNOWN)
    )
    return tuple(
        Counsel(fact.value, side_by_span[fact.start, fact.end], fact.start, fact.end)
        for fact in sorted(drop_redundant_surnames(facts), key=lambda fact: fact.start)
    )


def _find_party_side(
    pattern: re.Pattern[str], petitioners: tuple[Fact, ...], respondents: tuple[Fact, ...]
) -> Side:
    """Return the side with a party that matches `pattern`. UNKNOWN means both or neither."""
    sides = [
        side
        for side, parties in ((Side.PETITIONER, petitioners), (Side.RESPONDENT, respondents))
        if any(pattern.match(party.value) for party in parties)
    ]
    return sides[0] if len(sides) == 1 else Side.UNKNOWN


def _get_block_side(titles: list[CauseTitle], offset: int) -> Side | None:
    """A captioned cause title lists the advocates below their clients."""
    for title in titles:
        if title.layout is CauseTitleLayout.CAPTIONED:
            if title.petitioners[0] <= offset < title.petitioners[1]:
                return Side.PETITIONER
            if title.respondents[0] <= offset < title.respondents[1]:
                return Side.RESPONDENT
    return None


def _get_tax_side(judgment: Judgment, entity: Entity, revenue_side: Side) -> Side | None:
    start = max(entity.start - _MAX_TAX_CAPTION_DISTANCE_CHARACTERS, 0)
    caption = _find_last_match(_TAX_CAPTION_PATTERN, judgment.text, start, entity.start)
    if not caption or entity.label is not Label.LAWYER:
        return None
    return _OPPOSITE_SIDE[revenue_side] if caption["assessee"] else revenue_side


def _get_side(client: re.Match[str] | None, state_side: Side, *, is_appeal: bool) -> Side:
    # In an appeal, the plaintiff or complainant of the lower court may be on either side.
    if not client or (is_appeal and _TRIAL_DESIGNATION_PATTERN.search(client[0])):
        return Side.UNKNOWN
    if client["petitioner"]:
        return Side.PETITIONER
    return Side.RESPONDENT if client["respondent"] else state_side


def _find_header_appearances(judgment: Judgment) -> Iterator[_Appearance]:
    """Match "Appellant, Through: X", "For the Appellant: X" or "X, for the appellant"."""
    text = judgment.text
    for entity in judgment.get_entities(Label.LAWYER):
        search_start = max(entity.start - _MAX_DISTANCE_CHARACTERS, 0)
        preceding = _find_last_match(_FOR_CLIENT_PATTERN, text, search_start, entity.start)
        designation = _find_last_match(
            _DESIGNATION_PATTERN, text, preceding.end() if preceding else search_start, entity.start
        )
        if designation and _THROUGH_PATTERN.search(text, designation.end(), entity.start):
            yield entity, designation
        elif preceding and _is_caption(text, preceding):
            yield entity, preceding
        else:
            following = _FOR_CLIENT_PATTERN.search(
                text, entity.end, entity.end + _MAX_DISTANCE_CHARACTERS
            )
            yield entity, following if following and not _is_caption(text, following) else None


def _find_last_match(
    pattern: re.Pattern[str], text: str, start: int, end: int
) -> re.Match[str] | None:
    return next(reversed([*pattern.finditer(text, start, end)]), None)


def _is_caption(text: str, client: re.Match[str]) -> bool:
    """Return whether `client` precedes its advocates, as in "For the Appellant: X"."""
    line_prefix = text[max(client.start() - 20, 0) : client.start()].rpartition("\n")[2]
    starts_line = (
        client[0].startswith("F")
        and not line_prefix.strip()
        and not text.startswith(".", client.end())
    )
    return starts_line or bool(_CAPTION_END_PATTERN.match(text, client.end()))


def _find_body_appearances(judgment: Judgment) -> list[_Appearance]:
    """Match "Mr. X, learned counsel for the appellant" or "counsel for the appellant, Mr. X"."""
    text = judgment.text
    appearances: list[_Appearance] = []
    # The order is reversed because the title after a list of names applies to all of them.
    for entity in reversed(judgment.get_entities(Label.OTHER_PERSON)):
        if judgment.is_in_precedent_sentence(entity.start):
            continue
        if title := _TITLE_AFTER_NAME_PATTERN.match(text, entity.end):
            appearances.append(
                (entity, _FOR_CLIENT_PATTERN.search(text, title.end(), title.end() + 70))
            )
        elif appearances and _NAME_SEPARATOR_PATTERN.fullmatch(
            text, entity.end, appearances[-1][0].start
        ):
            appearances.append((entity, appearances[-1][1]))
        elif client := _TITLE_BEFORE_NAME_PATTERN.search(
            judgment.get_text_before(entity.start, 70)
        ):
            appearances.append((entity, client))
    return appearances[::-1]
