"""Sites on a triangular mesh, as those of good designs nearly are."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from designopt.core.state.nearby import SiteIndex
from designopt.model.arrays import Floats, Ints
from designopt.search.traits import Traits

_ROW_HEIGHT = (3 / 4) ** 0.25  # of a triangular mesh, in steps of a square one as dense
_PHASE_STEPS = 0.7548777, 0.5698403  # Roberts's R2 sequence: no near nodes get near phases
_MOST_NODES = 200_000


class Mesh(NamedTuple):
    sites: Ints
    phases: Floats  # from 0 to 1, and unlike those of the neighbours


def lay_mesh(traits: Traits, sample: int, count: int, random: np.random.Generator) -> Mesh:
    """About so many sites, in random order. For cases elsewhere, the mesh reaches the edges."""
    grids, inset = traits.ground.grids, traits.problem.here
    grid = grids[sample]
    if 3 * count > len(grid.sites):  # no room for a mesh
        sites = random.permutation(grid.sites)[:count]
        return Mesh(sites, random.random(len(sites)))
    # Samples on the same ground step aside, so that their meshes do not fall on each other.
    aside = sum(other is grid for other in grids.items[:sample])
    spacing = math.sqrt(len(grid.sites)) / max(math.sqrt(count) - (not inset), 0.5)
    spacing = max(spacing, math.sqrt(grid.nearest.size / _MOST_NODES))
    mesh = _mesh(grid, spacing, inset, aside)
    spacing *= math.sqrt(len(mesh.sites) / count)
    # Each node too many or too few leaves a flaw, which a large design has no time to anneal out.
    for more in itertools.product((0, 1, -1), repeat=2):
        if abs(len(mesh.sites) - count) > 0.005 * count + 2:
            other = _mesh(grid, spacing, inset, aside, more)
            mesh = min(mesh, other, key=lambda each: abs(len(each.sites) - count))
    order = random.permutation(len(mesh.sites))
    return Mesh(mesh.sites[order], (mesh.phases[order] + random.random()) % 1)


def _mesh(
    grid: SiteIndex, spacing: float, inset: bool, aside: int, more: tuple[int, ...] = (0, 0)
) -> Mesh:
    """The nodes in or near the region, with `more` lines and half steps than the spacing gives."""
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
    sites = grid.sites[np.maximum(grid.first[cells] - np.minimum(aside, cells % rows), 0)]
    phases = np.column_stack([line, (half - line) // 2]) @ _PHASE_STEPS % 1
    return Mesh(sites[near], phases[near])


def _along(cells: int, count: int, inset: bool) -> Ints:
    """So many evenly spaced cells of a side."""
    if inset:
        return ((np.arange(count) + 0.5) * cells / count).astype(np.int64)
    return np.rint(np.linspace(0, cells - 1, count)).astype(np.int64)
