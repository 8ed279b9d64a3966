"""Save and restore a training stage as one safetensors file. Pickles are never loaded."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from peshkar.errors import SetupError
from peshkar.files.atomic import write_atomically
from peshkar.models.weight_keys import to_stored_key


class TrainingState(msgspec.Struct, frozen=True):
    """`step` counts completed updates. The other fields are the state of a `Plateau` schedule."""

    step: int = 0
    learning_rate_scale: float = msgspec.field(default=1.0, name="scale")
    best_score: float | None = msgspec.field(default=None, name="best")
    plateau_count: int = msgspec.field(default=0, name="stale")


def save_tensors(
    path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str] | None = None
) -> None:
    """Replace `path` atomically, so that a killed process leaves no partial file there."""
    cpu_tensors = {key: tensor.detach().cpu().contiguous() for key, tensor in tensors.items()}
    # safetensors' save_file would create a file that only its owner can read.
    write_atomically(path, save(cpu_tensors, metadata))


def save_checkpoint(
    path: Path, network: nn.Module, optimiser: Optimizer | None, state: TrainingState
) -> None:
    tensors = {f"network/{key}": tensor for key, tensor in _get_mutable_tensors(network).items()}
    for index, moments in (optimiser.state_dict()["state"] if optimiser else {}).items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    save_tensors(path, tensors, {"position": msgspec.json.encode(state).decode()})


def restore_checkpoint(path: Path, network: nn.Module, optimiser: Optimizer) -> TrainingState:
    """Load `path` into `network` and `optimiser`. Return the initial state if it does not exist."""
    if not path.exists():
        return TrainingState()
    tensors_by_prefix: dict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            state = msgspec.json.decode(file.metadata()["position"], type=TrainingState)
            for key in file.offset_keys():
                prefix, name = key.split("/")
                tensors_by_prefix[prefix][name] = file.get_tensor(key).clone()
        weights = tensors_by_prefix.pop("network")
        for key, tensor in _get_mutable_tensors(network).items():
            tensor.detach().copy_(weights[key])
    except (SafetensorError, KeyError, RuntimeError) as error:
        raise SetupError(
            f"checkpoint {path} is corrupt ({error}): delete it to restart this stage"
        ) from error
    moments = {int(index): tensors for index, tensors in tensors_by_prefix.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return state


def _get_mutable_tensors(network: nn.Module) -> dict[str, Tensor]:
    """Return the trainable parameters and the buffers, by stored key."""
    trainable = [(name, value) for name, value in network.named_parameters() if value.requires_grad]
    return {to_stored_key(name): value for name, value in (*trainable, *network.named_buffers())}
