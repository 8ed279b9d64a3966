"""The code and the third-party packages that Triton's model processes need."""

import shutil
from collections.abc import Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from peshkar.models.bundle import Bundle

PACKAGE_DIRECTORY = Path(__file__).parent.parent
INFERENCE_PACKAGES = ("annotations", "errors", "legal", "models", "text", "triton/backend")
BASE_REQUIREMENTS = ("msgspec", "numpy", "openvino", "safetensors", "tokenizers")
BASELINE_REQUIREMENTS = ("pytorch-crf", "transformers")


def copy_inference_code(directory: Path) -> None:
    """Write the inference packages to `directory`/peshkar."""
    for package in INFERENCE_PACKAGES:
        for source in (PACKAGE_DIRECTORY / package).rglob("*.py"):
            target = directory / "peshkar" / source.relative_to(PACKAGE_DIRECTORY)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    # A regular package takes precedence over an installed peshkar, which is a namespace package.
    (directory / "peshkar" / "__init__.py").touch()


def list_requirements(bundles: Sequence[Bundle], device: str) -> list[str]:
    """Return requirement lines, pinned to the installed versions so that results are identical."""
    names: list[str] = list(BASE_REQUIREMENTS)
    has_baseline = any(
        member.kind != "joint" for bundle in bundles for member in bundle.manifest.members
    )
    if has_baseline or device != "cpu":
        names.append("torch")
    if has_baseline:
        names += BASELINE_REQUIREMENTS
    return list(map(_pin_requirement, names))


def _pin_requirement(name: str) -> str:
    try:
        # A local version, such as +cpu, is on no public index.
        return f"{name}=={version(name).partition('+')[0]}"
    except PackageNotFoundError:
        return name
