"""How far apart the cases lie, which is all that the bounds need to know of their layout."""

import math
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Factor, distances
from designopt.model.sums.blocks import blocks, bounds
from designopt.model.sums.cloud import Cloud
from designopt.model.sums.convolution import fast_length

BIN = 1 / 128  # in the log of a lag
MAX_CELLS = 2**21

_SECONDS_A_CASE, _SECONDS_A_CELL, _SECONDS_A_PAIR = 2e-8, 2e-7, 5e-8


class Histogram(NamedTuple):
    """Each lag's share is split between the two listed lags round it, in proportion."""

    lags: Floats
    shares: Floats


class CaseLags(NamedTuple):
    """Distances between cases, where a factor is isotropic. Many cases are first put in cells."""

    least: Histogram  # over all pairs, each at the least distance that it may have
    most: Histogram
    crowded: Histogram  # no case has more of the cases close by than this


def lags_among(cases: Cloud, factor: Factor, allowance: Allowance) -> CaseLags:
    """Exact lags if they are affordable, and otherwise those of the finest cells that are."""
    count = len(cases)
    allowance.book(_SECONDS_A_CASE * count)
    cells = int(min(max(allowance.left / _SECONDS_A_CELL, 1024), MAX_CELLS))
    grid = cases.grid if 100 < count <= cells else None
    if grid and math.prod(grid.sides) <= min(cells, count**2 // 5):
        image = np.bincount(grid.cells, minlength=math.prod(grid.sides)).reshape(grid.sides)
        allowance.book(_SECONDS_A_CELL * image.size)
        offsets, shares = _pairs_of_cells(image)
        axes = factor.stretch(grid.steps).T
        lags = np.sqrt(sum(sum(map(np.multiply, offsets, axis)) ** 2 for axis in axes))
        exact, crowded = _histograms(lags, shares, _fullest(image, offsets))
        return CaseLags(exact, exact, crowded)
    points = factor.stretch(cases.points)
    if count <= 100 or (count <= 2000 and allowance.spend(_SECONDS_A_PAIR * count**2)):
        lags = np.sort(distances(points, points))
        (exact,) = _histograms(lags, 1 / count**2)
        return CaseLags(exact, exact, *_histograms(lags.min(axis=0)[None], 1 / count))
    return _in_cells(points, min(cells, 200 * count), allowance)


def _in_cells(points: Floats, cells: int, allowance: Allowance) -> CaseLags:
    """Cells lie in the plane. A third coordinate can only add to a distance, and by its span."""
    low, high = bounds(points)
    extent, depth = (high - low)[:2], (high - low)[2:].sum()
    side = max((extent.prod() / cells) ** (1 / len(extent)), extent.max() / cells) or 1.0
    sides = (extent / side).astype(int) + 1
    places = np.zeros(len(points), np.int64)
    for block in blocks(len(points)):
        for axis, count in enumerate(sides):
            places[block] *= count
            places[block] += ((points[block, axis] - low[axis]) / side).astype(np.int64)
    image = np.bincount(places, minlength=sides.prod()).reshape(sides)
    allowance.book(1.5 * _SECONDS_A_CELL * image.size)
    offsets, shares = _pairs_of_cells(image)
    least = side * np.sqrt(sum(np.maximum(np.abs(offset) - 1, 0) ** 2 for offset in offsets))
    most = np.sqrt(sum((side * (np.abs(offset) + 1)) ** 2 for offset in offsets) + depth**2)
    near, crowded = _histograms(least, shares, _fullest(image, offsets))
    (far,) = _histograms(most, shares)
    return CaseLags(near, far, crowded)


def _pairs_of_cells(image: Ints) -> tuple[tuple[Floats, ...], Floats]:
    """Offsets along each axis, and the share of pairs at each. Opposite ones go together."""
    shape, axes = [fast_length(2 * side - 1) for side in image.shape], range(image.ndim)
    waves = np.fft.rfftn(image, shape, axes)
    offsets = np.ix_(np.arange(len(image)), *(np.arange(1 - n, n) for n in image.shape[1:]))
    pairs = np.rint(np.fft.irfftn(waves.real**2 + waves.imag**2, shape, axes)[offsets])
    pairs[1:] *= 2
    return offsets, pairs / float(image.sum()) ** 2


def _fullest(image: Ints, offsets: tuple[Floats, ...]) -> Floats:
    """The share of the cases at each offset from a cell, if every cell were as full as any."""
    return np.where(offsets[0], 2, 1) * (image.max() / image.sum())


def _histograms(lags: Floats, *shares: Floats | float) -> list[Histogram]:
    """For each set of shares of the same lags."""
    weights = [np.broadcast_to(each, lags.shape) for each in shares]
    first = math.floor(math.log(lags.min(where=lags > 0, initial=1.0)) / BIN) - 1
    size = math.ceil(math.log(lags.max(initial=1.0)) / BIN) - first + 2
    totals = np.zeros((len(shares), size))  # the first bin holds the lags of zero
    for block in blocks(len(lags), lags[0].size):
        apart = lags[block] > 0
        within, bins = np.modf(np.maximum(np.log(lags[block][apart]) / BIN - first, 1))
        for total, each in zip(totals, weights, strict=True):
            whole = each[block][apart]
            upper = np.bincount(bins.astype(np.intp), whole * within, size)
            total += np.bincount(bins.astype(np.intp), whole, size) - upper + np.roll(upper, 1)
            total[0] += each[block][~apart].sum()
    nodes = np.append(0, np.exp((first + np.arange(1, size)) * BIN))
    listed = [(total > 0) | (nodes == 0) for total in totals]
    return [Histogram(nodes[kept], total[kept]) for total, kept in zip(totals, listed, strict=True)]
