"""One invented case in the layout of each forum, as text extraction returns it from a PDF.

In layouts.txt, each layout follows a line "=== court | seat | kind | first respondent".
"""

import re
from pathlib import Path

import pytest

BODY = "1. The petitioner was a tenant of a shop.\n2. The petition is dismissed."
LAYOUTS = re.findall(
    r"^=== (.*)\n((?:(?!=== ).*\n)+)",
    Path(__file__).with_name("layouts.txt").read_text("utf-8"),
    re.MULTILINE,
)


@pytest.mark.parametrize(("fields", "text"), LAYOUTS, ids=[fields for fields, _ in LAYOUTS])
def test_case_fields_are_parsed_from_each_forums_layout(record_builder, fields, text):
    case = record_builder(text.replace("<body>", BODY)).case
    facts = (case.court, case.seat, case.kind, *case.respondents[:1])
    assert " | ".join(fact.value if fact else "-" for fact in facts).lower() == fields.lower()
    assert case.petitioners[0].value.lower() == "asha dhote"
    assert "9412" in case.case_numbers[0].value
    assert case.date.value == "2022-03-14"
    assert {judge.value.lower() for judge in case.bench} == {
        name for name in ("anant korde", "chetan rane") if name in text.lower()
    }
