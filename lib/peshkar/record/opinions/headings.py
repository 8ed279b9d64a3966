"""Find the headings that start opinions, such as "KORDE, J. (dissenting)" and "By the Court"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from peshkar.text.whitespace import normalise_whitespace

# A title is searched first, because a pattern that starts with a name is slow.
_TITLE_START_PATTERN = re.compile(r"J(?:I|M|udge|UDGE|ustice|USTICE)?\b|M(?:ember|EMBER)|A\.?M\b")
_HONORIFIC = r"(?i:hon['’]?(?:oura)?ble|the|mr|mrs|ms|dr|shri|sri|smt|chief|justice)\b\.?"
# "A.B. Korde", "DAS GUPTA"
_NAME = r"[A-Z][A-Za-z'’.-]*+(?:[^\S\n]{1,3}[A-Z][A-Za-z'’.-]*+){0,5}?"
_TITLE = r"""
    (?: (?:\s{0,3},\s{0,3} | \s{1,3})                               # ", J", " C.J.I"
        (?:(?:(?:A|Ag|Actg)\.?[ ]?)?C\.?[ ]?J(?:\.?[ ]?I)? | J)\b
        (?![.][ ]?[A-Z]\. | [ ]U[ ]D)                               # not initials or "J U D G E"
      | [ ]?,[ ]{0,3}
        (?: [AJ]\.?[ ]?M\b                                          # ", A.M", ", Judicial Member"
          | (?i:judge | (?:\w+[ ])?member(?:[ ]?\(\w{1,14}\))?)
        )
    )
"""
_LEAD_IN = r"""
    (?: (?P<delivery>                                               # "... was delivered by"
            (?:The[ ](?i:judge?ment|order)s?[ ](?i:of[ ]the[ ]court[ ])?was[ ])?
            (?i:delivered|pronounced|authored)\s{1,9}(?i:by)[\s:]{1,9}
        )
      | ^[^\S\n]{0,80}+
        (?:\d{1,3}\.[^\S\n]{0,9})?                                  # "22. "
        (?:(?i:(?:oral[ ])?(?:judge?ment|order))[ :.-]{0,9})?       # "ORAL JUDGMENT : "
        (?:[(\[]?[ ]?(?P<per>(?i:per))\b[ :.-]{0,5})?               # "(Per: "
      | (?<=[a-z]{3}\.[ ])(?=[A-Z]{3})                              # "dismissed. " before "KORDE"
    )
"""
_AUTHOR_HEADING_PATTERN = re.compile(
    rf"""
    {_LEAD_IN}
    (?:{_HONORIFIC}\s{{0,3}}){{0,5}}
    (?P<name>{_NAME})
    (?: {_TITLE} | (?(per) (?=[ ]?[)\]]) | (?!)) )                  # "(Per Justice A. Korde)"
    (?:[ ]?\.)?+ (?(per)[ ]?[)\]]?)
    (?P<note>(?:[ ,:]{{0,3}}[(\[][^()\[\]]{{3,160}}[)\]]){{0,2}}+)  # " (for himself and Rane, J.)"
    (?P<separator>[^\S\n]*+[-–—:.]*+\s*+)
    (?=[A-Z\d(\[“"]|\Z)
    """,
    re.MULTILINE | re.VERBOSE,
)
# In the Calcutta High Court, the name follows the opinion: "I agree.\n(A. Korde, J.)"
_SIGNED_AGREEMENT_PATTERN = re.compile(
    rf"I[ ][aA]gree\b[.,:]?\s{{1,200}}+[(\[][ ]?(?P<name>{_NAME}){_TITLE}", re.VERBOSE
)
# In the Delhi High Court, no title follows the name: "MR. JUSTICE A. KORDE (Dissenting)"
_LABELLED_HEADING_PATTERN = re.compile(
    rf"""
    (?:JUSTICE|Justice)[ ] (?P<name>{_NAME}) [ ]{{0,3}}
    (?P<note>\((?i:dissent|concurr)\w*\)) [ :]{{0,9}}\n
    """,
    re.VERBOSE,
)
# Some databases omit the heading before "27. I have read the judgment of my learned brother".
_RESPONSE_PATTERN = re.compile(
    r"""
    \n[^\S\n]{0,80}+ (?P<opening>
        (?:\d{1,3}\.[ ]{0,9})?
        (?: (?:I|We)\s(?:have|had)\s [^.]{0,150}? \b(?i:judge?ment|opinion|order|draft)s?\b
            [^.]{0,80}? \b(?:my|our)\s(?:\w+\s){0,2} (?i:brother|sister|brethren|colleague)
          | My\s(?:\w+\s)?(?i:brother|sister) .{0,60}? whose\sjudgment\sI\b
        )
    )
    """,
    re.VERBOSE,
)
_ORDER_HEADING_PATTERN = re.compile(
    r"""
    (?:\n|(?<=\.)[ ]) [^\S\n]{0,80}+ (?P<heading>
        (?:\d{1,3}\.[^\S\n]{0,9})?
        (?: (?i:(?:common[ ]|final[ ])?(?:o[ ]?r[ ]?d[ ]?e[ ]?r)    # "ORDER OF THE COURT"
                (?:[ ](?:of|by)[ ](?:the[ ])?(?:court|bench))?
              | by[ ](?:the[ ])?court | per[ ]curiam
            )
            (?<![a-z]{2}[ ]order)(?<!\sorder)(?<![ ]court)
            (?=[^\S\n]*[-–—:.\n] | [ ][A-Z][a-z])
          | (?:In|As|By|Following|According|Having)[ ][\w\s]{0,40}? # "In view of the majority"
            \bmajority\b(?![ ]of[ ](?!the[ ](?:Court|Bench|Judges)))
        )
    )
    """,
    re.VERBOSE,
)
# "is dismissed with": three consecutive lower-case words.
_PROSE_PATTERN = re.compile(r"\b[a-z]+,?\s+[a-z]+,?\s+[a-z]+\b|\bI\s+(?:agree|concur)")
# "in that case was " before "delivered by Korde, J."
_PRECEDENT_PATTERN = re.compile(r"\b(?:case|which|that|in)\b[^\n.]*\Z")
# "as observed by\n" before "Korde, J. The"
_OPEN_SENTENCE_PATTERN = re.compile(r"(?:,|\s(?!agree)[a-z]+)\s*\Z")
_MAX_NAME_CHARACTERS = 120
_MAX_HEADING_CHARACTERS = 400


@dataclass(frozen=True, slots=True)
class AuthorHeading:
    """`note` is the bracketed text after the name. If `is_inline`, prose follows it directly."""

    name: str
    note: str
    start: int
    end: int
    is_inline: bool


def find_author_headings(text: str) -> Iterator[AuthorHeading]:
    """Yield each line that has the form of an author's heading. A signature has that form too."""
    heading_end = searched_end = 0
    for title in _TITLE_START_PATTERN.finditer(text):
        if title.start() < searched_end:
            continue
        window_start = max(title.start() - _MAX_NAME_CHARACTERS, heading_end)
        line_start = text.rfind("\n", window_start, title.start()) + 1
        # "Delivered by" may end the previous line.
        match = _AUTHOR_HEADING_PATTERN.search(
            text,
            max(line_start - 16, window_start),
            min(title.end() + _MAX_HEADING_CHARACTERS, len(text)),
        )
        if not match:
            searched_end = title.end() + _MAX_NAME_CHARACTERS
        elif match.start() <= title.start() and _follows_sentence(text, match):
            heading_end = searched_end = match.end("note")
            yield AuthorHeading(
                normalise_whitespace(match["name"]),
                normalise_whitespace(match["note"]),
                match.end() - len(match[0].lstrip()),
                match.end(),
                not match["separator"].strip(" "),
            )


def find_labelled_headings(text: str) -> Iterator[AuthorHeading]:
    """Yield each heading that has a label such as "(Dissenting)" in place of a title."""
    for match in _LABELLED_HEADING_PATTERN.finditer(text):
        line_start = text.rfind("\n", 0, match.start()) + 1
        yield AuthorHeading(match["name"], match["note"], line_start, match.end(), is_inline=False)


def find_responses(text: str) -> Iterator[AuthorHeading]:
    """Yield a nameless heading before each paragraph that responds to a colleague's opinion."""
    for match in _RESPONSE_PATTERN.finditer(text):
        start = match.start("opening")
        yield AuthorHeading("", "", start, start, is_inline=False)


def find_signed_agreements(text: str) -> Iterator[AuthorHeading]:
    """Yield an empty heading before each "I agree" that a judge signs."""
    for match in _SIGNED_AGREEMENT_PATTERN.finditer(text):
        yield AuthorHeading(match["name"], "", match.start(), match.start(), is_inline=False)


def find_order_start(text: str, start: int) -> int | None:
    """Return the offset of the first heading of the court's joint order after `start`."""
    match = _ORDER_HEADING_PATTERN.search(text, start)
    return match.start("heading") if match else None


def has_prose(text: str, start: int, end: int) -> bool:
    return bool(_PROSE_PATTERN.search(text, start, end))


def _follows_sentence(text: str, match: re.Match[str]) -> bool:
    """Return whether the heading that `match` found starts a sentence."""
    pattern = _PRECEDENT_PATTERN if match["delivery"] else _OPEN_SENTENCE_PATTERN
    return not pattern.search(text, max(match.start() - 45, 0), match.start())
