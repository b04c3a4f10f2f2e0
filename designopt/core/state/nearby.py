"""Find a sample's candidate site near any point in constant time, however the sites lie."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from designopt.core.compiler.jit import inline, kernel
from designopt.core.state.chance import below
from designopt.model.arrays import Floats, Ints, Mask


class SiteIndex(NamedTuple):
    """Square cells of about one site each.

    An empty cell stands for the nearest full one, so a point outside the region finds a site on
    its edge, which is where good designs crowd.
    """

    west: float
    south: float
    cell: float
    nearest: NDArray[np.int32]  # columns x rows: the number of a full cell
    first: NDArray[np.int32]  # where each cell starts in `sites`
    sites: Ints


def index_sites(points: Floats, allowed: Mask) -> SiteIndex:
    sites = np.flatnonzero(allowed) if allowed.any() else np.zeros(1, np.int64)  # rules refuse it
    x, y = points[sites, 0], points[sites, 1]
    west, south = x.min(), y.min()
    width, height, count = x.max() - west, y.max() - south, len(sites)
    cell = max(math.sqrt(width * height / count), max(width, height) / count) or 1.0
    finest = cell / math.sqrt(6 + 20_000 / count)  # bounds the memory for clustered sites
    while True:
        shape = int(width / cell + 0.5) + 1, int(height / cell + 0.5) + 1
        grid = SiteIndex(
            west - cell / 2,
            south - cell / 2,
            cell,
            np.empty(shape, np.int32),
            np.zeros(shape[0] * shape[1] + 2, np.int32),
            np.empty_like(sites),
        )
        crowding = count / _fill(grid, x, y, sites)
        if crowding < 1.7 or cell <= finest:
            return grid
        cell = max(cell / math.sqrt(crowding), finest)


@inline
def _cell(grid: SiteIndex, x: float, y: float) -> tuple[int, int]:
    columns, rows = grid.nearest.shape
    column = min(max((x - grid.west) / grid.cell, 0.0), columns - 1.0)
    return int(column), int(min(max((y - grid.south) / grid.cell, 0.0), rows - 1.0))


@kernel
def _fill(grid: SiteIndex, x: Floats, y: Floats, sites: Ints) -> int:
    """Sort the sites into cells, point each cell to a full one, and count the full ones."""
    nearest, first = grid.nearest, grid.first
    columns, rows = nearest.shape
    for i in range(len(sites)):
        column, row = _cell(grid, x[i], y[i])
        first[column * rows + row + 2] += 1
    full = 0
    for cell in range(columns * rows):
        nearest[cell // rows, cell % rows] = cell if first[cell + 2] else -1
        full += first[cell + 2] > 0
        first[cell + 2] += first[cell + 1]
    for i in range(len(sites)):
        column, row = _cell(grid, x[i], y[i])
        grid.sites[first[column * rows + row + 1]] = sites[i]
        first[column * rows + row + 1] += 1

    for sweep in range(4):  # from each corner, as a distance transform does
        across, up = 1 - 2 * (sweep & 1), 1 - 2 * (sweep in (1, 2))
        for column in range(
            0 if across > 0 else columns - 1, columns if across > 0 else -1, across
        ):
            for row in range(0 if up > 0 else rows - 1, rows if up > 0 else -1, up):
                if nearest[column, row] == column * rows + row:
                    continue
                least = math.inf
                for i, j in (column, row), (column - across, row), (column, row - up):
                    if 0 <= i < columns and 0 <= j < rows and nearest[i, j] >= 0:
                        dx, dy = nearest[i, j] // rows - column, nearest[i, j] % rows - row
                        if dx * dx + dy * dy < least:
                            least, nearest[column, row] = dx * dx + dy * dy, nearest[i, j]
    return full


@inline
def site_near(grid: SiteIndex, chance: Any, x: float, y: float) -> int:
    column, row = _cell(grid, x, y)
    cell = grid.nearest[column, row]
    start = grid.first[cell]
    return grid.sites[start + below(chance, grid.first[cell + 1] - start)]
