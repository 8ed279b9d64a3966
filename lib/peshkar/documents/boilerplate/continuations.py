"""Find the part of a footnote that runs on to the foot of the next page."""

import re
from bisect import bisect_left

from peshkar.text.spans import OffsetRange, trim_span

# A footnote that stops in mid-sentence ends with a lower-case word, a comma, a hyphen or "v.".
UNFINISHED_PATTERN = re.compile(
    r"(?:\b(?!ibid|supra|onwards|amended)[a-z]+|[,;(-]|\bv\.)\Z",
)
TERMINATED_PATTERN = re.compile(r"[.?!][”’\")]*\Z")
# An empty line, or a rule drawn with underscores or hyphens, above the foot of a page.
SEPARATOR_PATTERN = re.compile(r"\n *+(?:[_-]{8,} *+)?\n\s*+")
LOWER_CASE_WORD_PATTERN = re.compile(r"(?![a-z]{1,4}[.)]\s+[A-Z])[a-z]")  # Not the "a." of a list.
MAX_CONTINUATION_CHARACTERS = 3000


def find_continuation(
    text: str, footnote: OffsetRange, page: OffsetRange, small_print_starts: list[int]
) -> OffsetRange | None:
    """Return the end of `page` if it continues `footnote`, the last one of the previous page.

    `page` excludes that page's own footnotes, which follow a continuation.
    """
    start, end = page
    footnote_end = text[max(footnote[0], footnote[1] - 30) : footnote[1]]
    is_unfinished = UNFINISHED_PATTERN.search(footnote_end) is not None
    index = bisect_left(small_print_starts, end)
    if index and (block_start := small_print_starts[index - 1]) > start:
        block = trim_span(text, block_start, end)
        body_end = text[max(block_start - 200, start) : block_start].rstrip()
        # A quotation is also in small print, but a colon introduces it.
        is_quotation = body_end.endswith((":", ":-", "-")) or text[block[0]] in '“"‘'
        is_citation = footnote[1] - footnote[0] < 80 and not is_unfinished
        is_open = (
            is_unfinished or text[block[0]].islower() or not TERMINATED_PATTERN.search(footnote_end)
        )
        return block if is_open and not (is_quotation or is_citation) else None
    if small_print_starts or not is_unfinished:
        return None
    return _find_last_block(text, start, end)


def _find_last_block(text: str, start: int, end: int) -> OffsetRange | None:
    """Return the block after the last empty line, if it starts in mid-sentence."""
    separators = list(SEPARATOR_PATTERN.finditer(text, start, end))
    is_double_spaced = 4 * len(separators) > text.count("\n", start, end) > 12
    if not separators or is_double_spaced:
        return None
    block_start = separators[-1].end()
    is_short = end - block_start < MAX_CONTINUATION_CHARACTERS
    return (
        (block_start, end)
        if is_short and LOWER_CASE_WORD_PATTERN.match(text, block_start, end)
        else None
    )
