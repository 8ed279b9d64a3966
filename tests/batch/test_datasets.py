import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from peshkar.documents import ErrorCode
from tests.batch.datasets import (
    PARTITION,
    SUPREME_COURT,
    get_expected_metadata,
    get_name,
    make_high_court_json,
    read_metadata,
    write_high_court,
    write_supreme_court,
)
from tests.batch.directories import make_order, write_tar
from tests.documents.builders import make_pdf


@pytest.mark.parametrize("removed_form", ["tar", "parquet"])
def test_each_form_of_metadata_is_added_to_its_judgment(
    process_inputs, tmp_path, output_directory, removed_form
):
    write_high_court(tmp_path / "in/hc", [1, 2])
    write_supreme_court(tmp_path / "in/sc", 3)
    shutil.rmtree(tmp_path / "in/hc/metadata" / removed_form)
    assert sorted(process_inputs(tmp_path / "in").values()) == [*map(make_order, (1, 2, 3))]
    assert read_metadata(output_directory) == [
        *map(get_expected_metadata, (1, 2)),
        get_expected_metadata(3, SUPREME_COURT),
    ]


def test_metadata_is_found_for_an_input_below_data(process_inputs, tmp_path, output_directory):
    process_inputs(write_high_court(tmp_path / "in", [1]))
    assert read_metadata(output_directory) == [get_expected_metadata(1)]


def test_metadata_from_later_run_is_added_to_documents_and_duplicates(
    process_inputs, tmp_path, output_directory
):
    """Connected cases have one PDF under several names."""
    pdfs = [(f"{get_name(number)}.pdf", make_pdf([[make_order(1)]])) for number in (1, 2)]
    process_inputs(write_tar(tmp_path / "in/a.tar", pdfs))
    for number in (1, 2):
        (tmp_path / f"in/{get_name(number)}.json").write_text(make_high_court_json(number))
    assert len(process_inputs(tmp_path / "in")) == 2
    assert process_inputs.summary.annotated_count == 0
    assert read_metadata(output_directory) == [get_expected_metadata(1)]
    assert read_metadata(output_directory, "duplicates") == [get_expected_metadata(2)]


def test_metadata_of_another_bench_is_not_added(process_inputs, tmp_path, output_directory):
    directory = write_high_court(tmp_path / "in", [1]).parent
    directory.rename(tmp_path / "in/data/tar" / PARTITION.replace("dhcdb", "other"))
    process_inputs(tmp_path / "in")
    assert read_metadata(output_directory) == [{}]


@pytest.mark.parametrize(
    ("path", "columns"),
    [
        ("parquet_case_details/court=7_26/bench=dhcdb/a.parquet", {"cnr": ["A"], "acts": ["B"]}),
        (f"parquet/{PARTITION}/empty.parquet", {"cnr": [], "pdf_link": []}),
    ],
)
def test_metadata_table_that_names_no_judgment_is_not_a_failure(
    process_inputs, tmp_path, path, columns
):
    write_high_court(tmp_path / "in", [1])
    (path := tmp_path / "in/metadata" / path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)
    assert [*process_inputs(tmp_path / "in").values()] == [make_order(1)]


def test_json_in_metadata_directory_needs_no_link_to_its_judgment(
    process_inputs, tmp_path, output_directory
):
    write_high_court(tmp_path / "in", [1])
    shutil.rmtree(tmp_path / "in/metadata")
    (directory := tmp_path / "in/metadata/json" / PARTITION).mkdir(parents=True)
    fields = get_expected_metadata(1) | {"id": 7}
    (directory / f"{get_name(1)}.json").write_text(json.dumps(fields))
    assert [*process_inputs(tmp_path / "in").values()] == [make_order(1)]
    assert read_metadata(output_directory) == [get_expected_metadata(1)]


def test_error_page_is_a_failure_and_its_refetched_pdf_is_the_document(process_inputs, tmp_path):
    """The data set leaves the error page in its archive, and adds the PDF to a later one."""
    archive = write_high_court(tmp_path / "in", [1], "part-2-refetch.tar")
    write_tar(archive.with_name("part-1.tar"), [(f"{get_name(1)}.pdf", "<h1>Not Found</h1>")])
    process_inputs(tmp_path / "in")
    summary = process_inputs.summary
    assert (summary.annotated_count, summary.failure_counts) == (1, {ErrorCode.CORRUPT: 1})
