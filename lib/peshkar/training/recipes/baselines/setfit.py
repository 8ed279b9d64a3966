"""Train a SetFit classifier: contrastive fine-tuning of an encoder, then a logistic head."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn import functional

from peshkar.annotations import Role
from peshkar.evaluation.corpus import Sample
from peshkar.models.arrays import BoolArray
from peshkar.models.baselines.hierarchical import SetFit
from peshkar.models.baselines.tokens import EncoderInput
from peshkar.training.core.loop import Schedule, run_training_loop
from peshkar.training.core.run import TrainingRun
from peshkar.training.data.examples import split_gold_sentences
from peshkar.training.recipes.settings import HierarchicalConfig

BATCH_SENTENCES_PER_ROLE = 8
# The sigmoid of this logit rounds to 1.
SATURATED_LOGIT = 20.0


def fit_pair_classifier(
    classifier: SetFit,
    role_pair: tuple[Role, Role],
    samples: Sequence[Sample],
    config: HierarchicalConfig,
    run: TrainingRun,
) -> None:
    """Train `classifier` to separate the roles in `role_pair`. The second role is positive."""
    inputs, is_positive = _collect_sentences(classifier, role_pair, samples, config.window_tokens)
    classifier.prior.fill_(is_positive.sum() / max(len(is_positive), 1))
    if is_positive.all() or not is_positive.any():
        # At most one of the roles occurs, so the prediction is constant.
        logit = SATURATED_LOGIT if is_positive.any() else -SATURATED_LOGIT
        _set_head_parameters(classifier, torch.zeros(1), torch.tensor(logit))
        return
    stage = f"setfit-{role_pair[0]}-{role_pair[1]}"
    _train_encoder(classifier, inputs, is_positive, config, run, stage)
    order = run.seed_generators(stage).permutation(len(inputs))
    # The head's training set has the corpus's class proportions, and each role at least once.
    selected = np.union1d(
        order[: config.setfit_examples], [is_positive.argmin(), is_positive.argmax()]
    )
    with torch.no_grad(), run.enable_autocast():
        vectors = classifier.embed_sentences([inputs[i] for i in selected]).float().cpu().numpy()
    head = LogisticRegression().fit(vectors, is_positive[selected])
    _set_head_parameters(classifier, torch.tensor(head.coef_), torch.tensor(head.intercept_))


def _collect_sentences(
    classifier: SetFit,
    role_pair: tuple[Role, Role],
    samples: Sequence[Sample],
    window_tokens: int | None,
) -> tuple[list[EncoderInput], BoolArray]:
    """Return the inputs of the sentences with either role, and which have the second role."""
    encoder, inputs, is_positive = classifier.encoder, [], []
    window_tokens = min(window_tokens or encoder.max_window_tokens, encoder.max_window_tokens)
    for sample in samples:
        sample_inputs = encoder.build_sentence_inputs(*split_gold_sentences(sample), window_tokens)
        for encoder_input, span in zip(sample_inputs, sample.roles, strict=True):
            if span.label in role_pair:
                inputs.append(encoder_input)
                is_positive.append(span.label == role_pair[1])
    return inputs, np.array(is_positive, bool)


def _train_encoder(
    classifier: SetFit,
    inputs: Sequence[EncoderInput],
    is_positive: BoolArray,
    config: HierarchicalConfig,
    run: TrainingRun,
    stage: str,
) -> None:
    """Regress all cosine similarities in a balanced batch to 1 within a role and 0 across roles."""
    indices_by_role = np.flatnonzero(~is_positive), np.flatnonzero(is_positive)

    def compute_loss(_: int, rng: np.random.Generator) -> Tensor:
        batch = np.concatenate(
            [rng.choice(indices, BATCH_SENTENCES_PER_ROLE) for indices in indices_by_role]
        )
        vectors = classifier.embed_sentences([inputs[index] for index in batch])
        similarities = (vectors @ vectors.T).float()
        targets = torch.as_tensor(is_positive[batch, None] == is_positive[batch]).to(similarities)
        return functional.mse_loss(similarities, targets)

    schedule = Schedule(step_count=config.setfit_steps, learning_rate=config.setfit_learning_rate)
    run_training_loop(classifier, compute_loss, schedule, run, stage)


@torch.no_grad()
def _set_head_parameters(classifier: SetFit, weight: Tensor, bias: Tensor) -> None:
    classifier.head.weight.copy_(weight)
    classifier.head.bias.copy_(bias)
