import pytest

from peshkar.annotations.record import Counterpart
from peshkar.record import build_record
from tests.record.markup import parse_markup
from tests.support.corpora import load_cases

IPC = "Indian Penal Code, 1860"
CRPC = "Code of Criminal Procedure, 1973"
BNSS = "Bharatiya Nagarik Suraksha Sanhita, 2023"
DOWRY_ACT = "Dowry Prohibition Act, 1961"
CPC = "Code of Civil Procedure, 1908"
CONSTITUTION = "Constitution of India"


def get_provision_pairs(record):
    return [(provision.provision, provision.statute) for provision in record.provisions]


@pytest.mark.parametrize("case", load_cases("provisions"))
def test_regression_case_has_expected_provisions(build_model_record, case):
    assert {tuple(pair) for pair in case["provisions"]} <= set(
        get_provision_pairs(build_model_record(case["text"]))
    )


@pytest.mark.parametrize(
    ("citation", "statute", "expected"),
    [
        ("u/s 307/34 r/w 120-B IPC", IPC, "Section 307|Section 34|Section 120B"),
        ("U/S 498(A), 304 B & 406 of I.P.C.", IPC, "Section 498A|Section 304B|Section 406"),
        ("Section 304 Part-II read with Section 149 IPC", IPC, "Section 304 Part II|Section 149"),
        (
            "Sections 323,324 and\n506 of the Indian Penal\nCode",
            IPC,
            "Section 323|Section 324|Section 506",
        ),
        ("Section 304-II read with Section 34 IPC", IPC, "Section 304 Part II|Section 34"),
        ("Sec.420IPC", IPC, "Section 420"),
        ("S. 156 (3) Cr. P. C.", CRPC, "Section 156(3)"),
        ("SECTION 374(2) OF THE CR.P.C", CRPC, "Section 374(2)"),
        ("sub-section (2) of Section 167 of the CrPC", CRPC, "Section 167(2)"),
        ("clause (b) of sub-section (1) of Section 41 Cr.P.C.", CRPC, "Section 41(1)(b)"),
        (
            "Sections 200 to 202 of the Criminal Procedure Code",
            CRPC,
            "Section 200|Section 201|Section 202",
        ),
        ("Section 302 to 304 IPC", IPC, "Section 302|Section 304"),
        ("Order XXXIX Rules 1 and 2 CPC", CPC, "Order 39 Rule 1|Order 39 Rule 2"),
        ("O. 21, R. 90 of the Code of Civil Procedure", CPC, "Order 21 Rule 90"),
        ("Rule 11 of Order VII, C.P.C.", CPC, "Order 7 Rule 11"),
        ("Order XLI Rule 27 read with Section 151 CPC", CPC, "Order 41 Rule 27|Section 151"),
        (
            "Articles 14, 19(1)(g) and 300-A of the Constitution",
            CONSTITUTION,
            "Article 14|Article 19(1)(g)|Article 300A",
        ),
        (
            "Article 65 of the Schedule to the Limitation Act, 1963",
            "Limitation Act, 1963",
            "Article 65",
        ),
        (
            "Section 13(1)(d) and (e) of the P.C. Act, 1988",
            "Prevention of Corruption Act, 1988",
            "Section 13(1)(d)|Section 13(1)(e)",
        ),
        ("section 80-HHC of the Income Tax Act, 19612", "Income-tax Act, 1961", "Section 80HHC"),
        ("Section 138 of the N.I. Act", "Negotiable Instruments Act, 1881", "Section 138"),
        ("Section 37 NDPS", "Narcotic Drugs and Psychotropic Substances Act, 1985", "Section 37"),
        ("Rule 9 of the Kerala Ferry Rules, 1971", "Kerala Ferry Rules, 1971", "Rule 9"),
    ],
)
def test_provision_list_links_to_following_statute(record_builder, citation, statute, expected):
    record = record_builder(f"The point arose under {citation} at the hearing.")
    assert get_provision_pairs(record) == [(name, statute) for name in expected.split("|")]
    assert {provision.link for provision in record.provisions} == {"stated"}


@pytest.mark.parametrize(
    "text",
    [
        "He was charged under these sections. 4. The trial began.",
        "The order 12.03.2020 was served at P.S. 4 for Rs. 500.",
        "Blood was found on article nos. 1 and 2.",
        "See Olm v. Reed, 277 U.S. 438.",
    ],
)
def test_numbers_without_provision_keyword_give_no_provisions(record_builder, text):
    assert get_provision_pairs(record_builder(text)) == []


def test_provision_list_ends_before_quantity(record_builder):
    record = record_builder("He got, under Section 307, 5 years in jail.")
    assert [provision.provision for provision in record.provisions] == ["Section 307"]


def test_provisions_of_different_statutes_in_one_list_link_separately(record_builder):
    record = record_builder(
        "It is under Section 302 IPC, Section 27 Arms Act and Section 483 BNSS."
    )
    assert get_provision_pairs(record) == [
        ("Section 302", IPC),
        ("Section 27", "Arms Act, 1959"),
        ("Section 483", "Bharatiya Nagarik Suraksha Sanhita, 2023"),
    ]


@pytest.mark.parametrize(
    ("text", "statute", "link"),
    [
        (
            "Section 8 of the Arms Act and Section 3 IPC apply. We turn to Section 8(2).",
            "Arms Act, 1959",
            "inferred",
        ),
        (
            "The Stamp Act applies here. Section 35 of the Act bars the deed.",
            "Indian Stamp Act, 1899",
            "inferred",
        ),
        ("This is a petition under Article 226.", CONSTITUTION, "inferred"),
        ("He applied under Order 9 Rule 13.", CPC, "inferred"),
        ("The Constitution is silent, unlike Article 14 of the lease.", None, "unknown"),
        ("The Arms Act and the Stamp Act were cited. Then came Section 9.", None, "unknown"),
        (
            "It is a case under Section 302 IPC. The statement is hit by Section 25.",
            None,
            "unknown",
        ),
        (
            "Section 5 of the Limitation Act, 1963 is like Section 4 of the old Act.",
            None,
            "unknown",
        ),
    ],
)
def test_statute_is_inferred_only_from_unambiguous_context(text, statute, link):
    lines = (f"ANALYSIS {sentence}." for sentence in text[:-1].split(". "))
    last_provision = parse_markup(*lines).record.provisions[-1]
    assert (last_provision.statute, last_provision.link) == (statute, link)


def test_provision_with_two_mentions_lists_their_stages_spans_and_roles():
    document = parse_markup(
        "ARG_PETITIONER Counsel relied on Section 27 of the Evidence Act.",
        "RATIO We hold that Section 27 does not apply.",
    )
    (provision,) = document.record.provisions
    assert provision.occurs_in == ("argument", "ratio")
    mention_texts = [document.text[mention.start : mention.end] for mention in provision.mentions]
    assert mention_texts == ["Section 27"] * 2
    assert [mention.role for mention in provision.mentions] == ["ARG_PETITIONER", "RATIO"]


def test_provision_with_counterpart_keeps_its_own_statute(record_builder):
    (provision,) = record_builder("He seeks bail under Section 438 Cr.P.C.").provisions
    assert (provision.provision, provision.statute) == ("Section 438", CRPC)
    assert provision.counterparts == (
        Counterpart("Section 482", "Bharatiya Nagarik Suraksha Sanhita, 2023"),
    )


def test_provision_is_unlinked_when_statute_starts_next_sentence(record_builder):
    record = record_builder("He relied on Section 9. The Arms Act and the Stamp Act are silent.")
    (provision,) = record.provisions
    assert (provision.provision, provision.statute, provision.link) == (
        "Section 9",
        None,
        "unknown",
    )


def test_inference_prefers_last_named_act_to_same_section_number():
    record = parse_markup(
        "FAC The petition is under Section 11 of the Deccan Ferries Act, 1971.",
        "ANALYSIS We turn to the Deccan Tolls Act, 1950 and to Section 4 of the Deccan Tolls Act.",
        "ANALYSIS Section 11(2) allows a refund.",
    ).record
    assert get_provision_pairs(record)[-1] == ("Section 11(2)", "Deccan Tolls Act, 1950")


def test_the_act_resolves_to_first_act_except_in_quoted_precedent():
    record = parse_markup(
        "FAC The Deccan Ferries Act, 1971 applies, and Section 3 of the Act needs a licence.",
        "PRE_RELIED That case was on the Deccan Tolls Act, 1950.",
        "PRE_RELIED It held that Section 8 of the Act is mandatory.",
        "RATIO We hold that Section 9 of the Act is no bar.",
    ).record
    assert get_provision_pairs(record) == [
        ("Section 3", "Deccan Ferries Act, 1971"),
        ("Section 8", None),
        ("Section 9", "Deccan Ferries Act, 1971"),
    ]


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        ("Sections 34-36", "34 35 36"),
        ("Sections 34 - 36", "34 35 36"),
        ("§§ 34–36", "34 35 36"),
        ("§138", "138"),
        ("Sections 420-468-471", "420 468 471"),
        ("Sections 1-100", "1 100"),
        ("Sections 25-A to 25-C", "25A 25B 25C"),
        ("Section 13(1)(a) to (c)", "13(1)(a) 13(1)(b) 13(1)(c)"),
        ("Section 13(1)(a)(ii) and (b)", "13(1)(a)(ii) 13(1)(b)"),
        ("Section 16(1)(a) and (1)(g)", "16(1)(a) 16(1)(g)"),
        ("Sections 4 (cheating), 6 [false tickets] and 7 (using a forged pass)", "4 6 7"),
        ("Section 4 (cheating) and Section 7 (forgery)", "4 7"),
        ("clauses (a) and (e) of sub-section (1) of Section 14", "14(1)(a) 14(1)(e)"),
        ("clauses (i) to (iii) of Section 14(2)", "14(2)(i) 14(2)(ii) 14(2)(iii)"),
        ("sub-sections (1), (1-A) or (3) of Section 14", "14(1) 14(1A) 14(3)"),
        ("sub-section 2 of Section 14", "14(2)"),
    ],
)
def test_ranges_glosses_and_preceding_clauses_are_expanded(record_builder, citation, expected):
    record = record_builder(f"He relies on {citation} of the Deccan Ferries Act, 1971.")
    assert get_provision_pairs(record) == [
        (f"Section {number}", "Deccan Ferries Act, 1971") for number in expected.split()
    ]


@pytest.mark.parametrize("reference", ["Article 14 ibid.", "Article 14 thereof"])
def test_ibid_links_provision_to_last_statute(record_builder, reference):
    record = record_builder(f"The Limitation Act, 1963 applies, and {reference} governs the suit.")
    assert get_provision_pairs(record) == [("Article 14", "Limitation Act, 1963")]


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        ("Entry 54 of List II of the Seventh Schedule to the Constitution", ["List II Entry 54"]),
        ("entries 82 and 92-A, List I", ["List I Entry 82", "List I Entry 92A"]),
        ("Entry 25 of the Concurrent List", ["List III Entry 25"]),
        ("List II, Entry 8", ["List II Entry 8"]),
        ("Entry 52 of List I, Entry 24 of List II", ["List I Entry 52", "List II Entry 24"]),
        ("Entry 54 of the tariff", []),
    ],
)
def test_seventh_schedule_entry_belongs_to_constitution(record_builder, citation, expected):
    record = record_builder(f"The levy is traced to {citation}, he says.")
    assert get_provision_pairs(record) == [(name, CONSTITUTION) for name in expected]


def test_entry_without_list_takes_list_of_same_number(record_builder):
    (provision,) = record_builder("Entry 54 is wide. We read Entry 54 of List II so.").provisions
    assert (provision.provision, len(provision.mentions)) == ("List II Entry 54", 2)


@pytest.mark.parametrize(
    ("forum", "expected"),
    [
        ("IN THE INCOME TAX APPELLATE TRIBUNAL", "Income-tax Act, 1961"),
        ("CENTRAL INFORMATION COMMISSION", "Right to Information Act, 2005"),
        ("NATIONAL CONSUMER DISPUTES REDRESSAL COMMISSION", "Consumer Protection Act, 1986"),
        ("IN THE HIGH COURT OF JUDICATURE AT BOMBAY", None),
    ],
)
def test_the_act_is_statute_of_one_statute_tribunal(record_builder, forum, expected):
    record = record_builder(
        f"{forum}\nDate of Decision : 14.03.2012\nORDER\n1. The order was made under Section 8 of "
        "the Act. It also refers to Section 11."
    )
    assert get_provision_pairs(record) == [("Section 8", expected), ("Section 11", expected)]


def list_numbers(record):
    return " ".join(provision.provision.removeprefix("Section ") for provision in record.provisions)


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        ("Sections 34 - 36 IPC", "34 35 36"),
        ("Sections 147—149 IPC", "147 148 149"),
        ("Sections 489A-489C IPC", "489A 489B 489C"),
        ("Sections 200 through 202 Cr.P.C.", "200 201 202"),
        ("Section 15 to 17 CPC", "15 16 17"),
        ("Sections 147; 148; and 302 IPC", "147 148 302"),
        ("Sections 354 (assault (simple)) and 509 (insult) IPC", "354 509"),
        ("u/s. 420, 120[b] IPC", "420 120B"),
        ("u/s 143(3) r.w.s. 147 of the Income-tax Act", "143(3) 147"),
        ("Sections 115(2), 351(2)(3) BNS", "115(2) 351(2) 351(3)"),
        ("Section 3(1)(r)(s) of the SC/ST Act", "3(1)(r) 3(1)(s)"),
        ("Section 13(1)(h)(i) of the Rent Act", "13(1)(h)(i)"),
        ("sub-section (1) or sub-section (2) of Section 13 of the Rent Act", "13(1) 13(2)"),
        ("clause (b) of sub-section (1) and sub-section (2) of Section 13", "13(1) 13(2)"),
        ("clause (b) to sub-section (3) of the said Section 13", "13(3)(b)"),
        ("clause (b)(i) & (ii) of Section 13", "13(b)(i) 13(b)(ii)"),
        ("sub-sections (1)-(3) of Section 13", "13(1) 13(2) 13(3)"),
        ("clause 'd' of Order-VII Rule 11 CPC", "Order 7 Rule 11(d)"),
        ("18 U.S.C. § 242", ""),
        ("Entries 63-65 of List I", "List I Entry 63 List I Entry 64 List I Entry 65"),
        ("Entry 45 and Entry 49 (List II)", "List II Entry 45 List II Entry 49"),
        ("Entry 33(b) of the concurrent list", "List III Entry 33"),
        ("Item 54 of List 2 of the Seventh Schedule", "List II Entry 54"),
        ("Item 54 of List II of the tariff", ""),
    ],
)
def test_typed_variant_gives_expected_provisions(citation, expected):
    assert list_numbers(build_record(f"He relies on {citation} today.", ())) == expected


@pytest.mark.parametrize(
    ("citation", "expected"),
    [
        (
            "Section 498A IPC and 3/4 D.P. Act",
            [("Section 498A", IPC), ("Section 3", DOWRY_ACT), ("Section 4", DOWRY_ACT)],
        ),
        ("Section 439 Cr.P.C./483 BNSS", [("Section 439", CRPC), ("Section 483", BNSS)]),
        (
            "Section 528 (formerly Section 482 Cr.P.C.) of the BNSS",
            [("Section 528", BNSS), ("Section 482", CRPC)],
        ),
        ("Section 302 IPC and 2 others under the D.P. Act", [("Section 302", IPC)]),
    ],
)
def test_sections_of_two_statutes_link_to_their_own_titles(record_builder, citation, expected):
    assert get_provision_pairs(record_builder(f"The case is under {citation}.")) == expected


def test_section_is_not_inferred_to_belong_to_finance_act(record_builder):
    record = record_builder("The Finance Act, 2002 changed the law. Section 271 is now stricter.")
    assert get_provision_pairs(record) == [("Section 271", None)]


def test_distant_title_in_sentence_does_not_take_section_of_another_statute():
    record = parse_markup(
        "FAC He applied under Section 9 of the Arbitration Act, 1940.",
        "ANALYSIS Unlike the Limitation Act, 1963, which bars the institution of a suit after the "
        "expiry of the period that is prescribed for it, the law only prohibits the court from "
        "entertaining an application under Section 9(3).",
    ).record
    assert ("Section 9(3)", "Limitation Act, 1963") not in get_provision_pairs(record)
