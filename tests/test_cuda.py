"""The CUDA backend on CPU tensors, and device selection. Tests marked `needs_gpu` use a GPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from peshkar.errors import InvalidInputError, SetupError, UnavailableError
from peshkar.models import devices
from peshkar.models.bundle import open_bundle
from peshkar.models.devices import choose_runtime, count_usable_cores
from peshkar.models.joint.cpu import CpuBackend
from peshkar.models.joint.cuda import CudaBackend
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import build_windows
from peshkar.models.words import split_words
from peshkar.pipeline import Annotator
from tests.support.compare import assert_identical
from tests.support.judgments import TEXT

FAST = open_bundle("fast")
SPEC = FAST.manifest.members[0]
MEMBER_DIRECTORY = FAST.get_member_directory(SPEC)
WINDOW_TOKENS = 48
BATCH_SIZE = 3
HAS_GPU = torch.cuda.is_available()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="there is no GPU")
needs_no_gpu = pytest.mark.skipif(HAS_GPU, reason="there is a GPU")


def create_backend_on_cpu(directory, *, dtype=torch.float16, window_tokens=WINDOW_TOKENS):
    return CudaBackend(
        JointNetwork.from_member(directory),
        CpuBackend(Weights.from_directory(directory), threads=1).predict_roles,
        device="cpu",
        window_tokens=window_tokens,
        batch_size=BATCH_SIZE,
        dtype=dtype,
    )


@pytest.fixture(scope="module")
def windows():
    """Windows of several lengths, whose count is not a multiple of BATCH_SIZE."""
    tokenizer, result = WordPieceTokenizer(MEMBER_DIRECTORY / SPEC.tokenizer), []
    for text in (TEXT[:600], "Dismissed.", TEXT[-120:]):
        result += build_windows(
            split_words(text), tokenizer, window_tokens=WINDOW_TOKENS, context_tokens=8
        )
    return result if len(result) % BATCH_SIZE else result[1:]


@pytest.fixture(scope="module")
def float16_backend():
    return create_backend_on_cpu(MEMBER_DIRECTORY)


def assert_scores_equal(actual, expected):
    for actual_arrays, expected_arrays in zip(actual, expected, strict=True):
        assert all(map(np.array_equal, actual_arrays, expected_arrays, strict=True))


def assert_documents_agree(first, second):
    """Require 90% agreement: nearly equal scores can rank differently across backends."""
    for get_spans in (
        lambda document: {(s.start, s.end, s.role) for s in document.sentences},
        lambda document: {(e.start, e.end, e.label) for e in document.entities},
    ):
        first_spans, second_spans = get_spans(first), get_spans(second)
        assert len(first_spans & second_spans) >= 0.9 * len(first_spans | second_spans) > 0


@torch.no_grad()
def test_padded_batches_match_the_network_on_single_windows(windows):
    network = JointNetwork.from_member(MEMBER_DIRECTORY)
    scores = create_backend_on_cpu(MEMBER_DIRECTORY, dtype=torch.float32).encode_windows(windows)
    for window, (vectors, emissions, start_probabilities) in zip(windows, scores, strict=True):
        token_vectors = network(torch.tensor(window.ids)[None], torch.tensor(window.types)[None])
        expected = token_vectors[0, window.first_token_indices]
        np.testing.assert_allclose(vectors, expected, atol=1e-3)
        np.testing.assert_allclose(emissions, network.tag_head(expected).log_softmax(1), atol=1e-3)
        np.testing.assert_allclose(
            start_probabilities, network.sentence_start_head(expected).sigmoid()[:, 0], atol=1e-4
        )


def test_float16_probabilities_are_close_to_float32(windows, float16_backend):
    float32_backend = create_backend_on_cpu(MEMBER_DIRECTORY, dtype=torch.float32)
    for (vectors, emissions, start_probabilities), expected in zip(
        float16_backend.encode_windows(windows),
        float32_backend.encode_windows(windows),
        strict=True,
    ):
        assert vectors.dtype == emissions.dtype == start_probabilities.dtype == np.float32
        np.testing.assert_allclose(np.exp(emissions), np.exp(expected[1]), atol=0.02)
        np.testing.assert_allclose(start_probabilities, expected[2], atol=0.02)


def test_scores_are_independent_of_batch_and_concurrent_calls(windows, float16_backend):
    expected = float16_backend.encode_windows(windows)
    with ThreadPoolExecutor(3) as pool:
        actual = list(pool.map(lambda window: float16_backend.encode_windows([window])[0], windows))
    assert_scores_equal(actual, expected)
    assert_scores_equal(float16_backend.encode_windows(windows[::-1])[::-1], expected)
    assert float16_backend.encode_windows([]) == []


def test_device_failure_during_inference_raises_unavailable(windows, float16_backend, monkeypatch):
    def raise_error(*_):
        raise RuntimeError("CUDA error: unspecified launch failure")

    monkeypatch.setattr(JointNetwork, "forward", raise_error)
    with pytest.raises(UnavailableError):
        float16_backend.encode_windows(windows)


def test_device_failure_during_loading_raises_setup_error_with_the_cause(monkeypatch):
    def raise_error(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(torch.nn.Module, "to", raise_error)
    with pytest.raises(SetupError, match="on device 'cuda': CUDA out of memory"):
        CudaBackend.from_directory(MEMBER_DIRECTORY, device="cuda", window_tokens=WINDOW_TOKENS)


def test_annotator_on_the_cuda_backend_agrees_with_the_cpu_backend(annotator, monkeypatch, caplog):
    requested_devices = []

    def load_backend(directory, *, device, window_tokens):
        requested_devices.append(device)
        return create_backend_on_cpu(directory, dtype=torch.float32, window_tokens=window_tokens)

    monkeypatch.setattr(devices, "_get_gpu_error", lambda _: None)
    monkeypatch.setattr(CudaBackend, "from_directory", load_backend)
    assert_documents_agree(Annotator().annotate(TEXT), annotator.annotate(TEXT))
    assert set(requested_devices) == {"cuda"}
    assert "Using the CPU" not in caplog.text


@pytest.fixture(params=[0.0, float("nan")], ids=["zeros", "NaN"])
def faulty_gpu(request, monkeypatch):
    """A GPU that is available, and whose encoder outputs one value."""

    def load_backend(directory, *, device, window_tokens):
        return create_backend_on_cpu(directory, dtype=torch.float32, window_tokens=window_tokens)

    def encode(network, ids, *_):
        return torch.full((*ids.shape, network.config.hidden_size), request.param)

    monkeypatch.setattr(devices, "_get_gpu_error", lambda _: None)
    monkeypatch.setattr(CudaBackend, "from_directory", load_backend)
    monkeypatch.setattr(JointNetwork, "forward", encode)


def test_auto_with_a_disagreeing_gpu_warns_and_uses_the_cpu(faulty_gpu, annotator, caplog):
    assert_identical(Annotator().annotate(TEXT[:500]), annotator.annotate(TEXT[:500]))
    assert "differ from the CPU's" in caplog.text


def test_named_gpu_that_disagrees_with_the_cpu_raises_setup_error(faulty_gpu):
    with pytest.raises(SetupError, match="cannot use device 'cuda:0' for member 'small'"):
        Annotator(device="cuda:0")


@needs_gpu
@pytest.mark.parametrize("model", ["fast", "accurate"])
def test_gpu_results_agree_with_the_cpu_and_are_identical_under_load(annotator, model):
    gpu_annotator = Annotator(model, device="cuda")
    expected = gpu_annotator.annotate(TEXT)
    assert_documents_agree(expected, annotator.annotate(TEXT, model=model))
    with ThreadPoolExecutor(4) as pool:
        for document in list(pool.map(gpu_annotator.annotate, [TEXT, TEXT * 9] * 8))[::2]:
            assert_identical(document, expected)


@needs_gpu
def test_gpu_scores_are_independent_of_the_batch(windows):
    backend = CudaBackend.from_directory(
        MEMBER_DIRECTORY, device="cuda", window_tokens=SPEC.window_tokens
    )
    expected = [backend.encode_windows([window])[0] for window in windows]
    assert_scores_equal(backend.encode_windows(windows * 9), expected * 9)


@needs_no_gpu
def test_auto_device_without_a_gpu_selects_cpu_and_does_not_import_torch():
    code = (
        "import sys; from peshkar.models.devices import choose_runtime; "
        "print(choose_runtime().device, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "cpu False\n"


@needs_no_gpu
@pytest.mark.parametrize("has_driver", [False, True])
def test_unusable_gpu_raises_only_when_requested_explicitly(monkeypatch, has_driver):
    monkeypatch.setattr(devices, "_has_cuda_device", lambda: has_driver)
    assert choose_runtime("auto").device == "cpu"
    with pytest.raises(SetupError, match="has no CUDA" if has_driver else "no NVIDIA GPU"):
        choose_runtime("cuda:0")


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:-1", ""])
def test_unknown_device_raises_invalid_input(device):
    with pytest.raises(InvalidInputError, match="auto, cpu, cuda or cuda:N"):
        choose_runtime(device)


def test_cgroup_quota_limits_the_usable_core_count(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "CPU_QUOTA_PATH", quota_path := tmp_path / "cpu.max")
    unlimited_count = count_usable_cores()
    quota_path.write_text("max 100000\n")
    assert count_usable_cores() == unlimited_count
    quota_path.write_text("50000 100000\n")
    assert count_usable_cores() == 1
