"""Build the joint network as OpenVINO graphs, directly from its int8 weights.

Activations have the shape (tokens, channels), the layout for which OpenVINO fuses most operations.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from peshkar.models.joint.weights import LAYER_NORM_EPSILON, Weights

# Importing OpenVINO starts its telemetry client, unless that module cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
import openvino.opset13 as op  # noqa: E402

Node = Any
# One Core for each process. A Core's CPU plugin installs its own signal stack, so destroying Cores
# out of order leaves a freed stack installed, and the next signal crashes the process.
_CORE = openvino.Core()
# OpenVINO reports BF16 even if its kernels are limited to an instruction set without it.
_MAX_ISA = os.environ.get("ONEDNN_MAX_CPU_ISA", os.environ.get("DNNL_MAX_CPU_ISA", "")).upper()
_CAPABILITIES = _CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
_HAS_BFLOAT16 = "BF16" in _CAPABILITIES and not _MAX_ISA.startswith(("SSE", "AVX2"))
# On x86 without AVX-512, OpenVINO's int8 matrix product is slower than float32. A 1 by 1
# convolution gives the same sums in half the time. The names depend on numpy's version.
_SIMD = np.show_config(mode="dicts")["SIMD Extensions"]
_ISAS = {*_SIMD.get("baseline", ()), *_SIMD.get("found", ())}
_HAS_AVX512 = bool(_ISAS & {"X86_V4", "AVX512F"}) and not _MAX_ISA.startswith(("SSE", "AVX2"))
_USE_CONVOLUTION = bool(_ISAS & {"X86_V3", "AVX2"}) and not _HAS_AVX512
# The limit applies to each operation type. Attention caches 60 kB for each combination of unpadded
# window length and head count. This covers 256 lengths for six layers with different head counts.
_MAX_CACHED_KERNELS = 6 * 256


def compile_graph(graph: Any, *, force_float32: bool = False) -> Any:
    """Compile `graph` to run in the calling thread.

    Operations that are not int8 use bfloat16 if the processor supports it, unless `force_float32`.
    """
    settings = {
        # With streams, OpenVINO starts threads, and waits for them forever in a forked process.
        "NUM_STREAMS": 0,
        "INFERENCE_NUM_THREADS": 1,
        "INFERENCE_PRECISION_HINT": "bf16" if _HAS_BFLOAT16 and not force_float32 else "f32",
        # With pinning, all processes would use the same first cores.
        "ENABLE_CPU_PINNING": False,
        "CPU_RUNTIME_CACHE_CAPACITY": _MAX_CACHED_KERNELS,
        "ENABLE_HYPER_THREADING": True,
    }
    return _CORE.compile_model(graph, "CPU", settings)


def build_encoder_graph(weights: Weights) -> Any:
    """Build the graph that outputs word vectors (W, D).

    Its inputs are ids (B, L), types (B, L), first-token indices (W,) into the B * L tokens, and the
    unpadded window length (1,).
    """
    ids, types = (op.parameter([-1, -1], np.int32) for _ in range(2))
    first_token_indices, length = op.parameter([-1], np.int32), op.parameter([1], np.int32)
    batch_shape, layer_count = op.shape_of(ids, "i32"), len(weights.config.head_counts)
    x = _embed_tokens(weights, ids, types, batch_shape)
    for index in range(layer_count):
        context = _apply_attention(weights, index, x, batch_shape, length=length)
        if index == layer_count - 1:
            # After the last attention, only the first token of each scored word is needed.
            x, context = (_gather_rows(node, first_token_indices) for node in (x, context))
        x = _finish_layer(weights, index, x, context)
    return openvino.Model([x], [ids, types, first_token_indices, length])


def build_lower_graph(weights: Weights) -> Any:
    """Build a gated encoder's graph that outputs vectors (B * L, D) and gate logits (B * L, 2).

    Its inputs are ids (B, L), types (B, L) and attention biases (B, L), which mask the padding.
    """
    assert weights.config.gate
    ids, types = (op.parameter([-1, -1], np.int32) for _ in range(2))
    biases, batch_shape = op.parameter([-1, -1], np.float32), op.shape_of(ids, "i32")
    x = _embed_tokens(weights, ids, types, batch_shape)
    for index in range(weights.config.gate.lower_layer_count):
        context = _apply_attention(weights, index, x, batch_shape, biases=biases)
        x = _finish_layer(weights, index, x, context)
    # Integer sums are exact, so the batch's shape cannot move a logit across a threshold.
    logits = _apply_int8_pair(weights, "gate.hidden", "gate.output", x, op.relu)
    return openvino.Model([x, logits], [ids, types, biases])


def build_upper_graph(weights: Weights) -> Any:
    """Build the layers above the gate, on group vectors (B * G, D) and attention biases (B, G)."""
    assert weights.config.gate
    vectors = op.parameter([-1, weights.config.hidden_size], np.float32)
    biases = op.parameter([-1, -1], np.float32)
    x, batch_shape = vectors, op.shape_of(biases, "i32")
    for index in range(weights.config.gate.lower_layer_count, len(weights.config.head_counts)):
        context = _apply_attention(weights, index, x, batch_shape, biases=biases)
        x = _finish_layer(weights, index, x, context)
    return openvino.Model([x], [vectors, biases])


def build_word_head_graph(weights: Weights) -> Any:
    """Build the graph from vectors (W, D) to emissions (W, 29) and start probabilities (W, 1)."""
    x = op.parameter([-1, weights.config.hidden_size], np.float32)
    emissions = op.log_softmax(_apply_float_linear(weights, "tag_head", x), 1)
    return openvino.Model(
        [emissions, op.sigmoid(_apply_float_linear(weights, "sentence_start_head", x))], [x]
    )


def build_role_head_graph(weights: Weights) -> Any:
    """Build the graph from one text's sentence vectors (S, D) to role probabilities (S, 13).

    Padding rows may follow the sentences. The second input (S,) is a permutation that reverses the
    sentences and not the padding, so that both LSTM directions process the padding last.
    """
    sentences = op.parameter([-1, weights.config.hidden_size], np.float32)
    reverse_indices = op.parameter([-1], np.int32)
    x = _apply_norm(weights, "sentence_norm", sentences, epsilon=1e-5)
    forward = _apply_lstm(weights, "l0", x)
    backward = _gather_rows(
        _apply_lstm(weights, "l0_reverse", _gather_rows(x, reverse_indices)), reverse_indices
    )
    logits = _apply_float_linear(weights, "role_head", op.concat([x, forward, backward], 1))
    return openvino.Model([op.softmax(logits, 1)], [sentences, reverse_indices])


def _apply_lstm(weights: Weights, direction: str, x: Node) -> Node:
    hidden_size = weights.config.lstm_hidden_size

    def reorder_gates(name: str) -> Any:
        # The gate order is i, f, g, o in torch, and f, i, g, o in OpenVINO.
        order = np.arange(4 * hidden_size).reshape(4, -1)[[1, 0, 2, 3]].ravel()
        return weights[f"sentence_lstm.{name}_{direction}"][None, order]

    initial_state = _to_float_node(np.zeros((1, 1, hidden_size)))
    states = op.lstm_sequence(
        op.unsqueeze(x, _to_int_node(0)),
        initial_state,
        initial_state,
        _gather_rows(op.shape_of(x, "i32"), _to_int_node([0])),
        _to_float_node(reorder_gates("weight_ih")),
        _to_float_node(reorder_gates("weight_hh")),
        _to_float_node(reorder_gates("bias_ih") + reorder_gates("bias_hh")),
        hidden_size,
        "forward",
    ).output(0)
    return op.reshape(states, _to_int_node([-1, hidden_size]), False)


def _embed_tokens(weights: Weights, ids: Node, types: Node, batch_shape: Node) -> Node:
    x = op.convert(_gather_rows(op.constant(weights["token_embedding.weight"]), ids), np.float32)
    x = op.multiply(x, _gather_rows(_to_float_node(weights["token_embedding.scale"][:, None]), ids))
    x = op.add(x, _gather_rows(_to_float_node(weights["type_embedding.weight"]), types))
    positions = op.range(
        _to_int_node(0), _gather_rows(batch_shape, _to_int_node(1)), _to_int_node(1), "i32"
    )
    x = op.add(x, _gather_rows(_to_float_node(weights["position_embedding.weight"]), positions))
    x = op.reshape(x, _to_int_node([-1, weights.config.hidden_size]), False)
    return _apply_norm(weights, "embedding_norm", x)


def _finish_layer(weights: Weights, index: int, x: Node, context: Node) -> Node:
    """Apply the part of layer `index` that follows the attention's `context`."""
    layer = f"layers.{index}"
    x = op.add(x, _apply_int8_linear(weights, f"{layer}.attention_output", context))
    x = _apply_norm(weights, f"{layer}.attention_norm", x)
    x = op.add(x, _apply_feed_forward(weights, layer, x))
    return _apply_norm(weights, f"{layer}.output_norm", x)


def _apply_attention(
    weights: Weights,
    index: int,
    x: Node,
    batch_shape: Node,
    *,
    length: Node = None,
    biases: Node = None,
) -> Node:
    """Attend to the first `length` (1,) tokens, or to all with `biases` (B, L) added."""
    name, head_count = f"layers.{index}.qkv", weights.config.head_counts[index]
    head_size, quantised = weights.config.head_size, _quantise_input(weights, name, x)
    size = head_count * head_size
    shape = op.concat([batch_shape, _to_int_node([head_count, head_size])], 0)
    query, key, value = (
        op.reshape(
            _from_product_layout(
                _multiply_weights(weights, name, quantised, slice(start, start + size), gain)
            ),
            shape,
            False,
        )
        for start, gain in ((0, head_size**-0.5), (size, 1), (2 * size, 1))
    )
    if length is not None:
        # Slice the padding off. A mask would be 5% slower, and would change the rounding.
        key, value = (
            op.slice(node, _to_int_node([0]), length, _to_int_node([1]), _to_int_node([1]))
            for node in (key, value)
        )
    query, key, value = (
        op.transpose(node, _to_int_node([0, 2, 1, 3])) for node in (query, key, value)
    )
    scores = op.matmul(query, key, False, True)
    if biases is not None:
        scores = op.add(scores, op.unsqueeze(biases, _to_int_node([1, 2])))
    attention = op.softmax(scores, 3)
    context = op.transpose(op.matmul(attention, value, False, False), _to_int_node([0, 2, 1, 3]))
    return op.reshape(context, _to_int_node([-1, size]), False)


def _apply_feed_forward(weights: Weights, layer: str, x: Node) -> Node:
    names = f"{layer}.intermediate_projection", f"{layer}.output_projection"
    return _apply_int8_pair(weights, *names, x, partial(op.gelu, approximation_mode="erf"))


def _apply_int8_pair(
    weights: Weights, first: str, second: str, x: Node, activation: Callable[[Node], Node]
) -> Node:
    """Apply two linear layers. The first product absorbs `activation` and the quantisation."""
    hidden = activation(_multiply_weights(weights, first, _quantise_input(weights, first, x)))
    low, step = weights[f"{second}.low"], weights[f"{second}.step"]
    limits = _to_channel_node(low), _to_channel_node(low + 255 * step)
    quantised = op.fake_quantize(hidden, *limits, _to_float_node(0), _to_float_node(255), 256)
    return _from_product_layout(_multiply_weights(weights, second, quantised))


def _apply_int8_linear(weights: Weights, name: str, x: Node) -> Node:
    return _from_product_layout(_multiply_weights(weights, name, _quantise_input(weights, name, x)))


def _quantise_input(weights: Weights, name: str, x: Node) -> Node:
    """Quantise `x` to 0..255, in the layout that `_multiply_weights` takes."""
    low, step = weights[f"{name}.low"][None], weights[f"{name}.step"][None]
    minimum, maximum = _to_float_node(0), _to_float_node(255)
    # An unfused FakeQuantize with per-channel ranges is slow, so scale first. `op.maximum` does not
    # change the result. It prevents the compiler from folding the scaling back into FakeQuantize.
    scaled = op.add(op.multiply(x, _to_float_node(1 / step)), _to_float_node(-low / step))
    floor = _to_float_node(-1.0 - np.arange(low.size)[None])
    x = op.fake_quantize(op.maximum(scaled, floor), minimum, maximum, minimum, maximum, 256)
    if not _USE_CONVOLUTION:
        return x
    x = op.reshape(x, _to_int_node([1, 1, -1, low.size]), False)
    return op.transpose(x, _to_int_node([0, 3, 1, 2]))


def _multiply_weights(
    weights: Weights, name: str, quantised: Node, rows: slice = slice(None), gain: float = 1
) -> Node:
    """Apply `rows` of the int8 linear layer `name` to `quantised`, and multiply by `gain`.

    The input and the output are (tokens, channels), or (1, channels, 1, tokens) for a convolution.
    """
    matrix, scale = weights[f"{name}.weight"][rows], gain * weights[f"{name}.scale"][rows, None]
    if _USE_CONVOLUTION:
        matrix, scale = (array.reshape(*array.shape, 1, 1) for array in (matrix, scale))
    kernel = op.multiply(op.convert(op.constant(matrix), np.float32), _to_float_node(scale))
    product = (
        op.convolution(quantised, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        if _USE_CONVOLUTION
        else op.matmul(quantised, kernel, False, True)
    )
    return op.add(product, _to_channel_node(gain * weights[f"{name}.bias"][rows]))


def _from_product_layout(x: Node) -> Node:
    """Return an output of `_multiply_weights` as (tokens, channels)."""
    if not _USE_CONVOLUTION:
        return x
    shape = _to_int_node([-1, x.get_output_partial_shape(0)[1].get_length()])
    return op.reshape(op.transpose(x, _to_int_node([0, 2, 3, 1])), shape, False)


def _to_channel_node(values: Any) -> Node:
    """Return `values` (channels,) as a constant that broadcasts over a product's output."""
    return _to_float_node(values.reshape((1, -1, 1, 1) if _USE_CONVOLUTION else (1, -1)))


def _apply_float_linear(weights: Weights, name: str, x: Node) -> Node:
    product = op.matmul(x, _to_float_node(weights[f"{name}.weight"]), False, True)
    return op.add(product, _to_float_node(weights[f"{name}.bias"][None]))


def _apply_norm(weights: Weights, name: str, x: Node, epsilon: float = LAYER_NORM_EPSILON) -> Node:
    x = op.mvn(x, _to_int_node([1]), True, epsilon, "inside_sqrt")
    x = op.multiply(x, _to_float_node(weights[f"{name}.weight"][None]))
    return op.add(x, _to_float_node(weights[f"{name}.bias"][None]))


def _gather_rows(table: Node, indices: Node) -> Node:
    return op.gather(table, indices, _to_int_node(0))


def _to_float_node(values: Any) -> Node:
    return op.constant(np.asarray(values, np.float32))


def _to_int_node(values: Any) -> Node:
    return op.constant(np.asarray(values, np.int32))
