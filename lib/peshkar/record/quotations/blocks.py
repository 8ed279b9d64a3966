"""Find quotations by the words that introduce them, where a quotation mark is missing."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from peshkar.annotations import Role
from peshkar.record.judgment import Judgment
from peshkar.text.spans import OffsetRange, trim_span

# The colon of "as under:-" and what separates it from the next text.
_COLON_PATTERN = re.compile(r"[:-](?:(?<=:)|(?<=under-)|(?<=follows-)|(?<=below-))[-–—−\s]{0,400}+")
_OPENING_MARKS = "“\"‘'`―„"
_QUOTING_VERB_PATTERN = re.compile(
    r"""
    \b(?:
        reads? | reading | runs? | ran | worded         # "Section 5 reads as under"
      | reproduc\w+ | extract\w* | quot\w+ | excerpts?  # "is reproduced below"
      | held | holding | observ\w+ | opined | stated | states | stating | laid\ down
      | (?<!the\ )(?<!above\ )said | remarked | concluded | prayed | recorded\ (?:as|thus)
      | passed\ the\ following | following\ (?:grounds\ of\ appeal|reliefs?|prayers?)
      | provides | defines? | defined | enacts | stipulates | says | deposed
      | (?:following|these)\ (?:terms|words|passages?|effect|paragraphs?)
      | relevant\ (?:portions?|parts?|para\w*|provisions?|clauses?)
      | (?:section|rule|article|clause|para\w*)\ \d.{0,60}\ (?:is|are)\ as
    )\b
    """,
    re.VERBOSE,
)
# An introduction to the court's own words.
_OWN_WORDS_PATTERN = re.compile(
    r"""
      \b(?:we|i)\ (?:\S+\ ){0,3} (?:pass|hold|direct|order|answer|observe)\b     # "we direct thus"
    | following\ (?:order|direction)s?\ (?:is|are)\b    # "the following order is passed"
    | \b(?:facts|briefly|brief|summar\w+|nutshell)\b    # "briefly stated, the facts are"
    | \b(?:is|are|be)\ (?:\w+ly\ )? (?:held|stated)\ as # "the facts may be stated as under"
    """,
    re.VERBOSE,
)
# The full stop of a sentence, and not of an abbreviation: "void. The"
_SENTENCE_BREAK_PATTERN = re.compile(r"(?:[a-z]{4}|\d{4}|Act)\.[”\"]?\s+(?=[A-Z\d])")
# The end of a line: void."
_CLOSING_MARK_PATTERN = re.compile(r"""[.?…][ ]?[”"’'‖‟]{1,2}(?=\.?[^\S\n]*+(?:\n|\Z))""")
_RESUMPTION_PATTERN = re.compile(
    r"""
    \. (?=
        [”"\s]{0,200}+ [(\[] (?i:emphasis|underlin)     # "(emphasis supplied)"
      | [”"]? [^\S\n]*+ \n \s{0,200}+ (?:
            (?:A|On[ ]a|From[ ]a|The)[ ](?:\w+[ ])?(?:perusal|reading)      # "A bare reading"
          | (?:From|In[ ]view[ ]of|In[ ](?:the[ ])?light[ ]of|The)          # "From the above"
            [ ](?:the[ ])?(?:above|afore)
        )
    )
    """,
    re.VERBOSE,
)
_PARAGRAPH_END_PATTERN = re.compile(
    r"""
    \. (?=                                              # "void.\nThe"
        [^\S\n]*+ \n \s{0,200}+ (?!Provided|Explanation) (?P<next_word>[A-Z][a-z ]|\d+\.)
    )
    """,
    re.VERBOSE,
)
_MAX_BLOCK_CHARACTERS = 12_000
_MAX_UNNUMBERED_CHARACTERS = 2_500
_MIN_INDENT_STEP = 3
# A label such as "(ii)" can precede the opening mark.
_MAX_LABEL_CHARACTERS = 12
_MAX_TERM_CHARACTERS = 60


def find_introduced_blocks(
    judgment: Judgment, paragraph_starts: list[int], paired_spans: list[OffsetRange]
) -> Iterator[OffsetRange]:
    """Yield each passage of the body that is introduced as a quotation.

    `paired_spans` are the sorted, disjoint spans between quotation marks, which are skipped.
    """
    text, start = judgment.text, judgment.body_start
    ruling_start, ruling_end = _find_final_ruling(judgment)
    paired_ends = {end for _, end in paired_spans}
    block_end = start
    for colon in _COLON_PATTERN.finditer(text, start):
        block_start = colon.end()
        has_mark = text[block_start : block_start + 1] in _OPENING_MARKS
        if block_start < block_end or not (has_mark or "\n" in colon[0]):
            continue
        if _is_between_marks(text, block_start, paired_spans):
            continue
        introduction = _get_introduction(text, colon.start())
        if _OWN_WORDS_PATTERN.search(introduction):
            continue
        paragraph_end = _get_paragraph_end(paragraph_starts, block_start)
        limit = paragraph_end or block_start + _MAX_UNNUMBERED_CHARACTERS
        is_quoted = has_mark or _QUOTING_VERB_PATTERN.search(introduction)
        if not is_quoted:
            # A closing mark belongs to the last colon before it.
            next_colon = _COLON_PATTERN.search(text, block_start, limit)
            limit = next_colon.start() if next_colon else limit
        end = _find_closing_mark(text, block_start, limit, paired_ends, has_mark)
        if not end and is_quoted:
            end = _find_unmarked_end(text, colon, paragraph_end)
            # A judgment does not end within a quotation.
            end = min(end, ruling_start) if block_start < ruling_end <= end + 1 else end
        if end and end > block_start:
            block_end = end
            yield trim_span(text, block_start, block_end)


def _is_between_marks(text: str, start: int, paired_spans: list[OffsetRange]) -> bool:
    """Return whether a pair of marks encloses the passage at `start`, not only its first term."""
    index = bisect_right(paired_spans, start + _MAX_LABEL_CHARACTERS, key=itemgetter(0)) - 1
    end = paired_spans[index][1] if index >= 0 else start
    return end > start + _MAX_TERM_CHARACTERS or (end > start and "." in text[end - 3 : end])


def _find_final_ruling(judgment: Judgment) -> OffsetRange:
    """Return the span of the last run of RPC sentences, or an empty span."""
    runs = groupby(reversed(judgment.sentences), key=lambda sentence: sentence.role is Role.RPC)
    ruling = next((list(run) for is_ruling, run in runs if is_ruling), None)
    return (ruling[-1].start, ruling[0].end) if ruling else (0, 0)


def _get_introduction(text: str, end: int) -> str:
    """Return the last words of the sentence that ends at `end`, in lower case."""
    sentence = _SENTENCE_BREAK_PATTERN.split(text[max(end - 250, 0) : end])[-1]
    return " ".join(sentence.split()[-22:]).lower()


def _get_paragraph_end(paragraph_starts: list[int], offset: int) -> int | None:
    """Return the start of the court's next paragraph, if it is near `offset`."""
    index = bisect_right(paragraph_starts, offset)
    if index < len(paragraph_starts) and paragraph_starts[index] < offset + _MAX_BLOCK_CHARACTERS:
        return paragraph_starts[index]
    return None


def _find_closing_mark(
    text: str, start: int, limit: int, paired_ends: set[int], has_opening_mark: bool
) -> int | None:
    """Return the end of the first unpaired mark that ends a line between `start` and `limit`.

    If there is none and `has_opening_mark`, one mark closes both a nested quotation and this one.
    """
    ends = [mark.end() for mark in _CLOSING_MARK_PATTERN.finditer(text, start, limit + 1)]
    shared_end = ends[-1] if ends and has_opening_mark else None
    return next((end for end in ends if end not in paired_ends), shared_end)


def _find_unmarked_end(text: str, colon: re.Match[str], paragraph_end: int | None) -> int:
    """Return the end of the quotation that follows `colon` and has no closing mark."""
    start = colon.end()
    limit = paragraph_end or min(start + _MAX_UNNUMBERED_CHARACTERS, len(text))
    if match := _RESUMPTION_PATTERN.search(text, start, limit):
        limit = paragraph_end = match.end()
    if end := _find_indentation_end(text, colon.start(), start, limit) or paragraph_end:
        return end
    match = _PARAGRAPH_END_PATTERN.search(text, start, limit)
    return match.end() if match else limit


def _find_indentation_end(text: str, colon_offset: int, start: int, limit: int) -> int | None:
    """Return the offset before `limit` at which the indentation returns to the introduction's."""
    min_indent = _measure_indent(text, colon_offset) + _MIN_INDENT_STEP
    if _measure_indent(text, start) < min_indent:
        return None
    for match in _PARAGRAPH_END_PATTERN.finditer(text, start, limit):
        # The number of a quoted paragraph often hangs to the left of its text.
        is_numbered = match["next_word"][0].isdigit()
        if not is_numbered and _measure_indent(text, match.start("next_word")) < min_indent:
            return match.end()
    return None


def _measure_indent(text: str, offset: int) -> int:
    """Return the indentation of the line that contains `offset`, in columns."""
    line_start = text.rfind("\n", max(offset - 200, 0), offset) + 1
    line = text[line_start : line_start + 80].expandtabs() if line_start else ""
    return len(line) - len(line.lstrip(" \xa0"))
