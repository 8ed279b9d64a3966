"""Measure re-creations of other systems, with random weights, in judgments per second.

They omit tokenising and decoding, which favours them. The published systems are timed on a
sample of the sentences, on all cores. The tuned baseline processes every judgment.
"""

from functools import cache
from random import Random

import numpy as np
import torch
from torch import nn
from transformers import BertConfig, BertModel, RobertaConfig, RobertaModel, XLNetConfig, XLNetModel

from benchmarks import inputs
from benchmarks.timing import CORE_COUNT, measure_rate, measure_seconds
from peshkar.models.bundle import open_bundle
from peshkar.models.joint.cpu import CompiledGraph
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.graph import build_encoder_graph
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import EncoderConfig
from peshkar.models.joint.windows import Window
from peshkar.models.words import split_words
from peshkar.training.postprocessing.quantise import quantise_network

BERT_BASE = EncoderConfig(
    vocabulary_size=30_522,
    max_positions=512,
    hidden_size=768,
    head_size=64,
    head_counts=(12,) * 12,
    intermediate_sizes=(3072,) * 12,
)
WINDOW_TOKENS, CONTEXT_TOKENS = 256, 24
SAMPLE_SIZE, BATCH_SIZE = 48, 8


@cache
def _load_tokenizer():
    bundle = open_bundle("fast")
    return WordPieceTokenizer(
        bundle.get_member_directory(bundle.manifest.members[0]) / "tokenizer.json"
    )


def _count_tokens(text):
    return len(_load_tokenizer()(split_words(text)).ids)


@cache
def _build_tuned_encoders():
    rng, token_types = np.random.default_rng(0), np.zeros(WINDOW_TOKENS, np.int32)
    window = Window(
        rng.integers(1000, 30_000, WINDOW_TOKENS, np.int32), token_types, np.arange(WINDOW_TOKENS)
    )
    graphs = [
        build_encoder_graph(quantise_network(JointNetwork(BERT_BASE), [window])) for _ in range(2)
    ]
    return window, [CompiledGraph(graph, threads=CORE_COUNT) for graph in graphs]


def measure_tuned_baseline(texts):
    """Time two BERT-base encoders in int8, with peshkar's own runtime, graph and threading."""
    window, encoders = _build_tuned_encoders()
    encoder_inputs = (
        window.ids[None],
        window.types[None],
        window.first_token_indices.astype(np.int32),
        np.int32([WINDOW_TOKENS]),
    )
    stride = WINDOW_TOKENS - 2 - 2 * CONTEXT_TOKENS
    window_counts = [
        max(-(-(_count_tokens(text) - 2 * CONTEXT_TOKENS) // stride), 1) for text in texts
    ]
    encoder_calls = [
        encoder for count in window_counts for encoder in encoders for _ in range(count)
    ]
    measure_rate(lambda encoder: encoder(*encoder_inputs), encoders * 2 * CORE_COUNT, CORE_COUNT)
    return (
        measure_rate(lambda encoder: encoder(*encoder_inputs), encoder_calls, CORE_COUNT)
        * len(texts)
        / len(encoder_calls)
    )


def _get_sentence_lengths():
    spans = [(sample.text, span) for sample in inputs.load_dev_samples() for span in sample.roles]
    return [min(_count_tokens(text[span.start : span.end]) + 2, 512) for text, span in spans]


@torch.no_grad()
def _estimate_seconds(encoder, lengths, lstm=None):
    """Estimate the time to encode inputs of `lengths` from a sample that is batched by length."""

    def encode_batch(batch):
        hidden = encoder(input_ids=torch.full((len(batch), max(batch)), 999)).last_hidden_state
        return lstm(hidden) if lstm else hidden

    encoder.eval()
    sample = sorted(Random(0).sample(lengths, SAMPLE_SIZE))
    batches = [sample[start : start + BATCH_SIZE] for start in range(0, len(sample), BATCH_SIZE)]
    encode_batch(batches[0][:1])
    # Batching the full set by length needs almost no padding, so the estimate excludes padding.
    padded_token_count = sum(len(batch) * max(batch) for batch in batches)
    return (
        measure_seconds(lambda: list(map(encode_batch, batches)))
        / padded_token_count
        * sum(lengths)
    )


def measure_published_systems():
    lengths, judgment_count = _get_sentence_lengths(), len(inputs.get_dev_texts())
    bert, roberta = BertModel(BertConfig()), RobertaModel(RobertaConfig())
    xlnet = XLNetModel(XLNetConfig(d_model=768, n_layer=12, n_head=12, d_inner=3072))
    sentence_lstm, tag_lstm = (
        nn.LSTM(768, hidden_size, batch_first=True, bidirectional=True)
        for hidden_size in (758, 384)
    )
    splitter_window_lengths = [128] * sum(
        -(-_count_tokens(text) // 96) for text in inputs.get_dev_texts()
    )
    seconds_by_system = {
        "TeamUnibo": _estimate_seconds(bert, [512] * len(lengths))
        + _estimate_seconds(xlnet, lengths, tag_lstm),
        "opennyai": _estimate_seconds(roberta, splitter_window_lengths)
        + _estimate_seconds(roberta, lengths)
        + _estimate_seconds(bert, [128] * len(lengths), sentence_lstm),
        "NLP-Titan (roles only)": _estimate_seconds(bert, lengths, sentence_lstm),
    }
    return {name: judgment_count / seconds for name, seconds in seconds_by_system.items()}
