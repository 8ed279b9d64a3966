"""Test the loopback default, API tokens, TLS, and the absence of outbound connections."""

import os
import secrets
import signal
import subprocess

import grpc
import psutil
import pytest
from click.testing import CliRunner
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from peshkar.cli.main import main
from peshkar.client import Client, Tls
from peshkar.errors import SetupError, UnauthenticatedError, UnavailableError
from peshkar.v1 import annotator_pb2 as pb
from peshkar.v1.annotator_pb2_grpc import AnnotatorStub
from tests.support.cluster import (
    build_stream_requests,
    create_certificate_pair,
    install_startup_code,
    is_serving,
)
from tests.support.judgments import TEXT
from tests.support.services import PESHKAR, find_free_port, start_redis, start_service, wait_until
from tests.support.tiny_model import get_tiny_arguments

TOKEN = secrets.token_hex(16)
AUDIT_HOOK_CODE = """
import sys

def audit_event(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "urllib.Request") or (
        event == "socket.connect" and not isinstance(arguments[1], str)
    ):
        print("OUTBOUND CONNECTION", event, file=sys.stderr)
        raise OSError("refused by the test")
    if event == "import" and arguments[0] == "torch":
        print("IMPORTED TORCH", file=sys.stderr)

sys.addaudithook(audit_event)
"""


@pytest.fixture(scope="module")
def certificate_pair(tmp_path_factory):
    return create_certificate_pair(tmp_path_factory.mktemp("tls"))


def test_every_method_except_health_requires_valid_token(tmp_path):
    tokens_path = tmp_path / "tokens"
    tokens_path.write_text(f"\ufeff# the registry\r\n{secrets.token_hex(16)}\r\n{TOKEN} \r\n")
    with (
        start_service(
            "--workers", 1, "--tokens-file", tokens_path, *get_tiny_arguments()
        ) as service,
        grpc.insecure_channel(service.address) as channel,
    ):
        stub, reflection_stub = (
            AnnotatorStub(channel),
            reflection_pb2_grpc.ServerReflectionStub(channel),
        )
        reflection_requests = [reflection_pb2.ServerReflectionRequest(list_services="")]
        methods = {
            "Annotate": lambda **options: stub.Annotate(pb.AnnotateRequest(text=TEXT), **options),
            "AnnotateStream": lambda **options: list(
                stub.AnnotateStream(build_stream_requests([TEXT]), **options)
            ),
            "GetInfo": lambda **options: stub.GetInfo(pb.GetInfoRequest(), **options),
            "reflection": lambda **options: list(
                reflection_stub.ServerReflectionInfo(iter(reflection_requests), **options)
            ),
        }
        assert set(pb.DESCRIPTOR.services_by_name["Annotator"].methods_by_name) < set(methods)
        for method in methods.values():
            for header in (None, "", "Bearer ", TOKEN, f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}"):
                with pytest.raises(grpc.RpcError) as error_info:
                    method(metadata=[("authorization", header)] if header is not None else [])
                assert error_info.value.code() == grpc.StatusCode.UNAUTHENTICATED
            assert method(metadata=[("authorization", f"Bearer {TOKEN}")])
        assert is_serving(service.address)
        with Client(service.address, token="wrong") as client, pytest.raises(UnauthenticatedError):
            client.annotate(TEXT)
        assert TOKEN[:-1] not in service.output


def test_rejected_call_is_logged_and_sighup_reloads_tokens(tmp_path):
    def reload_tokens(content, event):
        tokens_path.write_text(content)
        service.process.send_signal(signal.SIGHUP)
        wait_until(lambda: service.get_events(event))

    def annotate_with(token):
        with Client(service.address, token=token) as client:
            return client.annotate("Heard.").sentences

    (tokens_path := tmp_path / "tokens").write_text(TOKEN)
    new_token = secrets.token_hex(16)
    with start_service(
        "--workers", 1, "--tokens-file", tokens_path, *get_tiny_arguments()
    ) as service:
        reload_tokens("short", "tokens not reloaded")
        assert annotate_with(TOKEN)
        reload_tokens(new_token, "tokens reloaded")
        assert annotate_with(new_token)
        with pytest.raises(UnauthenticatedError) as error_info:
            annotate_with(TOKEN)
        event = service.get_events("call")[-1]
    assert event["request"] == error_info.value.request_id
    assert event["request"] in str(error_info.value)
    assert (event["status"], event["method"]) == (
        "UNAUTHENTICATED",
        "/peshkar.v1.Annotator/Annotate",
    )
    assert event["peer"].startswith("ipv4:127.0.0.1:")


def test_service_works_with_mutual_tls_and_redis_tls_and_password(certificate_pair):
    (cert, key), port, password = certificate_pair, find_free_port(), secrets.token_hex(16)
    redis_tls_arguments = ("--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key)
    url = f"rediss://127.0.0.1:{port}?ssl_ca_certs={cert}"
    gateway_tls_arguments = ("--tls-cert", cert, "--tls-key", key, "--tls-client-ca", cert)
    env = {"PESHKAR_REDIS_PASSWORD": password, "PESHKAR_TOKENS": TOKEN}
    with (
        start_redis(*redis_tls_arguments, "--tls-auth-clients", "no", "--requirepass", password),
        start_service(
            "--workers",
            1,
            "--redis-url",
            url,
            *gateway_tls_arguments,
            *get_tiny_arguments(),
            env=env,
        ) as service,
    ):
        with Client(service.address, token=TOKEN, tls=Tls(cert, cert, key)) as client:
            assert client.annotate(TEXT).sentences
        for tls in (None, Tls(cert), Tls(None, cert, key)):
            client = Client(service.address, token=TOKEN, tls=tls, patience=0)
            with client, pytest.raises(UnavailableError):
                client.annotate(TEXT)
        commands = " ".join(
            argument for child in service.get_children() for argument in child.cmdline()
        )
        assert password not in commands + service.output
        assert "refused the user name or password" in get_startup_error(
            "--port", 0, "--redis-url", url
        )


def get_startup_error(*args, env=None):
    command = [PESHKAR, "serve", *map(str, args)]
    completed_process = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | (env or {})
    )
    assert completed_process.returncode == 1
    assert "Traceback" not in completed_process.stderr
    return completed_process.stderr


def test_serve_reports_cause_for_unsafe_or_invalid_settings(service, certificate_pair):
    public_host_arguments, tls = (
        ("--host", "0.0.0.0"),
        ("--tls-cert", certificate_pair[0], "--tls-key", certificate_pair[1]),
    )
    assert "or --insecure" in get_startup_error(*public_host_arguments)
    assert "or --insecure" in get_startup_error(*public_host_arguments, *tls)
    assert "or --insecure" in get_startup_error(
        *public_host_arguments, env={"PESHKAR_TOKENS": TOKEN}
    )
    assert "at least 16" in get_startup_error(env={"PESHKAR_TOKENS": "secret"})
    assert "the port is in use" in get_startup_error("--port", service.address.split(":")[1])
    assert "unknown model" in get_startup_error("--port", 0, "--model", "slow")
    assert "--redis-url must be" in get_startup_error("--port", 0, "--redis-url", "localhost")


@pytest.mark.parametrize("flag", ["--tls-key", "--tls-cert"])
def test_client_command_rejects_half_of_key_pair(service, certificate_pair, flag):
    arguments = ["status", "--server", service.address, flag, str(certificate_pair[1])]
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == 1
    assert "--tls-cert and --tls-key must be passed together" in result.output


def test_client_rejects_token_for_remote_host_without_tls():
    with pytest.raises(SetupError, match="unencrypted"):
        Client("gateway.invalid:50051", token=TOKEN)


def test_serve_uses_only_loopback_and_does_not_import_torch(tmp_path):
    (home := tmp_path / "home").mkdir()
    # OpenVINO disables its telemetry when CI is set, which would hide a regression.
    env = install_startup_code(tmp_path, AUDIT_HOOK_CODE) | {"HOME": str(home), "CI": ""}
    with start_service("--workers", 1, "--device", "cpu", env=env) as service:
        with Client(service.address) as client:
            assert client.annotate(TEXT, model="accurate").sentences
        processes = [psutil.Process(service.process.pid), *service.get_children()]
        local_addresses = [
            connection.laddr.ip for process in processes for connection in process.net_connections()
        ]
        assert {address.removeprefix("::ffff:") for address in local_addresses} == {"127.0.0.1"}
        assert "OUTBOUND CONNECTION" not in service.output
        assert "IMPORTED TORCH" not in service.output
    assert not list(home.iterdir())
