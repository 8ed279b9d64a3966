import tomllib
from pathlib import Path

import pytest

from tests.record.markup import parse_markup

APPLICATION = ("PREAMBLE BAIL APPLICATION NO. 9412 OF 2024", "FAC The applicant is in custody.")
APPEAL = "PREAMBLE CRIMINAL APPEAL NO. 9412 OF 2024"
REFUSAL = "RLC By the impugned order the High Court rejected the appellant's prayer for bail."
GRANT = "RLC By the impugned order the High Court granted bail to the second respondent."
SET_ASIDE = "RPC The appeal is allowed and the impugned order is set aside."
DISMISSED = "RPC The appeal is dismissed."
ORDERS = tomllib.loads(Path(__file__).with_name("bail_orders.toml").read_text(encoding="utf-8"))


def get_bail_and_outcome(*lines):
    record = parse_markup(*lines).record
    return record.bail and record.bail.value, record.outcome.label


@pytest.mark.parametrize(
    ("sentence", "bail", "label"),
    [
        ("The application is allowed.", "granted", "allowed"),
        ("Let the applicant be enlarged on bail.", "granted", "allowed"),
        (
            "In the event of arrest, he shall be released on furnishing a bond.",
            "granted",
            "allowed",
        ),
        ("The interim order dated 3 May is made absolute.", "granted", "allowed"),
        ("The prayer for bail is rejected.", "refused", "dismissed"),
        ("I am not inclined to grant him bail.", "refused", "dismissed"),
        ("I do not find that a case for grant of bail is made out.", "refused", "dismissed"),
        ("I do not find any impediment to bail, and he shall be heard.", None, "unknown"),
        ("I am not inclined to grant the relief that he seeks.", "refused", "dismissed"),
        ("I feel that bail can be granted on the following conditions.", "granted", "allowed"),
        ("I find he can be released on bail at this stage.", "granted", "allowed"),
        ("He was remanded to jail, and I find he can be released on bail.", "granted", "allowed"),
        ("While not inclining to grant bail, I expedite the trial.", "refused", "dismissed"),
        ("This bail application standsdismissed.", "refused", "dismissed"),
        ("The petitioner shallbe releasedon bail.", "granted", "allowed"),
        ("The applications areallowed.", "granted", "allowed"),
        ("The application is dismissed as withdrawn.", None, "dismissed"),
        ("Till the next date, he shall be released on bail.", None, "unknown"),
        ("Counsel submits that he be released on bail.", None, "unknown"),
    ],
)
def test_bail_application_has_decision_and_outcome(sentence, bail, label):
    assert get_bail_and_outcome(*APPLICATION, f"RPC {sentence}") == (bail, label)


def test_bail_has_span_of_its_sentence_when_application_is_disposed_of():
    sentence = "This Court directs the applicant to be released on bail."
    document = parse_markup(
        *APPLICATION,
        f"RPC {sentence}",
        "RPC If he absconds, the bail granted to him stands cancelled.",
        "RPC The application stands disposed of.",
    )
    bail = document.record.bail
    assert (bail.value, document.text[bail.start : bail.end]) == ("granted", sentence)
    assert document.record.outcome.label == "disposed of"


@pytest.mark.parametrize(
    ("lines", "bail"),
    [
        ([REFUSAL, SET_ASIDE], "granted"),
        ([REFUSAL, DISMISSED], "refused"),
        ([REFUSAL, SET_ASIDE, "RPC The High Court shall decide the matter afresh."], None),
        (["RLC He assails the order declining to enlarge the appellant.", DISMISSED], "refused"),
        (
            ["RLC He assails the rejection of his plea under Section 438 Cr.P.C.", DISMISSED],
            "refused",
        ),
        ([GRANT, SET_ASIDE], "cancelled"),
        ([GRANT, "RPC The order dated 3 May is hereby recalled."], "cancelled"),
        ([GRANT, DISMISSED], None),
        (["RLC The High Court cancelled the bail granted to the appellant.", SET_ASIDE], "granted"),
        (
            [
                "RLC The High Court convicted the appellant, who was released on bail.",
                "RPC The appeal is dismissed.",
                "RPC His bail is cancelled.",
            ],
            None,
        ),
    ],
)
def test_bail_in_appeal_depends_on_order_under_challenge(lines, bail):
    assert get_bail_and_outcome(APPEAL, *lines)[0] == bail


@pytest.mark.parametrize(
    ("sentence", "bail"),
    [("The bail granted to him is hereby cancelled.", "cancelled"), ("It is rejected.", None)],
)
def test_application_for_cancellation_never_grants_or_refuses_bail(sentence, bail):
    opening = "FAC The State seeks cancellation of bail."
    assert get_bail_and_outcome(APPLICATION[0], opening, f"RPC {sentence}")[0] == bail


@pytest.mark.parametrize("order", ORDERS.values(), ids=ORDERS)
def test_order_in_wording_of_each_court_has_decision_and_outcome(order):
    assert get_bail_and_outcome(
        f"PREAMBLE {order['title']}",
        *(f"FAC {sentence}" for sentence in order["opening"]),
        *(f"RPC {sentence}" for sentence in order["ruling"]),
    ) == (order.get("bail"), order["outcome"])


@pytest.mark.parametrize(
    "description",
    [
        "the order whereby the Sessions Court admitted respondent no. 2 to bail",
        "the order allowing the bail application of the opposite party no. 2",
    ],
)
@pytest.mark.parametrize("kind", ["CRL.M.C.", "BAIL APPLICATION"])
def test_petition_against_bail_of_respondent_cancels_it(kind, description):
    assert get_bail_and_outcome(
        f"PREAMBLE {kind} NO. 9412 OF 2024",
        f"FAC The complainant assails {description}.",
        "RPC The petition is allowed and the impugned order is set aside.",
    ) == ("cancelled", "allowed")


@pytest.mark.parametrize(
    ("last_sentence", "expected"),
    [
        ("He shall not leave the State.", ("granted", "allowed")),
        ("List the matter on 3 May.", (None, "unknown")),
        ("The application is dismissed.", ("refused", "dismissed")),
    ],
)
def test_direction_to_execute_bond_grants_bail_unless_order_says_otherwise(last_sentence, expected):
    bond = "RPC The petitioner shall execute a bond with two sureties."
    assert get_bail_and_outcome(*APPLICATION, bond, f"RPC {last_sentence}") == expected


def test_bail_is_granted_when_only_the_conclusion_names_the_successful_applicant():
    assert get_bail_and_outcome(
        *APPLICATION,
        "RPC Therefore their application stands dismissed.",
        "RPC I am inclined to grant bail to the third petitioner.",
        "RPC He shall be released on bail.",
    ) == ("granted", "partly allowed")


def test_liberty_to_modify_conditions_is_not_the_purpose_of_short_order():
    assert get_bail_and_outcome(
        *APPLICATION,
        *["FAC The investigation is over and the charge sheet has been filed."] * 6,
        "RPC The applicant is ordered to be released on bail.",
        "RPC It will be open to the trial court to modify any of the conditions.",
    ) == ("granted", "allowed")


def test_application_under_section_389_is_a_request_for_bail():
    assert get_bail_and_outcome(
        "PREAMBLE I.A. No. 9 of 2024 in CRIMINAL APPEAL NO. 9412 OF 2024",
        "FAC The applicant, who was convicted of theft, invokes Section 389(1) of the Cr.P.C.",
        "RPC He shall be enlarged on bail.",
    ) == ("granted", "allowed")
