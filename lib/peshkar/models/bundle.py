"""Open, validate and write model bundles: directories with a manifest, a model card and members."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from peshkar.errors import InvalidInputError, SetupError
from peshkar.models.manifest import SUPPORTED_MANIFEST_FORMATS, Manifest, MemberSpec, Task

BUILTIN_MODELS_DIRECTORY = Path(__file__).parent / "bundles"
BUILTIN_MODELS = ("fast", "accurate")
MANIFEST_FILENAME = "manifest.json"
MODEL_CARD_FILENAME = "MODEL_CARD.md"
CRF_FILENAME = "crf.safetensors"
# Part of every bundle's version. Increment it in each release whose code gives other results for
# the same bundle and input: decoding, chunking, text extraction or the record.
RESULT_REVISION = 2


@dataclass(frozen=True)
class Bundle:
    """`manifest_fields` is the JSON object that `manifest` was decoded from, if any."""

    directory: Path
    manifest: Manifest
    manifest_fields: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def tasks(self) -> frozenset[Task]:
        return frozenset(task for member in self.manifest.members for task in member.tasks)

    @property
    def crf_path(self) -> Path | None:
        return self.directory / self.manifest.ensemble.crf if self.manifest.ensemble.crf else None

    def get_member_directory(self, member: MemberSpec) -> Path:
        return (self.directory / member.path).resolve()

    @property
    def version(self) -> str:
        """The `model_version` of this bundle's results in this release."""
        return get_model_version(self.weights_version)

    @cached_property
    def weights_version(self) -> str:
        """A hash of the manifest and the files that it references. It ignores `directory`."""
        paths = [self.crf_path] if self.crf_path else []
        paths += chain.from_iterable(map(self._list_member_files, self.manifest.members))
        return _hash_files(paths, self._encode_manifest())

    def hash_member(self, member: MemberSpec) -> str:
        return _hash_files(self._list_member_files(member))

    def _list_member_files(self, member: MemberSpec) -> list[Path]:
        return sorted(filter(Path.is_file, self.get_member_directory(member).rglob("[!.]*")))

    def _encode_manifest(self) -> bytes:
        """Encode the manifest for `weights_version`, exactly as every release has hashed it.

        A key that the file omits is omitted here too, apart from `join` and `settings`.
        """
        fields = msgspec.to_builtins(self.manifest)
        stored = fields | (self.manifest_fields or {})
        for section, stored_section in zip(
            [fields["join"], *fields["members"]], [stored["join"], *stored["members"]], strict=False
        ):
            for key in section.keys() - stored_section.keys() - {"settings"}:
                del section[key]
        return msgspec.json.encode(fields)


def get_model_version(version: str, revision: int = 0) -> str:
    """Return the current version of the bundle that had `version` at `revision` of the code.

    At revision 0, a bundle's version is its `weights_version`.
    """
    for next_revision in range(revision + 1, RESULT_REVISION + 1):
        version = _hash_files((), f"{version} {next_revision}".encode())
    return version


def is_same_bundle(stored_version: str, version: str) -> bool:
    """Return whether `stored_version`, of this or an earlier release, is now `version`."""
    revisions = range(RESULT_REVISION + 1)
    return any(get_model_version(stored_version, revision) == version for revision in revisions)


def open_bundle(model: str | Path) -> Bundle:
    """Open `model`, a built-in model's name or a bundle directory, without loading weights."""
    directory = BUILTIN_MODELS_DIRECTORY / model if model in BUILTIN_MODELS else Path(model)
    manifest_path = directory / MANIFEST_FILENAME
    if not manifest_path.is_file():
        raise InvalidInputError(
            f"unknown model {str(model)!r}: expected {', '.join(BUILTIN_MODELS)} or a directory "
            f"that contains {MANIFEST_FILENAME}"
        )
    bundle = _read_bundle(directory)
    _validate_bundle(bundle, manifest_path)
    return bundle


def write_manifest(directory: Path, manifest: Manifest) -> Bundle:
    """Write `manifest` into `directory` and open the bundle. The members must already exist."""
    content = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    (directory / MANIFEST_FILENAME).write_bytes(content)
    return open_bundle(directory)


def _hash_files(paths: Iterable[Path], prefix: bytes = b"") -> str:
    digest = hashlib.sha256(prefix)
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _read_bundle(directory: Path) -> Bundle:
    path = directory / MANIFEST_FILENAME
    try:
        fields = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, object])
        if fields.get("format") not in SUPPORTED_MANIFEST_FORMATS:
            raise SetupError(
                f"{path} has format={fields.get('format')!r}, but this release supports "
                f"the formats {SUPPORTED_MANIFEST_FORMATS}"
            )
        return Bundle(directory, msgspec.convert(fields, Manifest), fields)
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise SetupError(f"{path} is not a valid manifest: {error}") from error


def _validate_bundle(bundle: Bundle, manifest_path: Path) -> None:
    names = [member.name for member in bundle.manifest.members]
    if "sentences" not in bundle.tasks:
        raise SetupError(
            f"{manifest_path}: members[].tasks must include 'sentences' at least once, "
            f"but the tasks are {sorted(bundle.tasks)}"
        )
    if names.count(name := max(names, key=names.count)) > 1:
        raise SetupError(
            f"{manifest_path}: members[].name must be unique, but {name!r} occurs "
            f"{names.count(name)} times"
        )
    if bundle.crf_path and not bundle.crf_path.is_file():
        raise SetupError(
            f"{manifest_path}: join.crf={bundle.manifest.ensemble.crf!r} is not a file"
        )
    for index, member in enumerate(bundle.manifest.members):
        if not bundle.get_member_directory(member).is_dir():
            raise SetupError(
                f"{manifest_path}: members[{index}].path={member.path!r} is not a directory"
            )
        if member.weight <= 0:
            raise SetupError(
                f"{manifest_path}: members[{index}].weight must be above 0, not {member.weight}"
            )
        if _has_linked_member_changed(bundle, member):
            raise SetupError(
                f"{manifest_path}: the files in members[{index}].path={member.path!r} have changed "
                "since this bundle was linked to them: restore them, or create the bundle again "
                "with `peshkar bundle join`"
            )


def _has_linked_member_changed(bundle: Bundle, member: MemberSpec) -> bool:
    if member.digest is not msgspec.UNSET:
        return bundle.hash_member(member) != member.digest
    # A link of format 1 or 2 has no digest, but it cannot refer to a bundle of a later format than
    # 2, and its CRF was copied from that bundle.
    source_directory = bundle.get_member_directory(member).parent
    source_manifest_path = source_directory / MANIFEST_FILENAME
    if source_directory == bundle.directory.resolve() or not source_manifest_path.is_file():
        return False
    source = _read_bundle(source_directory)
    if bundle.manifest.format <= 2 < source.manifest.format:
        return True
    crf_paths = [path for path in (bundle.crf_path, source.crf_path) if path and path.is_file()]
    is_crf_source = member == bundle.manifest.members[0] and "entities" in source.tasks
    return is_crf_source and len({path.read_bytes() for path in crf_paths}) > 1
