"""Conventional ways to spread sites over a region.

Each gives `count` flat places, which need be neither distinct nor candidates: `placing` moves each
to the nearest candidate that the rules leave free.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from designopt.mapping.grts import grts
from designopt.model.arrays import Floats, Ints, Mask


class Pool(NamedTuple):
    """The candidates from which one sample's sites are drawn, and the ground around them."""

    sites: Ints
    points: Floats  # flat
    ground: KDTree  # of all the candidates, or of an even share of them
    own: Mask  # those of the ground that are open to the sample


def _some(points: Floats, count: int, rng: Generator) -> Floats:
    """A larger sample of one draw holds the smaller ones, so sizes compare with little noise."""
    return points[rng.permutation(len(points))[:count]]


def simple_random(pool: Pool, count: int, rng: Generator) -> Floats:
    return _some(pool.points, count, rng)


def regular_grid(pool: Pool, count: int, rng: Generator) -> Floats:
    """A square grid with a random origin, spaced so that `count` nodes fall in the region.

    A node is in it if the nearest candidate of any class is. Asking only whether one of its own is
    near would favour stray cells over those of large patches.
    """
    points, tree = pool.points, pool.ground
    probes = tree.data[rng.integers(tree.n, size=64)]
    near = 0.75 * np.median(tree.query(probes, k=[min(3, tree.n)])[0])
    sides = np.ptp(points, axis=0) + near
    low, offset = points.min(axis=0) - near / 2, rng.random(2)
    spacing = max(math.sqrt(sides.prod() / count), sides.max() / count) or 1.0
    best, spare = points, math.inf
    for _ in range(12):
        cells = np.maximum(np.ceil(sides / spacing - offset), 1).astype(int)
        if cells.prod() > 200 * count + 10_000:  # scattered candidates leave a grid no region
            break
        nodes = low + np.minimum((np.indices(cells).reshape(2, -1).T + offset) * spacing, sides)
        gap, nearest = tree.query(nodes, distance_upper_bound=max(near, spacing / 8))
        met = np.unique(nearest[np.isfinite(gap)])
        inside = met[pool.own[met]]
        if 0 <= len(inside) - count < spare:
            best, spare = tree.data[inside], len(inside) - count
        if spare <= count // 50:
            break
        spacing *= math.sqrt((len(inside) + 0.5) / (count + 1)) * rng.uniform(0.99, 1.01)
    return _some(best, count, rng)


def coverage(pool: Pool, count: int, rng: Generator) -> Floats:
    """The centres of k-means clusters of the candidates.

    They start from a GRTS sample, which ends in tighter clusters than a random one. SciPy's k-means
    measures every point against every centre, which a tree makes needless.
    """
    some = _some(pool.points, max(1_000, 30 * count), rng)
    centres = some[grts(some, count, rng)]
    for _ in range(15 if count < 1_000 else 5):
        cluster = KDTree(centres).query(some)[1]
        sizes = np.bincount(cluster, minlength=count)
        for axis in (0, 1):  # an emptied cluster keeps its centre
            sums = np.bincount(cluster, some[:, axis], count)
            np.divide(sums, sizes, out=centres[:, axis], where=sizes > 0)
    return centres


def spatially_balanced(pool: Pool, count: int, rng: Generator) -> Floats:
    return pool.points[grts(pool.points, count, rng)]


def maximin(pool: Pool, count: int, rng: Generator) -> Floats:
    """Each site is the candidate farthest from those before it."""
    points = pool.points[np.argsort(pool.points[:, 0], kind="stable")]
    x, y = points.T.copy()
    start = points[rng.integers(len(points))]
    chosen = [int(np.argmax((x - start[0]) ** 2 + (y - start[1]) ** 2))]
    gap = np.full(len(points), np.inf)
    while len(chosen) < count:
        last = chosen[-1]
        reach = math.sqrt(gap[last])  # it had the widest gap, so it narrows none from further off
        near = slice(x.searchsorted(x[last] - reach), x.searchsorted(x[last] + reach, "right"))
        np.minimum(gap[near], (x[near] - x[last]) ** 2 + (y[near] - y[last]) ** 2, out=gap[near])
        chosen.append(int(gap.argmax()))
    return points[chosen]
