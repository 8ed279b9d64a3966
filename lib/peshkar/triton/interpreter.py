"""Find or create the Python interpreter that Triton's model processes embed."""

import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from peshkar.errors import SetupError

# In order of preference. NVIDIA's wheel has no Python backend for a later version.
PYTHON_VERSIONS = ("3.12", "3.13")
CONDA_PROGRAMS = ("micromamba", "mamba", "conda")
_QUERY_SCRIPT = """
import sys, sysconfig
print(sys.executable, sysconfig.get_python_version(), sysconfig.get_config_var("LIBDIR"), sep="\\n")
print(sys.base_prefix)
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    version: str
    library_directory: Path


def format_library_name(version: str) -> str:
    return f"libpython{version}.so.1.0"


def inspect_interpreter(python: str | Path) -> Interpreter:
    """Run the program `python`. Raise SetupError if Triton cannot embed it."""
    try:
        output = subprocess.check_output(
            [python, "-I", "-c", _QUERY_SCRIPT], text=True, stderr=subprocess.DEVNULL
        )
        executable, version, library_directory, prefix = output.splitlines()
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise SetupError(f"{str(python)!r} is not a working Python interpreter") from error
    if version not in PYTHON_VERSIONS:
        raise SetupError(
            f"{python} is Python {version}, but Triton needs {' or '.join(PYTHON_VERSIONS)}"
        )
    library_name = format_library_name(version)
    # LIBDIR is stale in an interpreter that was moved after its build.
    for directory in (Path(prefix, "lib"), Path(library_directory)):
        if (directory / library_name).is_file():
            return Interpreter(Path(executable), version, directory)
    raise SetupError(
        f"{python} has no shared library {library_name} "
        f"(on Debian and Ubuntu, install the package libpython{version})"
    )


def find_interpreter() -> Interpreter | None:
    """Return the first interpreter on PATH that Triton can embed."""
    for version in PYTHON_VERSIONS:
        with suppress(SetupError):
            return inspect_interpreter(f"python{version}")
    return None


def create_interpreter(directory: Path) -> Interpreter:
    """Install Python into `directory` with conda or uv, replacing what the directory holds."""
    version = PYTHON_VERSIONS[0]
    if conda := next(filter(None, map(shutil.which, CONDA_PROGRAMS)), None):
        command = [conda, "create", "--quiet", "--yes", "--prefix", str(directory)]
        command += ["--override-channels", "--channel", "conda-forge", f"python={version}"]
    elif uv := shutil.which("uv"):
        command = [uv, "python", "install", "--no-bin", "--install-dir", str(directory), version]
    else:
        raise SetupError(
            f"Triton needs Python {' or '.join(PYTHON_VERSIONS)} with its shared library, and PATH "
            f"has neither. Give one with --python, or install uv (`pip install uv`) or one of "
            f"{', '.join(CONDA_PROGRAMS)}, so that one can be created"
        )
    shutil.rmtree(directory, ignore_errors=True)
    run_installer(command)
    return inspect_interpreter(min(directory.glob(f"**/bin/python{version}")))


def run_installer(command: Sequence[str | Path]) -> None:
    if exit_code := subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        raise SetupError(f"`{' '.join(map(str, command))}` exited with status {exit_code}")
