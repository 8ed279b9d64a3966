"""Adapt a step to Triton's Python backend. Only a Triton model process can import this."""

import ctypes
import faulthandler
import json
import os
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import triton_python_backend_utils as backend  # type: ignore[import-not-found]

from peshkar.models.bundle import Bundle
from peshkar.triton.backend.steps import Step, StepParameters
from peshkar.triton.backend.stored_bundle import open_stored_bundle
from peshkar.triton.backend.tensors import PASSAGE_ERROR_PREFIX, Tensor, Tensors

CONSUMED_CAPSULE_NAME = b"used_dltensor"


class StepAdapter:
    """A hung or broken process exits: callers get UnavailableError until it is restarted."""

    load_step: Callable[[Bundle, StepParameters], Step]

    def initialize(self, arguments: Mapping[str, str]) -> None:
        raw_parameters = json.loads(arguments["model_config"])["parameters"]
        values = {name: value["string_value"] for name, value in raw_parameters.items()}
        parameters = msgspec.convert(values, StepParameters, strict=False)
        bundle = open_stored_bundle(Path(arguments["model_repository"], parameters.bundle))
        self._step, self._timeout = self.load_step(bundle, parameters), parameters.batch_timeout

    def execute(self, requests: Sequence[Any]) -> list[Any]:
        faulthandler.dump_traceback_later(self._timeout, exit=True)
        try:
            return self._build_responses(requests)
        finally:
            faulthandler.cancel_dump_traceback_later()

    def _build_responses(self, requests: Sequence[Any]) -> list[Any]:
        """Catch exceptions, because Triton would fail the whole batch and log their messages."""
        try:
            return list(
                map(
                    _encode_response,
                    self._step.process_requests(list(map(_decode_inputs, requests))),
                )
            )
        except Exception as error:
            if len(requests) == 1:
                return [self._build_error_response(error)]
        return [self._build_responses([request])[0] for request in requests]

    def _build_error_response(self, error: Exception) -> Any:
        # An exception's message may quote the text. Its type and its traceback do not.
        message = f"{PASSAGE_ERROR_PREFIX} ({type(error).__name__})"
        backend.Logger.log_error(
            "".join([message, "\n", *traceback.format_tb(error.__traceback__)])
        )
        try:
            self._step.check_health()
        except Exception as probe_error:
            backend.Logger.log_error(f"this model process is broken, and exits: {probe_error!r}")
            os._exit(1)
        failure = backend.TritonError(message, backend.TritonError.INVALID_ARG)
        return backend.InferenceResponse(error=failure)


# Tensors use DLPack, because the backend's numpy conversion returns empty arrays under numpy 2.
def _decode_inputs(request: Any) -> Tensors:
    return {tensor.name(): np.from_dlpack(tensor) for tensor in request.inputs()}


def _encode_response(outputs: Tensors) -> Any:
    return backend.InferenceResponse(
        [_encode_output(name, array) for name, array in outputs.items()]
    )


def _encode_output(name: str, array: Tensor) -> Any:
    if not array.size:
        # The backend rejects an empty DLPack tensor as non-contiguous.
        return backend.Tensor(name, array)
    capsule = array.__dlpack__()
    tensor = backend.Tensor.from_dlpack(name, capsule)
    # The backend gives a consumed capsule the wrong name, for which numpy would print an error.
    ctypes.pythonapi.PyCapsule_SetName(ctypes.py_object(capsule), CONSUMED_CAPSULE_NAME)
    return tensor
