"""The parts of a sample that are solved again when one of its sites moves."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.spatial import KDTree

from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import TermSum
from designopt.model.problem import Training

WHOLE = 2_000  # up to this many observations, the window is the whole sample
_TILE = 60  # observations whose sites share a window
_WINDOW = 6  # its size over theirs
_NEGLIGIBLE = 1e-6  # a correlation


class Window(NamedTuple):
    rows: Ints  # those solved for, rising
    beyond: Ints  # the others within reach
    root: Floats  # R, with K = R R'; K itself would lose the small variances to rounding


def windows(
    model: TermSum, training: Training, sites: list[Ints], places: Floats, whole: bool
) -> Iterator[tuple[Ints, Window]]:
    """Compact groups of the sites, each with its window. `places` are where they may move to."""

    def window(rows: Ints, beyond: Ints) -> Window:
        matrix = model.matrix(training.points[rows], training.times[rows])
        return Window(rows, beyond, lapack.dtrtri(cholesky(matrix, check_finite=False))[0])

    everything = np.arange(len(training.rows))
    if whole:
        yield np.arange(len(sites)), window(everything, everything[:0])
        return
    factors = [term.space for term in model.terms if term.space]
    reach = max((factor.reach(_NEGLIGIBLE) for factor in factors), default=0.0)
    homes = training.points[[rows[0] for rows in sites]]
    visits = max(map(len, sites))
    for tile in _tiles(homes, np.arange(len(sites)), max(_TILE // visits, 1)):
        tree = KDTree(homes[tile])
        gap = tree.query(training.points)[0]
        size = max(min(_WINDOW * max(_TILE, 2 * visits), WHOLE), np.sum(gap == 0))
        nearest = np.argsort(gap)
        within = np.sum(gap <= tree.query(places[tile])[0].max() + reach)
        yield tile, window(np.sort(nearest[:size]), nearest[size:within])


def _tiles(points: Floats, members: Ints, size: int) -> Iterator[Ints]:
    """Compact groups of at most `size` points, by halving along the longer side."""
    if len(members) <= size:
        yield members
        return
    order = members[np.argsort(points[members, np.ptp(points[members], axis=0).argmax()])]
    for half in np.array_split(order, 2):
        yield from _tiles(points, half, size)
