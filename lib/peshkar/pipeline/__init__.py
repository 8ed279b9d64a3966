"""Annotate in this process, with the same chunking, models and merging as the service."""

from peshkar.pipeline.annotator import Annotator

__all__ = ["Annotator"]
