import re

import pytest

from peshkar.record import build_record
from tests.record.markup import parse_markup

OPENING = "ORDER\n1. The petitioner lost his licence.\n2. "
CLOSING = "\n3. No notice was given here.\n4. The petition is allowed.\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "markup",
    [
        "It was held: <“No licence may be cancelled without notice.”>",
        'It was held that <"no licence may be cancelled without a notice"> to him.',
        'It was held:\n<" No licence may be cancelled without notice. "> We agree.',
        "It was held:\n<―No licence may be cancelled without notice.‖>",
        "It was held:\n<‘No licence may be cancelled without notice.’>",
        "It was held:\n<“14. A “licence” is property.\n15. It needs a notice.”>\nWe agree.",
        "It was held:\n<“A licence is property.\n“It needs a notice.”>\nWe agree.",
        "It was held:\n<“2. A licence is property.\n3. It needs a notice.”>",
        "It was held:\n<“A licence is property.\nIt needs a notice.>",
        "The letter was short:\n<Your licence is cancelled from today.”>\nHe never got it.",
        "Section 5 reads as under:-\n<5. Notice. (1) A notice is due.\n(2) It is in writing.>",
        "Section 5 reads thus:\n<A notice is due in every case.>\nA bare reading shows the rule.",
        "Section 5 reads thus:\n      <A notice is due.\n      It is in writing.>\nNone came.",
        'The Seeds Act (“the Act”) defines a “dealer” and a 2" sieve.',
        "The facts, briefly stated, are as under:\nHe sold seed for ten years in the town.",
        "We direct as follows:\n(i) The Collector shall hear him within a month.",
    ],
)
def test_quotations_are_the_marked_spans(markup, line_end):
    markup = f"{OPENING}{markup}{CLOSING}".replace("\n", line_end)
    text = re.sub("[<>]", "", markup)
    quotations = [text[span.start : span.end] for span in build_record(text, ()).quotations]
    assert quotations == re.findall(r"(?s)<(.*?)>", markup)


def test_unclosed_quotation_ends_before_final_ruling():
    record = parse_markup(
        "ANALYSIS It was held:",
        "PRE_RELIED “a licence is property and it needs a notice",
        "RPC (i) The petition is allowed.",
    ).record
    assert len(record.quotations) == 1
    assert record.outcome.label == "allowed"


def test_unmarked_quoted_order_decides_neither_outcome_nor_brief():
    record = parse_markup(
        "FAC 1. The petitioner lost his licence to sell seed.",
        "ANALYSIS 2. The earlier order reads as under:",
        "RATIO In our view the bonus was never payable to them.",
        "RPC The petition is dismissed.",
        "RPC 3. The petition is disposed of.",
    ).record
    assert record.outcome.label == "disposed of"
    assert not any("bonus" in excerpt.text for excerpt in record.brief)
