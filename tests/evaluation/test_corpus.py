import json
import lzma

import pytest

from peshkar.errors import InvalidInputError
from peshkar.evaluation.corpus import read_corpora, read_corpus
from tests.support.corpora import DATA, needs_data
from tests.training.synthetic_corpus import make_span, make_task

TEXT = "⚖️ न्याय: Arvan Teloo\r\nsued in Belgarh.\n\nThe appeal fails. "
FACT, RULING = make_span(TEXT, 0, 39, "FAC"), make_span(TEXT, 39, len(TEXT), "RPC")
NAME, LOCATION = make_span(TEXT, 10, 21, "PETITIONER"), make_span(TEXT, 31, 38, "GPE")


@pytest.fixture
def read_tasks(tmp_path):
    def write_and_read(*tasks):
        (tmp_path / "corpus.json").write_text(json.dumps(tasks))
        return read_corpus(tmp_path / "corpus.json")

    return write_and_read


def get_labelled_texts(sample, spans):
    return [(sample.text[span.start : span.end], span.label) for span in spans]


def replace_fields(result, **fields):
    return {"value": result["value"] | fields}


def test_mixed_labels_are_split_by_type_sorted_and_trimmed(read_tasks):
    (sample,) = read_tasks(make_task(TEXT, [LOCATION, RULING, NAME, FACT]))
    assert get_labelled_texts(sample, sample.roles) == [
        (TEXT[:39], "FAC"),
        ("The appeal fails.", "RPC"),
    ]
    assert get_labelled_texts(sample, sample.entities) == [
        ("Arvan Teloo", "PETITIONER"),
        ("Belgarh", "GPE"),
    ]
    assert sample.tasks == {"roles", "entities"}


def test_text_without_spans_is_kept_for_entities_and_dropped_for_roles(read_tasks):
    assert [s.tasks for s in read_tasks(make_task(TEXT, [NAME]), make_task("No name.", []))] == [
        {"entities"}
    ] * 2
    assert len(read_tasks(make_task(TEXT, [FACT]), make_task("Not labelled.", []))) == 1


def test_blank_and_unannotated_texts_are_skipped(read_tasks):
    unlabelled = {"data": {"text": "Bimla Koshy sued."}, "annotations": [], "predictions": [7]}
    assert [
        sample.text
        for sample in read_tasks(make_task(TEXT, [NAME]), unlabelled, make_task(" ", []))
    ] == [TEXT]


def test_predictions_are_used_only_without_a_submitted_annotation(read_tasks):
    predicted = {"data": {"text": TEXT}, "predictions": [{"result": [NAME]}]}
    skipped = predicted | {"annotations": [{"result": [], "was_cancelled": True}]}
    reviewed = predicted | {"annotations": [{"result": [LOCATION]}, {"result": []}]}
    actual = [
        (s.entities[0].label, s.model_labelled) for s in read_tasks(predicted, skipped, reviewed)
    ]
    assert actual == [("PETITIONER", True), ("PETITIONER", True), ("GPE", False)]


def test_float_offsets_are_accepted(read_tasks):
    assert read_tasks(make_task(TEXT, [replace_fields(NAME, start=10.0, end=21.0)])) == read_tasks(
        make_task(TEXT, [NAME])
    )


def test_escaped_line_breaks_are_accepted_and_non_span_results_are_skipped(read_tasks):
    escaped = replace_fields(FACT, text=TEXT[:39].replace("\n", "\\n"))
    others = [{"type": "relation", "from_id": "a"}, {"value": {"choices": ["Tax"]}}]
    assert read_tasks(make_task(TEXT, [escaped, *others])) == read_tasks(make_task(TEXT, [FACT]))


@pytest.mark.parametrize(
    ("name", "encode_text"),
    [
        ("a.json.xz", lambda text: lzma.compress(text.encode())),
        ("a.json", lambda text: text.encode("utf-8-sig")),
        ("a.json", lambda text: text.encode("utf-16")),
        ("a.json", lambda text: text.replace("\n", "\r\n").encode()),
    ],
)
def test_samples_are_independent_of_compression_encoding_and_line_endings(
    read_tasks, tmp_path, name, encode_text
):
    tasks = [make_task(TEXT, [FACT, NAME])]
    (tmp_path / name).write_bytes(encode_text(json.dumps(tasks, indent=1, ensure_ascii=False)))
    assert read_corpus(tmp_path / name) == read_tasks(*tasks)


def test_read_corpora_keeps_the_first_of_duplicate_texts(read_tasks, tmp_path):
    first, _ = read_tasks(make_task(TEXT, [NAME]), make_task(TEXT, [LOCATION]))
    assert read_corpora([tmp_path / "corpus.json"] * 2) == [first]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([replace_fields(NAME, labels=["PLAINTIFF"])], "unknown label 'PLAINTIFF'"),
        ([replace_fields(NAME, labels=["JUDGE", "LAWYER"])], r"labels=\['JUDGE', 'LAWYER'\]"),
        ([NAME, make_span(TEXT, 16, 27, "ORG")], r"10-21 \(PETITIONER\) and 16-27 \(ORG\) overlap"),
        ([FACT, make_span(TEXT, 30, 50, "RPC")], "overlap"),
        ([replace_fields(NAME, start=11, end=22)], "differs from data.text"),
        ([replace_fields(NAME, end=900)], "10-900 must satisfy 0 <= start < end <= 59"),
        ([replace_fields(NAME, start=-1)], "-1-21 must satisfy"),
        ([make_span(TEXT, 39, 41, "ORG")], "only whitespace"),
        ([replace_fields(NAME, start=None)], "Expected `int`"),
    ],
)
def test_invalid_sample_error_names_file_and_id_without_the_text(read_tasks, results, message):
    with pytest.raises(
        InvalidInputError, match=rf"corpus.json, sample 2 \(id x7\): .*{message}"
    ) as error:
        read_tasks(make_task(TEXT, [NAME]), make_task(TEXT, results, "x7"))
    assert "Arvan" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not Label Studio JSON"),
        (b"text,label\n", "not Label Studio JSON"),
        (lzma.compress(b"[]")[:-8], "not Label Studio JSON"),
        (b"[]", "no labelled role or entity"),
        (b'[{"text": "a", "label": []}]', "full JSON export"),
        (b'[{"data": {"text": "\\ud800"}, "annotations": [{"result": []}]}]', "surrogates"),
    ],
)
def test_invalid_file_error_names_the_path(tmp_path, content, message):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(InvalidInputError, match=f"other.json.*{message}"):
        read_corpus(tmp_path / "other.json")


@needs_data
@pytest.mark.parametrize(
    ("name", "sample_count"),
    [
        ("roles/train.json.xz", 242),
        ("roles/dev.json", 30),
        ("entities/train_judgement.json.xz", 9435),
        ("entities/train_preamble.json.xz", 1560),
        ("entities/dev_judgement.json", 949),
        ("entities/dev_preamble.json", 125),
    ],
)
def test_published_corpora_load_with_the_expected_sample_count(name, sample_count):
    assert len(read_corpora([DATA / name])) == sample_count
