"""Conventional ways to spread sites over a region.

Each takes the region's candidates as flat points and gives `count` places, which need be neither
distinct nor candidates: `placing` moves each to the nearest candidate that the rules leave free.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from designopt.mapping.grts import grts
from designopt.model.arrays import Floats


def simple_random(points: Floats, count: int, rng: Generator) -> Floats:
    """A larger sample of one draw holds the smaller ones, so sizes compare with little noise."""
    return points[rng.permutation(len(points))[:count]]


def regular_grid(points: Floats, count: int, rng: Generator) -> Floats:
    """A square grid with a random origin, spaced so that `count` nodes fall in the region."""
    tree = KDTree(points)
    probes = points[rng.integers(len(points), size=64)]
    near = 0.75 * np.median(tree.query(probes, k=min(3, len(points)))[0].reshape(64, -1)[:, -1])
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
        inside = np.unique(nearest[np.isfinite(gap)])
        if 0 <= len(inside) - count < spare:
            best, spare = points[inside], len(inside) - count
        if spare <= count // 50:
            break
        spacing *= math.sqrt((len(inside) + 0.5) / (count + 1)) * rng.uniform(0.99, 1.01)
    return simple_random(best, count, rng)


def coverage(points: Floats, count: int, rng: Generator) -> Floats:
    """The centres of k-means clusters of the candidates.

    They start from a GRTS sample, which ends in tighter clusters than a random one. SciPy's k-means
    measures every point against every centre, which a tree makes needless.
    """
    some = simple_random(points, max(1_000, 30 * count), rng)
    centres = spatially_balanced(some, count, rng)
    for _ in range(15 if count < 1_000 else 5):
        cluster = KDTree(centres).query(some)[1]
        sizes = np.bincount(cluster, minlength=count)
        for axis in (0, 1):  # an emptied cluster keeps its centre
            sums = np.bincount(cluster, some[:, axis], count)
            np.divide(sums, sizes, out=centres[:, axis], where=sizes > 0)
    return centres


def spatially_balanced(points: Floats, count: int, rng: Generator) -> Floats:
    return points[grts(points, count, rng)]


def maximin(points: Floats, count: int, rng: Generator) -> Floats:
    """Each site is the candidate farthest from those before it."""
    points = points[np.argsort(points[:, 0], kind="stable")]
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
