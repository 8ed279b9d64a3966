"""Adapt the joint network to the `Member` interface, on the backend for `Runtime.device`."""

import logging
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Protocol

import numpy as np

from peshkar.errors import SetupError
from peshkar.models.agreement import find_disagreement
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import Window, build_windows
from peshkar.models.manifest import MemberSpec
from peshkar.models.member import Runtime, WordScores
from peshkar.models.words import Words


class JointBackend(Protocol):
    def encode_windows(
        self, windows: Sequence[Window]
    ) -> list[tuple[FloatArray, FloatArray, FloatArray]]:
        """Return each window's vectors (W, D), emissions (W, 29) and start probabilities (W,)."""

    def predict_roles(self, sentences: FloatArray) -> FloatArray:
        """Return role probabilities (S, 13) for the mean word vectors (S, D) of one passage."""


class JointMember:
    def __init__(
        self, tokenizer: WordPieceTokenizer, spec: MemberSpec, backend: JointBackend
    ) -> None:
        self._tokenizer, self._spec, self._backend = tokenizer, spec, backend

    def score_words(self, passages: Sequence[Words]) -> list[WordScores]:
        windows_by_passage = [
            build_windows(
                words,
                self._tokenizer,
                window_tokens=self._spec.window_tokens,
                context_tokens=self._spec.context_tokens,
            )
            for words in passages
        ]
        outputs = iter(self._backend.encode_windows(list(chain.from_iterable(windows_by_passage))))
        scores = []
        for windows in windows_by_passage:
            vectors, emissions, start_probabilities = map(
                np.concatenate, zip(*islice(outputs, len(windows)), strict=True)
            )
            scores.append(WordScores(emissions, start_probabilities, vectors))
        return scores

    def score_roles(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> FloatArray:
        assert vectors is not None
        sums = np.stack([vectors[start:end].sum(0) for start, end in sentences.tolist()])
        return self._backend.predict_roles(np.divide(sums, np.diff(sentences), dtype=np.float32))


def load_member(directory: Path, spec: MemberSpec, runtime: Runtime) -> JointMember:
    """Load the member. A GPU is used only if it agrees with the CPU on a sample text."""
    if not 0 <= 2 * spec.context_tokens < spec.window_tokens - 2:
        raise SetupError(
            f"member {spec.name!r} has margin={spec.context_tokens} and "
            f"window={spec.window_tokens}, but 0 <= 2 * margin < window - 2 is required"
        )
    from peshkar.models.joint.cpu import CpuBackend

    tokenizer = WordPieceTokenizer(directory / spec.tokenizer)
    backend = CpuBackend(Weights.from_directory(directory), runtime.threads)
    cpu_member = JointMember(tokenizer, spec, backend)
    if runtime.device == "cpu":
        return cpu_member
    from peshkar.models.joint.cuda import CudaBackend

    gpu_backend = CudaBackend.from_directory(
        directory, device=runtime.device, window_tokens=spec.window_tokens
    )
    gpu_member = JointMember(tokenizer, spec, gpu_backend)
    if not (disagreement := find_disagreement(gpu_member, cpu_member)):
        return gpu_member
    message = f"cannot use device {runtime.device!r} for member {spec.name!r}: {disagreement}"
    if not runtime.allow_cpu_fallback:
        raise SetupError(f"{message}. Use --device cpu")
    logging.getLogger(__name__).warning("%s. Using the CPU instead", message)
    return cpu_member
