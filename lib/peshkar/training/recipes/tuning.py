"""Build an encoder and a schedule from the settings that the fine-tuning recipes share."""

from torch import nn

from peshkar.models.baselines.encoder import Encoder
from peshkar.training.core.loop import Schedule
from peshkar.training.recipes.settings import TuningConfig


def load_encoder(config: TuningConfig) -> Encoder:
    encoder = Encoder.from_pretrained(config.encoder)
    encoder.model.get_input_embeddings().requires_grad_(not config.freeze_embeddings)
    set_dropout(encoder, config.encoder_dropout)
    return encoder


def set_dropout(network: nn.Module, dropout: float | None) -> None:
    """Set the probability of every dropout layer in `network`, unless `dropout` is None."""
    for module in network.modules():
        if isinstance(module, nn.Dropout) and dropout is not None:
            module.p = dropout


def make_tuning_schedule(config: TuningConfig, step_count: int) -> Schedule:
    return Schedule(
        step_count=step_count,
        learning_rate=config.head_learning_rate or config.learning_rate,
        module_learning_rates={"encoder": config.learning_rate},
        warmup_fraction=config.warmup_fraction,
        betas=(0.9, 0.999),
    )
