"""How far apart the cases lie, which is all that the bounds need to know of their layout."""

import math
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, distances
from designopt.model.sums.blocks import blocks, bounds
from designopt.model.sums.cloud import Cloud
from designopt.model.sums.convolution import fast_length

BIN = 1 / 128  # in the log of a lag

_SECONDS_A_CELL, _SECONDS_A_PAIR = 2.5e-7, 5e-8


class Histogram(NamedTuple):
    """Each lag's share is split between the two listed lags round it, in proportion."""

    lags: Floats
    shares: Floats


class Lags(NamedTuple):
    """Distances between cases, where a factor is isotropic. Many cases are first put in cells."""

    least: Histogram  # over all pairs, each at the least distance that it may have
    most: Histogram
    crowded: Histogram  # no case has more of the cases close by than this


def lags_among(cases: Cloud, factor: Factor, allowance: Allowance) -> Lags:
    """Exact lags if they are affordable, and otherwise those of the finest cells that are."""
    count = len(cases)
    cells = int(min(max(allowance.left / _SECONDS_A_CELL, 1024), 2**19))
    grid = cases.grid if 100 < count <= cells else None
    if grid and math.prod(grid.sides) <= min(cells, count**2 // 5):
        image = np.bincount(grid.cells, minlength=math.prod(grid.sides)).reshape(grid.sides)
        allowance.book(_SECONDS_A_CELL * image.size)
        offsets, shares = _pairs_of_cells(image)
        axes = factor.stretch(grid.steps).T
        lags = np.sqrt(sum(sum(map(np.multiply, offsets, axis)) ** 2 for axis in axes))
        exact = _histogram(lags, shares)
        return Lags(exact, exact, _histogram(lags, _fullest(image, offsets)))
    points = factor.stretch(cases.points)
    if count <= 100 or (count <= 2000 and allowance.spend(_SECONDS_A_PAIR * count**2)):
        lags = np.sort(distances(points, points))
        exact = _histogram(lags, 1 / count**2)
        return Lags(exact, exact, _histogram(lags.min(axis=0), 1 / count))
    return _in_cells(points, min(cells, 200 * count), allowance)


def _in_cells(points: Floats, cells: int, allowance: Allowance) -> Lags:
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
    crowded = _histogram(least, _fullest(image, offsets))
    return Lags(_histogram(least, shares), _histogram(most, shares), crowded)


def _pairs_of_cells(image: Floats) -> tuple[tuple[Floats, ...], Floats]:
    """Offsets along each axis, and the share of pairs at each. Opposite ones go together."""
    shape, axes = [fast_length(2 * side - 1) for side in image.shape], range(image.ndim)
    waves = np.fft.rfftn(image, shape, axes)
    offsets = np.ix_(np.arange(len(image)), *(np.arange(1 - n, n) for n in image.shape[1:]))
    pairs = np.rint(np.fft.irfftn(waves.real**2 + waves.imag**2, shape, axes)[offsets])
    pairs[1:] *= 2
    return offsets, pairs / float(image.sum()) ** 2


def _fullest(image: Floats, offsets: tuple[Floats, ...]) -> Floats:
    """The share of the cases at each offset from a cell, if every cell were as full as any."""
    return np.where(offsets[0], 2, 1) * (image.max() / image.sum())


def _histogram(lags: Floats, shares: Floats | float) -> Histogram:
    shares, apart = np.broadcast_to(shares, lags.shape), lags > 0
    together = shares[~apart].sum()
    if not apart.any():
        return Histogram(np.zeros(1), np.array([together]))
    shares, places = shares[apart], np.log(lags[apart]) / BIN
    first = math.floor(places.min())
    within, bins = np.modf(places - first)
    bins = bins.astype(np.intp)
    upper = np.bincount(bins, shares * within)
    totals = np.append(np.bincount(bins, shares) - upper, 0) + np.append(0, upper)
    listed = np.flatnonzero(totals)
    return Histogram(
        np.append(0, np.exp((first + listed) * BIN)), np.append(together, totals[listed])
    )
