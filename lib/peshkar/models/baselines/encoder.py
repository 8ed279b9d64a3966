"""A uniform interface to any transformers encoder and its tokenizer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.initialization import no_init_weights
from transformers.utils import logging

from peshkar.errors import InvalidInputError
from peshkar.models.arrays import IntArray
from peshkar.models.baselines.layers import map_length_groups, round_up_length
from peshkar.models.baselines.tokens import BaselineWindow, EncoderInput, WordTokenizer
from peshkar.models.words import Words

# XLNet has no length limit of its own. TeamUnibo used this one.
MAX_WINDOW_TOKENS = 1024
MIN_WINDOW_TOKENS = 16


def load_pretrained_model(auto_class: Any, name: str) -> tuple[Any, Any]:
    """Load a model with `auto_class`, and its tokenizer. `name` is a hub id or a directory."""
    logging.disable_progress_bar()
    # Otherwise every load logs the weights of the unused heads.
    logging.set_verbosity_error()
    try:
        return (
            auto_class.from_pretrained(name, dtype=torch.float32),
            AutoTokenizer.from_pretrained(name),
        )
    except (OSError, ValueError) as error:
        raise make_encoder_load_error(name, error) from error


def make_encoder_load_error(name: str, error: Exception) -> InvalidInputError:
    reason = str(error).strip().partition("\n")[0]
    return InvalidInputError(
        f"cannot load the encoder {name!r}: expected a reachable hub id or a directory ({reason})"
    )


class Encoder(nn.Module):
    """Maps each input of L tokens to vectors (L, `hidden_size`)."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        if getattr(model, "pooler", None) is not None:
            model.pooler = None
        self.model, self.tokenizer, self.word_tokenizer = model, tokenizer, WordTokenizer(tokenizer)
        self.hidden_size: int = model.config.hidden_size
        self._uses_token_types = getattr(model.config, "type_vocab_size", 0) > 1 or (
            model.config.model_type == "xlnet"
        )

    @classmethod
    def from_pretrained(cls, name: str) -> Self:
        return cls(*load_pretrained_model(AutoModel, name))

    @classmethod
    def from_config_directory(cls, directory: Path) -> Self:
        """Create an encoder with uninitialised weights from the files that `save_config` wrote."""
        config = AutoConfig.from_pretrained(directory, local_files_only=True)
        tokenizer = AutoTokenizer.from_pretrained(directory, local_files_only=True)
        with no_init_weights():
            return cls(AutoModel.from_config(config, dtype=torch.float32), tokenizer)

    def save_config(self, directory: Path) -> None:
        """Write the model's configuration and the tokenizer, but no weights, to `directory`."""
        self.model.config.save_pretrained(directory)
        self.tokenizer.save_pretrained(directory)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def max_window_tokens(self) -> int:
        max_positions: int = getattr(self.model.config, "max_position_embeddings", -1)
        if max_positions <= 0:
            return MAX_WINDOW_TOKENS
        # RoBERTa's position ids start at `padding_idx + 1`.
        embedding = getattr(getattr(self.model, "embeddings", None), "position_embeddings", None)
        padding_index = getattr(embedding, "padding_idx", None)
        return min(
            max_positions if padding_index is None else max_positions - padding_index - 1,
            MAX_WINDOW_TOKENS,
        )

    def resolve_window_tokens(self, window_tokens: int | None) -> int:
        """Validate and return `window_tokens`. If it is None, return `max_window_tokens`."""
        if window_tokens is not None and not (
            MIN_WINDOW_TOKENS <= window_tokens <= self.max_window_tokens
        ):
            raise InvalidInputError(
                f"--window must be {MIN_WINDOW_TOKENS} to {self.max_window_tokens} tokens for this "
                f"encoder, not {window_tokens}"
            )
        return window_tokens or self.max_window_tokens

    def build_sentence_inputs(
        self, words: Words, sentences: IntArray, window_tokens: int
    ) -> list[EncoderInput]:
        """Return one input for each word range in `sentences`, truncated to `window_tokens`."""
        tokens = self.word_tokenizer.tokenize_words(words)
        capacity = self.word_tokenizer.get_text_capacity(window_tokens)
        return [
            self.word_tokenizer.build_input(tokens.get_word_range_ids(*sentence)[:capacity])
            for sentence in sentences
        ]

    def forward(self, inputs: Sequence[EncoderInput]) -> list[Tensor]:
        return map_length_groups(
            [len(item.ids) for item in inputs],
            lambda group: self._encode_batch([inputs[index] for index in group]),
            self.device,
        )

    def encode_words(self, windows: Sequence[BaselineWindow]) -> list[Tensor]:
        """Return, for each window, the vector of the first token of each word that it scores."""
        outputs = self([window.encoder_input for window in windows])
        return [
            vectors[window.first_token_indices.tolist()]
            for vectors, window in zip(outputs, windows, strict=True)
        ]

    def _encode_batch(self, inputs: Sequence[EncoderInput]) -> Sequence[Tensor]:
        # XLNet's tokenizer pads on the left only to keep its summary token last. This method strips
        # the padding from its results, so padding on the right is equivalent for every encoder.
        lengths = [len(item.ids) for item in inputs]
        is_token = (
            np.arange(min(round_up_length(max(lengths)), self.max_window_tokens)) < np.c_[lengths]
        )

        def pad_rows(rows: Sequence[IntArray], padding_value: int) -> Tensor:
            batch = np.full(is_token.shape, padding_value)
            batch[is_token] = np.concatenate(rows)
            return torch.as_tensor(batch, device=self.device)

        mask = torch.as_tensor(is_token, device=self.device)
        arguments = {
            "input_ids": pad_rows([item.ids for item in inputs], self.tokenizer.pad_token_id or 0)
        }
        if self._uses_token_types:
            arguments["token_type_ids"] = pad_rows([item.types for item in inputs], 0)
        hidden: Tensor = self.model(**arguments, attention_mask=mask.long()).last_hidden_state
        return list(hidden[mask].split(lengths))


def average_over_windows(values: Sequence[Tensor], windows: Sequence[BaselineWindow]) -> Tensor:
    """Return, for each word of a text, the mean (W, D) of `values` over the windows with it."""
    rows = torch.cat(list(values)).float()
    word_indices = np.concatenate([np.r_[window.word_slice] for window in windows])
    counts = torch.as_tensor(np.bincount(word_indices)).to(rows)
    sums = rows.new_zeros(len(counts), rows.shape[1])
    return (
        sums.index_add(0, torch.as_tensor(word_indices, device=rows.device), rows) / counts[:, None]
    )
