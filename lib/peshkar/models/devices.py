"""Select the device and the thread count for inference."""

import ctypes
import math
import os
import re
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from peshkar.errors import InvalidInputError, SetupError
from peshkar.models.member import Runtime

CUDA_DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
CPU_QUOTA_PATH = Path("/sys/fs/cgroup/cpu.max")


def choose_runtime(device: str = "auto", threads: int | None = None) -> Runtime:
    """Resolve `device` (auto, cpu, cuda or cuda:N). Without a GPU, torch is not imported."""
    if is_automatic := check_device(device) == "auto":
        device = "cpu" if _get_gpu_error(0) else "cuda"
    elif device != "cpu" and (gpu_error := _get_gpu_error(int(device.partition(":")[2] or 0))):
        raise SetupError(f"cannot use device {device!r}: {gpu_error}")
    return Runtime(device, threads or count_usable_cores(), allow_cpu_fallback=is_automatic)


def check_device(device: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]+)?", device):
        raise InvalidInputError(f"unknown device {device!r}: expected auto, cpu, cuda or cuda:N")
    return device


def count_usable_cores() -> int:
    """Count the cores in this process's affinity mask, up to the cgroup's CPU quota."""
    get_affinity = getattr(os, "sched_getaffinity", None)
    core_count = len(get_affinity(0)) if get_affinity else os.cpu_count() or 1
    # The quota "max" means unlimited, and raises ValueError here.
    with suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA_PATH.read_text().split())
        return min(core_count, math.ceil(quota / period))
    return core_count


def _get_gpu_error(index: int) -> str | None:
    """Return the reason why GPU `index` is unusable, or None if it is usable."""
    if not _has_cuda_device():
        return f"no NVIDIA GPU is available through the driver {CUDA_DRIVER_LIBRARY}"
    if not find_spec("torch"):
        return "torch is not installed: install peshkar with its `gpu` extra"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} has no CUDA support, or needs a newer driver"
    gpu_count = torch.cuda.device_count()
    return None if index < gpu_count else f"the GPU index must be 0 to {gpu_count - 1}, not {index}"


def _has_cuda_device() -> bool:
    try:
        return bool(ctypes.CDLL(CUDA_DRIVER_LIBRARY).cuInit(0) == 0)
    except OSError:
        return False
