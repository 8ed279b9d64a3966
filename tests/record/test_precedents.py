import os
import subprocess
import sys

import pytest

from peshkar.record import build_record
from tests.record.markup import parse_markup
from tests.support.corpora import load_cases


@pytest.mark.parametrize("case", load_cases("citations"))
def test_precedents_contain_citations_of_regression_case(build_model_record, case):
    citations = {
        citation
        for precedent in build_model_record(case["text"]).precedents
        for citation in precedent.citations
    }
    assert set(case["citations"]) <= citations


@pytest.mark.parametrize(
    ("normal_form", "spellings"),
    [
        (
            "(2011) 19 SCC 904",
            "2011 (19) SCC 904|[2011] 19 S.C.C. 904|(2011)19SCC904|2011 SCC (19) 904"
            "|(2011) 19\r\nSCC\n904",
        ),
        (
            "1993 Supp (9) SCC 12",
            "1993 Supp. (9) SCC 12|(1993) Suppl 9 SCC 12|1993 (9) Supp SCC 12",
        ),
        ("(2009) 9 SCC (Cri) 12", "2009 (9) SCC (Crl.) 12"),
        ("2020 SCC OnLine Del 9123", "2020 SCC Online DEL 9123|(2020) SCC On Line Del. 9123"),
        (
            "AIR 1973 SC 9461",
            "A.I.R. 1973 S.C. 9461|AIR1973SC9461|1973 AIR 9461"
            "|AIR 1973 SUPREME COURT 9461|1973 AIR (SC) 9461",
        ),
        ("AIR 1968 Bom 977", "AIR 1968 Bombay 977|A.I.R. (1968) Bom. 977"),
        ("(1963) 9 SCR 1", "[1963] 9 S.C.R. 1|1963 SCR (9) 1"),
        ("1953 SCR 9644", "[1953] S.C.R. 9644"),
        ("(2020) 25 SCALE 1", "2020 (25) Scale 1"),
        ("JT 1991 (21) SC 443", "(1991) 21 JT 443|1991 (21) JT (SC) 443"),
        ("1999 Cri LJ 9123", "1999 Crl.L.J. 9123|1999 CrLJ 9123"),
        ("(1997) 926 ITR 625", "[1997] 926 I.T.R. 625"),
        ("MANU/SC/9123/2010", "MANU/ SC/9123/\n2010"),
        ("2023 INSC 9412", "2023INSC9412|2023:INSC:9412"),
        ("2023:DHC:94521-DB", "2023 : DHC : 94521-DB"),
        ("2023:DHC:94521", "2023/DHC/094521|2023-DHC-94521"),
        ("2021:KER:9412", "2021/KER/9412"),
        ("(1997) 16 SCC 721", "1997 (16) SCC-721|1997-16-SCC-721|[1997] Vol. 16 S.C.C. Page 721"),
        ("(1988) 2 LLJ 9326", "1988-II-LLJ-9326|[1988] II L.L.J., 9326|(1988)IILLJ9326"),
        ("(2011) 2 CPJ 9371", "II (2011) CPJ 9371"),
        ("(2009) 960 DLT 631", "960 (2009) DLT 631"),
        ("1949 FCR 9348", "[1949-50] F.C.R. 9348"),
        ("ILR 2012 Kant 9241", "I.L.R. (2012) Karnataka 9241"),
        ("2025 LiveLaw (SC) 9210", "2025 Live Law (SC) 9210"),
        ("(1940) 9 All ER 549", "[1940] 9 All E.R. 549"),
        ("(1875) 19 Ch D 426", "(1875) L.R. 19 Ch. D. 426"),
        ("2002 EWCA Civ 9158", "[2002] EWCA Civ 9158|2002 EWCA (Civ) 9158"),
        ("928 ITR (Trib) 284", "928 ITR (Trib.) 284"),
        ("(1958) 956 US 86", "(1958) 956 U. S. 86"),
        ("976 L Ed 2d 1", "976 L. Ed. 2d 1"),
        ("2024:BHC-AS:91234", "2024:BHC-AS:\n91234"),
        ("2021:DHC:9452", "2021 DHC 9452|2021_DHC_9452"),
        (
            "(1997) 16 SCC 9721",
            "{1997} 16 SCC 9721|1997 {16} SCC 9721|(1997) 16 SCC: 9721|1997 (XVI) SCC 9721",
        ),
        ("1987 Supp SCC 9497", "1987 SCC Supl. 9497"),
        (
            "AIR 1950 SC 9027",
            "AIR-1950-SC-9027|AIR (37) 1950 SC 9027|AIR 1950 SC P. 9027|AIR (1950) 9027 (SC)"
            "|AIR 1950 S.C. Page No. 9027|AIR 1950 Supreme\n         Court 9027",
        ),
        ("JT 1987 (24) SC 445", "JT 1987 (24) 445|JT 1987 (24)445"),
        ("MANU/SC/9124/2010", "MANU-SC-9124-2010|Manu/SC/9124/2010"),
        ("2020 SCC OnLine Del 9124", "2020-SCC-OnLine-Del-9124"),
        ("ILR 30 Cal 9539", "I.L.R. 30 Cal. 9539|(1903) ILR 30 Cal 9539"),
        ("ILR 1979 Pat 9459", "1979 ILR (Patna) 9459"),
        ("1973 MLJ (Cri) 9016", "1973 M.L.J. Crl. 9016"),
        ("(2016) 3 SCT 9035", "2016(3) S.C.T. 9035"),
        ("(1959) 9 All ER 666", "(1959) 9 All\n      ER 666"),
        ("926 ITR 625", "926-ITR-625"),
    ],
)
def test_citation_spellings_have_same_normal_form(normal_form, spellings):
    for spelling in (normal_form, *spellings.split("|")):
        text = f"We follow {spelling}, as we must."
        (precedent,) = build_record(text, ()).precedents
        assert precedent.citations == (normal_form,), spelling
        assert text[precedent.mentions[0].start : precedent.mentions[0].end] == spelling


@pytest.mark.parametrize(
    "text", ["On 12.03.2019 at 4 pm he paid Rs. 2009.", "File 2019/ABC/123 of 2020 is open."]
)
def test_precedents_exclude_dates_and_file_numbers(text):
    assert build_record(text, ()).precedents == ()


@pytest.mark.parametrize(
    ("first_citation", "second_citation"),
    [
        ("AIR 2011 SC 9001 : (2011) 19 SCC 904", "2011 (19) SCC 904"),
        ("[1997] 926 ITR 625", "926 ITR 625"),
        ("2023:DHC:94521-DB", "2023/DHC/094521"),
    ],
)
def test_precedent_key_is_equal_for_equivalent_citations(
    record_builder, first_citation, second_citation
):
    keys = [
        [
            precedent.key
            for precedent in record_builder(f"See Velkar v. Dhote, {citation}, on this.").precedents
        ]
        for citation in (first_citation, second_citation)
    ]
    assert keys[0] == keys[1]
    assert len(keys[0]) == 1


def test_parallel_citations_and_short_forms_merge_into_one_precedent(record_builder):
    (precedent,) = record_builder(
        "In Nathu Ram Velkar v. State of Goa, AIR 2011 SC 9001 : (2011) 19 SCC 904, it was so "
        "held. It was said in Velkar (supra) that doubt is not proof. We are bound by Nathu "
        "Ram's case and by 2011 (19) SCC 904."
    ).precedents
    assert precedent.name == "Nathu Ram Velkar v. State of Goa"
    assert precedent.citations == ("(2011) 19 SCC 904", "AIR 2011 SC 9001")
    assert len(precedent.mentions) == 4


def test_precedents_with_different_citations_in_one_series_stay_separate(record_builder):
    record = record_builder(
        "See Dhote v. State of Goa, (2001) 19 SCC 1; (2002) 19 SCC 2. "
        "See also Dhote v. State of Goa, (2015) 19 SCC 3. We follow Dhote (supra)."
    )
    assert [(precedent.key, len(precedent.mentions)) for precedent in record.precedents] == [
        ("(2001) 19 SCC 1", 1),
        ("(2002) 19 SCC 2", 1),
        ("(2015) 19 SCC 3", 1),
    ]


def test_footnote_citation_attaches_to_case_with_its_marker():
    record = parse_markup(
        "ARG_RESPONDENT He has also cited {PRECEDENT:Dhote v. Goa}1, {PRECEDENT:Velkar v. Rao}2.",
        "NONE 1 (2001) 19 SCC 1\n2 (2002) 19 SCC 2",
        "RATIO We follow Velkar (supra).",
    ).record
    assert [
        (precedent.name, precedent.key, precedent.occurs_in) for precedent in record.precedents
    ] == [
        ("Dhote v. Goa", "(2001) 19 SCC 1", ("argument",)),
        ("Velkar v. Rao", "(2002) 19 SCC 2", ("argument", "ratio")),
    ]


def test_precedent_without_citation_is_keyed_by_parties():
    keys = {
        parse_markup(f"ANALYSIS See {{PRECEDENT:{name}}} on this.").record.precedents[0].key
        for name in (
            "M/s. Dhote Mills Ltd. & Ors. vs. The State of Goa",
            "DHOTE MILLS v STATE OF GOA",
        )
    }
    assert keys == {"dhote mills v state goa"}


def test_precedents_exclude_self_citations():
    record = parse_markup(
        "PREAMBLE 2024 INSC 9485\nEquivalent citations: (2024) 19 SCC 5\nBench: A. Rao",
        "ANALYSIS We follow (2001) 19 SCC 1 and\n2024 INSC 9485\nnothing else.",
    ).record
    assert record.case.neutral_citation.value == "2024 INSC 9485"
    assert [precedent.key for precedent in record.precedents] == ["(2001) 19 SCC 1"]


def list_precedents(record):
    return [(precedent.name, *precedent.citations) for precedent in record.precedents]


DHOTE, VELKAR = ("Dhote v. Goa", "AIR 1998 SC 9070"), ("Velkar v. Rao", "(2000) 19 SCC 12")


@pytest.mark.parametrize(
    "text",
    [
        "See Dhote v. Goa, AIR 1998 SC 9070, Velkar v. Rao, (2000) 19 SCC 12.",
        "See AIR 1998 SC 9070, Dhote v. Goa, (2000) 19 SCC 12, Velkar v. Rao.",
        "See AIR 1998 SC 9070 (Dhote v. Goa) and (2000) 19 SCC 12 [Velkar vs. Rao].",
        "See AIR 1998 SC 9070 in the case of Dhote v. Goa; "
        "Velkar v. Rao reported in 2000 (19) SCC 12.",
        "See Dhote v. Goa, C.A. No. 9 of 1997 decided on 1.2.1998, AIR 1998 SC 9070; "
        "Velkar v. Rao [Velkar v. Rao, (2000) 19 SCC 12].",
        "He has also cited Dhote v. Goa1 and Velkar v. Rao2 today, and so 1 AIR 1998 SC 9070 "
        "2 (2000) 19 SCC 12 we must follow them.",
        "He has also cited Dhote v. Goa (2-Judge Bench)¹ and Velkar v. Rao² today."
        "\n\n¹\n\n AIR 1998 SC 9070\n\n²\n\n (2000) 19 SCC 12",
        "See (AIR1998SC9070 : Dhote v. Goa; (2000)19SCC12SC : Velkar v. Rao).",
        "He cited:\n1. AIR 1998 SC 9070 - Dhote v. Goa\n2. (2000) 19 SCC 12 - Velkar v. Rao\n",
        "He has also cited Dhote v. Goa¹ and Velkar v. Rao,² today."
        "\n\n¹ AIR 1998 SC 9070\n\n² (2000) 19 SCC 12",
        "He has also cited Dhote v. Goa 1 and Velkar v. Rao2 today."
        "\n1\nAIR 1998 SC 9070\n2\n(2000) 19 SCC 12",
    ],
)
def test_each_citation_layout_pairs_names_with_their_citations(record_builder, text):
    assert list_precedents(record_builder(text)) == [DHOTE, VELKAR]


@pytest.mark.parametrize(
    "rest", ["Dhote v. Goa AIR 1998 SC 9070", "(Dhote v. Goa AIR 1998 SC 9070)"]
)
def test_citations_on_both_sides_of_name_are_one_precedent(record_builder, rest):
    record = record_builder(f"He relies on (1998) 19 SCC 12 {rest} today.")
    assert list_precedents(record) == [("Dhote v. Goa", "(1998) 19 SCC 12", "AIR 1998 SC 9070")]


def test_citation_of_another_judgment_does_not_take_preceding_name():
    record = parse_markup(
        "ANALYSIS See {PRECEDENT:Dhote v. Goa} and the judgment reported in (2000) 19 SCC 12."
    ).record
    assert list_precedents(record) == [("Dhote v. Goa",), (None, "(2000) 19 SCC 12")]


def test_unlisted_reporter_counts_only_next_to_case_name(record_builder):
    record = record_builder(
        "See Dhote v. Goa, 2016 (3) X.Y.Z. 935 : (2016) 19 SCC 353. File 2017 (4) ABC 12 is lost."
    )
    assert list_precedents(record) == [("Dhote v. Goa", "(2016) 19 SCC 353", "(2016) 3 XYZ 935")]


def test_undated_foreign_reports_are_parallel_citations(record_builder):
    record = record_builder("See Dhote v. Ohio, 959 U.S. 133, 930 S. Ct. 1265 (2010), on this.")
    assert list_precedents(record) == [("Dhote v. Ohio", "959 US 133", "930 S Ct 1265")]


def test_single_party_name_takes_its_citation(record_builder):
    record = record_builder("It was so held, see Ex parte Velkar, (1881) 99 Ch D 169, long ago.")
    assert list_precedents(record) == [("Ex parte Velkar", "(1881) 99 Ch D 169")]


def test_name_variants_merge_but_decisions_of_other_years_do_not():
    record = parse_markup(
        "ANALYSIS See {PRECEDENT:Ramaswamy Corporation v. Union of India, (2001) 19 SCC 1}.",
        "ANALYSIS We follow {PRECEDENT:Ramaswami Corpn. v. UOI}.",
        "ANALYSIS See {PRECEDENT:Ramaswamy Corporation v. Union of India, AIR 1985 SC 9001}.",
    ).record
    assert [len(precedent.mentions) for precedent in record.precedents] == [2, 1]


@pytest.mark.parametrize("citation", ["2023 İNSC 9445", "1990 Crı LJ 9445"])
def test_look_alike_letter_in_reporter_does_not_raise(citation):
    record = build_record(f"See Dhote v. Goa, AIR 1998 SC 9070; {citation}.", ())
    assert list_precedents(record)[0] == DHOTE


def test_precedents_do_not_depend_on_hash_seed():
    # "Velkar" and "Dhote" index equally many clusters, whose names list the words differently.
    program = """
from peshkar.record import build_record
text = (
    "See Velkar v. Goa, (2001) 19 SCC 1; Velkar Dhote v. Goa, (2001) 19 SCC 1; "
    "Dhote v. Velkar, (2002) 19 SCC 2. We follow Velkar Dhote (supra)."
)
print(build_record(text, ()).precedents)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env={**os.environ, "PYTHONHASHSEED": str(seed)}
        )
        for seed in range(4)
    }
    assert len(outputs) == 1


def test_footnote_that_interrupts_another_name_belongs_to_its_marker():
    record = parse_markup(
        "ANALYSIS We have also read {PRECEDENT:Dhote v. Goa}2 and then {PRECEDENT:Velkar v. Rao}",
        "NONE 2 AIR 1998 SC 9070",
    ).record
    assert list_precedents(record) == [DHOTE, ("Velkar v. Rao",)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("See AIR 1998 SC 9070, Supreme Court of India, in case titled Dhote v. Goa", None),
        ("See AIR 1998 SC 9070 decided on 08.03.1998 in the case of Dhote v. Goa", None),
        ("See AIR 1998 SC 9070 passed in Dhote v. Goa", None),
        ("See Ferry Tolls, in re, reported in AIR 1998 SC 9070", "Ferry Tolls"),
        ("See AIR 1998 SC 9070, namely, Dhote v. Goa", None),
        ("See Dhote v. Goa, which is reported at AIR 1998 SC 9070", None),
        ("See Dhote v. Goa, as reported in AIR 1998 SC 9070", None),
        ("See Dhote v. Goa (3) AIR 1998 SC 9070", None),
        ("See State v. Velkar, Dhote v. Goa AIR 1998 SC 9070", None),
        ("See Dhote &Ors. v. Goa AIR 1998 SC 9070", "Dhote &Ors. v. Goa"),
        ("See Dhote & Anr. V. Goa, AIR 1998 SC 9070", "Dhote & Anr. v. Goa"),
        ("See 'X' v. Hospital 'Q', AIR 1998 SC 9070", "'X' v. Hospital 'Q'"),
        ("See R v. Marsh, ex p Hale, AIR 1998 SC 9070", "R v. Marsh, ex p Hale"),
        ("See Re Ferry Tolls, AIR 1998 SC 9070", "In re Ferry Tolls"),
    ],
)
def test_name_is_trimmed_and_paired_across_connecting_words(text, name):
    record = build_record(f"{text}, on this.", ())
    assert list_precedents(record) == [(name or "Dhote v. Goa", "AIR 1998 SC 9070")]


@pytest.mark.parametrize(
    ("spelling", "expected"),
    [
        ("95 U.S. (1 Cranch) 937", "95 US 937"),
        ("951 P.2d 334 (Cal. 1976)", "951 P 2d 334"),
        ("959 F. Supp. 2d 169", "959 F Supp 2d 169"),
        ("[1990] 9 Lloyd's Rep 1", "(1990) 9 Lloyd's Rep 1"),
        ("45 Bom. L.R. 9123", "45 Bom LR 9123"),
    ],
)
def test_foreign_or_undated_report_attaches_to_its_name(spelling, expected):
    record = build_record(f"See Hale v. Marsh, {spelling}, on this.", ())
    assert list_precedents(record) == [("Hale v. Marsh", expected)]


@pytest.mark.parametrize(
    "second_mention",
    [
        "Ramlal Projects v. Goa} (supra)",
        "Ram Lal Project Ltd. v. Goa} (supra)",
        "Ram Lal Projects v. Goa}, (2011) SCC 904",
    ],
)
def test_variant_of_cited_case_is_same_precedent(second_mention):
    record = parse_markup(
        "ANALYSIS See {PRECEDENT:Ram Lal Projects v. Goa}, (2011) 19 SCC 904.",
        f"RATIO We follow {{PRECEDENT:{second_mention}.",
    ).record
    assert [precedent.key for precedent in record.precedents] == ["(2011) 19 SCC 904"]


def test_name_keeps_its_citation_when_next_case_has_none():
    record = build_record("See Dhote v. Goa AIR 1998 SC 9070, in case of Velkar v. Rao, too.", ())
    assert list_precedents(record) == [DHOTE]


def test_name_in_brackets_after_citation_starts_at_bracket():
    record = build_record("See AIR 1998 SC 9070 [Dhote Co., Ltd., Margao v. Goa] on this.", ())
    assert list_precedents(record) == [("Dhote Co., Ltd., Margao v. Goa", "AIR 1998 SC 9070")]


def test_pending_case_is_not_precedent():
    document = parse_markup('FAC The suit "{PRECEDENT:Dhote v. Velkar}" is pending at Margao.')
    assert document.record.precedents == ()
