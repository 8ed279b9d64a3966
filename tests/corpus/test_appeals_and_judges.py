import pytest

from tests.corpus.builders import BOMBAY, link_documents, make_judgment

WRIT = {
    "name": "Tarun Velkar v. Dhote Mills",
    "court": BOMBAY,
    "case_number": "W.P. No. 912 of 2015",
}
BENCHES = {
    "full": ("2016", "Devansh K. Oberai", "Anant Mishra"),
    "initials": ("2017", "D.K. OBERAI", "Hon'ble Mr. Justice ANANT MISRA"),
    "surname": ("2018", "OBERAI, J."),
    "earlier": ("1960", "D. K. Oberai"),
    "together": ("2018", "A. Korde", "Anant Korde"),
    "namesakes": ("2018", "Ravi Gokhale", "Rekha Gokhale"),
    "ambiguous": ("2019", "R. Gokhale"),
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    appeals = {
        "all-facts": ("Acme v. State", BOMBAY, "2016-03-04", "Writ Petition 912/2015"),
        "date-and-parties": ("Dhote Mills Ltd. v. Tarun Velkar", BOMBAY, "2016-03-04", None),
        "date-only": ("Oberai v. Kasliwal", BOMBAY, "2016-03-04", None),
        "other-date": ("Dhote Mills v. Tarun Velkar", BOMBAY, "2015-09-09", "W.P. 912 of 2015"),
        "other-court": ("Acme v. State", "Delhi High Court", "2016-03-04", "W.P. 912 of 2015"),
        "other-number": ("Dhote Mills v. Tarun Velkar", BOMBAY, "2016-03-04", "W.P. 77 of 2015"),
    }
    documents = [make_judgment("writ", date="2016-03-04", bench=["D.K. Oberai"], **WRIT)]
    documents += [
        make_judgment(id, name=name, appeal_from=facts) for id, (name, *facts) in appeals.items()
    ]
    documents += [
        make_judgment(id, date=f"{year}-01-01", bench=bench)
        for id, (year, *bench) in BENCHES.items()
    ]
    return link_documents(tmp_path_factory.mktemp("results"), documents)


def get_judge(tables, id, name):
    return next(row["judge"] for row in tables["benches"] if (row["id"], row["name"]) == (id, name))


def test_appeal_links_only_judgment_that_fits_stated_facts(tables):
    assert tables["appeals"] == [
        {"id": "all-facts", "reviewed_id": "writ"},
        {"id": "date-and-parties", "reviewed_id": "writ"},
    ]


def test_spellings_in_one_court_and_tenure_are_one_judge(tables):
    judge = get_judge(tables, "full", "Devansh K. Oberai")
    assert next(row for row in tables["judges"] if row["judge"] == judge) == {
        "judge": "Devansh K. Oberai, Supreme Court of India",
        "name": "Devansh K. Oberai",
        "court": "Supreme Court of India",
        "spellings": ["D.K. OBERAI", "Devansh K. Oberai", "OBERAI, J."],
        "first_year": 2016,
        "last_year": 2018,
        "judgments": 3,
    }
    assert get_judge(tables, "full", "Anant Mishra") == get_judge(
        tables, "initials", "Hon'ble Mr. Justice ANANT MISRA"
    )


@pytest.mark.parametrize(
    "sittings",
    [
        [("full", "Devansh K. Oberai"), ("earlier", "D. K. Oberai"), ("writ", "D.K. Oberai")],
        [("together", "A. Korde"), ("together", "Anant Korde")],
        [
            ("namesakes", "Ravi Gokhale"),
            ("namesakes", "Rekha Gokhale"),
            ("ambiguous", "R. Gokhale"),
        ],
    ],
)
def test_other_court_other_era_colleague_and_ambiguous_spelling_stay_apart(tables, sittings):
    assert len({get_judge(tables, *sitting) for sitting in sittings}) == len(sittings)
