"""Find the judges who signed a judgment."""

import re
from collections.abc import Iterator

from peshkar.annotations import Label
from peshkar.record.case.header import Header
from peshkar.record.case.judge_names import (
    JUDGE_ABBREVIATION_PATTERN,
    drop_nested_spans,
    find_names_before_titles,
    read_name_forwards,
    trim_name,
)
from peshkar.record.people.staff import is_court_staff
from peshkar.text.spans import OffsetRange

# "......J.\n(" before a judge's name in the Supreme Court.
_SIGNATURE_LINE_PATTERN = re.compile(
    r"[.…_][ ,]{0,2}(?:C\.?)?J\.?I?\.?\s{0,200}+[(\[]\s*+(?i:dr\.?\s*|justice\s+)?"
)
# "(ANANT KORDE)"
_BRACKETED_PATTERN = re.compile(r"[(\[]((?:(?![ ][a-z])[^()\[\]\d]){4,60})[)\]]")
# "(", "[Justice "
_OPEN_BRACKET_PATTERN = re.compile(r"[(\[]\s*+(?i:(?:justice|dr)\b[. ]*+)*$")
# The rest of a name's line and the next line that is not blank, which has the title.
_TITLE_BELOW_PATTERN = re.compile(
    r"""
    (?:[^\n]{0,200}+\n [\W_]{0,400}+)? [^\n]{0,200}?
    (?:\b(?i:judge|member|president|chair\w+|magistrate|commissioner|presiding|justice)\b|,[ ]?J\b)
    """,
    re.VERBOSE,
)
# A title that needs no other evidence: "Member", "Information Commissioner", or "Judge" alone.
_TRIBUNAL_TITLE_PATTERN = re.compile(
    r"[^\w,]{0,400}+ (?:(?:\w+[ ]){0,2}(?:member|information[ ]commissioner) | judge\W*$)",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# "said", or the number of a paragraph.
_PROSE_PREFIX_PATTERN = re.compile(r"\b(?!sd\b)[a-z]{2,}\b|^\s*\d\.")
# " once said"
_PROSE_SUFFIX_PATTERN = re.compile(r"[^\n]{0,80}?\b[a-z]{2,}[ ]+[a-z]{2,}\b")
_FOOTER_CHARACTERS, _ANNEX_CHARACTERS, _MAX_FOOTER_OVERLAP_CHARACTERS = 2500, 30_000, 200


def find_signatures(header: Header, *, has_coram: bool) -> list[OffsetRange]:
    """Return the spans of the signing judges' names, in order.

    A JUDGE entity in the footer needs no title if it is in brackets, or without `has_coram`.
    """
    text, judgment = header.text, header.judgment
    entities = [
        (entity.start, entity.end)
        for entity in judgment.get_entities(Label.JUDGE)
        if entity.start >= judgment.body_end
    ]
    spans = [*_find_titled_signatures(header, entities)]
    for start, end in entities:
        if not has_coram or text[end : end + 2].lstrip().startswith((")", "]")):
            spans += filter(None, [trim_name(text, start, end)])
    spans = [span for span in spans if not is_court_staff(text, *span)]
    return drop_nested_spans([*_find_dotted_signatures(header), *spans])


def _find_dotted_signatures(header: Header) -> Iterator[OffsetRange]:
    """An annex or a record of proceedings can follow these, so the search starts further back."""
    text = header.text
    start = max(len(text) - _ANNEX_CHARACTERS, header.prose_start)
    for line in _SIGNATURE_LINE_PATTERN.finditer(text, start):
        yield from filter(None, [read_name_forwards(text, line.end())])


def _find_titled_signatures(header: Header, entities: list[OffsetRange]) -> Iterator[OffsetRange]:
    text = header.text
    start = max(len(text) - _FOOTER_CHARACTERS, header.prose_start)
    footer_start = max(start, header.judgment.body_end - _MAX_FOOTER_OVERLAP_CHARACTERS)
    for span in find_names_before_titles(text, start, len(text)):
        if _is_signature(header, span):
            yield span
    # Two judges sign side by side, so a title need not follow its name directly.
    bracketed = [match.span(1) for match in _BRACKETED_PATTERN.finditer(text, footer_start)]
    for candidate in (*bracketed, *entities):
        name = trim_name(text, *candidate)
        if (
            name
            and not text[name[0] : name[1]].isalpha()
            and _TITLE_BELOW_PATTERN.match(text, name[1])
            and _is_signature(header, name)
        ):
            yield name


def _is_signature(header: Header, span: OffsetRange) -> bool:
    """Return whether the name is outside prose, and is marked as a judge's."""
    text, (start, end) = header.text, span
    prefix = header.get_line_prefix(start)
    if _PROSE_SUFFIX_PATTERN.match(text, end):
        return False
    if _OPEN_BRACKET_PATTERN.search(prefix):
        return True
    return not _PROSE_PREFIX_PATTERN.search(prefix) and bool(
        JUDGE_ABBREVIATION_PATTERN.match(text, end)
        or _TRIBUNAL_TITLE_PATTERN.match(text, end)
        or header.judgment.get_entity_at(end - 1, Label.JUDGE)
    )
