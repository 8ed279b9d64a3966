"""Measure the difference between the confidence and the accuracy of predictions."""

from collections.abc import Sequence

import numpy as np

BIN_COUNT = 10


def compute_calibration_error(confidences: Sequence[float], is_correct: Sequence[bool]) -> float:
    """Return the expected calibration error (0 to 1) over equal-width bins, or 0 for no input."""
    values = np.asarray(confidences, float)
    bin_indices = np.minimum((values * BIN_COUNT).astype(int), BIN_COUNT - 1)
    bin_errors = np.bincount(bin_indices, values - np.asarray(is_correct, float), BIN_COUNT)
    return round(float(np.abs(bin_errors).sum()) / max(len(values), 1), 4)
