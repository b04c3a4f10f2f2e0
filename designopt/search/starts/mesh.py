"""Sites on a triangular mesh, as those of good designs nearly are."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from designopt.core.state.nearby import SiteIndex
from designopt.model.arrays import Floats, Ints

_ROW_HEIGHT = (3 / 4) ** 0.25  # of a triangular mesh, in steps of a square one as dense
_PHASE_STEPS = 0.7548777, 0.5698403  # Roberts's R2 sequence: no near nodes get near phases
_MOST_NODES = 200_000


class Mesh(NamedTuple):
    sites: Ints
    phases: Floats  # from 0 to 1, and unlike those of the neighbours


def lay_mesh(grid: SiteIndex, count: int, inset: bool, random: np.random.Generator) -> Mesh:
    """About so many sites, in random order. Without `inset`, the mesh reaches the edges."""
    if 3 * count > len(grid.sites):
        sites = random.permutation(grid.sites)[:count]
        return Mesh(sites, random.random(len(sites)))
    spacing = math.sqrt(len(grid.sites)) / max(math.sqrt(count) - (not inset), 0.5)
    spacing = max(spacing, math.sqrt(grid.nearest.size / _MOST_NODES))
    cells, nodes = _nodes(grid, spacing, inset)
    spacing *= math.sqrt(len(cells) / count)
    # Each node too many or too few leaves a flaw, which a large design has no time to anneal out.
    for more in itertools.product((0, 1, -1), repeat=2):
        if abs(len(cells) - count) > 0.005 * count + 2:
            other = _nodes(grid, spacing, inset, *more)
            cells, nodes = min((cells, nodes), other, key=lambda mesh: abs(len(mesh[0]) - count))
    order = random.permutation(len(cells))
    phases = (nodes[order] @ _PHASE_STEPS + random.random()) % 1
    return Mesh(grid.sites[grid.first[cells[order]]], phases)


def _nodes(
    grid: SiteIndex, spacing: float, inset: bool, more_lines: int = 0, more_halves: int = 0
) -> tuple[Ints, Ints]:
    """The cell of each node in or near the region, and its place in the mesh."""
    columns, rows = grid.nearest.shape
    lines = max(round(columns / spacing / _ROW_HEIGHT) + more_lines + (not inset), 1)
    # Every other line is offset by half a step.
    halves = max(round(2 * rows / spacing * _ROW_HEIGHT) + more_halves + (not inset), 1)
    line, half = np.indices((lines, halves)).reshape(2, -1)
    line, half = (each[(line + half) % 2 == 0] for each in (line, half))
    column, row = _along(columns, lines, inset)[line], _along(rows, halves, inset)[half]
    cells = grid.nearest[column, row].astype(np.int64)
    away = np.hypot(cells // rows - column, cells % rows - row)
    near = away <= max((0.15 if inset else 0.6) * spacing, away.min())
    return cells[near], np.column_stack([line, (half - line) // 2])[near]


def _along(cells: int, count: int, inset: bool) -> Ints:
    """So many evenly spaced cells of a side."""
    if inset:
        return ((np.arange(count) + 0.5) * cells / count).astype(np.int64)
    return np.rint(np.linspace(0, cells - 1, count)).astype(np.int64)
