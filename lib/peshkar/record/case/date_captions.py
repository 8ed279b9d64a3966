"""Classify the text around a date: its caption, and its position on its line."""

import re
from collections.abc import Iterator

from peshkar.annotations.record import Fact
from peshkar.legal.dates import find_dates
from peshkar.legal.reference_data import SEAT_BY_SPELLING, normalise_abbreviation
from peshkar.record.case.header import Header

# Captions are matched against letters only, because tribunals' PDFs put spaces within words.
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CITY = "|".join(map(normalise_abbreviation, SEAT_BY_SPELLING))
# "on this Monday the": the words between a caption and its date.
_CAPTION_END = rf"(?:on|today|this|the|dated?|ie|{_WEEKDAY}){{0,6}}$"
_DECISION_CAPTION_PATTERN = re.compile(
    rf"""
    (?<!next)(?<!last)(?<!impugned)
    (?:
        dateof (?:the|final)? (?:hearing(?:and)?)?              # "Date of hearing/decision"
        (?:decision|judge?ment|orders?|disposal|award) (?:and)? (?:order)?
      | (?:pronounc|deliver|announc) (?:ed|ement|ing|y)         # "Pronouncement of the order"
        (?:of|the|judge?ment|orders?|in|open|court|and|dictated|signed|by|us|me){{0,9}}
      | (?:judge?ment|order) (?:passedon|date(?!d))             # "Order Date"
      | decided | decision | datedthis | thisthe | {_WEEKDAY}
    )
    {_CAPTION_END}
    """,
    re.VERBOSE,
)
# A footer's caption that states the decision, unlike a weekday alone.
_PRONOUNCEMENT_PATTERN = re.compile(r"nounc|orderdate|datedthis|dateof")
# A line that only continues a caption: "in open Court on".
_CAPTION_CONTINUATION_PATTERN = re.compile(
    rf"(?!(?:dated?|order|judge?ment)$) (?:in|open|court|order|judge?ment|of)* {_CAPTION_END}",
    re.VERBOSE,
)
# "Dated: Allahabad", "Dt."
_DATE_CAPTION_PATTERN = re.compile(rf"(?:dated?|dt) (?:{_CITY})? {_CAPTION_END}", re.VERBOSE)
_DATE_WORD_PATTERN = re.compile(
    r"""
    (?:
        (?:^ | \n | \s{3} | \t | [/(]) [^\w\n]*+                # the start of a line or a column
      | (?<!order)(?<!ment) \s (?=\w+\s*:)                      # "Gwalior, Dated:"
    )
    (?P<caption>(?-i:D)(?:ated?|t)\b \W*+ (?:[a-z]++\W++){0,3}) $
    """,
    re.IGNORECASE | re.VERBOSE,
)
# The words that can share a line with an uncaptioned date: "ORAL ORDER", "New Delhi, the".
_DATE_LINE_PREFIX_PATTERN = re.compile(
    rf"(?:oral|order|judge?ment|{_CITY})* {_CAPTION_END}", re.VERBOSE
)
# The stem of a word that introduces any other date.
_OTHER_CAPTION_PATTERN = re.compile(
    r"""
    (?:
        reserv | hear | argu | next | list | cav                # "Reserved on"
      | institut | fil(?:ing|ed) | present | receipt | regist   # "Date of institution"
      | upload | download | correct | releas | signing | print | transmi    # "Uploaded on"
      | impugned | against | arising | passed | vide            # "against the order dated"
      | rti | cpio | notice | submission | birth
    )
    [a-z]{0,30}$
    """,
    re.VERBOSE,
)
# "from" in "an appeal from a judgment delivered on"
_PROSE_WORD_PATTERN = re.compile(
    r"\b(?:from|against|was|were|(?<![Dd]ate on )which|vide|by|as\s+per|impugned)\b(?!\s+(?:us|me))"
)
# "9412/2012 decided on ", "order dated ": the date of another case.
_CITED_ORDER_PATTERN = re.compile(r"(?:\d,?\s+decided\s+on|(?<![,;])\s+dated|\sorder)\s+$")
# "by an order\n", "ORDER DATED\n": a line that continues on the next one.
_WRAPPED_LINE_PATTERN = re.compile(r"(?:\b[a-z]+\s+[a-z]+|\b(?i:order\s+dated))[ \t]*+\n\s*+$")
# "2 02-04-2025 Heard": an order sheet has the order's number and date in its margin.
_MARGIN_PREFIX_PATTERN = re.compile(r"\s*+\d{0,3}[./]?\s*+")
_MARGIN_SUFFIX_PATTERN = re.compile(r"[\s.:]{1,80}+(?:\d\.\s+)?\"?[A-Z]")
# ";\n", "/" before a typist's initials, or the next column unless it is justified prose.
_LINE_END_PATTERN = re.compile(
    r"[ \t.,;)]*+(?:\n|$|[/(]|(?<=\s\s)(?![^\n]{0,60}?\b[a-z]{2,}+[ ]++[a-z]{2}))"
)
# "Reserved on   Delivered on": the captions of two dates that are side by side on the next line.
_CAPTION_ROW_PATTERN = re.compile(r"reserv\w*?(?=pronounc|deliver|dateof|decid)")


def find_captioned_dates(header: Header, start: int, end: int) -> Iterator[tuple[Fact, str]]:
    """Yield each date in [`start`, `end`) with its caption, which can be empty."""
    next_caption = ""
    for fact in find_dates(header.text, start, end):
        caption = _get_caption(header, start, fact) or next_caption
        row = _CAPTION_ROW_PATTERN.search(caption)
        next_caption = caption[row.end() :] if row else ""
        start = fact.end
        yield fact, caption


def _get_caption(header: Header, min_start: int, fact: Fact) -> str:
    """Return the letters before `fact`, from `min_start` at the earliest, in lower case.

    They are those of the nearest line that has any, and of the line above if it continues that one.
    """
    preceding_text = header.text[max(min_start, fact.start - 200) : fact.start]
    lines = list(filter(None, map(normalise_abbreviation, preceding_text.split("\n"))))
    line_count = 2 if lines and _CAPTION_CONTINUATION_PATTERN.match(lines[-1]) else 1
    return "".join(lines[-line_count:])[-80:]


def is_decision_caption(caption: str) -> bool:
    match = _DECISION_CAPTION_PATTERN.search(caption)
    return match is not None and "reserv" not in caption[: match.start()][-22:]


def is_pronouncement(caption: str) -> bool:
    return is_decision_caption(caption) and bool(_PRONOUNCEMENT_PATTERN.search(caption))


def is_other_caption(caption: str) -> bool:
    return bool(_OTHER_CAPTION_PATTERN.search(caption))


def is_in_prose(header: Header, fact: Fact) -> bool:
    column_prefix = header.get_line_prefix(fact.start)[-60:].rpartition("   ")[2]
    return bool(
        _PROSE_WORD_PATTERN.search(column_prefix)
        or _CITED_ORDER_PATTERN.search(header.get_text_before(fact.start, 40))
    )


def has_date_caption(header: Header, fact: Fact) -> bool:
    """Return whether "Date" precedes `fact`, and starts a line or a column or has a colon."""
    preceding_text = header.get_text_before(fact.start, 120)
    match = _DATE_WORD_PATTERN.search(preceding_text)
    return bool(
        match
        and _DATE_CAPTION_PATTERN.match(normalise_abbreviation(match["caption"]))
        and not _WRAPPED_LINE_PATTERN.search(preceding_text[: match.start("caption")])
    )


def is_at_line_end(header: Header, fact: Fact) -> bool:
    return bool(_LINE_END_PATTERN.match(header.text, fact.end))


def is_date_line(header: Header, fact: Fact) -> bool:
    """Return whether `fact` is alone on its line or in its column, apart from a city or "ORDER"."""
    prefix = normalise_abbreviation(header.get_line_prefix(fact.start))
    return (
        bool(_DATE_LINE_PREFIX_PATTERN.match(prefix))
        and is_at_line_end(header, fact)
        and not _is_wrapped(header, fact)
    )


def is_in_margin(header: Header, fact: Fact) -> bool:
    return bool(
        _MARGIN_PREFIX_PATTERN.fullmatch(header.get_line_prefix(fact.start))
        and _MARGIN_SUFFIX_PATTERN.match(header.text, fact.end)
        and not _is_wrapped(header, fact)
    )


def _is_wrapped(header: Header, fact: Fact) -> bool:
    return bool(_WRAPPED_LINE_PATTERN.search(header.get_text_before(fact.start, 70)))
