"""A factor's mean over a set of points, by the quickest way that is exact enough."""

import hashlib
import math
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats, Mask
from designopt.model.correlation import SAME, Factor
from designopt.model.limits import MAX_OBSERVATIONS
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
_QUICK_PAIRS = 30_000_000  # quicker to sum than to lay meshes
_MAX_KEPT = 1_000_000  # places outside a cloud whose sums are remembered

# Keyed by the points' content, so that variants of a problem and classes on one ground share it.
_MEMORY = Memory(300 * 2**20)


class Cloud:
    """Places, or times as a column."""

    def __init__(self, points: Floats, rough: bool = False) -> None:
        """`rough` sums take meshes, which are good to about 1e-7, wherever those are quicker."""
        self.points = np.ascontiguousarray(points, float)
        self._may_be_rough = rough

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def _key(self) -> tuple[bytes, tuple[int, ...]]:
        return hashlib.sha1(self.points.data, usedforsecurity=False).digest(), self.points.shape

    @cached_property
    def _by_pairs(self) -> bool:
        """Whether its own sums are exact even where no grid serves."""
        if len(self) > MAX_EXACT:
            return False
        return not self._may_be_rough or len(self) ** 2 <= _QUICK_PAIRS or self.grid is not None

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
        if (mean := _MEMORY.get(key := (self._key, self._by_pairs, factor, "mean"))) is None:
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
        key = self._key, self._by_pairs, factor
        own, places, known = _MEMORY.get(key, (None, others[:0].copy(), np.zeros(0)))
        rows = match(others, places)
        sums, left = np.append(known, 0.0)[rows], rows < 0
        if own is not None and not left.any():
            return own, sums
        new = left.copy()
        if found := self._sum_on_grid(factor, own is None, others[left]):
            own, sums[left], on_grid = found
            left[left] = ~on_grid
        if own is None:
            own = self._sum_scattered(factor, self.points, self._by_pairs)
        if left.any():
            # Sums that could be a design's are as exact as the cloud's own, and are kept. Those at
            # many places serve a search, which needs them sooner.
            count, precise = int(left.sum()), self._by_pairs or self.grid is not None
            most = MAX_EXACT**2 if count <= MAX_OBSERVATIONS else _QUICK_PAIRS
            exact = precise and len(self) * count <= most
            sums[left] = self._sum_scattered(factor, others[left], exact)
            if precise and not exact:
                new &= ~left
        if len(places) + new.sum() <= _MAX_KEPT:
            places, known = np.vstack([places, others[new]]), np.append(known, sums[new])
        entry = own, places, known
        _MEMORY.put(key, entry, sum(part.nbytes for part in entry))
        return own, sums

    def _sum_on_grid(
        self, factor: Factor, with_own: bool, others: Floats
    ) -> tuple[Floats, Floats, Mask] | None:
        """Sums at the cloud's own points, at others, and which of those hold; if an FFT pays."""
        own = len(self) // 2 if with_own else 0  # their pairs are mutual
        if len(self) * (own + len(others)) <= _FEW_PAIRS or not (grid := self.grid):
            return None
        nodes, on_grid = grid.nodes(others)
        # The box may grow to hold the others; if that is too dear, it takes those inside it.
        inside = ((nodes >= 0) & (grid.sides > nodes.T).T).all(axis=0)
        for taken in on_grid, on_grid & inside:
            pairs = len(self) * (own + int(taken.sum()))
            if found := _convolve(grid, factor, nodes * taken, pairs // _PAIRS_A_CELL):
                return *found, taken
        return None

    def _sum_scattered(self, factor: Factor, points: Floats, exact: bool) -> Floats:
        sources = scaled(factor, self.points - self.points[0])
        targets = sources if points is self.points else scaled(factor, points - self.points[0])
        if factor.model == "periodic":
            cycle = np.exp(2j * math.pi * sources).sum()
            return (np.exp(-2j * math.pi * targets[:, 0]) * cycle).real
        add_up = sum_pairs if exact else sum_multilevel
        return add_up(kernel_of(factor), reach_of(factor), sources, targets)


def _convolve(
    grid: Grid, factor: Factor, nodes: NDArray[np.int32], most: int
) -> tuple[Floats, Floats] | None:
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
