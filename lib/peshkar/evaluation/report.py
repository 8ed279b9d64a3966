"""Format an evaluation as JSON, or as tables for a terminal."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from rich import box
from rich.table import Column, Table

from peshkar.evaluation.measure import Evaluation
from peshkar.evaluation.scores import EntityMatchScores, EntityScores, MatchScores, RoleScores


def format_json(evaluation: Evaluation) -> str:
    return json.dumps({task: scores for task, scores in asdict(evaluation).items() if scores})


def build_tables(evaluation: Evaluation) -> Iterator[Table]:
    if evaluation.roles:
        yield _build_role_table(evaluation.roles)
    if evaluation.entities:
        yield _build_entity_table(evaluation.entities)


def _build_role_table(scores: RoleScores) -> Table:
    raw_scores = scores.raw_text
    table = _create_table(
        f"Roles: {scores.sentences:,} sentences in {scores.documents:,} documents",
        f"Calibration error {scores.ece:.3f}. "
        f"Sentence starts: F1 {raw_scores.sentence_starts:.1f}.",
        "F1 from raw text",
    )
    for role, match_scores in scores.per_class.items():
        raw_f1 = raw_scores.per_class[role].f1 if role in raw_scores.per_class else 0.0
        table.add_row(role, *_format_cells(match_scores), f"{raw_f1:.1f}")
    table.add_section()
    for average in ("micro", "weighted", "macro"):
        cells = (f"{getattr(source, average):.1f}" for source in (scores, raw_scores))
        table.add_row(average, "", "", "", *cells, style="bold")
    return table


def _build_entity_table(scores: EntityScores) -> Table:
    table = _create_table(
        f"Entities: {scores.samples:,} samples, strict match",
        f"Calibration error {scores.ece:.3f}.",
        "F1, partial match",
    )

    def add_row(name: str, row_scores: EntityMatchScores, style: str | None = None) -> None:
        table.add_row(name, *_format_cells(row_scores), f"{row_scores.partial.f1:.1f}", style=style)

    for label, label_scores in scores.per_label.items():
        add_row(label, label_scores)
    table.add_section()
    add_row("all", scores, "bold")
    return table


def _create_table(title: str, caption: str, last_header: str) -> Table:
    headers = ("labelled", "precision", "recall", "F1", last_header)
    columns = (Column(header, justify="right") for header in headers)
    return Table("", *columns, title=title, caption=caption, box=box.SIMPLE)


def _format_cells(scores: MatchScores) -> list[str]:
    return [
        f"{scores.support:,}",
        *(f"{value:.1f}" for value in (scores.precision, scores.recall, scores.f1)),
    ]
