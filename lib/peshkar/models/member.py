"""The interface of an ensemble member, which scores words first and sentence roles second."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol

from peshkar.errors import SetupError
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.manifest import MemberSpec
from peshkar.models.words import Words

# The module for each `MemberSpec.kind`. It defines `load_member(directory, spec, runtime)`, and is
# imported only when a bundle has a member of that kind.
LOADER_MODULES = {
    "joint": "peshkar.models.joint.member",
    "sentence-classifier": "peshkar.models.baselines.members",
    "hierarchical": "peshkar.models.baselines.members",
    "token-classifier": "peshkar.models.baselines.members",
}


@dataclass(frozen=True, slots=True)
class Runtime:
    """`device` is "cpu", "cuda" or "cuda:N". `threads` is the maximum number of CPU threads.

    If the GPU's results disagree with the CPU's, loading a member raises SetupError, or uses the
    CPU with `allow_cpu_fallback`.
    """

    device: str = "cpu"
    threads: int = 1
    allow_cpu_fallback: bool = False


@dataclass(frozen=True, slots=True)
class WordScores:
    """A member's outputs for W words. A field is None if the member does not compute it.

    `tag_emissions` (W, 29) is on the scale of log-probabilities, in the order of `TAGS`.
    `sentence_start_probabilities` (W,) is the probability that a sentence starts at each word.
    `vectors` (W, D) is passed back to the member's `score_roles`.
    """

    tag_emissions: FloatArray | None = None
    sentence_start_probabilities: FloatArray | None = None
    vectors: FloatArray | None = None


class Member(Protocol):
    """Thread-safe. A passage's scores are independent of the other passages in the batch."""

    def score_words(self, passages: Sequence[Words]) -> list[WordScores]:
        """Return one result for each of `passages`, none of which may be empty."""

    def score_roles(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> FloatArray:
        """Return probabilities (S, 13) for `sentences`, ordered word ranges (S, 2) with S > 0."""


def load_member(directory: Path, spec: MemberSpec, runtime: Runtime) -> Member:
    if spec.kind not in LOADER_MODULES:
        raise SetupError(
            f"member {spec.name!r} has the unknown kind {spec.kind!r}: "
            f"expected one of {', '.join(LOADER_MODULES)}"
        )
    try:
        member: Member = import_module(LOADER_MODULES[spec.kind]).load_member(
            directory, spec, runtime
        )
    except ModuleNotFoundError as error:
        raise SetupError(
            f"member {spec.name!r} requires the module {error.name!r}: "
            "install peshkar with its `train` extra"
        ) from error
    return member
