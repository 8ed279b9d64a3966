import json
import os
import subprocess
import sys

from tests.documents.builders import (
    JUDGMENT,
    make_encrypted_pdf,
    make_pdf,
    normalise_whitespace,
    wrap_into_pages,
)
from tests.support.corpora import EXAMPLE
from tests.support.services import PESHKAR


def run_annotate(*arguments, **options):
    command = [PESHKAR, "annotate", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=False, **options)


def test_annotate_reports_unreadable_files_and_processes_the_others(tmp_path):
    (tmp_path / "locked\x1b[2J.pdf").write_bytes(make_encrypted_pdf())
    (tmp_path / "a.pdf").write_bytes(make_pdf(wrap_into_pages()))
    files = "locked\x1b[2J.pdf", "a.pdf", "absent.txt", EXAMPLE
    result = run_annotate(*files, "--format", "json", cwd=tmp_path)
    documents = [json.loads(line) for line in result.stdout.splitlines()]
    assert [document["id"] for document in documents] == ["a.pdf", str(EXAMPLE)]
    assert {normalise_whitespace(document["text"]) for document in documents} == {
        normalise_whitespace(JUDGMENT)
    }
    encrypted_error, missing_error = result.stderr.decode().splitlines()
    assert "encrypted" in encrypted_error and "\x1b" not in encrypted_error
    assert missing_error.startswith("Error: absent.txt: ") and "No such file" in missing_error
    assert result.returncode == 1


def test_annotate_sends_stdin_to_gateway_and_prints_utf8_in_any_locale(service):
    text = JUDGMENT.replace("rice mill", "rice mill (चक्की)")
    arguments = "-", "--format", "json", "--only", "entities", "--server", service.address
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = run_annotate(*arguments, input=text.encode("utf-16"), env=environment)
    document = json.loads(result.stdout)
    assert (result.returncode, document["id"], document["text"]) == (0, "-", text)
    assert document["entities"]
    assert {sentence["role"] for sentence in document["sentences"]} == {None}


def test_reading_plain_text_imports_no_other_format_library():
    program = (
        "import sys, peshkar.cli.annotate, peshkar.cli.batch, peshkar.documents as documents;"
        "documents.preprocess_document(b'The appeal is allowed.');"
        "print(*{'pypdfium2', 'docx', 'selectolax', 'pyarrow', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""


def test_annotate_prints_no_warning_when_warnings_are_errors(monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "error")
    result = subprocess.run([PESHKAR, "annotate", EXAMPLE], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
