"""POST /v1/annotate gives what `peshkar annotate` gives, and documents it."""

import json
import subprocess
from urllib.parse import unquote

import docx
import pytest
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate

from peshkar.export import FORMATS
from peshkar.web.outputs import OUTPUT_TYPES
from tests.documents.builders import make_encrypted_pdf, make_pdf, serialise_docx, wrap_into_pages
from tests.support.cluster import get_metric
from tests.support.judgments import TEXT
from tests.support.services import PESHKAR, wait_until
from tests.web.servers import post_json, run_curl

SHORT_TEXT = "Heard counsel on Section 96 of the TPA. The appeal is allowed."


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """One judgment in each format of file."""
    directory, word_document = tmp_path_factory.mktemp("files"), docx.Document()
    for line in TEXT.splitlines():
        word_document.add_paragraph(line)
    pages = wrap_into_pages(TEXT)
    paginated_text = "\f".join(
        "\r\n".join([*lines, f"Page {number} of {len(pages)}", ""])
        for number, lines in enumerate(pages, 1)
    )
    contents = {
        "a.pdf": make_pdf(pages),
        "b.docx": serialise_docx(word_document),
        "c.html": f"<html><body><pre>{TEXT}</pre></body></html>".encode(),
        "d.txt": paginated_text.encode("utf-16"),
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content)
    return directory


def test_upload_equals_command_for_each_file_format(http_service, directory):
    names = sorted(path.name for path in directory.iterdir())
    command = [PESHKAR, "annotate", *names, "--format", "json", "--server", http_service.address]
    expected = subprocess.check_output(command, cwd=directory, encoding="utf-8")
    replies = [run_curl(http_service, "-F", f"file=@{name}", cwd=directory) for name in names]
    assert "".join(reply.body for reply in replies) == expected
    assert {reply.headers["content-type"] for reply in replies} == {"application/json"}


@pytest.mark.parametrize("name", ["a.pdf", "d.txt"])
def test_stream_has_sentences_and_outputs_of_whole_document(http_service, directory, name):
    expected = run_curl(http_service, "-F", f"file=@{name}", cwd=directory).body
    query = "&".join(f"format={name}" for name in FORMATS)
    start, *events, end = run_curl(
        http_service, "-F", f"file=@{name}", path=f"v1/annotate?stream=true&{query}", cwd=directory
    ).parse_lines()
    document = json.loads(expected)
    sentences = [event for event in events if event.pop("event") == "sentence"]
    outputs = {event["format"]: event["content"] for event in events[len(sentences) :]}
    assert (start["text"], end["record"]) == (document["text"], document["record"])
    assert [entity for event in sentences for entity in event.pop("entities")] == document[
        "entities"
    ]
    assert [event | {"text": None} for event in sentences] == [
        sentence | {"text": None} for sentence in document["sentences"]
    ]
    assert sentences[-1]["page"] > 1
    assert (tuple(outputs), outputs["json"]) == (FORMATS, expected)


def test_failure_after_first_line_ends_stream_with_error_event(http_service):
    start, error = post_json(http_service, text=SHORT_TEXT, stream=True, model="huge").parse_lines()
    assert (start["event"], error["event"], error["cause"]) == ("start", "error", "invalid_input")


def test_format_is_selected_by_parameter_or_single_accepted_type(http_service):
    assert OUTPUT_TYPES.keys() == set(FORMATS)
    reply = post_json(http_service, text=SHORT_TEXT, format="passages", passage_characters=1)
    assert [line["text"] for line in reply.parse_lines()][-1] == "The appeal is allowed."
    for accept, expected in [
        ("text/csv", '"id","kind"'),
        ("application/x-ndjson", '{"event":"start"'),
        ("text/html, */*", '{"id":""'),
    ]:
        reply = post_json(http_service, "-H", f"Accept: {accept}", text=SHORT_TEXT)
        assert reply.body.startswith(expected)


def test_call_options_apply_from_json_form_and_query(http_service, tmp_path):
    (document,) = post_json(
        http_service, text=SHORT_TEXT, entities=False, sentences=[[0, 5], [6, 13]], id="x"
    ).parse_lines()
    assert [(sentence["start"], sentence["end"]) for sentence in document["sentences"]] == [
        (0, 5),
        (6, 13),
    ]
    assert (document["id"], document["entities"], document["record"]) == ("x", [], None)
    (statutes := tmp_path / "acts.csv").write_text('"Tea Plantation Act, 1999",TPA\n', "utf-16")
    form = "-F", f"text={SHORT_TEXT}", "-F", f"statutes=@{statutes}"
    (document,) = run_curl(http_service, *form, path="v1/annotate?brief=0").parse_lines()
    assert document["record"]["provisions"][0]["statute"] == "Tea Plantation Act, 1999"
    assert document["record"]["brief"] == []


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.pdf", make_pdf(wrap_into_pages())[:200], (422, "damaged")),
        ("a.pdf", make_encrypted_pdf(), (422, "encrypted")),
        ("a.txt", b"", (422, "empty")),
        ("a.txt", "यह अपील स्वीकार की जाती है। ".encode() * 40, (422, "not_english")),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(40), (415, "unknown_format")),
    ],
    ids=lambda value: value[1] if isinstance(value, tuple) else "",
)
def test_unreadable_file_gives_its_cause(http_service, tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content)
    reply = run_curl(http_service, "-F", f"file=@{name}", "-F", "stream=true", cwd=tmp_path)
    assert reply.get_cause() == expected


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("--json", '{"text": "Heard'), 400, "cannot read the request body"),
        (("--json", '{"text": 1}'), 400, "cannot read `text`"),
        (("--json", '{"text": "\\ud800"}'), 400, "UTF-8 JSON"),
        (("--json", "{}"), 400, 'no key "text"'),
        (("--json", '{"text": "Heard.", "rols": true}'), 400, "unknown field `rols`"),
        (("--json", '{"text": "Heard.", "model": "huge"}'), 400, "unknown model 'huge'"),
        (("--json", '{"text": "Heard.", "format": "xml"}'), 400, "The formats are text, json"),
        (("--json", '{"text": "Heard.", "format": ["csv", "html"]}'), 400, "require stream=true"),
        (("--json", '{"text": "Heard.", "timeout": 1e-9}'), 504, "Deadline"),
        (("-F", "text=Heard.", "-F", "brief=-1"), 400, "$.brief"),
        (("-F", "text=Heard.", "-F", "roles=0", "-F", "entities=false"), 400, "at least one"),
        (("-F", "file=judgment.pdf"), 400, "has no file name"),
        (("-F", "text=a", "-F", "text=b"), 400, "has 2 complete fields"),
        (("-H", "Content-Type: multipart/form-data; boundary=x", "-d", "no"), 400, "the form"),
        (("-d", "text=Heard."), 415, "curl -F file=@judgment.pdf"),
        (("-X", "PUT"), 405, "POST /v1/annotate"),
    ],
)
def test_invalid_request_names_its_fault(http_service, arguments, status, message):
    reply = run_curl(http_service, *arguments)
    assert reply.get_cause()[0] == status
    assert message in json.loads(reply.body)["detail"]


def test_file_name_stays_text_in_headers_and_out_of_logs(http_service):
    name = 'Tandel"; x=<b>\r\nSet-Cookie: a=1 बैनामा.pdf'
    reply = post_json(http_service, text=SHORT_TEXT, id=name, format="html")
    disposition, _, file_name = reply.headers["content-disposition"].partition("''")
    assert disposition == "inline; filename*=UTF-8"
    assert not set(file_name) & set('"; <\r\n')
    assert unquote(file_name) == 'Tandel"; x=<b> Set-Cookie: a=1 बैनामा.html'
    assert "x=<b>" not in reply.body
    wait_until(lambda: reply.headers["x-request-id"] in http_service.output)
    assert "Tandel" not in http_service.output


def test_request_is_logged_and_counted_with_gateway_metrics(http_service):
    reply = run_curl(http_service, path="Tandel")
    assert reply.get_cause() == (404, "not_found")
    wait_until(
        lambda: get_metric(http_service, "peshkar_http_requests_total", cause="not_found") == 1
    )
    (event,) = [
        event
        for event in http_service.get_events("http request")
        if event["request"] == reply.headers["x-request-id"]
    ]
    assert (event["status"], event["cause"], event["path"]) == (404, "not_found", None)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Host: other.example", (400, "unknown_host")),
        ("Host: localhost.other.example:80", (400, "unknown_host")),
        ("Origin: https://other.example", (403, "forbidden_origin")),
        ("Origin: http://127.0.0.1:1", (403, "forbidden_origin")),
        ("Origin: null", (403, "forbidden_origin")),
    ],
)
def test_other_origin_or_host_is_refused(http_service, header, expected):
    assert post_json(http_service, "-H", header, text=SHORT_TEXT).get_cause() == expected
    assert run_curl(http_service, "-H", header, path="").get_cause() == expected


def test_openapi_document_is_valid_and_describes_responses(http_service):
    (specification,) = run_curl(http_service, path="openapi.json").parse_lines()
    validate(specification)
    responses = specification["paths"]["/v1/annotate"]["post"]["responses"]
    for fields in ({}, {"stream": True, "format": "csv"}, {"format": "passages"}, {"brief": -1}):
        reply = post_json(http_service, text=TEXT, **fields)
        content = responses.get(str(reply.status), responses["default"])["content"]
        schema = content[reply.headers["content-type"]]["schema"]
        for line in reply.parse_lines():
            OAS31Validator(schema | {"components": specification["components"]}).validate(line)
