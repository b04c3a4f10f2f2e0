"""Long arrays, taken in pieces that stay in the processor's cache."""

import numpy as np

from designopt.model.arrays import Floats

CACHED = 2**15  # numbers in a piece


def blocks(stop: int, width: int = 1, start: int = 0) -> list[slice]:
    """Runs of the rows from `start` to `stop`, where a row holds `width` numbers."""
    size = max(CACHED // max(width, 1), 1)
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


def bounds(points: Floats) -> tuple[Floats, Floats]:
    """The corners of the points' box. NumPy is slow to reduce a long, thin array along axis 0."""
    return np.array([axis.min() for axis in points.T]), np.array([axis.max() for axis in points.T])
