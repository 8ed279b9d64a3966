"""Create an ensemble bundle from several bundles."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from peshkar.models.bundle import (
    BUILTIN_MODELS_DIRECTORY,
    CRF_FILENAME,
    MODEL_CARD_FILENAME,
    Bundle,
    write_manifest,
)
from peshkar.models.manifest import EnsembleConfig, Manifest, MemberSpec


def create_ensemble(
    bundles: Sequence[Bundle],
    weights: Sequence[float],
    output_directory: Path,
    *,
    linked_count: int = 0,
) -> Bundle:
    """Write a bundle with all members of `bundles`, each weight multiplied by its bundle's.

    The members of the first `linked_count` bundles are referenced by relative path and digest, and
    the others are copied. So are members inside this package, which an upgrade replaces. The CRF
    and the entity threshold come from the first bundle with the task "entities".
    Role balance and calibration are not copied.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    members: list[MemberSpec] = []
    for index, (bundle, weight) in enumerate(zip(bundles, weights, strict=True)):
        for spec in bundle.manifest.members:
            used_names = {member.name for member in members}
            name = spec.name if spec.name not in used_names else f"{spec.name}-{len(members) + 1}"
            source, path = bundle.get_member_directory(spec), name
            digest: str | UnsetType = UNSET
            if index < linked_count and _is_builtin(source) == _is_builtin(output_directory):
                digest = bundle.hash_member(spec)
                path = Path(os.path.relpath(source, output_directory.resolve())).as_posix()
            else:
                shutil.copytree(source, output_directory / path)
            members.append(
                replace(spec, name=name, path=path, weight=spec.weight * weight, digest=digest)
            )
    entity_bundle = next((bundle for bundle in bundles if "entities" in bundle.tasks), bundles[0])
    source_config, name = entity_bundle.manifest.ensemble, output_directory.resolve().name
    if entity_bundle.crf_path:
        shutil.copyfile(entity_bundle.crf_path, output_directory / CRF_FILENAME)
    config = EnsembleConfig(
        crf=source_config.crf and CRF_FILENAME, entity_threshold=source_config.entity_threshold
    )
    (output_directory / MODEL_CARD_FILENAME).write_text(_format_model_card(name, bundles), "utf-8")
    return write_manifest(
        output_directory, Manifest(name=name, members=tuple(members), ensemble=config)
    )


def _is_builtin(directory: Path) -> bool:
    return directory.resolve().is_relative_to(BUILTIN_MODELS_DIRECTORY.resolve())


def _format_model_card(name: str, bundles: Sequence[Bundle]) -> str:
    paths = [bundle.directory / MODEL_CARD_FILENAME for bundle in bundles]
    header = (
        f"# {name}\n\nAn ensemble of {', '.join(bundle.name for bundle in bundles)}, "
        "whose cards follow.\n"
    )
    return "\n".join([header, *(path.read_text("utf-8") for path in paths if path.exists())])
