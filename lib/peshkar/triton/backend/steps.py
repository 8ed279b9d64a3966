"""The two halves of `Ensemble.annotate`, as the steps of a Triton ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from peshkar.models.bundle import Bundle
from peshkar.models.devices import choose_runtime
from peshkar.models.ensemble import Ensemble, score_required_passages, split_passage_words
from peshkar.models.member import WordScores, load_member
from peshkar.triton.backend.tensors import (
    MARKS,
    PASSAGE,
    PROBE_PASSAGE,
    InferenceResult,
    Tensors,
    pack_message,
    pack_scores,
    unpack_passage,
    unpack_scores,
)


@dataclass(frozen=True, kw_only=True)
class StepParameters:
    """The `parameters` of a model's config.pbtxt.

    `bundle` is the directory of a stored bundle, relative to the model's directory. `member` is an
    index into its manifest's members, and `batch_timeout` is in seconds.
    """

    bundle: str
    batch_timeout: float
    member: int = 0
    device: str = "auto"


class Step(Protocol):
    def process_requests(self, requests: Sequence[Tensors]) -> list[Tensors]:
        """Return each request's output tensors."""

    def check_health(self) -> None:
        """Raise if this process fails on PROBE_PASSAGE, which is known to be valid."""


class MemberStep:
    def __init__(self, bundle: Bundle, parameters: StepParameters) -> None:
        self._spec = bundle.manifest.members[parameters.member]
        runtime = choose_runtime(parameters.device, threads=1)
        self._member = load_member(bundle.get_member_directory(self._spec), self._spec, runtime)
        self.check_health()

    def process_requests(self, requests: Sequence[Tensors]) -> list[Tensors]:
        passages = [unpack_passage(request[PASSAGE]) for request in requests]
        words = [split_passage_words(passage) for passage in passages]
        scores = [WordScores()] * len(passages)
        for index, passage_scores in score_required_passages(
            self._member, self._spec, passages, words
        ):
            # The vectors are nine tenths of the bytes, and only roles need them.
            scores[index] = (
                passage_scores if passages[index].roles else replace(passage_scores, vectors=None)
            )
        return list(map(pack_scores, scores))

    def check_health(self) -> None:
        self.process_requests([{PASSAGE: pack_message(PROBE_PASSAGE)}])


class JoinStep:
    def __init__(self, bundle: Bundle, parameters: StepParameters) -> None:
        self._bundle = bundle
        self._ensemble = Ensemble(self._bundle, choose_runtime(parameters.device, threads=1))

    def process_requests(self, requests: Sequence[Tensors]) -> list[Tensors]:
        return list(map(self._decode_request, requests))

    def check_health(self) -> None:
        self._ensemble.annotate([PROBE_PASSAGE])

    def _decode_request(self, request: Tensors) -> Tensors:
        passage = unpack_passage(request[PASSAGE])
        scores = {
            spec.name: unpack_scores(request, index)
            for index, spec in enumerate(self._bundle.manifest.members)
        }
        predictions = self._ensemble.decode_passage(passage, split_passage_words(passage), scores)
        return {MARKS: pack_message(InferenceResult(self._bundle.version, predictions))}
