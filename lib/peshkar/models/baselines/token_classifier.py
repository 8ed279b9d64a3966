"""TeamUnibo's entity taggers: BM1 to BM3 (a linear head), CM1 and CM2 (BiLSTMs and a CRF)."""

from collections.abc import Sequence

import torch
from msgspec import field
from torch import Tensor, nn

from peshkar.annotations import TAGS
from peshkar.models.baselines.crf import TrainableCrf
from peshkar.models.baselines.encoder import Encoder, average_over_windows
from peshkar.models.baselines.layers import BiLstm
from peshkar.models.baselines.network import BaselineNetwork, NetworkConfig, to_float_array
from peshkar.models.baselines.tokens import BaselineWindow
from peshkar.models.member import WordScores
from peshkar.models.words import Words


class TokenNetworkConfig(NetworkConfig, frozen=True, kw_only=True):
    """A non-zero `lstm_hidden_size` adds two BiLSTM layers before the head, and a CRF after it."""

    lstm_hidden_size: int = field(name="lstm_width", default=0)


class TokenClassifier(BaselineNetwork):
    """Tags each word at its first token. The bundle's decoder applies the CRF's transitions."""

    kind, config_type, tasks = "token-classifier", TokenNetworkConfig, ("entities",)
    config: TokenNetworkConfig

    def __init__(self, encoder: Encoder, config: TokenNetworkConfig) -> None:
        super().__init__(encoder, config)
        if lstm_size := config.lstm_hidden_size:
            self.first_bilstm = BiLstm(encoder.hidden_size, lstm_size).initialise_open_gates()
            self.second_bilstm = BiLstm(2 * lstm_size, lstm_size).initialise_open_gates()
            self.lstm_dropout = nn.Dropout(0.5)
        self.crf, self.dropout = TrainableCrf(len(TAGS)) if lstm_size else None, nn.Dropout(0.1)
        self.tag_head = nn.Linear(2 * lstm_size or encoder.hidden_size, len(TAGS))

    def build_windows(self, words: Words) -> list[BaselineWindow]:
        tokenizer = self.encoder.word_tokenizer
        return tokenizer.build_windows(tokenizer.tokenize_words(words), self.config.window_tokens)

    def forward(self, windows: Sequence[BaselineWindow]) -> list[Tensor]:
        """Return emissions (W, 29) for the words of each window."""
        vectors = self.encoder.encode_words(windows)
        if self.config.lstm_hidden_size:
            vectors = self.second_bilstm(
                [self.lstm_dropout(states) for states in self.first_bilstm(vectors)]
            )
        emissions: Tensor = self.tag_head(self.dropout(torch.cat(vectors)))
        return list(
            emissions.float().split([len(window.first_token_indices) for window in windows])
        )

    def score_words(self, words: Words) -> WordScores:
        windows = self.build_windows(words)
        return WordScores(
            to_float_array(average_over_windows(self(windows), windows).log_softmax(1))
        )
