"""Each recipe's configuration. A baseline's defaults are those of its paper.

The CLI imports this module to define its options, so it must not import torch.
"""

from pathlib import Path

from msgspec import Struct

# The external names of fields, where they differ. A field's external name is its command-line flag
# and its key in the model card. Those names and their order are also hashed to identify a
# resumable run.
EXTERNAL_NAMES = {
    "batch_count": "batches",
    "entity_teacher_count": "entity_teachers",
    "gold_label_paths": "labelled",
    "held_out_fraction": "held_out",
    "keep_fraction": "keep",
    "labels_directory": "labels",
    "lower_layer_count": "lower_layers",
    "lstm_hidden_size": "lstm_width",
    "max_characters": "longest",
    "min_steps": "least_steps",
    "role_teacher_count": "role_teachers",
    "sample_fraction": "share",
    "snippet_fraction": "snippet_share",
    "snippet_paths": "snippets",
    "use_setfit": "setfit",
    "validation_paths": "validation",
    "warmup_fraction": "warmup",
    "window_tokens": "window",
}


class RecipeConfig(Struct, frozen=True, kw_only=True, rename=EXTERNAL_NAMES):
    """The base class. A subclass's docstring appears in `--help` and in the model card."""


class TuningConfig(RecipeConfig, frozen=True, kw_only=True):
    """Fine-tuning of a transformers encoder. `window_tokens=None` means the encoder's maximum."""

    encoder: str
    epochs: float = 3
    batch_size: int
    learning_rate: float
    head_learning_rate: float | None = None
    warmup_fraction: float = 0.0
    window_tokens: int | None = None
    sample_fraction: float = 1.0
    encoder_dropout: float | None = None
    freeze_embeddings: bool = False
    sort_batches: bool = False


class SingleSentenceConfig(TuningConfig, frozen=True, kw_only=True):
    """A role classifier without context: TeamUnibo's B1, and B2 with RoBERTa."""

    encoder: str = "google-bert/bert-base-uncased"
    batch_size: int = 128
    learning_rate: float = 2e-5
    label_smoothing: float = 0.02


class SentenceBilstmConfig(SingleSentenceConfig, frozen=True, kw_only=True):
    """A role classifier with BiLSTMs over tokens and over a batch's sentences: TeamUnibo's M0."""

    encoder: str = "law-ai/InLegalBERT"
    lstm_hidden_size: int = 256


class ContextAwareConfig(SingleSentenceConfig, frozen=True, kw_only=True):
    """A role classifier with surrounding context: TeamUnibo's M2, and M1 with Legal-RoBERTa."""

    encoder: str = "law-ai/InLegalBERT"
    batch_size: int = 16


class TokenClassifierConfig(TuningConfig, frozen=True, kw_only=True):
    """An entity tagger with a linear head: TeamUnibo's BM3, and BM1 and BM2 with other encoders."""

    encoder: str = "xlnet/xlnet-base-cased"
    batch_size: int = 8
    learning_rate: float = 5e-5
    warmup_fraction: float = 0.1


class BilstmCrfConfig(TokenClassifierConfig, frozen=True, kw_only=True):
    """An entity tagger with two BiLSTM layers and a CRF: TeamUnibo's CM2, and CM1 with RoBERTa."""

    epochs: float = 5
    batch_size: int = 4
    lstm_hidden_size: int = 256


class HierarchicalConfig(RecipeConfig, frozen=True, kw_only=True):
    """NLP-Titan's role classifier: a frozen encoder, BiLSTMs, a CRF on merged classes, SetFit."""

    encoder: str = "google-bert/bert-base-uncased"
    epochs: float = 70
    learning_rate: float = 3e-4
    window_tokens: int | None = None
    sample_fraction: float = 1.0
    held_out_fraction: float = 0.1
    lstm_hidden_size: int = 758
    attention_heads: int = 15
    dropout: float = 0.5
    use_setfit: bool = True
    setfit_encoder: str = "sentence-transformers/paraphrase-mpnet-base-v2"
    setfit_steps: int = 500
    setfit_learning_rate: float = 2e-5
    setfit_examples: int = 4000


class AdaptConfig(RecipeConfig, frozen=True, kw_only=True):
    """An encoder adapted to unlabelled judgments by continued masked language modelling."""

    encoder: str = "FacebookAI/roberta-base"
    steps: int = 2400
    batch_size: int = 64
    learning_rate: float = 2e-4
    window_tokens: int | None = None
    encoder_dropout: float | None = None
    max_characters: int | None = None


class TeachersConfig(RecipeConfig, frozen=True, kw_only=True):
    """An ensemble of large teacher models for entities, and for roles and sentence starts."""

    encoder: str = "FacebookAI/roberta-base"
    entity_teacher_count: int = 3
    role_teacher_count: int = 4
    entity_epochs: float = 7
    role_epochs: float = 8
    entity_learning_rate: float = 5e-5
    role_learning_rate: float = 3e-5
    head_learning_rate: float = 1e-3
    batch_words: int = 2000
    window_tokens: int | None = None


class LabelConfig(RecipeConfig, frozen=True, kw_only=True):
    """Model-labelled judgments: the teachers' probabilities for each word and sentence."""

    teachers: str
    gold_label_paths: tuple[Path, ...] = ()
    max_characters: int | None = None


class DistilConfig(RecipeConfig, frozen=True, kw_only=True):
    """A small joint model, trained on model-labelled judgments and on labelled files."""

    labels_directory: Path
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    keep_fraction: float = 1.0
    steps: int = 6000
    batch_words: int = 16_000
    snippet_fraction: float = 0.1
    window_tokens: int | None = None
    learning_rate: float = 3e-4
    head_learning_rate: float = 1e-3
    encoder_dropout: float = 0.1


class RefineConfig(RecipeConfig, frozen=True, kw_only=True):
    """A joint model, optionally pruned, and trained further with synthetic mentions."""

    labels_directory: Path
    encoder: str = "fast"
    keep_fraction: float = 1.0
    steps: int = 110
    batch_words: int = 1200
    snippet_fraction: float = 0.5
    learning_rate: float = 2e-5


class GateRecipeConfig(RecipeConfig, frozen=True, kw_only=True):
    """A joint model with a token gate, distilled from the same model without one."""

    base: str
    member: str | None = None
    snippet_paths: tuple[Path, ...] = ()
    lower_layer_count: int = 1
    batch_count: int = 1000
    batch_words: int = 700
    gate_steps: int = 2000
    steps: int = 1500
    learning_rate: float = 1e-4


class FinetuneConfig(RecipeConfig, frozen=True, kw_only=True):
    """A joint model, fine-tuned on a small set of labelled judgments."""

    base: str = "fast"
    validation_paths: tuple[Path, ...] = ()
    epochs: float = 4
    min_steps: int = 120
    batch_words: int = 1200
    learning_rate: float = 4e-5
    head_learning_rate: float = 1e-3
