"""Conventional ways to spread sites over a region.

Each takes the region's candidates as flat points and gives `count` places, which need be neither
distinct nor candidates: `placing` moves each to the nearest candidate that the rules leave free.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from designopt.model.arrays import Floats, Ints

Pattern = Callable[[Floats, int, Generator], Floats]


def simple_random(points: Floats, count: int, rng: Generator) -> Floats:
    """A larger sample of one draw holds the smaller ones, so sizes compare with little noise."""
    return points[rng.permutation(len(points))[:count]]


def stratified_random(points: Floats, count: int, rng: Generator) -> Floats:
    """One random site in each of `count` compact blocks that hold equally many candidates."""
    return points[[rng.choice(block) for block in _blocks(points, count)]]


def _blocks(points: Floats, count: int) -> list[Ints]:
    """Strips across the longer side, each cut into near-square blocks."""
    sides = np.ptp(points, axis=0)
    long = int(sides.argmax())
    slender = sides[long] / sides[1 - long] if sides[1 - long] else count
    strips = int(np.clip(round(math.sqrt(count * slender)), 1, count))
    order = np.argsort(points[:, long], kind="stable")
    cuts = np.arange(count + 1) * len(points) // count
    firsts = np.arange(strips + 1) * count // strips
    for start, stop in zip(cuts[firsts[:-1]], cuts[firsts[1:]], strict=True):
        strip = order[start:stop]
        order[start:stop] = strip[np.argsort(points[strip, 1 - long], kind="stable")]
    return np.split(order, cuts[1:-1])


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

    SciPy's k-means measures every point against every centre, which a tree makes needless.
    """
    some = simple_random(points, max(1_000, 12 * count), rng)
    centres = stratified_random(some, count, rng)
    for _ in range(15 if count < 1_000 else 5):
        cluster = KDTree(centres).query(some)[1]
        sizes = np.bincount(cluster, minlength=count)
        for axis in (0, 1):  # an emptied cluster keeps its centre
            sums = np.bincount(cluster, some[:, axis], count)
            np.divide(sums, sizes, out=centres[:, axis], where=sizes > 0)
    return centres


def spatially_balanced(points: Floats, count: int, rng: Generator) -> Floats:
    """Generalised random-tessellation stratified (GRTS) sampling.

    A systematic sample along a quadtree, in which every cell's quarters come in random order.
    """
    levels = min(math.ceil(math.log(count, 4)) + 3, 9)
    unit = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1.0)
    column, row = np.minimum(unit * 2**levels, 2**levels - 1).astype(np.int64).T
    address = np.zeros(len(points), np.int64)
    for level in range(levels):
        shift = levels - 1 - level
        quarter = 2 * (column >> shift & 1) + (row >> shift & 1)
        shuffles = rng.random((4**level, 4)).argsort(axis=1)
        address = 4 * address + shuffles[address, quarter]
    line = np.argsort(address + rng.random(len(points)))
    return points[line[((np.arange(count) + rng.random()) * len(points) / count).astype(int)]]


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


def latin_hypercube(points: Floats, count: int, rng: Generator) -> Floats:
    """One site in each of `count` equally likely bands of x, and in each such band of y.

    The bands are paired as the ranks of a random sample are, so the sites follow a bent region.
    """
    ranks = simple_random(points, count, rng) + 1e-9 * np.ptp(points) * rng.random((count, 2))
    shares = (ranks.argsort(axis=0).argsort(axis=0) + rng.random((count, 2))) / count
    return np.take_along_axis(np.sort(points, axis=0), (shares * len(points)).astype(int), axis=0)


PATTERNS: dict[str, Pattern] = {
    "simple random": simple_random,
    "stratified random": stratified_random,
    "regular grid": regular_grid,
    "k-means coverage": coverage,
    "spatially balanced": spatially_balanced,
    "maximin": maximin,
    "Latin hypercube": latin_hypercube,
}
