"""Write small input directories, run batches, and query the output directories with DuckDB."""

import io
import json
import subprocess
import tarfile
from pathlib import Path

import duckdb

from peshkar.batch import BatchConfig, run_batch
from peshkar.batch.tables import SCHEMAS
from tests.support.corpora import ROOT
from tests.support.services import PESHKAR

TINY_BUNDLE = ROOT / "tests/fixtures/bundles/format2"
TINY_MODEL_ARGUMENTS = "--model", TINY_BUNDLE, "--device", "cpu"


def make_order(section):
    return f"The appeal of Asha Velkar under Section {section} of the Arms Act is dismissed."


def write_orders(directory, order_count):
    """Write 0.txt, 1.txt and so on. Existing files are not modified."""
    directory.mkdir(parents=True, exist_ok=True)
    for index in range(order_count):
        if not (path := directory / f"{index}.txt").exists():
            path.write_text(make_order(index))
    return directory


def write_tar(path, members, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode, format=tarfile.GNU_FORMAT) as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            if isinstance(content, Path):
                member.type, member.linkname, content = tarfile.SYMTYPE, str(content), ""
            content = content if isinstance(content, bytes) else content.encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def write_jsonl(path, rows, encoding="utf-8"):
    lines = (row if isinstance(row, str) else json.dumps(row, ensure_ascii=False) for row in rows)
    path.write_text("\n".join(lines), encoding, newline="\r\n")
    return path


def run_in_process(annotator, output_directory, *input_paths, **options):
    config = BatchConfig(
        input_paths=input_paths, output_directory=output_directory, parser_count=1, **options
    )
    return run_batch(config, annotator)


def build_command(*arguments):
    return [PESHKAR, "batch", *map(str, arguments)]


def run_command(*arguments, **options):
    command = build_command(*arguments)
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def select_rows(output_directory, table, columns="*"):
    query = f"SELECT {columns} FROM read_parquet(?) ORDER BY ALL"
    return duckdb.execute(query, [f"{output_directory}/{table}/*.parquet"]).fetchall()


def read_tables(output_directory):
    return {table: select_rows(output_directory, table) for table in SCHEMAS}


def read_outcomes(output_directory, id_prefix=""):
    """Map each id to its text, its error code or "same as ID". Ids must be unique."""
    rows = select_rows(output_directory, "documents", "id, text")
    rows += select_rows(output_directory, "failures", "id, cause")
    for id, document_id in select_rows(output_directory, "duplicates", "id, document_id"):
        rows.append((id, f"same as {document_id.removeprefix(f'{id_prefix}/')}"))
    assert len(dict(rows)) == len(rows)
    return {id.removeprefix(f"{id_prefix}/"): outcome for id, outcome in rows}


class KilledError(BaseException):
    pass


def kill_at_rename(patch, rename_count):
    """Raise `KilledError` in place of every rename after the first `rename_count`."""
    remaining_renames = iter(range(rename_count))

    def wrap_rename(rename):
        def call_rename(*arguments):
            if next(remaining_renames, None) is None:
                raise KilledError
            return rename(*arguments)

        return call_rename

    for name in ("rename", "replace"):
        patch.setattr(Path, name, wrap_rename(getattr(Path, name)))
