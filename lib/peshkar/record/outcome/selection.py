"""Select the order that disposes of this case, and the sentence that states it."""

import re
from dataclasses import replace

from peshkar.annotations import Role
from peshkar.annotations.record import Case, Disposition, Opinion, Outcome
from peshkar.record.judgment import Judgment
from peshkar.record.outcome.merits import concerns_part, is_on_merits, is_termination
from peshkar.record.outcome.orders import (
    APPLICATION_RANK,
    UNNAMED_RANK,
    CourtOrder,
    find_proceeding_ranks,
    infer_disposition,
    parse_orders,
)
from peshkar.record.outcome.sentences import (
    MAX_CLOSING_DISTANCE,
    find_candidate_sentences,
    get_deciding_spans,
    normalise_text,
)
from peshkar.text.spans import OffsetRange
from peshkar.text.whitespace import normalise_whitespace

# Orders within this many sentences of the last one belong to the same ruling. The limit is three
# times as large for an order in an RPC sentence.
_MAX_RULING_SENTENCES = 12
_MAX_REASON_SENTENCES = 3
# "3. issue notice."
_NOTICE_PATTERN = re.compile(r"[\W\d]*(?:issue notice|notice of motion)\b")

type _IndexedOrder = tuple[int, CourtOrder]


def find_outcome(
    judgment: Judgment, own_text: str, case: Case, opinions: tuple[Opinion, ...]
) -> Outcome:
    """Return the outcome that the court's joint order states, or else its majority.

    `own_text` is the text with its quotations masked.
    """
    for span in get_deciding_spans(judgment, opinions):
        if ruling := _find_ruling(judgment, own_text, case, span):
            index, order = ruling
            sentence = judgment.sentences[index]
            previous_sentences = (
                normalise_text(own_text[other.start : other.end])
                for other in judgment.sentences[max(index - _MAX_REASON_SENTENCES, 0) : index + 1]
            )
            return Outcome(
                order.disposition,
                sentence.start,
                sentence.end,
                normalise_whitespace(sentence.text),
                is_on_merits(order.disposition, order.clause, previous_sentences),
            )
    return Outcome()


def find_disposition(
    judgment: Judgment, own_text: str, case: Case, span: OffsetRange
) -> Disposition:
    """Return the disposition that the opinion at `span` orders or proposes."""
    ruling = _find_ruling(judgment, own_text, case, span)
    return ruling[1].disposition if ruling else Disposition.UNKNOWN


def _find_ruling(
    judgment: Judgment, own_text: str, case: Case, span: OffsetRange
) -> _IndexedOrder | None:
    """Return the explicit or else the implied order in `span`, with the index of its sentence."""
    candidates = dict(find_candidate_sentences(judgment, own_text, span))
    # An application that is decided before notice is issued is ancillary to the case.
    notice_index = max(
        (index for index, text in candidates.items() if _NOTICE_PATTERN.match(text)), default=0
    )
    orders = [
        (index, order)
        for index in sorted(candidates)
        for order in parse_orders(candidates[index])
        if index >= notice_index or order.rank > APPLICATION_RANK
    ]
    if orders:
        return _select_order(_get_final_orders(orders, candidates, judgment), case)
    if inferred := infer_disposition(list(candidates.values())[:MAX_CLOSING_DISTANCE]):
        index = list(candidates)[inferred[1]]
        return index, CourtOrder(inferred[0], UNNAMED_RANK, False, candidates[index])
    return None


def _get_final_orders(
    orders: list[_IndexedOrder], candidates: dict[int, str], judgment: Judgment
) -> list[_IndexedOrder]:
    """Return the orders of the last ruling. `candidates` holds each sentence's text by index."""
    last_index = orders[-1][0]
    # "In accordance with the opinion of the majority" supersedes any order before it.
    first_index = max(
        (index for index, _ in orders if "the majority" in candidates[index]), default=0
    )
    return [
        (index, order)
        for index, order in orders
        if index >= first_index
        and last_index - index
        < _MAX_RULING_SENTENCES * (3 if judgment.sentences[index].role is Role.RPC else 1)
    ]


def _drop_partial_terminations(orders: list[_IndexedOrder]) -> list[_IndexedOrder]:
    """Return `orders` without the withdrawals of one party or one appeal among several.

    "Appeal dismissed" after "the appeal is dismissed as withdrawn" only repeats that order.
    """
    first_index, first = orders[0]
    is_repeated = all(
        order.disposition is first.disposition and index - first_index <= _MAX_REASON_SENTENCES
        for index, order in orders
    )
    if is_repeated and not (first.is_specific or concerns_part(first.clause)):
        return orders
    return [pair for pair in orders if not is_termination(pair[1].clause)] or orders


def _select_order(orders: list[_IndexedOrder], case: Case) -> _IndexedOrder:
    """Return the order that disposes of this case, from `orders` in text order.

    If they concern several proceedings, as in "the appeal is allowed and the suit is dismissed",
    use the proceeding that the case number names, or else the one of highest rank. The priority of
    dispositions is: partly allowed, allowed or dismissed, remanded, disposed of.
    """
    ranks = {order.rank for _, order in orders if order.rank != UNNAMED_RANK}
    case_number = case.case_numbers[0].value.lower() if case.case_numbers else ""
    case_rank = max(ranks.intersection(find_proceeding_ranks(case_number)[:1]) or ranks, default=0)
    case_orders = [pair for pair in orders if pair[1].rank in (case_rank, UNNAMED_RANK)]
    case_orders = _drop_partial_terminations(case_orders)
    specific_orders = {
        pair[1].disposition: pair for pair in reversed(case_orders) if pair[1].is_specific
    }
    if {Disposition.ALLOWED, Disposition.DISMISSED} <= specific_orders.keys():
        index, order = specific_orders[Disposition.ALLOWED]
        case_orders.append((index, replace(order, disposition=Disposition.PARTLY_ALLOWED)))
    # An order that names its proceeding takes priority over "the same is rejected".
    case_orders.sort(key=lambda pair: pair[1].rank == UNNAMED_RANK)
    for dispositions, candidates in (
        ((Disposition.PARTLY_ALLOWED,), case_orders),
        ((Disposition.ALLOWED, Disposition.DISMISSED), case_orders),
        ((Disposition.REMANDED,), orders),
    ):
        for index, order in candidates:
            if order.disposition in dispositions:
                return index, order
    return case_orders[0]
