"""The joint network in torch, for training and GPU inference. It does not import OpenVINO.

Dimensions: B windows, L tokens, W words, S sentences, and the hidden size D.
"""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend

from peshkar.annotations import ROLES, TAGS
from peshkar.errors import InvalidInputError
from peshkar.models.joint.gate import TokenGate
from peshkar.models.joint.weights import (
    LAYER_NORM_EPSILON,
    TOKEN_TYPE_COUNT,
    EncoderConfig,
    Weights,
)
from peshkar.models.weight_keys import to_attribute_path

# cuDNN attention is excluded because each process recompiles it for each shape.
GPU_ATTENTION_BACKENDS = [
    SDPBackend.FLASH_ATTENTION,
    SDPBackend.EFFICIENT_ATTENTION,
    SDPBackend.MATH,
]
EMBEDDING_MODULES = ("token_embedding", "position_embedding", "type_embedding", "embedding_norm")
# Substitutions, applied in order, from the keys of a transformers BertModel to attribute paths.
BERT_KEY_SUBSTITUTIONS = {
    r"^bert\.": "",
    r"embeddings\.word_embeddings": "token_embedding",
    r"embeddings\.position_embeddings": "position_embedding",
    r"embeddings\.token_type_embeddings": "type_embedding",
    r"embeddings\.LayerNorm": "embedding_norm",
    r"encoder\.layer": "layers",
    r"attention\.self\.": "",
    r"attention\.output\.dense": "attention_output",
    r"attention\.output\.LayerNorm": "attention_norm",
    r"intermediate\.dense": "intermediate_projection",
    r"output\.dense": "output_projection",
    r"output\.LayerNorm": "output_norm",
    r"\.gamma$": ".weight",
    r"\.beta$": ".bias",
}


class EncoderLayer(nn.Module):
    def __init__(self, config: EncoderConfig, index: int, dropout: float) -> None:
        super().__init__()
        self.head_count, self.dropout = config.head_counts[index], nn.Dropout(dropout)
        hidden_size, attention_size = config.hidden_size, self.head_count * config.head_size
        self.qkv = nn.Linear(hidden_size, 3 * attention_size)
        self.attention_output = nn.Linear(attention_size, hidden_size)
        self.intermediate_projection = nn.Linear(hidden_size, config.intermediate_sizes[index])
        self.output_projection = nn.Linear(config.intermediate_sizes[index], hidden_size)
        self.attention_norm = nn.LayerNorm(hidden_size, LAYER_NORM_EPSILON)
        self.output_norm = nn.LayerNorm(hidden_size, LAYER_NORM_EPSILON)

    def forward(self, x: Tensor, mask: Tensor | None) -> Tensor:
        """`mask` (B, 1, 1, L) is either False on padding, or a bias for the attention scores."""
        query, key, value = (
            self.qkv(x).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        )
        attention = _attend_per_window if x.is_cpu else functional.scaled_dot_product_attention
        context = attention(query, key, value, mask).transpose(1, 2).flatten(2)
        x = self.attention_norm(x + self.dropout(self.attention_output(context)))
        feed_forward = self.output_projection(functional.gelu(self.intermediate_projection(x)))
        output: Tensor = self.output_norm(x + self.dropout(feed_forward))
        return output


class JointNetwork(nn.Module):
    """A BERT encoder, with tag and sentence-start heads on words and a role head on sentences."""

    def __init__(self, config: EncoderConfig, *, dropout: float = 0.0) -> None:
        super().__init__()
        self.config, size = config, config.hidden_size
        self.token_embedding = nn.Embedding(config.vocabulary_size, size)
        self.position_embedding = nn.Embedding(config.max_positions, size)
        self.type_embedding = nn.Embedding(TOKEN_TYPE_COUNT, size)
        self.embedding_norm = nn.LayerNorm(size, LAYER_NORM_EPSILON)
        self.layers = nn.ModuleList(
            EncoderLayer(config, index, dropout) for index in range(len(config.intermediate_sizes))
        )
        self.gate = TokenGate(config.gate, size) if config.gate else None
        self.tag_head, self.sentence_start_head = nn.Linear(size, len(TAGS)), nn.Linear(size, 1)
        self.sentence_norm, self.dropout = nn.LayerNorm(size), nn.Dropout(dropout)
        self.sentence_lstm = nn.LSTM(
            size, config.lstm_hidden_size, bidirectional=True, batch_first=True
        )
        self.role_head = nn.Linear(size + 2 * config.lstm_hidden_size, len(ROLES))

    @classmethod
    def from_member(cls, directory: Path, *, dropout: float = 0.0) -> Self:
        """Load the bundle member in `directory`, dequantising its int8 weights."""
        weights = Weights.from_directory(directory)
        network = cls(weights.config, dropout=dropout)
        network.load_state_dict(
            {name: torch.tensor(array) for name, array in weights.dequantise_tensors().items()}
        )
        return network.eval()

    @classmethod
    def from_checkpoint(cls, directory: Path, *, dropout: float = 0.0) -> Self:
        """Load a transformers BertModel from `directory`, and `heads.safetensors` if it exists."""
        bert_config = json.loads((directory / "config.json").read_bytes())
        if bert_config.get("model_type") != "bert":
            raise InvalidInputError(
                f"{directory / 'config.json'} has model_type={bert_config.get('model_type')!r}, "
                "but a joint model requires a BERT encoder (model_type='bert')"
            )
        layer_count = bert_config["num_hidden_layers"]
        config = EncoderConfig(
            vocabulary_size=bert_config["vocab_size"],
            max_positions=bert_config["max_position_embeddings"],
            hidden_size=bert_config["hidden_size"],
            head_size=bert_config["hidden_size"] // bert_config["num_attention_heads"],
            head_counts=(bert_config["num_attention_heads"],) * layer_count,
            intermediate_sizes=(bert_config["intermediate_size"],) * layer_count,
        )
        network = cls(config, dropout=dropout)
        tensors = _convert_bert_tensors(load_file(directory / "model.safetensors"), layer_count)
        if (heads_path := directory / "heads.safetensors").exists():
            tensors |= {
                to_attribute_path(key): value for key, value in load_file(heads_path).items()
            }
        network.load_state_dict(
            {name: tensors.get(name, value) for name, value in network.state_dict().items()}
        )
        return network.eval()

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor | None = None) -> Tensor:
        """Return vectors (B, L, D) for `ids` and `types` (B, L). `mask` is False on padding."""
        hidden = self.encode_lower_layers(ids, types, mask)
        if self.gate is None:
            return hidden
        mask = torch.ones_like(ids, dtype=torch.bool) if mask is None else mask
        return self.encode_upper_layers(hidden, self.gate.assign_groups(self.gate(hidden), mask))

    def encode_lower_layers(self, ids: Tensor, types: Tensor, mask: Tensor | None) -> Tensor:
        """Return vectors (B, L, D) after the layers below the gate: without a gate, all layers."""
        positions = self.position_embedding.weight[: ids.shape[1]]
        hidden: Tensor = self.dropout(
            self.embedding_norm(self.token_embedding(ids) + self.type_embedding(types) + positions)
        )
        for layer in self.layers[: self.gate.config.lower_layer_count if self.gate else None]:
            hidden = layer(hidden, None if mask is None else mask[:, None, None, :])
        return hidden

    def encode_upper_layers(self, hidden: Tensor, groups: Tensor) -> Tensor:
        """Merge `hidden` (B, L, D) by `groups` (B, L), and give each token its group's output."""
        assert self.gate is not None
        merged, biases, scales = self.gate.merge_tokens(hidden, groups)
        for layer in self.layers[self.gate.config.lower_layer_count :]:
            merged = layer(merged, biases[:, None, None, :])
        indices = groups.clamp(min=0)[..., None].expand_as(hidden)
        return (merged * scales[..., None]).gather(1, indices)

    def freeze_gate_inputs(self) -> None:
        """Freeze the layers below the gate, if there is one: its classifier was fitted to them."""
        if self.gate is not None:
            for name in EMBEDDING_MODULES:
                self.get_submodule(name).requires_grad_(False)
            self.layers[: self.gate.config.lower_layer_count].requires_grad_(False)

    def compute_role_logits(self, sentences: Tensor, sentence_counts: Sequence[int]) -> Tensor:
        """Return logits (S, 13) for mean word vectors (S, D), with `sentence_counts` per text."""
        x = self.dropout(self.sentence_norm(sentences))
        packed = nn.utils.rnn.pack_sequence(
            list(x.split(list(sentence_counts))), enforce_sorted=False
        )
        context = torch.cat(nn.utils.rnn.unpack_sequence(self.sentence_lstm(packed)[0]))
        logits: Tensor = self.role_head(torch.cat([x, self.dropout(context)], 1))
        return logits


def _attend_per_window(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """Compute attention window by window. On a CPU, torch's backward pass is many times slower."""
    bias = query.new_zeros(len(query), 1, 1, query.shape[2])
    if mask is not None:
        bias = mask.to(bias) if mask.is_floating_point() else bias.masked_fill(~mask, -torch.inf)
    scale = query.shape[3] ** -0.5
    windows = zip(query.contiguous(), key.contiguous(), value.contiguous(), bias, strict=True)
    return torch.stack(
        [torch.baddbmm(b, q, k.mT, alpha=scale).softmax(2) @ v for q, k, v, b in windows]
    )


def _convert_bert_tensors(tensors: Mapping[str, Tensor], layer_count: int) -> dict[str, Tensor]:
    state = {}
    for name, tensor in tensors.items():
        for pattern, replacement in BERT_KEY_SUBSTITUTIONS.items():
            name = re.sub(pattern, replacement, name)
        state[name] = tensor.float()
    for index in range(layer_count):
        for parameter in ("weight", "bias"):
            state[f"layers.{index}.qkv.{parameter}"] = torch.cat(
                [state[f"layers.{index}.{name}.{parameter}"] for name in ("query", "key", "value")]
            )
    if len(type_weight := state["type_embedding.weight"]) != TOKEN_TYPE_COUNT:
        state["type_embedding.weight"] = type_weight[:1].repeat(TOKEN_TYPE_COUNT, 1)
    return state
