"""Read and write the safetensors files in which `peshkar train label` stores labelled examples.

The tensors of example N have the keys text/N (UTF-8 bytes), starts/N, opens/N and roles/N (the
fields of `SentenceTargets`), and optionally tag_ids/N and tag_shares/N (those of `TagTargets`).
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file

from peshkar.errors import InvalidInputError
from peshkar.models.words import split_words
from peshkar.training.core.checkpoints import save_tensors
from peshkar.training.core.run import STATE_DIRECTORY_NAME
from peshkar.training.data.examples import Example, SentenceTargets, TagTargets


def write_label_file(path: Path, examples: Sequence[Example]) -> None:
    tensors: dict[str, torch.Tensor] = {}
    for index, example in enumerate(examples):
        sentences, tags = example.sentences, example.tags
        assert sentences
        arrays = {
            "text": np.frombuffer(example.words.text.encode(), np.uint8),
            "starts": sentences.is_start,
            "opens": sentences.start_probabilities,
            "roles": sentences.role_probabilities,
        }
        arrays |= {"tag_ids": tags.ids, "tag_shares": tags.probabilities} if tags else {}
        tensors |= {f"{key}/{index}": torch.tensor(array) for key, array in arrays.items()}
    save_tensors(path, tensors)


def read_label_files(directory: Path) -> list[Example]:
    """Return the examples of all label files in `directory` and its subdirectories."""
    if state_directory := next(directory.rglob(STATE_DIRECTORY_NAME), None):
        raise InvalidInputError(
            f"the labelling run in {state_directory.parent} is unfinished: "
            "repeat its command to resume it"
        )
    paths = sorted(directory.rglob("labels-*.safetensors"))
    examples = [example for path in paths for example in _read_label_file(path)]
    if not examples:
        raise InvalidInputError(
            f"--labels {directory} contains no label files: create them with `peshkar train label`"
        )
    return examples


def _read_label_file(path: Path) -> Iterator[Example]:
    try:
        arrays = load_file(path)
    except SafetensorError as error:
        raise InvalidInputError(f"label file {path} is corrupt: {error}") from error
    for index in range(sum(key.startswith("text/") for key in arrays)):
        words = split_words(arrays[f"text/{index}"].tobytes().decode())
        sentences = SentenceTargets(
            *(arrays[f"{key}/{index}"] for key in ("starts", "opens", "roles"))
        )
        if len(words) != len(sentences.is_start):
            raise InvalidInputError(
                f"label file {path}: text {index} has {len(words)} words, but labels for "
                f"{len(sentences.is_start)}: run `peshkar train label` again"
            )
        tag_ids = arrays.get(f"tag_ids/{index}")
        tags = None if tag_ids is None else TagTargets(tag_ids, arrays[f"tag_shares/{index}"])
        yield Example(words, tags, sentences)
