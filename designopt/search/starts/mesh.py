"""Sites on a triangular mesh, as those of good designs nearly are."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.state.nearby import SiteIndex
from designopt.model.arrays import Floats, Ints
from designopt.search.traits import Traits

_ROW_HEIGHT = (3 / 4) ** 0.25  # of a triangular mesh, in steps of a square one as dense
_MOST_NODES = 200_000


class Mesh(NamedTuple):
    """Node (a, b) lies at `a * steps[0] + b * steps[1]`."""

    sites: Ints
    nodes: Ints  # x 2
    steps: Floats  # 2 x 2


def lay_mesh(
    traits: Traits, sample: int, count: int, random: np.random.Generator, taken: ArrayLike = ()
) -> Mesh:
    """About so many sites, in random order. For cases elsewhere, the mesh reaches the edges."""
    grid, inset = traits.ground.grids[sample], traits.problem.here
    if 3 * count > len(grid.sites):  # no room for a mesh
        sites = random.permutation(grid.sites)[:count]
        return Mesh(sites, random.integers(1000, size=(len(sites), 2)), np.eye(2) * grid.cell)
    spacing = math.sqrt(len(grid.sites)) / max(math.sqrt(count) - (not inset), 0.5)
    spacing = max(spacing, math.sqrt(grid.nearest.size / _MOST_NODES))
    mesh = _mesh(grid, spacing, inset)
    spacing *= math.sqrt(len(mesh.sites) / count)
    # Each node too many or too few leaves a flaw, which a large design has no time to anneal out.
    for more in itertools.product((0, 1, -1), repeat=2):
        if abs(len(mesh.sites) - count) > 0.005 * count + 2:
            other = _mesh(grid, spacing, inset, more)
            mesh = min(mesh, other, key=lambda each: abs(len(each.sites) - count))
    order = random.permutation(len(mesh.sites))
    at = grid.first[mesh.sites[order]].astype(np.int64)
    way = np.where(mesh.sites[order] % grid.nearest.shape[1] > 0, -1, 1)
    for _ in range(min(traits.samples - 1, 4)):  # step aside, along the line
        at = np.clip(at + way * np.isin(grid.sites[at], taken), 0, len(grid.sites) - 1)
    return Mesh(grid.sites[at], mesh.nodes[order], mesh.steps)


def _mesh(grid: SiteIndex, spacing: float, inset: bool, more: tuple[int, ...] = (0, 0)) -> Mesh:
    """With cells for sites, and with `more` lines and half steps than the spacing gives."""
    columns, rows = grid.nearest.shape
    lines = max(round(columns / spacing / _ROW_HEIGHT) + more[0] + (not inset), 1)
    # Every other line is offset by half a step.
    halves = max(round(2 * rows / spacing * _ROW_HEIGHT) + more[1] + (not inset), 1)
    line, half = np.indices((lines, halves)).reshape(2, -1)
    line, half = (each[(line + half) % 2 == 0] for each in (line, half))
    column, row = _along(columns, lines, inset)[line], _along(rows, halves, inset)[half]
    cells = grid.nearest[column, row].astype(np.int64)
    away = np.hypot(cells // rows - column, cells % rows - row)
    near = away <= max((0.15 if inset else 0.6) * spacing, away.min())
    across, up = columns / max(lines - (not inset), 1), rows / max(halves - (not inset), 1)
    nodes, steps = np.column_stack([line, (half - line) // 2]), [[across, up], [0, 2 * up]]
    return Mesh(cells[near], nodes[near], grid.cell * np.array(steps))


def _along(cells: int, count: int, inset: bool) -> Ints:
    """So many evenly spaced cells of a side."""
    if inset:
        return ((np.arange(count) + 0.5) * cells / count).astype(np.int64)
    return np.rint(np.linspace(0, cells - 1, count)).astype(np.int64)
