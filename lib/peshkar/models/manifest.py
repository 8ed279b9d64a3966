"""The schema of a bundle's manifest.json: its members, and how their scores are combined.

`weights_version` hashes the encoded manifest. Changing an encoded key, the order of the fields or a
default changes the version of every existing bundle.
"""

from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType, field

from peshkar.annotations import Role

# Format 2 added `role_balance`. Format 3 added `digest`, and the token gate in a member's weights.
MANIFEST_FORMAT, SUPPORTED_MANIFEST_FORMATS = 3, (1, 2, 3)
Task = Literal["sentences", "roles", "entities"]


class MemberSpec(Struct, frozen=True, kw_only=True):
    """One network, stored in the directory `path`, which is relative to the bundle.

    `kind` selects the loader (see `member.LOADER_MODULES`), which defines `settings`. For each
    task, `weight` is normalised over the members that list the task. At least one member of a
    bundle lists "sentences". A member outside the bundle's directory has the `digest` of its files.
    """

    name: str
    kind: str
    path: str
    tasks: tuple[Task, ...]
    window_tokens: int = field(name="window")
    context_tokens: int = field(name="margin", default=0)
    tokenizer: str = "tokenizer.json"
    tag_scheme: Literal["BIO"] = "BIO"
    weight: float = 1.0
    settings: dict[str, Any] = field(default_factory=dict)
    digest: str | UnsetType = UNSET


class EnsembleConfig(Struct, frozen=True, kw_only=True):
    """How to decode the weighted means of the members' emissions and probabilities.

    `crf` names a safetensors file with `start`, `transitions` and `end` scores. Without it, the
    decoder only forbids invalid BIO sequences. A span whose probability under the CRF is below
    `entity_threshold` is dropped. A calibration (a, b) reports the probability p of a span, or of
    the selected role, as the confidence sigmoid(a * logit(p) + b). The selected role is the most
    probable one or, if `role_balance` maps roles to (gain, cost), maximises gain * p - cost.
    """

    method: Literal["mean"] = "mean"
    crf: str | None = None
    entity_threshold: float = 0.0
    entity_calibration: tuple[float, float] = (1.0, 0.0)
    role_calibration: tuple[float, float] = (1.0, 0.0)
    # UNSET is not encoded, so a manifest of format 1 is written without this key.
    role_balance: dict[Role, tuple[float, float]] | UnsetType = UNSET


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = MANIFEST_FORMAT
    name: str
    members: tuple[MemberSpec, ...]
    ensemble: EnsembleConfig = field(name="join", default_factory=EnsembleConfig)
