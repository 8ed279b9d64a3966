"""The header of a judgment: its extent, and the parts that every case field depends on."""

import re
from collections.abc import Iterable, Iterator

from peshkar.annotations.record import Fact
from peshkar.legal.case_number_parser import CaseNumber, find_case_numbers
from peshkar.legal.party_names import PETITIONER_DESIGNATION, RESPONDENT_DESIGNATION
from peshkar.record.case.database_heading import parse_database_heading
from peshkar.record.judgment import Judgment
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

# Everything except printable ASCII, tabs, line feeds, accented Latin letters and "…". The "â" of
# "â€¦" is the first byte of a punctuation mark that was decoded with the wrong encoding.
_SPECIAL_CHARACTER_PATTERN = re.compile(r"[^ -~\n\tÀ-ÖØ-áã-öø-ɏ…](?<!â(?=[a-z]))")
_REPLACEMENT_BY_CHARACTER = {
    **dict.fromkeys("\xad‐‑‒–—―−", "-"),
    **dict.fromkeys("‘’‛´", "'"),
    **dict.fromkeys("“”„‟", '"'),
}
_PROSE_PATTERN = re.compile(
    r"""
    \b(?:
        (?:is|are|was|were|has|have|had|shall|seeks|arises?|filed) \s+ [a-z]+ \s+ \w   # "is a suit"
      | Heard\b(?!\s+[Oo]n|\s*:) | Leave\s+granted | HEADNOTE: | (?<=\n)ACT:
    )
    """,
    re.VERBOSE,
)
_LOWER_CASE_WORDS_PATTERN = re.compile(r"\b(?:[a-z]{2,20}+,?[ ]){4}[a-z]{2}")
# Lines of a header that read as prose: "Whether the order is to be reported?", "Prayer: ...".
_FORM_LINE_PATTERN = re.compile(
    r"whether|reporter|prayer|called\s+on|petition\s+(?:is\s+)?filed\s+under|residing|r/o\b",
    re.IGNORECASE,
)
_CHALLENGE_START_PATTERN = re.compile(
    r"""
    (?=[AaFfOo@])
    (?:
        \b(?:
            aris(?:ing|en|es)\s+(?:out\s+of|from)               # "Arising out of SLP (C) No. 9"
          | on\s+appeal\s+from
          | (?:against|from) \s+ (?:the\s+)? (?:[a-z]+\s+){0,2}?    # "Against the common order"
            (?:orders?|judge?ments?|decrees?|awards?)\b (?!\s+no)
        )
      | @ \s* (?=S\.?L\.?P|special\s+leave|diary)               # "@ SLP (C) No. 9"
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A line that cannot continue a clause about the order under challenge.
_CHALLENGE_END_PATTERN = re.compile(
    r"""
    \n[ \t]*
    (?:
        [-=_*.]{3} | 1[.)] | M/s\b
      | (?:between|coram|before|present|petitioners?|appellants?|applicants?|in\s+the\s+matter
          | for\s+approval|date\s+of|with|versus|vs)\b
      | [^\n]*\.\.\.
    )
    """,
    re.IGNORECASE | re.VERBOSE,
)
# "(" or "(Appeal " before a clause.
_OPEN_BRACKET_PATTERN = re.compile(r"[(\[][^()\[\]\n]{0,30}\s*$")
_BRACKET_PATTERN = re.compile(r"[()\[\]]")
# A line break that no comma, preposition or lower-case word joins to the next line.
_COMPLETE_LINE_PATTERN = re.compile(
    r"""
    (?<![,\s]) (?<!\b(?i:in|of|by|on|no|at|to)) (?<!\b(?i:the|and|no\.)) (?<!(?i:dated))
    (?<!(?i:passed))
    [ \t]*+\n (?!\s*+(?:[a-z\d]|(?i:of|in|by|on|dated|passed|and|judge|court|no)\b))
    """,
    re.VERBOSE,
)
# "Petitioner in ", "Appellant/A-4 (in " before a case number.
_LABEL_PREFIX_PATTERN = re.compile(
    rf"(?:{PETITIONER_DESIGNATION}|{RESPONDENT_DESIGNATION}|accused)[^\n]{{0,25}}?\s*\(?\bin\s+$",
    re.IGNORECASE,
)
_MAX_HEADER_CHARACTERS, _MAX_CHALLENGE_CHARACTERS = 40_000, 400


class Header:
    """`text[start:end]` is the header, and `text[start:prose_start]` is its part before any prose.

    `text` has the offsets of `judgment.text`, with plain spaces, hyphens and quotation marks, and
    with spaces in place of other scripts. `challenges` are the clauses that describe the order
    under challenge, and `case_numbers` includes the numbers within them.
    """

    def __init__(self, judgment: Judgment) -> None:
        self.judgment = judgment
        self.text = _SPECIAL_CHARACTER_PATTERN.sub(
            lambda match: _REPLACEMENT_BY_CHARACTER.get(match[0], " "), judgment.text
        )
        self.database = parse_database_heading(self.text)
        self.start = self.database.end
        self.prose_start = self._find_prose_start()
        self.end = max(self.prose_start, judgment.body_start)
        self.challenges = list(self._find_challenges())
        self.case_numbers = list(find_case_numbers(self.text, self.start, self.end))

    def get_text_before(self, offset: int, length: int) -> str:
        return self.text[max(offset - length, 0) : offset]

    def get_line_start(self, offset: int) -> int:
        """Return the start of the line that contains `offset`, at most 300 characters back."""
        min_start = max(offset - 300, 0)
        return max(self.text.rfind("\n", min_start, offset) + 1, min_start)

    def get_line_prefix(self, offset: int) -> str:
        return self.text[self.get_line_start(offset) : offset]

    def get_line_suffix(self, offset: int) -> str:
        """Return the rest of the line from `offset`, at most 300 characters."""
        return self.text[offset : offset + 300].partition("\n")[0]

    def get_heading_numbers(self, start: int, end: int) -> list[CaseNumber]:
        """Return the case numbers in [`start`, `end`), except those in a party's label."""
        return [
            number
            for number in self.case_numbers
            if start <= number.start < end
            and not _LABEL_PREFIX_PATTERN.search(self.get_text_before(number.start, 150))
        ]

    def is_in_challenge(self, offset: int) -> bool:
        return contains_offset(self.challenges, offset)

    def make_fact(self, start: int, end: int) -> Fact:
        return Fact(normalise_whitespace(self.text[start:end]), start, end)

    def _find_prose_start(self) -> int:
        """Any run of lower-case words is prose once the model's preamble has ended."""
        end = min(len(self.text), self.start + _MAX_HEADER_CHARACTERS)
        end = self._find_prose_line(_PROSE_PATTERN, self.start, end)
        body_start = max(self.judgment.body_start or end, self.start)
        return self._find_prose_line(_LOWER_CASE_WORDS_PATTERN, body_start, end)

    def _find_prose_line(self, pattern: re.Pattern[str], start: int, end: int) -> int:
        """Return the start of the first line of prose that `pattern` matches, or `end`."""
        for match in pattern.finditer(self.text, start, end):
            context = self.text[max(match.start() - 90, 0) : match.end() + 9]
            if not _FORM_LINE_PATTERN.search(context):
                return max(self.get_line_start(match.start()), self.start)
        return end

    def _find_challenges(self) -> Iterator[OffsetRange]:
        end = self.start
        search_end = min(self.end, _MAX_HEADER_CHARACTERS)
        while match := _CHALLENGE_START_PATTERN.search(self.text, end, search_end):
            end = self._find_challenge_end(match)
            yield match.start(), end

    def _find_challenge_end(self, match: re.Match[str]) -> int:
        """A clause in brackets ends with them. Any other ends at its first complete line."""
        max_end = min(match.end() + _MAX_CHALLENGE_CHARACTERS, len(self.text))
        if _OPEN_BRACKET_PATTERN.search(self.get_text_before(match.start(), 40)):
            depth = 1
            for bracket in _BRACKET_PATTERN.finditer(self.text, match.end(), max_end):
                depth += 1 if bracket[0] in "([" else -1
                if not depth:
                    return bracket.start()
        stop = _CHALLENGE_END_PATTERN.search(self.text, match.end(), max_end)
        max_end = stop.start() if stop else max_end
        line_end = _COMPLETE_LINE_PATTERN.search(self.text, match.end(), max_end)
        return line_end.start() if line_end else max_end


def contains_offset(spans: Iterable[OffsetRange], offset: int) -> bool:
    return any(start <= offset < end for start, end in spans)
