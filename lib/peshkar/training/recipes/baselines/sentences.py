"""Train TeamUnibo's role classifiers."""

from collections.abc import Sequence
from itertools import batched, chain

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peshkar.annotations import ROLES
from peshkar.evaluation.corpus import Sample
from peshkar.models.baselines.sentence_classifier import SentenceClassifier, SentenceNetworkConfig
from peshkar.models.baselines.tokens import EncoderInput
from peshkar.models.bundle import Bundle
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.writer import write_bundle
from peshkar.training.core.loop import run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import split_gold_sentences
from peshkar.training.data.sampling import EpochSampler, select_samples
from peshkar.training.recipes.settings import (
    ContextAwareConfig,
    SentenceBilstmConfig,
    SingleSentenceConfig,
)
from peshkar.training.recipes.tuning import load_encoder, make_tuning_schedule

# A sentence's encoder input and the index of its gold role.
type LabelledInput = tuple[EncoderInput, int]


def run_recipe(samples: Sequence[Sample], config: SingleSentenceConfig, run: TrainingRun) -> Bundle:
    samples = select_samples("roles", samples, config.sample_fraction, run)
    with run.open_output_directory(config, samples):
        network = _create_network(config)
        sampler = _make_sampler([_build_inputs(network, sample) for sample in samples], config, run)

        def compute_loss(step: int, _: np.random.Generator) -> Tensor:
            inputs, role_indices = zip(*chain.from_iterable(sampler.get_batch(step)), strict=True)
            logits = network(inputs).float()
            targets = torch.tensor(role_indices, device=logits.device)
            return functional.cross_entropy(logits, targets, label_smoothing=config.label_smoothing)

        schedule = make_tuning_schedule(config, sampler.step_count)
        run_training_loop(network, compute_loss, schedule, run, "roles")
        members = [network.save_member(run.output_directory, "roles")]
        return write_bundle(run.output_directory, members, render_model_card(config, samples, run))


def _create_network(config: SingleSentenceConfig) -> SentenceClassifier:
    encoder = load_encoder(config)
    return SentenceClassifier(
        encoder,
        SentenceNetworkConfig(
            window_tokens=encoder.resolve_window_tokens(config.window_tokens),
            use_context=isinstance(config, ContextAwareConfig),
            lstm_hidden_size=config.lstm_hidden_size
            if isinstance(config, SentenceBilstmConfig)
            else 0,
            block_sentences=config.batch_size,
        ),
    )


def _build_inputs(network: SentenceClassifier, sample: Sample) -> list[LabelledInput]:
    inputs = network.build_inputs(*split_gold_sentences(sample))
    return list(zip(inputs, (ROLES.index(span.label) for span in sample.roles), strict=True))


def _make_sampler(
    judgments: Sequence[list[LabelledInput]], config: SingleSentenceConfig, run: TrainingRun
) -> EpochSampler[tuple[LabelledInput, ...]]:
    """Sample blocks of consecutive sentences: a full batch for the BiLSTM, otherwise one."""
    block_size = config.batch_size if isinstance(config, SentenceBilstmConfig) else 1
    blocks = [block for judgment in judgments for block in batched(judgment, block_size)]
    lengths = [len(block[0][0].ids) for block in blocks] if config.sort_batches else None
    return EpochSampler(blocks, config.batch_size // block_size, config.epochs, run.seed, lengths)
