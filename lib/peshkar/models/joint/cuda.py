"""Run the joint network on a GPU in half precision, as a CUDA graph with one fixed shape.

Every batch is padded to the same (B, L). The same kernels therefore run for any content, a window's
scores are independent of the other windows in the batch, and one captured graph serves every call.
"""

from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from threading import Lock
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel

from peshkar.annotations import TAGS
from peshkar.errors import SetupError, UnavailableError
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.joint.cpu import CpuBackend
from peshkar.models.joint.network import EMBEDDING_MODULES, GPU_ATTENTION_BACKENDS, JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import Window, stack_windows

# An average judgment has at most this many windows.
BATCH_SIZE = 32
WARM_UP_RUNS = 3
# A CUDA graph reads and writes fixed buffers, and a process can capture only one at a time.
_GPU_LOCK = Lock()


class CudaBackend:
    """With `device="cpu"`, the same steps run without the CUDA graph and without pinned memory."""

    def __init__(
        self,
        network: JointNetwork,
        predict_roles: Callable[[FloatArray], FloatArray],
        *,
        device: str,
        window_tokens: int,
        batch_size: int = BATCH_SIZE,
        dtype: torch.dtype = torch.float16,
    ) -> None:
        self._device, self._predict_roles = torch.device(device), predict_roles
        self._batch_size, self._window_tokens = batch_size, window_tokens
        self._network, self._is_gpu = network.requires_grad_(False), self._device.type == "cuda"
        if network.gate:
            # A CUDA graph has one shape, so merging tokens saves no time here.
            network.gate.has_fixed_shape = True
        with _GPU_LOCK:
            # The role head stays on the CPU: moving its LSTM would load cuDNN in every process.
            for name in (*EMBEDDING_MODULES, "layers", *(["gate"] if network.gate else [])):
                network.get_submodule(name).to(self._device, dtype)
            for head in (network.tag_head, network.sentence_start_head):
                head.to(self._device)
            self._input_buffer = torch.from_numpy(self._pack_batch([])[0]).to(self._device)
            self._run_batch = (
                _capture_graph(self._run_network, self._device)
                if self._is_gpu
                else self._run_network
            )

    @classmethod
    def from_directory(cls, directory: Path, *, device: str, window_tokens: int) -> Self:
        # The role head is one short recurrence for each passage. The CPU has lower latency for it
        # than a GPU shared by many processes, and gives the same result as Triton's join model.
        cpu_backend = CpuBackend(Weights.from_directory(directory), threads=1)
        network = JointNetwork.from_member(directory)
        try:
            return cls(
                network, cpu_backend.predict_roles, device=device, window_tokens=window_tokens
            )
        except RuntimeError as error:
            # Unexpected exceptions are logged without their message, which the operator needs here.
            raise SetupError(f"cannot load {directory} on device {device!r}: {error}") from error

    def encode_windows(
        self, windows: Sequence[Window]
    ) -> list[tuple[FloatArray, FloatArray, FloatArray]]:
        batches = list(batched(windows, self._batch_size))
        outputs = self._run_batches(list(map(self._pack_batch, batches))) if batches else []
        scores, tag_column = [], -len(TAGS) - 1
        for batch, output in zip(batches, outputs, strict=True):
            ends = np.cumsum([len(window.first_token_indices) for window in batch])
            for rows in np.split(output.numpy(), ends[:-1]):
                scores.append((rows[:, :tag_column], rows[:, tag_column:-1], rows[:, -1]))
        return scores

    def predict_roles(self, sentences: FloatArray) -> FloatArray:
        return self._predict_roles(sentences)

    def _pack_batch(self, batch: Sequence[Window]) -> tuple[IntArray, int]:
        """Return ids, types, mask and first-token indices as (4, B, L), and the word count."""
        inputs, word_count = np.zeros((4, self._batch_size, self._window_tokens), np.int32), 0
        if batch:
            *token_arrays, first_token_indices = stack_windows(batch, self._window_tokens)
            inputs[:3, : len(batch)], word_count = token_arrays, len(first_token_indices)
            inputs[3].reshape(-1)[:word_count] = first_token_indices
        # Attention over a fully masked row would produce NaN in the unused rows.
        inputs[2, :, 0] = 1
        return inputs, word_count

    def _run_network(self) -> Tensor:
        """Return (B * L, D + 30): each word's vector, tag emissions and start probability."""
        ids, types, mask, first_token_indices = self._input_buffer
        network = self._network
        token_vectors = network(ids, types, mask > 0).flatten(0, 1)
        vectors = token_vectors.index_select(0, first_token_indices.flatten()).float()
        emissions = network.tag_head(vectors).log_softmax(1)
        return torch.cat([vectors, emissions, network.sentence_start_head(vectors).sigmoid()], 1)

    def _run_batches(self, batches: Sequence[tuple[IntArray, int]]) -> list[Tensor]:
        """Enqueue the upload, forward pass and download of each batch, then synchronise once."""
        try:
            with _GPU_LOCK:
                outputs = [self._enqueue_batch(*batch) for batch in batches]
                if self._is_gpu:
                    _wait_for_device(self._device)
        except RuntimeError as error:
            # Shapes are fixed and ids come from the tokenizer, so the input cannot be the cause.
            raise UnavailableError(f"inference on device {self._device} failed: {error}") from error
        return outputs

    def _enqueue_batch(self, inputs: IntArray, word_count: int) -> Tensor:
        host_input = torch.from_numpy(inputs)
        self._input_buffer.copy_(
            host_input.pin_memory() if self._is_gpu else host_input, non_blocking=True
        )
        rows = self._run_batch()[:word_count]
        host_output = torch.empty(rows.shape, dtype=rows.dtype, pin_memory=self._is_gpu)
        return host_output.copy_(rows, non_blocking=True)


def _capture_graph(forward: Callable[[], Tensor], device: torch.device) -> Callable[[], Tensor]:
    """Capture `forward` as a CUDA graph. Each replay overwrites the previous output tensor."""
    with torch.cuda.device(device), sdpa_kernel(GPU_ATTENTION_BACKENDS):
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        # CUDA libraries create handles and select kernels on first use, which cannot be captured.
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                forward()
        torch.cuda.current_stream().wait_stream(stream)
        # Other threads may be freeing pinned memory, or running members of other kinds.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            output = forward()

    def replay_graph() -> Tensor:
        with torch.cuda.device(device):
            graph.replay()
        return output

    return replay_graph


def _wait_for_device(device: torch.device) -> None:
    """Block until `device` finishes its stream. torch.cuda.synchronize would busy-wait."""
    event = torch.cuda.Event(blocking=True)
    event.record(torch.cuda.current_stream(device))
    event.synchronize()
