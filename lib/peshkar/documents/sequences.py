"""The backtracking step of the searches for page-number and paragraph-number sequences."""

from collections.abc import Mapping


def backtrack_sequence[T](last: T | None, predecessors: Mapping[T, T | None]) -> list[T]:
    """Follow `predecessors` from `last` to None, and return the items from first to last."""
    sequence = []
    while last is not None:
        sequence.append(last)
        last = predecessors[last]
    return sequence[::-1]
