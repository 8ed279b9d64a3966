"""Add a token gate to a joint model, and distil the ungated model into the gated one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from torch import Tensor

from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import filter_by_task, read_corpora
from peshkar.models.bundle import Bundle, open_bundle
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import GateConfig
from peshkar.models.manifest import MemberSpec
from peshkar.models.words import split_words
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.joint import write_derived_member
from peshkar.training.bundles.writer import copy_ensemble_config, write_bundle
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.progress import ProgressLogger
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.augmentation import augment_example
from peshkar.training.data.examples import Example, build_examples
from peshkar.training.data.mentions import MentionReplacer
from peshkar.training.data.snippets import SnippetSampler
from peshkar.training.joint.gating import (
    TeacherOutputs,
    add_gate,
    compute_gate_loss,
    compute_teacher_outputs,
    compute_upper_layer_loss,
)
from peshkar.training.joint.student import Student
from peshkar.training.joint.training_batch import TrainingBatch
from peshkar.training.recipes.settings import GateRecipeConfig

SNIPPET_FRACTION = 0.3
CROP_CHARACTERS = (300, 1200, 3000)
CLASSIFIER_LEARNING_RATE, CLASSIFIER_WEIGHT_DECAY = 3e-3, 0.1
BATCHES_PER_CLASSIFIER_STEP = 3
# For the gate's tables of scales and biases.
TABLE_LEARNING_RATE = 1e-3
CALIBRATION_BATCH_COUNT = 60
DATA_NOTE = (
    "It was distilled from member `{member}` of `{name}`, version {version}, whose card lists the "
    "earlier data, on crops of {count:,} judgments that were model-labelled by that member."
)


@dataclass(frozen=True)
class TextSampler:
    """Samples crops of `judgments`, and `snippets` in which some mentions are replaced."""

    judgments: Sequence[str]
    snippets: SnippetSampler
    replacer: MentionReplacer

    def sample_examples(self, word_count: int, rng: np.random.Generator) -> list[Example]:
        snippets = self.snippets.sample_examples(int(SNIPPET_FRACTION * word_count), rng)
        examples = [self.replacer.replace_mentions(snippet, rng) for snippet in snippets]
        crop_words = max(word_count - sum(map(len, examples)), word_count // 2)
        while crop_words > 0:
            examples.append(self._sample_crop(rng))
            crop_words -= max(len(examples[-1]), 1)
        return [augment_example(example, rng) for example in examples if len(example)]

    def _sample_crop(self, rng: np.random.Generator) -> Example:
        """Oversample a judgment's start and end, which hold the header and the ruling."""
        text = self.judgments[int(rng.integers(len(self.judgments)))].strip()
        length = int(rng.choice(CROP_CHARACTERS))
        max_start = max(len(text) - length, 0)
        start = int(rng.choice([0, max_start, rng.integers(max_start + 1)], p=[0.15, 0.1, 0.75]))
        if start and (sentence_end := text.find(". ", start, start + length // 2)) >= 0:
            start = sentence_end + 2
        return Example(split_words(text[start : start + length]))


def run_recipe(texts: Sequence[str], config: GateRecipeConfig, run: TrainingRun) -> Bundle:
    """Write a one-member bundle that keeps the base model's CRF and calibration."""
    base = open_bundle(config.base)
    spec = _select_member(base, config.member)
    teacher = Student.from_member(base, spec).network
    _validate_teacher(teacher, spec, config)
    samples = filter_by_task("entities", read_corpora(config.snippet_paths))
    with run.open_output_directory(config, base.version, samples, [*map(len, texts)]):
        snippets = SnippetSampler.from_snippets(build_examples(samples))
        sampler = TextSampler(texts, snippets, MentionReplacer(samples))
        gate_config = GateConfig(lower_layer_count=config.lower_layer_count)
        student = add_gate(teacher.to(run.torch_device), gate_config)
        tokenizer = WordPieceTokenizer(base.get_member_directory(spec) / spec.tokenizer)
        batches, progress = [], ProgressLogger("teacher", config.batch_count)
        for index in range(config.batch_count):
            rng = run.make_generator("texts", index)
            examples = sampler.sample_examples(config.batch_words, rng)
            with run.enable_autocast():
                batch = TrainingBatch.from_examples(examples, tokenizer, spec.window_tokens)
                batches.append(compute_teacher_outputs(student, batch))
            progress.record_step()
        _train_student(student, batches, config, run)
        windows = [window for b in batches[:CALIBRATION_BATCH_COUNT] for window in b.windows]
        member = write_derived_member(
            student, base, spec, run.output_directory / spec.name, calibration_windows=windows
        )
        note = DATA_NOTE.format(
            member=spec.name, name=base.name, version=base.version, count=len(texts)
        )
        return write_bundle(
            run.output_directory,
            [replace(member, weight=1.0, tasks=("sentences", "roles", "entities"))],
            render_model_card(config, samples, run, note),
            copy_ensemble_config(base, run.output_directory),
        )


def _select_member(base: Bundle, name: str | None) -> MemberSpec:
    members = {member.name: member for member in base.manifest.members}
    if name is not None and name not in members:
        raise InvalidInputError(
            f"--member {name!r} is not in model {base.name!r}: expected {' or '.join(members)}"
        )
    return members[name] if name else base.manifest.members[0]


def _validate_teacher(teacher: JointNetwork, spec: MemberSpec, config: GateRecipeConfig) -> None:
    if teacher.gate is not None:
        raise InvalidInputError(
            f"member {spec.name!r} of --base {config.base!r} already has a gate: "
            "use a bundle that was distilled from an encoder"
        )
    if config.lower_layer_count >= len(teacher.layers):
        raise InvalidInputError(
            f"--lower-layers must be less than the {len(teacher.layers)} layers of member "
            f"{spec.name!r}, not {config.lower_layer_count}"
        )


def _train_student(
    student: JointNetwork,
    batches: Sequence[TeacherOutputs],
    config: GateRecipeConfig,
    run: TrainingRun,
) -> None:
    gate = student.gate
    assert gate is not None

    def compute_classifier_loss(_: int, rng: np.random.Generator) -> Tensor:
        indices = rng.integers(len(batches), size=BATCHES_PER_CLASSIFIER_STEP)
        return compute_gate_loss(gate, [batches[index] for index in indices])

    def compute_layer_loss(step: int, _: np.random.Generator) -> Tensor:
        epoch, index = divmod(step, len(batches))
        order = run.make_generator("order", epoch).permutation(len(batches))
        return compute_upper_layer_loss(student, batches[order[index]])

    schedule = Schedule(
        step_count=config.gate_steps,
        learning_rate=CLASSIFIER_LEARNING_RATE,
        weight_decay=CLASSIFIER_WEIGHT_DECAY,
    )
    run_training_loop(gate, compute_classifier_loss, schedule, run, "gate")
    schedule = Schedule(
        step_count=config.steps,
        learning_rate=config.learning_rate,
        module_learning_rates={"gate": TABLE_LEARNING_RATE},
    )
    run_training_loop(student, compute_layer_loss, schedule, run, "distil")
