"""Encode the tensors between a worker and Triton's models. The first axis is Triton's batch."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from peshkar.annotations.predictions import Passage, Predictions
from peshkar.models.bundle import Bundle
from peshkar.models.member import WordScores

Tensor = NDArray[Any]
Tensors = Mapping[str, Tensor]

PASSAGE, MARKS = "PASSAGE", "MARKS"
SCORES = ("TAGS", "OPENS", "VECTORS")
# Identifies an error that the passage caused. Any other error is a server fault.
PASSAGE_ERROR_PREFIX = "the model failed on this passage"
# Invented text that runs every part of a model.
PROBE_PASSAGE = Passage("The appellant was convicted under Section 302. The appeal is dismissed.")


class InferenceResult(NamedTuple):
    """Predictions, and the version of the bundle that computed them."""

    version: str
    predictions: Predictions


def get_model_name(bundle: Bundle) -> str:
    """Return the name of the bundle's ensemble in Triton."""
    return sanitise_name(bundle.name)


def sanitise_name(name: str) -> str:
    """Make `name` safe as a directory name and in the shell command that starts a model."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def pack_message(value: Passage | InferenceResult) -> Tensor:
    return np.frombuffer(bytearray(msgspec.msgpack.encode(value)), np.uint8)[None]


def unpack_passage(tensor: Tensor) -> Passage:
    return msgspec.msgpack.decode(tensor[0].data, type=Passage)


def unpack_result(tensor: Tensor) -> InferenceResult:
    return msgspec.msgpack.decode(tensor[0].data, type=InferenceResult)


def get_score_names(member_index: int) -> list[str]:
    """Return the join's input names for the manifest's member at `member_index`."""
    return [f"{name}_{member_index}" for name in SCORES]


def pack_scores(scores: WordScores) -> Tensors:
    """Encode `scores`, with an empty tensor for each field that is None."""
    fields = (
        (scores.tag_emissions, (0, 0)),
        (scores.sentence_start_probabilities, (0,)),
        (scores.vectors, (0, 0)),
    )
    return {
        name: np.ascontiguousarray(np.empty(empty_shape) if field is None else field, np.float32)[
            None
        ]
        for name, (field, empty_shape) in zip(SCORES, fields, strict=True)
    }


def unpack_scores(tensors: Tensors, member_index: int) -> WordScores:
    fields = (tensors[name][0] for name in get_score_names(member_index))
    return WordScores(*(field if field.size else None for field in fields))
