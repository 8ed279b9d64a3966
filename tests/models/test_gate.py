"""The token gate's grouping, in numpy and in torch, and its effect on the built-in models."""

import numpy as np
import pytest
import torch

from peshkar.models.bundle import open_bundle
from peshkar.models.joint import graph
from peshkar.models.joint.cpu import CpuBackend
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.gate import TokenGate
from peshkar.models.joint.merging import assign_groups
from peshkar.models.joint.weights import GateConfig, Weights
from peshkar.models.joint.windows import build_windows
from peshkar.models.words import split_words
from tests.support.judgments import TEXT

CONFIG = GateConfig(lower_layer_count=1, max_group_size=3)
FAST = open_bundle("fast")
MEMBER_DIRECTORY = FAST.get_member_directory(FAST.manifest.members[0])


def make_logits(pattern):
    """In `pattern`, "E" is an entity token, "S" starts a sentence, and "." is neither."""
    return np.array([[9 * (c == "E") - 6, 9 * (c == "S") - 6] for c in pattern], np.float32)


@pytest.mark.parametrize(
    ("pattern", "expected_sizes"),
    [
        (".........", [1, 3, 3, 1, 1]),
        (".....E.....", [1, 3, 1, 1, 1, 3, 1]),
        ("...S.....", [1, 2, 1, 3, 1, 1]),
        ("EE", [1, 1]),
    ],
)
def test_entities_their_neighbours_and_sentence_starts_are_not_merged(pattern, expected_sizes):
    assert np.bincount(assign_groups(make_logits(pattern), CONFIG)).tolist() == expected_sizes


def test_torch_groups_a_padded_batch_as_numpy_groups_each_window():
    logits = np.random.default_rng(0).normal(-4, 2, (38, 40, 2)).astype(np.float32)
    mask = np.arange(40) < np.arange(3, 41)[:, None]
    groups = TokenGate(CONFIG, 8).assign_groups(torch.tensor(logits), torch.tensor(mask)).numpy()
    assert (groups[~mask] == -1).all()
    for row, length in enumerate(mask.sum(1)):
        assert groups[row, :length].tolist() == assign_groups(logits[row, :length], CONFIG).tolist()


@pytest.fixture(scope="module")
def windows():
    tokenizer = WordPieceTokenizer(MEMBER_DIRECTORY / "tokenizer.json")
    return build_windows(split_words(TEXT), tokenizer, window_tokens=256, context_tokens=16)


def encode_windows(windows):
    """Return the vectors and the tag emissions of all words."""
    scores = CpuBackend(Weights.from_directory(MEMBER_DIRECTORY), 1).encode_windows(windows)
    return [np.concatenate(arrays) for arrays in zip(*scores, strict=True)][:2]


def test_fast_merges_many_words_and_none_of_its_entities(windows):
    vectors, emissions = encode_windows(windows)
    shares_vector = (vectors[1:] == vectors[:-1]).all(1)
    assert shares_vector.mean() > 0.25
    assert not emissions[1:][shares_vector].argmax(1).any()


def test_convolution_and_matrix_product_give_the_same_tags(windows, monkeypatch):
    expected = encode_windows(windows[:2])[1].argmax(1)
    monkeypatch.setattr(graph, "_USE_CONVOLUTION", not graph._USE_CONVOLUTION)
    assert (encode_windows(windows[:2])[1].argmax(1) == expected).mean() > 0.99
