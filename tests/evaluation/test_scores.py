"""The scorers, on small cases with independently calculated results."""

import pytest

from peshkar.annotations import Document, Entity, Label, Role, Sentence
from peshkar.evaluation.calibration import compute_calibration_error
from peshkar.evaluation.corpus import LabelledSpan, Sample
from peshkar.evaluation.entities import score_entities
from peshkar.evaluation.roles import score_roles


def score_spans(gold, predicted):
    gold_spans = tuple(LabelledSpan(start, end, Label(label)) for start, end, label in gold)
    entities = [Entity(start, end, Label(label), "", 0.9) for start, end, label in predicted]
    return score_entities([Sample("", entities=gold_spans)], [entities])


def make_document(*spans):
    sentences = tuple(Sentence(start, end, "", Role(role), 0.75) for start, end, role in spans)
    return Document("", sentences, "", "")


def test_strict_match_requires_offsets_and_label_and_partial_counts_overlap_as_half():
    gold = [(0, 5, "GPE"), (10, 20, "ORG"), (30, 35, "DATE"), (40, 45, "JUDGE"), (50, 55, "ORG")]
    scores = score_spans(gold, [(0, 5, "GPE"), (10, 15, "ORG"), (30, 35, "ORG"), (60, 65, "GPE")])
    assert (scores.precision, scores.recall, scores.f1, scores.support) == (25, 20, 22.22, 5)
    assert (scores.partial.precision, scores.partial.recall) == (62.5, 50)
    assert (scores.per_label["GPE"].precision, scores.per_label["GPE"].recall) == (50, 100)
    assert scores.ece == pytest.approx(0.9 - 0.25)


def test_adjacent_span_is_not_a_partial_match():
    assert score_spans([(0, 5, "GPE")], [(5, 9, "GPE")]).partial.f1 == 0


def test_entity_f1_is_zero_without_predictions():
    scores = score_spans([(0, 5, "GPE")], [])
    assert (scores.f1, scores.ece, scores.per_label["GPE"].support) == (0, 0, 1)


def test_roles_are_scored_on_gold_sentences_and_by_overlap_from_raw_text():
    gold = [(0, 10, "FAC"), (10, 20, "FAC"), (20, 30, "FAC"), (30, 40, "RPC")]
    sample = Sample(
        "", roles=tuple(LabelledSpan(start, end, Role(role)) for start, end, role in gold)
    )
    presegmented = make_document(*gold[:2], (20, 30, "RPC"), gold[3])
    # The last gold sentence overlaps 6 characters of RPC, in two parts, and 4 of STA.
    raw_text = make_document((0, 30, "FAC"), (30, 33, "RPC"), (33, 37, "STA"), (37, 40, "RPC"))
    scores = score_roles([sample], [presegmented], [raw_text])
    assert (scores.micro, scores.weighted, scores.macro, scores.ece) == (75, 76.67, 73.33, 0)
    assert (scores.per_class["RPC"].precision, scores.per_class["RPC"].support) == (50, 1)
    assert (scores.raw_text.micro, scores.raw_text.sentence_starts) == (100, 50)


def test_calibration_errors_in_different_bins_do_not_cancel():
    assert compute_calibration_error([1.0, 1.0, 0.5, 0.5], [True, False, True, True]) == 0.5
