"""The output directory, random seed and device of one training run."""

import hashlib
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from peshkar.errors import InvalidInputError
from peshkar.models.devices import choose_runtime
from peshkar.training.core.progress import log_progress

STATE_DIRECTORY_NAME = ".unfinished"


@dataclass(frozen=True)
class TrainingRun:
    """`device` is auto, cpu, cuda or cuda:N.

    A checkpoint is saved every `save_interval_seconds`, and on SIGINT or SIGTERM.
    """

    output_directory: Path
    seed: int = 0
    device: str = "auto"
    save_interval_seconds: float = 120.0

    @property
    def model_name(self) -> str:
        return self.output_directory.resolve().name

    @property
    def state_directory(self) -> Path:
        return self.output_directory / STATE_DIRECTORY_NAME

    @cached_property
    def torch_device(self) -> torch.device:
        return torch.device(choose_runtime(self.device).device)

    @contextmanager
    def enable_autocast(self) -> Iterator[None]:
        """Use bfloat16 if the device supports it natively. Emulation is slower than float32."""
        if self.torch_device.type == "cuda":
            is_supported = torch.cuda.is_bf16_supported(including_emulation=False)
            with torch.autocast("cuda", torch.bfloat16, enabled=is_supported):
                yield
        elif torch.cpu.get_capabilities().get("avx512_bf16"):
            # On a CPU, fused attention has a slow bfloat16 backward pass. The math kernel does not.
            torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
            with torch.autocast("cpu", torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
                yield
        else:
            yield

    def make_generator(self, purpose: str, step: int = 0) -> np.random.Generator:
        """Return a generator that depends only on `seed`, `purpose` and `step`.

        A resumed step therefore gets the same random numbers, and checkpoints need no random
        state. `purpose` is part of the seed: rewording it changes the trained weights.
        """
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), step])

    def seed_generators(self, purpose: str, step: int = 0) -> np.random.Generator:
        """Seed torch from `make_generator(purpose, step)`, and return that generator."""
        rng = self.make_generator(purpose, step)
        torch.manual_seed(rng.integers(2**63))
        return rng

    @contextmanager
    def open_output_directory(self, *inputs: object) -> Iterator[None]:
        """Start a run on `inputs` (its settings and data), or resume a run on equal inputs.

        Raise InvalidInputError if `output_directory` contains anything else. Checkpoints are
        deleted when the block exits without an exception.
        """
        encoded = msgspec.json.encode([self.seed, *inputs], enc_hook=str, order="deterministic")
        log_progress(f"Device: {self.torch_device}; CPU threads: {torch.get_num_threads()}")
        self._reserve_directory(hashlib.sha256(encoded).hexdigest())
        self.seed_generators("initial weights")
        yield
        shutil.rmtree(self.state_directory)

    def _reserve_directory(self, input_hash: str) -> None:
        directory, hash_path = self.output_directory, self.state_directory / "identity"
        has_files = any(path.is_file() and path != hash_path for path in directory.rglob("*"))
        if has_files and not hash_path.exists():
            raise InvalidInputError(
                f"output directory {directory} is not empty: delete it or use a different --out"
            )
        if has_files and hash_path.read_text() != input_hash:
            raise InvalidInputError(
                f"output directory {directory} contains an unfinished run with different settings "
                "or data: repeat that run's command to resume it, or delete the directory"
            )
        try:
            self.state_directory.mkdir(parents=True, exist_ok=True)
            hash_path.write_text(input_hash)
        except OSError as error:
            raise InvalidInputError(
                f"cannot write to output directory {directory}: {error.strerror}"
            ) from error
