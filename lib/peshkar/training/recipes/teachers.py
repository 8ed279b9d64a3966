"""Train large teacher models, each with a different seed, as the members of one bundle."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from peshkar.annotations import ROLES
from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import Sample
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.teacher import (
    EntityTeacher,
    RoleTeacher,
    Teacher,
    TeacherNetworkConfig,
)
from peshkar.models.baselines.tokens import BaselineWindow
from peshkar.models.bundle import Bundle
from peshkar.models.manifest import MemberSpec
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.writer import write_bundle
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.augmentation import randomise_layout
from peshkar.training.data.crops import crop_example
from peshkar.training.data.examples import Example, build_examples
from peshkar.training.data.mentions import MentionReplacer
from peshkar.training.data.sampling import EpochSampler
from peshkar.training.data.snippets import SnippetSampler
from peshkar.training.joint.losses import LossWeights, compute_joint_loss
from peshkar.training.recipes.settings import TeachersConfig

# Masking some input tokens forces a teacher to use the context.
ENTITY_MASK_PROBABILITY, ROLE_MASK_PROBABILITY = 0.04, 0.1
ROLE_LABEL_SMOOTHING = 0.02
# A role's class weight is proportional to frequency ** -CLASS_WEIGHT_EXPONENT.
CLASS_WEIGHT_EXPONENT = 0.3
# About one chunk, which is the longest input at inference time.
MAX_JUDGMENT_WORDS = 6500


def run_recipe(samples: Sequence[Sample], config: TeachersConfig, run: TrainingRun) -> Bundle:
    """Train teachers for each task that `samples` are labelled for."""
    examples = build_examples(samples)
    tagged = [replace(example, sentences=None) for example in examples if example.tags]
    judgments = [replace(example, tags=None) for example in examples if example.sentences]
    entity_teacher_count = config.entity_teacher_count if tagged else 0
    role_teacher_count = config.role_teacher_count if judgments else 0
    if not entity_teacher_count and not role_teacher_count:
        raise InvalidInputError(
            f"no teacher to train: --entity-teachers is {config.entity_teacher_count} with "
            f"{len(tagged)} samples labelled for entities, and --role-teachers is "
            f"{config.role_teacher_count} with {len(judgments)} samples labelled for roles"
        )
    with run.open_output_directory(config, samples):
        replacer = MentionReplacer(samples)
        members = [
            _train_entity_teacher(f"entities-{index + 1}", tagged, replacer, config, run)
            for index in range(entity_teacher_count)
        ] + [
            _train_role_teacher(f"roles-{index + 1}", judgments, config, run)
            for index in range(role_teacher_count)
        ]
        return write_bundle(run.output_directory, members, render_model_card(config, samples, run))


def _train_entity_teacher(
    name: str,
    examples: Sequence[Example],
    replacer: MentionReplacer,
    config: TeachersConfig,
    run: TrainingRun,
) -> MemberSpec:
    teacher = _create_teacher(EntityTeacher, name, config, run)
    sampler = SnippetSampler.from_snippets(examples)
    epoch_count, order_rng = math.ceil(config.entity_epochs), run.make_generator(f"order of {name}")
    batches = [
        batch
        for _ in range(epoch_count)
        for batch in sampler.build_epoch(config.batch_words, order_rng)
    ]

    def compute_loss(step: int, rng: np.random.Generator) -> Tensor:
        batch = [
            randomise_layout(replacer.replace_mentions(example, rng), rng)
            for example in batches[step]
        ]
        vectors = _encode_masked_words(
            teacher, batch, teacher.config.window_tokens, ENTITY_MASK_PROBABILITY, rng
        )
        return compute_joint_loss(teacher, vectors, batch, LossWeights(tags=1))

    step_count = math.ceil(len(batches) * config.entity_epochs / epoch_count)
    schedule = _make_schedule(step_count, config.entity_learning_rate, config)
    run_training_loop(teacher, compute_loss, schedule, run, name)
    return teacher.save_member(run.output_directory, name)


def _train_role_teacher(
    name: str, examples: Sequence[Example], config: TeachersConfig, run: TrainingRun
) -> MemberSpec:
    teacher = _create_teacher(RoleTeacher, name, config, run)
    seed = int(run.seed_generators(f"order of {name}").integers(2**31))
    sampler = EpochSampler(_reweight_roles(examples), 1, config.role_epochs, seed)
    mean_length, max_tokens = np.mean([*map(len, examples)]), teacher.config.window_tokens

    def compute_loss(step: int, rng: np.random.Generator) -> Tensor:
        crop = crop_example(sampler.get_batch(step)[0], MAX_JUDGMENT_WORDS, rng)
        batch = [randomise_layout(crop, rng)]
        # A random window size moves the window boundaries within a judgment.
        window_tokens = int(max_tokens - 8 * rng.integers(max(max_tokens // 32, 1)))
        vectors = _encode_masked_words(teacher, batch, window_tokens, ROLE_MASK_PROBABILITY, rng)
        weights = LossWeights(tags=0, sentence_starts=3, roles=float(len(crop) / mean_length))
        return compute_joint_loss(teacher, vectors, batch, weights)

    schedule = _make_schedule(sampler.step_count, config.role_learning_rate, config)
    run_training_loop(teacher, compute_loss, schedule, run, name)
    return teacher.save_member(run.output_directory, name)


def _create_teacher(
    teacher_type: type[Teacher], name: str, config: TeachersConfig, run: TrainingRun
) -> Teacher:
    run.seed_generators(f"initial weights of {name}")
    encoder = Encoder.from_pretrained(config.encoder)
    window_tokens = encoder.resolve_window_tokens(config.window_tokens)
    return teacher_type(
        encoder,
        TeacherNetworkConfig(window_tokens=window_tokens, context_tokens=window_tokens // 16),
    )


def _make_schedule(step_count: int, encoder_rate: float, config: TeachersConfig) -> Schedule:
    return Schedule(
        step_count=step_count,
        learning_rate=config.head_learning_rate,
        module_learning_rates={"encoder": encoder_rate},
    )


def _reweight_roles(examples: Sequence[Example]) -> list[Example]:
    """Apply label smoothing to the role targets, and class weights that favour rare roles."""
    targets = [example.sentences for example in examples if example.sentences]
    role_counts = sum(target.role_probabilities.sum(0) for target in targets)
    class_weights = (1 + role_counts) ** -CLASS_WEIGHT_EXPONENT
    reweighted = []
    for example, target in zip(examples, targets, strict=True):
        weighted = target.role_probabilities * class_weights
        uniform = weighted.sum(1, keepdims=True) / len(ROLES)
        smoothed = (1 - ROLE_LABEL_SMOOTHING) * weighted + ROLE_LABEL_SMOOTHING * uniform
        reweighted.append(
            replace(
                example,
                sentences=replace(target, role_probabilities=smoothed / class_weights.min()),
            )
        )
    return reweighted


def _encode_masked_words(
    teacher: Teacher,
    examples: Sequence[Example],
    window_tokens: int,
    mask_probability: float,
    rng: np.random.Generator,
) -> Tensor:
    """Return the word vectors (W, D), after masking each token with `mask_probability`."""

    def mask_tokens(window: BaselineWindow) -> BaselineWindow:
        ids = window.encoder_input.ids.copy()
        ids[1:-1][rng.random(len(ids) - 2) < mask_probability] = (
            teacher.encoder.tokenizer.mask_token_id
        )
        return replace(window, encoder_input=replace(window.encoder_input, ids=ids))

    windows = [
        mask_tokens(window)
        for example in examples
        for window in teacher.build_windows(example.words, window_tokens, 0)
    ]
    return torch.cat(teacher.encoder.encode_words(windows))
