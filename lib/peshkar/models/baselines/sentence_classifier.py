"""TeamUnibo's role classifiers: B1 and B2 (a sentence), M0 (two BiLSTMs), M1 and M2 (context)."""

from collections.abc import Sequence
from itertools import batched

import numpy as np
import torch
from msgspec import field
from torch import Tensor, nn

from peshkar.annotations import ROLES
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.layers import BiLstm, average_sequences
from peshkar.models.baselines.network import BaselineNetwork, NetworkConfig
from peshkar.models.baselines.tokens import EncoderInput
from peshkar.models.words import Words


class SentenceNetworkConfig(NetworkConfig, frozen=True, kw_only=True):
    """A non-zero `lstm_hidden_size` adds two BiLSTMs. The second runs over `block_sentences`."""

    use_context: bool = field(name="context", default=False)
    lstm_hidden_size: int = field(name="lstm_width", default=0)
    block_sentences: int = field(name="block", default=128)


class SentenceClassifier(BaselineNetwork):
    kind, config_type, tasks = "sentence-classifier", SentenceNetworkConfig, ("roles",)
    config: SentenceNetworkConfig

    def __init__(self, encoder: Encoder, config: SentenceNetworkConfig) -> None:
        super().__init__(encoder, config)
        if lstm_size := config.lstm_hidden_size:
            self.token_bilstm = BiLstm(encoder.hidden_size, lstm_size)
            self.sentence_bilstm = BiLstm(2 * lstm_size, lstm_size)
        self.dropout = nn.Dropout(0.1)
        self.role_head = nn.Linear(2 * lstm_size or encoder.hidden_size, len(ROLES))

    def build_inputs(self, words: Words, sentences: IntArray) -> list[EncoderInput]:
        tokenizer, window_tokens = self.encoder.word_tokenizer, self.config.window_tokens
        if not self.config.use_context:
            return self.encoder.build_sentence_inputs(words, sentences, window_tokens)
        tokens = tokenizer.tokenize_words(words)
        capacity = tokenizer.get_text_capacity(window_tokens, text_count=2)
        return [
            tokenizer.build_input(*_slice_with_context(tokens.ids, start, end, capacity))
            for start, end in tokens.first_token_indices[sentences]
        ]

    def forward(self, inputs: Sequence[EncoderInput]) -> Tensor:
        """Return logits (S, 13). With BiLSTMs, `inputs` must be consecutive sentences."""
        outputs = self.encoder(inputs)
        if self.config.lstm_hidden_size:
            (sentences,) = self.sentence_bilstm([average_sequences(self.token_bilstm(outputs))])
        else:
            sentences = torch.stack(
                [vectors[self.encoder.word_tokenizer.summary_token_index] for vectors in outputs]
            )
        logits: Tensor = self.role_head(self.dropout(sentences))
        return logits

    def compute_role_probabilities(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> Tensor:
        blocks = batched(self.build_inputs(words, sentences), self.config.block_sentences)
        return torch.cat([self(block) for block in blocks]).float().softmax(1)


def _slice_with_context(
    ids: IntArray, start: int, end: int, capacity: int
) -> tuple[IntArray, IntArray]:
    """Return `ids[start:end]` and its context, with at most `capacity` tokens in total.

    Half of the context precedes the sentence, unless the text has too few tokens on one side.
    """
    context_count = max(capacity - (end - start), 0)
    left_count = min(start, max(context_count // 2, context_count - (len(ids) - end)))
    context = [ids[start - left_count : start], ids[end : end + context_count - left_count]]
    return ids[start:end][:capacity], np.concatenate(context)
