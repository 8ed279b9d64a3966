"""Render the model card of a trained model, which lists its training data and settings."""

import inspect
from collections.abc import Sequence
from pathlib import Path

import msgspec

from peshkar.evaluation.corpus import Sample
from peshkar.training.core.run import TrainingRun

CARD_TEMPLATE = """\
# {name}

{summary}

## Data

{data}

The labels keep the credit and licence of their source. OpenNyAI labelled the public
corpora: BUILD (roles; CC BY-SA 4.0) and InLegalNER (entities). The weights also keep the licence
of the model that they were initialised from.

## Settings

| setting | value |
|---|---|
{settings}

## Limits

Training does not measure accuracy. Score this model with `peshkar evaluate` on held-out labelled
text. Its output is not legal advice, and it may have memorised names in its training data.
"""


def render_model_card(
    config: msgspec.Struct, samples: Sequence[Sample], run: TrainingRun, *data_notes: str
) -> str:
    """Return Markdown. The docstring of the recipe's `config` becomes the model's summary."""
    settings = msgspec.to_builtins(config, enc_hook=str)
    settings |= {"seed": run.seed, "device": run.torch_device.type}
    return CARD_TEMPLATE.format(
        name=run.model_name,
        summary=inspect.getdoc(config),
        data="\n".join(f"- {line}" for line in (*_describe_samples(samples), *data_notes)),
        settings="\n".join(f"| {key} | {_redact_path(value)} |" for key, value in settings.items()),
    )


def _describe_samples(samples: Sequence[Sample]) -> list[str]:
    if not samples:
        return []
    role_count, entity_count = (
        sum(len(getattr(sample, task)) for sample in samples) for task in ("roles", "entities")
    )
    lines = [
        f"{len(samples):,} labelled texts, with {role_count:,} roles and {entity_count:,} entities."
    ]
    if model_labelled_count := sum(sample.model_labelled for sample in samples):
        lines.append(f"{model_labelled_count:,} of those texts are model-labelled.")
    return lines


def _redact_path(value: object) -> object:
    """Reduce a local path to its last component, because the card is distributed."""
    if isinstance(value, list | tuple):
        return ", ".join(str(_redact_path(item)) for item in value)
    return Path(value).name if isinstance(value, str) and Path(value).exists() else value
