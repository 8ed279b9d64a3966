"""Teachers for distillation: a large encoder with the heads of the joint network."""

from collections.abc import Sequence

import torch
from msgspec import field
from torch import Tensor, nn

from peshkar.annotations import ROLES, TAGS
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.layers import BiLstm, average_ranges
from peshkar.models.baselines.network import BaselineNetwork, NetworkConfig, to_float_array
from peshkar.models.baselines.tokens import BaselineWindow
from peshkar.models.member import WordScores
from peshkar.models.words import Words

LSTM_HIDDEN_SIZE = 192


class TeacherNetworkConfig(NetworkConfig, frozen=True, kw_only=True):
    context_tokens: int = field(name="margin")


class Teacher(BaselineNetwork):
    """Has all three heads. A subclass trains and serves only those for its `tasks`."""

    config_type = TeacherNetworkConfig
    config: TeacherNetworkConfig

    def __init__(self, encoder: Encoder, config: TeacherNetworkConfig) -> None:
        super().__init__(encoder, config)
        size = encoder.hidden_size
        self.tag_head, self.sentence_start_head = nn.Linear(size, len(TAGS)), nn.Linear(size, 1)
        self.sentence_norm, self.dropout = nn.LayerNorm(size), nn.Dropout(0.4)
        self.sentence_lstm = BiLstm(size, LSTM_HIDDEN_SIZE)
        self.role_head = nn.Linear(size + 2 * LSTM_HIDDEN_SIZE, len(ROLES))

    def build_windows(
        self, words: Words, window_tokens: int, context_tokens: int
    ) -> list[BaselineWindow]:
        tokens = self.encoder.word_tokenizer.tokenize_words(words, encode_layout=True)
        return self.encoder.word_tokenizer.build_windows(tokens, window_tokens, context_tokens)

    def compute_role_logits(self, sentences: Tensor, sentence_counts: Sequence[int]) -> Tensor:
        """Return logits (S, 13) for mean word vectors (S, D), with `sentence_counts` per text."""
        x = self.dropout(self.sentence_norm(sentences))
        context = self.dropout(torch.cat(self.sentence_lstm(x.split(list(sentence_counts)))))
        logits: Tensor = self.role_head(torch.cat([x, context], 1))
        return logits

    def _encode_words(self, words: Words) -> Tensor:
        windows = self.build_windows(words, self.config.window_tokens, self.config.context_tokens)
        return torch.cat(self.encoder.encode_words(windows)).float()


class EntityTeacher(Teacher):
    kind, tasks = "token-classifier", ("entities",)

    def score_words(self, words: Words) -> WordScores:
        return WordScores(
            tag_emissions=to_float_array(self.tag_head(self._encode_words(words)).log_softmax(1))
        )


class RoleTeacher(Teacher):
    kind, tasks = "hierarchical", ("sentences", "roles")

    def score_words(self, words: Words) -> WordScores:
        vectors = self._encode_words(words)
        start_probabilities = self.sentence_start_head(vectors)[:, 0].sigmoid()
        return WordScores(
            sentence_start_probabilities=to_float_array(start_probabilities),
            vectors=to_float_array(vectors),
        )

    def compute_role_probabilities(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> Tensor:
        word_vectors = self._encode_words(words) if vectors is None else torch.tensor(vectors)
        means = average_ranges(word_vectors.to(self.encoder.device), sentences)
        return self.compute_role_logits(means, [len(sentences)]).softmax(1)
