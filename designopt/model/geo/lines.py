"""Exact distances from many points to many line segments, in two dimensions or three."""

from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask

_PIECES = 20_000  # about how many pieces long segments are cut into
_BLOCK = 1 << 18  # point-piece pairs weighed at once


class Feet(NamedTuple):
    """The nearest point on any segment, for each of some points."""

    segment: Ints
    share: Floats  # of the way from the segment's start to its end
    distance: Floats


def nearest_point(points: Floats, others: Floats, within: float) -> tuple[Floats, Ints]:
    """Each point's distance to the nearest of `others` and which it is; infinite past `within`."""
    from scipy.spatial import KDTree

    tree = KDTree(others, balanced_tree=False, compact_nodes=False)
    return tree.query(points, distance_upper_bound=within * (1 + 1e-9) + 1e-100, workers=-1)


class Segments:
    """Straight segments, found through a tree of the ends of their short pieces."""

    def __init__(self, starts: Floats, ends: Floats) -> None:
        from scipy.spatial import KDTree

        self._starts, self._spans = starts, ends - starts
        lengths = np.linalg.norm(self._spans, axis=1)
        piece = lengths.sum() / _PIECES
        cuts = np.maximum(np.ceil(lengths / (piece or 1)), 1).astype(np.int64)
        self._owner = np.repeat(np.arange(len(starts)), cuts + 1)
        step = np.arange(len(self._owner)) - np.searchsorted(self._owner, self._owner)
        shares = (step / cuts[self._owner])[:, None]
        self._tree = KDTree(starts[self._owner] + shares * self._spans[self._owner], leafsize=32)
        # The nearest segment, at distance d, has a tree point within hypot(d, slack).
        self._slack = (lengths / cuts).max() / 2

    def within(self, points: Floats, distance: float) -> Mask:
        """Which points lie at most `distance` from a segment."""
        distance = distance * (1 + 1e-9) + 1e-100
        bound = np.hypot(distance, self._slack) * (1 + 1e-9)
        gap = self._tree.query(points, distance_upper_bound=bound, workers=-1)[0]
        close, unsure = gap <= distance, (gap > distance) & (gap < np.inf)
        close[unsure] = self.nearest(points[unsure]).distance <= distance
        return close

    def nearest(self, points: Floats) -> Feet:
        feet = Feet(np.zeros(len(points), np.int64), np.zeros(len(points)), np.zeros(len(points)))
        unsure, count = np.arange(len(points)), 3
        while len(unsure):
            count = min(count, self._tree.n)
            blocks = np.array_split(unsure, len(unsure) * count // _BLOCK + 1)
            unsure = np.concatenate([self._settle(points, rows, count, feet) for rows in blocks])
            count *= 3
        return feet

    def _settle(self, points: Floats, rows: Ints, count: int, feet: Feet) -> Ints:
        """Fill in the best of `count` neighbours, and return the rows that may have a better."""
        gaps, neighbours = self._tree.query(
            points[rows], count, workers=-1 if len(rows) > 999 else 1
        )
        segments = self._owner[neighbours]
        offsets, spans = points[rows, None] - self._starts[segments], self._spans[segments]
        squares = np.maximum(np.einsum("ijk,ijk->ij", spans, spans), 1e-300)
        shares = np.clip(np.einsum("ijk,ijk->ij", offsets, spans) / squares, 0, 1)
        offsets -= shares[:, :, None] * spans
        misses = np.einsum("ijk,ijk->ij", offsets, offsets)
        best = np.arange(len(rows)), misses.argmin(axis=1)
        feet.segment[rows], feet.share[rows] = segments[best], shares[best]
        feet.distance[rows] = np.sqrt(misses[best])
        settled = gaps[:, -1] ** 2 >= misses[best] + self._slack**2
        return rows[~settled & (count < self._tree.n)]
