"""A real bundle with tiny random weights, for tests in which the model's quality is irrelevant."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.corpora import ROOT

_BUNDLES_DIRECTORY = TemporaryDirectory(prefix="peshkar-bundles-")


def create_tiny_bundle(revision=0, name="fast"):
    """Return a bundle directory. Each `revision` has its own version, and its own confidences.

    By default it takes the name of the default model.
    """
    directory = Path(_BUNDLES_DIRECTORY.name, f"{name}{revision}")
    if directory.exists():
        return directory
    shutil.copytree(ROOT / "tests" / "fixtures" / "bundles" / "format2", directory)
    manifest = json.loads((directory / "manifest.json").read_text())
    manifest["name"] = name
    manifest["join"] |= {"entity_threshold": 0.3, "role_calibration": [0.8, 0.2 * revision]}
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return directory


def get_tiny_arguments(revision=0, name="fast"):
    return "--model", create_tiny_bundle(revision, name), "--device", "cpu"
