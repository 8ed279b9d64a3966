"""All scenarios are in one directory, which is linked once. Their parties do not overlap."""

import pytest

from tests.corpus.builders import (
    BOMBAY,
    Reference,
    add_documents,
    link_documents,
    make_judgment,
    read_linked_tables,
)


def make_citing(id, name, *citations, text="See {}.", **fields):
    return make_judgment(id, Reference(name, citations, text), **fields)


VELKAR, DHOTE = "Nathu Velkar v. State of Goa", "Dhote Mills Ltd. v. Union of India"
DOCUMENTS = [
    make_citing("scc-air", VELKAR, "(1991) 19 SCC 904", "AIR 1991 SC 9461"),
    make_citing("air-scr", None, "AIR 1991 SC 9461", "(1991) 19 SCR 12"),
    make_citing("scr", "N. Velker & Ors. v. The State", "(1991) 19 SCR 12"),
    make_citing("name", "Smt. Nathu Velkar and Anr. v. State of Goa"),
    make_citing("name-too-early", VELKAR, date="1980-01-01"),
    make_citing("name-other-year", VELKAR, text="See {}, decided on 3.4.2005."),
    make_citing("unrelated", "Oberai v. Kasliwal", "(1992) 18 SCC 7"),
    make_citing("unrelated-again", "Oberai v. Kasliwal", "(1992) 18 SCC 7"),
    make_citing("misprint", VELKAR, "(1992) 18 SCC 7", "AIR 1991 SC 9461"),
    make_citing("first", DHOTE, "(2001) 17 SCC 1", "AIR 2001 SC 9001"),
    make_citing("first-again", DHOTE, "(2001) 17 SCC 1", "AIR 2001 SC 9001"),
    make_citing("second", DHOTE, "(2001) 19 SCC 555", "AIR 2001 SC 9555"),
    make_citing("second-again", DHOTE, "(2001) 19 SCC 555", "AIR 2001 SC 9555"),
    make_citing("bridge", DHOTE, "(2001) 17 SCC 1", "AIR 2001 SC 9555"),
    make_citing("ambiguous", DHOTE),
    make_citing("only-scc", "Pardeshi v. Gokhale", "(2004) 19 SCC 3"),
    make_citing("only-air", "Pardeshi v. Gokhale", "AIR 2004 SC 9003"),
    make_citing("other-court", "Pardeshi v. Gokhale", "AIR 2004 Bom 903"),
    make_citing("misspelt-series", "Pardeshi and Sons v. Gokhale", "(2004) 19 SCCC 3"),
    *(make_citing(f"common-{n}", "Kasbekar v. Joglekar", "(1963) 19 SCR 5") for n in range(10)),
    make_citing("rare", "Kasbekar v. Joglekar", "AIR 1975 SC 9375"),
    make_citing("name-of-common", "Kasbekar v. Joglekar"),
    make_citing("dated-itr", "Zaveri v. CIT", "(1997) 926 ITR 625"),
    make_citing("undated-itr", None, "926 ITR 625"),
    make_judgment(
        "korde", name="Korde v. Bhandwal", date="2010-05-01", citations=["2010 INSC 901"]
    ),
    make_citing("by-citation", None, "2010 INSC 901"),
    make_citing("by-parties", "Anant Korde v. Bhandwal", "(2011) 19 SCC 77"),
    make_citing("before-korde", "Korde v. Bhandwal", "2010 INSC 901", date="2010-02-01"),
    make_citing("wrong-year", "Korde v. Bhandwal", "(1995) 19 SCC 77"),
    make_judgment("coop", name="Thalgar Ser.Coop.Bank Ltd. v. State of U.P.", date="2013-10-07"),
    make_judgment("coop-copy", name="Thalgar Service Bank v. State of UP", date="2013-10-07"),
    make_citing("abbreviated", "Thalgar Service Co-operative Bank v. State of Uttar Pradesh"),
    make_citing("other-state", "Thalgar Service Co-operative Bank v. State of Kerala"),
    make_judgment("high", name="Sawantwadi v. Union of India", court=BOMBAY, date="2012-03-30"),
    make_judgment("short", name="Selvekar v. State of Kerala", date="2012-10-16"),
    make_citing("longer-name", "S. Panneer Selvekar v. State of Kerala"),
    make_citing("two-years-later", "Selvekar v. State of Kerala", "(2014) 19 SCC 569"),
    make_judgment("undated", name="Shankarwar v. Tembhurne", date=None),
    make_citing("of-undated", "Shankarwar v. Tembhurne", "AIR 1979 SC 9727"),
    make_judgment("b", name="Gobindar v. Thane", date="1975-03-18", citations=["AIR 1975 SC 9378"]),
    make_judgment("v", name="Govindar v. Thane", date="1975-03-18", citations=["AIR 1975 SC 9378"]),
    make_citing("of-copy", "Govindar v. Thane"),
    make_citing("same-court", "Sawantwadi v. Union of India", court=BOMBAY),
    make_citing("another-court", "Sawantwadi v. Union of India", court="Delhi High Court"),
    make_citing(
        "stated", "Sawantwadi v. Union of India", text="The Bombay High Court in {} agrees."
    ),
    make_judgment("self", Reference("Lotlikar v. Nadkarni"), name="Lotlikar v. Nadkarni"),
]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return link_documents(tmp_path_factory.mktemp("results [1] court=27"), DOCUMENTS)


@pytest.fixture(scope="module")
def cited(tables):
    authorities = {row["authority"]: row for row in tables["authorities"]}
    assert len(authorities) == len(tables["authorities"])
    return {row["id"]: authorities[row["authority"]] for row in tables["citations"]}


def test_parallel_citations_and_unique_name_are_one_authority(cited):
    assert [cited[id] for id in ("scc-air", "air-scr", "scr", "name", "misprint")] == 5 * [
        {
            "authority": "(1991) 19 SCC 904",
            "name": VELKAR,
            "citations": ["(1991) 19 SCC 904", "AIR 1991 SC 9461", "(1991) 19 SCR 12"],
            "id": None,
            "cited_by": 5,
        }
    ]


@pytest.mark.parametrize(
    "ids",
    [
        ("only-scc", "only-air"),
        ("only-scc", "misspelt-series"),
        ("common-0", "name-of-common"),
        ("dated-itr", "undated-itr"),
    ],
)
def test_citations_never_given_together_join_when_they_agree(cited, ids):
    assert cited[ids[0]] == cited[ids[1]]


@pytest.mark.parametrize(
    "ids",
    [
        ("scc-air", "name-too-early"),
        ("scc-air", "name-other-year"),
        ("misprint", "unrelated"),
        ("common-0", "rare"),
        ("first", "second", "ambiguous"),
        ("only-scc", "other-court"),
    ],
)
def test_different_decisions_stay_apart(cited, ids):
    assert len({cited[id]["authority"] for id in ids}) == len(ids)


@pytest.mark.parametrize(
    ("citing_id", "expected"),
    [
        ("by-citation", "korde"),
        ("by-parties", "korde"),
        ("before-korde", None),
        ("wrong-year", None),
        ("abbreviated", "coop"),
        ("other-state", None),
        ("same-court", "high"),
        ("stated", "high"),
        ("another-court", None),
        ("longer-name", None),
        ("of-copy", "b"),
        ("two-years-later", None),
        ("of-undated", None),
    ],
)
def test_authority_has_id_of_judgment_that_fits(cited, citing_id, expected):
    assert cited[citing_id]["id"] == expected


def test_judgment_does_not_cite_itself(cited):
    assert "self" not in cited


def test_citation_evidence_is_span_of_mention(tables):
    row = next(row for row in tables["citations"] if row["id"] == "scr")
    text = next(document.text for document in DOCUMENTS if document.id == "scr")
    assert text[row["start"] : row["end"]] == "N. Velker & Ors. v. The State, (1991) 19 SCR 12"
    assert row["key"] == "(1991) 19 SCR 12"


def test_link_after_growth_equals_fresh_link(tables, tmp_path):
    assert link_documents(tmp_path, DOCUMENTS[::-2]) != tables
    add_documents(tmp_path, DOCUMENTS[-2::-2])
    assert link_documents(tmp_path, []) == read_linked_tables(tmp_path) == tables
