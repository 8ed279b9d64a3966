"""Benchmarks of peshkar and of re-creations of other systems. See docs/benchmarks.md."""
