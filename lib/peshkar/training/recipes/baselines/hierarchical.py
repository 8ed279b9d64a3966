"""Train NLP-Titan's hierarchical network, and then its SetFit classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from peshkar.evaluation.corpus import Sample
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.hierarchical import (
    MERGED_ROLE_PAIRS,
    Hierarchical,
    HierarchicalNetworkConfig,
    SetFit,
)
from peshkar.models.bundle import Bundle
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.writer import write_bundle
from peshkar.training.core.loop import Plateau, Schedule, run_training_loop
from peshkar.training.core.progress import ProgressLogger
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import split_gold_sentences
from peshkar.training.data.sampling import EpochSampler, select_samples
from peshkar.training.recipes.baselines.setfit import fit_pair_classifier
from peshkar.training.recipes.settings import HierarchicalConfig


@dataclass(frozen=True)
class EncodedJudgment:
    """The frozen encoder's `token_vectors` (T, D), and the gold `class_indices` (S,)."""

    token_vectors: Tensor
    sentence_lengths: list[int]
    class_indices: Tensor

    def compute_emissions(self, network: Hierarchical) -> Tensor:
        token_vectors = self.token_vectors.to(network.encoder.device, torch.float32)
        emissions: Tensor = network(token_vectors.split(self.sentence_lengths))
        return emissions


def run_recipe(samples: Sequence[Sample], config: HierarchicalConfig, run: TrainingRun) -> Bundle:
    samples = select_samples("roles", samples, config.sample_fraction, run)
    with run.open_output_directory(config, samples):
        network = _create_network(config)
        # Load these first, so that an invalid --setfit-encoder fails before hours of training.
        classifiers = {
            role_pair: SetFit(Encoder.from_pretrained(config.setfit_encoder))
            for role_pair in network.config.merged_role_pairs
        }
        _train_network(network, _encode_judgments(network, samples, run), config, run)
        for role_pair, classifier in classifiers.items():
            fit_pair_classifier(classifier, role_pair, samples, config, run)
        network.pair_classifiers.extend(classifiers.values())
        members = [network.save_member(run.output_directory, "roles")]
        return write_bundle(run.output_directory, members, render_model_card(config, samples, run))


def _create_network(config: HierarchicalConfig) -> Hierarchical:
    encoder = Encoder.from_pretrained(config.encoder)
    return Hierarchical(
        encoder,
        HierarchicalNetworkConfig(
            window_tokens=encoder.resolve_window_tokens(config.window_tokens),
            lstm_hidden_size=config.lstm_hidden_size,
            attention_heads=config.attention_heads,
            dropout=config.dropout,
            merged_role_pairs=MERGED_ROLE_PAIRS if config.use_setfit else (),
        ),
    )


@torch.no_grad()
def _encode_judgments(
    network: Hierarchical, samples: Sequence[Sample], run: TrainingRun
) -> list[EncodedJudgment]:
    """Encode each judgment once for all epochs, which is possible because the encoder is frozen."""
    encoder = network.encoder.to(run.torch_device).eval()
    progress, judgments = ProgressLogger("encoding", len(samples)), []
    for sample in samples:
        inputs = encoder.build_sentence_inputs(
            *split_gold_sentences(sample), network.config.window_tokens
        )
        with run.enable_autocast():
            vectors = torch.cat(encoder(inputs)).to("cpu", torch.bfloat16)
        classes = torch.tensor([network.get_class_index(span.label) for span in sample.roles])
        judgments.append(EncodedJudgment(vectors, [len(item.ids) for item in inputs], classes))
        progress.record_step()
    return judgments


def _train_network(
    network: Hierarchical,
    judgments: Sequence[EncodedJudgment],
    config: HierarchicalConfig,
    run: TrainingRun,
) -> None:
    shuffled = [judgments[i] for i in run.seed_generators("held out").permutation(len(judgments))]
    held_out = shuffled[: int(config.held_out_fraction * len(judgments))]
    sampler = EpochSampler(shuffled[len(held_out) :], 1, config.epochs, run.seed)

    def compute_loss(step: int, _: np.random.Generator) -> Tensor:
        (judgment,) = sampler.get_batch(step)
        emissions = judgment.compute_emissions(network)
        return network.crf.compute_loss([emissions], [judgment.class_indices.to(emissions.device)])

    plateau = Plateau(
        compute_score=partial(_compute_micro_f1, network, held_out),
        interval_steps=sampler.steps_per_epoch,
    )
    schedule = Schedule(
        step_count=sampler.step_count,
        learning_rate=config.learning_rate,
        warmup_fraction=0,
        weight_decay=0,
        betas=(0.9, 0.999),
        plateau=plateau if held_out else None,
    )
    run_training_loop(network, compute_loss, schedule, run, "roles")


def _compute_micro_f1(network: Hierarchical, judgments: Sequence[EncodedJudgment]) -> float:
    predicted = [
        network.crf.compute_marginals(judgment.compute_emissions(network)).argmax(1).cpu()
        for judgment in judgments
    ]
    return float(
        (torch.cat(predicted) == torch.cat([judgment.class_indices for judgment in judgments]))
        .float()
        .mean()
    )
