import re

import pytest

from peshkar.legal.case_numbers import (
    RUNNING_HEADER_CASE_NUMBER_PATTERN,
)
from peshkar.legal.citation_parser import find_citations
from peshkar.legal.citations import RECENT_CITATION_TEMPLATES, STAMPED_NEUTRAL_CITATION
from peshkar.legal.party_names import HONORIFIC_PREFIX_PATTERN, split_case_name
from peshkar.legal.reference_data import CONTINUOUS_REPORTERS, REPORTER_BY_SPELLING


@pytest.mark.parametrize(("spelling", "reporter"), REPORTER_BY_SPELLING.items())
def test_find_citations_recognises_every_reporter_spelling(spelling, reporter):
    (citation,) = find_citations(f"See (2011) 19 {spelling.upper()} 904.")
    assert (citation.series, citation.year) == (reporter, 2011)


@pytest.mark.parametrize("reporter", CONTINUOUS_REPORTERS)
def test_continuous_reporter_has_same_key_with_and_without_year(reporter):
    citations = find_citations(f"Rao v. Goa, (1997) 926 {reporter} 625; 926 {reporter} 625.")
    assert [citation.key for citation in citations] == [f"926 {reporter} 625"] * 2


@pytest.mark.parametrize("template", RECENT_CITATION_TEMPLATES)
def test_recent_citation_template_is_in_normal_form(template):
    text = template.format(year=2024, number=9412)
    assert [citation.text for citation in find_citations(text)] == [text]


@pytest.mark.parametrize("text", ["12011 SCC 904", "20111 INSC 904"])
def test_find_citations_ignores_year_within_longer_number(text):
    assert find_citations(text) == []


@pytest.mark.parametrize("text", ["2023 INSC 9412", "2023:BHC-AS:94521-DB", "2023/DHC/094521"])
def test_stamped_neutral_citation_matches_without_flags(text):
    assert re.findall(STAMPED_NEUTRAL_CITATION, f"Neutral Citation: {text} Page 1") == [text]


@pytest.mark.parametrize(
    "number", ["Criminal Appeal No. 190 of 2011", "W.P.(C) 6235/2023", "CA Nos. 190-192 OF 2011"]
)
def test_running_header_pattern_matches_complete_number(number):
    assert RUNNING_HEADER_CASE_NUMBER_PATTERN.findall(f"+ {number} |") == [number]


@pytest.mark.parametrize("prefix", ["", "Smt. ", "2. M/s. ", "THE HON'BLE MRS. JUSTICE "])
def test_honorific_pattern_matches_only_text_before_name(prefix):
    assert HONORIFIC_PREFIX_PATTERN.match(f"{prefix}Shreya Rao")[0] == prefix


@pytest.mark.parametrize(
    ("case_name", "expected"),
    [
        ("Dhote -Vs- Goa", ("Dhote", " Goa")),
        ("Dhote V. Goa", ("Dhote", " Goa")),
        ("Kartik V. Shah v. Goa", ("Kartik V. Shah", " Goa")),
        ("Dhote Mills", None),
    ],
)
def test_split_case_name_prefers_unambiguous_versus(case_name, expected):
    assert split_case_name(case_name) == expected
