"""A factor's mean over a set of points, by the quickest way that is exact."""

import hashlib
import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import SAME, Factor
from designopt.model.sums.convolution import Torus
from designopt.model.sums.grids import Grid, find_grid
from designopt.model.sums.kernels import kernel_of, reach_of, scaled
from designopt.model.sums.matching import match
from designopt.model.sums.memory import Memory
from designopt.model.sums.multilevel import sum_multilevel
from designopt.model.sums.pairs import sum_pairs

MAX_EXACT = 20_000  # points on no grid that are summed pair by pair
MAX_TORUS = 2**27  # cells; each takes 8 bytes at most

_PAIRS_A_CELL = 4  # pairs that take as long as one cell of a torus
_FEW_PAIRS = 20_000  # quicker to sum than to look for a grid

# Keyed by the points' content, so that variants of a problem and classes on one ground share it.
_MEMORY = Memory(300 * 2**20)


class Cloud:
    """Places, or times as a column."""

    def __init__(self, points: Floats) -> None:
        self.points = np.ascontiguousarray(points, float)

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def _key(self) -> tuple[bytes, tuple[int, ...]]:
        return hashlib.sha1(self.points.data, usedforsecurity=False).digest(), self.points.shape

    @property
    def grid(self) -> Grid | None:
        if (grid := _MEMORY.get(self._key, False)) is False:
            grid = find_grid(self.points)
            _MEMORY.put(self._key, grid, grid.cells.nbytes if grid else 0)
        return grid

    def means(self, factor: Factor | None, points: Floats) -> Floats:
        """Each point's mean factor with the cloud."""
        if factor is None or not len(points):
            return np.ones(len(points))
        whole = points is self.points or np.array_equal(points, self.points)
        rows = slice(None) if whole else match(points, self.points)
        outside = np.zeros(0, int) if isinstance(rows, slice) else np.flatnonzero(rows < 0)
        sums = np.zeros(len(points))
        if factor.nugget:
            sums += factor.nugget * self._repeats()[rows]
            sums[outside] = 0.0
        if factor.nugget < 1:
            own, others = self._recall(replace(factor, nugget=0.0), points[outside])
            fading = (1 - factor.nugget) * own[rows]
            fading[outside] = (1 - factor.nugget) * others
            sums += fading
        sums /= len(self)
        return sums

    def mean(self, factor: Factor | None) -> float:
        """The factor's mean over all pairs of the cloud's points."""
        if (mean := _MEMORY.get(key := (self._key, factor, "mean"))) is None:
            _MEMORY.put(key, mean := float(self.means(factor, self.points).mean()), 0)
        return mean

    def _repeats(self) -> Floats:
        """How often each point occurs."""
        if (repeats := _MEMORY.get((self._key, SAME))) is None:
            rows = match(self.points, self.points)
            repeats = np.bincount(rows)[rows]
            repeats = repeats.astype(np.min_scalar_type(repeats.max()))
            _MEMORY.put((self._key, SAME), repeats, repeats.nbytes)
        return repeats

    def _recall(self, factor: Factor, others: Floats) -> tuple[Floats, Floats]:
        """Sums at the cloud's own points and at others. Only those not yet known are worked out."""
        own, places, known = _MEMORY.get((self._key, factor), (None, others[:0], np.zeros(0)))
        rows = match(others, places)
        if own is None or (rows < 0).any():
            new = others[rows < 0]
            rows[rows < 0] = len(places) + np.arange(len(new))
            own, sums = self._sums(factor, own, new)
            places, known = np.vstack([places, new]), np.concatenate([known, sums])
            kept = len(places) if len(places) <= 1_000_000 else 0
            entry = own, places[:kept].copy(), known[:kept].copy()
            _MEMORY.put((self._key, factor), entry, sum(part.nbytes for part in entry))
        return own, known[rows]

    def _sums(self, factor: Factor, own: Floats | None, others: Floats) -> tuple[Floats, Floats]:
        sums, left = np.empty(len(others)), np.ones(len(others), bool)
        unknown = len(self) // 2 if own is None else 0  # their pairs are mutual
        if len(self) * (unknown + len(others)) > _FEW_PAIRS and (grid := self.grid):
            nodes, on_grid = grid.nodes(others)
            # The box may grow to hold the others; if that is too dear, it takes those inside it.
            inside = ((nodes >= 0) & (grid.sides > nodes.T).T).all(axis=0)
            for taken in on_grid, on_grid & inside:
                pairs = len(self) * (unknown + int(taken.sum()))
                if found := _convolve(grid, factor, nodes[:, taken], pairs // _PAIRS_A_CELL):
                    (own, sums[taken]), left = found, ~taken
                    break
        if own is None:
            own = self._sum_scattered(factor, self.points, len(self) <= MAX_EXACT)
        if left.any():
            # Few places beside a grid are worth the wait, since the grid's own sums are exact.
            pairs = MAX_EXACT**2 if self.grid or len(self) <= MAX_EXACT else 0
            sums[left] = self._sum_scattered(factor, others[left], len(self) * left.sum() <= pairs)
        return own, sums

    def _sum_scattered(self, factor: Factor, points: Floats, exact: bool) -> Floats:
        sources = scaled(factor, self.points - self.points[0])
        targets = sources if points is self.points else scaled(factor, points - self.points[0])
        if factor.model == "periodic":
            cycle = np.exp(2j * math.pi * sources).sum()
            return (np.exp(-2j * math.pi * targets[:, 0]) * cycle).real
        add_up = sum_pairs if exact else sum_multilevel
        return add_up(kernel_of(factor), reach_of(factor), sources, targets)


def _convolve(grid: Grid, factor: Factor, nodes: Floats, most: int) -> tuple[Floats, Floats] | None:
    """Sums at a grid's own points and at further nodes, if a torus of `most` cells will do."""
    low = nodes.min(axis=1, initial=0)
    sides = np.maximum(nodes.max(axis=1, initial=0) + 1, grid.sides) - low
    torus = Torus(tuple(sides.tolist()), scaled(factor, grid.steps), reach_of(factor))
    if torus.size > min(most, MAX_TORUS):
        return None
    filled = np.bincount(grid.cells, minlength=math.prod(grid.sides)).reshape(grid.sides)
    image = np.zeros(sides, np.min_scalar_type(filled.max()))
    box = tuple(map(slice, -low, grid.sides - low))
    image[box] = filled
    del filled
    sums = torus.convolve(image, torus.spectrum(kernel_of(factor)))
    return sums[box].reshape(-1)[grid.cells], sums[tuple(nodes - low[:, None])]
