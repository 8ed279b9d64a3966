import pytest

from peshkar.record import build_record
from tests.record.markup import parse_markup

PARTIES = "Asha Dhote ... Petitioner\nVersus\nState of Goa ... Respondent\n"
BODY = "\n1. The petitioner was a tenant of a shop.\n2. The petition is dismissed.\n"
NARRATIVE = "The shop was let to him for a year. " * 30


def get_value(fact):
    return fact and fact.value


def get_values(facts):
    return [fact.value for fact in facts]


def build_case(text):
    return build_record(text, ()).case


@pytest.mark.parametrize(
    ("heading", "court", "seat"),
    [
        ("HIGH COURT OF JUDICATURE AT BOMBAY\nNAGPUR BENCH", "Bombay High Court", "Nagpur"),
        ("BEFORE THE MADURAI BENCH OF MADRAS HIGH COURT", "Madras High Court", "Madurai"),
        ("IN THE HIGH COURT OF KERALAAT ERNAKULAM", "Kerala High Court", "Kochi"),
        ("IN\nTHE HIGH COURT OF\nGUJARAT AT AHMEDABAD", "Gujarat High Court", "Ahmedabad"),
        ("THE GAUHATI HIGH COURT\n(HIGH COURT OF ASSAM, NAGALAND)", "Gauhati High Court", None),
        (
            'IN INCOME-TAX APPELLATE TRIBUNAL\n"B" BENCH : BANGALORE',
            "Income Tax Appellate Tribunal",
            "Bengaluru",
        ),
        (
            "NATIONAL CONSUMER  DISPUTES\nREDRESSAL COMMISSION\nNEW DELHI",
            "National Consumer Disputes Redressal Commission",
            "New Delhi",
        ),
        (
            "STATE CONSUMER DISPUTES REDRESSAL\nCOMMISSION, MAHARASHTRA, MUMBAI, BENCH AT NAGPUR",
            "Maharashtra State Consumer Disputes Redressal Commission",
            "Nagpur",
        ),
        (
            "CUSTOMS, EXCISE & SERVICE TAX APPELLATE TRIBUNAL,\nWEST ZONAL BENCH : AHMEDABAD",
            "Customs, Excise and Service Tax Appellate Tribunal",
            "Ahmedabad",
        ),
        (
            "IN THE COURT OF SH. ANANT KORDE, DISTRICT JUDGE,\nSAKET COURTS, DELHI",
            "COURT OF DISTRICT JUDGE, SAKET COURTS, DELHI",
            "New Delhi",
        ),
        ("2023:PHHC:094120", "Punjab and Haryana High Court", None),
    ],
)
def test_court_has_standard_name_and_seat(heading, court, seat):
    case = build_case(f"{heading}\nAppeal No. 9412 of 2021\n{PARTIES}{BODY}")
    assert (get_value(case.court), get_value(case.seat)) == (court, seat)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("WRIT PETITION No. 9412 of 2021", "Bombay High Court"),
        ("CRIMINAL APPEAL No. 9412 of 2021", None),
        ("Case :- CRIMINAL APPEAL No. - 9412 of 2021", "Allahabad High Court"),
    ],
)
def test_court_without_heading_is_implied_by_layout_or_by_state_in_high_court_case(line, expected):
    case = build_case(f"{line}\n{PARTIES}{BODY}")
    assert (get_value(case.court), case.seat) == (expected, None)


def test_writ_petition_under_article_32_is_not_assigned_to_high_court():
    text = f"WRIT PETITION No. 9412 of 2021\n{PARTIES}{BODY}It was filed under Article 32."
    assert build_case(text).court is None


def test_trial_court_is_not_replaced_by_tribunal_that_is_party():
    case = build_case(
        "IN THE COURT OF THE SESSIONS JUDGE, PUNE\nComplaint Case No. 94/2014\n"
        f"Securities and Exchange Board of India\nVersus\nAsha Dhote{BODY}"
    )
    assert case.court.value == "COURT OF THE SESSIONS JUDGE, PUNE"


def test_court_excludes_party_and_lower_court():
    case = build_case(
        "(Against the order of the High Court of Delhi)\nAsha Dhote\nVersus\n"
        f"Central Information Commission\n{BODY}"
    )
    assert case.court is None


@pytest.mark.parametrize(
    ("line", "number", "kind"),
    [
        ("Case :- WRIT - C No. - 9412 of 2019", "WRIT - C No. - 9412 of 2019", "writ petition"),
        ("Case No. : Crl.Rev.P./9412/2020", "Crl.Rev.P./9412/2020", "criminal revision"),
        ("+ W.P. (C) 9412/2021", "W.P. (C) 9412/2021", "writ petition"),
        ("FIRST APPEAL\nNO.9412 OF 2012", "FIRST APPEAL NO.9412 OF 2012", "first appeal"),
        ("W.P. No. 985 (W) of 2007", "W.P. No. 985 (W) of 2007", "writ petition"),
        ("(Cr.A. Nos. 941-942 of 2003)", "Cr.A. Nos. 941-942 of 2003", "criminal appeal"),
        ("APPEAL FROM ORDER NO. 941 of 2014", "APPEAL FROM ORDER NO. 941 of 2014", "civil appeal"),
        ("CS(OS) No.941A/2002", "CS(OS) No.941A/2002", "suit"),
        ("Mcrc.9412.2016", "Mcrc.9412.2016", "criminal petition"),
        ("W.P. Nos. 9412 9413 of 2014", "W.P. Nos. 9412 9413 of 2014", "writ petition"),
        ("O.A. No. 260/00941 of 2017", "O.A. No. 260/00941 of 2017", "original application"),
        (
            "CRIMINAL MISC.APPLICATION (FOR QUASHING\nFIR/ORDER) NO. 941 of 2024",
            "CRIMINAL MISC.APPLICATION (FOR QUASHING FIR/ORDER) NO. 941 of 2024",
            "criminal petition",
        ),
        (
            "Criminal Appeal No. ____ / 2024\n[Arising out of SLP (Crl.) No. 9412/2022]",
            "SLP (Crl.) No. 9412/2022",
            "criminal appeal",
        ),
        ("BLAPL No. 9412 of 2023", "BLAPL No. 9412 of 2023", "bail application"),
        ("I.T.A. No. 820/ Mum/2015", "I.T.A. No. 820/ Mum/2015", "tax appeal"),
        ("File No : CIC/ABCDE/C/2022/941200", "CIC/ABCDE/C/2022/941200", "complaint"),
        ("O.A. No. 050/00941/2019", "O.A. No. 050/00941/2019", "original application"),
        ("M.A. No. 3/2015\nIn\nO.A. No. 36/2011", "M.A. No. 3/2015", "miscellaneous application"),
        (
            "CIVIL APPEAL NO. ____ OF 2024\n(Arising out of SLP (C) No. 9412 of 2023)",
            "SLP (C) No. 9412 of 2023",
            "civil appeal",
        ),
    ],
)
def test_case_number_and_kind_are_parsed_from_each_form(line, number, kind):
    case = build_case(f"{line}\n{PARTIES}{BODY}")
    assert (get_values(case.case_numbers), get_value(case.kind)) == ([number], kind)


@pytest.mark.parametrize(
    "line", ["FIR No. 12 of 2019", "Plot No. 12/45", "Page 3 of 2000", "Final Order No. A/941/2022"]
)
def test_case_numbers_exclude_other_numbers(line):
    assert build_case(f"{line}\n{PARTIES}{BODY}").case_numbers == ()


def test_law_report_has_case_number_after_headnote():
    headnote = "HEADNOTE:\nThe appellant was a tenant.\n"
    line = "CIVIL APPELLATE JURISDICTION: Civil Appeal No. 9412 of 1960."
    case = build_case(f"{PARTIES}{headnote}{line}{BODY}")
    assert get_values(case.case_numbers) == ["Civil Appeal No. 9412 of 1960"]


@pytest.mark.parametrize("verb", ["seeks", "asks the court to grant"])
def test_general_criminal_type_is_bail_application_if_bail_is_sought(verb):
    text = f"CRM-M-9412-2023\n{PARTIES}1. The petitioner {verb} regular bail in a case of theft."
    assert build_case(text).kind.value == "bail application"


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("Order reserved on : 01/03/2022\nOrder passed on : 14/03/2022", ""),
        ("Date of hearing/decision: 14.03.2022", ""),
        ("Da t e of h ear in g : 01.03.2022\nD at e of Pr on o unc e m en t : 14.03.2022", ""),
        ("Reserved on: 01−03−2022 Date of Decision: Mar 14, 2022", ""),
        ("DATED : 14..03..2022", ""),
        ("Date on which the Judgment is Pronounced : 14th March 2022", ""),
        ("", "It ran from\n\n9.4.2001     and   not   earlier.\nNew Delhi;\nMarch 14, 2022."),
        ("", "Date: 14th March, 2022\nAPPENDIX\nDated: 01.02.2020\n" + "It is a note.\n" * 200),
        ("DATED: PUNE 14.03.2022", ""),
        ("ORDER\n(14.03.2022)", ""),
        ("Relevant dates emerging from the appeal:\n01-03-2022", "Date : 14-03-2022"),
        ("Date of hearing: 01.03.2022", "Announced in open court\non 14th March, 2022"),
        ("", "Order Date :- 14.3.2022\nSigning Date:15.03.2022"),
        ("", "(ANANT KORDE)\nMARCH 14, 2022/vc"),
    ],
)
def test_date_of_decision_is_chosen_among_other_dates(header, footer):
    assert build_case(f"{PARTIES}{header}{BODY}{footer}").date.value == "2022-03-14"


@pytest.mark.parametrize(
    ("title_date", "footer", "expected"),
    [
        ("15 March, 2022", "Date : 14-03-2022", "2022-03-14"),
        ("15 March, 2022", "", "2022-03-15"),
        ("1 January, 1800", "", None),
    ],
)
def test_database_date_is_used_only_if_judgment_has_none(title_date, footer, expected):
    case = build_case(f"Asha Dhote vs State Of Goa on {title_date}\n{BODY}{footer}")
    assert get_value(case.date) == expected


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("CORAM : ANANT KORDE &\nCHETAN RANE, JJ.", "[C. RANE, J.] [A. KORDE, J.]\nAK, J"),
        ("CORAM: HON'BLE MR. JUSTICE ANANT\nKORDE\nHon. Shri Justice CHETAN RANE", ""),
        ("BEFORE SHRI ANANT KORDE, JM & SHRI CHETAN RANE, AM", ""),
        ("BENCH:\nKORDE, ANANT\nBENCH:\nKORDE, ANANT (CJ)\nRANE, CHETAN\nACT:", ""),
        ("", "(ANANT KORDE)   (CHETAN RANE)\nMember (A)   Member (J)"),
        ("CORAM: ANANT KORDE & CHETAN RANE, JJ.\nR/o 4TH PHASE, J. P. NAGAR", "Judge\n(Meera)"),
        (
            "",
            "....J.\n(ANANT KORDE)\n....J.\n(CHETAN RANE)\n(NEETA OBERAI) (GOPAL SALVI)\n"
            "COURT MASTER (SH) ASSISTANT REGISTRAR",
        ),
    ],
)
def test_bench_has_each_judge_once(record_builder, header, footer):
    case = record_builder(f"{PARTIES}{header}\nORDER{BODY}{footer}").case
    assert get_values(case.bench) == ["ANANT KORDE", "CHETAN RANE"]


def test_bench_excludes_retired_judge_who_is_party():
    parties = (
        "Justice Tarun Velkar (Retd.)\nVersus\nUnion of India,\nMinistry of Law and Justice,\n"
    )
    case = build_case(f"{parties}Vidhi Bhawan\nCORAM: ANANT KORDE, J.{BODY}")
    assert get_values(case.bench) == ["ANANT KORDE"]


def test_court_master_tagged_as_judge_has_no_capacity():
    record = parse_markup(
        "RPC The appeal is allowed.", "NONE ({JUDGE:NEETA OBERAI})\nCOURT MASTER"
    ).record
    assert (record.case.bench, record.people[0].capacity) == ((), "unknown")


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("[2024] 19 S.C.R. 904 : 2024 INSC 9412", ["(2024) 19 SCR 904"]),
        ("MANU/TN/9412/2011", ["MANU/TN/9412/2011"]),
        (
            "Equivalent citations: (1974) 2\nWLC(SC)CVL 941, AIR 1973 SC 9461\nBench: A. Korde",
            ["AIR 1973 SC 9461", "(1974) 2 WLC(SC)CVL 941"],
        ),
        (
            "CITATION:\nAIR 1973 SC 9461\nCITATOR INFO :\nAIR 1980 SC 9412\nACT:",
            ["AIR 1973 SC 9461"],
        ),
    ],
)
def test_own_citations_are_listed_and_are_not_precedents(header, expected):
    record = build_record(f"{header}\n{PARTIES}{BODY}", ())
    assert (get_values(record.case.citations), record.precedents) == (expected, ())


@pytest.mark.parametrize(
    ("header", "opening", "expected"),
    [
        (
            "(From the order dated 02.01.2020 in Appeal No.94/2019\nof the State Commission, Goa)",
            "",
            ["Goa State Consumer Disputes Redressal Commission", "2020-01-02", "Appeal No.94/2019"],
        ),
        (
            "",
            "This appeal is directed against the judgment dated 2nd January, 2020 of the High "
            "Court of Judicature at Patna in C.W.J.C. No. 94 of 2019, whereby it upheld the order "
            "dated 01.02.2018 of the Collector.",
            ["Patna High Court", "2020-01-02", "C.W.J.C. No. 94 of 2019"],
        ),
        (
            "",
            "The petitioner is aggrieved by the order dated 02.01.2020 passed by the learned "
            "Additional Sessions Judge, Karnal.",
            ["Additional Sessions Judge, Karnal", "2020-01-02", None],
        ),
        (
            "IN THE HIGH COURT OF DELHI",
            "This is an appeal against the order of the learned Single Judge in W.P.(C) 94/2019.",
            ["Delhi High Court", None, "W.P.(C) 94/2019"],
        ),
        (
            "",
            "This appeal takes exception to the order dated 02.01.2020, by which the High Court "
            "of Kerala dismissed Writ Petition No. 94 of 2019.",
            ["Kerala High Court", "2020-01-02", "Writ Petition No. 94 of 2019"],
        ),
        (
            "IN THE SUPREME COURT OF INDIA",
            "The appellant was aggrieved by the order dated 01.02.2018 of the Sessions Judge. "
            f"{NARRATIVE}The High Court of Kerala, by the impugned judgment dated 02.01.2020, "
            "dismissed Criminal Appeal No. 94 of 2019.",
            ["Kerala High Court", "2020-01-02", "Criminal Appeal No. 94 of 2019"],
        ),
        (
            "",
            f"{NARRATIVE}By order dated 02.01.2020, the Rent Controller evicted the tenant. "
            "Hence this appeal.",
            ["Rent Controller", "2020-01-02", None],
        ),
        (
            "",
            f"He moved the Patna High Court. {NARRATIVE}By the impugned order, the High Court "
            "held that the notice dated 01.02.2018 was valid.",
            ["Patna High Court", None, None],
        ),
    ],
)
def test_appeal_from_has_court_date_and_number_of_challenged_order(header, opening, expected):
    order = build_case(f"{header}\n{PARTIES}JUDGMENT\n{opening}{BODY}").appeal_from
    assert list(map(get_value, (order.court, order.date, order.case_number))) == expected


def test_appeal_from_is_none_for_order_in_narrative_of_writ_petition():
    text = f"W.P. No. 9412 of 2021\n{PARTIES}{NARRATIVE}The impugned order dated 02.01.2020 fell."
    assert build_case(text).appeal_from is None


def test_appeal_from_is_none_if_no_order_is_challenged():
    assert build_case(f"{PARTIES}{BODY}").appeal_from is None


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (
            "DCIT-4(1)\nVs.\nDhote Mills\nAssessee by : {LAWYER:A. Rao}\n"
            "Revenue by : {LAWYER:B. Pal}",
            ["respondent", "petitioner"],
        ),
        (
            f"{PARTIES}Appearances by\n{{LAWYER:A. Rao}} for the appellant\n{{LAWYER:B. Pal}}, AGP",
            ["petitioner", "respondent"],
        ),
    ],
)
def test_counsel_for_revenue_or_state_get_that_partys_side(title, expected):
    counsel = parse_markup(f"PREAMBLE {title}").record.case.counsel
    assert [advocate.side for advocate in counsel] == expected


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "unit", ["…", "\t", " \n", "A\nVersus\nB\n", "Justice A ", "against the order ", "1, ", "(A) "]
)
def test_case_details_finish_on_long_repetitive_header(unit):
    text = f"IN THE HIGH COURT OF DELHI\n{PARTIES}" + unit * (100_000 // len(unit))
    assert build_case(text).court.value == "Delhi High Court"


def test_court_is_implied_by_own_citation_but_not_by_precedent():
    citation = "AIR 1949 MADRAS 9412"
    title = f"Asha Dhote vs State on 4 May, 1948\nEquivalent citations: {citation}\nORDER"
    assert build_case(title + BODY).court.value == "Madras High Court"
    assert build_case(f"{PARTIES}Cases referred: {citation}{BODY}").court is None
