import csv
import dataclasses
import io
import json
import subprocess
import sys

import pytest

from peshkar.annotations import Document, Sentence, Span
from peshkar.errors import InvalidInputError
from peshkar.export import FORMATS, write_documents
from peshkar.export.sentence_text import get_visible_text
from tests.export.builders import CONTROL_CHARACTERS, export_to_string, make_injection_document
from tests.record.markup import parse_markup

EMPTY_DOCUMENT = Document("", (), "fast", "1", id="blank.txt")


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


def remove_roles(document):
    sentences = tuple(
        dataclasses.replace(sentence, role=None, confidence=None, runner_up=None)
        for sentence in document.sentences
    )
    return dataclasses.replace(document, sentences=sentences, record=None, id="bare.txt")


@pytest.mark.parametrize("output_format", FORMATS)
def test_export_streams_documents_with_or_without_roles_and_record(example, output_format):
    output = io.StringIO()

    def generate_documents():
        yield example
        assert "Suresh Bhandwal" in output.getvalue()
        yield remove_roles(example)
        yield EMPTY_DOCUMENT

    write_documents(generate_documents(), output_format, output)
    assert "Suresh Bhandwal" in output.getvalue().partition("judgment.txt")[2]
    assert "bare.txt" in output.getvalue()


@pytest.mark.parametrize("output_format", FORMATS)
def test_export_replaces_terminal_control_characters(output_format):
    assert not set(CONTROL_CHARACTERS[0] + "\x07\x9b") & set(
        export_to_string([make_injection_document()], output_format)
    )


def test_unknown_format_raises_with_valid_choices():
    with pytest.raises(InvalidInputError, match=r"one of text, json.*'xml'"):
        export_to_string([], "xml")


def test_text_export_imports_no_other_format():
    script = (
        "import io, sys; from peshkar.export import write_documents;"
        "write_documents([], 'text', io.StringIO());"
        "print({'jinja2', 'msgspec', 'csv', 'peshkar.record'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_text_export_uses_colour_only_on_terminal_without_no_color(example, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    plain = export_to_string([example], "text")
    assert "\x1b" not in plain
    assert "Outcome          allowed: 9. The appeal is allowed." in plain
    assert "[Gopal Dass | WITNESS]" in plain
    assert "\x1b[1;38;5;" in export_to_string([example], "text", FakeTerminal())
    assert "\x1b[2J" not in export_to_string([make_injection_document()], "text", FakeTerminal())
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in export_to_string([example], "text", FakeTerminal())


@pytest.mark.parametrize("output_format", ["text", "csv"])
def test_displayed_sentence_excludes_boilerplate(output_format):
    text = "It was Page 3 of 9 late."
    sentence = Sentence(0, len(text), text, omitted=(Span(7, 18),))
    assert "It was late." in export_to_string(
        [Document(text, (sentence,), "fast", "1")], output_format
    )


def test_json_export_writes_one_line_per_document_with_documented_keys(example):
    first, second = map(
        json.loads, export_to_string([example, make_injection_document()], "json").splitlines()
    )
    assert second["text"] == make_injection_document().text
    assert (first["id"], first["model"], first["text"]) == ("judgment.txt", "fast", example.text)
    assert first["sentences"][0].keys() >= {"start", "end", "role", "confidence", "runner_up"}
    assert [first["text"][entity["start"] : entity["end"]] for entity in first["entities"]] == [
        entity.text for entity in example.entities
    ]
    record = first["record"]
    assert record["provisions"][0]["provision"] == "Section 302"
    assert record["provisions"][0]["statute"] == "Indian Penal Code, 1860"
    assert record["precedents"][0]["citations"] == ["(2011) 19 SCC 904"]
    assert record["outcome"]["label"] == "allowed"


def test_csv_export_has_row_per_sentence_entity_and_fact(example):
    rows = list(csv.DictReader(io.StringIO(export_to_string([example], "csv"))))
    kinds = [row["kind"] for row in rows]
    assert kinds.count("sentence") == len(example.sentences)
    assert kinds.count("entity") == len(example.entities)
    facts = {
        (row["label"], row["value"], row["statute"]) for row in rows if row["kind"] == "record"
    }
    assert {
        ("provision", "Section 302", "Indian Penal Code, 1860"),
        ("outcome", "allowed", ""),
    } < facts


def test_csv_export_escapes_formulas():
    cells = [
        cell
        for row in csv.reader(io.StringIO(export_to_string([make_injection_document()], "csv")))
        for cell in row
    ]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
    assert "'=cmd() was typed by +Rao on -1+2 at @Goa." in cells


def test_label_studio_export_scores_100_in_evaluate(example, tmp_path):
    path = tmp_path / "tasks.json"
    path.write_text(export_to_string([example, EMPTY_DOCUMENT], "label-studio"), "utf-8")
    command = [sys.executable, "-c", "from peshkar.cli.main import main; main()"]
    scores = json.loads(subprocess.check_output([*command, "evaluate", path, "--json"]))
    assert (scores["roles"]["micro"], scores["entities"]["f1"]) == (100, 100)


def test_label_studio_export_replaces_nul_and_keeps_offsets():
    document = parse_markup("FAC It\0 was {GPE:Go\0a}.")
    output = export_to_string([dataclasses.replace(document, id="a\0.txt")], "label-studio")
    (task,) = json.loads(output)
    assert "\\u0000" not in output
    assert [
        (task["data"]["text"][value["start"] : value["end"]], value["text"])
        for value in (result["value"] for result in task["predictions"][0]["result"])
    ] == [("It\ufffd was Go\ufffda.",) * 2, ("Go\ufffda",) * 2]


def test_label_studio_export_has_unique_results_for_both_controls(example):
    (task,) = json.loads(export_to_string([example], "label-studio"))
    results = task["predictions"][0]["result"]
    assert len({result["id"] for result in results}) == len(example.sentences + example.entities)
    assert {(result["from_name"], result["to_name"], result["type"]) for result in results} == {
        ("role", "text", "labels"),
        ("label", "text", "labels"),
    }


@pytest.mark.parametrize("output_format", ["label-studio", "opennyai"])
def test_json_array_is_closed_when_iterator_raises(example, output_format):
    def generate_documents():
        yield example
        raise InvalidInputError("unreadable")

    output = io.StringIO()
    with pytest.raises(InvalidInputError):
        write_documents(generate_documents(), output_format, output)
    assert len(json.loads(output.getvalue())) == 1
    assert json.loads(export_to_string([], output_format)) == []


def test_opennyai_export_has_schema_normalised_names_and_relabelling():
    document = parse_markup(
        "PREAMBLE For the Appellant: {LAWYER:Devansh Oberai}",
        "ARG_PETITIONER Mr. {OTHER_PERSON:Oberai} cited {PROVISION:S. 302} {STATUTE:IPC} to us.",
        "RPC The appeal is allowed.",
    )
    (result,) = json.loads(export_to_string([document], "opennyai"))
    assert result["data"] == {"text": document.text, "preamble_end_char_offset": 33}
    sentence = result["annotations"][1]
    assert sentence.keys() == {"id", "start", "end", "text", "labels", "entities"}
    assert sentence["labels"] == ["ARG_PETITIONER"]
    assert [(entity["labels"], entity["normalized_name"]) for entity in sentence["entities"]] == [
        (["LAWYER"], "Devansh Oberai"),
        (["PROVISION"], "Section 302 &&& Indian Penal Code, 1860"),
        (["STATUTE"], "Indian Penal Code, 1860"),
    ]
    assert list(result["summary"]) == [
        "PREAMBLE",
        "facts",
        "issue",
        "arguments",
        "ANALYSIS",
        "decision",
    ]
    assert result["summary"]["decision"] == "The appeal is allowed."


@pytest.mark.parametrize(
    ("text", "omitted", "expected"),
    [("Act, 19613.", (9, 10), "Act, 1961."), ("the\nPage 2\ncourt", (3, 11), "the court")],
)
def test_visible_text_replaces_omitted_span_with_space_only_if_it_has_whitespace(
    text, omitted, expected
):
    assert get_visible_text(Sentence(0, len(text), text, omitted=(Span(*omitted),))) == expected
