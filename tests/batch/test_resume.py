import json
import random
import re
import resource
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from peshkar.batch import Shard
from peshkar.batch.output_directory import OutputDirectory
from peshkar.errors import InvalidInputError, SetupError, UnavailableError
from tests.batch.directories import (
    build_command,
    make_order,
    read_outcomes,
    read_tables,
    run_command,
    run_in_process,
    select_rows,
    write_orders,
)
from tests.documents.builders import install_fake_tesseract, make_pdf, make_scanned_image
from tests.support.services import wait_until


def test_second_run_processes_only_new_and_changed_inputs(
    tiny_annotator, tmp_path, output_directory
):
    input_directory = write_orders(tmp_path / "in", 4)
    run_in_process(tiny_annotator, output_directory, input_directory)
    (input_directory / "0.txt").write_text(make_order(0))
    (input_directory / "1.txt").write_text(make_order(7))
    (input_directory / "2.txt").write_text("")
    (input_directory / "4.txt").write_text(make_order(4))
    summary = run_in_process(tiny_annotator, output_directory, input_directory)
    assert (summary.annotated_count, summary.skipped_count) == (2, 2)
    assert summary.failure_counts == {"empty": 1}
    run_in_process(tiny_annotator, tmp_path / "fresh", input_directory)
    for table in ("sentences", "entities", "provisions", "failures"):
        assert select_rows(output_directory, table) == select_rows(tmp_path / "fresh", table)
    assert read_outcomes(output_directory) == read_outcomes(tmp_path / "fresh")


def test_stored_failure_is_skipped_unless_retry_failed_is_set(
    tiny_annotator, tmp_path, output_directory, monkeypatch
):
    (path := tmp_path / "a.pdf").write_bytes(
        make_pdf([[]], {0: make_scanned_image([make_order(1)])})
    )
    monkeypatch.setenv("PATH", install_fake_tesseract(tmp_path, "exit 1"))
    run_in_process(tiny_annotator, output_directory, path)
    install_fake_tesseract(tmp_path, f"echo '{make_order(1)}'")
    assert run_in_process(tiny_annotator, output_directory, path).skipped_failure_count == 1
    assert (
        run_in_process(tiny_annotator, output_directory, path, retry_failed=True).failed_count == 0
    )
    assert select_rows(output_directory, "documents", "ocr_pages") == [([1],)]
    assert select_rows(output_directory, "failures") == []


def test_resume_recognises_inputs_by_absolute_path_or_after_move(
    tiny_annotator, tmp_path, output_directory, monkeypatch
):
    monkeypatch.chdir(write_orders(tmp_path / "first/in", 2).parent)
    run_in_process(tiny_annotator, output_directory, Path("in"))
    assert (
        run_in_process(tiny_annotator, output_directory, tmp_path / "first/in").skipped_count == 2
    )
    monkeypatch.chdir(shutil.copytree(tmp_path / "first", tmp_path / "second"))
    Path("in/1.txt").write_text(make_order(5))
    run_in_process(tiny_annotator, output_directory, Path("in"))
    assert read_outcomes(output_directory, tmp_path) == {
        "in/0.txt": make_order(0),
        "in/1.txt": make_order(1),
        "second/in/1.txt": make_order(5),
    }


def test_shards_sharing_output_directory_process_each_input_once(
    tiny_annotator, tmp_path, output_directory
):
    input_directory = write_orders(tmp_path / "in", 12)
    run_shard = partial(run_in_process, tiny_annotator, output_directory, input_directory)
    counts = [
        run_shard(shard=Shard.from_string(text)).annotated_count for text in ("1/3", "2/3", "3/3")
    ]
    assert all(counts) and sum(counts) == len(read_outcomes(output_directory)) == 12
    assert run_shard(shard=Shard.from_string("0/3")).skipped_count == counts[2]
    assert run_shard(shard=Shard.from_string("1/1")).skipped_count == 12


@pytest.mark.parametrize("text", ["3/2", "1", "0/0", "-1/2", "a/b"])
def test_shard_rejects_invalid_string(text):
    with pytest.raises(InvalidInputError, match="I/N"):
        Shard.from_string(text)


def test_second_runner_is_rejected_unless_its_shard_is_disjoint(
    tiny_annotator, tmp_path, output_directory
):
    input_directory = write_orders(tmp_path / "in", 6)
    run_shard = partial(run_in_process, tiny_annotator, output_directory, input_directory)
    with OutputDirectory(output_directory, Shard.from_string("1/2")).lock_shard():
        for text in ("1/2", "1/1", "2/3"):
            with pytest.raises(SetupError, match="another runner"):
                run_shard(shard=Shard.from_string(text))
        assert run_shard(shard=Shard.from_string("2/2")).annotated_count


@pytest.mark.parametrize(
    ("change", "message_pattern"),
    [
        ({"model_version": "other"}, "created with model_version='other'"),
        ({"brief": 3}, "created with brief=3, but this run has brief=None"),
        ({"format": 3}, "format=3.*upgrade"),
    ],
)
def test_batch_rejects_output_directory_with_different_manifest(
    tiny_annotator, tmp_path, output_directory, change, message_pattern
):
    run_in_process(tiny_annotator, output_directory, write_orders(tmp_path / "in", 1))
    manifest = json.loads((output_directory / "peshkar.json").read_text())
    assert manifest["format"] == 2
    (output_directory / "peshkar.json").write_text(json.dumps(manifest | change))
    with pytest.raises(SetupError, match=message_pattern):
        run_in_process(tiny_annotator, output_directory, write_orders(tmp_path / "in", 2))
    assert len(read_outcomes(output_directory)) == 1


def test_batch_rejects_unrelated_directory_without_modifying_it(tiny_annotator, tmp_path):
    input_directory = write_orders(tmp_path / "in", 1)
    with pytest.raises(SetupError, match="new or empty directory"):
        run_in_process(tiny_annotator, input_directory, input_directory)
    assert [path.name for path in input_directory.iterdir()] == ["0.txt"]


def test_outage_stops_run_without_storing_a_failure(tiny_annotator, tmp_path, output_directory):
    class FailingAnnotator:
        get_model_version = tiny_annotator.get_model_version

        def annotate(self, text, **options):
            if text == make_order(2):
                raise UnavailableError("no worker is alive")
            return tiny_annotator.annotate(text, **options)

    with pytest.raises(UnavailableError):
        run_in_process(
            FailingAnnotator(), output_directory, write_orders(tmp_path / "in", 4), job_count=1
        )
    outcomes = set(read_outcomes(output_directory).values())
    assert outcomes - {make_order(3)} == {make_order(0), make_order(1)}


def test_next_run_completes_interrupted_commit(tiny_annotator, tmp_path, output_directory):
    run_in_process(
        tiny_annotator, output_directory, input_directory := write_orders(tmp_path / "in", 3)
    )
    expected_tables = read_tables(output_directory)
    (ready_directory := output_directory / ".work/ready").mkdir()
    for path in [
        *output_directory.glob("documents/part-*"),
        *output_directory.glob("entities/part-*"),
    ]:
        path.rename(ready_directory / f"{path.parent.name}.{path.name}")
    assert run_in_process(tiny_annotator, output_directory, input_directory).skipped_count == 3
    assert read_tables(output_directory) == expected_tables


def signal_during_commit(arguments, output_directory, signal_number):
    """Send `signal_number` when the first file of a new part appears. Return the exit status."""
    existing_parts = set(output_directory.glob("[a-z]*/part-*"))
    with subprocess.Popen(build_command(*arguments)) as process:

        def has_new_part():
            assert process.poll() is None, f"batch exited early with status {process.returncode}"
            return set(output_directory.glob("[a-z]*/part-*")) - existing_parts

        wait_until(has_new_part, interval=0.001)
        process.send_signal(signal_number)
    return process.returncode


def test_resume_after_signals_gives_same_rows_as_uninterrupted_run(
    client, service, tmp_path, output_directory
):
    input_directory = tmp_path / "in"
    arguments = input_directory, "--out", output_directory, "--server", service.address
    expected_statuses = {signal.SIGKILL: -signal.SIGKILL, signal.SIGINT: 128 + signal.SIGINT}
    stored_count = 0
    for signal_number in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        # Each run starts with more unprocessed inputs than fit before its first commit.
        input_count = stored_count + 600
        write_orders(input_directory, input_count)
        status = signal_during_commit((*arguments, "--jobs", 1), output_directory, signal_number)
        assert status == expected_statuses[signal_number]
        stored_count = len(read_outcomes(output_directory))
        assert stored_count < input_count
    result = run_command(*arguments)
    assert result.returncode == 0
    annotated_count, skipped_count = map(
        int, re.findall(r"(\d+) (?:annotated|already done)", result.stdout.replace(",", ""))
    )
    assert annotated_count > 0 and skipped_count >= stored_count > 0
    assert annotated_count + skipped_count == input_count
    run_in_process(client, tmp_path / "uninterrupted", input_directory, job_count=16)
    assert read_tables(output_directory) == read_tables(tmp_path / "uninterrupted")


def test_full_disk_gives_clear_error_and_run_resumes(
    annotator, service, tmp_path, output_directory
):
    input_directory = write_orders(tmp_path / "in", 2)
    run_in_process(annotator, output_directory, input_directory)
    random_text = random.Random(1).randbytes(5000).hex()
    (input_directory / "0.txt").write_text(f"{make_order(0)} The key is {random_text}.")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    result = run_command(
        input_directory,
        "--out",
        output_directory,
        "--server",
        service.address,
        preexec_fn=limit_file_size,
    )
    assert result.returncode == 1
    assert "the disk is full" in result.stderr and "Traceback" not in result.stderr
    assert list(read_outcomes(output_directory).values()) == [make_order(0), make_order(1)]
    assert run_in_process(annotator, output_directory, input_directory).annotated_count == 1
    assert random_text in read_outcomes(output_directory, input_directory)["0.txt"]
