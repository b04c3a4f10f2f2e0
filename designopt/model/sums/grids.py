"""The regular grid that points lie on: of any cell shape and rotation, however sparsely filled."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats, Mask
from designopt.model.sums.blocks import blocks

MAX_CELLS = 2**28  # in a grid's box

_NEIGHBOURS, _PROBES = 12, 256
_MAX_PARTS = 20_000  # into which one stray point may divide a cell
_ASTRAY = 1e-3  # of a cell: a point this far from a node calls for a finer grid
_ROUNDING = 2e-14  # of the largest coordinate: a file with 15 digits is still on its grid


@dataclass(frozen=True, eq=False)
class Grid:
    """Nodes at `origin + whole numbers @ steps`, and the box of them that holds some points."""

    origin: Floats
    steps: Floats
    tolerance: float
    sides: tuple[int, ...]
    cells: NDArray[np.int32]  # each point's place in the flattened box

    def nodes(self, points: Floats) -> tuple[NDArray[np.int32], Mask]:
        """(axes, points): each point's nearest node. Also, whether the point lies on it."""
        return _nodes(points, self.origin, self.steps, self.tolerance)


def find_grid(points: Floats) -> Grid | None:
    """The coarsest grid through points on a line or in a plane, if there is one."""
    count, dimensions = points.shape
    if dimensions > 2 or count < 2:
        return None
    origin = points[count // 2]
    gaps = sum((axis - centre) ** 2 for axis, centre in zip(points.T, origin, strict=True))
    near = np.flatnonzero(gaps <= np.partition(gaps, rank := min(_NEIGHBOURS, count - 1))[rank])
    probes = points[np.r_[near, np.argmax(gaps), 0 : count : count // _PROBES + 1]] - origin
    extent = math.sqrt(np.max(gaps))
    tolerance = _ROUNDING * (np.abs(origin).max() + extent)
    for _ in range(8):
        if not extent or (steps := _steps(probes, extent)) is None:
            return None
        nodes, on_grid = _nodes(points, origin, steps, tolerance)
        if on_grid.all():
            low = nodes.min(axis=1)
            sides = tuple((nodes.max(axis=1) - low + 1).tolist())
            if math.prod(sides) > MAX_CELLS:
                return None
            nodes -= low[:, None]
            cells = nodes[0] * sides[1] + nodes[1] if dimensions == 2 else nodes[0]
            return Grid(origin + low @ steps, steps, 2 * tolerance, sides, cells)
        strays = points[np.flatnonzero(~on_grid)[:_PROBES]] - origin
        if _misses(strays, steps).max() < _ASTRAY:
            return None
        probes = np.vstack([probes, strays])
    return None


def _steps(offsets: Floats, extent: float) -> Floats | None:
    """The shortest steps that reach all the offsets: the two nearest, made finer at need."""
    lengths = np.linalg.norm(offsets, axis=1)
    offsets = offsets[np.argsort(lengths)][np.count_nonzero(lengths == 0) :]
    steps = offsets[:1]
    if offsets.shape[1] == 2:
        across = np.array([-steps[0, 1], steps[0, 0]])
        aside = np.abs(offsets @ across) > _ASTRAY * (across @ across)
        steps = _reduced(steps[0], offsets[aside.argmax()] if aside.any() else across)
    while extent < np.linalg.norm(steps[0]) * MAX_CELLS ** (1 / len(steps)) * 64:
        places = offsets @ np.linalg.inv(steps)
        nodes = np.rint(places)
        astray = np.abs(places - nodes).max(axis=1) > _ASTRAY
        if not astray.any():  # a step is known far better from distant nodes than from near ones
            return steps + np.linalg.lstsq(nodes, offsets - nodes @ steps)[0]
        if (finer := _finer(steps, places[astray.argmax()] % 1)) is None:
            break
        steps = finer
    return None


def _finer(steps: Floats, place: Floats) -> Floats | None:
    """The steps of a grid that also has a node at this place in a cell, if it is a fraction."""
    multiples = place[:, None] * np.arange(1, _MAX_PARTS)
    whole = np.abs(multiples - np.rint(multiples)).max(axis=0) < _ASTRAY / 10
    if not whole.any():
        return None
    parts = int(whole.argmax()) + 1
    if len(steps) == 1:
        return steps / parts
    # Hermite's normal form, in whole numbers so that rounding cannot build up.
    a, b = (round(each * parts) for each in place)
    common = math.gcd(a, parts)
    times = pow(a // common, -1, parts // common)
    form = [[common, times * b % parts], [0, math.gcd(parts, b * parts // common)]]
    return _reduced(*(form @ steps / parts))


def _reduced(one: Floats, other: Floats) -> Floats:
    """The two shortest steps of the grid that these two span, by Lagrange's reduction."""
    while True:
        other = other - np.rint(one @ other / (one @ one)) * one
        if other @ other >= one @ one:
            return np.array([one, other])
        one, other = other, one


def _misses(offsets: Floats, steps: Floats) -> Floats:
    places = offsets @ np.linalg.inv(steps)
    return np.abs(places - np.rint(places))


def _nodes(
    points: Floats, origin: Floats, steps: Floats, tolerance: float
) -> tuple[NDArray[np.int32], Mask]:
    nodes, on_grid = np.empty(points.shape[::-1], np.int32), np.empty(len(points), bool)
    inverse = np.linalg.inv(steps.T)
    for block in blocks(len(points), 4):
        offsets = np.subtract(points[block].T, origin[:, None], order="C")
        nearest = np.rint(inverse @ offsets).clip(-MAX_CELLS, MAX_CELLS)
        offsets -= steps.T @ nearest
        nodes[:, block], on_grid[block] = nearest, np.abs(offsets).max(axis=0) <= tolerance
    return nodes, on_grid
