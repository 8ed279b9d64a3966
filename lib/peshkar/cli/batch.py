"""`peshkar batch`: annotate many files into Parquet tables."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from peshkar.cli.annotate import RecordOptions, add_record_options
from peshkar.cli.options import (
    DIRECTORY,
    POSITIVE_INTEGER,
    AnnotatorOptions,
    add_annotator_options,
    make_option,
)
lazy from peshkar.annotations.protocol import AnnotatorProtocol
lazy from peshkar.batch import BatchConfig, S3Settings, Shard, run_batch, run_batch_on_dask
lazy from peshkar.batch.display import ProgressDisplay
lazy from peshkar.batch.storage import is_s3_url
lazy from peshkar.models.bundle import BUILTIN_MODELS
lazy from peshkar.models.devices import count_usable_cores
lazy from peshkar.pipeline import Annotator
lazy from peshkar.processes.signals import handle_stop_signals

JOBS_PER_CORE, JOBS_PER_GATEWAY, JOBS_PER_DASK_THREAD = 4, 32, 2


class InputLocation(click.Path):
    """An existing path, or an s3:// URL, which stays a string."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return value if is_s3_url(value) else super().convert(value, param, ctx)


@click.command("batch")
@click.argument(
    "input_paths",
    nargs=-1,
    required=True,
    metavar="INPUT...",
    type=InputLocation(exists=True, readable=False, path_type=Path),
)
@make_option(
    "--out",
    "output_directory",
    required=True,
    metavar="DIRECTORY",
    type=DIRECTORY,
    help="The output directory for the Parquet tables.",
)
@make_option(
    "--dask",
    "dask_address",
    metavar="ADDRESS",
    help='Run on the Dask cluster with this scheduler, or start one on this machine with "local".',
)
@make_option("--s3-endpoint", metavar="URL", help="The endpoint for s3:// inputs, if not AWS.")
@make_option("--s3-anonymous", is_flag=True, help="Read s3:// inputs without AWS credentials.")
@make_option("--shard", default="1/1", metavar="I/N", help="Process only shard I of N.")
@make_option("--retry-failed", is_flag=True, help="Retry the inputs that failed in earlier runs.")
@make_option(
    "--jobs",
    "job_count",
    type=POSITIVE_INTEGER,
    help="The number of documents in flight.  "
    f"[default: {JOBS_PER_CORE} per core, {JOBS_PER_GATEWAY} per gateway, "
    f"or {JOBS_PER_DASK_THREAD} in each Dask thread]",
)
@make_option(
    "--read-timeout",
    "read_timeout_seconds",
    type=click.FloatRange(0, 86400, min_open=True),
    default=120,
    help="The time limit in seconds for reading one page.",
)
@make_option(
    "--patience",
    "retry_timeout",
    type=click.FloatRange(0),
    default=900,
    help="Seconds to retry during an outage of the service or of S3 before stopping.",
)
@add_record_options
@add_annotator_options
def annotate_batch(
    input_paths: tuple[Path | str, ...],
    output_directory: Path,
    dask_address: str | None,
    s3_endpoint: str | None,
    s3_anonymous: bool,
    shard: str,
    retry_failed: bool,
    job_count: int | None,
    read_timeout_seconds: float,
    retry_timeout: float,
    record_options: RecordOptions,
    annotator_options: AnnotatorOptions,
) -> None:
    """Annotate many judgments into Parquet tables. Run it again to resume after an interruption.

    An INPUT is a file, a directory, s3://BUCKET/PREFIX, a tar or zip archive, or a JSONL, JSON,
    CSV or Parquet file with the columns id and text. The exit status is 1 if any input failed.
    """
    config = BatchConfig(
        input_paths=input_paths,
        output_directory=output_directory,
        shard=Shard.from_string(shard),
        retry_failed=retry_failed,
        job_count=job_count
        or JOBS_PER_GATEWAY * len(annotator_options.servers)
        or (JOBS_PER_DASK_THREAD if dask_address else JOBS_PER_CORE * count_usable_cores()),
        parser_count=count_usable_cores(),
        read_timeout_seconds=read_timeout_seconds,
        record_options=record_options.load_annotate_options(),
        s3_settings=S3Settings(s3_endpoint, s3_anonymous, retry_timeout),
    )
    open_annotator = partial(
        _open_annotator, _make_model_absolute(annotator_options), retry_timeout
    )
    with ExitStack() as stack:
        if dask_address:
            run = partial(run_batch_on_dask, config, dask_address, open_annotator)
        else:
            run = partial(run_batch, config, stack.enter_context(open_annotator(None)))
        display = stack.enter_context(ProgressDisplay())
        with handle_stop_signals(config.stop_event.set, terminate_on_repeat=True) as signal_numbers:
            summary = run(display.show_progress)
    click.echo(display.format_summary(summary))
    if signal_numbers:
        click.echo("Stopped early. Run the same command again to resume.", err=True)
        raise SystemExit(128 + signal_numbers[0])
    if summary.failed_count:
        failures_path = click.format_filename(output_directory / "failures")
        click.echo(f"{failures_path} lists the failures. --retry-failed retries them.", err=True)
        raise SystemExit(1)


def _make_model_absolute(options: AnnotatorOptions) -> AnnotatorOptions:
    """A Dask worker has its own working directory."""
    path = Path(options.model)
    if options.servers or options.model in ("", *BUILTIN_MODELS) or not path.is_dir():
        return options
    return replace(options, model=str(path.absolute()))


@contextmanager
def _open_annotator(
    options: AnnotatorOptions, retry_timeout: float, thread_count: int | None
) -> Iterator[AnnotatorProtocol]:
    if not options.servers:
        yield Annotator(options.model or "fast", device=options.device, threads=thread_count)
        return
    with options.create_client(wait_for_ready=True) as client:
        # The first call uses the client's default timeout, so a wrong address fails sooner.
        client.get_model_version()
        client.retry_timeout = retry_timeout
        yield client
