"""A bundle inside a model repository, where each member's files lie in that member's model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from peshkar.errors import SetupError
from peshkar.models.bundle import Bundle
from peshkar.models.manifest import Manifest, MemberSpec

INDEX_NAME = "bundle.json"
CRF_NAME = "crf.safetensors"


@dataclass(frozen=True)
class BundleIndex:
    """The content of INDEX_NAME. `member_paths` maps member names to paths relative to it."""

    version: str
    manifest: Manifest
    manifest_fields: dict[str, Any] | None
    member_paths: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class StoredBundle(Bundle):
    member_paths: dict[str, str]

    @property
    def crf_path(self) -> Path | None:
        return self.directory / CRF_NAME if self.manifest.ensemble.crf else None

    def get_member_directory(self, member: MemberSpec) -> Path:
        return (self.directory / self.member_paths[member.name]).resolve()


def open_stored_bundle(directory: Path) -> StoredBundle:
    """Raise SetupError if the files differ from those that the repository was written from."""
    index = msgspec.json.decode((directory / INDEX_NAME).read_bytes(), type=BundleIndex)
    bundle = StoredBundle(
        directory, index.manifest, index.manifest_fields, member_paths=index.member_paths
    )
    if bundle.version != index.version:
        raise SetupError(
            f"the files of {bundle.name} in {directory} have version {bundle.version}, but the "
            f"repository was written from version {index.version}: fill it again"
        )
    return bundle
