"""Adapt the networks of this package to the `Member` interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from peshkar.errors import SetupError
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.baselines.hierarchical import Hierarchical
from peshkar.models.baselines.network import BaselineNetwork, to_float_array
from peshkar.models.baselines.sentence_classifier import SentenceClassifier
from peshkar.models.baselines.teacher import EntityTeacher, RoleTeacher, Teacher
from peshkar.models.baselines.token_classifier import TokenClassifier
from peshkar.models.manifest import MemberSpec
from peshkar.models.member import Member, Runtime, WordScores
from peshkar.models.words import Words

# Manifests store these class names as `settings.network`, so the classes cannot be renamed.
NETWORK_CLASSES: dict[str, type[BaselineNetwork]] = {
    cls.__name__: cls
    for cls in (SentenceClassifier, TokenClassifier, Hierarchical, EntityTeacher, RoleTeacher)
}


@dataclass(frozen=True)
class NetworkMember:
    """Computes each passage separately, so that its scores are independent of the batch."""

    network: BaselineNetwork

    @torch.no_grad()
    def score_words(self, passages: Sequence[Words]) -> list[WordScores]:
        return [self.network.score_words(words) for words in passages]

    @torch.no_grad()
    def score_roles(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> FloatArray:
        return to_float_array(self.network.compute_role_probabilities(words, vectors, sentences))


def load_member(directory: Path, spec: MemberSpec, runtime: Runtime) -> Member:
    network_class = NETWORK_CLASSES.get(spec.settings.get("network", ""))
    if (
        network_class is None
        or network_class.kind != spec.kind
        or not set(spec.tasks) <= set(network_class.tasks)
    ):
        raise SetupError(
            f"member {spec.name!r} has settings.network={spec.settings.get('network')!r}, which is "
            f"not a network with kind={spec.kind!r} and tasks={list(spec.tasks)}"
        )
    torch.set_num_threads(runtime.threads)
    network = network_class.from_member(directory, spec).requires_grad_(False).to(runtime.device)
    if isinstance(network, Teacher) and runtime.device != "cpu":
        # Labelling with large encoders takes most of a training recipe's time.
        network.encoder.half()
    return NetworkMember(network)
