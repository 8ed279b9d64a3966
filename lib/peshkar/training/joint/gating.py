"""The losses that train a token gate, and that distil an ungated network into a gated one.

The gated student shares the teacher's lower layers and heads, which are frozen. So the teacher's
outputs are computed once and cached, and a step runs only the layers above the gate.

Dimensions: L tokens, W words, and the hidden size D.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional

from peshkar.models.baselines.layers import map_length_groups, pad_sequences
from peshkar.models.joint.gate import TokenGate
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import GateConfig
from peshkar.models.joint.windows import Window
from peshkar.training.joint.losses import compute_distillation_loss
from peshkar.training.joint.training_batch import TrainingBatch

GATE_INPUT_DROPOUT = 0.1


@dataclass(frozen=True)
class TeacherOutputs:
    """The teacher's outputs for one batch, in float16 on the CPU.

    For each of `windows`, `hidden` (L, D) is the gate's input and `gate_targets` (L, 2) are its
    target probabilities. `vectors` (W, D) are final, for texts with `word_counts` words each.
    """

    windows: Sequence[Window]
    hidden: Sequence[Tensor]
    gate_targets: Sequence[Tensor]
    vectors: Tensor
    word_counts: Sequence[int]


def add_gate(teacher: JointNetwork, config: GateConfig) -> JointNetwork:
    """Copy `teacher` with an untrained gate. Only the gate and the layers above are trainable."""
    student = JointNetwork(replace(teacher.config, gate=config))
    student.load_state_dict(teacher.state_dict(), strict=False)
    student.requires_grad_(False)
    student.get_submodule("gate").requires_grad_(True)
    student.layers[config.lower_layer_count :].requires_grad_(True)
    return student.to(teacher.tag_head.weight.device).eval()


@torch.no_grad()
def compute_teacher_outputs(student: JointNetwork, batch: TrainingBatch) -> TeacherOutputs:
    """Run `student`, whose layers must still be the teacher's, without merging any tokens."""
    assert student.gate is not None
    upper_layers = student.layers[student.gate.config.lower_layer_count :]

    def encode(ids: Tensor, types: Tensor, mask: Tensor) -> Tensor:
        hidden = lower = student.encode_lower_layers(ids, types, mask)
        for layer in upper_layers:
            hidden = layer(hidden, mask[:, None, None, :])
        return torch.stack([lower, hidden], 2).float()

    hidden, targets, vectors = [], [], []
    outputs = batch.encode_tokens(encode, student.tag_head.weight.device)
    for window, output in zip(batch.windows, outputs, strict=True):
        words = output[torch.as_tensor(window.first_token_indices), 1]
        in_entity = 1 - student.tag_head(words).float().softmax(1)[:, 0]
        is_start = student.sentence_start_head(words).float()[:, 0].sigmoid()
        hidden.append(output[:, 0].to("cpu", torch.float16))
        targets.append(build_gate_targets(window, in_entity.cpu(), is_start.cpu()).half())
        vectors.append(words.to("cpu", torch.float16))
    word_counts = [len(example) for example in batch.examples]
    return TeacherOutputs(batch.windows, hidden, targets, torch.cat(vectors), word_counts)


def build_gate_targets(window: Window, in_entity: Tensor, is_start: Tensor) -> Tensor:
    """Spread two probabilities (W,) over tokens (L, 2). `window` must have no context tokens.

    All tokens of a word are in its entity, but only the first starts a sentence.
    """
    targets, first_tokens = torch.zeros(len(window.ids), 2), window.first_token_indices
    positions = np.arange(first_tokens[0], len(window.ids) - 1)
    targets[positions, 0] = in_entity[first_tokens.searchsorted(positions, "right") - 1]
    targets[first_tokens, 1] = is_start
    return targets


def compute_gate_loss(gate: TokenGate, batches: Sequence[TeacherOutputs]) -> Tensor:
    weight = gate.hidden.weight
    hidden = torch.cat([tensor for batch in batches for tensor in batch.hidden]).to(weight)
    targets = torch.cat([tensor for batch in batches for tensor in batch.gate_targets]).to(weight)
    logits = gate(functional.dropout(hidden, GATE_INPUT_DROPOUT, gate.training))
    return functional.binary_cross_entropy_with_logits(logits.float(), targets)


def compute_upper_layer_loss(student: JointNetwork, batch: TeacherOutputs) -> Tensor:
    gate, weight = student.gate, student.tag_head.weight
    assert gate is not None
    hidden, mask = pad_sequences([tensor.to(weight) for tensor in batch.hidden])
    with torch.no_grad():
        groups = gate.assign_groups(gate(hidden), mask)

    def encode_group(indices: Sequence[int]) -> list[Tensor]:
        tokens = student.encode_upper_layers(hidden[list(indices)], groups[list(indices)])
        return [
            tokens[row, batch.windows[index].first_token_indices]
            for row, index in enumerate(indices)
        ]

    group_counts = (groups.amax(1) + 1).tolist()
    vectors = torch.cat(map_length_groups(group_counts, encode_group, weight.device))
    return compute_distillation_loss(student, vectors, batch.vectors.to(weight), batch.word_counts)
