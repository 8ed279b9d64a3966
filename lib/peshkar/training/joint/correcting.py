"""Teach a joint network a set of corrections, and hold all its other outputs where they are.

A frozen copy of the network supplies every target except the corrected ones. Labels that the
network already predicts therefore produce no gradient, and a few judgments cannot shift its priors.

Dimensions: L tokens, W words, S sentences, and the hidden size D.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from peshkar.annotations import TAGS
from peshkar.models.baselines.layers import average_ranges
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.windows import build_windows
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.augmentation import augment_example
from peshkar.training.data.corrections import CorrectionSampler
from peshkar.training.data.examples import Example, concatenate_tags
from peshkar.training.joint.gating import build_gate_targets
from peshkar.training.joint.losses import (
    LossWeights,
    compute_role_divergence,
    compute_word_logits,
)
from peshkar.training.joint.training_batch import TrainingBatch

# A corrected target has this much of the gold label. Reaching 1 would take a far larger update.
GOLD_LABEL_WEIGHT = 0.9
# However few they are, the corrected rows of a batch have at least this fraction of its weight.
MIN_CORRECTION_LOSS_FRACTION = 0.05
GATE_STEP_COUNT, GATE_LEARNING_RATE, GATE_BATCH_TOKENS = 300, 2e-3, 1024
GATE_CROP_BATCHES = 16
# A corrected token's gate logit is raised to this much above the threshold.
GATE_LOGIT_MARGIN = 2.0
ROLE_MODULES = ("sentence_norm", "sentence_lstm", "role_head")
MAX_ROLE_TEXTS_PER_STEP = 4
# A step of the role head costs a tenth of one of the encoder.
ROLE_STEP_FACTOR = 2
# Added to the logit of each role that the files confirm, so that a near tie does not flip.
CONFIRMED_ROLE_MARGIN = 0.5
# The role head is also held in place on this many synthetic sequences of sentence vectors a step.
SYNTHETIC_TEXT_COUNT, SYNTHETIC_SENTENCE_COUNT = 16, 32


@dataclass(frozen=True)
class CorrectionTrainer:
    """`examples` come from `extract_corrections`. `name` prefixes the names of the stages."""

    network: JointNetwork
    tokenizer: WordPieceTokenizer
    window_tokens: int
    context_tokens: int
    examples: Sequence[Example]
    batch_words: int
    learning_rate: float
    head_learning_rate: float
    run: TrainingRun
    name: str

    def train_network(self, step_count: int) -> None:
        """Train only the modules that a correction concerns."""
        original = deepcopy(self.network.to(self.run.torch_device)).requires_grad_(False)
        # cuDNN computes an LSTM's gradients only in training mode.
        original.sentence_lstm.train()
        if len(self._sampler.positions):
            self._train_gate()
            self._train_encoder(original, step_count)
        if any(e.sentences and e.sentences.role_probabilities.any() for e in self.examples):
            self._train_role_head(original, step_count)

    @cached_property
    def _sampler(self) -> CorrectionSampler:
        return CorrectionSampler(self.examples)

    def _build_batch(self, examples: Sequence[Example]) -> TrainingBatch:
        return TrainingBatch.from_examples(examples, self.tokenizer, self.window_tokens)

    def _train_gate(self) -> None:
        """Make the gate keep each corrected token single: a merged one cannot have its own tag."""
        if (gate := self.network.gate) is None:
            return
        # The gate must keep a corrected token wherever in a window it lies.
        rng, device = self.run.make_generator(f"{self.name}-gate crops"), self.run.torch_device
        crops = self._sampler.sample_examples(GATE_CROP_BATCHES * self.batch_words, rng)
        batch = self._build_batch([*self.examples, *(augment_example(crop, rng) for crop in crops)])
        tags, starts = _build_word_targets(batch.examples, torch.device("cpu"))
        word_counts = [len(window.first_token_indices) for window in batch.windows]
        in_entity, is_start = tags[:, 1:].sum(1).split(word_counts), starts[:, 1].split(word_counts)
        is_required = torch.cat(list(map(build_gate_targets, batch.windows, in_entity, is_start)))
        with torch.no_grad():
            hidden = torch.cat(batch.encode_tokens(self.network.encode_lower_layers, device))
            logits = gate(hidden)
        thresholds = [gate.config.entity_logit_threshold, gate.config.start_logit_threshold]
        minimum = logits.new_tensor(thresholds) + GATE_LOGIT_MARGIN
        is_raised = (is_required.to(device) > 0) & (logits < minimum)
        raised_tokens = is_raised.any(1).nonzero()[:, 0].cpu().numpy()
        if not len(raised_tokens):
            return
        targets = torch.where(is_raised, minimum, logits)

        def compute_loss(_: int, rng: np.random.Generator) -> Tensor:
            indices = np.append(
                rng.integers(len(hidden), size=GATE_BATCH_TOKENS),
                rng.choice(raised_tokens, GATE_BATCH_TOKENS // 16),
            )
            return functional.mse_loss(gate(hidden[indices]).float(), targets[indices])

        schedule = Schedule(step_count=GATE_STEP_COUNT, learning_rate=GATE_LEARNING_RATE)
        run_training_loop(gate, compute_loss, schedule, self.run, f"{self.name}-gate")

    def _train_encoder(self, original: JointNetwork, step_count: int) -> None:
        network, weights = self.network, LossWeights()
        # A small set has few tokens. Updating only their embeddings would misalign the others.
        for name in ("token_embedding", *ROLE_MODULES):
            network.get_submodule(name).requires_grad_(False)
        network.freeze_gate_inputs()
        # Both networks merge the same tokens, so that their vectors are comparable.
        if network.gate and original.gate:
            original.gate.load_state_dict(network.gate.state_dict())

        def compute_loss(_: int, rng: np.random.Generator) -> Tensor:
            crops = self._sampler.sample_examples(self.batch_words, rng)
            batch = self._build_batch([augment_example(crop, rng) for crop in crops])
            vectors, targets = (batch.encode_words(model).float() for model in (network, original))
            with torch.autocast(vectors.device.type, enabled=False):
                gold = _build_word_targets(batch.examples, vectors.device)
                tag_loss, start_loss = map(
                    _compute_correction_loss,
                    compute_word_logits(network, vectors),
                    compute_word_logits(original, targets),
                    gold,
                )
                role_loss = compute_role_divergence(original, vectors, targets, [*map(len, crops)])
                is_unchanged = sum(labels.sum(1, keepdim=True) for labels in gold) == 0
                vector_loss = ((vectors - targets) * is_unchanged).square().mean()
            return (
                weights.tags * tag_loss
                + weights.sentence_starts * start_loss
                + weights.roles * role_loss
                + weights.vectors * vector_loss
            )

        schedule = Schedule(
            step_count=step_count,
            learning_rate=self.learning_rate,
            weight_decay=0,
        )
        run_training_loop(network, compute_loss, schedule, self.run, f"{self.name}-encoder")

    def _train_role_head(self, original: JointNetwork, step_count: int) -> None:
        """Train on complete texts, whose sentence vectors are computed once."""
        network, sentences, gold = self.network, [], []
        for example in self.examples:
            if example.sentences:
                # With the windows of inference, the head is fitted to the vectors that it will get.
                windows = build_windows(
                    example.words,
                    self.tokenizer,
                    window_tokens=self.window_tokens,
                    context_tokens=self.context_tokens,
                )
                with torch.no_grad():
                    batch = TrainingBatch([example], windows, self.window_tokens)
                    vectors = batch.encode_words(network)
                sentences.append(average_ranges(vectors, example.sentences.word_ranges))
                gold.append(torch.as_tensor(example.sentences.role_probabilities).to(vectors))
        all_sentences = torch.cat(sentences)
        head = torch.nn.ModuleList(map(network.get_submodule, ROLE_MODULES)).requires_grad_(True)

        def compute_loss(_: int, rng: np.random.Generator) -> Tensor:
            indices = rng.permutation(len(sentences))[:MAX_ROLE_TEXTS_PER_STEP]
            texts = [sentences[i] for i in indices] + _synthesise_texts(all_sentences, rng)
            inputs, counts = torch.cat(texts), [*map(len, texts)]
            labels = torch.cat([gold[i] for i in indices])
            with torch.autocast(inputs.device.type, enabled=False):
                with torch.no_grad():
                    original_logits = original.compute_role_logits(inputs, counts)
                confirmed_roles = original_logits[: len(labels)].argmax(1)
                original_logits[range(len(labels)), confirmed_roles] += CONFIRMED_ROLE_MARGIN
                return _compute_correction_loss(
                    network.compute_role_logits(inputs, counts),
                    original_logits,
                    functional.pad(labels, (0, 0, 0, len(inputs) - len(labels))),
                )

        rate = self.head_learning_rate
        step_count *= ROLE_STEP_FACTOR
        schedule = Schedule(step_count=step_count, learning_rate=rate, weight_decay=0)
        run_training_loop(head, compute_loss, schedule, self.run, f"{self.name}-roles")


def _build_word_targets(examples: Sequence[Example], device: torch.device) -> tuple[Tensor, Tensor]:
    """Return one-hot tags (W, 29) and sentence starts (W, 2). Uncorrected rows are all 0."""
    targets = concatenate_tags(examples)
    tags = np.eye(len(TAGS), dtype=np.float32)[targets.ids[:, 0]] * targets.probabilities[:, :1]
    starts = np.concatenate(
        [
            # The first word of a crop is marked as a start, whether or not it is a correction.
            np.append(np.nan, example.sentences.start_probabilities[1:])
            if example.sentences
            else np.full(len(example), np.nan)
            for example in examples
        ]
    )
    starts = np.nan_to_num(np.stack([1 - starts, starts], 1)).astype(np.float32)
    return torch.as_tensor(tags, device=device), torch.as_tensor(starts, device=device)


def _compute_correction_loss(logits: Tensor, original_logits: Tensor, gold: Tensor) -> Tensor:
    """Return the divergence from the original probabilities, mixed with non-zero rows of `gold`."""
    is_corrected = gold.sum(1)
    weights = GOLD_LABEL_WEIGHT * is_corrected[:, None]
    targets = weights * gold + (1 - weights) * original_logits.softmax(1)
    divergences = functional.kl_div(logits.log_softmax(1), targets, reduction="none").sum(1)
    boost = (MIN_CORRECTION_LOSS_FRACTION / is_corrected.mean().clamp(min=1e-6)).clamp(min=1)
    return (divergences * (1 + (boost - 1) * is_corrected)).mean()


def _synthesise_texts(sentences: Tensor, rng: np.random.Generator) -> list[Tensor]:
    """Return sequences of vectors around `sentences` (S, D), in directions that they do not span.

    A few judgments have too few sentences to constrain the role head on other text.
    """
    shape = SYNTHETIC_TEXT_COUNT, SYNTHETIC_SENTENCE_COUNT
    runs = (rng.integers(len(sentences), size=(shape[0], 1)) + np.arange(shape[1])) % len(sentences)
    partners = sentences[rng.integers(len(sentences), size=(shape[0], 1))]
    mixing = torch.as_tensor(rng.uniform(0.2, 0.6, (shape[0], 1, 1))).to(sentences)
    vectors = sentences[runs].lerp(partners, mixing)
    return list(vectors + torch.randn_like(vectors) * sentences.std(0, correction=0))
