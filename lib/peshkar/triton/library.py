"""Import tritonclient, an optional dependency, and name the extra if it is missing."""

from peshkar.errors import SetupError

try:
    from tritonclient.grpc import aio
    from tritonclient.grpc.model_config_pb2 import ModelConfig
    from tritonclient.utils import InferenceServerException
except ModuleNotFoundError as error:
    raise SetupError(f"Triton needs {error.name}: install peshkar's `triton` extra") from error

__all__ = ["InferenceServerException", "ModelConfig", "aio"]
