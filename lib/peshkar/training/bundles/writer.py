"""Write the model card and the manifest of a bundle whose members are already saved."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from peshkar.models.bundle import (
    CRF_FILENAME,
    MODEL_CARD_FILENAME,
    Bundle,
    open_bundle,
    write_manifest,
)
from peshkar.models.manifest import EnsembleConfig, Manifest, MemberSpec

SEGMENTER_NAME = "sentences"
SEGMENTER_CARD_SECTION = f"""
## Sentences

The member `{SEGMENTER_NAME}` is a copy of the built-in `fast` model. It is used only for sentence
segmentation.
"""


def write_model_card(directory: Path, card: str) -> None:
    (directory / MODEL_CARD_FILENAME).write_text(card, "utf-8")


def write_bundle(
    directory: Path,
    members: Sequence[MemberSpec],
    card: str,
    ensemble: EnsembleConfig | None = None,
) -> Bundle:
    """Make `directory`, which already contains `members`, a self-contained bundle of that name.

    If no member has the task "sentences", a copy of the built-in `fast` model is added for it.
    """
    if not any("sentences" in member.tasks for member in members):
        members, card = [*members, _copy_segmenter(directory)], card + SEGMENTER_CARD_SECTION
    write_model_card(directory, card)
    return write_manifest(
        directory,
        Manifest(
            name=directory.resolve().name,
            members=tuple(members),
            ensemble=ensemble or EnsembleConfig(),
        ),
    )


def copy_ensemble_config(base: Bundle, directory: Path) -> EnsembleConfig:
    """Copy the CRF of `base` into `directory`, and return the config of `base` for that copy."""
    if base.crf_path is None:
        return base.manifest.ensemble
    shutil.copyfile(base.crf_path, directory / CRF_FILENAME)
    return replace(base.manifest.ensemble, crf=CRF_FILENAME)


def _copy_segmenter(directory: Path) -> MemberSpec:
    source = open_bundle("fast")
    segmenter = next(member for member in source.manifest.members if "sentences" in member.tasks)
    shutil.copytree(
        source.get_member_directory(segmenter), directory / SEGMENTER_NAME, dirs_exist_ok=True
    )
    return replace(
        segmenter, name=SEGMENTER_NAME, path=SEGMENTER_NAME, tasks=("sentences",), weight=1.0
    )
