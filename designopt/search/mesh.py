"""Sites on a triangular mesh that reaches a region's edges, as those of good designs do."""

import math
from typing import NamedTuple

import numpy as np

from designopt.core.nearby import Grid
from designopt.model.arrays import Floats, Ints

_SNAP = 0.6  # of the spacing: a node so near the region moves to its edge
_MOST_NODES = 200_000


class Mesh(NamedTuple):
    """Node (a, b) lies at `a * steps[0] + b * steps[1]`, in cells of the grid."""

    cells: Ints
    nodes: Ints  # x 2
    steps: Floats  # 2 x 2

    def sites(self, grid: Grid, random: np.random.Generator) -> Ints:
        # Taking the next site now and then keeps two samples' meshes from falling on each other.
        beside = random.integers(2) * (self.cells % grid.nearest.shape[1] > 0)
        return grid.sites[np.maximum(grid.first[self.cells] - beside, 0)]


def has_room_for_mesh(grid: Grid, count: int) -> bool:
    return 3 * count <= len(grid.sites)


def mesh_sites(grid: Grid, count: int, random: np.random.Generator) -> Ints:
    """About so many distinct sites, evenly spread, in random order."""
    if not has_room_for_mesh(grid, count):
        return random.permutation(grid.sites)[:count]
    return random.permutation(np.unique(lay_mesh(grid, count).sites(grid, random)))


def lay_mesh(grid: Grid, count: int) -> Mesh:
    """A mesh of about so many nodes."""
    spacing = math.sqrt(len(grid.sites)) / max(math.sqrt(count) - 1, 0.5)
    mesh = _mesh(grid, spacing)
    for _ in range(2):
        if abs(len(mesh.cells) - count) > 0.04 * count + 1:
            spacing *= math.sqrt(len(mesh.cells) / count)
            mesh = _mesh(grid, spacing)
    return mesh


def _mesh(grid: Grid, spacing: float) -> Mesh:
    columns, rows = grid.nearest.shape
    spacing = max(spacing, math.sqrt(columns * rows / _MOST_NODES))
    lines = round((columns - 1) / (0.93 * spacing))
    halves = round(2 * (rows - 1) / spacing / 1.07)  # every other line is offset by half a step
    across, up = (columns - 1) / max(lines, 1), (rows - 1) / max(halves, 1)
    line, half = np.indices((lines + 1, halves + 1)).reshape(2, -1)
    line, half = (each[(line + half) % 2 == 0] for each in (line, half))
    column, row = np.rint([line * across, half * up]).astype(np.int64)
    cells = grid.nearest[column, row].astype(np.int64)
    away = np.hypot(cells // rows - column, cells % rows - row)
    near = away <= max(_SNAP * spacing, away.min())
    nodes = np.column_stack([line, (half - line) // 2])
    return Mesh(cells[near], nodes[near], np.array([[across, up], [0, 2 * up]]))
