"""Score rhetorical roles with scikit-learn."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence

from sklearn.metrics import f1_score, precision_recall_fscore_support

from peshkar.annotations import ROLES, Document, Role, Sentence
from peshkar.evaluation.calibration import compute_calibration_error
from peshkar.evaluation.corpus import Sample
from peshkar.evaluation.scores import MatchScores, RawTextScores, RoleF1, RoleScores, to_percent


def score_roles(
    samples: Sequence[Sample],
    presegmented_documents: Sequence[Document],
    raw_text_documents: Sequence[Document],
) -> RoleScores:
    """Score two annotations of each sample: with its gold sentences, and from its text alone."""
    gold_roles = [span.label for sample in samples for span in sample.roles]
    sentences = [sentence for document in presegmented_documents for sentence in document.sentences]
    predicted_roles = [sentence.role or Role.NONE for sentence in sentences]
    pairs = list(zip(samples, raw_text_documents, strict=True))
    aligned_roles = [
        role for sample, document in pairs for role in _align_roles(sample, document.sentences)
    ]
    return RoleScores(
        **vars(compute_role_f1(gold_roles, predicted_roles)),
        ece=compute_calibration_error(
            [sentence.confidence or 0.0 for sentence in sentences],
            [role == gold for role, gold in zip(predicted_roles, gold_roles, strict=True)],
        ),
        documents=len(samples),
        sentences=len(gold_roles),
        raw_text=RawTextScores(
            **vars(compute_role_f1(gold_roles, aligned_roles)),
            sentence_starts=_compute_sentence_start_f1(pairs),
        ),
    )


def compute_role_f1(gold_roles: Sequence[Role], predicted_roles: Sequence[Role]) -> RoleF1:
    gold, predicted = list(map(str, gold_roles)), list(map(str, predicted_roles))
    labels = [str(role) for role in ROLES if role in {*gold_roles, *predicted_roles}]
    columns = precision_recall_fscore_support(
        gold, predicted, labels=labels, average=None, zero_division=0
    )
    micro, weighted, macro = (
        to_percent(f1_score(gold, predicted, average=average, zero_division=0))
        for average in ("micro", "weighted", "macro")
    )
    per_class = {
        role: MatchScores(to_percent(precision), to_percent(recall), to_percent(f1), int(support))
        for role, precision, recall, f1, support in zip(labels, *columns, strict=True)
    }
    return RoleF1(micro, weighted, macro, per_class)


def _align_roles(sample: Sample, sentences: Sequence[Sentence]) -> list[Role]:
    """Return, for each gold sentence, the predicted role that overlaps most of its characters."""
    starts, ends = [s.start for s in sentences], [s.end for s in sentences]
    roles = []
    for span in sample.roles:
        overlaps: Counter[Role] = Counter()
        for sentence in sentences[bisect_right(ends, span.start) : bisect_left(starts, span.end)]:
            overlap = min(sentence.end, span.end) - max(sentence.start, span.start)
            overlaps[sentence.role or Role.NONE] += overlap
        roles.append(overlaps.most_common(1)[0][0] if overlaps else Role.NONE)
    return roles


def _compute_sentence_start_f1(pairs: Sequence[tuple[Sample, Document]]) -> float:
    gold = {(index, span.start) for index, (sample, _) in enumerate(pairs) for span in sample.roles}
    predicted = {
        (index, sentence.start)
        for index, (_, document) in enumerate(pairs)
        for sentence in document.sentences
    }
    return to_percent(2 * len(gold & predicted) / (len(gold) + len(predicted)))
