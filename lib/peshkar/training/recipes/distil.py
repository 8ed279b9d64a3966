"""Train one small joint model on teacher labels and gold labels."""

from collections.abc import Sequence

import numpy as np

from peshkar.evaluation.corpus import Sample
from peshkar.models.bundle import Bundle
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.joint import write_joint_bundle
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.crops import CropSampler
from peshkar.training.data.examples import Example, build_examples
from peshkar.training.data.label_files import read_label_files
from peshkar.training.data.mentions import MentionReplacer
from peshkar.training.data.snippets import SnippetSampler
from peshkar.training.joint.student import ExampleSampler, Student, make_joint_schedule
from peshkar.training.recipes.settings import DistilConfig, RefineConfig

# In tokens. Each step uses one of these, chosen uniformly.
WINDOW_SIZES = (256, 256, 384, 512)
# The sampling weight of a judgment with gold labels. A model-labelled judgment has weight 1.
GOLD_SAMPLING_WEIGHT = 4.0
# Entities are sparse in judgments, so this fraction of each batch consists of model-labelled
# headers and sentences that contain entities.
TEACHER_SNIPPET_FRACTION = 0.35


def run_recipe(samples: Sequence[Sample], config: DistilConfig, run: TrainingRun) -> Bundle:
    teacher_examples = read_label_files(config.labels_directory)
    with run.open_output_directory(config, samples, [*map(len, teacher_examples)]):
        sample_examples = _make_sampler(samples, teacher_examples, config)
        student = Student.from_pretrained(config.encoder, config.encoder_dropout)
        student = student.prune_network(config.keep_fraction, sample_examples, run)
        window_sizes = tuple(min(size, config.window_tokens or size) for size in WINDOW_SIZES)
        schedule = make_joint_schedule(
            config.steps, config.learning_rate, config.head_learning_rate
        )
        student.train_network(sample_examples, window_sizes, schedule, run, "distil")
        return write_student_bundle(student, samples, teacher_examples, config, run)


def write_student_bundle(
    student: Student,
    samples: Sequence[Sample],
    teacher_examples: Sequence[Example],
    config: DistilConfig | RefineConfig,
    run: TrainingRun,
) -> Bundle:
    """Quantise `student` on all the text, and fit its CRF only to the gold tags in `samples`."""
    examples = build_examples(samples) + [Example(example.words) for example in teacher_examples]
    return write_joint_bundle(
        student.network,
        student.tokenizer_path,
        examples,
        run.output_directory,
        render_model_card(
            config, samples, run, f"{len(teacher_examples):,} model-labelled judgments."
        ),
    )


def _make_sampler(
    samples: Sequence[Sample], teacher_examples: Sequence[Example], config: DistilConfig
) -> ExampleSampler:
    gold_examples = build_examples(samples)
    crop_sampler = _make_crop_sampler(teacher_examples, gold_examples)
    teacher_snippets = SnippetSampler.from_judgments(teacher_examples)
    gold_snippets = SnippetSampler.from_snippets(
        [example for example in gold_examples if not example.sentences]
    )
    replacer, batch_words = MentionReplacer(samples), config.batch_words

    def sample_examples(rng: np.random.Generator) -> list[Example]:
        tagged = gold_snippets.sample_examples(int(config.snippet_fraction * batch_words), rng)
        tagged += teacher_snippets.sample_examples(int(TEACHER_SNIPPET_FRACTION * batch_words), rng)
        crops = crop_sampler.sample_examples(
            max(batch_words - sum(map(len, tagged)), batch_words // 2), rng
        )
        return crops + [replacer.replace_mentions(example, rng) for example in tagged]

    return sample_examples


def _make_crop_sampler(
    teacher_examples: Sequence[Example], gold_examples: Sequence[Example]
) -> CropSampler:
    """For a judgment that is in both lists, use the teacher example, which has all labels."""
    gold = {example.words.text: example for example in gold_examples if example.sentences}
    judgments = gold | {example.words.text: example for example in teacher_examples}
    weights = [GOLD_SAMPLING_WEIGHT if text in gold else 1.0 for text in judgments]
    return CropSampler(list(judgments.values()), weights)
