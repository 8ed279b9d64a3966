"""The server and the command run in a network namespace that has only loopback."""

import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager

import pytest

from tests.batch import datasets
from tests.batch.directories import (
    TINY_MODEL_ARGUMENTS,
    build_command,
    make_order,
    read_outcomes,
    select_rows,
)
from tests.batch.namespaces import create_namespace
from tests.support.corpora import ROOT
from tests.support.services import start_process

PORT = 9000
ENDPOINT = f"http://127.0.0.1:{PORT}"
CREDENTIALS = "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test"


@pytest.fixture(scope="module")
def namespace():
    with create_namespace() as namespace:
        yield namespace


def start_server(namespace, directory):
    script = ROOT / "tests/batch/s3_server.py"
    command = [*namespace.prefix, sys.executable, "-P", script, PORT, directory]
    return start_process(command, "listening")


@contextmanager
def start_batch(namespace, *arguments, variables=()):
    command = [*namespace.prefix, *variables, *build_command(*arguments, *TINY_MODEL_ARGUMENTS)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_output(process, expected_status=0):
    output = process.communicate()[0]
    assert process.returncode == expected_status, output
    return output


def test_data_set_gives_one_row_per_judgment_across_updates_and_server_restart(
    namespace, tmp_path, output_directory
):
    bucket = tmp_path / "bucket"
    archive = datasets.write_high_court(bucket, [1, 2])
    datasets.write_supreme_court(bucket, 9)
    arguments = "s3://courts", "--out", output_directory, "--s3-endpoint", ENDPOINT
    with start_server(namespace, bucket), start_batch(namespace, *arguments) as batch:
        assert read_output(batch).startswith("3 annotated")

    archive.unlink()
    archive = datasets.write_high_court(bucket, [1, 2, 3], "part-1.tar")
    archive.with_name("part-1.tar.crash").touch()
    with start_server(namespace, bucket) as server:
        with start_batch(namespace, *arguments) as batch:
            assert server.process.wait(120) == 1
            server.start()
            assert re.match(r"1 annotated .*, 2 duplicate, 1 already done", read_output(batch))
        assert "english.tar" not in server.output

        log_length = len(server.output)
        variables = *CREDENTIALS, f"AWS_ENDPOINT_URL={ENDPOINT}"
        with start_batch(namespace, *arguments[:3], variables=variables) as batch:
            assert "4 already done, 0 failed" in read_output(batch)
        assert "GET /courts/" not in server.output[log_length:]

    assert datasets.read_metadata(output_directory) == [
        *map(datasets.get_expected_metadata, (1, 2, 3)),
        datasets.get_expected_metadata(9, datasets.SUPREME_COURT),
    ]
    assert len(select_rows(output_directory, "duplicates")) == 2


def test_unreachable_endpoint_fails_without_retries(namespace, output_directory):
    arguments = "s3://courts/data", "--out", output_directory, "--s3-endpoint", ENDPOINT
    with start_batch(namespace, *arguments, "--s3-anonymous") as batch:
        assert read_output(batch, 1).startswith("Error: cannot reach s3://courts/data: ")


def test_denied_archive_is_a_failure_that_the_next_run_retries(
    namespace, tmp_path, output_directory
):
    (bucket := tmp_path / "bucket").mkdir()
    with zipfile.ZipFile(bucket / "a b+é.zip", "w") as archive:
        archive.writestr("1.txt", make_order(1))
    url = "s3://private/a b+é.zip"
    arguments = url, "--out", output_directory, "--s3-endpoint", ENDPOINT
    with start_server(namespace, bucket):
        with start_batch(namespace, *arguments, "--s3-anonymous", variables=CREDENTIALS) as batch:
            assert "1 failed (1 missing)" in read_output(batch, 1)
        with start_batch(namespace, *arguments, variables=CREDENTIALS) as batch:
            read_output(batch)
    assert read_outcomes(output_directory) == {f"{url}/1.txt": make_order(1)}
