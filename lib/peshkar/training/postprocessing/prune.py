"""Remove a joint network's least salient attention heads and feed-forward units.

The method is structured Optimal Brain Surgeon. Each head or unit is input to one output
projection. When it is removed, the projection's remaining weights are refitted by least squares.
The residual error is weighted by the second moment of the loss gradient at the projection's output.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from peshkar.models.joint.network import JointNetwork

# Feed-forward units are removed in blocks of this size, which suits the CPU kernels.
UNIT_BLOCK_SIZE = 64
# Compute cost per input dimension. A unit has two projections. A head has four, and its attention
# over 256 tokens takes about as long as they do.
UNIT_COST, HEAD_COST = 2, 9
DAMPING = 1e-4
# Each layer's pairs of an output projection and the module that computes its inputs.
PROJECTION_NAMES = (("attention_output", "qkv"), ("output_projection", "intermediate_projection"))


class OutputProjection:
    """Accumulates the moments of the inputs and of the output gradients of `linear`.

    One head or unit has `group_size` inputs. A pruning step removes `block_size` inputs and saves
    `block_cost` units of computation.
    """

    def __init__(
        self, linear: nn.Linear, group_size: int, block_size: int, block_cost: int
    ) -> None:
        self.linear, self.group_size = linear, group_size
        self.block_size, self.block_cost = block_size, block_cost
        self.row_count, self.input_sum = 0, linear.weight.new_zeros(linear.in_features)
        self.input_moment = linear.weight.new_zeros(linear.in_features, linear.in_features)
        self.gradient_moment = linear.weight.new_zeros(linear.out_features, linear.out_features)

    def record_inputs(self, _: nn.Module, arguments: tuple[Tensor, ...], output: Tensor) -> None:
        rows = arguments[0].detach().flatten(0, -2).float()
        self.row_count, self.input_sum = self.row_count + len(rows), self.input_sum + rows.sum(0)
        with torch.autocast(rows.device.type, enabled=False):
            self.input_moment += rows.T @ rows
        output.register_hook(self._record_gradient)

    def _record_gradient(self, gradient: Tensor) -> None:
        rows = gradient.flatten(0, -2).float()
        self.gradient_moment += rows.T @ rows


@dataclass(frozen=True)
class PruningStep:
    """A projection's remaining inputs and refitted weight, and this step's estimated cost."""

    kept_indices: Tensor
    weight: Tensor
    loss_increase: float


def prune_network(
    network: JointNetwork,
    compute_loss: Callable[[int], Tensor],
    *,
    batch_count: int,
    keep_fraction: float,
) -> JointNetwork:
    """Return a network whose layers need about `keep_fraction` of the computation of `network`.

    `compute_loss(index)` returns the training loss of `network` on the batch with that index.
    """
    head_size = network.config.head_size
    projections = [
        OutputProjection(layer.get_submodule(name), group_size, block_size, cost * block_size)  # type: ignore[arg-type]
        for layer in network.layers
        for name, group_size, block_size, cost in (
            ("attention_output", head_size, head_size, HEAD_COST),
            ("output_projection", 1, UNIT_BLOCK_SIZE, UNIT_COST),
        )
    ]
    hooks = [
        projection.linear.register_forward_hook(projection.record_inputs)
        for projection in projections
    ]
    for index in range(batch_count):
        compute_loss(index).backward()
    for hook in hooks:
        hook.remove()
    network.zero_grad()
    with torch.no_grad():
        return _rebuild_network(network, projections, _select_steps(projections, keep_fraction))


def _select_steps(projections: list[OutputProjection], keep_fraction: float) -> list[PruningStep]:
    """Greedily remove the block with the lowest loss increase per unit of computation saved."""
    iterators = [_iterate_steps(projection) for projection in projections]
    selected = [next(iterator) for iterator in iterators]
    candidates = [next(iterator, None) for iterator in iterators]
    excess_cost = (1 - keep_fraction) * sum(
        projection.block_cost * projection.linear.in_features // projection.block_size
        for projection in projections
    )
    while excess_cost > 0 and any(candidates):
        _, index, selected_step = min(
            (step.loss_increase / projections[index].block_cost, index, step)
            for index, step in enumerate(candidates)
            if step
        )
        selected[index], candidates[index] = selected_step, next(iterators[index], None)
        excess_cost -= projections[index].block_cost
    return selected


def _iterate_steps(projection: OutputProjection) -> Iterator[PruningStep]:
    """Yield the unpruned projection, then remove one block per step until one block remains."""
    mean = (projection.input_sum / projection.row_count).double()
    covariance = projection.input_moment.double() / projection.row_count - mean.outer(mean)
    covariance.diagonal().add_(DAMPING * covariance.diagonal().mean())
    precision, weight = covariance.inverse(), projection.linear.weight.double()
    fisher, retained = (
        projection.gradient_moment.double(),
        torch.arange(len(mean), device=mean.device),
    )
    yield PruningStep(retained, weight, 0.0)
    while len(retained) > projection.block_size:
        loss_increase = 0.0
        for _ in range(min(projection.block_size // projection.group_size, 4)):
            removed = _find_least_salient(weight, precision, fisher, projection)
            solution = torch.linalg.solve(precision[removed][:, removed], weight[:, removed].T)
            loss_increase += float((solution * (fisher @ weight[:, removed]).T).sum())
            is_retained = ~torch.isin(torch.arange(len(retained), device=retained.device), removed)
            coupling = precision[removed][:, is_retained]
            weight = weight[:, is_retained] - solution.T @ coupling
            correction = coupling.T @ torch.linalg.solve(precision[removed][:, removed], coupling)
            precision, retained = (
                precision[is_retained][:, is_retained] - correction,
                retained[is_retained],
            )
        yield PruningStep(retained, weight, loss_increase)


def _find_least_salient(
    weight: Tensor, precision: Tensor, fisher: Tensor, projection: OutputProjection
) -> Tensor:
    """Return the input indices of one head, or of a quarter of a block of units."""
    groups = torch.arange(len(precision), device=precision.device).view(-1, projection.group_size)
    group_precision = precision[groups[:, :, None], groups[:, None, :]]
    sensitivity = torch.einsum("dgi,dgj->gij", weight[:, groups], (fisher @ weight)[:, groups])
    saliency = torch.linalg.solve(group_precision, sensitivity).diagonal(dim1=1, dim2=2).sum(1)
    return groups[
        saliency.argsort()[: max(projection.block_size // projection.group_size // 4, 1)]
    ].flatten()


def _rebuild_network(
    network: JointNetwork, projections: list[OutputProjection], steps: list[PruningStep]
) -> JointNetwork:
    state = network.state_dict()
    for index, (projection, step) in enumerate(zip(projections, steps, strict=True)):
        output_name, input_name = (
            f"layers.{index // 2}.{name}" for name in PROJECTION_NAMES[index % 2]
        )
        linear, mean = projection.linear, projection.input_sum / projection.row_count
        weight = state[f"{output_name}.weight"] = step.weight.float()
        bias_correction = linear.weight @ mean - weight @ mean[step.kept_indices]
        state[f"{output_name}.bias"] = linear.bias + bias_correction
        for key in (f"{input_name}.weight", f"{input_name}.bias"):
            unpruned = state[key].unflatten(0, (-1, linear.in_features))
            state[key] = unpruned[:, step.kept_indices].flatten(0, 1)
    sizes = [len(step.kept_indices) for step in steps]
    config = replace(
        network.config,
        head_counts=tuple(size // network.config.head_size for size in sizes[::2]),
        intermediate_sizes=tuple(sizes[1::2]),
    )
    pruned = JointNetwork(config, dropout=network.dropout.p)
    pruned.load_state_dict(state)
    return pruned.to(network.tag_head.weight.device).eval()
