"""The messages between gateways and workers, encoded as MessagePack."""

from enum import StrEnum

import msgspec

from peshkar.annotations.request import StatuteTable
from peshkar.chunks.chunker import Chunk

# Increment it with any change to these messages or the types that they contain. It is part of every
# Redis key, so releases with different values never read each other's messages.
PROTOCOL = 3


class Priority(StrEnum):
    """Each model has one queue per priority, so that long documents do not block short ones."""

    SHORT = "short"
    NORMAL = "normal"
    BULK = "bulk"


class JobQueue(msgspec.Struct, frozen=True):
    """Identifies a queue. Only workers that have loaded `model_version` read it."""

    model_version: str
    priority: Priority


class Job(msgspec.Struct, frozen=True):
    """Annotate `chunk` unless it is None, and build the record if `include_record` is true.

    The record is built from `chunk` alone, or else from `previous_chunks`: pairs of an encoded Job
    and its encoded Predictions, which the gateway forwards without encoding them again.
    `statutes` and `brief` are the record options of the call's Request.
    """

    chunk: Chunk | None
    include_record: bool = False
    previous_chunks: list[tuple[bytes, bytes]] = []
    statutes: StatuteTable | None = None
    brief: int | None = None


class JobResult(msgspec.Struct, frozen=True):
    """`predictions` is MessagePack and `record` is protobuf. Fields after `error` are metrics."""

    job_id: str
    predictions: bytes = b""
    record: bytes = b""
    error: str = ""
    attempt_count: int = 1
    batch_size: int = 1
    model_seconds: float = 0.0
    record_seconds: float = 0.0


class ModelInfo(msgspec.Struct, frozen=True):
    name: str
    version: str
    tasks: tuple[str, ...]


class WorkerInfo(msgspec.Struct, frozen=True):
    """A worker that has finished its warm-up. It processes `slot_count` batches concurrently."""

    id: str
    host: str
    slot_count: int
    models: tuple[ModelInfo, ...]
