"""The entries that workers and gateways publish about themselves, each with an expiry time."""

from collections.abc import Iterable

import msgspec

from peshkar.queue.broker import BrokerStatus
from peshkar.queue.messages import WorkerInfo


class WorkerEntry(msgspec.Struct, frozen=True, tag=True):
    """A live worker. It can process only the jobs that were encrypted with the key `key_id`."""

    key_id: str
    worker: WorkerInfo
    is_draining: bool


class PinEntry(msgspec.Struct, frozen=True, tag=True):
    """A gateway may submit more jobs for `model_version`."""

    key_id: str
    gateway_id: str
    model_version: str


class ModelEntry(msgspec.Struct, frozen=True, tag=True):
    """A model name. It outlives its workers, so that a new gateway knows it during a restart."""

    name: str


type RegistryEntry = WorkerEntry | PinEntry | ModelEntry

ENTRY_DECODER: msgspec.msgpack.Decoder[RegistryEntry] = msgspec.msgpack.Decoder(
    WorkerEntry | PinEntry | ModelEntry
)


def summarise_entries(entries: Iterable[RegistryEntry], key_id: str | None) -> BrokerStatus:
    """Return the status as seen by a holder of the key `key_id`. None matches every key."""
    workers: list[WorkerInfo] = []
    draining_workers: list[WorkerInfo] = []
    model_names, pinned_versions, other_key_worker_count = set(), set(), 0
    for entry in entries:
        if isinstance(entry, ModelEntry):
            model_names.add(entry.name)
        elif key_id not in (None, entry.key_id):
            other_key_worker_count += isinstance(entry, WorkerEntry)
        elif isinstance(entry, PinEntry):
            pinned_versions.add(entry.model_version)
        else:
            (draining_workers if entry.is_draining else workers).append(entry.worker)
    return BrokerStatus(
        workers=tuple(workers),
        draining_workers=tuple(draining_workers),
        other_key_worker_count=other_key_worker_count,
        model_names=frozenset(model_names),
        pinned_versions=frozenset(pinned_versions),
    )
