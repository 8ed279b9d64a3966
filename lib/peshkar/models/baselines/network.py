"""The base class of this package's networks, and their storage in a member directory."""

from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from peshkar.errors import SetupError
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.joint.weights import WEIGHTS_FILENAME
from peshkar.models.manifest import MemberSpec, Task
from peshkar.models.member import WordScores
from peshkar.models.weight_keys import to_attribute_path, to_stored_key
from peshkar.models.words import Words


class NetworkConfig(msgspec.Struct, frozen=True, kw_only=True):
    """A network's hyperparameters. The encoded field names are keys in the manifest."""

    window_tokens: int = msgspec.field(name="window")


class BaselineNetwork(nn.Module):
    """A subclass is constructed as `cls(encoder, config)`, and scores the tasks in `tasks`."""

    kind: ClassVar[str]
    config_type: ClassVar[type[NetworkConfig]]
    tasks: tuple[Task, ...]

    def __init__(self, encoder: Encoder, config: Any) -> None:
        super().__init__()
        self.encoder, self.config = encoder, config

    def score_words(self, words: Words) -> WordScores:
        return WordScores()

    def compute_role_probabilities(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> Tensor:
        raise SetupError(f"a member with kind={self.kind!r} does not support the task 'roles'")

    def save_member(self, bundle_directory: Path, name: str) -> MemberSpec:
        """Write this network to the subdirectory `name` of `bundle_directory`."""
        directory = bundle_directory / name
        self.encoder.save_config(directory)
        tensors = {
            to_stored_key(path): tensor.cpu().contiguous()
            for path, tensor in self.state_dict().items()
        }
        (directory / WEIGHTS_FILENAME).write_bytes(save(tensors))
        settings = msgspec.to_builtins(self.config) | {"network": type(self).__name__}
        return MemberSpec(
            name=name,
            kind=self.kind,
            path=name,
            tasks=self.tasks,
            window_tokens=settings.pop("window"),
            context_tokens=settings.pop("margin", 0),
            settings=settings,
        )

    @classmethod
    def from_member(cls, directory: Path, spec: MemberSpec) -> Self:
        try:
            settings = spec.settings | {"window": spec.window_tokens, "margin": spec.context_tokens}
            network = cls._create_uninitialised(
                directory, msgspec.convert(settings, cls.config_type)
            )
            tensors = load_file(directory / WEIGHTS_FILENAME)
            network.load_state_dict({to_attribute_path(key): tensors[key] for key in tensors})
        except (OSError, ValueError, RuntimeError, SafetensorError, msgspec.MsgspecError) as error:
            raise SetupError(f"cannot read member {spec.name!r} in {directory}: {error}") from error
        return network.eval()

    @classmethod
    def _create_uninitialised(cls, directory: Path, config: Any) -> Self:
        return cls(Encoder.from_config_directory(directory), config)


def to_float_array(tensor: Tensor) -> FloatArray:
    return tensor.detach().float().cpu().numpy()
