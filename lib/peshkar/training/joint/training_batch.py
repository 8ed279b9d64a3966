"""Run a joint network's encoder on a batch of examples, with gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from peshkar.models.baselines.layers import map_length_groups, round_up_length
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.windows import Window, build_windows, stack_windows
from peshkar.training.data.examples import Example


@dataclass(frozen=True)
class TrainingBatch:
    """The examples of one step, tokenised into `windows` of up to `window_tokens` tokens."""

    examples: Sequence[Example]
    windows: Sequence[Window]
    window_tokens: int

    @classmethod
    def from_examples(
        cls, examples: Sequence[Example], tokenizer: WordPieceTokenizer, window_tokens: int
    ) -> Self:
        windows = [
            window
            for example in examples
            for window in build_windows(
                example.words, tokenizer, window_tokens=window_tokens, context_tokens=0
            )
        ]
        return cls(examples, windows, window_tokens)

    def encode_words(self, network: JointNetwork) -> Tensor:
        """Return the vectors (W, D) of all words in `examples`."""
        outputs = self.encode_tokens(network, network.tag_head.weight.device)
        indices = [window.first_token_indices for window in self.windows]
        offsets = np.cumsum([0, *map(len, outputs[:-1])])
        return torch.cat(outputs)[np.concatenate(list(map(np.add, indices, offsets)))]

    def encode_tokens(
        self, encode: Callable[[Tensor, Tensor, Tensor], Tensor], device: torch.device
    ) -> list[Tensor]:
        """Return each window's unpadded rows (L, ...) of `encode(ids, types, mask)`."""

        def encode_group(window_indices: Sequence[int]) -> Sequence[Tensor]:
            windows = [self.windows[index] for index in window_indices]
            lengths = [len(window.ids) for window in windows]
            arrays = stack_windows(windows, min(round_up_length(max(lengths)), self.window_tokens))
            ids, types, mask = (torch.as_tensor(array, device=device) for array in arrays[:3])
            return list(encode(ids, types, mask)[mask].split(lengths))

        return map_length_groups([len(window.ids) for window in self.windows], encode_group, device)
