"""docker-compose.yml, without a Docker engine.

The services' exact commands run in the test's own network and mount namespaces, where their host
names, fixed ports and volume exist as they do in containers.
"""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from peshkar.errors import SetupError
from peshkar.triton.installation import find_triton
from tests.support.containers import skip_or_fail, start_container_host
from tests.support.corpora import EXAMPLE, ROOT
from tests.support.services import wait_until

ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("PESHKAR_")}


def run_compose(*args):
    if not shutil.which("docker-compose"):
        skip_or_fail("docker-compose is not on PATH")
    command = ["docker-compose", "--env-file", os.devnull, *args]
    return subprocess.run(command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True)


def load_services(*args):
    # The printed file keeps a literal dollar sign doubled.
    text = run_compose(*args, "config", "--format", "json").stdout.replace("$$", "$")
    return json.loads(text)["services"]


@pytest.mark.parametrize("profile", [(), ("--profile", "gpu")])
def test_compose_file_is_valid_without_variables(profile):
    result = run_compose(*profile, "config", "-q")
    assert (result.returncode, result.stderr) == (0, "")


def test_only_gpu_profile_reserves_gpu():
    assert not [name for name, service in load_services().items() if "deploy" in service]
    reserved = load_services("--profile", "gpu")["triton-gpu"]["deploy"]["resources"][
        "reservations"
    ]
    assert reserved["devices"][0]["capabilities"] == ["gpu"]


def test_only_gateway_is_published_and_on_loopback():
    published = [
        (name, port["host_ip"])
        for name, service in load_services("--profile", "gpu").items()
        for port in service.get("ports", ())
    ]
    assert published == [("gateway", "127.0.0.1")] * 2


def test_every_service_has_pinned_image_health_check_and_non_root_user():
    dockerfile = (ROOT / "Dockerfile").read_text()
    stages = dict(map(reversed, re.findall(r"(?m)^FROM (\S+) AS (\S+)$", dockerfile)))
    for service in load_services("--profile", "gpu").values():
        image = service.get("image") or stages[service["build"]["target"]]
        while image in stages:
            image = stages[image]
        assert re.search(r":(\d+\.\d+\.\d+|\d+\.\d+-py3)", image)
        assert service["user"] not in ("root", "0")
        assert service["healthcheck"]["test"][0] == "CMD"


def start_host(stack, directory):
    try:
        find_triton()
    except SetupError as error:
        skip_or_fail(str(error))
    (redis_volume,), (gateway_volume,) = stack["redis"]["volumes"], stack["gateway"]["volumes"]
    assert (redis_volume["source"], redis_volume["target"]) == (
        gateway_volume["source"],
        stack["redis"]["working_dir"],
    )
    assert stack["worker"]["volumes"] == [gateway_volume]
    return start_container_host(directory, stack, gateway_volume["target"])


def test_services_annotate_when_run_with_compose_commands(tmp_path, annotator):
    stack = load_services()
    with start_host(stack, tmp_path) as host, ExitStack() as processes:
        started_services = {}

        def is_healthy(name):
            assert started_services[name].process.poll() is None, started_services[name].output
            return host.is_healthy(stack[name])

        for group in (["redis", "triton"], ["gateway", "worker"]):
            assert not host.is_healthy(stack[group[-1]])
            for name in group:
                assert set(stack[name].get("depends_on", ())) <= started_services.keys()
                started_services[name] = processes.enter_context(host.start_service(stack[name]))
            for name in group:
                wait_until(lambda name=name: is_healthy(name), interval=1)
        assert started_services.keys() == stack.keys()

        address = f"127.0.0.1:{stack['gateway']['ports'][0]['target']}"
        call = ["peshkar", "annotate", str(EXAMPLE), "--server", address, "--format", "json"]
        sentences = json.loads(host.run_command({}, *call).stdout)["sentences"]
        expected = annotator.annotate(EXAMPLE.read_text("utf-8")).sentences
        assert [(s["start"], s["end"], s["role"]) for s in sentences] == [
            (s.start, s.end, s.role) for s in expected
        ]

        url = f"http://gateway:{stack['gateway']['ports'][1]['target']}/v1/annotate"
        response = host.run_command({}, "curl", "-sS", "-F", f"file=@{EXAMPLE}", url)
        assert json.loads(response.stdout)["sentences"] == sentences

        password = (host.volume / "password").read_text()
        assert len(password) >= 32
        assert "NOAUTH" in host.run_command({}, "redis-cli", "ping").stdout
        authenticated_service = {"environment": {"REDISCLI_AUTH": password}}
        policy = host.run_command(
            authenticated_service, "redis-cli", "config", "get", "maxmemory-policy"
        )
        assert "noeviction" in policy.stdout
        assert not any(password in process.output for process in started_services.values())
    assert [path.name for path in host.volume.iterdir()] == ["password"]
