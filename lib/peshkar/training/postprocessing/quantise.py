"""Quantise a joint network to the int8 format of `peshkar.models.joint.weights`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import Window

# How much of the variation between input channel ranges is migrated into the weights.
SMOOTHQUANT_ALPHA = 0.6
# Ranges are widened by this fraction at each end, for inputs outside the calibration range.
RANGE_MARGIN = 0.05


@dataclass
class InputObserver:
    """Accumulates the per-channel range and sum of one linear layer's inputs."""

    minimum: Tensor
    maximum: Tensor
    total: Tensor
    row_count: int = 0

    def record_inputs(self, _: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        rows = arguments[0].flatten(0, -2).float().cpu()
        self.minimum = self.minimum.minimum(rows.amin(0))
        self.maximum = self.maximum.maximum(rows.amax(0))
        self.total, self.row_count = self.total + rows.sum(0), self.row_count + len(rows)


@torch.no_grad()
def quantise_network(network: JointNetwork, calibration_windows: Sequence[Window]) -> Weights:
    """Return static int8 weights. `calibration_windows` must resemble the inference inputs.

    Without any, only the token embedding is quantised.
    """
    state = {name: value.float().cpu() for name, value in network.state_dict().items()}
    tensors = {name: value.half() if value.ndim > 1 else value for name, value in state.items()}
    scale = state["token_embedding.weight"].abs().amax(1).clamp(min=1e-8) / 127
    tensors["token_embedding.weight"] = _round_to_int8(state["token_embedding.weight"], scale)
    tensors["token_embedding.scale"] = scale
    observers = _observe_inputs(network, calibration_windows) if calibration_windows else {}
    for name, observer in observers.items():
        quantised = _quantise_linear(state[f"{name}.weight"], state[f"{name}.bias"], observer)
        tensors |= {f"{name}.{suffix}": value for suffix, value in quantised.items()}
    return Weights(
        network.config, {name: value.contiguous().numpy() for name, value in tensors.items()}
    )


@torch.no_grad()
def requantise_network(
    network: JointNetwork, base: Weights, calibration_windows: Sequence[Window] = ()
) -> Weights:
    """Return int8 weights for `network`, which was trained from `base`.

    A layer that training did not change is copied, because each rounding adds error. Without
    `calibration_windows`, a changed layer keeps its input ranges, which were observed on far more
    text than a small training set has.
    """
    tensors = quantise_network(network, calibration_windows).tensors
    state, base_state = network.state_dict(), base.dequantise_tensors()
    generator = torch.Generator().manual_seed(0)
    for layer in [name.removesuffix(".scale") for name in base.tensors if name.endswith(".scale")]:
        names = [name for name in base.tensors if name.startswith(f"{layer}.")]
        parameters = {name: state[name].float().cpu() for name in names if name in state}
        if all(np.array_equal(value, base_state[name]) for name, value in parameters.items()):
            tensors |= {name: base.tensors[name] for name in names}
        elif not calibration_windows and f"{layer}.step" in names:
            inputs = {name: torch.tensor(base[name]) for name in names} | parameters
            tensors |= _requantise_linear(layer, inputs, generator)
    return Weights(network.config, tensors)


def _requantise_linear(
    layer: str, tensors: Mapping[str, Tensor], generator: torch.Generator
) -> dict[str, NDArray[Any]]:
    """Round the float `weight` of `layer` to the grid of its existing `low`, `step` and `scale`."""
    weight, bias, low, step, scale = (
        tensors[f"{layer}.{suffix}"] for suffix in ("weight", "bias", "low", "step", "scale")
    )
    folded = weight * step
    scale = scale.maximum(_compute_min_scale(folded))
    # The weights started on this grid, so rounding to nearest would erase every small update.
    scaled = folded / scale[:, None] + torch.rand(folded.shape, generator=generator)
    rounded = scaled.floor().clamp(-127, 127).to(torch.int8)
    bias = bias + (rounded * scale[:, None]) @ (low / step)
    quantised = {"weight": rounded, "scale": scale, "bias": bias, "low": low, "step": step}
    return {f"{layer}.{suffix}": value.numpy() for suffix, value in quantised.items()}


def _observe_inputs(network: JointNetwork, windows: Sequence[Window]) -> dict[str, InputObserver]:
    observers, hooks = {}, []
    for name, module in network.eval().named_modules():
        if isinstance(module, nn.Linear) and name.startswith(("layers.", "gate.")):
            infinity = torch.full((module.in_features,), torch.inf)
            observers[name] = InputObserver(infinity, -infinity, torch.zeros(module.in_features))
            hooks.append(module.register_forward_pre_hook(observers[name].record_inputs))
    device = network.token_embedding.weight.device
    for window in windows:
        network(*(torch.tensor(row[None], device=device) for row in (window.ids, window.types)))
    for hook in hooks:
        hook.remove()
    return observers


def _quantise_linear(weight: Tensor, bias: Tensor, inputs: InputObserver) -> dict[str, Tensor]:
    observed_range = (inputs.maximum - inputs.minimum).clamp(min=1e-3)
    # A channel that is nearly inactive during calibration may be active on other inputs, so
    # each range is at least the median range.
    target_range = observed_range.clamp(min=observed_range.median()) * (1 + 2 * RANGE_MARGIN)
    smoothing = (target_range / target_range.max()) ** SMOOTHQUANT_ALPHA
    step = smoothing * target_range.max() / 255
    lower_bound = inputs.minimum - (255 * step - observed_range) * (
        -inputs.minimum / observed_range
    ).clamp(0, 1)
    folded = weight * step
    scale = _compute_min_scale(folded)
    rounded = _round_to_int8(folded, scale)
    # Correct the bias for the rounding error at the mean input.
    mean = inputs.total / inputs.row_count
    bias = bias + weight @ mean - (rounded * scale[:, None]) @ ((mean - lower_bound) / step)
    return {"weight": rounded, "scale": scale, "bias": bias, "low": lower_bound, "step": step}


def _compute_min_scale(weight: Tensor) -> Tensor:
    # Without VNNI, a CPU adds each pair of byte products in 16 bits. Limiting the sum of each
    # weight pair to 127 prevents overflow, so that all CPUs compute the same result.
    pair_sums = weight.unflatten(1, (-1, 2)).sum(2)
    return torch.cat([weight, pair_sums], 1).abs().amax(1).clamp(min=1e-12) / 127


def _round_to_int8(weight: Tensor, scale: Tensor) -> Tensor:
    return (weight / scale[:, None]).round().to(torch.int8)
