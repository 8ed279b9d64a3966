"""Run a batch. The driver lists, plans and commits, and the workers read and annotate."""

from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

from peshkar.annotations.protocol import AnnotatorProtocol
from peshkar.annotations.request import AnnotateOptions
from peshkar.batch.catalogue import Catalogue
from peshkar.batch.items import Shard
from peshkar.batch.listing import FileListing
from peshkar.batch.manifest import MANIFEST_NAME, Settings, build_settings, check_settings
from peshkar.batch.migration import open_output_directory
from peshkar.batch.output_directory import OutputDirectory, translate_disk_errors
from peshkar.batch.planner import TaskPlanner
from peshkar.batch.pools import LocalPool, WorkerPool
from peshkar.batch.reconciliation import reconcile_rows
from peshkar.batch.resume_index import ResumeIndex
from peshkar.batch.runner import BatchRunner, ProgressCallback
from peshkar.batch.scan_queue import ScanQueue
from peshkar.batch.storage import S3Settings, Storage
from peshkar.batch.store import InputStore
from peshkar.batch.summary import BatchSummary
from peshkar.batch.transaction import Transaction
from peshkar.batch.worker import POLL_INTERVAL_SECONDS, BatchWorkerSettings
from peshkar.documents.limits import READ_TIMEOUT_SECONDS
from peshkar.errors import InvalidInputError, SetupError
lazy from peshkar.batch.dask_pool import AnnotatorFactory, open_dask_pool


@dataclass(frozen=True, kw_only=True)
class BatchConfig:
    """Up to `job_count` documents are in flight, and `parser_count` processes extract their text.

    On Dask, each thread of a worker has `job_count` documents in flight and one parser. An element
    of `input_paths` can be an s3:// URL. `record_options` has the annotator's options `statutes`
    and `brief`. Setting `stop_event` ends the run early, after the finished tasks are committed.
    """

    input_paths: Sequence[Path | str]
    output_directory: Path
    shard: Shard = field(default_factory=Shard)
    retry_failed: bool = False
    job_count: int = 8
    parser_count: int = 2
    read_timeout_seconds: float = READ_TIMEOUT_SECONDS
    record_options: AnnotateOptions = field(default_factory=AnnotateOptions)
    s3_settings: S3Settings = field(default_factory=S3Settings)
    stop_event: Event = field(default_factory=Event)

    def build_worker_settings(self) -> BatchWorkerSettings:
        directory = OutputDirectory(self.output_directory.absolute(), self.shard)
        return BatchWorkerSettings(
            incoming_directory=directory.incoming_directory,
            shard=self.shard,
            job_count=self.job_count,
            parser_count=self.parser_count,
            read_timeout_seconds=self.read_timeout_seconds,
            record_options=self.record_options,
            s3_settings=self.s3_settings,
        )


def run_batch(
    config: BatchConfig,
    annotator: AnnotatorProtocol,
    report_progress: ProgressCallback = lambda _: None,
) -> BatchSummary:
    """Annotate the inputs that `config.output_directory` lacks, resuming any interrupted run."""
    with closing(LocalPool(config.build_worker_settings(), annotator)) as pool:
        return _run_on_pool(config, pool, report_progress)


def run_batch_on_dask(
    config: BatchConfig,
    address: str,
    open_annotator: AnnotatorFactory,
    report_progress: ProgressCallback = lambda _: None,
) -> BatchSummary:
    """Like `run_batch`, on the Dask cluster at `address`, or on a new one if that is "local"."""
    # Fail before connecting, which would replace the workers' plugin of an active runner.
    directory = OutputDirectory(config.output_directory, config.shard)
    with translate_disk_errors(directory.path), directory.lock_shard():
        pass
    try:
        pool_context = open_dask_pool(address, config.build_worker_settings(), open_annotator)
    except ImportError as error:
        raise SetupError(
            f"--dask needs the extra `dask`: pip install 'peshkar[dask]' ({error})"
        ) from None
    with pool_context as pool:
        return _run_on_pool(config, pool, report_progress)


def _run_on_pool(
    config: BatchConfig, pool: WorkerPool, report_progress: ProgressCallback
) -> BatchSummary:
    version_query = pool.submit_version_query()
    while wait([version_query], POLL_INTERVAL_SECONDS).not_done:
        report_progress(BatchSummary())
        if config.stop_event.is_set():
            return BatchSummary()
    settings = build_settings(version_query.result(), config.record_options)
    directory = OutputDirectory(config.output_directory, config.shard)
    if (directory.path / MANIFEST_NAME).exists():
        check_settings(directory.path, settings)
        open_output_directory(directory.path, config.record_options.get("statutes"))
    with translate_disk_errors(directory.path), directory.lock_shard(), ExitStack() as stack:
        directory.ensure_manifest(settings)
        index = stack.enter_context(closing(ResumeIndex(directory)))
        transaction = Transaction(directory)
        stack.callback(transaction.abort)
        summary = _process_inputs(
            config, settings, pool, directory, index, transaction, report_progress
        )
    _check_has_input(config, summary)
    return summary


def _process_inputs(
    config: BatchConfig,
    settings: Settings,
    pool: WorkerPool,
    directory: OutputDirectory,
    index: ResumeIndex,
    transaction: Transaction,
    report_progress: ProgressCallback,
) -> BatchSummary:
    storage = Storage(config.s3_settings, config.stop_event)
    listing = FileListing(index, transaction, storage, config.shard)
    catalogue = Catalogue(index, transaction)
    store = InputStore(index, transaction, listing.is_gone)
    listing.add_locations(config.input_paths)
    with directory.lock_tables():
        index.load_inputs()
        listing.load_finished_files()
        catalogue.load_entries()
    summary = listing.skip_finished_files(retry_failed=config.retry_failed)
    planner = TaskPlanner(
        index,
        listing,
        catalogue,
        store,
        summary,
        shard=config.shard,
        retry_failed=config.retry_failed,
    )
    runner = BatchRunner(
        pool,
        planner,
        transaction,
        summary,
        model_version=settings["model_version"],
        stop_event=config.stop_event,
        report_progress=report_progress,
    )
    runner.process_tasks(scans := ScanQueue(listing.iterate_pending_files(), pool))
    if config.stop_event.is_set():
        return summary
    with directory.lock_documents():
        if config.shard.count > 1:
            with directory.lock_tables():
                index.load_inputs()
        planner.plan_deferred_inputs()
        runner.process_tasks(scans)
        if not config.stop_event.is_set():
            reconcile_rows(index, listing, catalogue, store)
            transaction.commit()
    return summary


def _check_has_input(config: BatchConfig, summary: BatchSummary) -> None:
    has_input = summary.done_count or summary.failed_count or summary.has_foreign_inputs
    if not (has_input or config.stop_event.is_set()):
        locations = ", ".join(map(str, config.input_paths))
        raise InvalidInputError(f"no input: found no judgment in {locations}")
