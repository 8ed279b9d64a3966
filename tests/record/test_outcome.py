import pytest

from tests.record.markup import parse_markup

ANCILLARY = "RPC Pending applications, if any, stand disposed of."


@pytest.mark.parametrize(
    ("sentence", "label"),
    [
        ("The appeal is, accordingly, allowed.", "allowed"),
        ("We allow the appeals and dismiss the writ petition.", "allowed"),
        ("The appeal is allowed and the suit is dismissed.", "allowed"),
        ("The appeal is allowed and the matter is remanded to the High Court.", "allowed"),
        ("The suit is decreed with costs.", "allowed"),
        ("Rule is made absolute.", "allowed"),
        ("CR No. 9412 of 2020, which the tenant has filed, is allowed.", "allowed"),
        ("The petition is being disposed of.", "disposed of"),
        ("The impugned order is quashed and set aside.", "allowed"),
        ("Let the applicant be released on bail.", "allowed"),
        ("The appeal is allowed in part.", "partly allowed"),
        ("The petition partly succeeds.", "partly allowed"),
        ("The appeal is allowed to the extent indicated above.", "partly allowed"),
        (
            "Appeal No. 1 of 2020 is allowed and Appeal No. 2 of 2020 is dismissed.",
            "partly allowed",
        ),
        ("The appeal fails and is dismissed.", "dismissed"),
        ("We find no merit in the petition and dismiss the same.", "dismissed"),
        ("The petition, along with pending applications, is dismissed as withdrawn.", "dismissed"),
        ("The appeal cannot be allowed and is hereby dismissed.", "dismissed"),
        ("Bail application rejected.", "dismissed"),
        ("Recording the submission, this miscellaneous petition is dismissed.", "dismissed"),
        ("Considering the submissions, the present application is allowed.", "allowed"),
        (
            "The appeal is allowed on payment of costs, failing which it stands dismissed.",
            "allowed",
        ),
        ("In this manner the Court disposes of the writ petitions.", "disposed of"),
        ("The writ petition stands disposed of with these directions.", "disposed of"),
        ("The reference is answered in favour of the assessee.", "disposed of"),
        ("The petition does not succeed and is disposed of.", "disposed of"),
        ("The question is answered in the negative.", "disposed of"),
        ("Our answer to the second question is in the affirmative.", "disposed of"),
        ("The petition and the pending application are disposed of.", "disposed of"),
        ("This criminal miscellaneous application is dismissed.", "dismissed"),
        ("The petition filed on 3 May 2020 is dismissed.", "dismissed"),
        ("The petition is d\u0131sm\u0131ssed.", "dismissed"),
        ("THE PETITION IS D\u0130SMISSED.", "dismissed"),
        ("The \u0430ppeal is all\u043ewed.", "allowed"),
        ("We set aside the order and remit the matter to the Tribunal.", "remanded"),
    ],
)
def test_outcome_has_label_and_span_of_operative_sentence(sentence, label):
    document = parse_markup("FAC The suit was dismissed.", f"RPC {sentence}", ANCILLARY)
    outcome = document.record.outcome
    assert (outcome.label, outcome.text) == (label, sentence)
    assert document.text[outcome.start : outcome.end] == sentence


@pytest.mark.parametrize(
    "lines",
    [
        [ANCILLARY],
        ["RPC The application for condonation of delay is allowed.", "RPC List on Monday."],
        ["RLC The High Court dismissed the petition.", "RLC The appeal was allowed in 2019."],
        [
            "RLC The Tribunal said: “We see no error.",
            "RPC The appeal is dismissed.”",
            "RPC Adjourned.",
        ],
        ['RPC It ended thus: "The appeal is allowed.', 'RPC No costs."', "RPC Issue notice."],
        ["RPC If the rent is not paid, the appeal shall stand dismissed."],
        ["RPC The High Court will dispose of the appeal within a year."],
        ["RPC The petitioner is allowed to amend the plaint."],
        ["RPC No further time shall be allowed."],
        ["RPC Counsel prays for and is allowed three weeks to file a reply."],
        ["RPC The Prosecutor urges that the petition be rejected."],
        ["RPC One week thereafter is allowed to the applicant for a rejoinder."],
        ["RPC The amendment is allowed."],
        ["RPC In this case a last chance is allowed to the State."],
        ["RPC CM disposed of."],
        ["RPC He withdrew it and, on his petition being rejected, he is before us."],
        ["RPC We accept the apology that the contemnors have now tendered in the petition."],
        ["RPC We would allow for the restoration of the appeal."],
        ["RPC This Court may be pleased to grant leave and allow the appeal."],
        ["RPC By way of interim relief the applicant be released on bail."],
        ["RATIO The order is not liable to be set aside on this ground."],
    ],
)
def test_outcome_is_unknown_for_quoted_past_conditional_or_ancillary_order(lines):
    outcome = parse_markup(*lines).record.outcome
    assert (outcome.label, outcome.start, outcome.end, outcome.text) == (
        "unknown",
        None,
        None,
        None,
    )


def test_outcome_prefers_remanded_to_disposed_of():
    document = parse_markup(
        "RPC The matter is remitted to the Collector.", "RPC The appeal is disposed of."
    )
    assert document.record.outcome.label == "remanded"


def test_outcome_is_found_when_annexures_follow_order():
    exhibits = [f"NONE Exhibit P{number} is a true copy of the notice." for number in range(60)]
    assert (
        parse_markup("RPC The petition is dismissed.", *exhibits).record.outcome.label
        == "dismissed"
    )


def test_outcome_uses_proceeding_named_by_case_number():
    document = parse_markup(
        "PREAMBLE WRIT PETITION NO. 12 OF 2020",
        "RPC The petition is allowed and the tenant's appeal is dismissed.",
    )
    assert document.record.outcome.label == "allowed"


def test_outcome_ignores_order_at_end_of_long_quotation():
    quoted = ["PRE_RELIED The evidence of the witnesses was weighed with care."] * 40
    document = parse_markup(
        'ANALYSIS It was held: "The facts are simple.',
        *quoted,
        "RPC We allow the appeal.",
        'RPC The accused shall surrender."',
        "RPC We dismiss the appeal.",
    )
    assert document.record.outcome.label == "dismissed"


@pytest.mark.parametrize(
    ("sentences", "on_merits"),
    [
        (["The appeal is dismissed."], True),
        (["The appeal is dismissed, and the stay application is closed as infructuous."], True),
        (["The appeal is dismissed, with interest in default of payment."], True),
        (["The appeal is allowed, as the notice was withdrawn."], True),
        (["Appeal No. 1 is dismissed as withdrawn.", "Appeal No. 2 is dismissed."], True),
        (["The appeal is dismissed as withdrawn."], False),
        (["The appeal is dismissed as infructuous.", "Appeal dismissed."], False),
        (["Counsel does not press the appeal qua the fine.", "The appeal is dismissed."], True),
        (["The appeal is dismissed for default."], False),
        (["The appeal is dismissed for non-prosecution."], False),
        (["The appeal is disposed of as not pressed."], False),
        (["The petition having become infructuous is dismissed."], False),
        (["The petition has become infructuous."], False),
        (["This petition does not survive.", "It is disposed of."], False),
        (["Counsel seeks leave to withdraw the petition.", "It is dismissed."], False),
        (["Counsel says the petition may be dismissed as withdrawn.", "It is dismissed."], False),
        (["The petition has abated.", "It is dismissed accordingly."], False),
        (["Nothing survives for adjudication.", "The petition is disposed of."], False),
        (["The petitioner is not interested in pursuing it.", "The petition is dismissed."], False),
        (["The earlier suit was dismissed for default.", "The petition is dismissed."], True),
        (["Counsel is instructed not to press the reference.", "It is disposed of."], False),
        (["He does not, therefore, press this lis.", "The petition is dismissed."], False),
        (["List on Monday."], None),
    ],
)
def test_on_merits_is_false_only_if_case_ends_undecided(sentences, on_merits):
    document = parse_markup(*(f"RPC {sentence}" for sentence in sentences))
    assert document.record.outcome.on_merits is on_merits
