"""Square roots `R R' = C` of a correlation matrix, which never build more of C than matters.

They use NumPy alone, as importing SciPy would take longer than scoring most designs.
"""

import math
import shutil
import tempfile
from collections.abc import Iterator
from typing import Protocol

import numpy as np

from designopt.assess.linalg.panel import panel_modes
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, Factor

BLOCK = 192
MAX_HELD = 500e6  # bytes of one factor in memory; a larger one goes to a temporary file


class Root(Protocol):
    """Each method takes and returns one row an observation and any number of columns."""

    def colour(self, noise: Floats) -> Floats:
        """`R noise`: independent values made correlated."""

    def project(self, weights: Floats) -> Floats:
        """`R' weights`, whose squares add up to the variance of a weighted sum."""

    def whiten(self, values: Floats) -> Floats:
        """`R^-1 values`: correlated values made independent."""

    def solve(self, values: Floats) -> Floats:
        """`C^-1 values`"""


def square_root(correlation: Correlation, points: Floats, times: Floats) -> Root:
    """The cheapest root. Raises `numpy.linalg.LinAlgError` where C is singular."""
    simple = not (correlation.terms or correlation.date_effect)
    if simple and len(times) > 4 * BLOCK and (grid := _panel_rows(points, times)) is not None:
        _, ends = _band(correlation, points, times)
        band_work = np.sum((ends - np.arange(len(times))) ** 2.0)
        if grid.shape[1] > 1 and 20.0 * grid.shape[1] ** 3 < band_work:
            return PanelRoot(correlation, points, times, grid)
    return BandRoot(correlation, points, times)


class BandRoot:
    """Block Cholesky along the axis that leaves the narrowest band; dense when the band is full."""

    def __init__(self, correlation: Correlation, points: Floats, times: Floats) -> None:
        if len(times) <= BLOCK:
            self.order = np.arange(len(times))
            self.columns: list[np.ndarray] = [np.linalg.cholesky(correlation.matrix(points, times))]
            return
        self.order, ends = _band(correlation, points, times)
        points, times = points[self.order], times[self.order]
        starts = np.arange(0, len(times), BLOCK)
        stops = np.minimum(starts + BLOCK, len(times))
        sizes = (ends[stops - 1] - starts) * (stops - starts)
        spaces = np.split(_allocate(int(sizes.sum())), np.cumsum(sizes)[:-1])
        self.columns = []
        for start, stop, space in zip(starts, stops, spaces, strict=True):
            own, band = slice(start, stop), slice(start, ends[stop - 1])
            column = space.reshape(-1, stop - start)
            column[:] = correlation.between(points[band], times[band], points[own], times[own])
            np.fill_diagonal(column, 1.0)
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


class PanelRoot:
    """One spatial root for each mode of a panel. `grid` holds the row of each site and time."""

    def __init__(self, correlation: Correlation, points: Floats, times: Floats, grid: Ints) -> None:
        self.grid = grid
        self.contrasts, nuggets = panel_modes(correlation, times[grid[0]])
        sites, once = points[grid[:, 0]], np.zeros(len(grid))
        roots = {
            nugget: BandRoot(Correlation(correlation.space, nugget=nugget), sites, once)
            for nugget in set(nuggets)
        }
        self.roots = [roots[nugget] for nugget in nuggets]

    def _to_modes(self, values: Floats) -> Floats:
        return np.tensordot(self.contrasts, values[self.grid], (0, 1))

    def _to_rows(self, mixing: np.ndarray, modes: list[Floats]) -> Floats:
        values = np.empty((self.grid.size, modes[0].shape[1]))
        values[self.grid.T] = np.tensordot(mixing, modes, 1)
        return values

    def colour(self, noise: Floats) -> Floats:
        parts = zip(self.roots, np.split(noise, len(self.roots)), strict=True)
        return self._to_rows(np.linalg.inv(self.contrasts).T, [r.colour(z) for r, z in parts])

    def project(self, weights: Floats) -> Floats:
        modes = np.tensordot(np.linalg.inv(self.contrasts), weights[self.grid], (1, 1))
        return np.vstack([r.project(mode) for r, mode in zip(self.roots, modes, strict=True)])

    def whiten(self, values: Floats) -> Floats:
        parts = zip(self.roots, self._to_modes(values), strict=True)
        return np.concatenate([root.whiten(mode) for root, mode in parts])

    def solve(self, values: Floats) -> Floats:
        parts = zip(self.roots, self._to_modes(values), strict=True)
        return self._to_rows(self.contrasts, [root.solve(mode) for root, mode in parts])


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


def _band(correlation: Correlation, points: Floats, times: Floats) -> tuple[Ints, Ints]:
    """An order of the observations, and for each the end of those that it correlates with."""
    terms = correlation.summands
    axes = [(times, max((_reach(term.time) for term in terms), default=0.0))]
    for direction in correlation.space.stretch(np.eye(points.shape[1])).T:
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


def _panel_rows(points: Floats, times: Floats) -> Ints | None:
    """(sites, times): each observation's row, if every site is observed once at every time."""
    visits = len(np.unique(times))
    if len(times) % visits:
        return None
    grid = np.lexsort([times, *points.T]).reshape(-1, visits)
    same_site = (points[grid] == points[grid[:, :1]]).all()
    return grid if same_site and (np.diff(times[grid]) > 0).all() else None
