"""Read documents from the rows of a JSONL, JSON, CSV or Parquet file with `id` and `text`."""
