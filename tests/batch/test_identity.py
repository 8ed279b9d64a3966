"""Identical content is one document, and a corrected input replaces its old result."""

import shutil
import zipfile
from pathlib import Path

import pytest

from peshkar.batch import Shard, worker
from peshkar.batch.storage import Storage
from tests.batch.directories import (
    make_order,
    run_in_process,
    select_rows,
    write_jsonl,
    write_orders,
    write_tar,
)


def make_rows(sections_by_id):
    return [{"id": id, "text": make_order(section)} for id, section in sections_by_id.items()]


def make_members(*sections):
    return [(f"{section}.txt", make_order(section)) for section in sections]


def test_moved_file_is_a_duplicate_and_its_correction_replaces_the_result(process_inputs, tmp_path):
    process_inputs(write_orders(tmp_path / "a", 1))
    (tmp_path / "a").rename(tmp_path / "b")
    assert process_inputs(tmp_path / "b") == {
        "a/0.txt": make_order(0),
        "b/0.txt": "same as a/0.txt",
    }
    assert process_inputs.summary.annotated_count == 0
    (tmp_path / "b/0.txt").write_text(make_order(5))
    assert process_inputs(tmp_path / "b") == {"b/0.txt": make_order(5)}


def test_renamed_and_grown_archive_annotates_only_its_new_member(process_inputs, tmp_path):
    process_inputs(write_tar(tmp_path / "data.tar", make_members(1)))
    (tmp_path / "data.tar").unlink()
    assert process_inputs(write_tar(tmp_path / "part.tar", make_members(1, 2))) == {
        "data.tar/1.txt": make_order(1),
        "part.tar/1.txt": "same as data.tar/1.txt",
        "part.tar/2.txt": make_order(2),
    }
    assert process_inputs.summary.annotated_count == 1


def test_duplicate_inherits_the_rows_when_the_original_is_edited(
    process_inputs, tmp_path, output_directory
):
    for name in "abc":
        write_tar(tmp_path / f"in/{name}.tar", make_members(1))
    process_inputs(tmp_path / "in")
    assert (process_inputs.summary.annotated_count, process_inputs.summary.duplicate_count) == (
        1,
        2,
    )
    sentences = select_rows(output_directory, "sentences")
    write_tar(tmp_path / "in/a.tar", [("1.txt", make_order(2))])
    assert process_inputs(tmp_path / "in") == {
        "in/a.tar/1.txt": make_order(2),
        "in/b.tar/1.txt": make_order(1),
        "in/c.tar/1.txt": "same as in/b.tar/1.txt",
    }
    assert process_inputs.summary.annotated_count == 1
    inherited = [row for row in select_rows(output_directory, "sentences") if "b.tar" in row[0]]
    assert [row[1:] for row in inherited] == [row[1:] for row in sentences]


def test_copies_of_unreadable_content_are_each_a_failure(process_inputs, tmp_path):
    outcomes = process_inputs(write_tar(tmp_path / "a.tar", [(name, " ") for name in "xyz"]))
    assert outcomes == {f"a.tar/{name}": "empty" for name in "xyz"}
    (tmp_path / "a.tar").rename(tmp_path / "b.tar")
    assert process_inputs(tmp_path / "b.tar") == {f"b.tar/{name}": "empty" for name in "xyz"}


def test_rows_with_equal_text_keep_their_own_ids(process_inputs, tmp_path):
    write_orders(tmp_path / "in", 1)
    write_jsonl(tmp_path / "in/a.jsonl", make_rows({"x": 0, "y": 0}))
    assert process_inputs(tmp_path / "in") == dict.fromkeys(["in/0.txt", "x", "y"], make_order(0))


@pytest.mark.parametrize("runs_after_move", [True, False])
def test_corrected_row_of_moved_table_replaces_its_result(
    process_inputs, tmp_path, runs_after_move
):
    process_inputs(write_jsonl(tmp_path / "a.jsonl", make_rows({"x": 1, "y": 2})))
    path = (tmp_path / "a.jsonl").rename(tmp_path / "b.jsonl")
    if runs_after_move:
        process_inputs(path)
    write_jsonl(path, make_rows({"x": 1, "y": 3}))
    assert process_inputs(path) == {"x": make_order(1), "y": make_order(3)}
    assert process_inputs.summary.annotated_count == 1


def test_row_id_of_another_table_is_taken_only_after_that_table_is_deleted(
    process_inputs, tmp_path
):
    first = write_jsonl(tmp_path / "a.jsonl", make_rows({"x": 1, "y": 2}))
    second = write_jsonl(tmp_path / "b.jsonl", make_rows({"x": 1, "y": 3}))
    assert process_inputs(first, second) == {
        "x": make_order(1),
        "y": make_order(2),
        "b.jsonl:1": "same as x",
        "b.jsonl:2": "duplicate_id",
    }
    assert process_inputs(second)["y"] == make_order(2)
    first.unlink()
    assert process_inputs(second) == {"x": make_order(1), "y": make_order(3)}


def test_corrected_file_of_backlog_with_same_relative_path_replaces_its_result(
    process_inputs, tmp_path, monkeypatch
):
    monkeypatch.chdir(write_orders(tmp_path / "first/in", 2).parent)
    process_inputs(Path("in"))
    monkeypatch.chdir(shutil.copytree(tmp_path / "first", tmp_path / "second"))
    process_inputs(Path("in"))
    Path("in/1.txt").write_text(make_order(5))
    assert process_inputs(Path("in")) == {"in/0.txt": make_order(0), "in/1.txt": make_order(5)}


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz"])
@pytest.mark.parametrize("fraction", [0, 0.055, 0.16])
def test_truncated_archive_keeps_its_results_and_gets_one_failure(
    process_inputs, tmp_path, name, fraction
):
    path = write_tar(tmp_path / name, make_members(1, 2, 3), "w:gz" if "gz" in name else "w")
    results, content = process_inputs(path), path.read_bytes()
    path.write_bytes(content[: int(len(content) * fraction * (5 if "gz" in name else 1))])
    for _ in range(2):
        assert process_inputs(path) == results | {name: "damaged" if fraction else "empty"}
        assert process_inputs.summary.failed_count == 1
    path.write_bytes(content)
    assert process_inputs(path) == results
    assert process_inputs.summary.annotated_count == 0


def test_corrupt_zip_member_keeps_its_result_and_is_reported(process_inputs, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr("1.txt", make_order(1))
    process_inputs(path)
    path.write_bytes(path.read_bytes().replace(b"Asha", b"Usha"))
    assert process_inputs(path) == {"a.zip/1.txt": make_order(1), "a.zip": "damaged"}


def test_file_that_changes_after_its_scan_is_processed_by_next_run(
    process_inputs, tmp_path, monkeypatch
):
    path = write_orders(tmp_path / "in", 1) / "0.txt"
    annotate_chunk = worker.BatchWorker.annotate_chunk

    def edit_and_annotate(*arguments):
        path.write_text(make_order(5))
        return annotate_chunk(*arguments)

    monkeypatch.setattr(worker.BatchWorker, "annotate_chunk", edit_and_annotate)
    assert process_inputs(path) == {"in/0.txt": "missing"}
    assert process_inputs(path) == {"in/0.txt": make_order(5)}


def test_resume_opens_no_finished_file(process_inputs, tmp_path, monkeypatch):
    write_orders(tmp_path / "in", 2)
    write_tar(tmp_path / "in/a.tar", [*make_members(1, 2), ("empty.txt", "")])
    write_jsonl(tmp_path / "in/b.jsonl", make_rows({"x": 1}) * 2)
    process_inputs(tmp_path / "in")
    (tmp_path / "in/0.txt").touch()
    outcomes = process_inputs(tmp_path / "in")
    monkeypatch.delattr(Storage, "open_file")
    assert process_inputs(tmp_path / "in") == outcomes
    summary = process_inputs.summary
    assert (summary.skipped_count, summary.skipped_failure_count) == (6, 1)


def test_concurrent_shards_end_with_one_document_for_equal_content(
    process_inputs, tiny_annotator, tmp_path, output_directory
):
    path = write_tar(tmp_path / "a.tar", [(f"{index}.txt", make_order(1)) for index in range(6)])

    class InterleavingAnnotator:
        get_model_version = tiny_annotator.get_model_version

        def annotate(self, text, **options):
            process_inputs(path, shard=Shard(1, 2))
            return tiny_annotator.annotate(text, **options)

    run_in_process(InterleavingAnnotator(), output_directory, path, shard=Shard(0, 2))
    [(document_id,)] = select_rows(output_directory, "documents", "id")
    assert select_rows(output_directory, "duplicates", "document_id") == [(document_id,)] * 5
    assert set(select_rows(output_directory, "sentences", "id")) == {(document_id,)}
