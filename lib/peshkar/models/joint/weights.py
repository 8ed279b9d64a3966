"""The weight file of a joint member, which both OpenVINO and torch load.

`weights.safetensors` holds the tensors of `JointNetwork`, under the keys of `to_stored_key`. Two
kinds are int8, with a `scale` for each row:

- the token embedding, whose value is `weight * scale`;
- each linear layer of the encoder and the gate. Its input is quantised per channel to
  `q = round((x - low) / step)` in 0..255, and its output is `(weight @ q) * scale + bias`.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from peshkar.errors import SetupError
from peshkar.models.weight_keys import to_attribute_path, to_stored_key

WEIGHTS_FILENAME = "weights.safetensors"
TOKEN_TYPE_COUNT = 12
LAYER_NORM_EPSILON = 1e-12
# The attention bias of a padding group. Its exponential is 0, and it fits in float16.
PADDING_BIAS = -1e4


class GateConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The token gate that follows the first `lower_layer_count` layers.

    A token is a group of its own if one of its two logits exceeds the threshold, or if it is next
    to a token whose entity logit does. The others are merged in groups of up to `max_group_size`.
    """

    lower_layer_count: int
    entity_logit_threshold: float = -2.0
    start_logit_threshold: float = -2.0
    max_group_size: int = 4
    hidden_size: int = 128


class EncoderConfig(msgspec.Struct, frozen=True, kw_only=True):
    """The network's dimensions, stored as JSON under the metadata key "shape".

    `head_counts` and `intermediate_sizes` have one element for each layer. UNSET is falsy and is
    not encoded, so a network without a gate is stored as in formats 1 and 2.
    """

    vocabulary_size: int = msgspec.field(name="vocabulary")
    max_positions: int = msgspec.field(name="positions")
    hidden_size: int = msgspec.field(name="width")
    head_size: int
    head_counts: tuple[int, ...] = msgspec.field(name="heads")
    intermediate_sizes: tuple[int, ...] = msgspec.field(name="inner")
    lstm_hidden_size: int = msgspec.field(name="context", default=192)
    gate: GateConfig | msgspec.UnsetType = msgspec.UNSET


@dataclass(frozen=True)
class Weights:
    """`tensors` is keyed by the attribute paths of `JointNetwork`."""

    config: EncoderConfig
    tensors: dict[str, NDArray[Any]]

    @classmethod
    def from_directory(cls, directory: Path) -> Self:
        try:
            with safe_open(directory / WEIGHTS_FILENAME, "numpy") as file:
                return cls(
                    msgspec.json.decode(file.metadata()["shape"], type=EncoderConfig),
                    {to_attribute_path(key): file.get_tensor(key) for key in file.offset_keys()},
                )
        except (OSError, SafetensorError) as error:
            raise SetupError(f"cannot read {directory / WEIGHTS_FILENAME}: {error}") from error

    def save_to_directory(self, directory: Path) -> None:
        tensors = {to_stored_key(name): tensor for name, tensor in self.tensors.items()}
        (directory / WEIGHTS_FILENAME).write_bytes(
            save(tensors, {"shape": msgspec.json.encode(self.config).decode()})
        )

    def __getitem__(self, name: str) -> NDArray[Any]:
        """Return the tensor `name`: as int8 if it is quantised, and otherwise as float32."""
        tensor = self.tensors[name]
        return tensor if tensor.dtype == np.int8 else tensor.astype(np.float32, copy=False)

    def dequantise_tensors(self) -> dict[str, NDArray[np.float32]]:
        """Return the equivalent float32 state dict for `JointNetwork`."""
        state = {name: self[name] for name in self.tensors}
        for layer in [name.removesuffix(".scale") for name in state if name.endswith(".scale")]:
            weight = state[f"{layer}.weight"] * state.pop(f"{layer}.scale")[:, None]
            if f"{layer}.step" in state:
                weight /= state.pop(f"{layer}.step")
                state[f"{layer}.bias"] = self[f"{layer}.bias"] - weight @ state.pop(f"{layer}.low")
            state[f"{layer}.weight"] = weight
        return state
