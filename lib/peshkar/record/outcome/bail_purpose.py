"""Decide whether a case asks for bail, asks to cancel it, or is about something else.

Every pattern here takes lower-case text whose whitespace is normalised.
"""

import re
from enum import Enum, auto

from peshkar.annotations import Role
from peshkar.annotations.record import Case, Outcome
from peshkar.record.judgment import Judgment
from peshkar.record.outcome.bail_statements import BAIL
from peshkar.record.outcome.sentences import normalise_text


class BailPurpose(Enum):
    """REQUEST asks for bail, and CHALLENGE asks to cancel it.

    MODIFICATION concerns only its conditions. An UNSTATED purpose may concern bail, and an OTHER
    purpose does not.
    """

    REQUEST = auto()
    CHALLENGE = auto()
    MODIFICATION = auto()
    UNSTATED = auto()
    OTHER = auto()


# A case with one of these purposes has no decision on bail.
EXCLUDED_PURPOSES = (BailPurpose.MODIFICATION, BailPurpose.OTHER)

# "under section 439 of the code", "u/s. 483 bnss". Section 482 of the CrPC is not about bail.
_BAIL_PROVISION = r"""
    \b(?:under|u/s)\b [^;]{0,15}?
    \b(?:43[89]\b [^;]{0,25}? \b(?:cr|code) | 48[23]\b [^;]{0,20}? \b(?:b\.?n\.?s\.?s|bhar))
"""
# "declining to enlarge the accused"
_ENLARGEMENT = r"\bto[ ]enlarge[ ]the[ ](?:appellant|petitioner|accused)"
# "for the ", "seeks a "
_SEEKS = r"\b(?:for|seek(?:s|ing)?|to)[ ](?:the[ ]|an?[ ])?"
# The first of these in the title and the opening states the purpose. Each group is a BailPurpose.
_PURPOSE_PATTERN = re.compile(
    rf"""
      (?P<CHALLENGE>
          {_SEEKS}                                              # "for cancellation of bail"
          (?:cancel|recall|revo[kc]|set(?:ting)?[ ]aside|quash)\w*[ ]
          (?:(?!reject|refus|cancel|dismiss|condition|fir\b|and\b)\S+[ ]){{0,9}}? {BAIL}
          (?![^.]{{0,60}}(?:reject|refus|dismiss|cancelled))
        | \bbail[ ]cancellation | \b(?:439[ ]?\(2\) | 483[ ]?\(3\))
      )
    | (?P<MODIFICATION>
          {_SEEKS} (?:modif|relax|lift|delet|extension[ ]of[ ]time)
          .{{0,60}}? \b(?:order|condition|surrender|bail)       # "for modification of the order"
        | \b(?:challeng|aggrieved|assail)                       # "challenges the condition"
          (?:(?!reject|refus|medical|health).){{0,100}}? \bconditions?\b
      )
    | (?P<OTHER>
          {_SEEKS}                                              # "for quashing"
          (?:quash | expung | direction[ ]to[ ] .{{0,60}}? (?:decide|consider|dispose))
      )
    | (?P<REQUEST>
          \b(?:application|petition|prayer|plea)s?\b            # "application for grant of bail"
          (?:(?!cancel|modif|relax|quash|direction).){{0,120}}?
          \b(?:for|seeking|to)[ ] (?:(?:grant|releas|enlarg)\S*[ ](?:\S+[ ]){{0,6}}?)? {BAIL}
        | \b(?:seeks?|seeking|pray(?:s|ed|ing))[ ]              # "seeks release on bail"
          (?:(?!cancel|modif|relax|quash|direction|sett?\b|setting)\S+[ ]){{0,7}}? {BAIL}
        | \bapprehend\w*[ ](?:\w+[ ])?arrest
      )
    """,
    re.VERBOSE,
)
_SUSPENSION = r"""
      \bsuspen(?:sion[ ]of|d|ding|ded[ ]the)[ ]                 # "suspended the jail sentence"
      (?:\w+[ ]){0,4}? sentence
    | \b389\b [^;]{0,25}? \b(?:cr|code)                         # "section 389(1) of the code"
"""
_SUSPENSION_PATTERN = re.compile(_SUSPENSION, re.VERBOSE)
# Weaker evidence of a request, because a petition to cancel or to modify bail has it too.
_APPLICATION_PATTERN = re.compile(
    rf"""
      \bbail[ ](?:appl|petition) | \bprayer\b.{{0,40}}\bbail\b  # "the bail application"
    | {_BAIL_PROVISION} | {_ENLARGEMENT} | {_SUSPENSION}
    """,
    re.VERBOSE,
)
# A case about a conviction, a preventive detention or the misconduct of a judge.
_OTHER_SUBJECT_PATTERN = re.compile(r"convict|acquit|sentenced|found guilty|deten[ut]|departmental")
_APPLICATION_KINDS = ("criminal petition", "miscellaneous application")
_APPEAL_KIND_PATTERN = re.compile(r"appeal|leave|revision")

# The sentence describes the order under appeal.
_APPEAL_PATTERN = re.compile(
    r"""
    \b(?: impugn | challeng | assail | aggrieved | against[ ](?:the|an?)\b | where(?:by|in|under)
      | (?:by|vide)[ ]which | aris(?:es?|ing)[ ](?:out|from)
    )
    """,
    re.VERBOSE,
)
_BAIL_PATTERN = re.compile(
    rf"""
      (?<!\bis[ ]on[ ]) (?<!\bare[ ]on[ ]) \b{BAIL}             # not a convict who "is on bail"
    | {_BAIL_PROVISION} | {_ENLARGEMENT}
    """,
    re.VERBOSE,
)
# What the lower court did: "rejected the application", "cancelled the bail", "granted bail".
_REFUSAL_PATTERN = re.compile(r"\b(?:reject|refus|den[yi]|declin|dismiss)")
_CANCELLATION_PATTERN = re.compile(r"\b(?:cancel|set(?:ting)? aside)")
_GRANT_PATTERN = re.compile(r"(?<!\bfor )\b(?:grant|releas|enlarg|allow|admitt)")
_PROSECUTOR_PATTERN = re.compile(
    r"(?:the )?(?:state\b|union of india|central bureau|directorate|narcotic|national invest)"
)
_PARTY = r"appellant|petitioner|respondent|opposite[ ]party"
# A phrase that shows a party to be the accused.
_ACCUSED_PARTY_PATTERN = re.compile(
    rf"""
      (?: \bbail[ ](?:application[ ])?(?:\w+[ ])?(?:to|of|by)   # "bail granted to the appellant"
        | \b(?:releas|enlarg|admitt)(?:e|ed|ing)(?:[ ]of)? | \b(?:custody|arrest)[ ]of
      )
      [ ](?:the[ ])? (?:accused\W{{1,3}}|\w+[ ])? (?P<object>{_PARTY})
    | \baccused\W{{1,3}} (?P<apposition>{_PARTY})
    | \b(?P<subject>{_PARTY})s?                                 # "the respondent was arrested"
      (?:[ ]nos?\.?[ ]?\d+)?
      (?: \W{{1,3}}accused
        | [ ](?:\w+[ ]){{1,4}}?
          (?:(?:re-?)?arrested | in[ ](?:\w+[ ])?custody | released | enlarged | surrender)
      )
    """,
    re.VERBOSE,
)
_MENTION_PATTERN = re.compile(r"[Bb]ail\b|BAIL\b")
_MIN_OPENING_CHARACTERS, _OPENING_CHARACTERS, _CLOSING_CHARACTERS = 300, 1_500, 2_500
# A judgment is about bail if it has the word this often, and once in this many characters.
_MIN_MENTION_COUNT, _MAX_MENTION_INTERVAL = 5, 2_000
_MAX_SEARCH_CHARACTERS = 12_000
# In an order this short, any denial of bail that the opening describes is the one under appeal.
_MAX_SHORT_ORDER_CHARACTERS = 5_000
# The description of the order under appeal counts as this many phrases that identify the accused.
_LOWER_ORDER_WEIGHT = 2.5


def is_bail_application(case: Case) -> bool:
    return bool(case.kind and "bail" in case.kind.value)


def find_bail_purpose(
    judgment: Judgment, own_text: str, case: Case, outcome: Outcome
) -> BailPurpose:
    """Return the purpose that the cause title, the first paragraphs or the outcome states."""
    kind = case.kind.value if case.kind else ""
    opening = _get_opening(judgment, own_text)
    heading = f"{normalise_text(own_text[: judgment.body_start])} {opening}"
    mention_count = len(_MENTION_PATTERN.findall(own_text))
    if not (mention_count or is_bail_application(case) or _APPLICATION_PATTERN.search(heading)):
        return BailPurpose.OTHER
    match = _PURPOSE_PATTERN.search(heading)
    stated = BailPurpose[match.lastgroup or ""] if match else None
    if stated in (None, BailPurpose.REQUEST) and _challenges_respondent_bail(judgment, own_text):
        stated = BailPurpose.CHALLENGE
    if is_bail_application(case):
        return stated if stated and stated is not BailPurpose.OTHER else BailPurpose.REQUEST
    if stated and (kind in _APPLICATION_KINDS or stated in EXCLUDED_PURPOSES):
        return stated
    if "civil" in kind or _has_other_subject(own_text, heading, match, mention_count):
        return BailPurpose.OTHER
    order = normalise_text(outcome.text or "")
    if _APPEAL_KIND_PATTERN.search(kind):
        if purpose := _find_appeal_purpose(judgment, own_text, case, mention_count):
            return purpose
        # Only an order that leaves the appeal pending can decide an application within it.
        if _APPEAL_KIND_PATTERN.search(order):
            return BailPurpose.UNSTATED
    elif kind and kind not in _APPLICATION_KINDS:
        return BailPurpose.UNSTATED
    is_request = _APPLICATION_PATTERN.search(f"{heading} {order}")
    return stated or (BailPurpose.REQUEST if is_request else BailPurpose.UNSTATED)


def _get_opening(judgment: Judgment, own_text: str) -> str:
    """Return the normalised start of the body, without the ruling of a short order.

    A ruling leaves it open "to modify the conditions" or "to cancel the bail".
    """
    ruling_starts = (
        sentence.start
        for sentence in judgment.sentences
        if sentence.role is Role.RPC
        and sentence.start > judgment.body_start + _MIN_OPENING_CHARACTERS
    )
    opening = own_text[judgment.body_start : next(ruling_starts, None)]
    return normalise_text(opening)[:_OPENING_CHARACTERS]


def _has_other_subject(
    own_text: str, heading: str, purpose_match: re.Match[str] | None, mention_count: int
) -> bool:
    """Return whether `own_text`, with `mention_count` mentions of bail, has it only as history."""
    if _SUSPENSION_PATTERN.search(heading):
        return False
    other_count = len(_OTHER_SUBJECT_PATTERN.findall(own_text))
    if _OTHER_SUBJECT_PATTERN.search(heading[: purpose_match.end() if purpose_match else None]):
        return 2 * other_count >= mention_count
    return other_count > max(mention_count, 2)


def _challenges_respondent_bail(judgment: Judgment, own_text: str) -> bool:
    """Return whether the opening says that the impugned order granted bail to a respondent."""
    start = judgment.body_start
    return any(
        _APPEAL_PATTERN.search(text)
        and max(_parse_lower_order(text), _score_accused_side(text)) < 0
        for text in _get_texts(judgment, own_text, start, start + _OPENING_CHARACTERS)
    )


def _find_appeal_purpose(
    judgment: Judgment, own_text: str, case: Case, mention_count: int
) -> BailPurpose | None:
    """Return the purpose of an appeal against an order on bail, or None for another appeal."""
    closing = _get_texts(judgment, own_text, judgment.body_end - _CLOSING_CHARACTERS, len(own_text))
    is_frequent = mention_count >= max(
        _MIN_MENTION_COUNT, len(own_text) / _MAX_MENTION_INTERVAL
    ) and any("bail" in text or "surrender" in text for text in closing)
    search_end = judgment.body_start + (
        _MAX_SEARCH_CHARACTERS if is_frequent else _OPENING_CHARACTERS
    )
    texts = _get_texts(judgment, own_text, judgment.body_start, search_end)
    lower_order = _select_lower_order(texts, len(own_text) < _MAX_SHORT_ORDER_CHARACTERS)
    if not lower_order and not is_frequent:
        return None
    if case.petitioners and _PROSECUTOR_PATTERN.match(case.petitioners[0].value.lower()):
        return BailPurpose.CHALLENGE
    side = _parse_lower_order(lower_order)
    if side < 0 < _score_accused_side(lower_order) and "condition" in lower_order:
        return BailPurpose.MODIFICATION
    score = _LOWER_ORDER_WEIGHT * side + sum(map(_score_accused_side, (*texts, *closing)))
    if not score:
        return None
    return BailPurpose.REQUEST if score > 0 else BailPurpose.CHALLENGE


def _get_texts(judgment: Judgment, own_text: str, start: int, end: int) -> list[str]:
    """Return the normalised text of each sentence that overlaps `own_text[start:end]`."""
    first_index = max(judgment.get_sentence_index(start), 0)
    return [
        normalise_text(own_text[sentence.start : sentence.end])
        for sentence in judgment.sentences[first_index : judgment.get_sentence_index(end) + 1]
    ]


def _select_lower_order(sentences: list[str], is_short_order: bool) -> str:
    """Return the one of `sentences` that describes the order under appeal, or an empty string."""
    descriptions = [text for text in sentences if _parse_lower_order(text)]
    candidates = [
        *filter(_APPEAL_PATTERN.search, descriptions),
        *(text for text in descriptions if "high court" in text),
        *(text for text in descriptions if is_short_order and _parse_lower_order(text) > 0),
    ]
    return next(iter(candidates), "")


def _parse_lower_order(sentence: str) -> int:
    """Return 1 if `sentence` describes a denial of bail, -1 for a grant of bail, or else 0."""
    if not _BAIL_PATTERN.search(sentence):
        return 0
    is_refusal = bool(_REFUSAL_PATTERN.search(sentence))
    is_cancellation = bool(_CANCELLATION_PATTERN.search(sentence))
    # A refusal to cancel bail upholds it.
    if is_refusal or is_cancellation:
        return -1 if is_refusal and is_cancellation else 1
    return -bool(_GRANT_PATTERN.search(sentence))


def _score_accused_side(sentence: str) -> int:
    """Return how often `sentence` calls the appellant the accused, less the respondent."""
    return sum(
        1 if match[match.lastgroup or 0] in ("appellant", "petitioner") else -1
        for match in _ACCUSED_PARTY_PATTERN.finditer(sentence)
    )
