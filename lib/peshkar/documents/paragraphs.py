"""Find a judgment's paragraph numbers, ignoring the numbers of lists and quoted judgments."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from peshkar.documents.sequences import backtrack_sequence
from peshkar.text.spans import OffsetRange, mask_spans

# Examples: "12. The", "4.2 We", "[7] It", "6] In".
PARAGRAPH_NUMBER_PATTERN = re.compile(
    r"""
    (?P<label> (?P<number> [1-9] (?<![^\s“"‘'\[].) [0-9]{0,2} )
        (?P<subnumber>(?:\.[0-9]{1,2}){0,3}) )
    (?: (?P<delimiter>\.?[)\]]|\.)\s*+ | \s++ )
    (?= [A-Z“"‘'(\[] | (?<=\.[ ])[0-9] )
    """,
    re.VERBOSE,
)
# The end of a sentence, as in "so held." or "as under:-", but not "No." or "P.W.".
SENTENCE_END_PATTERN = re.compile(
    r"""
    (?: [a-z]{3} | \b[a-z]{2}(?<!no)(?<!vs) | [0-9)\]”’"] | Act | \bJ )
    [ ]? [.:;?] [-”’")\]]* \Z
    """,
    re.VERBOSE,
)
OPENING_QUOTES = tuple("“\"‘'")
CLOSING_QUOTE_PATTERN = re.compile(r"[”\"’']\W*(?:[(\[][^\n]*)?\s*\Z")
DOUBLE_QUOTE_PATTERN = re.compile('[“”"]')
INTRODUCTION_PATTERN = re.compile(r"[a-z)] ?:\s?[-–—]*\s*\Z")  # "held as under:-"
PARAGRAPH_END_PATTERN = re.compile(r"[.;] *\n\s*\Z")
QUOTED_SENTENCE_END_PATTERN = re.compile(r"(?<=[.?!…)\]])[”\"]|[”\"]\.")  # 'so.”' or 'so”.'
MAX_QUOTATION_CHARACTERS = 15_000
PARTY_LIST_END_PATTERN = re.compile(
    r"(?:\.\.|…)\s*(?:Respondent|Opposite Part|Defendant)\S* *$", re.IGNORECASE | re.MULTILINE
)
MAX_PARTY_LIST_CHARACTERS = 5000
PROSE_PATTERN = re.compile(r"(?:\b[a-z]+,?\s+){4}")


@dataclass(frozen=True, slots=True)
class ParagraphStart:
    """A candidate paragraph start at `offset`. For "4.2", `label` is "4.2" and `number` is 4."""

    offset: int
    number: int
    label: str
    is_sentence_start: bool


def find_paragraph_starts(text: str, footnote_spans: Sequence[OffsetRange]) -> list[ParagraphStart]:
    """Return the starts of the numbered paragraphs and subparagraphs of `text`, in order."""
    candidates = _find_candidates(mask_spans(text, footnote_spans))
    sequence = set(_select_sequence(candidates, len(text)))
    starts: list[ParagraphStart] = []
    for candidate in candidates:
        is_subparagraph = (
            "." in candidate.label and starts and starts[-1].number == candidate.number
        )
        if is_subparagraph or candidate in sequence:
            starts.append(candidate)
    return starts


def _find_candidates(text: str) -> list[ParagraphStart]:
    """Return the numbers that are not part of a quotation."""
    candidates: list[ParagraphStart] = []
    quotations = _find_closed_quotations(text)
    quoted_number = None
    for candidate in _find_numbers(text):
        number, prefix = candidate.number, text[max(candidate.offset - 60, 0) : candidate.offset]
        # An unclosed quotation ends at the number that continues the judgment's own sequence.
        continues_quotation = (
            quoted_number == number - 1
            and not CLOSING_QUOTE_PATTERN.search(prefix)
            and not (candidates and candidates[-1].number == number - 1)
        )
        is_quoted = prefix.rstrip(" [").endswith(OPENING_QUOTES) or continues_quotation
        quoted_number = number if is_quoted else None
        index = bisect_left(quotations, (candidate.offset, 0))
        if not (is_quoted or (index and candidate.offset < quotations[index - 1][1])):
            candidates.append(candidate)
    return _remove_introduced_runs(text, candidates)


def _find_closed_quotations(text: str) -> list[OffsetRange]:
    """Return the disjoint spans from an opening quote after a colon to the quote that closes it."""
    spans: list[OffsetRange] = []
    start, depth = 0, 0
    for match in DOUBLE_QUOTE_PATTERN.finditer(text):
        prefix = text[max(match.start() - 40, 0) : match.start()]
        is_opening = match[0] == "“" or (match[0] == '"' and prefix[-1:] in " \n(:-")
        if is_opening and INTRODUCTION_PATTERN.search(prefix):
            start, depth = match.start(), 1
        elif depth and not (is_opening and PARAGRAPH_END_PATTERN.search(prefix)):
            # Each paragraph of a long quotation can repeat the opening quote.
            depth += 1 if is_opening else -1
            ends_sentence = QUOTED_SENTENCE_END_PATTERN.match(text, match.start())
            if not depth and ends_sentence and match.start() - start < MAX_QUOTATION_CHARACTERS:
                spans.append((start, match.start()))
    return spans


def _remove_introduced_runs(text: str, candidates: list[ParagraphStart]) -> list[ParagraphStart]:
    """Remove numbers that a colon introduces, if the sequence before them resumes after them."""
    retained: list[ParagraphStart] = []
    run_index = 0
    for candidate in candidates:
        if run_index and not 0 <= candidate.number - retained[-1].number <= 1:
            if candidate.number == retained[run_index - 1].number + 1:
                del retained[run_index:]
            run_index = 0
        elif run_index and candidate.label == retained[run_index].label:
            del retained[run_index:]
            run_index = 0
        prefix = text[max(candidate.offset - 40, 0) : candidate.offset]
        if "." not in candidate.label and INTRODUCTION_PATTERN.search(prefix):
            run_index = len(retained)
        retained.append(candidate)
    return retained


def _find_numbers(text: str) -> Iterator[ParagraphStart]:
    """Yield the numbers that start a line or a sentence, other than those of the party list."""
    party_list_end = PARTY_LIST_END_PATTERN.search(text, 0, MAX_PARTY_LIST_CHARACTERS)
    for match in PARAGRAPH_NUMBER_PATTERN.finditer(
        text, party_list_end.end() if party_list_end else 0
    ):
        offset = match.start()
        prefix = text[max(offset - 200, 0) : offset].rstrip("[“\"‘'").rstrip(" \t")
        is_line_start = prefix.endswith("\n") or not prefix
        previous_text = prefix.rstrip()
        is_sentence_start = (
            not previous_text
            or bool(SENTENCE_END_PATTERN.search(previous_text[-12:]))
            or (is_line_start and not PROSE_PATTERN.search(previous_text.rpartition("\n")[2]))
        )
        has_delimiter = bool(match["delimiter"] or match["subnumber"])
        if not (has_delimiter or PROSE_PATTERN.search(text, offset, offset + 150)):
            continue  # A row of a table.
        if is_line_start + is_sentence_start + has_delimiter >= 2:
            yield ParagraphStart(offset, int(match["number"]), match["label"], is_sentence_start)


def _select_sequence(candidates: list[ParagraphStart], text_length: int) -> list[ParagraphStart]:
    """Return the sequence 1, 2, 3... that covers the most text. A step may skip two numbers."""
    scores: dict[ParagraphStart, float] = {}
    predecessors: dict[ParagraphStart, ParagraphStart | None] = {}
    best_by_number: dict[int, ParagraphStart | None] = defaultdict(lambda: None)
    ends = [*(candidate.offset for candidate in candidates[1:]), text_length]
    for candidate, end in zip(candidates, ends, strict=False):
        prefix_scores: dict[ParagraphStart | None, float] = {
            predecessor: scores[predecessor] - (step - 1) / 3
            for step in (1, 2, 3)
            if (predecessor := best_by_number[candidate.number - step])
        }
        if candidate.number <= 3:
            prefix_scores[None] = (1 - candidate.number) / 10
        if prefix_scores:
            predecessors[candidate] = max(prefix_scores, key=prefix_scores.__getitem__)
            scores[candidate] = max(prefix_scores.values()) + _score_candidate(candidate, end)
            best = best_by_number[candidate.number]
            if best is None or scores[candidate] > scores[best]:
                best_by_number[candidate.number] = candidate
    last = max(
        scores, key=lambda start: scores[start] * (0.3 + start.offset / text_length), default=None
    )
    sequence = backtrack_sequence(last, predecessors)
    return sequence if sequence and _covers_text(sequence[0], sequence[-1], text_length) else []


def _score_candidate(candidate: ParagraphStart, end: int) -> float:
    """Score by length. Numbered rows of a form are short and seldom start a sentence."""
    score = 0.3 + 0.7 * min(end - candidate.offset, 300) / 300
    return score if candidate.is_sentence_start and "." not in candidate.label else score / 3


def _covers_text(first: ParagraphStart, last: ParagraphStart, text_length: int) -> bool:
    """Reject a list in an unnumbered judgment, which is short relative to the text after it."""
    if first is last:
        return first.number == 1 and text_length < 3000
    return text_length - last.offset < max(2 * (last.offset - first.offset), 2000)
