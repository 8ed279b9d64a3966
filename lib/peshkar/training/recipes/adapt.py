"""Continue an encoder's masked language modelling on judgments."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForMaskedLM

from peshkar.errors import InvalidInputError
from peshkar.models.arrays import BoolArray, IntArray
from peshkar.models.baselines.encoder import Encoder, load_pretrained_model
from peshkar.models.words import split_words
from peshkar.training.bundles.cards import render_model_card
from peshkar.training.bundles.writer import write_model_card
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.sampling import EpochSampler
from peshkar.training.data.texts import truncate_middle
from peshkar.training.recipes.settings import AdaptConfig
from peshkar.training.recipes.tuning import set_dropout

# Fractions of a sequence's tokens. The masked tokens are a subset of the predicted tokens.
PREDICTED_FRACTION, MASKED_FRACTION = 0.235, 0.2
# Text is sampled in segments of about this many sequences, and tokenised only when sampled.
SEQUENCES_PER_SEGMENT = 4
CHARACTERS_PER_TOKEN = 4.2


def run_recipe(texts: Sequence[str], config: AdaptConfig, run: TrainingRun) -> None:
    """Write a model directory that other recipes accept as `--encoder`."""
    with run.open_output_directory(config, texts):
        model, tokenizer = load_pretrained_model(AutoModelForMaskedLM, config.encoder)
        set_dropout(model, config.encoder_dropout)
        encoder = Encoder(model.base_model, tokenizer)
        word_tokenizer = encoder.word_tokenizer
        text_tokens = word_tokenizer.get_text_capacity(
            encoder.resolve_window_tokens(config.window_tokens)
        )
        segments = _split_segments(
            [truncate_middle(text, config.max_characters) for text in texts], text_tokens
        )
        sampler = EpochSampler(
            segments, math.ceil(config.batch_size / SEQUENCES_PER_SEGMENT), config.steps, run.seed
        )

        def compute_loss(step: int, rng: np.random.Generator) -> Tensor:
            words = split_words("\n\n".join(sampler.get_batch(step)))
            token_ids = word_tokenizer.tokenize_words(words, encode_layout=True).ids
            sequences = [
                word_tokenizer.build_input(ids)
                for ids in np.resize(token_ids, (config.batch_size, text_tokens))
            ]
            target_ids = np.stack([sequence.ids for sequence in sequences])
            # Text tokens get random ranks in [0, 1). Special tokens keep rank 1 and are skipped.
            ranks, offset = np.ones(target_ids.shape), sequences[0].text_offset
            ranks[:, offset : offset + text_tokens] = (
                rng.random((len(sequences), text_tokens)).argsort(1) / text_tokens
            )
            input_ids = np.where(ranks < MASKED_FRACTION, tokenizer.mask_token_id, target_ids)
            return _compute_masked_loss(model, input_ids, target_ids, ranks < PREDICTED_FRACTION)

        run_training_loop(
            model,
            compute_loss,
            Schedule(step_count=config.steps, learning_rate=config.learning_rate),
            run,
            "adapt",
        )
        model.save_pretrained(run.output_directory)
        tokenizer.save_pretrained(run.output_directory)
        write_model_card(
            run.output_directory,
            render_model_card(config, (), run, f"{len(texts):,} unlabelled texts."),
        )


def _split_segments(texts: Sequence[str], sequence_tokens: int) -> list[str]:
    corpus = "\n\n".join(texts)
    length = int(SEQUENCES_PER_SEGMENT * sequence_tokens * CHARACTERS_PER_TOKEN)
    if len(corpus) < length:
        raise InvalidInputError(
            f"the texts in FILES have {len(corpus)} characters, but at least {length} are required"
        )
    return [corpus[start : start + length] for start in range(0, len(corpus) - length + 1, length)]


def _compute_masked_loss(
    model: Any, input_ids: IntArray, target_ids: IntArray, is_predicted: BoolArray
) -> Tensor:
    ids, mask = (torch.as_tensor(array, device=model.device) for array in (input_ids, is_predicted))
    # The vocabulary projection is the model's largest layer, so it gets only predicted tokens.
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: inputs[0][mask]):
        logits = model(input_ids=ids).logits
    return functional.cross_entropy(
        logits.float(), torch.as_tensor(target_ids[is_predicted]).to(ids)
    )
