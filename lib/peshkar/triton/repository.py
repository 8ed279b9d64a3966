"""Write a self-contained Triton model repository from the templates in triton_models/."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

import msgspec
from google.protobuf import text_format

from peshkar.errors import InvalidInputError
from peshkar.models.bundle import MODEL_CARD_FILENAME, Bundle
from peshkar.models.devices import check_device, choose_runtime, count_usable_cores
from peshkar.models.ensemble import get_member_key
from peshkar.triton.backend.steps import StepParameters
from peshkar.triton.backend.stored_bundle import CRF_NAME, INDEX_NAME, BundleIndex
from peshkar.triton.backend.tensors import (
    PASSAGE,
    SCORES,
    get_model_name,
    get_score_names,
    sanitise_name,
)
from peshkar.triton.inference_code import copy_inference_code, list_requirements
from peshkar.triton.library import ModelConfig
from peshkar.triton.settings import InstanceConfig

# The templates are inside this package in a wheel, and at the root in a checkout.
_PACKAGED_TEMPLATES = Path(__file__).with_name("triton_models")
TEMPLATE_DIRECTORY = (
    _PACKAGED_TEMPLATES
    if _PACKAGED_TEMPLATES.is_dir()
    else Path(__file__).parents[3] / "triton_models"
)
MEMBER, JOIN, ENSEMBLE = "member", "join", "ensemble"
# In passages. On a CPU a larger batch is no faster, and can leave another instance idle.
CPU_BATCH_SIZE, GPU_BATCH_SIZE = 2, 8


@dataclass(frozen=True)
class TritonModelSpec:
    """A ModelConfig message, the name of its template, and the bundle that it belongs to.

    A member has `weights_directory`. An ensemble has the bundle's `version` at planning time.
    """

    template: str
    config: Any
    bundle: Bundle
    weights_directory: Path | None = None
    version: str = ""


@dataclass(frozen=True)
class RepositoryPlan:
    bundles: Sequence[Bundle]
    models: Sequence[TritonModelSpec]
    requirements: Sequence[str]

    @property
    def process_count(self) -> int:
        return sum(group.count for model in self.models for group in model.config.instance_group)


def resolve_device(config: InstanceConfig, *, is_local: bool) -> InstanceConfig:
    """Replace the device "auto". A named GPU must exist only if the server `is_local`."""
    if is_local or check_device(config.device) == "auto":
        return replace(config, device=choose_runtime(config.device).device)
    return config


def plan_repository(bundles: Sequence[Bundle], config: InstanceConfig) -> RepositoryPlan:
    """Plan an ensemble and a join for each bundle, and one model for each distinct member."""
    names = [get_model_name(bundle) for bundle in bundles]
    if duplicates := [name for name in names if names.count(name) > 1]:
        raise InvalidInputError(
            f"two --model bundles have the name {duplicates[0]!r}: rename one in its manifest"
        )
    members: dict[object, TritonModelSpec] = {}
    others = []
    for bundle in bundles:
        member_names = []
        for index, spec in enumerate(bundle.manifest.members):
            member = _plan_member(bundle, index, config)
            member_names.append(
                members.setdefault(get_member_key(bundle, spec), member).config.name
            )
        join = _plan_join(bundle, config)
        others += [join, _plan_ensemble(bundle, member_names, join.config)]
    requirements = list_requirements(bundles, config.device)
    return RepositoryPlan(bundles, [*members.values(), *others], requirements)


def write_repository(directory: Path, plan: RepositoryPlan) -> None:
    """Write configurations, code, weights and requirements.txt to a new or empty `directory`."""
    if directory.exists() and any(directory.iterdir()):
        raise InvalidInputError(f"--fill directory {directory} is not empty")
    for model in plan.models:
        version_directory = directory / model.config.name / "1"
        version_directory.mkdir(parents=True)
        config_text = text_format.MessageToString(model.config)
        (version_directory.parent / "config.pbtxt").write_text(config_text, "utf-8")
        if model.template == ENSEMBLE:
            _write_bundle_index(version_directory, model)
            continue
        template_path = TEMPLATE_DIRECTORY / model.template / "1" / "model.py"
        shutil.copyfile(template_path, version_directory / "model.py")
        copy_inference_code(version_directory)
        if model.weights_directory:
            model.weights_directory.copy(version_directory / "weights")
    (directory / "requirements.txt").write_text("".join(f"{line}\n" for line in plan.requirements))


def _write_bundle_index(directory: Path, ensemble: TritonModelSpec) -> None:
    bundle, steps = ensemble.bundle, ensemble.config.ensemble_scheduling.step
    member_paths = {
        member.name: f"../../{step.model_name}/1/weights"
        for member, step in zip(bundle.manifest.members, steps[:-1], strict=True)
    }
    index = BundleIndex(ensemble.version, bundle.manifest, bundle.manifest_fields, member_paths)
    (directory / INDEX_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(index)))
    if bundle.crf_path:
        shutil.copyfile(bundle.crf_path, directory / CRF_NAME)
    if (model_card := bundle.directory / MODEL_CARD_FILENAME).is_file():
        shutil.copyfile(model_card, directory / MODEL_CARD_FILENAME)


def _plan_member(bundle: Bundle, index: int, config: InstanceConfig) -> TritonModelSpec:
    member = bundle.manifest.members[index]
    model_config = _read_template(
        MEMBER, f"{get_model_name(bundle)}.{index}.{sanitise_name(member.name)}"
    )
    model_config.max_batch_size = CPU_BATCH_SIZE if config.device == "cpu" else GPU_BATCH_SIZE
    model_config.instance_group[0].count = _count_instances(config)
    _set_parameters(model_config, bundle, config, index)
    return TritonModelSpec(MEMBER, model_config, bundle, bundle.get_member_directory(member))


def _plan_join(bundle: Bundle, config: InstanceConfig) -> TritonModelSpec:
    model_config = _read_template(JOIN, f"{get_model_name(bundle)}.join")
    # On a CPU a join costs about an eighth of an encoder pass.
    members_per_join = 8 if config.device == "cpu" else 1
    model_config.instance_group[0].count = ceil(_count_instances(config) / members_per_join)
    score_inputs = list(model_config.input[1:])
    for index in range(1, len(bundle.manifest.members)):
        for template, name in zip(score_inputs, get_score_names(index), strict=True):
            model_config.input.add(name=name, data_type=template.data_type, dims=template.dims)
    # A joint member's role head runs on the host. Other kinds may run an encoder in the join.
    is_on_host = all(member.kind == "joint" for member in bundle.manifest.members)
    _set_parameters(model_config, bundle, replace(config, device="cpu") if is_on_host else config)
    return TritonModelSpec(JOIN, model_config, bundle)


def _plan_ensemble(bundle: Bundle, member_names: Sequence[str], join: Any) -> TritonModelSpec:
    model_config = _read_template(ENSEMBLE, get_model_name(bundle))
    steps = model_config.ensemble_scheduling.step
    for index, name in enumerate(member_names):
        outputs = dict(zip(SCORES, get_score_names(index), strict=True))
        steps.add(
            model_name=name, model_version=1, input_map={PASSAGE: PASSAGE}, output_map=outputs
        )
    steps.add(
        model_name=join.name,
        model_version=1,
        input_map={tensor.name: tensor.name for tensor in join.input},
        output_map={tensor.name: tensor.name for tensor in join.output},
    )
    return TritonModelSpec(ENSEMBLE, model_config, bundle, version=bundle.version)


def _count_instances(config: InstanceConfig) -> int:
    """On a GPU the host's work is the bottleneck, and members and joins share the cores."""
    core_count = count_usable_cores()
    default_count = core_count if config.device == "cpu" else min(ceil(core_count / 2), 8)
    return config.instances or default_count


def _read_template(template: str, name: str) -> Any:
    text = (TEMPLATE_DIRECTORY / template / "config.pbtxt").read_text("utf-8")
    model_config = text_format.Parse(text, ModelConfig())
    model_config.name = name
    return model_config


def _set_parameters(
    model_config: Any, bundle: Bundle, config: InstanceConfig, member_index: int = 0
) -> None:
    parameters = StepParameters(
        bundle=f"../{get_model_name(bundle)}/1",
        member=member_index,
        device=config.device,
        batch_timeout=config.batch_timeout,
    )
    for name, value in asdict(parameters).items():
        model_config.parameters[name].string_value = str(value)
