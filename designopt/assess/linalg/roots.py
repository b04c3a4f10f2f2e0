"""Square roots `R R' = C` of a correlation matrix, which never build more of C than matters.

They use NumPy alone, as importing SciPy would take longer than scoring most designs.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from designopt.assess.linalg.band import BLOCK, BandRoot, band_widths
from designopt.assess.linalg.lasting import lasting_columns, lasting_terms
from designopt.assess.linalg.panel import has_modes, panel_modes, panel_rows
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import TermSum

_MOST_LOW_RANK = 15_000_000  # entries of the columns F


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


class _Way(NamedTuple):
    """A way to a root."""

    work: float  # products that it takes, roughly
    entries: float  # that the root holds, and so the work of applying it to a column
    build: Callable[[], Root]


def square_root(model: TermSum, points: Floats, times: Floats) -> Root:
    """The cheapest root. Raises `numpy.linalg.LinAlgError` where C is singular."""
    if len(times) <= 4 * BLOCK:
        return BandRoot(model, points, times)
    grid = panel_rows(points, times)
    ways = [_direct_way(model, points, times, grid)]
    for lasting, rank in lasting_terms(model, points, times):
        rest = TermSum(tuple(term for term in model.terms if term not in lasting), model.nugget)
        if rank * len(times) <= _MOST_LOW_RANK:
            way = _direct_way(rest, points, times, grid)
            columns = partial(lasting_columns, lasting, points, times)
            build = partial(LowRankRoot, way.build, columns)
            ways.append(_Way(way.work + 2 * rank * (way.entries + 4 * rank * len(times)), 0, build))
    return min(ways, key=lambda way: way.work).build()


def _direct_way(model: TermSum, points: Floats, times: Floats, grid: Ints | None) -> _Way:
    widths = band_widths(model, points, times).astype(float)
    band = _Way(widths @ widths, widths.sum(), partial(BandRoot, model, points, times))
    if grid is None or grid.shape[1] == 1 or not has_modes(model):
        return band
    visits = grid.shape[1]
    widths = band_widths(model, points[grid[:, 0]], np.zeros(len(grid))).astype(float)
    work = visits * (widths @ widths) + 20.0 * visits**3
    entries = visits * (widths.sum() + grid.size)
    panel = _Way(work, entries, partial(PanelRoot, model, points, times, grid))
    return panel if panel.work < band.work else band


class PanelRoot:
    """One spatial root for each mode of a panel. `grid` holds the row of each site and time."""

    def __init__(self, model: TermSum, points: Floats, times: Floats, grid: Ints) -> None:
        self.grid = grid
        modes = panel_modes(model, times[grid[0]])
        self.contrasts = modes.contrasts
        sites, once = points[grid[:, 0]], np.zeros(len(grid))
        roots = {
            nugget: BandRoot(modes.field(nugget), sites, once) for nugget in set(modes.nuggets)
        }
        self.roots = [roots[nugget] for nugget in modes.nuggets]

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


class LowRankRoot:
    """The root `R (I + U U')^(1/2)` of `R R' + F F'`, for a few columns F and `U = R^-1 F`."""

    def __init__(self, rest: Callable[[], Root], columns: Callable[[], Floats]) -> None:
        self.rest = rest()
        self.axes, lengths, _ = np.linalg.svd(self.rest.whiten(columns()), full_matrices=False)
        self.variances = 1 + lengths[:, None] ** 2

    def _power(self, values: Floats, power: float) -> Floats:
        """`(I + U U')^power values`"""
        return values + self.axes @ ((self.variances**power - 1) * (self.axes.T @ values))

    def colour(self, noise: Floats) -> Floats:
        return self.rest.colour(self._power(noise, 0.5))

    def project(self, weights: Floats) -> Floats:
        return self._power(self.rest.project(weights), 0.5)

    def whiten(self, values: Floats) -> Floats:
        return self._power(self.rest.whiten(values), -0.5)

    def solve(self, values: Floats) -> Floats:
        return self.rest.solve(self.rest.colour(self._power(self.rest.whiten(values), -1)))
