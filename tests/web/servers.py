"""Start `peshkar serve --http-port`, and call it with curl or on a raw socket."""

import json
import re
import socket
import subprocess
from contextlib import contextmanager
from http.client import HTTPResponse
from typing import NamedTuple
from urllib.parse import urlsplit

from tests.support.services import find_free_port, is_alive, start_service

FORM_HEADERS = {"Content-Type": "multipart/form-data; boundary=x"}
FORM_START = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.pdf"\r\n\r\n'
FORM_END = b"\r\n--x--\r\n"


class Reply(NamedTuple):
    status: int
    headers: dict[str, str]
    body: str

    def get_cause(self):
        """Assert that this is a problem document, and return its status and cause."""
        assert self.headers["content-type"] == "application/problem+json", self
        problem = json.loads(self.body)
        assert (problem["status"], problem["request_id"]) == (
            self.status,
            self.headers["x-request-id"],
        )
        return self.status, problem["cause"]

    def parse_lines(self):
        return [json.loads(line) for line in self.body.splitlines()]


@contextmanager
def start_http_service(*arguments, env=None):
    metrics_port = find_free_port()
    options = "--http-port", 0, "--metrics-port", metrics_port, "--workers", 1, "--device", "cpu"
    with start_service(*options, *arguments, env=env) as service:
        service.url = re.search(r"HTTP API: (\S+)", service.output)[1]
        service.metrics_port = metrics_port
        yield service


def find_children(service, module_name):
    return [
        child
        for child in service.get_children()
        if is_alive(child) and module_name in " ".join(child.cmdline())
    ]


def run_curl(service, *arguments, path="v1/annotate", cwd=None):
    command = ["curl", "-sS", "--noproxy", "*", "-w", "%{stderr}%{http_code} %{header_json}"]
    result = subprocess.run(
        [*command, *map(str, arguments), service.url + path], capture_output=True, cwd=cwd
    )
    assert result.returncode == 0, result.stderr
    status, _, headers = result.stderr.partition(b" ")
    headers = {name: values[0] for name, values in json.loads(headers).items()}
    return Reply(int(status), headers, result.stdout.decode())


def post_json(service, *arguments, **fields):
    return run_curl(service, "--json", json.dumps(fields), *arguments)


def open_connection(service):
    return socket.create_connection(("127.0.0.1", urlsplit(service.url).port), timeout=90)


def start_request(service, content_length, body=b"", headers=FORM_HEADERS, query=""):
    """Send a request's headers and `body`, which may be incomplete, and return the socket."""
    connection = open_connection(service)
    headers = {"Host": "localhost", "Content-Length": content_length, **headers}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection.sendall(f"POST /v1/annotate{query} HTTP/1.1\r\n{lines}\r\n".encode() + body)
    return connection


def read_reply(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return Reply(response.status, dict(response.headers), response.read().decode())
