"""Quantise a joint network, and write it as a bundle member or as a one-member bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec import UNSET
from msgspec.structs import replace

from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import Sample
from peshkar.models.bundle import CRF_FILENAME, Bundle
from peshkar.models.devices import choose_runtime
from peshkar.models.joint.features import WordPieceTokenizer
from peshkar.models.joint.network import JointNetwork
from peshkar.models.joint.weights import Weights
from peshkar.models.joint.windows import Window, build_windows
from peshkar.models.manifest import EnsembleConfig, MemberSpec
from peshkar.models.member import load_member
from peshkar.training.bundles.writer import write_bundle
from peshkar.training.data.examples import Example, build_examples
from peshkar.training.postprocessing.quantise import quantise_network, requantise_network
from peshkar.training.postprocessing.transitions import fit_transitions

WINDOW_TOKENS, CONTEXT_TOKENS = 256, 16
CALIBRATION_WINDOW_COUNT = 256
MAX_CRF_EXAMPLES = 4000
ENCODER_FILENAMES = ("config.json", "model.safetensors", "tokenizer.json")


def build_bundle(
    checkpoint_directory: Path, samples: Sequence[Sample], output_directory: Path
) -> Bundle:
    """Convert a joint checkpoint to a bundle without further training."""
    required = (*ENCODER_FILENAMES, "heads.safetensors")
    if missing := [name for name in required if not (checkpoint_directory / name).exists()]:
        raise InvalidInputError(
            f"CHECKPOINT {checkpoint_directory} is not a joint checkpoint: "
            f"it lacks {', '.join(missing)}"
        )
    card = (
        f"# {output_directory.resolve().name}\n\nThe checkpoint "
        f"`{checkpoint_directory.resolve().name}` in int8, fitted on {len(samples):,} texts.\n"
    )
    return write_joint_bundle(
        JointNetwork.from_checkpoint(checkpoint_directory),
        checkpoint_directory / "tokenizer.json",
        build_examples(samples),
        output_directory,
        card,
    )


def write_joint_bundle(
    network: JointNetwork,
    tokenizer_path: Path,
    examples: Sequence[Example],
    output_directory: Path,
    card: str,
) -> Bundle:
    """Quantise `network` on the text of `examples`, and fit a CRF to those that have tags."""
    member_directory = output_directory / "encoder"
    spec = write_joint_member(network, tokenizer_path, examples, member_directory)
    if tagged := [(example.words, example.tags.ids[:, 0]) for example in examples if example.tags]:
        order = np.random.default_rng(0).permutation(len(tagged))
        tagged = [tagged[index] for index in order[:MAX_CRF_EXAMPLES]]
        member = load_member(member_directory, spec, choose_runtime("cpu"))
        emissions = [member.score_words([words])[0].tag_emissions for words, _ in tagged]
        fit_transitions(
            [array for array in emissions if array is not None],
            [tag_ids for _, tag_ids in tagged],
            output_directory / CRF_FILENAME,
        )
    ensemble = EnsembleConfig(crf=CRF_FILENAME if tagged else None, entity_threshold=0.5)
    return write_bundle(output_directory, [spec], card, ensemble)


def write_joint_member(
    network: JointNetwork, tokenizer_path: Path, examples: Sequence[Example], directory: Path
) -> MemberSpec:
    """Quantise `network` on the text of `examples`, and write it and its tokenizer."""
    spec = MemberSpec(
        name=directory.name,
        kind="joint",
        path=directory.name,
        tasks=("sentences", "roles", "entities"),
        window_tokens=min(WINDOW_TOKENS, network.config.max_positions),
        context_tokens=min(CONTEXT_TOKENS, network.config.max_positions // 8),
    )
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(tokenizer_path, directory / spec.tokenizer)
    windows = _sample_calibration_windows(examples, WordPieceTokenizer(tokenizer_path), spec)
    quantise_network(network, windows).save_to_directory(directory)
    return spec


def write_derived_member(
    network: JointNetwork,
    base: Bundle,
    spec: MemberSpec,
    directory: Path,
    *,
    calibration_windows: Sequence[Window] = (),
) -> MemberSpec:
    """Write `network`, which was trained from member `spec` of `base`, with that member's settings.

    Unchanged layers keep their int8 weights. The others keep their input ranges, unless there are
    `calibration_windows`.
    """
    source = base.get_member_directory(spec)
    directory.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / spec.tokenizer, directory / "tokenizer.json")
    weights = requantise_network(network, Weights.from_directory(source), calibration_windows)
    weights.save_to_directory(directory)
    return replace(spec, path=directory.name, tokenizer="tokenizer.json", digest=UNSET)


def _sample_calibration_windows(
    examples: Sequence[Example], tokenizer: WordPieceTokenizer, spec: MemberSpec
) -> list[Window]:
    """Sample windows from each example in proportion to its word count."""
    rng, lengths = np.random.default_rng(0), np.array([len(example) for example in examples])
    example_indices, window_counts = np.unique(
        rng.choice(len(examples), CALIBRATION_WINDOW_COUNT, p=lengths / lengths.sum()),
        return_counts=True,
    )
    selected = []
    for index, window_count in zip(example_indices, window_counts, strict=True):
        windows = build_windows(
            examples[index].words,
            tokenizer,
            window_tokens=spec.window_tokens,
            context_tokens=spec.context_tokens,
        )
        selected += [windows[i] for i in rng.permutation(len(windows))[:window_count]]
    return selected
