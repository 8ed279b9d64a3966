import pytest

from tests.record.markup import parse_markup
from tests.support.corpora import EXAMPLE

BODY = (
    "\n1. The appellant was a tenant of a shop at Karnal. By an order dated 02.01.2015 the High "
    "Court of Delhi dismissed his petition.\n2. The appeal is dismissed.\n"
)


def get_values(facts):
    return [fact.value for fact in facts]


def test_case_details_of_example_are_complete(build_model_record):
    case = build_model_record(EXAMPLE.read_text("utf-8")).case
    assert case.court.value == "Punjab and Haryana High Court"
    assert case.date.value == "2024-03-14"
    assert get_values(case.case_numbers) == ["Criminal Appeal No. 4172 of 2022"]
    assert get_values(case.bench) == ["MEERA V. KALSEKAR"]
    assert get_values(case.petitioners) == ["Harbhajan Lal Tandel"]
    assert get_values(case.respondents) == ["State of Haryana"]
    assert [(advocate.name, advocate.side) for advocate in case.counsel] == [
        ("Devansh Oberai", "petitioner"),
        ("Ritika Sandhwal", "respondent"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "Madras High Court\nAsha Dhote & Ors. vs M/S Velkar Mills on 4 March, 2021\nJUDGMENT",
        "Asha Dhote and Another v Velkar Mills\nHigh Court of Madras\n\n4 March 2021\nJUDGMENT",
        "IN THE HIGH COURT OF JUDICATURE AT MADRAS\nReserved on: 01.02.2021\n"
        "Pronounced on: 04.03.2021\nSmt. Asha Dhote ... Petitioner\nVersus\n"
        "Velkar Mills ... Respondent\nORDER",
        "BEFORE THE MADURAI BENCH OF MADRAS HIGH COURT\nTHURSDAY, THE 4TH DAY OF MARCH 2021\n"
        "Asha Dhote\n...Appellant\n-Vs-\nVelkar Mills\n...Respondent\nJUDGMENT",
    ],
)
def test_court_date_and_parties_are_parsed_from_each_header_layout(record_builder, header):
    case = record_builder(header + BODY).case
    facts = case.court, case.date, case.petitioners[0], case.respondents[0]
    assert get_values(facts) == ["Madras High Court", "2021-03-04", "Asha Dhote", "Velkar Mills"]


def test_date_is_parsed_from_footer_when_header_has_none(record_builder):
    footer = ".......J.\n(A. B. MEHTA)\nNEW DELHI;\nMAY 02, 2024."
    text = f"IN THE SUPREME COURT OF INDIA\nJUDGMENT{BODY}\n{footer}"
    assert record_builder(text).case.date.value == "2024-05-02"


def test_case_details_are_empty_without_cause_title(record_builder):
    case = record_builder(BODY).case
    assert (case.court, case.date, case.case_numbers, case.petitioners) == (None, None, (), ())


def test_date_is_none_when_day_is_out_of_range():
    assert (
        parse_markup("PREAMBLE Date of decision: 31.02.2021", "FAC He sued.").record.case.date
        is None
    )


def test_case_number_and_date_exclude_those_of_lower_court():
    case = parse_markup(
        "PREAMBLE CIVIL APPEAL NO. 12 OF 2024\n(Arising out of SLP(C) No. 99 of 2023)\n"
        "Against the judgment dated 01.02.2020 in\nW.P. No. 7 of 2019",
        "FAC He sued.",
    ).record.case
    assert (get_values(case.case_numbers), case.date) == (["CIVIL APPEAL NO. 12 OF 2024"], None)


def test_bench_excludes_quoted_judge_and_digital_signatory():
    case = parse_markup(
        "PREAMBLE JUDGMENT\n{JUDGE:Mehta}, J.",
        "ANALYSIS As {JUDGE:Dhote}, J. once said, delay defeats equity.",
        "NONE ({JUDGE:ARUN MEHTA})\n({JUDGE:LATA RAO})\nDigitally signatures by {JUDGE:DEV PAL}",
    ).record.case
    assert get_values(case.bench) == ["ARUN MEHTA", "LATA RAO"]


@pytest.mark.parametrize(
    "appearance",
    [
        "PREAMBLE For the Petitioner : Mr. {LAWYER:A. Rao}\nFor the State : Ms. {LAWYER:B. Pal}",
        "PREAMBLE Mr. {LAWYER:A. Rao}, for the appellant.\nMs. {LAWYER:B. Pal}, for respondent 1.",
        "PREAMBLE ...Petitioner\nThrough: {LAWYER:A. Rao}\n...Respondent\nThrough: {LAWYER:B. Pal}",
        "FAC We heard Mr. {OTHER_PERSON:A. Rao}, learned senior counsel for the appellant, and "
        "learned counsel for the State, Ms. {OTHER_PERSON:B. Pal}.",
    ],
)
def test_counsel_get_side_of_client_in_each_layout(appearance):
    title = "PREAMBLE {PETITIONER:Asha Dhote}\nVersus\n{RESPONDENT:State of Goa}"
    counsel = parse_markup(title, appearance).record.case.counsel
    assert [(advocate.name, advocate.side) for advocate in counsel] == [
        ("A. Rao", "petitioner"),
        ("B. Pal", "respondent"),
    ]


def test_counsel_is_found_after_upper_case_title():
    line = "FAC HEARD COUNSEL FOR THE APPELLANT, MR. {OTHER_PERSON:A. RAO}."
    (advocate,) = parse_markup(line).record.case.counsel
    assert (advocate.name, advocate.side) == ("A. RAO", "petitioner")


def test_date_of_pronouncement_takes_priority_over_database_title():
    case = parse_markup(
        "PREAMBLE Asha Dhote vs Velkar Mills on 13 December, 2007",
        "RPC Order pronounced in the open court on 16th March 2011.",
    ).record.case
    assert case.date.value == "2011-03-16"


def test_date_is_found_when_annex_follows_signatures():
    annex = ["FAC The following cases are in this group of the batch."] * 40
    signatures = "NONE .......J.\n(A. B. MEHTA)\nNew Delhi;\n17th May, 2024."
    case = parse_markup("RPC The appeals are allowed.", signatures, *annex).record.case
    assert case.date.value == "2024-05-17"
