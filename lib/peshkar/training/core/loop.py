"""The training loop that all recipes share. It is seeded and resumable."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from peshkar.errors import PeshkarError, SetupError
from peshkar.processes.signals import handle_stop_signals
from peshkar.training.core.checkpoints import TrainingState, restore_checkpoint, save_checkpoint
from peshkar.training.core.progress import ProgressLogger, log_progress
from peshkar.training.core.run import TrainingRun

# Computes one step's loss from the step index and a generator seeded for that step.
type LossFunction = Callable[[int, np.random.Generator], Tensor]


class TrainingInterruptedError(PeshkarError):
    """SIGINT or SIGTERM ended training. A checkpoint was saved first."""


@dataclass(frozen=True, kw_only=True)
class Plateau:
    """Halves the learning rates after `patience` consecutive validations without improvement.

    `compute_score` is called every `interval_steps` steps. A higher score is better.
    """

    compute_score: Callable[[], float]
    interval_steps: int
    patience: int = 5


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """AdamW's hyperparameters and learning rate schedule.

    Learning rates rise linearly over `warmup_fraction` of the steps. They then follow `plateau`
    if it is set, and otherwise decay linearly. `module_learning_rates` overrides `learning_rate`
    for direct children of the network, by attribute name.
    """

    step_count: int
    learning_rate: float
    module_learning_rates: Mapping[str, float] = field(default_factory=dict)
    warmup_fraction: float = 0.06
    weight_decay: float = 0.01
    betas: tuple[float, float] = (0.9, 0.98)
    plateau: Plateau | None = None

    def compute_learning_rate_scale(self, state: TrainingState) -> float:
        warmup_steps = math.ceil(self.warmup_fraction * self.step_count)
        if state.step < warmup_steps:
            return (state.step + 1) / warmup_steps
        if self.plateau:
            return state.learning_rate_scale
        return (self.step_count - state.step) / (self.step_count - warmup_steps)


def run_training_loop(
    network: nn.Module, compute_loss: LossFunction, schedule: Schedule, run: TrainingRun, stage: str
) -> None:
    """Train the parameters that require gradients. Leave `network` on the device, in eval mode.

    `compute_loss` runs under autocast. If it depends only on its arguments and on `network`, a
    resumed run produces the same weights as an uninterrupted one. `stage` names the checkpoint
    and must be unique within `run`. A completed stage is restored without further training.
    """
    network.to(run.torch_device).train()
    optimiser = _create_optimiser(network, schedule)
    checkpoint_path = run.state_directory / f"{stage}.safetensors"
    state = restore_checkpoint(checkpoint_path, network, optimiser)
    if state.step:
        log_progress(f"{stage}: resuming after step {state.step} of {schedule.step_count}")
    progress, saved_at = ProgressLogger(stage, schedule.step_count, state.step), time.monotonic()
    stop_event = threading.Event()
    # Stop only between steps, when the weights and the optimiser's moments are consistent.
    with handle_stop_signals(stop_event.set):
        while state.step < schedule.step_count:
            with run.enable_autocast():
                loss = compute_loss(state.step, run.seed_generators(stage, state.step))
            if not math.isfinite(loss_value := loss.item()):
                raise SetupError(
                    f"loss is {loss_value} at step {state.step + 1} of stage {stage!r}: "
                    f"lower the learning rate (learning_rate={schedule.learning_rate})"
                )
            _update_parameters(optimiser, loss, schedule.compute_learning_rate_scale(state))
            progress.record_step(loss_value)
            state = _advance_state(state, network, schedule.plateau, stage)
            is_complete = state.step == schedule.step_count
            is_save_due = time.monotonic() - saved_at >= run.save_interval_seconds
            if is_complete or is_save_due or stop_event.is_set():
                save_checkpoint(checkpoint_path, network, None if is_complete else optimiser, state)
                saved_at = time.monotonic()
            if stop_event.is_set():
                raise TrainingInterruptedError(
                    f"interrupted after step {state.step} of stage {stage!r}: "
                    "repeat the command to resume"
                )
    network.eval()


def _create_optimiser(network: nn.Module, schedule: Schedule) -> torch.optim.AdamW:
    parameter_groups = defaultdict(list)
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            rate = schedule.module_learning_rates.get(name.split(".")[0], schedule.learning_rate)
            # Biases and normalisation weights, which have one dimension, get no weight decay.
            parameter_groups[rate, schedule.weight_decay * (parameter.ndim > 1)].append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "peak_lr": rate, "weight_decay": weight_decay}
            for (rate, weight_decay), parameters in parameter_groups.items()
        ],
        betas=schedule.betas,
        eps=1e-6,
        fused=True,
    )


def _update_parameters(
    optimiser: torch.optim.AdamW, loss: Tensor, learning_rate_scale: float
) -> None:
    loss.backward()
    for group in optimiser.param_groups:
        group["lr"] = group["peak_lr"] * learning_rate_scale
    nn.utils.clip_grad_norm_(
        [parameter for group in optimiser.param_groups for parameter in group["params"]], 1.0
    )
    optimiser.step()
    optimiser.zero_grad()


def _advance_state(
    state: TrainingState, network: nn.Module, plateau: Plateau | None, stage: str
) -> TrainingState:
    state = replace(state, step=state.step + 1)
    if plateau is None or state.step % plateau.interval_steps:
        return state
    network.eval()
    with torch.no_grad():
        score = plateau.compute_score()
    network.train()
    log_progress(f"{stage}: held-out score {score:.4f}")
    if state.best_score is None or score > state.best_score:
        return replace(state, best_score=score, plateau_count=0)
    if state.plateau_count + 1 < plateau.patience:
        return replace(state, plateau_count=state.plateau_count + 1)
    return replace(state, learning_rate_scale=state.learning_rate_scale / 2, plateau_count=0)
