"""A property test: any history of changes, runs and kills ends with the result of a clean run."""

import itertools
import os
import random
from contextlib import suppress
from dataclasses import dataclass, field

import pyarrow.parquet as pq
import pytest

from peshkar.batch import runner
from tests.batch.directories import (
    KilledError,
    kill_at_rename,
    make_order,
    run_in_process,
    write_jsonl,
    write_tar,
)

HISTORY_COUNT, STEP_COUNT = int(os.environ.get("PESHKAR_TEST_HISTORIES", 8)), 30
# Few names and few texts make collisions frequent. The blank text is a failure.
DIRECTORIES, CONTAINERS = ("a", "b"), ("", "x.tar", "y.tar")
NAMES, TABLES = ("1.txt", "2.txt", "3.txt"), ("r.jsonl", "s.jsonl")
TEXTS = (*map(make_order, range(8)), " ")


@dataclass(eq=False)
class Judgment:
    """`stored_texts` has the texts that a run may have stored since the last complete run."""

    text: str
    row_id: str | None
    stored_texts: set = field(default_factory=set)
    has_moved: bool = False


class InputTree:
    """Judgments by (directory, container, name). `deleted_texts` may remain as documents."""

    def __init__(self, root, rng):
        self.root, self.rng, self.judgments, self.deleted_texts = root, rng, {}, set()
        self._row_ids, self._written_files = itertools.count(), {}

    def add_judgment(self):
        row_id = f"row{next(self._row_ids)}" if self.rng.random() < 0.3 else None
        self._place_judgment(Judgment(self.rng.choice(TEXTS), row_id))

    def edit_judgment(self):
        self.rng.choice([*self.judgments.values()]).text = self.rng.choice(TEXTS)

    def move_judgment(self):
        judgment = self.judgments.pop(self.rng.choice([*self.judgments]))
        judgment.has_moved = True
        self._place_judgment(judgment)

    def delete_judgment(self):
        if len(self.judgments) > 1:
            self._delete_key(self.rng.choice([*self.judgments]))

    def swap_directories(self):
        self._rename_components(dict([DIRECTORIES, DIRECTORIES[::-1]]))

    def swap_containers(self):
        names = self.rng.choice([CONTAINERS[1:], TABLES])
        self._rename_components(dict([names, names[::-1]]))

    def _rename_components(self, new_names):
        for key, judgment in self.judgments.items():
            judgment.has_moved |= not new_names.keys().isdisjoint(key)
        self.judgments = {
            tuple(new_names.get(component, component) for component in key): judgment
            for key, judgment in self.judgments.items()
        }

    def _place_judgment(self, judgment):
        choose = self.rng.choice
        container = choose(TABLES if judgment.row_id else CONTAINERS)
        key = choose(DIRECTORIES), container, judgment.row_id or choose(NAMES)
        if key in self.judgments:
            self._delete_key(key)
        self.judgments[key] = judgment

    def _delete_key(self, key):
        self.deleted_texts |= self.judgments.pop(key).stored_texts

    def write_files(self):
        files = {}
        for (directory, container, name), judgment in self.judgments.items():
            path = self.root / directory / (container or name)
            files.setdefault(path, []).append((name, judgment.text))
        for path in self._written_files.keys() - files:
            path.unlink()
        for path, items in files.items():
            if items != self._written_files.get(path):
                write_file(path, items)
        self._written_files = files

    def record_run(self, is_complete):
        for judgment in self.judgments.values():
            if is_complete:
                # No run can tell a judgment that was both moved and edited from a deleted one.
                if judgment.has_moved and not judgment.row_id:
                    self.deleted_texts |= judgment.stored_texts - {judgment.text}
                judgment.stored_texts, judgment.has_moved = set(), False
            judgment.stored_texts.add(judgment.text)


def write_file(path, items):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".tar":
        write_tar(path, items)
    elif path.suffix == ".jsonl":
        write_jsonl(path, [{"id": id, "text": text} for id, text in items])
    else:
        path.write_text(items[0][1])


def read_results(output_directory):
    """Return the documents, and the text or error code of each source. Check the invariants."""
    documents, duplicates, failures, cases = (
        [row for path in (output_directory / table).iterdir() for row in read_rows(path)]
        for table in ("documents", "duplicates", "failures", "cases")
    )
    inputs = documents + duplicates + failures
    assert (
        len({row["id"] for row in inputs}) == len({row["source"] for row in inputs}) == len(inputs)
    )
    texts = {row["id"]: row["text"] for row in documents}
    assert sorted(row["id"] for row in cases) == sorted(texts)
    outcomes = {
        row["source"]: row.get("cause") or texts[row.get("document_id", row["id"])]
        for row in inputs
    }
    keys = [(row["id"] if row["id"].startswith("row") else "", row["text"]) for row in documents]
    assert len(set(keys)) == len(keys)
    return set(keys), outcomes


def read_rows(path):
    return pq.ParquetFile(path).read(use_threads=False).to_pylist()


@pytest.mark.parametrize("seed", range(HISTORY_COUNT))
def test_random_history_ends_with_documents_of_clean_run(
    seed, tiny_annotator, tmp_path, output_directory, monkeypatch, in_process_parsers
):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(runner, "MIN_COMMIT_INTERVAL_SECONDS", 0)
    input_tree = InputTree(tmp_path / "in", rng := random.Random(seed))

    def run_batch(directory=output_directory):
        input_tree.write_files()
        run_in_process(tiny_annotator, directory, input_tree.root, job_count=2)

    def complete_run():
        run_batch()
        input_tree.record_run(is_complete=True)

    def kill_run():
        with monkeypatch.context() as patch, suppress(KilledError):
            kill_at_rename(patch, rng.randrange(40))
            run_batch()
        input_tree.record_run(is_complete=False)

    for _ in range(8):
        input_tree.add_judgment()
    complete_run()
    weights = {
        input_tree.add_judgment: 2,
        input_tree.edit_judgment: 5,
        input_tree.move_judgment: 3,
        input_tree.delete_judgment: 1,
        input_tree.swap_directories: 1,
        input_tree.swap_containers: 1,
        complete_run: 3,
        kill_run: 2,
    }
    for step in rng.choices([*weights], [*weights.values()], k=STEP_COUNT):
        step()
    complete_run()
    run_batch(directory=tmp_path / "clean")
    documents, outcomes = read_results(output_directory)
    clean_documents, clean_outcomes = read_results(tmp_path / "clean")
    assert len(clean_outcomes) == len(input_tree.judgments)
    assert outcomes.items() >= clean_outcomes.items()
    assert documents >= clean_documents
    assert {text for _, text in documents - clean_documents} <= input_tree.deleted_texts
