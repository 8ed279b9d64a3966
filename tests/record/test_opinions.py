import pytest

from tests.record.markup import parse_markup

HEADER = ("PREAMBLE IN THE SUPREME COURT OF INDIA", "PREAMBLE JUDGMENT")
THREE_JUDGES = ("PREAMBLE BENCH: A.B. KORDE, C.D. RANE, E.F. SALVI", *HEADER)
ALLOWING = ("RATIO The licence was cancelled without any notice.", "RPC We allow the appeal.")
DISSENT = (
    "NONE SALVI, J.",
    "ANALYSIS I am unable to agree with my learned brother.",
    "RATIO The appellant knew the charge, and so the order was a fair one.",
    "RPC I would dismiss the appeal.",
)


def get_authors_and_kinds(document):
    return [(opinion.author, opinion.kind) for opinion in document.record.opinions]


@pytest.mark.parametrize(
    ("heading", "author"),
    [
        ("A.B. KORDE, J.", "A.B. KORDE"),
        ("Korde C.J.I. :-", "Korde"),
        ("Anant Korde, J. (Oral)", "Anant Korde"),
        ("The Judgment of the Court was delivered by DAS KORDE J.", "DAS KORDE"),
        ("(Per: HONOURABLE MR. JUSTICE ANANT KORDE)", "ANANT KORDE"),
        ("PER ANANT KORDE, A.M.", "ANANT KORDE"),
        ("Anant Korde, Judicial Member", "Anant Korde"),
    ],
)
def test_sole_opinion_has_author_of_its_heading(heading, author):
    document = parse_markup(*HEADER, f"NONE {heading}", *ALLOWING)
    assert get_authors_and_kinds(document) == [(author, "sole")]
    assert document.record.opinions[0].end == len(document.text.rstrip())


def test_dissent_decides_neither_outcome_nor_brief():
    document = parse_markup(*THREE_JUDGES, "NONE KORDE, J.", *ALLOWING, *DISSENT)
    record = document.record
    assert get_authors_and_kinds(document) == [
        ("A.B. KORDE", "majority"),
        ("E.F. SALVI", "dissenting"),
    ]
    assert document.text[record.opinions[1].start :].startswith("SALVI, J.\n")
    assert record.outcome.label == "allowed"
    assert [excerpt.text for excerpt in record.brief] == [
        "The licence was cancelled without any notice.",
        "We allow the appeal.",
    ]


def test_joint_order_makes_later_opinion_the_majority():
    document = parse_markup(
        *HEADER,
        "NONE KORDE, J.",
        *ALLOWING,
        *DISSENT,
        "RPC By the Court: In view of the majority, the appeal is dismissed.",
    )
    assert get_authors_and_kinds(document) == [
        ("KORDE", "dissenting"),
        ("SALVI", "majority"),
        (None, "order"),
    ]
    assert document.record.outcome.label == "dismissed"


def test_agreement_of_third_judge_makes_later_opinion_the_majority():
    document = parse_markup(
        *THREE_JUDGES,
        "NONE KORDE, J.",
        "RPC For these reasons I would allow the appeal.",
        *DISSENT,
        "NONE RANE, J.",
        "ANALYSIS I agree with my brother Salvi.",
    )
    kinds = [opinion.kind for opinion in document.record.opinions]
    assert kinds == ["dissenting", "majority", "concurring"]
    assert document.record.outcome.label == "dismissed"


def test_label_in_heading_makes_first_opinion_the_dissent():
    document = parse_markup(
        *HEADER,
        "NONE KORDE, J. (dissenting)",
        *ALLOWING,
        "NONE RANE, J. (for himself and Salvi, J.)",
        "RPC We are unable to agree, and the appeal is dismissed.",
    )
    assert get_authors_and_kinds(document) == [("KORDE", "dissenting"), ("RANE", "majority")]
    assert document.record.outcome.label == "dismissed"


def test_evenly_divided_bench_has_no_majority_outcome_or_reasoning():
    document = parse_markup(
        *HEADER,
        "NONE KORDE, J.",
        "FAC The appellant held a licence to sell seed.",
        *ALLOWING,
        *DISSENT,
        "NONE ORDER",
        "NONE As we differ, place the papers before the Chief Justice.",
    )
    record = document.record
    assert [opinion.kind for opinion in record.opinions] == ["unknown", "unknown", "order"]
    assert record.outcome.label == "unknown"
    assert [excerpt.heading for excerpt in record.brief] == ["facts"]


def test_signed_agreement_is_concurring_opinion():
    document = parse_markup(*HEADER, *ALLOWING, "NONE (Korde, J.)\nI agree.\n(Rane, J.)")
    assert get_authors_and_kinds(document) == [(None, "majority"), ("Rane", "concurring")]
    assert document.record.outcome.label == "allowed"


@pytest.mark.parametrize(
    "line",
    [
        "NONE RANE, J.\nNew Delhi",
        "PRE_RELIED SALVI J. (as he then was) I am unable to agree with that view.",
        "PRE_RELIED The dissent read thus:\n“SALVI, J.\nI am unable to agree with my brother.”",
        "PRE_RELIED That was the view of\nSALVI, J.\nWe agree with all that he said.",
    ],
)
def test_signature_or_cited_judge_starts_no_opinion(line):
    document = parse_markup(*HEADER, "NONE KORDE, J.", ALLOWING[0], line, ALLOWING[1])
    assert get_authors_and_kinds(document) == [("KORDE", "sole")]


@pytest.mark.parametrize(
    ("lines", "author"),
    [
        (["NONE MR. JUSTICE E.F. SALVI (Dissenting)", *DISSENT[2:]], "E.F. SALVI"),
        (["ANALYSIS 27. I have read the judgment of my learned brother.", *DISSENT[2:]], None),
        (
            [
                DISSENT[0],
                "ANALYSIS I regret my inability to agree with the order proposed.",
                "RPC I would allow the appeal and remand the case.",
            ],
            "E.F. SALVI",
        ),
        (
            [
                DISSENT[0],
                "ANALYSIS I agree that the licence needed a notice.",
                "RPC I would allow the appeal only in part.",
                "RPC By the Court: In view of the majority, the appeal is allowed.",
            ],
            "E.F. SALVI",
        ),
    ],
    ids=["label_without_title", "no_heading", "same_disposition", "order_cites_majority"],
)
def test_dissent_is_found_without_usual_heading_or_opposite_result(lines, author):
    reasoning = ["ANALYSIS The rule has been in force for many years."] * 70
    document = parse_markup(*THREE_JUDGES, "NONE KORDE, J.", *reasoning, *ALLOWING, *lines)
    assert get_authors_and_kinds(document)[:2] == [
        ("A.B. KORDE", "majority"),
        (author, "dissenting"),
    ]
    assert document.record.outcome.label == "allowed"


def test_referral_to_third_judge_overrides_label_of_dissent():
    document = parse_markup(
        *HEADER,
        "NONE KORDE, J.",
        *ALLOWING,
        "NONE SALVI, J. (dissenting)",
        *DISSENT[1:],
        "NONE In view of the difference of opinion, the case is referred to a third Judge.",
    )
    assert [opinion.kind for opinion in document.record.opinions] == ["unknown", "unknown"]
    assert document.record.outcome.label == "unknown"
