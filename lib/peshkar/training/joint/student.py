"""Load, prune and train a joint network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
from huggingface_hub import snapshot_download
from torch import Tensor

from peshkar.errors import InvalidInputError
from peshkar.models.baselines.encoder import make_encoder_load_error
from peshkar.models.bundle import BUILTIN_MODELS, MANIFEST_FILENAME, Bundle, open_bundle
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.manifest import MemberSpec
from peshkar.training.bundles.joint import ENCODER_FILENAMES, WINDOW_TOKENS
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.prefetch import BatchPrefetcher
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.augmentation import augment_example
from peshkar.training.data.examples import Example
from peshkar.training.joint.losses import LossWeights, compute_joint_loss
from peshkar.training.joint.training_batch import TrainingBatch
from peshkar.training.postprocessing.prune import prune_network

# Samples the examples of one step.
type ExampleSampler = Callable[[np.random.Generator], list[Example]]
PRUNING_BATCH_COUNT = 40
# The attributes of JointNetwork that are specific to each task.
HEAD_MODULES = {
    "entities": ("tag_head",),
    "roles": ("sentence_start_head", "sentence_norm", "sentence_lstm", "role_head"),
}


@dataclass(frozen=True)
class Student:
    """A trainable joint network and its tokenizer file."""

    network: JointNetwork
    tokenizer_path: Path

    @classmethod
    def from_member(cls, bundle: Bundle, member: MemberSpec, dropout: float = 0.0) -> Self:
        if member.kind != "joint":
            raise InvalidInputError(
                f"member {member.name!r} of model {bundle.name!r} has kind={member.kind!r}, but "
                f"only kind='joint' can be trained further: use {' or '.join(BUILTIN_MODELS)}, "
                "or a bundle from distil or finetune"
            )
        directory = bundle.get_member_directory(member)
        return cls(
            JointNetwork.from_member(directory, dropout=dropout), directory / member.tokenizer
        )

    @classmethod
    def from_pretrained(cls, name: str, dropout: float) -> Self:
        """Load a BERT encoder by hub id or directory, or the first member of a bundle."""
        if name in BUILTIN_MODELS or (Path(name) / MANIFEST_FILENAME).exists():
            bundle = open_bundle(name)
            return cls.from_member(bundle, bundle.manifest.members[0], dropout)
        directory = Path(name) if Path(name).is_dir() else _download_encoder(name)
        if missing := [file for file in ENCODER_FILENAMES if not (directory / file).exists()]:
            raise InvalidInputError(f"--encoder {name!r} lacks {', '.join(missing)}")
        return cls(
            JointNetwork.from_checkpoint(directory, dropout=dropout), directory / "tokenizer.json"
        )

    def prune_network(
        self, keep_fraction: float, sample_examples: ExampleSampler, run: TrainingRun
    ) -> Self:
        """Return a student that needs about `keep_fraction` of this one's computation."""
        if keep_fraction == 1:
            return self
        network = self.network.to(run.torch_device)
        build_batch = self._make_batch_builder(sample_examples, (WINDOW_TOKENS,))
        # cuDNN computes an LSTM's gradients only in training mode.
        network.sentence_lstm.train()

        def compute_loss(batch_index: int) -> Tensor:
            with run.enable_autocast():
                return self._compute_loss(build_batch(run.seed_generators("prune", batch_index)))

        pruned = prune_network(
            network, compute_loss, batch_count=PRUNING_BATCH_COUNT, keep_fraction=keep_fraction
        )
        return replace(self, network=pruned)

    def train_network(
        self,
        sample_examples: ExampleSampler,
        window_sizes: tuple[int, ...],
        schedule: Schedule,
        run: TrainingRun,
        stage: str,
    ) -> None:
        """Train on augmented examples. Each step uses a random one of `window_sizes`, in tokens."""
        self.network.freeze_gate_inputs()
        build_batch = self._make_batch_builder(sample_examples, window_sizes)
        batches = BatchPrefetcher(build_batch, schedule.step_count, run, stage)
        run_training_loop(
            self.network, lambda step, _: self._compute_loss(batches[step]), schedule, run, stage
        )

    def _make_batch_builder(
        self, sample_examples: ExampleSampler, window_sizes: tuple[int, ...]
    ) -> Callable[[np.random.Generator], TrainingBatch]:
        tokenizer = WordPieceTokenizer(self.tokenizer_path)

        def build_batch(rng: np.random.Generator) -> TrainingBatch:
            examples = [augment_example(example, rng) for example in sample_examples(rng)]
            window_tokens = min(int(rng.choice(window_sizes)), self.network.config.max_positions)
            return TrainingBatch.from_examples(examples, tokenizer, window_tokens)

        return build_batch

    def _compute_loss(self, batch: TrainingBatch) -> Tensor:
        return compute_joint_loss(
            self.network, batch.encode_words(self.network), batch.examples, LossWeights()
        )


def make_joint_schedule(
    step_count: int, learning_rate: float, head_learning_rate: float
) -> Schedule:
    """Use `head_learning_rate` for the heads, and `learning_rate` for all the rest."""
    rates = dict.fromkeys(chain(*HEAD_MODULES.values()), head_learning_rate)
    return Schedule(step_count=step_count, learning_rate=learning_rate, module_learning_rates=rates)


def _download_encoder(name: str) -> Path:
    try:
        return Path(snapshot_download(name, allow_patterns=list(ENCODER_FILENAMES)))
    except (OSError, ValueError) as error:
        raise make_encoder_load_error(name, error) from error
