"""What moving a whole site, with all its visits, does to a sample's effective size.

With K = C^-1 and w = K 1, dropping the rows S loses w_S' K_SS^-1 w_S, and adding observations
gains r' V^-1 r, for their residuals r and their variance V given the rest. A large sample is
solved in windows that keep the weights outside frozen, which can only understate the new size.
A complete panel is solved mode by mode, as if each site were visited once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cholesky, lapack
from scipy.spatial import KDTree

from designopt.assess.linalg.information import factorise
from designopt.assess.linalg.panel import panel_modes
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation
from designopt.model.limits import MAX_TRACE
from designopt.model.problem import Training

WHOLE = 2_000  # up to this many observations, the window is the whole sample
_TILE = 60  # observations whose sites share a window
_WINDOW = 6  # its size over theirs
_NEGLIGIBLE = 1e-6  # a correlation
_CHUNK = 2_000_000  # correlations held at once


class _Window(NamedTuple):
    rows: Ints  # those solved for, rising
    beyond: Ints  # the others within reach
    root: Floats  # R, with K = R R'; K itself would lose the small variances to rounding


def is_panel(training: Training, sites: list[Ints]) -> bool:
    """Whether every place is observed once at each of several times, and `sites` move whole."""
    times, when = np.unique(training.times, return_inverse=True)
    places, where = np.unique(training.points, axis=0, return_inverse=True)
    filled = len(np.unique(where.ravel() * len(times) + when))
    complete = len(when) == filled == len(places) * len(times)
    return complete and all(len(rows) == len(times) > 1 for rows in sites)


def size_changes(
    correlation: Correlation, training: Training, sites: list[Ints], places: Floats
) -> Floats:
    """The change in c when each site (its rows of `training`) moves to each of its `places`.

    `places` is (sites, options, axes). A move that rounding would decide gives minus infinity.
    """
    whole = len(training.rows) <= WHOLE
    if not is_panel(training, sites):
        return _changes(correlation, training, sites, places, whole, MAX_TRACE)
    first = np.flatnonzero(training.times == training.times[0])
    once = Training(training.points[first], training.times[first], training.rows[first])
    single = [first.searchsorted(rows[training.times[rows] == once.times[0]]) for rows in sites]
    modes = panel_modes(correlation, np.unique(training.times))
    max_trace = MAX_TRACE / np.sum(modes.contrasts**2)  # each mode's trace counts so many times
    nuggets, mode = np.unique(modes.nuggets.round(14), return_inverse=True)
    weights = np.bincount(mode, modes.weights)
    changes = np.zeros(places.shape[:2])
    for at in np.flatnonzero(weights > 1e-16 * weights.sum()):
        spatial = Correlation(correlation.space, nugget=nuggets[at])
        changes += weights[at] * _changes(spatial, once, single, places, whole, max_trace)
    return changes


def _changes(
    correlation: Correlation,
    training: Training,
    sites: list[Ints],
    places: Floats,
    whole: bool,
    max_trace: float,
) -> Floats:
    information = factorise(correlation, training.points, training.times)[1]
    weights = information.weights * information.size
    changes = np.empty(places.shape[:2])
    visits = np.array([len(rows) for rows in sites])
    for tile, window in _windows(correlation, training, sites, places, whole):
        width = len(window.rows) + len(window.beyond)
        for count in np.unique(visits[tile]):
            alike = tile[visits[tile] == count]
            pieces = min(len(alike), 1 + len(alike) * places.shape[1] * count * width // _CHUNK)
            for some in np.array_split(alike, pieces):
                rows = np.array([sites[site] for site in some])
                changes[some] = _exchange(
                    correlation, training, weights, window, rows, places[some], max_trace
                )
    return changes


def _windows(
    correlation: Correlation, training: Training, sites: list[Ints], places: Floats, whole: bool
) -> Iterator[tuple[Ints, _Window]]:
    def window(rows: Ints, beyond: Ints) -> _Window:
        matrix = correlation.matrix(training.points[rows], training.times[rows])
        return _Window(rows, beyond, lapack.dtrtri(cholesky(matrix, check_finite=False))[0])

    everything = np.arange(len(training.rows))
    if whole:
        yield np.arange(len(sites)), window(everything, everything[:0])
        return
    stretch = correlation.space.stretch
    points = stretch(training.points)
    homes = points[[rows[0] for rows in sites]]
    visits = max(map(len, sites))
    for tile in _tiles(homes, np.arange(len(sites)), max(_TILE // visits, 1)):
        gap = KDTree(homes[tile]).query(points)[0]
        size = max(min(_WINDOW * max(_TILE, 2 * visits), WHOLE), np.sum(gap == 0))
        nearest = np.argsort(gap)
        options = stretch(places[tile].reshape(-1, places.shape[2]))
        reach = KDTree(homes[tile]).query(options)[0].max() + correlation.space.reach(_NEGLIGIBLE)
        yield tile, window(np.sort(nearest[:size]), nearest[size : np.sum(gap <= reach)])


def _tiles(points: Floats, members: Ints, size: int) -> Iterator[Ints]:
    """Compact groups of at most `size` points, by halving along the longer side."""
    if len(members) <= size:
        yield members
        return
    order = members[np.argsort(points[members, np.ptp(points[members], axis=0).argmax()])]
    for half in np.array_split(order, 2):
        yield from _tiles(points, half, size)


def _exchange(
    correlation: Correlation,
    training: Training,
    weights: Floats,
    window: _Window,
    rows: Ints,
    places: Floats,
    max_trace: float,
) -> Floats:
    """`size_changes` for sites with equally many visits: `rows` is (sites, visits)."""
    (sites, options, axes), visits = places.shape, rows.shape[1]
    near, size = np.concatenate([window.rows, window.beyond]), len(window.rows)
    times = training.times[rows]
    # An option is a fresh site, so it shares no site effect and its correlations separate.
    in_space = correlation.in_space(places.reshape(-1, axes), training.points[near])
    in_space = in_space.reshape(sites, options, -1)
    in_time = correlation.sill * correlation.in_time(times.ravel(), training.times[near])
    in_time = in_time.reshape(sites, visits, -1)
    residual = 1 - in_space @ (in_time * weights[near]).mT
    k = in_space[:, :, None, :size] * in_time[:, None, :, :size]
    z = blas.dtrmm(1.0, window.root, k.reshape(-1, size).T, trans_a=True).T.reshape(k.shape)

    dropped = window.root[np.searchsorted(window.rows, rows)]
    block = np.linalg.inv(dropped @ dropped.mT)
    shift = block @ weights[rows][:, :, None]
    loss = (weights[rows] * shift[:, :, 0]).sum(axis=1)
    u_dropped = z @ dropped.mT[:, None]
    own = np.array([correlation.matrix(np.zeros((visits, 2)), each) for each in times])
    variance = own[:, None] - z @ z.mT + u_dropped @ block[:, None] @ u_dropped.mT
    residual += (u_dropped @ shift[:, None])[..., 0]

    if correlation.nugget > len(training.rows) / max_trace:  # then the nugget bounds the trace
        solved = np.linalg.solve(variance, residual[..., None])[..., 0]
        return (residual * solved).sum(axis=2) - loss[:, None]

    spread, directions = np.linalg.eigh(variance)
    spread = np.maximum(spread, 1e-30)
    gain = ((residual[..., None, :] @ directions)[..., 0, :] ** 2 / spread).sum(axis=2)
    columns = dropped @ window.root.T
    u = blas.dtrmm(1.0, window.root, z.reshape(-1, size).T).T.reshape(k.shape)
    u -= u_dropped @ (block @ columns)[:, None]
    added = ((1 + ((directions.mT @ u) ** 2).sum(axis=3)) / spread).sum(axis=2)
    trace = np.sum(window.root**2)
    left = trace - (block @ columns * columns).sum(axis=(1, 2))
    return np.where(left[:, None] + added > max(max_trace, trace), -np.inf, gain - loss[:, None])
