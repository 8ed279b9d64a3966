from itertools import product

import numpy as np
import pytest
import torch
from torchcrf import CRF

from peshkar.annotations import TAGS
from peshkar.models.bundle import open_bundle
from peshkar.models.crf import IS_INSIDE_TAG, CrfDecoder
from peshkar.models.member import Runtime, load_member
from peshkar.models.words import split_words
from peshkar.training.postprocessing.transitions import fit_transitions
from tests.support.judgments import generate_judgment


def make_random_crf(rng):
    shapes = {"start": len(TAGS), "transitions": (len(TAGS), len(TAGS)), "end": len(TAGS)}
    return CrfDecoder({name: rng.normal(size=shape) for name, shape in shapes.items()})


def decode_with_pytorch_crf(crf, emissions):
    reference = CRF(len(TAGS), batch_first=True).double()
    reference.start_transitions.data = torch.tensor(crf.start)
    reference.transitions.data = torch.tensor(crf.transitions)
    reference.end_transitions.data = torch.tensor(crf.end)
    return reference.decode(torch.tensor(emissions[None]).double())[0]


@pytest.mark.parametrize("seed", range(40))
def test_viterbi_matches_pytorch_crf_on_random_emissions(seed):
    rng = np.random.default_rng(seed)
    crf, emissions = make_random_crf(rng), rng.normal(size=(rng.integers(1, 80), len(TAGS))) * 2
    emissions[rng.random(len(emissions)) < rng.random(), 0] += 30
    assert crf.decode(emissions)[0].tolist() == decode_with_pytorch_crf(crf, emissions)


def test_viterbi_matches_pytorch_crf_on_builtin_model_emissions():
    bundle = open_bundle("fast")
    (spec,), crf = bundle.manifest.members, CrfDecoder.from_file(bundle.crf_path)
    member = load_member(bundle.get_member_directory(spec), spec, Runtime())
    emissions = member.score_words([split_words(generate_judgment(15_000))])[0].tag_emissions
    tags, spans = crf.decode(emissions)
    assert tags.tolist() == decode_with_pytorch_crf(crf, emissions)
    assert len(spans.start_word) > 50


@pytest.mark.parametrize("seed", range(12))
def test_span_probability_equals_the_sum_over_enumerated_paths(seed):
    rng = np.random.default_rng(seed)
    crf, emissions = make_random_crf(rng), np.full((5, len(TAGS)), -1e3)
    emissions[:, :5] = rng.normal(size=(5, 5)) + np.array([0, 0.5, 1.5, 0, 1])
    paths = np.array(list(product(range(5), repeat=5)))
    scores = emissions[np.arange(5), paths].sum(1) + crf.start[paths[:, 0]] + crf.end[paths[:, -1]]
    potentials = np.exp(scores + crf.transitions[paths[:, :-1], paths[:, 1:]].sum(1))
    padded, spans = np.pad(paths, ((0, 0), (0, 1))), crf.decode(emissions)[1]
    assert len(spans.start_word)
    for start, end, label, probability in zip(
        spans.start_word, spans.end_word, spans.label, spans.probability, strict=True
    ):
        has_span = (padded[:, start] == 2 * label + 1) & ~IS_INSIDE_TAG[padded[:, end]]
        has_span &= (padded[:, start + 1 : end] == 2 * label + 2).all(1)
        assert probability == pytest.approx(potentials[has_span].sum() / potentials.sum(), abs=1e-6)


def test_fitted_transitions_determine_tags_when_emissions_are_uniform(tmp_path):
    emissions, tags = np.zeros((4, len(TAGS)), np.float32), np.array([0, 3, 4, 0])
    fit_transitions([emissions] * 2000, [tags] * 2000, tmp_path / "crf")
    assert CrfDecoder.from_file(tmp_path / "crf").decode(emissions)[0].tolist() == tags.tolist()
