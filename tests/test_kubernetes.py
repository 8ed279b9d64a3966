"""The Kubernetes manifests, without a cluster.

They are validated against Kubernetes's schemas, and their containers' exact commands and probes run
in the test's own namespaces, with the variables, host names and files that a cluster provides.
"""

import json
import secrets
import sys
from contextlib import ExitStack

import kubernetes_validate
import pytest
import yaml

from tests.support.cluster import create_certificate_pair
from tests.support.containers import start_container_host
from tests.support.corpora import EXAMPLE, ROOT
from tests.support.services import wait_until

DIRECTORY = ROOT / "kubernetes"
MANIFEST_NAMES = yaml.safe_load((DIRECTORY / "kustomization.yaml").read_text())["resources"]
RESOURCES = [*yaml.safe_load_all((DIRECTORY / name).read_text()) for name in MANIFEST_NAMES]
GRPC_PROBE_CODE = """
import sys
from tests.support.cluster import is_serving
sys.exit(not is_serving(*sys.argv[1:]))
"""
SCRAPE_CODE = (
    "import sys, urllib.request; print(urllib.request.urlopen(sys.argv[1]).read().decode())"
)


def get_specs(kind):
    return {item["metadata"]["name"]: item["spec"] for item in RESOURCES if item["kind"] == kind}


PODS = {name: spec["template"] for name, spec in get_specs("Deployment").items()}
CONTAINERS = {name: pod["spec"]["containers"][0] for name, pod in PODS.items()}


def build_service(container, secret_values):
    """Describe `container` for a ContainerHost, with the variables that the kubelet sets."""
    variables = {}
    for name, spec in get_specs("Service").items():
        prefix, port = name.upper().replace("-", "_"), spec["ports"][0]["port"]
        variables |= {
            f"{prefix}_PORT": f"tcp://127.0.0.1:{port}",
            f"{prefix}_SERVICE_HOST": "127.0.0.1",
            f"{prefix}_SERVICE_PORT": port,
        }
    for variable in container["env"]:
        secret = variable.get("valueFrom", {}).get("secretKeyRef")
        variables[variable["name"]] = (
            secret_values[secret["name"]][secret["key"]] if secret else variable["value"]
        )
    return {
        "entrypoint": container["command"],
        "command": container["args"],
        "environment": variables,
    }


def run_probe(host, service, probe):
    if "exec" in probe:
        return host.run_command(service, *probe["exec"]["command"]).returncode == 0
    arguments = f"127.0.0.1:{probe['grpc']['port']}", probe["grpc"].get("service", "")
    kubelet = {"environment": {"PYTHONPATH": ROOT}}
    return not host.run_command(
        kubelet, sys.executable, "-c", GRPC_PROBE_CODE, *arguments
    ).returncode


def test_every_manifest_is_listed_and_matches_its_strict_schema():
    assert {path.name for path in DIRECTORY.iterdir()} == {*MANIFEST_NAMES, "kustomization.yaml"}
    for resource in RESOURCES:
        kubernetes_validate.validate(resource, "1.37", strict=True)
    misspelt_spec = RESOURCES[0]["spec"] | {"replica": 1}
    with pytest.raises(kubernetes_validate.ValidationError):
        kubernetes_validate.validate(RESOURCES[0] | {"spec": misspelt_spec}, "1.37", strict=True)


def test_each_selector_matches_one_deployment_and_its_port():
    def find_deployments(labels):
        return [
            name
            for name, pod in PODS.items()
            if labels.items() <= pod["metadata"]["labels"].items()
        ]

    for name, spec in (get_specs("Deployment") | get_specs("PodDisruptionBudget")).items():
        assert find_deployments(spec["selector"]["matchLabels"]) == [name]
    for spec in get_specs("Service").values():
        (name,), (port,) = find_deployments(spec["selector"]), spec["ports"]
        assert {"name": port["targetPort"], "containerPort": port["port"]} in CONTAINERS[name][
            "ports"
        ]
    (autoscaler,) = get_specs("HorizontalPodAutoscaler").values()
    assert CONTAINERS[autoscaler["scaleTargetRef"]["name"]]["args"][0] == "worker"


def test_containers_pass_probes_annotate_and_publish_autoscaler_metric(tmp_path):
    def start_container(name, probe_name):
        process = stack.enter_context(host.start_service(services[name]))

        def passes_probe():
            assert process.process.poll() is None, process.output
            return run_probe(host, services[name], CONTAINERS[name][probe_name])

        wait_until(passes_probe, interval=1)

    (cert, key), token = create_certificate_pair(tmp_path), secrets.token_hex(24)
    secret_values = {
        "peshkar": {"redis-password": secrets.token_hex(24), "tokens": token},
        "peshkar-tls": {"tls.crt": cert.read_text(), "tls.key": key.read_text()},
    }
    services = {name: build_service(spec, secret_values) for name, spec in CONTAINERS.items()}
    gateway, gateway_pod = CONTAINERS["peshkar-gateway"], PODS["peshkar-gateway"]
    mount_path = gateway["volumeMounts"][0]["mountPath"]
    with (
        start_container_host(tmp_path, get_specs("Service"), mount_path) as host,
        ExitStack() as stack,
    ):
        for source in gateway_pod["spec"]["volumes"][0]["projected"]["sources"]:
            for item in source["secret"]["items"]:
                content = secret_values[source["secret"]["name"]][item["key"]]
                (host.volume / item["path"]).write_text(content)
        start_container("peshkar-redis", "readinessProbe")
        start_container("peshkar-gateway", "livenessProbe")
        assert not run_probe(host, {}, gateway["readinessProbe"])
        start_container("peshkar-worker", "startupProbe")
        wait_until(lambda: run_probe(host, {}, gateway["readinessProbe"]))

        address = f"127.0.0.1:{get_specs('Service')['peshkar']['ports'][0]['port']}"
        call = (
            "peshkar",
            "annotate",
            EXAMPLE,
            "--server",
            address,
            "--tls-ca",
            cert,
            "--format=json",
        )
        result = host.run_command({"environment": {"PESHKAR_TOKEN": token}}, *call)
        assert json.loads(result.stdout)["sentences"][0]["role"], result.stderr

        url = f"http://127.0.0.1:{gateway_pod['metadata']['annotations']['prometheus.io/port']}"
        metrics = host.run_command({}, sys.executable, "-c", SCRAPE_CODE, url).stdout
        (autoscaler,) = get_specs("HorizontalPodAutoscaler").values()
        assert f"\n{autoscaler['metrics'][0]['external']['metric']['name']} " in metrics
