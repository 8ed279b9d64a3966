import pytest

from peshkar.errors import InvalidInputError
from peshkar.record import build_record, load_statutes

RENT_ACT = "Deccan Rent Control Act, 1961"
FERRIES_ACT = "Deccan Ferries Act, 1971"


def get_provision_statutes(record):
    return [provision.statute for provision in record.provisions]


@pytest.mark.parametrize(
    ("definition", "short_name"),
    [
        ("(hereinafter referred to as “the Act”)", "the Act"),
        ("(for short, 'the 1961 Act')", "the Act of 1961"),
        ("(Act 12 of 1961) (in short the Rent Act)", "the Rent Act"),
        ('("DRCA")', "the DRCA"),
        ("[hereinafter called the State Act]", "the State Act"),
    ],
)
def test_defined_short_name_resolves_to_its_statute(record_builder, definition, short_name):
    record = record_builder(
        f"The suit is under the {RENT_ACT} {definition}. The {FERRIES_ACT} is irrelevant. "
        f"Eviction needs Section 21 of {short_name}."
    )
    assert [(provision.statute, provision.link) for provision in record.provisions] == [
        (RENT_ACT, "stated")
    ]
    assert [statute.name for statute in record.statutes] == [RENT_ACT, FERRIES_ACT]


@pytest.mark.parametrize("short_name", ["the 1961 Act", "the Rent Act", "the D.R.C. Act"])
def test_undefined_short_name_resolves_to_only_matching_statute(record_builder, short_name):
    record = record_builder(
        f"We have read the {RENT_ACT} and the {FERRIES_ACT}. See Section 21 of {short_name}."
    )
    assert get_provision_statutes(record) == [RENT_ACT]


def test_similar_statute_names_are_not_merged(record_builder):
    record = record_builder(
        "We have read the BNS, the BNSS, the Companies Act, 1956 and the Companies Act, 2013. "
        "What of Section 7 of the Companies Act?"
    )
    assert [statute.name for statute in record.statutes] == [
        "Bharatiya Nyaya Sanhita, 2023",
        "Bharatiya Nagarik Suraksha Sanhita, 2023",
        "Companies Act, 1956",
        "Companies Act, 2013",
        "Companies Act",
    ]


def test_state_act_does_not_resolve_to_central_act_with_same_name(record_builder):
    record = record_builder("It turns on Section 6 of the Kerala General Clauses Act.")
    assert get_provision_statutes(record) == ["Kerala General Clauses Act"]


@pytest.mark.parametrize(
    ("year", "expected"),
    [
        (1965, "Code of Criminal Procedure, 1898"),
        (1975, "Code of Criminal Procedure"),
        (1999, "Code of Criminal Procedure, 1973"),
    ],
)
def test_undated_title_resolves_to_edition_in_force_on_decision_date(
    record_builder, year, expected
):
    record = record_builder(
        f"Date of decision: 12.03.{year}\nJUDGMENT\n1. He was examined under Section 342 Cr.P.C."
    )
    assert get_provision_statutes(record) == [expected]


@pytest.mark.parametrize(
    "content",
    [
        f'fullforms,shortforms\n"{RENT_ACT}",DRCA\n'.encode(),
        f'\ufeffshortforms,fullforms\r\nDRCA,"{RENT_ACT}"\r\n\r\n'.encode(),
        f"Our Acts\n\nFull forms;Short forms\n{RENT_ACT};DRCA\n".encode(),
        f"fullforms\tshortforms\n{RENT_ACT}\tRent Law; D.R.C.A.\n".encode("utf-16"),
        f'"{RENT_ACT}",DRCA\n'.encode(),
    ],
)
def test_load_statutes_accepts_spreadsheet_encodings_and_delimiters(tmp_path, content):
    (tmp_path / "acts.csv").write_bytes(content)
    record = build_record("See Section 4 DRCA.", (), statutes=load_statutes(tmp_path / "acts.csv"))
    assert get_provision_statutes(record) == [RENT_ACT]


def test_user_table_takes_precedence_over_builtin_table(tmp_path):
    (tmp_path / "acts.csv").write_text('fullforms,shortforms\n"Indian Timber Act, 1950",IT Act\n')
    table = load_statutes(tmp_path / "acts.csv")
    record = build_record("See Section 4 of the IT Act and Section 5 IPC.", (), statutes=table)
    assert get_provision_statutes(record) == ["Indian Timber Act, 1950", "Indian Penal Code, 1860"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "acts.csv has 0 entries"),
        (f"fullforms,shortforms\n{RENT_ACT},DRCA\n", "acts.csv, row 2: expected 2 cells, got 3"),
        ("fullforms,shortforms\n,DRCA\n", "row 2: shortforms is 'DRCA', but fullforms is empty"),
    ],
)
def test_load_statutes_reports_cause_for_invalid_table(tmp_path, content, message):
    (tmp_path / "acts.csv").write_text(content)
    with pytest.raises(InvalidInputError, match=message):
        load_statutes(tmp_path / "acts.csv")


def test_short_name_keeps_current_edition_when_old_edition_follows(record_builder):
    record = record_builder(
        "He applied under Section 482 Cr.P.C. as one did under Section 561A of the Code of "
        "Criminal Procedure, 1898."
    )
    assert get_provision_statutes(record) == [
        "Code of Criminal Procedure, 1973",
        "Code of Criminal Procedure, 1898",
    ]


def test_the_code_resolves_to_crpc_for_procedural_section(record_builder):
    record = record_builder(
        "It is under Section 302 IPC. He was heard under Section 313 of the Code."
    )
    assert get_provision_statutes(record)[1] == "Code of Criminal Procedure, 1973"


@pytest.mark.parametrize(
    "text",
    [
        "Mr. Oberai appears for SRA, which approved the plan under the SRA scheme.",
        "The claim was refused by Sunrise Health Insurance TPA Private Ltd.",
        "We heard Mr. B.N.S. Rao, and Shri I.P.C. Naik for the State.",
        "His pay was fixed as the 6th CPC advised.",
    ],
)
def test_initials_and_names_are_not_statutes(record_builder, text):
    assert record_builder(text).statutes == ()


def test_ambiguous_acronym_is_statute_once_it_is_cited(record_builder):
    (statute,) = record_builder("Section 16(c) of the SRA applies. The SRA is strict.").statutes
    assert (statute.name, len(statute.mentions)) == ("Specific Relief Act, 1963", 2)


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Indian Penal Code, 1861", "Indian Penal Code, 1860"),
        ("Indian Panel Code", "Indian Penal Code, 1860"),
        ("Cr.P.C. 1974", "Code of Criminal Procedure, 1973"),
        ("C.r.P.C.", "Code of Criminal Procedure, 1973"),
        ("Code of the Criminal Procedure", "Code of Criminal Procedure, 1973"),
        ("Cr.P.C., 1882", "Code of Criminal Procedure, 1882"),
        ("Code of Civil Procedure, 1809", "Code of Civil Procedure, 1908"),
        ("Bharathiya Nagarika Suraksha Sanhitha", "Bharatiya Nagarik Suraksha Sanhita, 2023"),
        ("BNS, 2024", "Bharatiya Nyaya Sanhita, 2023"),
        ("Evidence Act, 1972", "Indian Evidence Act, 1872"),
        ("Indian Stamp Act, 1879", "Indian Stamp Act, 1879"),
    ],
)
def test_misprinted_title_is_corrected_unless_it_is_another_edition(title, expected):
    record = build_record(f"He relies on Section 27 of the {title} today.", ())
    assert get_provision_statutes(record) == [expected]


@pytest.mark.parametrize(
    "text", ["The witness B.N.S. Velkar deposed so.", "He applied under Order XXI Rules 97-99."]
)
def test_initials_and_order_numbers_are_not_statutes(text):
    assert build_record(text, ()).statutes == ()
