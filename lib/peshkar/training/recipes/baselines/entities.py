"""Train TeamUnibo's entity taggers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peshkar.evaluation.corpus import Sample
from peshkar.models.baselines.token_classifier import TokenClassifier, TokenNetworkConfig
from peshkar.models.bundle import CRF_FILENAME, Bundle
from peshkar.models.manifest import EnsembleConfig
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.writer import write_bundle
from peshkar.training.core.checkpoints import save_tensors
from peshkar.training.core.loop import run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import build_examples
from peshkar.training.data.sampling import EpochSampler, select_samples
from peshkar.training.recipes.settings import BilstmCrfConfig, TokenClassifierConfig
from peshkar.training.recipes.tuning import load_encoder, make_tuning_schedule


def run_recipe(
    samples: Sequence[Sample], config: TokenClassifierConfig, run: TrainingRun
) -> Bundle:
    samples = select_samples("entities", samples, config.sample_fraction, run)
    with run.open_output_directory(config, samples):
        network = _create_network(config)
        items = [
            (window, torch.tensor(example.tags.ids[window.word_slice, 0], dtype=torch.long))
            for example in build_examples(samples)
            if example.tags
            for window in network.build_windows(example.words)
        ]
        lengths = (
            [len(window.encoder_input.ids) for window, _ in items] if config.sort_batches else None
        )
        sampler = EpochSampler(items, config.batch_size, config.epochs, run.seed, lengths)

        def compute_loss(step: int, _: np.random.Generator) -> Tensor:
            batch = sampler.get_batch(step)
            emissions = network([window for window, _ in batch])
            targets = [tag_ids.to(network.encoder.device) for _, tag_ids in batch]
            if network.crf:
                return network.crf.compute_loss(emissions, targets)
            return functional.cross_entropy(torch.cat(emissions), torch.cat(targets))

        schedule = make_tuning_schedule(config, sampler.step_count)
        run_training_loop(network, compute_loss, schedule, run, "entities")
        if network.crf:
            save_tensors(run.output_directory / CRF_FILENAME, network.crf.get_transition_scores())
        return write_bundle(
            run.output_directory,
            [network.save_member(run.output_directory, "entities")],
            render_model_card(config, samples, run),
            EnsembleConfig(crf=CRF_FILENAME if network.crf else None),
        )


def _create_network(config: TokenClassifierConfig) -> TokenClassifier:
    encoder = load_encoder(config)
    return TokenClassifier(
        encoder,
        TokenNetworkConfig(
            window_tokens=encoder.resolve_window_tokens(config.window_tokens),
            lstm_hidden_size=config.lstm_hidden_size if isinstance(config, BilstmCrfConfig) else 0,
        ),
    )
