"""Run a batch's scans and chunks on a Dask cluster, which schedules them and repeats lost ones."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from threading import Event
from typing import Any, cast

import dask
from distributed import Client, KilledWorker, LocalCluster, WorkerPlugin, get_worker

from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.batch import dask_tls
from peshkar.batch.items import InputFile, hash_content
from peshkar.batch.scanning import ScanPage
from peshkar.batch.worker import AnnotationTask, BatchWorker, BatchWorkerSettings, ChunkResult
from peshkar.errors import InvalidInputError, UnavailableError
lazy from peshkar.models.devices import count_usable_cores

# Must be picklable. The argument is the number of threads that the annotator may use.
type AnnotatorFactory = Callable[[int], AbstractContextManager[AnnotatorProtocol]]

LOCAL_ADDRESS = "local"
# Two threads share one copy of the model, and one keeps both cores busy while the other writes its
# part. More threads would wait for the GIL.
THREADS_PER_LOCAL_WORKER = 2
SLOT_REFRESH_SECONDS = 2.0
# Ctrl-C reaches the whole process group, and the driver stops the workers.
IGNORE_INTERRUPT_SCRIPT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
LOCAL_CLUSTER_CONFIG: dict[str, object] = {
    # Dask's threshold makes glibc map and unmap every large array, which costs 4% of the time.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.tick.limit": "1h",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


class BatchPlugin(WorkerPlugin):  # type: ignore[misc]
    """Owns the `BatchWorker` of a Dask worker. Dask also installs it on workers that join later."""

    def __init__(self, settings: BatchWorkerSettings, open_annotator: AnnotatorFactory) -> None:
        self._settings, self._open_annotator = settings, open_annotator

    def setup(self, worker: Any) -> None:
        self._thread_count: int = worker.state.nthreads
        self._stack = ExitStack()
        # Loading the model here would block the worker's event loop.
        self._loader = ThreadPoolExecutor(1)
        self._batch_worker = self._loader.submit(self._open_batch_worker)

    def teardown(self, worker: Any) -> None:
        self._loader.submit(self._stack.close)
        self._loader.shutdown(wait=False)

    def get_batch_worker(self) -> BatchWorker:
        """Wait for the model, or raise the error of loading it."""
        return self._batch_worker.result()

    def _open_batch_worker(self) -> BatchWorker:
        annotator = self._stack.enter_context(self._open_annotator(self._thread_count))
        settings = replace(
            self._settings,
            job_count=self._settings.job_count * self._thread_count,
            parser_count=self._thread_count,
        )
        return self._stack.enter_context(closing(BatchWorker(settings, annotator, Event())))


def _get_batch_worker(plugin_name: str) -> BatchWorker:
    plugin = cast(BatchPlugin, get_worker().plugins[plugin_name])
    return plugin.get_batch_worker()


def get_model_version(plugin_name: str) -> str:
    return _get_batch_worker(plugin_name).annotator.get_model_version()


def scan_files(plugin_name: str, files: _Opaque, start: int) -> list[ScanPage]:
    return _get_batch_worker(plugin_name).scan_files(files.value, start)


def annotate_chunk(plugin_name: str, tasks: _Opaque, model_version: str) -> ChunkResult:
    return _get_batch_worker(plugin_name).annotate_chunk(tasks.value, model_version)


class _Opaque:
    """Hides `value` from Dask, which would search every element of a list or tuple for keys."""

    def __init__(self, value: Any) -> None:
        self.value = value


class DaskPool:
    """A `WorkerPool` with one slot for each thread of the cluster."""

    def __init__(self, client: Client, plugin_name: str, job_count: int) -> None:
        self._client, self._plugin_name, self._job_count = client, plugin_name, job_count
        self._executor = client.get_executor(pure=False)
        self._slot_count, self._refresh_at = 1, 0.0

    def get_slot_count(self) -> int:
        if time.monotonic() >= self._refresh_at:
            with suppress(OSError):  # The futures report a lost scheduler.
                self._slot_count = max(sum(self._client.nthreads().values()), 1)
            self._refresh_at = time.monotonic() + SLOT_REFRESH_SECONDS
        return self._slot_count

    def get_min_chunk_size(self) -> int:
        return self._job_count

    def submit_version_query(self) -> Future[str]:
        return self._submit_task(get_model_version)

    def submit_scan(self, files: Sequence[InputFile], start: int) -> Future[list[ScanPage]]:
        return self._submit_task(scan_files, _Opaque(files), start, priority=1)

    def submit_chunk(
        self, tasks: Sequence[AnnotationTask], model_version: str
    ) -> Future[ChunkResult]:
        return self._submit_task(annotate_chunk, _Opaque(tasks), model_version)

    def stop_tasks(self) -> None:
        """Do nothing: removing the plugin stops the tasks, and their outcomes are discarded."""

    def _submit_task[T](
        self, function: Callable[..., T], *arguments: object, priority: int = 0
    ) -> Future[T]:
        if self._client.status != "running":
            raise CancelledError
        future: Future[T] = self._executor.submit(
            function, self._plugin_name, *arguments, priority=priority
        )
        return future


@contextmanager
def open_dask_pool(
    address: str, settings: BatchWorkerSettings, open_annotator: AnnotatorFactory
) -> Iterator[DaskPool]:
    """Connect to the scheduler at `address`, or start a cluster if `address` is "local"."""
    advice = "Committed results are kept: run the same command again to resume"
    with ExitStack() as stack:
        client = stack.enter_context(_connect_client(address, stack))
        # The name is that of the previous run, whose plugin remains if its driver was killed.
        plugin_name = f"peshkar-{hash_content(bytes(settings.incoming_directory))[:16]}"
        client.register_plugin(BatchPlugin(settings, open_annotator), name=plugin_name)
        try:
            yield DaskPool(client, plugin_name, settings.job_count)
        except KilledWorker as error:
            raise UnavailableError(f"Dask gave up on a task: {error} {advice}") from None
        except CancelledError:
            raise UnavailableError(
                f"lost the connection to the Dask scheduler at {address}. {advice}"
            ) from None
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(plugin_name)


def _connect_client(address: str, stack: ExitStack) -> Client:
    dask_tls.dask_setup()
    if address == LOCAL_ADDRESS:
        stack.enter_context(dask.config.set(LOCAL_CLUSTER_CONFIG))
        return Client(stack.enter_context(_start_local_cluster()), set_as_default=False)
    try:
        return Client(address, set_as_default=False)
    except OSError as error:
        raise UnavailableError(
            f"cannot connect to the Dask scheduler at {address}: {error}"
        ) from None
    except ValueError as error:
        raise InvalidInputError(
            f'--dask must be "{LOCAL_ADDRESS}" or an address such as tcp://HOST:8786, '
            f"not {address!r} ({error})"
        ) from None


def _start_local_cluster() -> LocalCluster:
    core_count = count_usable_cores()
    return LocalCluster(
        n_workers=math.ceil(core_count / THREADS_PER_LOCAL_WORKER),
        threads_per_worker=min(core_count, THREADS_PER_LOCAL_WORKER),
        host="127.0.0.1",
        # Temporary certificates keep other users of this machine from running code on it.
        security=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        memory_limit=0,
        preload=[IGNORE_INTERRUPT_SCRIPT, dask_tls.__name__],
        silence_logs=logging.CRITICAL,
    )
