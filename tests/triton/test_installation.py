import shutil
import sys

import pytest

from peshkar.errors import SetupError
from peshkar.triton.installation import find_triton, install_triton
from peshkar.triton.interpreter import create_interpreter, find_interpreter


def write_script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_find_triton_names_install_flag_and_downloads_nothing_without_server(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match="--install"):
        find_triton(tmp_path)
    assert not any(tmp_path.iterdir())


def test_find_triton_uses_server_on_path_without_installation(installation, tmp_path, monkeypatch):
    (tmp_path / "tritonserver").symlink_to(installation.executable)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(installation.interpreter.library_directory))
    assert find_triton(tmp_path).root == installation.root


def test_find_triton_names_requirement_that_environment_lacks():
    with pytest.raises(SetupError, match=r"lacks numpy==0\.1: run `peshkar triton --install`"):
        find_triton(requirements=["numpy==0.1"])


def test_install_refuses_cache_with_space(tmp_path):
    with pytest.raises(SetupError, match=r"my cache.*without spaces"):
        install_triton(["numpy"], tmp_path / "my cache")


@pytest.mark.parametrize(
    ("python", "message"),
    [(sys.executable, r"but Triton needs 3\.12 or 3\.13"), ("absent", "'absent' is not a working")],
)
def test_install_refuses_unsuitable_python_before_download(tmp_path, python, message):
    with pytest.raises(SetupError, match=message):
        install_triton(["numpy"], tmp_path, python)
    assert not any(tmp_path.iterdir())


def test_install_names_programs_to_install_without_python_conda_or_uv(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"--python, or install uv .* conda"):
        install_triton(["numpy"], tmp_path)
    assert [path.name for path in tmp_path.glob("*/*")] == ["lock"]


def test_find_interpreter_skips_broken_program_on_path(installation, tmp_path, monkeypatch):
    write_script(tmp_path / "python3.12", "exit 127")
    write_script(tmp_path / "python3.13", f'exec {installation.interpreter.executable} "$@"')
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_interpreter() == installation.interpreter


def test_create_interpreter_calls_uv_without_conda(installation, tmp_path, monkeypatch):
    write_script(
        tmp_path / "uv",
        f'[ "$1 $2 $4 $6" = "python install --install-dir 3.12" ] || exit 2\n'
        f'{shutil.which("mkdir")} -p "$5/a/bin"\n'
        f'{shutil.which("ln")} -s {installation.interpreter.executable} "$5/a/bin/python3.12"',
    )
    monkeypatch.setenv("PATH", str(tmp_path))
    interpreter = create_interpreter(tmp_path / "python")
    assert interpreter.executable == tmp_path / "python" / "a" / "bin" / "python3.12"
