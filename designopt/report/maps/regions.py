"""A picture of the classes' ground, from any number of candidates."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats
from designopt.model.problem import Problem
from designopt.model.sample import all_of

Codes = NDArray[np.uint8]

# Ground is coded 0 for no class's, 1 for T1's and so on.
SHARED = 127  # that of several classes
BARRED = 128  # added where ground is to be mapped, but may not be visited

MAX_DOTS = 5_000  # more scattered candidates than this are shown as tinted ground
_MAX_CELLS = 1_000  # a side of the picture
_BATCH = 250_000  # candidates handled at once, so that millions need no copy


class RegionImage(NamedTuple):
    cells: Codes  # row 0 is the lowest
    extent: tuple[float, float, float, float]  # left, right, bottom, top

    def place(self, corners: Floats) -> Floats:
        """Where on the map some (column, row) lie, counted from the picture's corner."""
        left, right, bottom, top = self.extent
        size = np.array([right - left, top - bottom]) / self.cells.shape[::-1]
        return corners * size + (left, bottom)

    def borders(self) -> Floats:
        """(borders, 2 ends, 2): the straight stretches along which a class's ground ends."""
        classes, found = self.cells % BARRED, []
        for grid, axes in (classes, [0, 1]), (classes.T, [1, 0]):
            meet = np.diff(grid, axis=0, prepend=0, append=0) != 0
            line, at = np.nonzero(np.diff(meet, axis=1, prepend=False, append=False))
            found.append(np.column_stack([at, line])[:, axes])
        return self.place(np.concatenate(found)).reshape(-1, 2, 2)

    def heart(self, index: int) -> Floats | None:
        """A place well inside a class's ground, near its middle, if it has one."""
        own, step = np.pad(self.cells % BARRED == index + 1, 1), max(self.cells.shape) // 50 + 1
        shifted = [np.roll(own, shift, axis) for shift in (-step, step) for axis in (0, 1)]
        inside = np.argwhere(np.all([own, *shifted], axis=0))[:, ::-1] - 0.5
        if not len(inside):
            return None
        return self.place(inside[((inside - inside.mean(axis=0)) ** 2).sum(axis=1).argmin()])


def ground_codes(problem: Problem) -> Codes:
    """Whose ground each candidate is."""
    count, target = len(problem.sites), problem.target
    codes, anyone = np.zeros(count, np.uint8), np.zeros(count, bool)
    for index, sample in enumerate(problem.samples):
        region = problem.regions[index]
        # Not `open_sites`: the spacing round existing sites would eat the regions away.
        own = region & all_of(sample.site_rules, count)
        anyone |= own
        if problem.here and target.xy is None:
            own |= region if target.within is None else region & target.within
        codes[own] = np.where(codes[own], np.uint8(SHARED), np.uint8(index + 1))
    codes[(codes > 0) & ~anyone] += BARRED
    return codes


def batches(xy: Floats, codes: Codes) -> Iterator[tuple[Floats, Codes]]:
    """The candidates that are some class's ground, a batch at a time."""
    for start in range(0, len(codes), _BATCH):
        part = slice(start, start + _BATCH)
        if (kept := codes[part] > 0).any():
            yield xy[part].compress(kept, axis=0), codes[part][kept]


def corners(xy: Floats) -> Floats:
    x, y = xy.T  # column by column is many times faster than along an axis
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def picture(xy: Floats, codes: Codes, bounds: Floats, scale: Floats) -> RegionImage | None:
    """The ground within its `bounds`, unless the candidates are few and scattered."""
    (low, high), count = bounds, np.count_nonzero(codes)
    if (step := _grid_step(xy, codes)) is not None:
        cell = step * np.ceil(((high - low) / step + 1) / _MAX_CELLS - 1e-9)
        low = low - step / 2
    elif count > MAX_DOTS:
        cell = ((high - low) * scale).max() / min(math.sqrt(count / 6), _MAX_CELLS) / scale
    else:
        return None
    cells = np.zeros(((high - low) / cell).astype(int)[::-1] + 1, np.uint8)
    for places, owners in batches(xy, codes):
        column, row = (((places[:, axis] - low[axis]) / cell[axis]).astype(int) for axis in (0, 1))
        cells[row, column] = owners
    right, top = low + cell * cells.shape[::-1]
    return RegionImage(cells, (low[0], right, low[1], top))


def _grid_step(xy: Floats, codes: Codes) -> Floats | None:
    """The spacing in x and in y of ground that fills a fair share of a regular grid."""
    count, random = np.count_nonzero(codes), np.random.default_rng(0)
    if count < 9:
        return None
    drawn = (
        places[random.integers(len(places), size=1 + len(places) * 50_000 // count)]
        if count > 50_000
        else places
        for places, _ in batches(xy, codes)
    )
    some = np.concatenate(list(drawn))
    low, high = corners(some)
    step = np.zeros(2)
    for axis in (0, 1):
        gaps = np.diff(np.sort(some[:, axis]))
        gaps = gaps[gaps > 1e-7 * (high - low).max()]
        if len(gaps):
            step[axis] = (high[axis] - low[axis]) / np.rint(gaps / np.median(gaps)).sum()
    step[step == 0] = step.max()
    index = (some - low) / step
    regular = np.abs(index - np.rint(index)).max() < 0.05
    return step if regular and np.prod((high - low) / step + 1) <= 50 * count else None
