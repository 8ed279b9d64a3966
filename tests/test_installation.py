"""Installed away from the checkout, with only the dependencies that it declares, peshkar works."""

import json
import subprocess
import sys

import pytest

from tests.documents.builders import make_pdf, wrap_into_pages
from tests.support.corpora import ROOT
from tests.support.services import start_service


@pytest.fixture(scope="module")
def bin_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", directory], check=True)
    return directory / "bin"


def build_wheel(directory):
    command = [sys.executable, "-m", "build", "--wheel", "--outdir", directory, ROOT]
    subprocess.run(command, check=True, capture_output=True)
    return next(directory.glob("*.whl"))


def get_git_url(_):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.timeout(900)
@pytest.mark.parametrize("source", [build_wheel, get_git_url])
def test_installed_package_annotates_and_serves_pdf(bin_directory, source, tmp_path, monkeypatch):
    def annotate_file(*args):
        command = [bin_directory / "peshkar", "annotate", pdf_path, "--format", "json", *args]
        return json.loads(subprocess.check_output(command))

    monkeypatch.chdir(tmp_path)
    (pdf_path := tmp_path / "judgment.pdf").write_bytes(make_pdf(wrap_into_pages()))
    subprocess.run([bin_directory / "pip", "uninstall", "--quiet", "--yes", "peshkar"], check=True)
    install = [bin_directory / "pip", "install", "--quiet", "--no-compile", source(tmp_path)]
    subprocess.run(install, check=True)
    local_result = annotate_file("--model", "accurate")
    assert local_result["record"]["outcome"]["label"] == "allowed"
    with start_service("--workers", 1, program=bin_directory / "peshkar") as service:
        assert annotate_file("--model", "accurate", "--server", service.address) == local_result
