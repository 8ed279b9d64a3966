"""NLP-Titan's role model: a hierarchical network over merged role pairs, which SetFit resolves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, cast

import torch
from msgspec import field
from torch import Tensor, nn
from torch.nn import functional

from peshkar.annotations import ROLES, Role
from peshkar.models.arrays import FloatArray, IntArray
from peshkar.models.baselines.crf import TrainableCrf
from peshkar.models.baselines.encoder import Encoder
from peshkar.models.baselines.layers import AttentionPool, BiLstm, average_sequences
from peshkar.models.baselines.network import BaselineNetwork, NetworkConfig
from peshkar.models.baselines.tokens import EncoderInput
from peshkar.models.manifest import MemberSpec
from peshkar.models.words import Words

MERGED_ROLE_PAIRS = (
    (Role.ANALYSIS, Role.STA),
    (Role.PRE_RELIED, Role.PRE_NOT_RELIED),
    (Role.RLC, Role.RPC),
)
SETFIT_DIRECTORY_NAME = "setfit"


class HierarchicalNetworkConfig(NetworkConfig, frozen=True, kw_only=True):
    """The network predicts each of `merged_role_pairs` as one class, named by its first role.

    If `use_setfit` is false, a pair's probability is split in the ratio seen in training.
    """

    lstm_hidden_size: int = field(name="lstm_width")
    attention_heads: int
    attention_size: int = field(name="attention_width", default=200)
    dropout: float = 0.5
    merged_role_pairs: tuple[tuple[Role, Role], ...] = field(name="merged", default=())
    use_setfit: bool = True


class SetFit(nn.Module):
    """A sentence transformer with a logistic head that distinguishes the two roles of a pair.

    `prior` is the fraction of the pair's training sentences that have the second role.
    """

    prior: Tensor

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.hidden_size, 1)
        self.register_buffer("prior", torch.tensor(0.5))

    def embed_sentences(self, inputs: Sequence[EncoderInput]) -> Tensor:
        return functional.normalize(average_sequences(self.encoder(inputs)))

    def forward(self, inputs: Sequence[EncoderInput]) -> Tensor:
        """Return the probability (S,) of the pair's second role."""
        logits: Tensor = self.head(self.embed_sentences(inputs))
        return logits[:, 0].float().sigmoid()


class Hierarchical(BaselineNetwork):
    """A frozen encoder, a BiLSTM over tokens, attention pooling, a BiLSTM over sentences, a CRF."""

    kind, config_type, tasks = "hierarchical", HierarchicalNetworkConfig, ("roles",)
    config: HierarchicalNetworkConfig

    def __init__(self, encoder: Encoder, config: HierarchicalNetworkConfig) -> None:
        super().__init__(encoder.requires_grad_(False), config)
        second_roles = {second for _, second in config.merged_role_pairs}
        self.classes = [role for role in ROLES if role not in second_roles]
        size, head_count = config.lstm_hidden_size, config.attention_heads
        self.token_bilstm = BiLstm(encoder.hidden_size, size)
        self.pool = AttentionPool(2 * size, config.attention_size, head_count)
        self.sentence_bilstm = BiLstm(2 * size * head_count, size)
        self.dropout = nn.Dropout(config.dropout)
        self.emission_head = nn.Linear(2 * size, len(self.classes))
        self.crf, self.pair_classifiers = TrainableCrf(len(self.classes)), nn.ModuleList()

    def get_class_index(self, role: Role) -> int:
        first_roles = {second: first for first, second in self.config.merged_role_pairs}
        return self.classes.index(first_roles.get(role, role))

    def forward(self, token_vectors: Sequence[Tensor]) -> Tensor:
        """Return emissions (S, classes) for one text, from each sentence's `token_vectors`."""
        states = self.token_bilstm(self._apply_dropout(token_vectors))
        (sentences,) = self.sentence_bilstm([self.dropout(self.pool(self._apply_dropout(states)))])
        emissions: Tensor = self.emission_head(self.dropout(sentences))
        return emissions.float()

    def compute_role_probabilities(
        self, words: Words, vectors: FloatArray | None, sentences: IntArray
    ) -> Tensor:
        inputs = self.encoder.build_sentence_inputs(words, sentences, self.config.window_tokens)
        marginals = self.crf.compute_marginals(self(self.encoder(inputs)))
        probabilities = marginals[:, [self.get_class_index(role) for role in ROLES]]
        for (first, second), classifier in zip(
            self.config.merged_role_pairs, self._setfit_classifiers, strict=True
        ):
            indices = (marginals.argmax(1) == self.get_class_index(first)).nonzero()[:, 0].tolist()
            second_probability = self._predict_second_role(classifier, words, sentences, indices)
            probabilities[:, ROLES.index(first)] *= 1 - second_probability
            probabilities[:, ROLES.index(second)] *= second_probability
        return probabilities

    def save_member(self, bundle_directory: Path, name: str) -> MemberSpec:
        # All pair classifiers are fine-tuned from one encoder, so they share one configuration.
        for classifier in self._setfit_classifiers[:1]:
            classifier.encoder.save_config(bundle_directory / name / SETFIT_DIRECTORY_NAME)
        return super().save_member(bundle_directory, name)

    @classmethod
    def _create_uninitialised(cls, directory: Path, config: Any) -> Self:
        network = super()._create_uninitialised(directory, config)
        for _ in config.merged_role_pairs:
            network.pair_classifiers.append(
                SetFit(Encoder.from_config_directory(directory / SETFIT_DIRECTORY_NAME))
            )
        return network

    @property
    def _setfit_classifiers(self) -> list[SetFit]:
        return cast(list[SetFit], list(self.pair_classifiers))

    def _apply_dropout(self, sequences: Sequence[Tensor]) -> Sequence[Tensor]:
        """Apply one dropout mask to each sentence. Sampling a mask for each token is slow."""
        if not self.training:
            return sequences
        masks = self.dropout(sequences[0].new_ones(len(sequences), sequences[0].shape[1]))
        return [sequence * mask for sequence, mask in zip(sequences, masks, strict=True)]

    def _predict_second_role(
        self, classifier: SetFit, words: Words, sentences: IntArray, indices: list[int]
    ) -> Tensor:
        """Return (S,): `classifier`'s output for the sentences at `indices`, else its prior."""
        probabilities = classifier.prior.repeat(len(sentences))
        if indices and self.config.use_setfit:
            encoder = classifier.encoder
            window_tokens = min(self.config.window_tokens, encoder.max_window_tokens)
            probabilities[indices] = classifier(
                encoder.build_sentence_inputs(words, sentences[indices], window_tokens)
            )
        return probabilities
