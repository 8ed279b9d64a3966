"""Fine-tune a bundle of joint members on a small labelled set, and keep what it already knows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from peshkar.evaluation.corpus import Sample, read_corpora
from peshkar.evaluation.measure import evaluate_annotator
from peshkar.inference.annotator import SentenceAnnotator
from peshkar.models.bundle import Bundle, open_bundle
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.manifest import MemberSpec
from peshkar.models.words import split_words
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.joint import write_derived_member
from peshkar.training.bundles.writer import copy_ensemble_config, write_bundle
from peshkar.training.core.progress import log_progress
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.corrections import CorrectionSampler, extract_corrections
from peshkar.training.data.examples import Example
from peshkar.training.joint.correcting import CorrectionTrainer
from peshkar.training.joint.student import Student
from peshkar.training.recipes.settings import FinetuneConfig

BASE_MODEL_NOTE = (
    "It was fine-tuned from `{name}`, version {version}, whose card lists the earlier data. It was "
    "trained on the labels that differ from that model's predictions."
)


def run_recipe(samples: Sequence[Sample], config: FinetuneConfig, run: TrainingRun) -> Bundle:
    """Train on the labels of `samples` that the base model gets wrong, and log scores.

    The result keeps the base model's member weights, window sizes, CRF, balance and calibration.
    """
    base, validation_samples = open_bundle(config.base), read_corpora(config.validation_paths)
    students = [Student.from_member(base, spec) for spec in base.manifest.members]
    samples = [sample for sample in samples if len(split_words(sample.text))]
    with run.open_output_directory(config, base.version, samples):
        base_annotator = _open_annotator(base, run)
        examples = [extract_corrections(sample, base_annotator) for sample in samples]
        log_progress(f"Labels that differ from `{base.name}`: {_describe_corrections(examples)}")
        total_words = config.epochs * sum(map(len, examples))
        members: list[MemberSpec] = []
        step_count = max(math.ceil(total_words / config.batch_words), config.min_steps)
        for spec, student in zip(base.manifest.members, students, strict=True):
            name, network = f"member-{len(members) + 1}", student.network
            tokenizer = WordPieceTokenizer(student.tokenizer_path)
            CorrectionTrainer(
                network,
                tokenizer,
                spec.window_tokens,
                spec.context_tokens,
                examples,
                config.batch_words,
                config.learning_rate,
                config.head_learning_rate,
                run,
                name,
            ).train_network(step_count)
            members.append(write_derived_member(network, base, spec, run.output_directory / name))
        note = BASE_MODEL_NOTE.format(name=base.name, version=base.version)
        card = render_model_card(config, samples, run, note)
        ensemble = copy_ensemble_config(base, run.output_directory)
        bundle = write_bundle(run.output_directory, members, card, ensemble)
    annotator = _open_annotator(bundle, run)
    remaining = [extract_corrections(sample, annotator) for sample in samples]
    log_progress(f"Labels that still differ: {_describe_corrections(remaining)}")
    _log_scores(base_annotator, annotator, {"training": samples, "validation": validation_samples})
    if not validation_samples:
        log_progress("To score other judgments as well, pass labelled files to --validation.")
    return bundle


def _open_annotator(bundle: Bundle, run: TrainingRun) -> SentenceAnnotator:
    return SentenceAnnotator(bundle.directory, device=run.device, threads=torch.get_num_threads())


def _describe_corrections(examples: Sequence[Example]) -> str:
    entity_count = len(CorrectionSampler([replace(e, sentences=None) for e in examples]).positions)
    role_count = sum(e.sentences.role_probabilities.any(1).sum() for e in examples if e.sentences)
    return f"{entity_count} entities and {role_count} roles"


def _log_scores(
    before: SentenceAnnotator,
    after: SentenceAnnotator,
    samples_by_split: Mapping[str, Sequence[Sample]],
) -> None:
    for split, samples in samples_by_split.items():
        if not samples:
            continue
        old, new = (evaluate_annotator(annotator, samples) for annotator in (before, after))
        rows = []
        if old.entities and new.entities:
            rows.append(("entity F1", old.entities.f1, new.entities.f1))
        if old.roles and new.roles:
            rows.append(("role micro F1", old.roles.micro, new.roles.micro))
            rows.append(("role macro F1", old.roles.macro, new.roles.macro))
        for metric, old_score, new_score in rows:
            log_progress(f"{split} {metric}: {old_score:.1f} before, {new_score:.1f} after")
