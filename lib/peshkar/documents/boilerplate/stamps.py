"""Find the stamps and headers that court portals print, which need no repetition as evidence."""

import re
from collections.abc import Iterator

from peshkar.documents.boilerplate.page_numbers import PROSE_PATTERN
from peshkar.documents.boilerplate.signatures import TIME, TIMESTAMP
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

# Each pattern starts with a literal, which `re` finds quickly. "~" stands for any whitespace.
PORTAL_STAMP_PATTERNS = [
    re.compile(pattern.replace("~", r"\s+"))
    for pattern in (
        rf":::~(?:Up|Down)loaded~on~-~{TIMESTAMP}(?:~:::(?:CIS|HCHP)?(?!~Downloaded))?",
        rf"\( ?(?:Up|Down)loaded~on:?~{TIMESTAMP} ?\)",
        rf"Downloaded~on~:~\w{{3}}~\w{{3}}~\d+~{TIME}~\d{{4}}",
        r"Uploaded~by~[A-Z. ]{3,60}\(HC\w+\)~on~\w{3}~\w{3}~\d+~\d{4}",
        rf"Created~On~\w{{3}}~\w{{3}}~\d+~{TIME}~\d{{4}}",
        r"HC-NIC(?=~(?:Page|Created))",
        rf"Signed~By~:(?:~[A-Z.]+){{1,5}}~High~Court~of~\w+~\d+ ?\w\w~of~\w+~\d{{4}}~{TIME}",
        r"This~is~a~digitally~signed~(?:order|[Jj]udge?ment)\.",
        r"The~authenticity~of~the~order~can~be~re-verified~from[\w\s]{10,200}?shown~above\.",
        rf"The~Order~is~downloaded~from~the~\w+~Server~on~{TIMESTAMP}",
        r"http(?:s?://(?:www\.)?)(?:judis\.nic\.in|mhc\.tn\.gov\.in/judis|hcservices\S{1,60})/?",
        r"http://JUDIS\.NIC\.IN(?:~SUPREME~COURT~OF~INDIA)?",
        r"WEB COPY(?= *\n)",
    )
]
# A line that matches is a header if it contains the key, which `str.find` locates quickly.
HEADER_LINE_PATTERNS = {
    key: re.compile(pattern)
    for keys, pattern in (
        # The file name, with the typist's initials and a page number: "kvs 2 WP-412-22.odt".
        (
            (".doc", ".odt", ".sxw", ".DOC"),
            r"(?:\S+\s+){0,5}?\S*\d\S*(?: \S+){0,3}?\.(?:docx?|odt|sxw|DOCX?)(?:\s+[\d/]+)?",
        ),
        # "Patna High Court CR. MISC. No.412 of 2024(2) dt.05-03-2024"
        (
            ("Patna High Court",),
            r"(?:\d+\s+)?Patna High Court .{3,60} dt\. ?[\d-]{10}(?:\s+[\d/]+)?",
        ),
        # "R/CR.MA/412/2023 ORDER DATED: 05/03/2024"
        (("R/", "C/"), r"[CRO]/[A-Z.]+/\d+/\d{4}\s+(?:CAV )?(?:ORDER|JUDGMENT)(?: DATED: [\d/]+)?"),
        (("NEUTRAL CITATION", "undefined"), "NEUTRAL CITATION|undefined"),
        (("COPY",), r"(?:WEB|DRAFT|SPECIMEN|UNCERTIFIED|NOT AN OFFICIAL) COPY"),
    )
    for key in keys
}
MAX_HEADER_CHARACTERS = 200
# In Indian Kanoon's text, Himachal Pradesh's watermark leaves "r to", "rt" and full stops.
WATERMARK_COURT_PATTERN = re.compile(r"HIGH COURT OF HIMACHAL|Himachal Pradesh High Court")
WATERMARK_FRAGMENT_PATTERN = re.compile(
    r"(?<!\S)(?:(?:r +to|rt|r)(?!\S)|(?<!\. )\.(?= *$))", re.MULTILINE
)


def find_stamps(text: str) -> Iterator[OffsetRange]:
    for pattern in PORTAL_STAMP_PATTERNS:
        yield from (match.span() for match in pattern.finditer(text))


def find_watermark_fragments(text: str) -> Iterator[OffsetRange]:
    if WATERMARK_COURT_PATTERN.search(text, 0, 1500):
        spans = [match.span() for match in WATERMARK_FRAGMENT_PATTERN.finditer(text)]
        yield from spans if len(spans) > 2 else ()


def find_header_lines(text: str) -> Iterator[OffsetRange]:
    """Yield the lines that are a known court's header, even in an order of one page."""
    for key, pattern in HEADER_LINE_PATTERNS.items():
        offset = 0
        while (offset := text.find(key, offset)) >= 0:
            start = text.rfind("\n", 0, offset) + 1
            end = offset = line_end if (line_end := text.find("\n", offset)) >= 0 else len(text)
            line = (
                normalise_whitespace(text[start:end]) if end - start < MAX_HEADER_CHARACTERS else ""
            )
            if pattern.fullmatch(line) and not PROSE_PATTERN.search(line):
                yield start, end
