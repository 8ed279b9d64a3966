import json
import lzma
import subprocess
import sys

import numpy as np
import pytest
import torch
from msgspec import UNSET
from msgspec.structs import replace

from peshkar.annotations import ROLES
from peshkar.models.bundle import open_bundle
from peshkar.models.joint.cpu import CpuBackend
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.gate import TokenGate
from peshkar.models.joint.merging import merge_tokens
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import Window, build_windows
from peshkar.models.words import split_words
from peshkar.pipeline import Annotator
from peshkar.text.whitespace import normalise_whitespace
from peshkar.training.postprocessing.prune import prune_network
from tests.support.corpora import DATA, EXAMPLE, SHARED, needs_data
from tests.support.judgments import TEXT
from tests.support.services import PESHKAR

FAST = open_bundle("fast")
MEMBER_DIRECTORY = FAST.get_member_directory(FAST.manifest.members[0])


@pytest.fixture(scope="module")
def windows():
    tokenizer = WordPieceTokenizer(MEMBER_DIRECTORY / "tokenizer.json")
    return build_windows(split_words(TEXT), tokenizer, window_tokens=256, context_tokens=16)


def create_backend(threads=1, *, use_gate=True):
    """Without its gate, the member is a network like those of bundle formats 1 and 2."""
    weights = Weights.from_directory(MEMBER_DIRECTORY)
    config = weights.config if use_gate else replace(weights.config, gate=UNSET)
    return CpuBackend(Weights(config, weights.tensors), threads)


def encode_words(network, window):
    token_vectors = network(torch.tensor(window.ids[None]), torch.tensor(window.types[None]))
    return token_vectors[0, window.first_token_indices]


@pytest.mark.parametrize("use_gate", [True, False])
@torch.no_grad()
def test_cpu_backend_matches_torch_on_the_same_weights(windows, use_gate, monkeypatch):
    network, backend = JointNetwork.from_member(MEMBER_DIRECTORY), create_backend(use_gate=use_gate)

    def share_gate_logits(weights, hidden, logits):
        # int8 rounding moves a few logits across a threshold, so torch gets the backend's.
        inputs = torch.tensor(hidden)
        assert np.abs(logits - TokenGate.forward(network.gate, inputs).numpy()).mean() < 0.2
        network.gate.forward = lambda _: torch.tensor(logits[None])
        return merge_tokens(weights, hidden, logits)

    monkeypatch.setattr("peshkar.models.joint.cpu.merge_tokens", share_gate_logits)
    network.gate = network.gate if use_gate else None
    for window in windows:
        ((vectors, emissions, start_probabilities),) = backend.encode_windows([window])
        expected_vectors, inputs = encode_words(network, window).numpy(), torch.tensor(vectors)
        assert (vectors - expected_vectors).std() < 0.06 * expected_vectors.std()
        assert emissions == pytest.approx(network.tag_head(inputs).log_softmax(1).numpy(), abs=1e-3)
        expected_starts = network.sentence_start_head(inputs).sigmoid().numpy()[:, 0]
        assert start_probabilities == pytest.approx(expected_starts, abs=1e-4)
        expected_roles = network.compute_role_logits(inputs, [len(inputs)]).softmax(1).numpy()
        assert backend.predict_roles(vectors) == pytest.approx(expected_roles, abs=1e-4)


@pytest.mark.parametrize("use_gate", [True, False])
def test_window_scores_are_independent_of_batch_and_thread_count(windows, use_gate):
    backend = create_backend(use_gate=use_gate)
    batch_scores = create_backend(2, use_gate=use_gate).encode_windows(windows * 3)
    for window, scores in zip(windows * 3, batch_scores, strict=True):
        assert np.array_equal(backend.encode_windows([window])[0][0], scores[0])


@pytest.mark.parametrize("length", [3, 21, 57, 121, 206])
def test_padding_does_not_change_scores(windows, length, monkeypatch):
    """Only an ungated network's padding depends on the batch."""
    backend, window = create_backend(use_gate=False), windows[0]
    batch = [Window(window.ids[:length], window.types[:length], np.arange(length))] * 5

    def compute_scores():
        *_, (vectors, emissions, _) = backend.encode_windows(batch)
        return vectors, emissions, backend.predict_roles(vectors)

    padded = compute_scores()
    monkeypatch.setattr("peshkar.models.joint.cpu._round_up_size", lambda size, **_: size)
    unpadded = compute_scores()
    assert np.array_equal(padded[0], unpadded[0])
    for actual, expected in zip(padded[1:], unpadded[1:], strict=True):
        assert actual == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "statement",
    [
        "backend.encode_windows([Window(*np.zeros((2, size), np.int32), np.arange(size))])",
        "backend.predict_roles(np.zeros((size, weights.config.hidden_size), np.float32))",
    ],
    ids=["tokens", "sentences"],
)
def test_memory_growth_is_bounded_across_input_sizes(statement):
    code = f"""
import pathlib, sys, numpy as np, psutil
from peshkar.models.joint.cpu import CpuBackend, Weights, Window
weights = Weights.from_directory(pathlib.Path(sys.argv[1]))
backend = CpuBackend(weights, 1)
for sizes in (256, 224, 192, 160), range(129, 256):
    for size in sizes:
        {statement}
    print(psutil.Process().memory_info().rss)
"""
    output = subprocess.check_output([sys.executable, "-c", code, MEMBER_DIRECTORY])
    initial_bytes, final_bytes = map(int, output.split())
    # Only attention caches kernels for each length, once for each distinct head count.
    head_counts = set(Weights.from_directory(MEMBER_DIRECTORY).config.head_counts)
    attention_bytes = 12e6 * len(head_counts) if "encode_windows" in statement else 0
    assert final_bytes - initial_bytes < 15e6 + attention_bytes


def test_int8_weight_pairs_cannot_overflow_without_vnni():
    tensors = Weights.from_directory(MEMBER_DIRECTORY).tensors
    pair_sums = [
        tensor.reshape(-1, 2).sum(1, dtype=int)
        for name, tensor in tensors.items()
        if name.startswith("layers") and tensor.dtype == np.int8
    ]
    assert np.abs(np.concatenate(pair_sums)).max() <= 128


def test_pruning_removes_parameters_and_preserves_most_tags(windows):
    network = JointNetwork.from_member(MEMBER_DIRECTORY)
    network.token_embedding.requires_grad_(False)

    def compute_loss(batch_index):
        logits = network.tag_head(encode_words(network, windows[batch_index]))
        return -logits.log_softmax(1).amax(1).mean()

    pruned = prune_network(network, compute_loss, batch_count=len(windows), keep_fraction=0.8)
    original_count, pruned_count = (
        sum(parameter.numel() for parameter in model.layers.parameters())
        for model in (network, pruned)
    )
    assert pruned_count < 0.85 * original_count
    original_tags, pruned_tags = (
        model.tag_head(encode_words(model, windows[0])).argmax(1) for model in (network, pruned)
    )
    assert (original_tags == pruned_tags).float().mean() > 0.97


@needs_data
def test_bundle_built_from_a_checkpoint_agrees_with_the_prototype(tmp_path):
    checkpoint, output_directory = SHARED / "checkpoints" / "small", tmp_path / "built"
    samples = json.loads(lzma.decompress((DATA / "entities/train_preamble.json.xz").read_bytes()))
    (corpus_path := tmp_path / "preambles.json").write_text(json.dumps(samples[:100]))
    subprocess.run(
        [PESHKAR, "bundle", "build", checkpoint, corpus_path, "--out", output_directory], check=True
    )
    command = [sys.executable, "-B", SHARED / "recipe" / "annotate.py", checkpoint, EXAMPLE]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    document = Annotator(output_directory).annotate(TEXT)
    expected = {line.strip() for line in lines if line.startswith(" ")}
    actual = {f"{e.label}: {normalise_whitespace(e.text)}" for e in document.entities}
    assert len(actual & expected) >= 0.85 * len(actual | expected)
    expected = {normalise_whitespace(line) for line in lines if line.split()[0] in ROLES}
    actual = {f"{s.role} {normalise_whitespace(s.text)[:200]}".strip() for s in document.sentences}
    assert len(actual & expected) >= 0.8 * len(actual)


def test_signal_handler_runs_after_annotators_are_freed_in_creation_order():
    code = """
import gc, signal
from peshkar.pipeline import Annotator
annotators = [Annotator(threads=1) for _ in range(2)]
[annotator.annotate("Heard.") for annotator in annotators]
while annotators:
    del annotators[0]
    gc.collect()
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
signal.raise_signal(signal.SIGUSR1)
"""
    assert subprocess.check_output([sys.executable, "-c", code]) == b"handled\n"


def test_entities_agree_when_kernels_are_limited_to_avx2(annotator, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    output = subprocess.check_output([PESHKAR, "annotate", EXAMPLE, "--format", "json"])
    actual = {(entity["text"], entity["label"]) for entity in json.loads(output)["entities"]}
    expected = {(entity.text, entity.label) for entity in annotator.annotate(TEXT).entities}
    assert len(actual & expected) >= 0.9 * len(actual | expected)
