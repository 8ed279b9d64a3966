"""Map the attribute paths of torch modules to the keys that safetensors files store.

Tensors in memory are always named by attribute path. The stored keys are part of the file formats.
"""

from collections.abc import Mapping

STORED_NAMES = {
    "token_embedding": "tokens",
    "position_embedding": "positions",
    "type_embedding": "types",
    "attention_output": "attended",
    "intermediate_projection": "expand",
    "output_projection": "contract",
    "tag_head": "tags",
    "sentence_start_head": "opens",
    "sentence_norm": "norm",
    "sentence_lstm": "context",
    "role_head": "roles",
    "emission_head": "emit",
    "token_bilstm": "over_tokens",
    "sentence_bilstm": "over_sentences",
    "first_bilstm": "lower",
    "second_bilstm": "upper",
    "forward_lstm": "ahead",
    "backward_lstm": "back",
    "chain_crf": "field",
    "pair_classifiers": "splitters",
}
ATTRIBUTE_NAMES = {stored_name: name for name, stored_name in STORED_NAMES.items()}
# The rest of a path belongs to a transformers model, and is stored unchanged.
TRANSFORMERS_PREFIX = "encoder.model."


def to_stored_key(attribute_path: str) -> str:
    """Return the file key for `attribute_path`: "tag_head.bias" is stored as "tags.bias"."""
    return _rename_components(attribute_path, STORED_NAMES)


def to_attribute_path(stored_key: str) -> str:
    """Invert `to_stored_key` for a tensor of one of the networks in this package."""
    return _rename_components(stored_key, ATTRIBUTE_NAMES)


def _rename_components(path: str, names: Mapping[str, str]) -> str:
    head, prefix, tail = path.partition(TRANSFORMERS_PREFIX)
    return ".".join(names.get(name, name) for name in head.split(".")) + prefix + tail
