"""Find the stamps that signing tools print on a page.

In text from Indian Kanoon, a stamp is reflowed into a paragraph or interleaved with its lines.
Each field of a stamp is therefore matched separately, and the text between fields is preserved.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from peshkar.text.spans import OffsetRange, merge_spans

TIME = r"\d{1,2}:\d\d:\d\d(?: ?[AaPp][Mm]\b)?(?:\s{0,200}(?:IST\b|\+05'?30'?)|\s[+-]\d\d'\d\d')?"
DATE = r"(?:\d{1,4}[./-](?:\d\d?|[A-Z][a-z]{2})[./-]\s{0,80}\d{1,4})"
TIMESTAMP = rf"{DATE}(?:\s{{1,200}}(?:at )?{TIME})?"
NAME = r"[A-Z][A-Za-z.]{0,30}(?: [A-Z][A-Za-z.]{0,30}){0,4}"
UPPERCASE_NAME = r"[A-Z][A-Z.]{0,30}(?: [A-Z][A-Z.]{0,30}){0,4}"
LINE_END = r"(?= *$| {2})"
HIGH_COURT = r"Location:\s+(?i:high\s+court\s+of\s+(?:\w+\s+pradesh|[a-z]+))"


ATTESTATION_PATTERN = re.compile(
    r"I\s+attest\s+to\s+the\s+(?:accuracy|authenticity)\s+and\s+\w+\s+of\s+this\s+"
    r"(?:document|order/\s?judgment)\.?"
)
# The signer's name and the timestamp, which precede the attestation.
ATTESTATION_PREFIX_PATTERN = re.compile(
    rf"(?:^ *{NAME}\s+)?\d{{4}}\.\d\d\.\d\d \d\d:\d\d\s*\Z", re.MULTILINE
)

SIGNATURE_KEYWORD_PATTERN = re.compile(
    r"Signature (?:Not Verified|valid\b)|Digitally\s+[Ss]igned|Signing Date:"
    r"|Date:\s+20\d\d\.\d\d\.|IST\s+Reason:"
)
SIGNATURE_EVIDENCE_PATTERN = re.compile(
    rf"{TIME}|^Location:|^ *Signature (?:Not Verified|valid){LINE_END}", re.MULTILINE
)
SIGNATURE_FIELD_PATTERN = re.compile(
    "|".join(
        (
            # Adobe's stamp has the signer's name in a second column, interleaved with its fields.
            rf"Digitally\s+signed(?:\s+(?:by|[A-Z][A-Za-z.]*)){{0,12}}?(?:\s+[a-z]+){{0,3}}?"
            rf"\s+(?:DN:\s*\w+=[^:]{{0,600}}?|(?:Location|Reason):(?:\s+[\w.,]+){{0,7}}?\s+){{0,3}}"
            rf"Date:\s*{TIMESTAMP}",
            rf"Digitally\s+signed\s+by(?:\s+[A-Z][A-Za-z.]*){{1,4}}\s+{HIGH_COURT}",
            HIGH_COURT,
            rf"^by {UPPERCASE_NAME}{LINE_END}",
            rf"Signature (?:Not Verified|valid){LINE_END}",
            r"^Signature Not Verified|Signature Not Verified(?=\s+(?:Digitally|Signed))",
            rf"Digitally [Ss]igned(?: by(?: {NAME})?)?(?:{LINE_END}|(?= (?:By|Signed by):))",
            rf"(?:Signed )?[Bb]y: ?(?:{NAME}(?= *$| {{2}}| Signing)|{UPPERCASE_NAME}(?=[ \n]))",
            rf"Signing (?:Date|[Tt]ime): ?{TIMESTAMP}",
            rf"^ *(?:[A-Z][A-Za-z.]*(?: [A-Z][A-Za-z.]*){{0,2}}\s+)?"
            rf"Date: \d{{4}}\.\d\d\.\d\d(?:\s+{TIME})?{LINE_END}",
            rf"(?:\b[A-Z][A-Za-z]+ ){{0,2}}Date:\s+{DATE}\s+{TIME}\s+Reason:",
            rf"Date:\s*{DATE}\s+{TIME}|Date: 20\d\d\.\d\d\.\d\d|{TIME}\s+Reason:",
            rf"^ *(?:{TIME}|\+0530){LINE_END}",
            rf"^ *(?:Reason|Location|Designation):(?: [A-Za-z.,]+){{0,8}}{LINE_END}",
        )
    ),
    re.MULTILINE,
)
SIGNING_DATE_PATTERN = re.compile(rf"Date:\s+20\d\d\.\d\d\.\d\d(?:\s+(?:{TIME}|\+0530))?")
SIGNATURE_KEYWORDS = ("Digitally", "signed", "by")
MARGIN_SIGNATURE_START_PATTERN = re.compile(r"Digitally(?<![^\n].{9})")
MARGIN_SIGNATURE_END_PATTERN = re.compile(
    r"^(?:(?i:(?:court )?of) )?(?:KARNATAKA|Karnataka)", re.MULTILINE
)
MARGIN_SIGNATURE_FIELD_PATTERN = re.compile(
    r"""
    ^ (?: Digitally (?:[ ]signed)? (?:[ ]by)?
        | (?:signed[ ])? by \b (?: (?:[ ][A-Z]+){1,3} (?=[ ]*$|[ ]{2}) )?
        | (?:Location:)? (?: (?:^|[ ]) (?i:high|court|of|karnataka) (?!\S) )+
        | Location:
        | [A-Z]+ (?:[ ][A-Z]+){0,2} (?=[ ]{2} | [ ]*\nLocation:)    # The signer: "TARA V"
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
WORD_PATTERN = re.compile(r"\S+")
MAX_SIGNATURE_CHARACTERS = 900


def find_signatures(text: str) -> Iterator[OffsetRange]:
    for match in ATTESTATION_PATTERN.finditer(text):
        prefix = ATTESTATION_PREFIX_PATTERN.search(text, max(match.start() - 300, 0), match.start())
        yield (prefix or match).start(), match.end()
    for start, end in merge_spans(_find_signature_regions(text), text):
        yield from (match.span() for match in SIGNATURE_FIELD_PATTERN.finditer(text, start, end))
        yield from _find_signer_columns(text, start, end)
    yield from _find_interleaved_signatures(text)
    yield from _find_margin_signatures(text)


def _find_signer_columns(text: str, start: int, end: int) -> Iterator[OffsetRange]:
    """Find the signer's name at line starts. Adobe's stamp prints it twice, side by side."""
    date = SIGNING_DATE_PATTERN.search(text, start, end)
    if not date:
        return
    start, end = max(date.start() - 400, 0), date.end() + 100
    words = [word for word in text[start:end].split() if word not in SIGNATURE_KEYWORDS]
    names = {
        word
        for index, word in enumerate(words)
        if word.isalpha()
        and word.isupper()
        and len(word) > 2
        and word in words[index + 1 : index + 3]
    }
    line_counts = Counter(line.strip() for line in text[start:end].split("\n"))
    names.update(
        line
        for line, count in line_counts.items()
        if count == 2 and re.fullmatch("(?!WITH|VERSUS|AND)[A-Z]{3,}", line)
    )
    if names:
        name = "|".join(sorted(names))
        pattern = re.compile(rf"^(?: *(?:{name}|Digitally|signed|by|Date:)(?!\S))+", re.MULTILINE)
        lines = pattern.finditer(text, start, end)
        yield from (line.span() for line in lines if line[0].strip() != "by")


def _find_margin_signatures(text: str) -> Iterator[OffsetRange]:
    """Find a narrow stamp in the left margin, whose words start consecutive lines of the body."""
    for match in MARGIN_SIGNATURE_START_PATTERN.finditer(text):
        end = MARGIN_SIGNATURE_END_PATTERN.search(
            text, match.end(), match.end() + MAX_SIGNATURE_CHARACTERS
        )
        if end and "Location:" in text[match.end() : end.end()]:
            fields = MARGIN_SIGNATURE_FIELD_PATTERN.finditer(text, match.start(), end.end())
            yield from (field.span() for field in fields)


def _find_interleaved_signatures(text: str) -> Iterator[OffsetRange]:
    """Find stamps whose columns are interleaved, as in "TARA by TARA VELKAR VELKAR Date: ...".

    The signer's names are the upper-case words that repeat in a stamp or occur in most stamps.
    """
    dates = list(SIGNING_DATE_PATTERN.finditer(text))
    prefixes = [_find_preceding_stamp_words(text, date.start()) for date in dates]
    word_counters = [Counter(word[0] for word in prefix) for prefix in prefixes]
    stamp_counts = Counter(word for counter in word_counters for word in counter)
    signer_words = {word for word, count in stamp_counts.items() if count > max(len(dates) / 2, 1)}
    signer_words.update(
        ["by"], (word for counter in word_counters for word, count in counter.items() if count > 1)
    )
    for date, prefix in zip(dates, prefixes, strict=True):
        stamp_words = list(
            takewhile(lambda word: word[0] in signer_words or ":" in word[0], prefix)
        )
        if any(word[0] != "by" for word in stamp_words):
            yield stamp_words[-1].start(), date.end()


def _find_preceding_stamp_words(text: str, end: int) -> list[re.Match[str]]:
    """Return the consecutive upper-case words, times and "by" before `end`, nearest first."""
    words = list(WORD_PATTERN.finditer(text, max(end - 400, 0), end))[::-1]
    return list(takewhile(lambda word: re.fullmatch(rf"[A-Z]+|by|{TIME}", word[0]), words))


def _find_signature_regions(text: str) -> Iterator[OffsetRange]:
    """Yield regions with a signature keyword and a time or location, which prose does not have."""
    for match in SIGNATURE_KEYWORD_PATTERN.finditer(text):
        start, end = max(match.start() - 60, 0), match.end() + MAX_SIGNATURE_CHARACTERS
        if SIGNATURE_EVIDENCE_PATTERN.search(text, start, end):
            yield start, end
