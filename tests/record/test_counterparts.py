import tomllib
from pathlib import Path

import pytest

from peshkar.record.provisions.counterparts import (
    STATUTES_BY_FILE_NAME,
    find_counterparts,
    get_base_provision,
    read_table,
)

IPC, BNS = STATUTES_BY_FILE_NAME["penal_code.csv"]
CRPC, BNSS = STATUTES_BY_FILE_NAME["criminal_procedure.csv"]
IEA, BSA = STATUTES_BY_FILE_NAME["evidence.csv"]
STRUCTURE_BY_STATUTE = tomllib.loads(
    Path(__file__).with_name("code_structure.toml").read_text("utf-8")
)

for_each_statute = pytest.mark.parametrize("statute", [IPC, BNS, CRPC, BNSS, IEA, BSA])


def find_numbers(number, statute):
    counterparts = find_counterparts(f"Section {number}", statute)
    return " ".join(item.provision.removeprefix("Section ") for item in counterparts)


def list_subsections(statute):
    """Return the labels of each section's sub-sections, from code_structure.toml."""
    structure = STRUCTURE_BY_STATUTE[statute]
    labels_by_section = {str(number + 1): [] for number in range(structure["last_section"])}
    for entry in structure["sections"].split():
        section, _, subsections = entry.partition(":")
        count, *inserted_labels = subsections.split("+")
        numbers = range(1, int(count or 0) + 1)
        labels_by_section[section] = [*map(str, numbers), *inserted_labels]
    return labels_by_section


def read_numbers(statute):
    """Return the table's numbers for `statute`: those with a counterpart, and those without."""
    paired, unpaired = set(), set()
    for file_name, statutes in STATUTES_BY_FILE_NAME.items():
        if statute in statutes:
            for row in read_table(file_name):
                (paired if all(row) else unpaired).add(row[statutes.index(statute)])
    return paired, unpaired - {""}


@for_each_statute
def test_every_section_and_subsection_is_paired_or_listed_as_repealed_or_new(statute):
    _, unpaired = read_numbers(statute)
    numbers = [
        number
        for section, labels in list_subsections(statute).items()
        if section not in unpaired
        for number in (section, *(f"{section}({label})" for label in labels))
    ]
    missing = [n for n in numbers if n not in unpaired and not find_numbers(n, statute)]
    assert missing == []


@for_each_statute
def test_provision_listed_as_repealed_or_new_has_no_counterpart(statute):
    _, unpaired = read_numbers(statute)
    assert [number for number in unpaired if find_numbers(number, statute)] == []


@for_each_statute
def test_tables_list_only_sections_that_exist(statute):
    paired, unpaired = read_numbers(statute)
    sections = {get_base_provision(number) for number in paired | unpaired}
    assert sections == set(list_subsections(statute))


@for_each_statute
def test_subsection_after_the_last_has_no_counterpart(statute):
    numbers = [
        f"{section}({sum(map(str.isdigit, labels)) + 1})"
        for section, labels in list_subsections(statute).items()
        if labels or statute != IPC  # Courts number the Penal Code's paragraphs, as in "506(1)".
    ]
    assert [number for number in numbers if find_numbers(number, statute)] == []


@pytest.mark.parametrize(
    ("number", "statute", "expected"),
    [
        ("82", CRPC, "84"),
        ("82(4)", CRPC, "84(4)"),
        ("91", CRPC, "94"),
        ("145", CRPC, "164"),
        ("145(6)", CRPC, "164(6)"),
        ("156", CRPC, "175"),
        ("156(3)", CRPC, "175(3)"),
        ("195(1)(b)(ii)", CRPC, "215(1)(b)(ii)"),
        ("65(B)(4)", IEA, "63(4)"),
        ("65B(4)", IEA, "63(4)"),
        ("63", BSA, "65B"),
        ("354A(1)(iv)", IPC, "75(1)(iv)"),
    ],
)
def test_renumbered_section_keeps_the_labels_of_its_parts(number, statute, expected):
    assert find_numbers(number, statute) == expected


@pytest.mark.parametrize(
    ("old_number", "statutes", "new_number"),
    [
        ("420", (IPC, BNS), "318(4)"),
        ("302", (IPC, BNS), "103(1)"),
        ("34", (IPC, BNS), "3(5)"),
        ("338", (IPC, BNS), "125(b)"),
        ("365", (IPC, BNS), "140(3)"),
        ("495", (IPC, BNS), "82(2)"),
        ("376(2)(n)", (IPC, BNS), "64(2)(m)"),
        ("25(1A)", (CRPC, BNSS), "19(2)"),
        ("41(1)(ba)", (CRPC, BNSS), "35(1)(c)"),
        ("167(2)(a)(ii)", (CRPC, BNSS), "187(3)(ii)"),
        ("173(8)", (CRPC, BNSS), "193(9)"),
        ("231(2)", (CRPC, BNSS), "254(3)"),
        ("260(2)", (CRPC, BNSS), "283(3)"),
        ("439(2)", (CRPC, BNSS), "483(3)"),
        ("32(1)", (IEA, BSA), "26(a)"),
        ("74(2)", (IEA, BSA), "74(1)(b)"),
    ],
)
def test_moved_provision_maps_in_both_directions(old_number, statutes, new_number):
    assert find_numbers(old_number, statutes[0]) == new_number
    assert find_numbers(new_number, statutes[1]) == old_number


@pytest.mark.parametrize(
    ("number", "statute", "expected"),
    [
        ("118", BNS, "324 326"),
        ("70(2)", BNS, "376DA 376DB"),
        ("351(3)", BNS, "506"),
        ("376", IPC, "64 65(1)"),
        ("427", IPC, "324(4) 324(5)"),
        ("498A", IPC, "85 86"),
        ("304 Part II", IPC, "105"),
        ("506 Part II", IPC, "351(3)"),
        ("41A", CRPC, "35(3)"),
        ("41A(2)", CRPC, "35(4)"),
    ],
)
def test_split_or_merged_section_maps_to_each_of_its_parts(number, statute, expected):
    assert find_numbers(number, statute) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("120(b)", "61(2)"),
        ("376(2)(N)", "64(2)(m)"),
        ("376(2)(c)", "64(2)"),
        ("376(2)(g)", ""),
        ("376(2)(i)", "65(1)"),
    ],
)
def test_misspelt_or_amended_penal_code_clause_maps_by_its_meaning(number, expected):
    assert find_numbers(number, IPC) == expected


@pytest.mark.parametrize(
    ("number", "statute"),
    [
        ("124A", IPC),
        ("103(2)", BNS),
        ("103(7)", BNS),
        ("117(3)", BNS),
        ("305(d)", BNS),
        ("384(5)", CRPC),
        ("173(3)", BNSS),
        ("2(1)(a)", BNSS),
        ("482", "Code of Criminal Procedure, 1898"),
        ("302", None),
    ],
)
def test_repealed_new_or_nonexistent_provision_has_no_counterpart(number, statute):
    assert find_numbers(number, statute) == ""
