"""A gateway's version, models, limits and load."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from peshkar.errors import InvalidInputError, UnavailableError
from peshkar.v1 import annotator_pb2 as pb
from peshkar.wire.messages import PROTO_TASKS


@dataclass(frozen=True)
class ServedModel:
    """One version of a model. `workers` is the number of live workers that have loaded it."""

    name: str
    version: str
    tasks: frozenset[str]
    workers: int


@dataclass(frozen=True)
class Info:
    """The default model is first in `models`. `limits` and `load` have the proto's field names."""

    version: str
    models: tuple[ServedModel, ...]
    limits: Mapping[str, float]
    load: Mapping[str, float]
    default_model: str = ""
    unavailable_models: tuple[str, ...] = ()

    @classmethod
    def from_proto(cls, message: pb.GetInfoResponse) -> Self:
        models = tuple(
            ServedModel(
                model.name,
                model.version,
                frozenset(name for name, task in PROTO_TASKS.items() if task in model.tasks),
                model.workers,
            )
            for model in message.models
        )
        return cls(
            message.version,
            models,
            _read_fields(message.limits),
            _read_fields(message.load),
            message.default_model,
            tuple(message.unavailable_models),
        )

    @property
    def is_serving(self) -> bool:
        """Whether the default model has a live worker."""
        return any(self.default_model in ("", model.name) for model in self.models)

    def get_model(self, name: str = "") -> ServedModel:
        """Return the model called `name`, or the default model if `name` is empty."""
        name = name or self.default_model
        for model in self.models:
            if name in ("", model.name):
                return model
        if not self.models or name in self.unavailable_models:
            raise UnavailableError(f"no peshkar worker is alive to serve model={name!r}: start one")
        names = ", ".join(sorted({model.name for model in self.models}))
        raise InvalidInputError(f"unknown model {name!r}: expected one of {names}")


def _read_fields(message: Any) -> dict[str, float]:
    return {field.name: getattr(message, field.name) for field in message.DESCRIPTOR.fields}
