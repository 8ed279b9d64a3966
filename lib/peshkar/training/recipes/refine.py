"""Optionally prune a joint model, and train it for a few more steps."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peshkar.evaluation.corpus import Sample
from peshkar.models.bundle import Bundle
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.training.bundles.joint import WINDOW_TOKENS
from peshkar.training.core.loop import run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.augmentation import augment_example
from peshkar.training.data.crops import CropSampler
from peshkar.training.data.examples import Example, TagTargets, build_examples
from peshkar.training.data.label_files import read_label_files
from peshkar.training.data.mentions import MentionReplacer
from peshkar.training.data.snippets import SnippetSampler
from peshkar.training.joint.losses import LossWeights, compute_joint_loss
from peshkar.training.joint.student import HEAD_MODULES, Student, make_joint_schedule
from peshkar.training.joint.training_batch import TrainingBatch
from peshkar.training.recipes.distil import write_student_bundle
from peshkar.training.recipes.settings import RefineConfig

# A short run needs a higher rate of synthetic mentions than a long one.
SYNTHETIC_SCALE = 3


@dataclass(frozen=True)
class RefineSampler:
    """Samples model-labelled judgments, snippets of them, and snippets of the entity corpus."""

    judgments: CropSampler
    teacher_snippets: SnippetSampler
    gold_snippets: SnippetSampler
    replacer: MentionReplacer
    config: RefineConfig

    def sample_real(self, rng: np.random.Generator) -> list[Example]:
        """Return examples without synthetic mentions."""
        crops = self.judgments.sample_examples(
            self.config.batch_words - 3 * self._words_per_source, rng
        )
        teacher_snippets = self._sample_snippets(self.teacher_snippets, 0, rng)
        gold_snippets = self._sample_snippets(self.gold_snippets, 0, rng)
        # Drop the gold tags: the model was trained on them, and repeating them lowers its score.
        return crops + teacher_snippets + [Example(example.words) for example in gold_snippets]

    def sample_synthetic(self, rng: np.random.Generator) -> list[Example]:
        """Return model-labelled snippets with synthetic mentions."""
        return self._sample_snippets(self.teacher_snippets, SYNTHETIC_SCALE, rng)

    def _sample_snippets(
        self, sampler: SnippetSampler, synthetic_scale: float, rng: np.random.Generator
    ) -> list[Example]:
        return [
            self.replacer.replace_mentions(example, rng, synthetic_scale)
            for example in sampler.sample_examples(self._words_per_source, rng)
        ]

    @property
    def _words_per_source(self) -> int:
        """The word count of each of the three groups of snippets in a batch."""
        return int(self.config.snippet_fraction * self.config.batch_words / 3)


def run_recipe(samples: Sequence[Sample], config: RefineConfig, run: TrainingRun) -> Bundle:
    teacher_examples = read_label_files(config.labels_directory)
    with run.open_output_directory(config, samples, [*map(len, teacher_examples)]):
        sampler = RefineSampler(
            CropSampler(teacher_examples),
            SnippetSampler.from_judgments(teacher_examples),
            SnippetSampler.from_snippets(
                [example for example in build_examples(samples) if not example.sentences]
            ),
            MentionReplacer(samples),
            config,
        )
        student = _refine_student(Student.from_pretrained(config.encoder, 0.0), sampler, run)
        return write_student_bundle(student, samples, teacher_examples, config, run)


def _refine_student(student: Student, sampler: RefineSampler, run: TrainingRun) -> Student:
    original, config = deepcopy(student.network).to(run.torch_device), sampler.config
    tokenizer = WordPieceTokenizer(student.tokenizer_path)
    window_tokens = min(WINDOW_TOKENS, original.config.max_positions)
    network = student.prune_network(config.keep_fraction, sampler.sample_real, run).network
    # A short run sees few tokens. Updating only their embeddings would misalign the others.
    network.token_embedding.requires_grad_(False)
    network.freeze_gate_inputs()

    def compute_loss(_: int, rng: np.random.Generator) -> Tensor:
        real, synthetic = (
            [augment_example(example, rng) for example in sample_examples(rng)]
            for sample_examples in (sampler.sample_real, sampler.sample_synthetic)
        )
        vectors = TrainingBatch.from_examples(
            real + synthetic, tokenizer, window_tokens
        ).encode_words(network)
        with torch.no_grad():
            target_vectors = (
                TrainingBatch.from_examples(real, tokenizer, window_tokens)
                .encode_words(original)
                .float()
            )
            original_tags = original.tag_head(target_vectors).float().softmax(1).cpu()
        real = [
            replace(example, tags=example.tags or TagTargets.from_probabilities(tags.numpy()))
            for example, tags in zip(real, original_tags.split([*map(len, real)]), strict=True)
        ]
        vector_loss = functional.mse_loss(vectors[: len(target_vectors)].float(), target_vectors)
        label_loss = compute_joint_loss(network, vectors, real + synthetic, LossWeights())
        return label_loss + LossWeights().vectors * vector_loss

    schedule = make_joint_schedule(config.steps, config.learning_rate, config.learning_rate)
    run_training_loop(network, compute_loss, schedule, run, "refine")
    # Restore the original heads. They saw far more text, and the word vectors have barely moved.
    for name in chain.from_iterable(HEAD_MODULES.values()):
        network.get_submodule(name).load_state_dict(original.get_submodule(name).state_dict())
    return replace(student, network=network)
