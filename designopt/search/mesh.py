"""Sites on a triangular mesh that reaches a region's edges, as those of good designs do."""

import math

import numpy as np

from designopt.core.nearby import Grid
from designopt.model.arrays import Ints

_SNAP = 0.6  # of the spacing: a node so near the region moves to its edge
_MOST_NODES = 200_000


def mesh_sites(grid: Grid, count: int, random: np.random.Generator) -> Ints:
    """About so many distinct sites, evenly spread, in random order."""
    area = len(grid.sites)
    if 3 * count > area:
        return random.permutation(grid.sites)[:count]
    spacing = math.sqrt(area) / max(math.sqrt(count) - 1, 0.5)
    cells = _cells(grid, spacing)
    for _ in range(2):
        if abs(len(cells) - count) > 0.04 * count + 1:
            spacing *= math.sqrt(len(cells) / count)
            cells = _cells(grid, spacing)
    # Taking the next site now and then keeps two samples' meshes from falling on each other.
    beside = random.integers(2) * (cells % grid.nearest.shape[1] > 0)
    return random.permutation(np.unique(grid.sites[np.maximum(grid.first[cells] - beside, 0)]))


def _cells(grid: Grid, spacing: float) -> Ints:
    columns, rows = grid.nearest.shape
    spacing = max(spacing, math.sqrt(columns * rows / _MOST_NODES))
    lines = round((columns - 1) / (0.93 * spacing))
    halves = round(2 * (rows - 1) / spacing / 1.07)  # every other line is offset by half a step
    line, half = np.indices((lines + 1, halves + 1)).reshape(2, -1)
    on_mesh = (line + half) % 2 == 0
    column = np.rint(line[on_mesh] * (columns - 1) / max(lines, 1)).astype(np.int64)
    row = np.rint(half[on_mesh] * (rows - 1) / max(halves, 1)).astype(np.int64)
    cells = grid.nearest[column, row].astype(np.int64)
    away = np.hypot(cells // rows - column, cells % rows - row)
    return cells[away <= max(_SNAP * spacing, away.min())]
