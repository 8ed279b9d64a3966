"""Oversize, slow and abandoned uploads, load, and the lifecycle of the HTTP process."""

import asyncio
import json
import select
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from peshkar.web.admission import MAX_ACTIVE_CHARACTERS, HttpAdmissionController
from tests.documents.builders import install_fake_tesseract, make_pdf, make_scanned_image
from tests.support.cluster import get_metric, suspend_processes
from tests.support.corpora import ROOT
from tests.support.services import PESHKAR, is_alive, wait_until
from tests.web.servers import (
    FORM_END,
    FORM_HEADERS,
    FORM_START,
    find_children,
    open_connection,
    post_json,
    read_reply,
    run_curl,
    start_http_service,
    start_request,
)

MAX_UPLOAD_BYTES, MAX_HELD_BYTES = 6_000_000, 12_000_000
TEXT = "The appeal is allowed."


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """A service with low limits, whose Tesseract never finishes."""
    path = install_fake_tesseract(tmp_path_factory.mktemp("bin"), "exec sleep 600")
    with start_http_service(
        *("--model", ROOT / "tests/fixtures/bundles/format1", "--max-characters", 1000),
        *("--http-max-upload-bytes", MAX_UPLOAD_BYTES, "--http-max-held-bytes", MAX_HELD_BYTES),
        *("--http-allowed-host", "Judgments.example", "--idle-seconds", 3, "--drain-seconds", 60),
        env={"PATH": path},
    ) as service:
        yield service


def upload_content(service, content, **options):
    body = FORM_START + content + FORM_END
    return start_request(service, len(body), body, **options)


def test_oversize_upload_is_refused_before_its_body(service):
    assert read_reply(start_request(service, 10**12)).get_cause() == (413, "too_large")


def test_oversize_upload_gets_its_cause_if_client_writes_before_reading(service, tmp_path):
    content, headers = bytes(4 * MAX_UPLOAD_BYTES), FORM_HEADERS | {"Connection": "close"}
    reply = read_reply(upload_content(service, content, headers=headers))
    assert reply.get_cause() == (413, "too_large")
    (path := tmp_path / "a.pdf").write_bytes(content)
    reply = run_curl(service, "-H", "Transfer-Encoding: chunked", "-F", f"file=@{path}")
    assert reply.get_cause() == (413, "too_large")


def test_gateway_character_limit_applies(service):
    assert post_json(service, text=TEXT * 50, stream=True).get_cause() == (413, "too_large")


def test_stalled_and_trickling_clients_time_out(service):
    silent, stalled, trickling = (
        open_connection(service),
        start_request(service, 9000, FORM_START),
        start_request(service, 9000, FORM_START),
    )
    silent.sendall(b"POST /v1/annotate HTTP/1.1\r\nHost: local")
    while not select.select([trickling], [], [], 0.2)[0]:
        trickling.sendall(b"x")
    assert read_reply(trickling).get_cause() == (408, "slow_client")
    assert read_reply(stalled).get_cause() == (408, "slow_client")
    with silent:
        assert silent.recv(1) == b""


def test_abandoned_requests_release_memory_parser_and_call(service):
    def count_disconnections():
        return get_metric(service, "peshkar_http_requests_total", cause="disconnected")

    for count in range(1, 5):
        start_request(service, MAX_UPLOAD_BYTES, FORM_START + bytes(4_000_000)).close()
        wait_until(lambda count=count: count_disconnections() == count)
    with upload_content(service, make_pdf([[]], {0: make_scanned_image([TEXT])})):
        wait_until(lambda: find_children(service, "sleep 600"))
        (tesseract,) = find_children(service, "sleep 600")
    wait_until(lambda: not is_alive(tesseract))
    body, headers = json.dumps({"text": TEXT}).encode(), {"Content-Type": "application/json"}
    with suspend_processes(*service.get_workers()):
        with start_request(service, len(body), body, headers, "?stream=true") as connection:
            assert connection.recv(12) == b"HTTP/1.1 200"
            wait_until(lambda: get_metric(service, "peshkar_open_calls") == 1)
        wait_until(lambda: get_metric(service, "peshkar_open_calls") == 0)
    wait_until(lambda: count_disconnections() == 6)
    assert post_json(service, text=TEXT).status == 200


def test_memory_stays_bounded_under_100_uploads(service):
    def get_peak_bytes():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    (process,) = find_children(service, "peshkar.web.main")
    content, peak_bytes = bytes(3_000_000), get_peak_bytes()
    with ThreadPoolExecutor(100) as executor:
        replies = list(
            executor.map(lambda _: read_reply(upload_content(service, content)), range(100))
        )
    assert {reply.get_cause() for reply in replies} == {(422, "damaged"), (503, "busy")}
    assert all("retry-after" in reply.headers for reply in replies if reply.status == 503)
    assert get_peak_bytes() - peak_bytes < 100 * len(content) / 3


def test_documents_wait_for_capacity_and_one_long_document_blocks_none():
    async def record_order():
        admission, order = HttpAdmissionController(10, 10), []

        async def process_document(name, character_count):
            async with admission.admit_document(character_count):
                order.append(name)
                await asyncio.sleep(0)
                order.append(name.upper())

        lengths = {"a": 5 * MAX_ACTIVE_CHARACTERS, "b": 1, "c": MAX_ACTIVE_CHARACTERS, "d": 1}
        await asyncio.gather(*(process_document(*item) for item in lengths.items()))
        return "".join(order)

    assert asyncio.run(record_order()) == "abcABCdD"


def test_allowed_host_is_accepted_with_its_origin(service):
    headers = "-H", "Host: judgments.example", "-H", "Origin: https://judgments.example"
    assert post_json(service, *headers, text=TEXT).status == 200


def test_port_in_use_is_named(service):
    port = service.url.rpartition(":")[2].strip("/")
    command = [PESHKAR, "serve", "--port", "0", "--http-port", port]
    result = subprocess.run(command, capture_output=True, text=True)
    assert f"--http-port={port}: Address already in use" in result.stderr


def test_killed_process_restarts_and_open_request_survives_sigterm(service):
    """This stops the service, so it is the last test of the module."""
    (process,) = find_children(service, "peshkar.web.main")
    process.kill()
    wait_until(lambda: service.get_events("HTTP server ended"))
    assert post_json(service, text=TEXT).status == 200
    children, body = service.get_children(), json.dumps({"text": TEXT}).encode()
    headers = {"Content-Type": "application/json", "Expect": "100-continue"}
    connection = start_request(service, len(body), headers=headers)
    assert connection.recv(100).startswith(b"HTTP/1.1 100")
    service.process.send_signal(signal.SIGTERM)
    wait_until(lambda: not is_listening(service))
    connection.sendall(body)
    assert read_reply(connection).parse_lines()[0]["text"] == TEXT
    assert service.process.wait(60) == 0
    wait_until(lambda: not any(map(is_alive, children)))


def is_listening(service):
    try:
        open_connection(service).close()
    except ConnectionError:
        return False
    return True
