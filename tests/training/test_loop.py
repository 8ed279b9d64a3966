"""The training loop: seeding, interruption, checkpoints and schedules."""

import os
import signal
from dataclasses import replace
from pathlib import Path

import msgspec
import pytest
import torch
from safetensors import safe_open
from torch import nn

from peshkar.errors import InvalidInputError, SetupError
from peshkar.training.core.loop import (
    Plateau,
    Schedule,
    TrainingInterruptedError,
    run_training_loop,
)
from peshkar.training.core.prefetch import BatchPrefetcher
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.sampling import EpochSampler
from peshkar.training.recipes.settings import RefineConfig

SCHEDULE = Schedule(step_count=12, learning_rate=0.05, module_learning_rates={"0": 0.01})


def train_weights(run, *, on_step=lambda step: None):
    run.seed_generators("initial weights")
    network = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.3), nn.Linear(8, 1))

    def compute_loss(step, rng):
        on_step(step)
        inputs = torch.tensor(rng.normal(size=(4, 3)), dtype=torch.float32)
        return (network(inputs)[:, 0] - inputs.sum(1)).square().mean()

    run_training_loop(network, compute_loss, SCHEDULE, run, "stage")
    return nn.utils.parameters_to_vector(network.parameters())


@pytest.fixture
def run(tmp_path):
    return TrainingRun(tmp_path / "run", device="cpu")


@pytest.fixture
def expected_weights(run, tmp_path):
    """The weights after an uninterrupted run."""
    return train_weights(replace(run, output_directory=tmp_path / "uninterrupted"))


def test_weights_are_determined_by_seed(run, expected_weights, tmp_path):
    other_run = replace(run, output_directory=tmp_path / "other", seed=1)
    assert torch.equal(train_weights(run), expected_weights)
    assert not torch.equal(train_weights(other_run), expected_weights)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_run_resumed_after_signal_matches_uninterrupted_run(run, expected_weights, signal_number):
    original_handler, steps = signal.getsignal(signal_number), []
    with pytest.raises(TrainingInterruptedError, match="after step 5 "):
        train_weights(run, on_step=lambda step: step == 4 and os.kill(os.getpid(), signal_number))
    assert signal.getsignal(signal_number) == original_handler
    assert torch.equal(train_weights(run, on_step=steps.append), expected_weights)
    assert steps == list(range(5, 12))


def test_run_resumes_from_last_checkpoint_after_crash(run, expected_weights):
    steps = []
    with pytest.raises(ZeroDivisionError):
        train_weights(replace(run, save_interval_seconds=0), on_step=lambda step: 1 / (step - 7))
    assert torch.equal(train_weights(run, on_step=steps.append), expected_weights)
    assert steps[0] == 7


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_prefetcher_builds_each_batch_from_its_step_generator(run, device, monkeypatch):
    monkeypatch.setattr(TrainingRun, "torch_device", torch.device(device))
    prefetcher = BatchPrefetcher(lambda rng: (rng.random(), os.getpid()), 9, run, "a")
    rng_state = torch.get_rng_state()
    values, pids = zip(*(prefetcher[step] for step in range(4, 9)), strict=True)
    assert list(values) == [run.make_generator("a", step).random() for step in range(4, 9)]
    assert (os.getpid() in pids) == (device == "cpu")
    assert torch.equal(torch.get_rng_state(), rng_state)


def test_completed_stage_is_restored_without_training(run):
    steps = []
    assert torch.equal(train_weights(run), train_weights(run, on_step=steps.append))
    assert not steps


def test_checkpoint_metadata_keeps_stored_keys(run):
    train_weights(run)
    with safe_open(run.state_directory / "stage.safetensors", "pt") as file:
        assert file.metadata() == {"position": '{"step":12,"scale":1.0,"best":null,"stale":0}'}


def test_config_is_hashed_with_external_names_in_stored_order():
    config = RefineConfig(labels_directory=Path("labels"))
    assert msgspec.json.encode(config, enc_hook=str, order="deterministic") == (
        b'{"labels":"labels","encoder":"fast","keep":1.0,"steps":110,"batch_words":1200,'
        b'"snippet_share":0.5,"learning_rate":0.00002}'
    )


def test_pickled_checkpoint_is_rejected_as_corrupt(run):
    run.state_directory.mkdir(parents=True)
    torch.save({"step": 3}, run.state_directory / "stage.safetensors")
    with pytest.raises(SetupError, match=r"stage\.safetensors is corrupt"):
        train_weights(run)


def test_nan_loss_raises_setup_error(run):
    network = nn.Linear(1, 1)
    with pytest.raises(SetupError, match=r"loss is nan at step 1 .*learning_rate=0\.05"):
        run_training_loop(
            network, lambda *_: network.bias.sum() * torch.nan, SCHEDULE, run, "stage"
        )


def test_progress_log_includes_step_and_loss(run, capsys):
    train_weights(run)
    assert "stage: 12/12, loss " in capsys.readouterr().err


def test_plateau_halves_learning_rate_without_improvement(run):
    network, biases = nn.Linear(1, 1), []

    def compute_loss(*_):
        biases.append(network.bias.item())
        return network.bias.sum()

    plateau = Plateau(compute_score=lambda: 0.5, interval_steps=1, patience=2)
    schedule = Schedule(step_count=7, learning_rate=1, warmup_fraction=0, plateau=plateau)
    run_training_loop(network, compute_loss, schedule, run, "stage")
    # With a constant gradient, Adam's update equals the learning rate.
    updates = -torch.tensor(biases).diff()
    assert updates.tolist() == pytest.approx([1, 1, 1, 0.5, 0.5, 0.25], abs=1e-3)


@pytest.mark.parametrize("lengths", [None, [index * 7 % 23 for index in range(23)]])
def test_epoch_sampler_yields_each_item_once_per_epoch_in_new_order(lengths):
    sampler = EpochSampler(range(23), 5, 2.5, seed=0, lengths=lengths)
    first_epoch, second_epoch = (
        [item for step in range(start, start + 5) for item in sampler.get_batch(step)]
        for start in (0, 5)
    )
    assert sorted(first_epoch) == sorted(second_epoch) == list(range(23))
    assert first_epoch != second_epoch
    assert sampler.step_count == 13


def test_output_directory_with_unrelated_file_is_rejected_and_unchanged(run):
    run.output_directory.mkdir()
    (run.output_directory / "notes.txt").write_text("unrelated")
    with pytest.raises(InvalidInputError, match="not empty"), run.open_output_directory("config"):
        pass
    assert [path.name for path in run.output_directory.iterdir()] == ["notes.txt"]


def test_unfinished_run_resumes_only_with_same_inputs(run):
    with pytest.raises(KeyError), run.open_output_directory("config that fails before any step"):
        raise KeyError
    with pytest.raises(KeyError), run.open_output_directory("config"):
        train_weights(run)
        raise KeyError
    with (
        pytest.raises(InvalidInputError, match="different settings or data"),
        run.open_output_directory("other config"),
    ):
        pass
    with run.open_output_directory("config"):
        assert (run.state_directory / "stage.safetensors").exists()
    assert not run.state_directory.exists()


def test_missing_device_raises_setup_error(run):
    with pytest.raises(SetupError, match="cuda:99"):
        train_weights(replace(run, device="cuda:99"))
