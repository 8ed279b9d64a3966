import csv
import gzip
import json
import os
import stat
import tarfile
import zipfile
from compression import zstd

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from peshkar.batch import scanning
from peshkar.batch.rows import cells
from peshkar.documents.limits import MAX_FILE_BYTES
from peshkar.errors import InvalidInputError
from tests.batch.directories import make_order, write_jsonl, write_orders, write_tar
from tests.documents.builders import make_encrypted_pdf, make_pdf


def test_batch_stores_one_outcome_for_each_file_and_archive_member(process_inputs, tmp_path):
    write_orders(tmp_path / "in" / "a", 1)
    (tmp_path / "in/b").mkdir()
    (tmp_path / "in/b/0.txt").write_text(make_order(0))
    (tmp_path / "in/b/loop").symlink_to(tmp_path / "in")
    (tmp_path / "in/b/gone.txt").symlink_to("nowhere")
    (tmp_path / os.fsdecode(b"in/b/caf\xe9.pdf")).write_bytes(make_pdf([[make_order(1)]]))
    (tmp_path / "in/locked.pdf").write_bytes(make_encrypted_pdf())
    (tmp_path / "in/.DS_Store").write_bytes(b"\0")
    os.mkfifo(tmp_path / "in/pipe")
    write_tar(
        tmp_path / "in/x.tar.gz", [("0.txt", make_order(2)), ("0.txt", make_order(3))], "w:gz"
    )
    with zipfile.ZipFile(tmp_path / "in/y.ZIP", "w") as archive:
        archive.writestr("0.txt", make_order(4))
        archive.writestr("empty.txt", "")
        archive.writestr("__MACOSX/._0.txt", "\0")
    assert process_inputs(tmp_path / "in", tmp_path / "in/a/0.txt", tmp_path / "in/y.ZIP") == {
        "in/a/0.txt": make_order(0),
        "in/b/0.txt": "same as in/a/0.txt",
        "in/b/caf\\xe9.pdf": make_order(1),
        "in/b/gone.txt": "missing",
        "in/locked.pdf": "encrypted",
        "in/pipe": "unknown_format",
        "in/x.tar.gz/0.txt": make_order(2),
        "in/x.tar.gz/0.txt#2": make_order(3),
        "in/y.ZIP/0.txt": make_order(4),
        "in/y.ZIP/empty.txt": "empty",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_jsonl_rows_keep_their_ids_and_invalid_rows_fail_individually(
    process_inputs, tmp_path, encoding
):
    rows = [
        {"id": " 007_वाद/1", "text": make_order(1)},
        f'{{"ID": 1.10, "Text": "{make_order(2)}"}}',
        "",
        {"id": " 007_वाद/1", "text": make_order(3)},
        {"id": "no text", "text": 5},
        {"text": make_order(4)},
        '{"id": "cut", "te',
    ]
    assert process_inputs(write_jsonl(tmp_path / "a.jsonl", rows, encoding)) == {
        " 007_वाद/1": make_order(1),
        "1.10": make_order(2),
        "a.jsonl:4": "duplicate_id",
        "no text": "bad_row",
        "a.jsonl:6": "bad_row",
        "a.jsonl:7": "bad_row",
    }


def test_batch_reads_parquet_and_compressed_jsonl_with_same_outcomes_on_resume(
    process_inputs, tmp_path
):
    pq.write_table(pa.table({"id": [1, 2], "text": [make_order(1), None]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"name": [1], "text": [make_order(1)]}), tmp_path / "b.parquet")
    rows = (json.dumps({"id": id, "text": make_order(3)}) for id in (1, 3))
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress("\n".join(rows).encode()))
    expected = {
        "1": make_order(1),
        "2": "bad_row",
        "b.parquet": "bad_row",
        "c.jsonl.gz:1": "duplicate_id",
        "3": make_order(3),
    }
    assert process_inputs(tmp_path) == expected
    assert process_inputs(tmp_path) == expected


def test_archive_members_are_not_extracted_and_links_are_not_followed(process_inputs, tmp_path):
    (tmp_path / "in").mkdir()
    (link_target := tmp_path / "private.txt").write_text(make_order(9))
    members = [
        ("../up.txt", make_order(1)),
        (f"{tmp_path}/abs.txt", make_order(2)),
        ("link.txt", link_target),
    ]
    write_tar(tmp_path / "in/a.tar", members)
    with zipfile.ZipFile(tmp_path / "in/b.zip", "w") as archive:
        archive.writestr("../../up.txt", make_order(3))
        link = zipfile.ZipInfo("link.txt")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, str(link_target))
    existing_paths = set(tmp_path.rglob("*"))
    assert sorted(process_inputs(tmp_path / "in").values()) == [
        *map(make_order, (1, 2, 3)),
        "link",
        "link",
    ]
    assert all(
        path.is_relative_to(tmp_path / "out") for path in set(tmp_path.rglob("*")) - existing_paths
    )


def test_archive_declaring_excessive_size_fails_as_too_large_before_decompression(
    process_inputs, tmp_path
):
    """The archives lack the data that they declare, so decompressing them would give "damaged"."""
    member = tarfile.TarInfo("huge.txt")
    member.size = 20 * MAX_FILE_BYTES
    (tmp_path / "a.tgz").write_bytes(gzip.compress(member.tobuf()))
    for name, sizes in [("b.zip", [MAX_FILE_BYTES] * 3), ("c.zip", [MAX_FILE_BYTES + 1])]:
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for index, size in enumerate(sizes):
                archive.writestr(f"{index}.txt", "")
                archive.filelist[-1].file_size = size
    assert process_inputs(tmp_path) == dict.fromkeys(["a.tgz", "b.zip", "c.zip/0.txt"], "too_large")


@pytest.mark.parametrize(
    "corruption", ["truncated at header", "truncated in header", "corrupt header"]
)
def test_corrupt_tar_is_stored_as_failure_until_repaired(process_inputs, tmp_path, corruption):
    path = write_tar(
        tmp_path / "a.tar", [(f"{number}.txt", make_order(number)) for number in (1, 2)]
    )
    content = path.read_bytes()
    path.write_bytes(
        {
            "truncated at header": content[:1024],
            "truncated in header": content[:1100],
            "corrupt header": content[:1024] + b"?" + content[1025:],
        }[corruption]
    )
    assert process_inputs(path) == {"a.tar/1.txt": make_order(1), "a.tar": "damaged"}
    path.write_bytes(content)
    assert process_inputs(path) == {"a.tar/1.txt": make_order(1), "a.tar/2.txt": make_order(2)}


def test_only_metadata_files_of_git_are_ignored(process_inputs, tmp_path):
    write_orders(tmp_path / "in/.git", 1)
    (tmp_path / "in/.gitignore").write_text("*.pdf")
    (tmp_path / "in/.gitanjali.txt").write_text(make_order(1))
    write_tar(tmp_path / "in/a.tar", [(".git-appeals/2.txt", make_order(2))])
    assert process_inputs(tmp_path / "in") == {
        "in/.gitanjali.txt": make_order(1),
        "in/a.tar/.git-appeals/2.txt": make_order(2),
    }


def test_names_with_and_without_a_literal_escape_stay_distinct(process_inputs, tmp_path):
    names = [os.fsdecode(b"caf\xe9.txt"), "caf\\xe9.txt", "caf\\x5cxe9.txt"]
    write_tar(tmp_path / "in/a.tar", [(name, make_order(name[4])) for name in names[1:2]])
    for index, name in enumerate(names):
        (tmp_path / "in" / name).write_text(make_order(index))
    assert process_inputs(tmp_path / "in") == {
        "in/caf\\xe9.txt": make_order(0),
        "in/caf\\x5cxe9.txt": make_order(1),
        "in/caf\\x5cx5cxe9.txt": make_order(2),
        "in/a.tar/caf\\x5cxe9.txt": make_order("x"),
    }


@pytest.mark.parametrize("extra_length", [0, 1, 250])
def test_rows_after_oversize_jsonl_line_are_read(
    process_inputs, tmp_path, monkeypatch, extra_length
):
    monkeypatch.setattr(cells, "MAX_ROW_CHARACTERS", 200)
    rows = ["x" * (200 + extra_length), {"id": "b", "text": make_order(1)}]
    outcomes = process_inputs(write_jsonl(tmp_path / "a.jsonl", rows))
    assert outcomes == {"a.jsonl:1": "too_large", "b": make_order(1)}


def test_row_with_nan_or_infinite_id_fails(process_inputs, tmp_path):
    rows = [{"id": float(id), "text": make_order(1)} for id in ("nan", "-inf")]
    write_jsonl(tmp_path / "a.jsonl", rows)
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "b.parquet")
    assert process_inputs(tmp_path) == dict.fromkeys(
        ["a.jsonl:1", "a.jsonl:2", "b.parquet:1", "b.parquet:2"], "bad_row"
    )


@pytest.mark.parametrize("name", [".DS_Store", "data.index.json"])
def test_directory_without_judgments_is_an_error(process_inputs, tmp_path, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / name).write_text("{}")
    with pytest.raises(InvalidInputError, match=r"no input: found no judgment in .*/in"):
        process_inputs(tmp_path / "in")


@pytest.mark.parametrize(
    ("encoding", "delimiter", "preamble"),
    [
        ("utf-8", ",", ""),
        ("utf-8-sig", ";", "sep=;\r\n"),
        ("cp1252", ",", "Orders of 2024,,\r\n,,\r\n"),
        ("utf-16", "\t", ""),
    ],
)
def test_csv_rows_are_read_as_spreadsheets_save_them(
    process_inputs, tmp_path, encoding, delimiter, preamble
):
    texts = {"007": f'{make_order(1)}\n\nHe said; "no, it’s “closed”".', "é": make_order(2)}
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as file:
        file.write(preamble)
        rows = [("ID", "Court", " Text"), *((id, "", text) for id, text in texts.items())]
        csv.writer(file, delimiter=delimiter).writerows([*rows, ("", "", "")])
    assert process_inputs(tmp_path / "a.csv") == texts


def test_csv_with_space_after_each_comma_is_read_without_it(process_inputs, tmp_path):
    (tmp_path / "a.csv").write_text('text, id\n"Heard, and dismissed.", "a, b"\n')
    assert process_inputs(tmp_path / "a.csv") == {"a, b": "Heard, and dismissed."}


def test_json_file_without_valid_rows_is_not_annotated_as_text(process_inputs, tmp_path):
    (tmp_path / "a.json").write_text('[{"id": 1, "text": "The appeal is')
    (tmp_path / "b.json").write_text("[]")
    assert process_inputs(tmp_path) == {"a.json": "damaged", "b.json": "empty"}


def test_invalid_csv_rows_fail_individually(process_inputs, tmp_path):
    lines = ["id,text", "1,Heard, and dismissed.", f"2,{make_order(2)}", "3", '4,"The appeal is']
    (tmp_path / "a.csv").write_text("\n".join(lines))
    (tmp_path / "b.csv").write_text("name,text\n")
    assert process_inputs(tmp_path) == {
        "a.csv:2": "bad_row",
        "2": make_order(2),
        "3": "bad_row",
        "a.csv:5": "bad_row",
        "b.csv": "bad_row",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_array_is_read_until_it_is_truncated(process_inputs, tmp_path, encoding):
    rows = [{"id": 1, "text": make_order(1)}, None, {"id": "b", "text": make_order(2)}]
    (tmp_path / "a.json").write_text(json.dumps(rows, indent=2), encoding)
    (tmp_path / "b.json").write_text(json.dumps([{"id": 3, "text": make_order(3)}])[:-1], encoding)
    assert process_inputs(tmp_path) == {
        "1": make_order(1),
        "a.json:2": "bad_row",
        "b": make_order(2),
        "3": make_order(3),
        "b.json": "damaged",
    }


def test_containers_longer_than_a_scan_page_are_read_completely(
    process_inputs, tmp_path, monkeypatch
):
    monkeypatch.setattr(scanning, "MAX_PAGE_ITEMS", 4)
    expected = {}
    for name, mode in [("a.tar", "w"), ("b.tar.zst", "w:zst")]:
        members = {f"{'x' * 120}{index}": make_order(f"{index}{name[0]}") for index in range(11)}
        write_tar(tmp_path / name, members.items(), mode)
        expected |= {f"{name}/{member}": text for member, text in members.items()}
    rows = {str(index): make_order(index) for index in range(11)}
    lines = (json.dumps({"id": id, "text": text}) for id, text in rows.items())
    (tmp_path / "c.jsonl.zst").write_bytes(zstd.compress("\n".join(lines).encode()))
    assert process_inputs(tmp_path) == expected | rows
