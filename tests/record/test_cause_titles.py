import pytest

BODY = "\nORDER\n1. The petitioner was a tenant of a shop. The petition is dismissed.\n"
COURT = "IN THE HIGH COURT OF JUDICATURE AT BOMBAY\nWRIT PETITION NO. 9412 OF 2021\n"
TRIBUNAL = "IN THE INCOME TAX APPELLATE TRIBUNAL\nITA No. 9412/Pun/2021\nAssessment Year: 2017-18\n"


def get_parties(case):
    return [[party.value for party in side] for side in (case.petitioners, case.respondents)]


@pytest.mark.parametrize(
    "title",
    [
        "Asha Dhote ... Petitioner\nVersus\nVelkar Mills Ltd. ... Respondent",
        "Smt. Asha Dhote, W/o Arun Dhote,\nAged 40 years, R/o Plot No. 12/45, Pune\n...Applicant\n"
        "...V E R S U S...\nM/s. Velkar Mills\nLtd., through its Manager,\nPune. ...Non-applicant",
        "Between:\nAsha Dhote, d/o Arun\n....Petitioner\nAND\nVelkar Mills Ltd.\n....Respondent",
        "IN THE MATTER OF:\n1) Asha Dhote\nKothrud, Pune\n-Vrs-\n1) Velkar Mills Ltd. & 3 Ors.",
        "Petitioner :- Asha Dhote And 4 Others\nRespondent :- Velkar Mills Ltd.\n"
        "Counsel for Petitioner :- Kiran Oberai",
        "PETITIONER/ACCUSED:\nASHA DHOTE,\nAGED 53 YEARS\nBY ADV KIRAN OBERAI\n"
        "RESPONDENTS/COMPLAINANT:\n1 VELKAR MILLS LTD.,\nPIN - 676509",
        "Appellant   -   Asha Dhote\nRespondent   -   Velkar Mills Ltd.",
        "Asha Dhote ... अपीलकर्ता /Appellant\nVERSUS\nबनाम\n"
        "Velkar Mills Ltd. ... प्रतिवादी/Respondent",
        "Asha Dhote Vs. Velkar Mills Ltd. and another",
        "Asha Dhote v. Velkar Mills Ltd.\nAppellant: Absent\nPublic Authority: Mr. Gopal Salvi",
        "Asha Dhote and others.... Petitioners\nVelkar Mills Ltd., Pune.... Respondents",
        "Asha Dhote, ...Appellant\n12, Mill Road ...Respondent\nVs.\nVelkar Mills Ltd.",
        "BETWEEN:   ... Petitioner\n... Respondent\nAsha Dhote,\nAND:\nVelkar Mills Ltd.",
        "(Asha Dhote VS. Velkar Mills Ltd.)\n&\nW.P. No. 9413 of 2021",
        "DISTRICT FORUM: PUNE\nPetitioner Smt. Asha Dhote,\nV R S U S\nVelkar Mills Ltd.",
        "MR. JUSTICE ANANT KORDE V\nPETITIONER:\nAsha Dhote\nRESPONDENT:\nVelkar Mills Ltd.",
        "Asha Dhote\n/Vs/\nVelkar Mills Ltd.",
        "In re:\nAsha Dhote     Informant\nAnd\nVelkar Mills Ltd.     Opposite Party",
        "Asha Dhoteâ\x80¦â\x80¦ Petitioner\nVersus\n1- Velkar Mills Ltd.  Plot No. 12, Pune",
        "Smti. Asha Dhote )...Appellant\nV/s.\nVelkar Mills Ltd. )\n(Pune) )...Respondent",
        "(Against the order dated 02.01.2020 in Complaint No. 9/2019\nof the District Forum)\n"
        "Asha Dhote\n....Appellant / Opposite Party\nVersus\nVelkar Mills Ltd.\n....Respondent",
        "Asha Dhote ... Petitioner\nVersus\nMEERA\n1.   Velkar Mills Ltd.\nSALVI      Fort, Mumbai",
    ],
)
def test_parties_are_parsed_from_each_layout(record_builder, title):
    parties = get_parties(record_builder(COURT + title + BODY).case)
    assert str(parties).lower() == str([["Asha Dhote"], ["Velkar Mills Ltd."]]).lower()


@pytest.mark.parametrize(
    "title",
    [
        "DCIT-4(1), Vs. M/s. Dhote Mills Ltd.,\nPune Hadapsar, Pune\n(Appellant) (Respondent)",
        "DCIT-4(1)        Dhote Mills Ltd.\nPune      Vs.    Hadapsar\n(Revenue)   (Assessee)",
        "DCIT-4(1) cuke M/s. Dhote Mills Ltd.\nPune Vs. Hadapsar\n"
        "vihykFkhZ@Appellant izR;FkhZ@Respondent",
        "DCIT-4(1) M/s Dhote Mills Ltd.\nAayakar Bhavan Vs. Hadapsar\nAPPELLANT\nRESPONDENT",
        "S.No. ITA No. Appellant Respondent\n1. 9412/Pun/2021\n2017-18\nDCIT-4(1)\nPune-37\n"
        "M/s. Dhote Mills Ltd.\nPune-411 001",
    ],
)
def test_parties_are_separated_in_columns_and_tables(record_builder, title):
    case = record_builder(TRIBUNAL + title + BODY).case
    assert get_parties(case) == [["DCIT-4(1)"], ["Dhote Mills Ltd."]]


@pytest.mark.parametrize(
    "title",
    [
        "DCIT-4(1) Vs. M/s. Dhote Mills Ltd.\n(Appellant) (Respondent)\nITA No. 9413/Pun/2021\n"
        "Shri Tarun Velkar Vs. ITO-2(3)\n(Appellant) (Respondent)",
        "S.No. ITA No. Appellant Respondent\n1. 9412/Pun/2021 DCIT-4(1) M/s. Dhote Mills Ltd.\n"
        "Pune\n2. 9413/Pun/2021 Shri Tarun Velkar ITO-2(3)\nPune",
    ],
)
def test_every_row_of_columns_or_table_gives_parties(record_builder, title):
    assert get_parties(record_builder(TRIBUNAL + title + BODY).case) == [
        ["DCIT-4(1)", "Tarun Velkar"],
        ["Dhote Mills Ltd.", "ITO-2(3)"],
    ]


def test_name_in_column_continues_on_next_line(record_builder):
    title = (
        "Deputy Commissioner of Income Vs. M/s. Dhote Life\n"
        "Tax, Aayakar Bhavan Insurance Co. Ltd.\n(Appellant) (Respondent)"
    )
    assert get_parties(record_builder(TRIBUNAL + title + BODY).case) == [
        ["Deputy Commissioner of Income Tax"],
        ["Dhote Life Insurance Co. Ltd."],
    ]


def test_case_number_ends_respondents_of_previous_case(record_builder):
    title = (
        "Asha Dhote ... Petitioner\nVersus\nState of Goa\n"
        "2. WRIT PETITION NO. 9413 OF 2021\nLata Oberai ... Petitioner\nVersus\nState of Goa"
    )
    assert get_parties(record_builder(COURT + title + BODY).case) == [
        ["Asha Dhote", "Lata Oberai"],
        ["State of Goa"],
    ]


@pytest.mark.parametrize(
    ("respondent", "expected"),
    [
        ("The Branch Manager,\nDhote Bank,\n12 Mill Road", "Branch Manager, Dhote Bank"),
        ("CPIO: Reserve Bank of    ... Respondent\nGoa, Panaji", "CPIO: Reserve Bank of Goa"),
        ("Commissioner of Customs, Pune\nCustom House", "Commissioner of Customs, Pune"),
        ("All India Millers' Union\n... Respondent", "All India Millers' Union"),
        ("Tarun s/o Gopal Velkar,\nAge 40 years", "Tarun s/o Gopal Velkar"),
        ("Excise Department,\nGovt. of Goa,\nPanaji", "Excise Department, Govt. of Goa"),
        ("Distt. Supplies Controller ... Respondent", "Distt. Supplies Controller"),
        ("CPIO, O/o the Income Tax\nOfficer, Ward 1", "CPIO, O/o the Income Tax Officer"),
        ("Tarun Velkar @ Pappu S/o Gopal Velkar", "Tarun Velkar @ Pappu"),
    ],
)
def test_party_name_ends_before_its_description(record_builder, respondent, expected):
    case = record_builder(f"{COURT}Asha Dhote ... Petitioner\nVersus\n{respondent}{BODY}").case
    assert case.respondents[0].value == expected


def test_numbered_parties_and_connected_cases_are_listed_in_order(record_builder):
    title = (
        "1. Asha Dhote\n18, Mill Road\n2. Tarun Velkar ... Petitioners\nVersus\n"
        "1. State of Goa\nthrough its Secretary\n2. District Collector, Panaji ... Respondents\n"
        "WITH\nWRIT PETITION NO. 9413 OF 2021\nLata Oberai ... Petitioner\nVersus\nState of Goa"
    )
    assert get_parties(record_builder(COURT + title + BODY).case) == [
        ["Asha Dhote", "Tarun Velkar", "Lata Oberai"],
        ["State of Goa", "District Collector, Panaji"],
    ]


@pytest.mark.parametrize(
    ("petitioners", "expected"),
    [
        ("FIR No.     :  94/12\nPS     Crime Branch\nU/s     21 NDPS Act\nState", "State"),
        (
            "Asha Dhote .. Appellant/A-4\nin C.A. 94/2006\nLata Oberai .. Appellant/A-5\n"
            "in C.A. 95/2006",
            "Asha Dhote",
        ),
    ],
)
def test_first_petitioner_is_found_among_form_lines_and_labels(
    record_builder, petitioners, expected
):
    case = record_builder(f"{COURT}{petitioners}\nVersus\nTarun Velkar{BODY}").case
    assert case.petitioners[0].value == expected


def test_title_with_one_side_has_no_respondent(record_builder):
    title = "In re: An application for bail\nAnd\nIn the matter of : Asha Dhote ... Petitioner"
    assert get_parties(record_builder(COURT + title + BODY).case) == [["Asha Dhote"], []]


def test_page_header_above_the_court_gives_no_party(record_builder):
    page_header = "Lata Oberai\nVs.\nUnion of India\n"
    text = f"{page_header}{COURT}Asha Dhote ... Petitioner\nVs.\nState of Goa{BODY}"
    record = record_builder(text)
    assert get_parties(record.case) == [["Asha Dhote"], ["State of Goa"]]
    assert [person.name for person in record.people if person.capacity == "petitioner"] == [
        "Asha Dhote"
    ]
