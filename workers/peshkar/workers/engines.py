"""Load a worker's inference engines: in-process models, or clients of a Triton server."""

from collections.abc import Sequence
from typing import Protocol

from peshkar.annotations.predictions import Passage, Predictions
from peshkar.errors import SetupError
from peshkar.models.bundle import Bundle, open_bundle
from peshkar.workers.settings import WorkerSettings
lazy from peshkar.models.devices import choose_runtime
lazy from peshkar.models.ensemble import Ensemble
lazy from peshkar.models.member import Member
lazy from peshkar.triton.engine import TritonEngine


class InferenceEngine(Protocol):
    """A thread-safe model. It raises UnavailableError for an outage, never for a bad passage."""

    @property
    def bundle(self) -> Bundle: ...

    def annotate(self, passages: Sequence[Passage]) -> list[Predictions]: ...


def open_bundles(settings: WorkerSettings) -> list[Bundle]:
    bundles = [open_bundle(model) for model in dict.fromkeys(settings.models)]
    names = [bundle.name for bundle in bundles]
    if duplicate_names := {name for name in names if names.count(name) > 1}:
        raise SetupError(
            f"--model names must be unique, but several of {list(settings.models)} are named "
            f"{min(duplicate_names)!r}: change `name` in a manifest"
        )
    return bundles


def load_engines(settings: WorkerSettings, thread_count: int = 1) -> list[InferenceEngine]:
    bundles = open_bundles(settings)
    if settings.triton:
        return [TritonEngine(settings.triton, bundle) for bundle in bundles]
    runtime = choose_runtime(settings.device, thread_count)
    member_cache: dict[object, Member] = {}
    return [Ensemble(bundle, runtime, member_cache) for bundle in bundles]
