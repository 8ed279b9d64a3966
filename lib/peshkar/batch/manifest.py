"""`peshkar.json`: the format version of an output directory, and the settings of its results."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from peshkar.annotations.request import AnnotateOptions
from peshkar.errors import SetupError
from peshkar.files.atomic import write_atomically
from peshkar.models.bundle import is_same_bundle

FORMAT_VERSION = 2
MANIFEST_NAME = "peshkar.json"

type Settings = Mapping[str, Any]


def build_settings(model_version: str, options: AnnotateOptions) -> Settings:
    statutes = options.get("statutes")
    digest = statutes and sha256(repr(sorted(statutes.items())).encode()).hexdigest()[:16]
    return {"model_version": model_version, "statutes": digest, "brief": options.get("brief")}


def read_manifest(directory: Path) -> Settings:
    """Raise `SetupError` if the manifest is missing, is corrupt or has a newer format."""
    path = directory / MANIFEST_NAME
    try:
        manifest: Settings = json.loads(path.read_bytes())
        is_newer = manifest["format"] > FORMAT_VERSION
    except FileNotFoundError, NotADirectoryError:
        raise SetupError(
            f"{directory} is not an output directory of `peshkar batch`: it has no {MANIFEST_NAME}"
        ) from None
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(
            f'{path} is corrupt: expected a JSON object with a numeric "format" '
            f"({type(error).__name__}: {error})"
        ) from None
    if is_newer:
        raise SetupError(
            f"output directory {directory} has format={manifest['format']}, but this release "
            f"supports format={FORMAT_VERSION}: upgrade peshkar"
        )
    return manifest


def write_manifest(directory: Path, settings: Settings) -> None:
    manifest = json.dumps({**settings, "format": FORMAT_VERSION}, indent=2)
    write_atomically(directory / MANIFEST_NAME, f"{manifest}\n".encode())


def check_settings(directory: Path, settings: Settings) -> None:
    """Raise `SetupError` unless the manifest in `directory` has the values of `settings`."""
    manifest = read_manifest(directory)
    for key, value in settings.items():
        is_same_model = key == "model_version" and is_same_bundle(manifest.get(key, ""), value)
        if manifest.get(key) != value and not is_same_model:
            raise SetupError(
                f"output directory {directory} was created with {key}={manifest.get(key)!r}, "
                f"but this run has {key}={value!r}: use the same value or a different --out"
            )
