"""The manual's examples run, against a real service and the real grpcurl."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.corpora import ROOT

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"), *(ROOT / "lib").rglob("MODEL_CARD.md")]


def find_code_blocks(language, *pages):
    texts = [(ROOT / page).read_text("utf-8") for page in pages]
    return [block for text in texts for block in re.findall(rf"(?s)```{language}\n(.*?)```", text)]


@pytest.mark.parametrize(
    "code", find_code_blocks("python", "README.md", "docs/api.md"), ids=lambda c: c[:40]
)
def test_python_example_runs_and_prints_roles(service, code):
    command = [sys.executable, "-c", code.replace("localhost:50051", service.address)]
    assert re.search(r"\b(FAC|RPC|RLC)\b", subprocess.check_output(command, cwd=ROOT, text=True))


@pytest.mark.skipif(not (shutil.which("grpcurl") or os.environ.get("CI")), reason="needs grpcurl")
def test_grpcurl_examples_return_expected_output(service):
    lines = (
        "".join(find_code_blocks("sh", "README.md", "docs/api.md")).replace("\\\n", "").splitlines()
    )
    expected_outputs = {
        "list": "peshkar.v1.Annotator",
        "AnnotateStream": '"role": "ROLE_',
        "Annotate": '"label": "LABEL_PROVISION"',
        "GetInfo": '"name": "fast"',
        "Check": '"SERVING"',
    }
    called_methods = set()
    for line in filter(lambda line: line.startswith("grpcurl"), lines):
        called_methods.add(method := re.split("[ /]", line)[-1])
        command = line.replace("localhost:50051", service.address)
        assert expected_outputs[method] in subprocess.check_output(command, shell=True, text=True)
    assert called_methods == set(expected_outputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve_to_existing_file_and_heading(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower()) if heading else [""]
        assert heading in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_demo_prints_annotated_example():
    output = subprocess.check_output([sys.executable, ROOT / "examples" / "demo.py"], text=True)
    assert "serving on 127.0.0.1" in output
    assert re.search(r"RPC +9\. The appeal is allowed", output)


@pytest.mark.parametrize(
    "code",
    [
        "import peshkar.client",
        "from peshkar.cli.main import main; main(['--help'], None, None, False)",
    ],
)
def test_help_and_client_import_no_model_runtime(code):
    report = "; import json, sys; print(json.dumps([*sys.modules]))"
    printed = subprocess.check_output([sys.executable, "-c", code + report], text=True)
    loaded = set(json.loads(printed.splitlines()[-1]))
    assert not loaded & {"openvino", "torch", "tokenizers", "numpy", "redis", "pyarrow"}
