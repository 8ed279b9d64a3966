"""Annotate files in bulk into a resumable directory of Parquet tables."""

from peshkar.batch.driver import BatchConfig, run_batch, run_batch_on_dask
from peshkar.batch.items import Shard
from peshkar.batch.migration import open_output_directory
from peshkar.batch.output_directory import OutputDirectory
from peshkar.batch.storage import S3Settings
from peshkar.batch.summary import BatchSummary

__all__ = [
    "BatchConfig",
    "BatchSummary",
    "OutputDirectory",
    "S3Settings",
    "Shard",
    "open_output_directory",
    "run_batch",
    "run_batch_on_dask",
]
