import json

import pytest

from tests.training.encoders import write_encoders
from tests.training.recipes import RecipeOutputs
from tests.training.synthetic_corpus import generate_texts, write_corpus


@pytest.fixture(scope="session")
def input_paths(tmp_path_factory):
    """The paths of the synthetic corpora and of the tiny encoders, by name."""
    directory = tmp_path_factory.mktemp("inputs")
    corpus_options = {
        "roles": {"seed": 1, "entities": False},
        "entities": {"seed": 2, "roles": False},
        "dev": {"seed": 3, "count": 8},
        "relabelled": {"seed": 4, "count": 20, "roles": False, "rename": {"GPE": "ORG"}},
        "relabelled_dev": {"seed": 3, "count": 8, "rename": {"GPE": "ORG"}},
    }
    paths = {
        name: write_corpus(directory / f"{name}.json", **options)
        for name, options in corpus_options.items()
    }
    paths["unlabelled"] = directory / "unlabelled.jsonl"
    lines = [json.dumps({"text": text}) for text in generate_texts(seed=5, count=70)]
    paths["unlabelled"].write_text("\n".join(lines))
    return paths | write_encoders(directory)


@pytest.fixture(scope="session")
def paths(input_paths, tmp_path_factory):
    """The input paths, and each recipe's output directory, by name."""
    return RecipeOutputs(input_paths, tmp_path_factory.mktemp("outputs"))
