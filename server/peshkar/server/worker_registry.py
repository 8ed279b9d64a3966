"""Track which workers are alive and which model versions they have loaded."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress

from peshkar.errors import (
    BusyError,
    InvalidInputError,
    ModelVersionError,
    PeshkarError,
    UnavailableError,
)
from peshkar.processes.logs import OutageLogger, log_event
from peshkar.queue.broker import BrokerStatus, JobProducer
from peshkar.queue.messages import ModelInfo
from peshkar.server import metrics

REFRESH_INTERVAL_SECONDS = 0.25
# How long an open call waits for Redis, or for a worker with its model version, to return.
GRACE_SECONDS = 10.0
# After Redis has lost its data, every live worker registers again within this time.
REGISTRATION_SECONDS = 3.0
# Error messages truncate a requested model name or version to this length.
MAX_NAME_CHARACTERS = 80
OTHER_KEY_ADVICE = (
    "give all gateways and workers the same PESHKAR_QUEUE_KEY, or else the same Redis password"
)


class WorkerRegistry:
    """A cache of the broker's status. Run `poll_status` as a background task.

    `call_versions` maps each open call to its model version. Stopping workers wait for these calls.
    """

    def __init__(self, producer: JobProducer, default_model_name: str) -> None:
        self.status, self.default_model_name = BrokerStatus(), default_model_name
        self.worker_counts: Counter[ModelInfo] = Counter()
        self.known_model_names = {default_model_name}
        self.call_versions: dict[object, str] = {}
        self._producer, self._outage_logger = producer, OutageLogger("Redis")
        self._broker_error: Exception | None = None
        self._refresh_task: asyncio.Task[None] | None = None
        self._draining_models: set[ModelInfo] = set()
        self._drained_versions: set[str] = set()
        self._version_last_seen_at: dict[str, float] = {}
        self._refreshed_at = self._disconnected_at = time.monotonic()

    @property
    def is_serving(self) -> bool:
        """Whether a call that names no model can be served."""
        return self._find_ready_model(self.default_model_name) is not None

    @property
    def is_disconnected(self) -> bool:
        return self._broker_error is not None

    @property
    def slot_count(self) -> int:
        return sum(worker.slot_count for worker in self.status.workers)

    async def poll_status(self) -> None:
        while True:
            await self.refresh_status()
            # A new call can select any ready version until this gateway sees its workers drain.
            ready_versions = (model.version for model in self.worker_counts)
            await self._pin_versions({*self.call_versions.values(), *ready_versions})
            await asyncio.sleep(REFRESH_INTERVAL_SECONDS)

    async def release_versions(self) -> None:
        await self._pin_versions(set())

    async def refresh_status(self) -> None:
        """Concurrent callers share one query, so that they use only one broker connection."""
        if not self._refresh_task or self._refresh_task.done():
            self._refresh_task = asyncio.create_task(self._query_status())
        await asyncio.shield(self._refresh_task)

    def rank_models(self) -> list[ModelInfo]:
        """Sort the models: those with the default name first, then by descending worker count."""
        default_name, counts = self.default_model_name, self.worker_counts
        return sorted(
            counts, key=lambda model: (model.name != default_name, -counts[model], model.version)
        )

    def select_model(self, name: str, version: str) -> ModelInfo:
        """Select the model for an entire document. An empty `name` or `version` means the default.

        `name` is only compared with the workers' model names. It is never opened as a path.
        """
        name = name or self.default_model_name
        if model := (
            self._find_version(name, version) if version else self._find_ready_model(name)
        ):
            return model
        if name not in self.known_model_names and self.worker_counts:
            raise InvalidInputError(
                f"unknown model {name[:MAX_NAME_CHARACTERS]!r}: expected one of "
                f"{self._format_ready_names()}"
            )
        if version and (error := self._make_replaced_error(name, version)):
            raise error
        raise self._make_unavailable_error(name, version)

    def get_model_error(self, model: ModelInfo) -> PeshkarError | None:
        """Return the error of an open call that should no longer wait for a worker with `model`."""
        if error := self._make_replaced_error(model.name, model.version):
            return error
        if time.monotonic() - self._version_last_seen_at[model.version] > GRACE_SECONDS:
            return self._make_unavailable_error(model.name, model.version)
        return None

    async def _pin_versions(self, versions: set[str]) -> None:
        if not self.is_disconnected:
            with suppress(UnavailableError, BusyError):
                await self._producer.pin_versions(versions)

    async def _query_status(self) -> None:
        try:
            status, self._broker_error = await self._producer.get_status(), None
            self._outage_logger.record_success()
        except (UnavailableError, BusyError) as error:
            status, self._broker_error = BrokerStatus(), error
            self._disconnected_at = time.monotonic()
            self._outage_logger.record_failure(error)
        if (worker_count := status.other_key_worker_count) > self.status.other_key_worker_count:
            event = "workers use another queue key"
            log_event(event, logging.WARNING, workers=worker_count, detail=OTHER_KEY_ADVICE)
        self._store_status(status)
        metrics.WORKERS.set(len(status.workers))
        metrics.QUEUE_DEPTH.set(status.queue_depth)
        metrics.QUEUE_AGE_SECONDS.set(status.oldest_job_age_seconds)

    def _store_status(self, status: BrokerStatus) -> None:
        self.status, self._refreshed_at = status, time.monotonic()
        self.worker_counts = Counter(model for worker in status.workers for model in worker.models)
        self._draining_models = {*worker.models for worker in status.draining_workers}
        self._drained_versions |= {model.version for model in self._draining_models}
        self._drained_versions -= {model.version for model in self.worker_counts}
        self.known_model_names |= status.model_names
        for model in (*self.worker_counts, *self._draining_models):
            self.known_model_names.add(model.name)
            self._version_last_seen_at[model.version] = self._refreshed_at

    def _find_ready_model(self, name: str) -> ModelInfo | None:
        return next((model for model in self.rank_models() if model.name == name), None)

    def _find_version(self, name: str, version: str) -> ModelInfo | None:
        models = *self.worker_counts, *self._draining_models
        return next(
            (model for model in models if (model.name, model.version) == (name, version)), None
        )

    def _make_replaced_error(self, name: str, version: str) -> ModelVersionError | None:
        """Return an error if `version` is gone, and ready workers have another version of `name`.

        Unless its last worker was seen draining, it must be absent for REGISTRATION_SECONDS.
        """
        absent_since = max(self._version_last_seen_at.get(version, 0.0), self._disconnected_at)
        is_gone = not self._find_version(name, version) and (
            version in self._drained_versions
            or self._refreshed_at - absent_since > REGISTRATION_SECONDS
        )
        if not (is_gone and (replacement := self._find_ready_model(name))):
            return None
        return ModelVersionError(
            f"the call needs model_version={version[:MAX_NAME_CHARACTERS]!r} of model {name!r}, "
            f"but the workers now have version {replacement.version!r}"
        )

    def _make_unavailable_error(self, name: str, version: str) -> UnavailableError:
        """Report the broker's error if it is down, and otherwise the missing workers."""
        if self._broker_error:
            return UnavailableError(str(self._broker_error))
        message = f"no peshkar worker is alive for model={name[:MAX_NAME_CHARACTERS]!r}"
        message += f", model_version={version[:MAX_NAME_CHARACTERS]!r}" if version else ""
        if worker_count := self.status.other_key_worker_count:
            advice = f"{worker_count} workers use another queue key, so {OTHER_KEY_ADVICE}"
        elif self.worker_counts and name == self.default_model_name and not version:
            advice = f"start one, or set --default-model to one of {self._format_ready_names()}"
        else:
            advice = "start one"
        return UnavailableError(f"{message}: {advice}")

    def _format_ready_names(self) -> str:
        return ", ".join(sorted({model.name for model in self.worker_counts}))
