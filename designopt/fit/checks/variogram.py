"""Empirical variograms, beside what the fit expects of the same pairs."""

from typing import NamedTuple

import numpy as np

from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation

_PAIRS = 300_000
_BINS = 14
_LEAST_PAIRS = 5
_FEW = 20  # sites or times; with more, the longer half of the lags is left out


class Variogram(NamedTuple):
    """One entry a bin of lags."""

    lags: Floats
    observed: Floats  # half the mean squared difference, over all features
    expected: Floats  # the same pairs' under the fit, as a share of the variance
    pairs: Ints


def variogram(
    pilot: Pilot, model: Correlation, axis: str, direction: float | None = None
) -> Variogram:
    """One class's variogram in space or in time, from pairs as near as may be on the other axis.

    With a `direction`, in degrees from north, only pairs within 30 degrees of it count.
    """
    points = pilot.points[pilot.site]
    if axis == "space":
        first, second = _pairs(pilot.times)
    else:
        first, second = _pairs(pilot.site.astype(float), pilot.times)
    offset, wait = points[first] - points[second], np.abs(pilot.times[first] - pilot.times[second])
    lag = np.linalg.norm(offset, axis=1) if axis == "space" else wait
    many = len(pilot.points if axis == "space" else np.unique(pilot.times)) > _FEW
    cutoff = lag.max() * (0.5 if many else 1)
    keep = lag <= cutoff
    if direction is not None:
        bearing = np.degrees(np.arctan2(offset[:, 0], offset[:, 1])) - pilot.frame.north
        keep &= np.abs((bearing - direction + 90) % 180 - 90) <= 30
    lag, rho = lag[keep], _correlations(model, offset[keep], wait[keep])
    place = lag / (cutoff or 1)
    if axis == "time" and many:  # a record runs from days to years
        shortest = lag.min(where=lag > 0, initial=cutoff)
        place = np.log1p(lag / shortest) / np.log1p(cutoff / shortest)
    bins = np.ceil(_BINS * place).astype(int)
    counts = np.bincount(bins)
    full = counts >= min(_LEAST_PAIRS, counts.max(initial=1))
    halves = np.mean((pilot.values[first[keep]] - pilot.values[second[keep]]) ** 2, axis=1) / 2
    lags, observed, expected = (
        np.bincount(bins, column)[full] / counts[full] for column in (lag, halves, 1 - rho)
    )
    return Variogram(lags, observed, expected, counts[full])


def _correlations(model: Correlation, offsets: Floats, waits: Floats) -> Floats:
    rho = np.zeros(len(waits))
    for term in model.summands:
        space = term.space(np.linalg.norm(term.space.stretch(offsets), axis=1)) if term.space else 1
        rho += term.share * space * (term.time(waits) if term.time else 1)
    return rho


def _pairs(alike: Floats, along: Floats | None = None) -> tuple[Ints, Ints]:
    """Pairs with the same `alike`, or else neighbours in it; a random choice if there are many."""
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(alike)) if along is None else along, alike))
    size = len(order)
    width = min(max(_PAIRS // size, 3 if along is None else 24), size - 1)
    steps = np.arange(1, width + 1)
    longest = np.unique(alike, return_counts=True)[1].max()
    if len(np.unique(alike)) > size / 2:
        steps = steps[: max(size // 20, 2)]
    elif along is not None and longest > width:  # reach the long lags too
        steps = np.unique(np.geomspace(1, longest - 1, width).round().astype(int))
    first = np.repeat(np.arange(size), len(steps))
    second = first + np.tile(steps, size)
    first, second = order[first[second < size]], order[second[second < size]]
    same = alike[first] == alike[second]
    return (first[same], second[same]) if same.sum() >= size / 2 else (first, second)
