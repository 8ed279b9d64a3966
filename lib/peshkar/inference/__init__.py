"""Chunk, annotate and merge a text in this process, without building its record."""
