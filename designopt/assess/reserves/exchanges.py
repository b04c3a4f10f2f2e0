"""What moving a whole site, with all its visits, does to a sample's effective size.

The size follows from G = F' K F, where K = C^-1, and F holds ones and each observation's mean
correlation with the cases. With W = K F, dropping the rows S loses W_S' K_SS^-1 W_S, and adding
observations gains R' V^-1 R, for their residuals R and their variance V given the rest. A large
sample is solved in windows that keep the weights outside frozen, which can only understate the new
size. A complete panel is solved mode by mode, as if each site were visited once.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from designopt.assess.linalg.information import miss_variance
from designopt.assess.linalg.panel import has_modes, panel_modes, panel_rows
from designopt.assess.linalg.roots import square_root
from designopt.assess.reserves.windows import WHOLE, Window, windows
from designopt.model.arrays import Floats, Ints
from designopt.model.cases import Cases
from designopt.model.correlation import SAME, Correlation, TermSum, in_space, in_time
from designopt.model.limits import MAX_TRACE
from designopt.model.problem import Training

_CHUNK = 250_000  # correlations held at once


class _Moves(NamedTuple):
    """Sites with equally many visits, and the places that each may move to."""

    rows: Ints  # (sites, visits), of the training observations
    places: Floats  # (sites, options, axes)
    sides: Floats  # (sites, options, visits, 2): the rows of F there

    def take(self, some: Ints) -> "_Moves":
        return _Moves(self.rows[some], self.places[some], self.sides[some])


def moves_by_modes(correlation: Correlation, training: Training, sites: list[Ints]) -> bool:
    """Whether the sample is a panel with modes, and each of `sites` has all of its visits."""
    grid = panel_rows(training.points, training.times)
    if grid is None or not has_modes(correlation.as_sum):
        return False
    return all(len(rows) == grid.shape[1] > 1 for rows in sites)


def variance_changes(
    correlation: Correlation,
    training: Training,
    cases: Cases | None,
    sites: list[Ints],
    places: Floats,
) -> Floats:
    """The change in 1/c when each site (its rows of `training`) moves to each of its `places`.

    `places` is (sites, options, axes). A move that rounding would decide gives NaN.
    """
    sites = [rows[np.argsort(training.times[rows])] for rows in sites]
    sides = _sides(correlation, cases, training.points, training.times[:, None])[:, 0]
    visits = np.array([len(rows) for rows in sites])
    groups = [np.flatnonzero(visits == count) for count in np.unique(visits)]
    moves = []
    for group in groups:
        rows = np.array([sites[site] for site in group])
        there = _sides(correlation, cases, places[group], training.times[rows][:, None])
        moves.append(_Moves(rows, places[group], there))
    whole = len(training.rows) <= WHOLE
    if moves_by_modes(correlation, training, sites):
        before, changes = _by_modes(correlation.as_sum, training, sides, moves[0], whole)
    else:
        sample = _Sample(correlation.as_sum, training, sides, whole, MAX_TRACE)
        before, changes = sample.gram, np.empty((*places.shape[:2], 2, 2))
        for group, own in zip(groups, moves, strict=True):
            changes[group] = sample.changes(own)
    mean = cases.mean(correlation) if cases else 0.0
    after = before + changes
    after[after[..., 0, 0] <= 0] = np.nan
    return (miss_variance(after, mean) - miss_variance(before, mean)) / (1 - mean)


def _sides(correlation: Correlation, cases: Cases | None, points: Floats, times: Floats) -> Floats:
    """(..., visits, 2): the rows of F for (..., axes) points, each at its (..., visits) times."""
    pull = np.zeros((*points.shape[:-1], times.shape[-1]))
    if cases:
        for term in correlation.summands:
            space = cases.in_space(term.space, points.reshape(-1, points.shape[-1]))
            time = cases.in_time(term.time, times.ravel()).reshape(times.shape)
            pull += term.share * space.reshape(*points.shape[:-1], 1) * time
    return np.stack([np.ones_like(pull), pull], axis=-1)


def _by_modes(
    model: TermSum, training: Training, sides: Floats, moves: _Moves, whole: bool
) -> tuple[Floats, Floats]:
    """A panel's G and its changes, each a sum over the modes."""
    grid = panel_rows(training.points, training.times)
    assert grid is not None
    first = grid[:, 0]
    once = Training(training.points[first], training.times[first], training.rows[first])
    site = np.empty(len(training.rows), np.int64)
    site[grid] = np.arange(len(grid))[:, None]
    modes = panel_modes(model, training.times[grid[0]])
    max_trace = MAX_TRACE / np.sum(modes.contrasts**2)  # each mode's trace counts so many times
    gram, changes = np.zeros((2, 2)), np.zeros((*moves.places.shape[:2], 2, 2))
    for contrast, nugget in zip(modes.contrasts.T, modes.nuggets, strict=True):
        here, there = contrast @ sides[grid], contrast[None] @ moves.sides
        if max(np.abs(here).max(), np.abs(there).max()) > 1e-9:  # half are 0 on an even calendar
            sample = _Sample(modes.field(nugget), once, here, whole, max_trace)
            gram += sample.gram
            changes += sample.changes(_Moves(site[moves.rows[:, :1]], moves.places, there))
    return gram, changes


class _Sample:
    def __init__(
        self, model: TermSum, training: Training, sides: Floats, whole: bool, max_trace: float
    ) -> None:
        self.model, self.training, self.whole, self.max_trace = model, training, whole, max_trace
        self.weights = square_root(model, training.points, training.times).solve(sides)
        self.gram = sides.T @ self.weights

    def changes(self, moves: _Moves) -> Floats:
        """(sites, options, 2, 2): the changes in G."""
        changes = np.empty((*moves.places.shape[:2], 2, 2))
        each = moves.places.shape[1] * moves.rows.shape[1]
        moves = moves._replace(sides=moves.sides - self._common(moves.rows)[:, None])
        sites = list(moves.rows)
        for tile, window in windows(self.model, self.training, sites, moves.places, self.whole):
            width = len(window.rows) + len(window.beyond)
            for some in np.array_split(
                tile, min(len(tile), 1 + len(tile) * each * width // _CHUNK)
            ):
                changes[some] = self._exchange(window, moves.take(some))
        return changes

    def _common(self, rows: Ints) -> Floats:
        """(..., 2): the part of `C W` at the rows' times that is the same at every place."""
        dates, date = np.unique(self.training.times, return_inverse=True)
        totals = np.column_stack([np.bincount(date, column) for column in self.weights.T])
        common = np.zeros(totals.shape)
        for term in self.model.terms:
            if term.space is None:
                parts = np.array_split(dates, 1 + len(dates) ** 2 // _CHUNK)
                common += term.share * np.vstack(
                    [in_time(term.time, p, dates) @ totals for p in parts]
                )
        return common[date[rows]]

    def _correlations(self, window: Window, moves: _Moves) -> tuple[Floats, Floats]:
        """Of the options' visits: their correlations with the window's rows, and the residuals."""
        (sites, options, axes), visits = moves.places.shape, moves.rows.shape[1]
        near, size = np.concatenate([window.rows, window.beyond]), len(window.rows)
        points, times, _ = self.training
        dates, date = np.unique(times[near], return_inverse=True)
        k, residual = np.zeros((sites, options, visits, size)), moves.sides.copy()
        for term in self.model.terms:
            if term.space == SAME:  # an option is a fresh site
                continue
            time = term.share * in_time(term.time, times[moves.rows].ravel(), dates)
            time = time[:, date].reshape(sites, 1, visits, -1)
            if term.space is None:
                k += time[..., :size]
                continue
            space = in_space(term.space, moves.places.reshape(-1, axes), points[near])
            space = space.reshape(sites, options, -1)
            k += space[:, :, None, :size] * time[..., :size]
            for column, weights in enumerate(self.weights[near].T):
                residual[..., column] -= space @ (time[:, 0] * weights).mT
        return k, residual

    def _exchange(self, window: Window, moves: _Moves) -> Floats:
        k, residual = self._correlations(window, moves)
        size, weights = len(window.rows), self.weights[moves.rows]
        z = blas.dtrmm(1.0, window.root, k.reshape(-1, size).T, trans_a=True).T.reshape(k.shape)

        dropped = window.root[np.searchsorted(window.rows, moves.rows)]
        block = np.linalg.inv(dropped @ dropped.mT)
        shift = block @ weights
        loss = (weights.mT @ shift)[:, None]
        u_dropped = z @ dropped.mT[:, None]
        calendars, calendar = np.unique(
            self.training.times[moves.rows], axis=0, return_inverse=True
        )
        own = np.array([self.model.matrix(np.zeros((len(each), 2)), each) for each in calendars])
        variance = (
            own[calendar.ravel(), None] - z @ z.mT + u_dropped @ block[:, None] @ u_dropped.mT
        )
        residual += u_dropped @ shift[:, None]

        if self.model.nugget > len(self.weights) / self.max_trace:  # which then bounds the trace
            return residual.mT @ np.linalg.solve(variance, residual) - loss

        spread, directions = np.linalg.eigh(variance)
        spread = np.maximum(spread, 1e-30)
        whitened = directions.mT @ residual / np.sqrt(spread)[..., None]
        columns = dropped @ window.root.T
        u = blas.dtrmm(1.0, window.root, z.reshape(-1, size).T).T.reshape(k.shape)
        u -= u_dropped @ (block @ columns)[:, None]
        added = ((1 + ((directions.mT @ u) ** 2).sum(axis=3)) / spread).sum(axis=2)
        trace = np.sum(window.root**2)
        left = trace - (block @ columns * columns).sum(axis=(1, 2))
        changes = whitened.mT @ whitened - loss
        changes[left[:, None] + added > max(self.max_trace, trace)] = np.nan
        return changes
