"""Find a Triton server, or install the one in NVIDIA's wheel with its own Python environment."""

import fcntl
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from peshkar.errors import SetupError
from peshkar.processes.children import SINGLE_THREAD_ENVIRONMENT
from peshkar.triton.interpreter import (
    Interpreter,
    create_interpreter,
    find_interpreter,
    format_library_name,
    inspect_interpreter,
    run_installer,
)

WHEEL_NAME, WHEEL_VERSION = "nvidia-pytriton", "0.7.0"
MIN_GLIBC_VERSION = (2, 35)
STUB_NAME = "triton_python_backend_stub"
# Paths in the installation directory. The requirements file is written last, and marks success.
SERVER_PATH = Path("wheel", "pytriton", "tritonserver")
PYTHON_PATH = Path("venv", "bin", "python3")
REQUIREMENTS_PATH = Path("requirements.txt")


@dataclass(frozen=True)
class Installation:
    """A directory `root` with `bin/tritonserver` and `backends/python`.

    Its model processes embed `interpreter` or, if that is None, the system's Python.
    """

    root: Path
    interpreter: Interpreter | None = None

    @property
    def executable(self) -> Path:
        return self.root / "bin" / "tritonserver"

    @property
    def backend_directory(self) -> Path:
        return self.root / "backends"

    @property
    def stub_path(self) -> Path:
        """The executable of a model process, which embeds one minor version of Python."""
        return self.backend_directory / "python" / STUB_NAME

    def build_environment(self) -> dict[str, str]:
        """Return variables that select the model processes' Python and one thread for each."""
        environment = {**os.environ, **SINGLE_THREAD_ENVIRONMENT}
        for name in ("PYTHONHOME", "PYTHONPATH"):
            environment.pop(name, None)
        # An embedded Python takes its prefix from the first python3 on PATH, never from ours.
        our_directory = str(Path(sys.executable).parent)
        search_path = [entry for entry in os.get_exec_path() if entry != our_directory]
        if self.interpreter:
            search_path.insert(0, str(self.interpreter.executable.parent))
            library_path = [self.interpreter.library_directory, os.environ.get("LD_LIBRARY_PATH")]
            environment["LD_LIBRARY_PATH"] = os.pathsep.join(map(str, filter(None, library_path)))
        return environment | {"PATH": os.pathsep.join(search_path)}

    def check_backend(self) -> None:
        """Run the stub once, because Triton hangs on a model process that cannot start."""
        check_path(self.root)
        if not self.stub_path.is_file():
            raise SetupError(f"the Triton in {self.root} has no Python backend {self.stub_path}")
        result = subprocess.run(
            [self.stub_path], env=self.build_environment(), capture_output=True, text=True
        )
        # Without arguments, a working stub prints its usage and exits with status 1.
        if result.returncode != 1:
            raise SetupError(f"{self.stub_path} cannot start: {result.stderr.strip()}")


def check_path(path: Path) -> None:
    """Refuse shell characters, because Triton starts model processes through a shell, unquoted."""
    if any(not (character.isalnum() or character in "/._-+@,:=") for character in str(path)):
        raise SetupError(
            f"Triton cannot run from {str(path)!r}: choose a directory without spaces or shell "
            "characters, with --cache or TMPDIR"
        )


def find_triton(cache: Path | None = None, requirements: Sequence[str] = ()) -> Installation:
    """Return the server from `install_triton`, which must have `requirements`, or one on PATH."""
    directory = _get_installation_directory(cache)
    if installed := _read_requirements(directory):
        if missing := [line for line in requirements if line not in installed]:
            raise SetupError(
                f"Triton's environment in {directory} lacks {', '.join(missing)}: "
                "run `peshkar triton --install` with the same --model and --device"
            )
        interpreter = inspect_interpreter(directory / PYTHON_PATH)
        installation = Installation(directory / SERVER_PATH, interpreter)
    elif executable := shutil.which("tritonserver"):
        installation = Installation(Path(executable).resolve().parent.parent)
    else:
        raise SetupError(
            f"there is no Triton in {directory} and no tritonserver on PATH: "
            "run `peshkar triton --install`"
        )
    installation.check_backend()
    return installation


def install_triton(
    requirements: Sequence[str], cache: Path | None = None, python: str | None = None
) -> Installation:
    """Install the server and `requirements` under `cache`, skipping what is already there.

    The model processes run `python`, else a suitable interpreter on PATH, else a new one.
    """
    directory = _get_installation_directory(cache)
    check_path(directory)
    _check_platform()
    installer = _find_installer(directory / PYTHON_PATH)
    interpreter = inspect_interpreter(python) if python else None
    directory.mkdir(parents=True, exist_ok=True)
    with (directory / "lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        installed = _read_requirements(directory)
        if not installed or not _has_interpreter(directory, interpreter):
            interpreter = (
                interpreter or find_interpreter() or create_interpreter(directory / "python")
            )
            _install_server(directory, interpreter, installer)
            installed = []
        if not set(requirements) <= set(installed):
            run_installer([*installer, *requirements])
            names = {_parse_package_name(line) for line in requirements}
            others = [line for line in installed if _parse_package_name(line) not in names]
            (directory / REQUIREMENTS_PATH).write_text("\n".join([*others, *requirements]))
    return find_triton(cache)


def _get_installation_directory(cache: Path | None) -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "peshkar")
    return (cache or default).resolve() / f"{WHEEL_NAME}-{WHEEL_VERSION}"


def _read_requirements(directory: Path) -> list[str]:
    path = directory / REQUIREMENTS_PATH
    return path.read_text().splitlines() if path.is_file() else []


def _parse_package_name(requirement: str) -> str:
    return requirement.partition("==")[0]


def _has_interpreter(directory: Path, interpreter: Interpreter | None) -> bool:
    """Return whether the environment's Python exists and is `interpreter`, if that is given."""
    python = directory / PYTHON_PATH
    return python.exists() and (not interpreter or python.samefile(interpreter.executable))


def _check_platform() -> None:
    library, version = platform.libc_ver()
    if library != "glibc" or tuple(map(int, version.split("."))) < MIN_GLIBC_VERSION:
        raise SetupError(
            f"{WHEEL_NAME} needs Linux with glibc {'.'.join(map(str, MIN_GLIBC_VERSION))} or "
            f"later, but this is {platform.platform()}"
        )


def _find_installer(python: Path) -> list[str | Path]:
    """Return the command that installs packages into the environment of `python`."""
    if find_spec("pip"):
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        return [*pip, "--python", python, "install", "--quiet"]
    if uv := shutil.which("uv"):
        return [uv, "pip", "install", "--quiet", "--python", python]
    raise SetupError(f"installing Triton needs pip in {sys.prefix}, or uv on PATH")


def _install_server(directory: Path, interpreter: Interpreter, installer: list[str | Path]) -> None:
    (directory / REQUIREMENTS_PATH).unlink(missing_ok=True)
    venv_directory, wheel_directory = directory / "venv", directory / "wheel"
    run_installer(
        [interpreter.executable, "-Im", "venv", "--clear", "--without-pip", venv_directory]
    )
    shutil.rmtree(wheel_directory, ignore_errors=True)
    wheel_arguments = ["--no-deps", "--only-binary", ":all:", f"{WHEEL_NAME}=={WHEEL_VERSION}"]
    run_installer([*installer, "--target", wheel_directory, *wheel_arguments])
    root = directory / SERVER_PATH
    stub = (root / "python_backend_stubs" / interpreter.version / STUB_NAME).read_bytes()
    stub_path = Installation(root).stub_path
    stub_path.write_bytes(_relink_stub(stub, interpreter.version))
    stub_path.chmod(0o755)


def _relink_stub(stub: bytes, version: str) -> bytes:
    """Link to the interpreter's libpython: the wheel's copy does not fit its extension modules."""
    library_name = format_library_name(version).encode()
    return re.sub(
        rb"libpython3-[0-9a-f.]+so\.1\.0",
        lambda match: library_name.ljust(len(match[0]), b"\0"),
        stub,
    )
