"""Split a judgment into opinions."""

import re
from bisect import insort
from itertools import islice, pairwise
from operator import attrgetter

from peshkar.annotations.record import Case, Opinion, OpinionKind
from peshkar.record.case.database_heading import parse_database_heading
from peshkar.record.judgment import Judgment
from peshkar.record.opinions.alignment import (
    OpinionSummary,
    classify_opinions,
    refers_to_colleague,
)
from peshkar.record.opinions.headings import (
    AuthorHeading,
    find_author_headings,
    find_labelled_headings,
    find_order_start,
    find_responses,
    find_signed_agreements,
    has_prose,
)
from peshkar.record.outcome.selection import find_disposition
from peshkar.text.spans import trim_span
from peshkar.text.whitespace import normalise_whitespace

_EXCERPT_CHARACTERS = 900
_MIN_OPINION_CHARACTERS = 1_500
_MAX_ORDER_CHARACTERS = 6_000
_MAX_REFERRAL_CHARACTERS = 2_000
_MAX_OPINION_COUNT = 30
_MAX_PROSE_DISTANCE = 400
_MAX_BENCH_DISTANCE = 200
_MAX_FIRST_HEADING_DISTANCE = 2_500
_MAX_HEADNOTE_END = 40_000
_HEADNOTE_PATTERN = re.compile(r"\nHEADNOTE:?(?:.*?\nJUDGMENT:)?", re.DOTALL)
_BODY_HEADING_PATTERN = re.compile(r"(?:JUDGE?MENT|ORDER)\W*\Z")
# The text after the name of a precedent's author: "(as he then was)", "who agreed with"
_CITED_JUDGE_PATTERN = re.compile(r"[\W\d]*(?:as .{0,30}then was|who\b|in his\b|speaking\b)")
# "In view of our difference of opinion, place the papers before the Chief Justice"
_DIVIDED_BENCH_PATTERN = re.compile(
    r"""
    (?: (?:difference|divergence)s?[ ](?:of|in)[ ](?:\w+[ ])?(?:opinion|view) | divergent
      | (?:we|us)[ ](?:have[ ])?(?:differ|disagree) | (?:our|of[ ]the)[ ]disagreement
    )
    .{0,300}?
    (?:chief[ ]justice | (?:larger|three.judge)[ ]bench | third[ ](?:\S+[ ])?(?:judge|member))
    """,
    re.VERBOSE,
)
# "31." before "KORDE, J."
_LATER_PARAGRAPH_PATTERN = re.compile(r"(?!1\.)\d+\.")
# "KORDE" in "A.B. KORDE"
_SURNAME_PATTERN = re.compile(r"\w{2,}(?=\W*$)")


def find_opinions(judgment: Judgment, own_text: str, case: Case) -> tuple[Opinion, ...]:
    """Return the opinions in order. `own_text` is the text with its quotations masked."""
    headings = _add_missing_headings(
        own_text, _select_headings(own_text, judgment.body_start), judgment.body_start
    )
    if len(headings) < 2:
        return _make_sole_opinion(judgment, headings[0].name if headings else "", case)
    text_end = len(judgment.text)
    order_start = find_order_start(
        own_text, max(headings[-1].end, text_end - _MAX_ORDER_CHARACTERS)
    )
    boundaries = [*(heading.start for heading in headings), order_start or text_end]
    spans = [trim_span(judgment.text, *span) for span in pairwise(boundaries)]
    summaries = [
        OpinionSummary(
            _get_surname(heading.name),
            heading.note.lower(),
            _get_excerpt(own_text, heading.end, end),
            _get_excerpt(own_text, max(end - _EXCERPT_CHARACTERS, start), end),
            find_disposition(judgment, own_text, case, (start, end)),
        )
        for heading, (start, end) in zip(headings, spans, strict=True)
    ]
    if len(headings) == 2 and _is_divided_bench(own_text):
        kinds = [OpinionKind.UNKNOWN] * 2
    elif order_start:
        decision = find_disposition(judgment, own_text, case, (order_start, text_end))
        has_minority = "majority" in _get_excerpt(own_text, order_start, text_end)
        kinds = classify_opinions(summaries, len(case.bench), decision, has_minority=has_minority)
    else:
        kinds = classify_opinions(summaries, len(case.bench))
    # The author that a database names is that of the first opinion.
    authors = [
        _resolve_author(heading.name, judgment.text, case) if heading.name or not index else None
        for index, heading in enumerate(headings)
    ]
    opinions = [
        Opinion(author, kind, *span)
        for author, kind, span in zip(authors, kinds, spans, strict=True)
    ]
    if order_start:
        opinions.append(
            Opinion(None, OpinionKind.ORDER, *trim_span(judgment.text, order_start, text_end))
        )
    return tuple(opinions)


def _is_divided_bench(text: str) -> bool:
    """Return whether `text` ends by referring the judges' disagreement to another bench."""
    closing = normalise_whitespace(text[-_MAX_REFERRAL_CHARACTERS:]).lower()
    return bool(_DIVIDED_BENCH_PATTERN.search(closing))


def _select_headings(text: str, body_start: int) -> list[AuthorHeading]:
    """Return the headings that start an opinion, without signatures and repeated names."""
    candidates = sorted(
        [*find_author_headings(text), *find_labelled_headings(text), *find_signed_agreements(text)],
        key=attrgetter("start"),
    )
    # A law report's headnote summarises each opinion under its author's name.
    headnote = _HEADNOTE_PATTERN.search(text, 0, _MAX_HEADNOTE_END)
    ends = [*(heading.start for heading in candidates), len(text)][1:]
    headings: dict[str, AuthorHeading] = {}
    for heading, end in zip(candidates, ends, strict=True):
        surname = _get_surname(heading.name)
        if (
            surname in headings
            or (headnote and heading.start < headnote.end())
            or _is_bench_list(text, heading, end, body_start)
            or not has_prose(text, heading.end, min(heading.end + _MAX_PROSE_DISTANCE, end))
        ):
            continue
        is_signed_agreement = heading.start == heading.end
        is_early = heading.start < body_start + _MAX_FIRST_HEADING_DISTANCE
        is_first = not headings and is_early and not is_signed_agreement
        if is_first or _starts_later_opinion(text, heading, end):
            headings[surname] = heading
    return list(headings.values())[:_MAX_OPINION_COUNT]


def _add_missing_headings(
    text: str, headings: list[AuthorHeading], body_start: int
) -> list[AuthorHeading]:
    """Return `headings` with a nameless one for each opinion that has none."""
    headings = list(headings)
    for response in islice(find_responses(text), _MAX_OPINION_COUNT):
        ends = [body_start, *(other.end for other in headings if other.start <= response.start)]
        if response.start > max(ends) + _MAX_FIRST_HEADING_DISTANCE:
            insort(headings, response, key=attrgetter("start"))
    if headings and _follows_opinion(text, headings[0], body_start):
        headings.insert(0, AuthorHeading("", "", body_start, body_start, is_inline=False))
    return headings


def _follows_opinion(text: str, heading: AuthorHeading, body_start: int) -> bool:
    """Return whether another opinion precedes `heading`, the first that was found."""
    is_signed_agreement = heading.start == heading.end
    if heading.start < body_start + _MAX_FIRST_HEADING_DISTANCE and not is_signed_agreement:
        return False
    return (
        not heading.name
        or _is_labelled(heading)
        or refers_to_colleague(_get_excerpt(text, heading.end, len(text)))
        or any(
            _LATER_PARAGRAPH_PATTERN.match(text, start) for start in (heading.start, heading.end)
        )
    )


def _is_labelled(heading: AuthorHeading) -> bool:
    return any(word in heading.note.lower() for word in ("dissent", "concur"))


def _is_bench_list(text: str, heading: AuthorHeading, end: int, body_start: int) -> bool:
    """Return whether `heading`, whose text ends at `end`, only names a judge in the cause title."""
    is_in_header = heading.end <= body_start and end <= body_start + _MAX_BENCH_DISTANCE
    return is_in_header and not _BODY_HEADING_PATTERN.search(
        text, max(heading.start - 30, 0), heading.start
    )


def _starts_later_opinion(text: str, heading: AuthorHeading, end: int) -> bool:
    """Return whether an opinion follows `heading`, which may be a signature or a cited judge."""
    opening = _get_excerpt(text, heading.end, end)
    if _CITED_JUDGE_PATTERN.match(f"{heading.note.lower()}{opening}"):
        return False
    is_long = end - heading.end > _MIN_OPINION_CHARACTERS
    is_distinct = (
        heading.name.isupper()
        or not heading.is_inline
        or _LATER_PARAGRAPH_PATTERN.match(text, heading.start) is not None
    )
    closing = _get_excerpt(text, max(end - _EXCERPT_CHARACTERS, heading.end), end)
    return (
        (is_distinct and (is_long or refers_to_colleague(closing)))
        or refers_to_colleague(opening)
        or _is_labelled(heading)
    )


def _make_sole_opinion(judgment: Judgment, name: str, case: Case) -> tuple[Opinion, ...]:
    start, end = trim_span(judgment.text, judgment.body_start, len(judgment.text))
    author = _resolve_author(name, judgment.text, case)
    return (Opinion(author, OpinionKind.SOLE, start, end),) if start < end else ()


def _get_excerpt(text: str, start: int, end: int) -> str:
    return normalise_whitespace(text[start : min(start + _EXCERPT_CHARACTERS, end)]).lower()


def _get_surname(name: str) -> str:
    match = _SURNAME_PATTERN.search(name)
    return (match[0] if match else name).lower()


def _resolve_author(name: str, text: str, case: Case) -> str | None:
    """Return `name` as `case.bench` spells it, if exactly one judge has its surname.

    If `name` is empty, use the author that a database's heading names, or else a sole judge.
    """
    if not name and (span := parse_database_heading(text).author):
        name = normalise_whitespace(text[slice(*span)])
    names = [
        judge.value
        for judge in case.bench
        if not name or _get_surname(judge.value) == _get_surname(name)
    ]
    return names[0] if len(names) == 1 else name or None
