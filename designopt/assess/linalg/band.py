"""The Cholesky factor of a correlation matrix, without the entries that are too small to matter."""

import math
import shutil
import tempfile
from collections.abc import Iterator

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Factor, TermSum

BLOCK = 192
MAX_HELD = 500e6  # bytes of one factor in memory; a larger one goes to a temporary file


class BandRoot:
    """Block Cholesky along the axis that leaves the narrowest band; dense when the band is full."""

    def __init__(self, model: TermSum, points: Floats, times: Floats) -> None:
        if len(times) <= BLOCK:
            self.order = np.arange(len(times))
            self.columns: list[np.ndarray] = [np.linalg.cholesky(model.matrix(points, times))]
            return
        self.order, ends = _band(model, points, times)
        points, times = points[self.order], times[self.order]
        starts = np.arange(0, len(times), BLOCK)
        stops = np.minimum(starts + BLOCK, len(times))
        sizes = (ends[stops - 1] - starts) * (stops - starts)
        spaces = np.split(_allocate(int(sizes.sum())), np.cumsum(sizes)[:-1])
        self.columns = []
        for start, stop, space in zip(starts, stops, spaces, strict=True):
            own, band = slice(start, stop), slice(start, ends[stop - 1])
            column = space.reshape(-1, stop - start)
            column[:] = model.between(points[band], times[band], points[own], times[own])
            column[np.diag_indices(stop - start)] += model.nugget
            column[np.abs(column) < 1e-30] = 0  # their products turn denormal, which is slow
            for index, earlier in enumerate(self.columns):
                if len(overlap := earlier[start - index * BLOCK :]):
                    column[: len(overlap), : len(overlap)] -= overlap @ overlap[: stop - start].T
            head, tail = np.split(column, [stop - start])
            head[:] = np.linalg.cholesky(head)
            tail[:] = np.linalg.solve(head, tail.T).T
            self.columns.append(column)

    def _blocks(self) -> Iterator[tuple[slice, slice, Floats, Floats]]:
        """Each block's rows, the rows of the band below it, and its columns split likewise."""
        for index, column in enumerate(self.columns):
            start, width = index * BLOCK, column.shape[1]
            own, below = slice(start, start + width), slice(start + width, start + len(column))
            yield own, below, column[:width], column[width:]

    def _unsort(self, values: Floats) -> Floats:
        unsorted = np.empty_like(values)
        unsorted[self.order] = values
        return unsorted

    def colour(self, noise: Floats) -> Floats:
        values = np.zeros_like(noise)
        for own, below, head, tail in self._blocks():
            values[own] += head @ noise[own]
            values[below] += tail @ noise[own]
        return self._unsort(values)

    def project(self, weights: Floats) -> Floats:
        weights = weights[self.order]
        return np.vstack([h.T @ weights[own] + t.T @ weights[b] for own, b, h, t in self._blocks()])

    def whiten(self, values: Floats) -> Floats:
        values = values[self.order]
        for own, below, head, tail in self._blocks():
            values[own] = np.linalg.solve(head, values[own])
            values[below] -= tail @ values[own]
        return values

    def solve(self, values: Floats) -> Floats:
        values = self.whiten(values)
        for own, below, head, tail in reversed(list(self._blocks())):
            values[own] = np.linalg.solve(head.T, values[own] - tail.T @ values[below])
        return self._unsort(values)


def band_widths(model: TermSum, points: Floats, times: Floats) -> Ints:
    """The entries that a `BandRoot` holds for each observation."""
    return _band(model, points, times)[1] - np.arange(len(times))


def _allocate(count: int) -> Floats:
    """Room for so many numbers. Raises `MemoryError` where there is none.

    The system can page a file out, where it would have to kill a process that held as much.
    """
    if 8 * count <= MAX_HELD:
        return np.empty(count)
    folder = tempfile.gettempdir()
    if shutil.disk_usage(folder).free < 8 * count:  # a map that fills the disk ends in SIGBUS
        raise MemoryError(f"it needs {8e-9 * count:.2g} GB free in {folder}, or in TMPDIR")
    # The map holds a handle of its own, on Windows too, so the file goes when the array does.
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, float, "w+", shape=count))


def _band(model: TermSum, points: Floats, times: Floats) -> tuple[Ints, Ints]:
    """An order of the observations, and for each the end of those that it correlates with."""
    terms = model.terms
    axes = [(times, max((_reach(term.time) for term in terms), default=0.0))]
    plain = np.eye(points.shape[1])
    first = next((term.space for term in terms if term.space), None)
    for direction in (first.stretch(plain) if first else plain).T:
        reach = max((_reach_along(term.space, direction) for term in terms), default=0.0)
        axes.append((points @ direction, reach))
    bands = []
    for axis, reach in axes:
        order = np.argsort(axis, kind="stable")
        bands.append((order, np.searchsorted(axis[order], axis[order] + reach, side="right")))
    return min(bands, key=lambda band: band[1].sum())


def _reach(factor: Factor | None) -> float:
    if factor is None:
        return math.inf
    # A smooth model's large weights would magnify what is left out.
    return factor.reach(1e-17 if factor.smooth else 1e-13)


def _reach_along(factor: Factor | None, direction: Floats) -> float:
    """The most that `points @ direction` differs between points that a factor correlates."""
    if factor is None:
        return math.inf
    stretch = factor.stretch(np.eye(len(direction)))
    return _reach(factor) * float(np.linalg.norm(np.linalg.solve(stretch, direction)))
