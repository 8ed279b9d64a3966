"""Decide whether a judgment grants, refuses or cancels bail."""

from peshkar.annotations import Role
from peshkar.annotations.record import Case, Disposition, Fact, Opinion, Outcome
from peshkar.record.judgment import Judgment
from peshkar.record.outcome.bail_purpose import (
    EXCLUDED_PURPOSES,
    BailPurpose,
    find_bail_purpose,
    is_bail_application,
)
from peshkar.record.outcome.bail_statements import BailStatement, parse_statements
from peshkar.record.outcome.merits import names_one_party
from peshkar.record.outcome.sentences import (
    find_candidate_sentences,
    get_deciding_spans,
    normalise_text,
)
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

GRANTED, REFUSED, CANCELLED = "granted", "refused", "cancelled"

type _SpanByStatement = dict[BailStatement, OffsetRange]


def find_bail(
    judgment: Judgment, own_text: str, case: Case, opinions: tuple[Opinion, ...], outcome: Outcome
) -> Fact | None:
    """Return the decision on bail, with its sentence, if bail is the subject of the case."""
    purpose = find_bail_purpose(judgment, own_text, case, outcome)
    if purpose in EXCLUDED_PURPOSES:
        return None
    statements = _find_statements(judgment, own_text, opinions, outcome, purpose)
    if BailStatement.VERDICT in statements and not is_bail_application(case):
        return None
    if _is_split_decision(judgment, outcome, statements):
        return Fact(GRANTED, *statements[BailStatement.RELEASE])
    if outcome.on_merits is False:
        return None
    if purpose is BailPurpose.CHALLENGE:
        return _decide_challenge(outcome, statements)
    if purpose is BailPurpose.REQUEST:
        return _decide_request(outcome, statements)
    return _decide_unstated_purpose(outcome, statements)


def complete_outcome(judgment: Judgment, outcome: Outcome, bail: Fact | None) -> Outcome:
    """Return `outcome`, or the one that `bail` implies if no disposition covers that decision."""
    if not bail:
        return outcome
    if outcome.label is Disposition.UNKNOWN or outcome.on_merits is False:
        label = Disposition.DISMISSED if bail.value == REFUSED else Disposition.ALLOWED
    elif outcome.label is Disposition.DISMISSED and bail.value != REFUSED:
        label = Disposition.PARTLY_ALLOWED
    else:
        return outcome
    text = normalise_whitespace(judgment.text[bail.start : bail.end])
    return Outcome(label, bail.start, bail.end, text, True)


def _find_statements(
    judgment: Judgment,
    own_text: str,
    opinions: tuple[Opinion, ...],
    outcome: Outcome,
    purpose: BailPurpose,
) -> _SpanByStatement:
    """Return the span of the first sentence of the ruling that makes each statement."""
    statements: _SpanByStatement = {}
    is_final_order = outcome.label is not Disposition.UNKNOWN
    for span in get_deciding_spans(judgment, opinions):
        for index, text in find_candidate_sentences(judgment, own_text, span):
            sentence = judgment.sentences[index]
            is_explicit = "bail" in text and (sentence.role is Role.RPC or "inclined" in text)
            if is_explicit or purpose is not BailPurpose.UNSTATED:
                statements |= dict.fromkeys(
                    parse_statements(text, is_final_order=is_final_order),
                    (sentence.start, sentence.end),
                )
    return statements


def _is_split_decision(judgment: Judgment, outcome: Outcome, statements: _SpanByStatement) -> bool:
    """Return whether one applicant is released, though another fails or withdraws."""
    release = statements.get(BailStatement.RELEASE)
    if not release or (outcome.on_merits and outcome.label is not Disposition.DISMISSED):
        return False
    text = normalise_text(judgment.text[slice(*release)])
    approval = normalise_text(judgment.text[slice(*statements.get(BailStatement.APPROVAL, (0, 0)))])
    # Unlike "shall be released", "is released" can be the history of another accused.
    return " be " in text and any(
        map(names_one_party, (normalise_text(outcome.text or ""), approval, text))
    )


def _decide_request(outcome: Outcome, statements: _SpanByStatement) -> Fact | None:
    if outcome.label is Disposition.DISMISSED:
        return _make_fact(REFUSED, outcome, statements.get(BailStatement.REFUSAL))
    if release := statements.get(BailStatement.RELEASE):
        return Fact(GRANTED, *release)
    if BailStatement.REMAND in statements:
        return None
    if _is_allowed(outcome):
        return _make_fact(GRANTED, outcome, statements.get(BailStatement.APPROVAL))
    if refusal := statements.get(BailStatement.REFUSAL):
        return Fact(REFUSED, *refusal)
    approval = statements.get(BailStatement.APPROVAL) or statements.get(BailStatement.REVERSAL)
    if not approval and BailStatement.ADJOURNMENT not in statements:
        approval = statements.get(BailStatement.BOND)
    return Fact(GRANTED, *approval) if approval else None


def _decide_challenge(outcome: Outcome, statements: _SpanByStatement) -> Fact | None:
    reversal = statements.get(BailStatement.REVERSAL)
    cancellation = statements.get(BailStatement.CANCELLATION)
    # When a challenge fails, the bail of the lower court stands, unless it fails only in part.
    if outcome.label is Disposition.DISMISSED and not (reversal and cancellation):
        return None
    if cancellation:
        return Fact(CANCELLED, *cancellation)
    if release := statements.get(BailStatement.RELEASE):
        return Fact(GRANTED, *release)
    return _make_fact(CANCELLED, outcome, reversal) if reversal or _is_allowed(outcome) else None


def _decide_unstated_purpose(outcome: Outcome, statements: _SpanByStatement) -> Fact | None:
    """Return only a decision that the court states explicitly."""
    for value, statement in (
        (GRANTED, BailStatement.RELEASE),
        (CANCELLED, BailStatement.CANCELLATION),
        (REFUSED, BailStatement.REFUSAL),
        (GRANTED, BailStatement.APPROVAL),
    ):
        if statement in statements and (
            value == REFUSED or outcome.label is not Disposition.DISMISSED
        ):
            return Fact(value, *statements[statement])
    return None


def _is_allowed(outcome: Outcome) -> bool:
    return outcome.label in (Disposition.ALLOWED, Disposition.PARTLY_ALLOWED)


def _make_fact(value: str, outcome: Outcome, span: OffsetRange | None) -> Fact:
    """Return `value` with `span` as its evidence, or else with the operative sentence."""
    return Fact(value, *(span or (outcome.start or 0, outcome.end or 0)))
