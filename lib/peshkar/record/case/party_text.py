"""Decide where a party's name starts and ends, among its description and its address."""

import re

from peshkar.annotations import Entity, Label
from peshkar.legal.party_names import (
    HONORIFIC_PREFIX_PATTERN,
    PETITIONER_DESIGNATION,
    RESPONDENT_DESIGNATION,
)
from peshkar.legal.reference_data import SEAT_BY_SPELLING
from peshkar.record.case.header import Header
from peshkar.record.people.names import parse_name

# "Appellants", "Opp. Party"
DESIGNATION = rf"(?:{PETITIONER_DESIGNATION}|{RESPONDENT_DESIGNATION}|accused)"
# The words that follow a name: "s/o", "aged 34", "through its", "& Ors.".
_DESCRIPTION = r"""
    \b(?:
        (?:[sdwrch]|wd)\s?/\s?o\b
      | (?<!the[ ]) (?:son|daughter|wife|widow|husband|resident)s?\s+of\b
      | aged?\b | r/(?:at|by)\b | residing | having | situated | occ(?:u|upation)?\b | working
      | thr(?:ough|ou|u|o)?\b | rep(?:resented|td|d)?\b[.,\s]*+(?:by|thr)|represented\b
      | by\s+(?:its|his|her|their|l\.?rs?|adv) | since\s+(?:dead|deceased) | being\s+an?\b
      | prop(?:rietor)?\b\.? (?!\s*[,\n]) | pan\s?(?::|no\b)
      | an?\s+(?:company|registered|partnership)\b
      | (?:reg(?:istere)?d\.?|head|corporate)\s+office | (?:plot|flat|house|door|shop)\s+no\b
    )
"""
# " ... Respondent\n", which can be beside any line of a party's description.
LINE_END_LABEL = rf"(?<![.…])(?:\.\.|…)[ \t.…/]{{0,200}}+{DESIGNATION}(?:\(s\)|/s)?[ \t]*+\n\s*+"
_NAME_END_PATTERN = re.compile(
    rf"""
    (?P<label>[ \t]*+{LINE_END_LABEL})
    | (?P<final>
        {_DESCRIPTION}
      | (?:&|\band\b) \s*+ (?:\d+\s*+(?:ors?\b|others?|$|(?=[.…-]))|(?:ors|anr|others?|another)\b)
      | \band\s+[a-z]{{3,9}}\s+others                               # "and two others"
      | (?:(?<=ltd\.)|(?<=limited)) [ ]+\d                          # an address: "Ltd. 28, Fort"
      | \.\. | (?<![a-z])\.\s\. | … | -- | _ | [\]|;]
      | [(\[]\s*+ (?:{DESIGNATION}|pan\b|formerly|erstwhile|earlier|now\b|also|since|died|dead|by\b
            |deceased|thr|adv|in\s|minor|an?\s|[a-z]-\d|original|rep|(?:and|with)\s+connected)
      | (?<!non-)\b{DESIGNATION}\b
      | (?<![a-z.])(?:versus|cuke\b|vs\b|v/s\b|(?-i:v\.))
    )
    | (?P<comma>,|:)
    | (?P<gap>[ \t]*+\n\s*+ | \t\s*+ | [ ]{{5,}}+ | [ ]{{2,4}}(?=\d))
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# A line that cannot start a name: a description, an address or an advocate.
NOT_A_NAME_PATTERN = re.compile(
    rf"""
    \W*+
    (?:
        {_DESCRIPTION} | (?:the\s+)?{DESIGNATION}\b | v\s?e\s?r\s?s\s?u\s?s\b | vs?\b\W*$ | v/s
      | (?:by|for|and|with|in|of|at|both|near|opp|pin|nos?|page|unknown|undefined)\b
      | all\s+(?:are|r/|resid|sons) | (?:not\s+)?(?:absent|present)\b
      | an?\s+(?:application|petition|appeal)\b
      | advocates?\b(?!\W+(?:general|association))
      | (?:counsel|adv|digitally|signed|signature|location|reason|date|dated)\b
      | (?:assessee|reserved|whether|coram|appearance|between|item|https?)\b
      | \d+\b(?![ ]?[a-z]) | [^a-z]*$ | (?![xyz])[a-z]{{1,2}}\W*$
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ADDRESS_PATTERN = re.compile(
    r"""
    \d
    | \b(?:
        road | street | marg | nagar | floor | building | bhawan | bhavan | house | colony | lane
      | sector | village | taluka? | tehsil | district | distt? | plot | flat | near | post | p\.o
      | complex | towers? | block | enclave | vihar | salai | secretariat | mantralaya
    )\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
# An office that identifies nobody without its organisation: "The Branch Manager", "CPIO".
_BARE_OFFICE_PATTERN = re.compile(
    r"""
    (?:the\s+)?
    (?:(?:branch|divisional|regional|general|managing|senior|sr\.?|chief|executive|deputy
        |assistant|joint|under|principal|zonal|central|public|information|authori[sz]ed)\s+){0,3}
    (?:c?\.?p\.?i\.?o\.?|manager|secretary|chairman|director|registrar(?:\s+general)?|officer
        |principal|president|proprietor|management|commissioner|engineer)
    """,
    re.IGNORECASE | re.VERBOSE,
)
# An office and its department, which still lack the organisation: "CPIO, Department of Audit".
_INFORMATION_OFFICE_PATTERN = re.compile(
    r"(?:the\s+)?c?pio\b(?s:.{1,120}?)department[ ]of[ ][^,\n]+", re.IGNORECASE
)
# A department is followed by its government: "Directorate of Education, Government of Goa".
_DEPARTMENT_PATTERN = re.compile(r"\b(?:department|deptt?|directorate|dte)\b[^,]*$", re.IGNORECASE)
_GOVERNMENT_PATTERN = re.compile(r"(?:government|govt\.?|ministry)\s+of\b|gnctd?\b", re.IGNORECASE)
# The last word of a line that the next line must continue: "Union of".
_OPEN_END_PATTERN = re.compile(
    r"""
    (?:
        \b(?:
            of | and | the | for | to | by | cum | pvt | private | m/s | alias
          | mr | mrs | shri | sri | smt | dr
          | income | reserve | national | co-?operative | deputy | assistant | the\s+principal
        )\b\.?
      | [&@-]
    )$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The first word of a line that continues a name: "Limited", "of India", "@ Pappu".
_CONTINUATION_PATTERN = re.compile(
    r"""
    [&@] | \((?:india|p|pvt|i)\W
    | (?:
        of | and(?!\W*$) | alias | ltd | limited | pvt | private | inc | llp | llc | co\. | company
      | corporation | society | association | authority | board | trust | officer
    ) (?!\w)
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# The rest of a name that is wrapped over lines, up to the words that close it.
_WRAPPED_REST_PATTERN = re.compile(
    r"""
    (?:[A-Za-z.'()&-]++[ ]{0,4}+){1,7}?
    (?:
        \b(?:ltd|limited|llp|inc)\b
      | \s*+(?:&|\band\b)\s*+(?:\d+\s*)?(?:ors|anr|others?|another)\b
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# An officer whose city is part of the name: "Commissioner of Customs, Pune".
_OFFICER_PATTERN = re.compile(r"\b(?:commissioner|collector)\b[^,]*$", re.IGNORECASE)
_COLUMN_GAP_PATTERN = re.compile(r"[ ]{5}")
_LEGAL_FORM_PATTERN = re.compile(r"\s*+(?:ltd|limited|inc|llp|llc|pvt)\b", re.IGNORECASE)
LEGAL_FORM_END_PATTERN = re.compile(r"\b(?:ltd|limited|inc|llp|llc)\W*$", re.IGNORECASE)
# A final full stop that follows no abbreviation, or the "and" of a truncated "and Others".
_FULL_STOP_PATTERN = re.compile(
    r"(?:(?<=[a-z]{4})(?<!corp|dept|govt|assn|secy|bros|engg)|(?<=[)\s]))\.$|\sand$", re.IGNORECASE
)
_MAX_NAME_CHARACTERS, _MAX_WRAPPED_WORD_COUNT, _MAX_TAGGED_WORD_COUNT = 160, 12, 8


def get_party_entity(header: Header, start: int) -> Entity | None:
    """Return the party that the model tagged at `start`, or after the honorifics at `start`."""
    honorifics = HONORIFIC_PREFIX_PATTERN.match(header.text, start, start + 40)
    offset = honorifics.end() if honorifics else start
    return header.judgment.get_entity_at(offset, Label.PETITIONER) or header.judgment.get_entity_at(
        offset, Label.RESPONDENT
    )


def is_bare_office(name: str) -> bool:
    return bool(_BARE_OFFICE_PATTERN.fullmatch(name))


def is_address(text: str) -> bool:
    return bool(_ADDRESS_PATTERN.search(text))


def find_name_end(header: Header, start: int, max_end: int) -> int:
    """Return the end of the name that starts at `start`. It is at most `max_end`."""
    text, entity = header.text, get_party_entity(header, start)
    end = max_end = min(max_end, start + _MAX_NAME_CHARACTERS + 200)
    for stop in _NAME_END_PATTERN.finditer(text, start + 1, max_end):
        if stop["final"] or not _is_continued(text, start, stop, entity):
            end = stop.start()
            break
    name = text[start:end].rstrip(" \t\n,:-(/[*" + ("" if "(" in text[start:end] else ")"))
    return start + len(_FULL_STOP_PATTERN.sub("", name).rstrip())


def _is_continued(text: str, start: int, stop: re.Match[str], entity: Entity | None) -> bool:
    """Return whether the name that starts at `start` continues after the comma or gap `stop`."""
    name = text[start : stop.start()].rstrip(" \t\n,:")
    rest_start = stop.end()
    rest = text[rest_start : rest_start + _MAX_NAME_CHARACTERS].lstrip()
    next_stop = _NAME_END_PATTERN.search(rest)
    next_part = rest[: next_stop.start()] if next_stop else rest
    if len(name.split()) > _MAX_WRAPPED_WORD_COUNT or not next_part.strip():
        return False
    # A signature stamp in the margin puts a word in capitals at the start of a line.
    if _COLUMN_GAP_PATTERN.match(rest, len(next_part)) and next_part.isupper() > name.isupper():
        return False
    is_name_part = not is_address(next_part) and not NOT_A_NAME_PATTERN.match(next_part)
    if is_bare_office(name):
        return is_name_part or bool(_CONTINUATION_PATTERN.match(rest))
    if _INFORMATION_OFFICE_PATTERN.fullmatch(name):
        return is_name_part and (
            " " in next_part.strip() or bool(_OPEN_END_PATTERN.search(next_part))
        )
    if _DEPARTMENT_PATTERN.search(name) and _GOVERNMENT_PATTERN.match(rest):
        return True
    if stop["comma"]:
        is_city = next_part.lower().strip(" .") in SEAT_BY_SPELLING
        return bool(_LEGAL_FORM_PATTERN.match(rest) or (is_city and _OFFICER_PATTERN.search(name)))
    if stop["label"]:
        return bool(_OPEN_END_PATTERN.search(name) or _LEGAL_FORM_PATTERN.match(rest))
    if _OPEN_END_PATTERN.search(name) or _CONTINUATION_PATTERN.match(rest):
        return True
    if not is_name_part or LEGAL_FORM_END_PATTERN.search(name):
        return False
    if _WRAPPED_REST_PATTERN.match(rest):
        return True
    return bool(entity and _is_tagged_name(f"{name} {next_part}", entity, rest_start, next_part))


def _is_tagged_name(name: str, entity: Entity, part_start: int, part: str) -> bool:
    """Return whether `entity` shows that `part`, at `part_start`, is the last part of `name`.

    The model often includes the address, so a person's entity must end with `part`.
    """
    if entity.end <= part_start or len(name.split()) > _MAX_TAGGED_WORD_COUNT:
        return False
    return entity.end <= part_start + len(part) + 1 or parse_name(name).is_organisation
