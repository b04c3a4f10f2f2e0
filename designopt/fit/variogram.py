"""Empirical variograms, beside what the fit expects of the same pairs."""

from typing import NamedTuple

import numpy as np

from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation

_PAIRS = 400_000
_BINS = 14
_LEAST_PAIRS = 5


class Variogram(NamedTuple):
    """One entry a bin of lags."""

    lags: Floats
    observed: Floats  # half the mean squared difference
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
    rho = model.sill * model.space(np.linalg.norm(model.space.stretch(offset), axis=1))
    rho = rho * (model.time(wait) if model.time else 1) + model.site_effect * ~offset.any(axis=1)
    lag = np.linalg.norm(offset, axis=1) if axis == "space" else wait
    cutoff = lag.max() * (0.5 if len(pilot.points) > 20 else 1)
    if axis == "time" and model.time:
        steps = np.unique(lag)
        cutoff = min(lag.max(), max(2 * model.time.reach(0.05), steps[:8][-1]))
    keep = lag <= cutoff
    if direction is not None:
        bearing = np.degrees(np.arctan2(offset[:, 0], offset[:, 1]))
        keep &= np.abs((bearing - direction + 90) % 180 - 90) <= 30
    bins = np.ceil(_BINS * lag[keep] / (cutoff or 1)).astype(int)
    counts = np.bincount(bins)
    full = counts >= min(_LEAST_PAIRS, counts.max(initial=1))
    halves = (pilot.values[first] - pilot.values[second]) ** 2 / 2
    lags, observed, expected = (
        np.bincount(bins, column[keep])[full] / counts[full] for column in (lag, halves, 1 - rho)
    )
    return Variogram(lags, observed, expected, counts[full])


def _pairs(alike: Floats, along: Floats | None = None) -> tuple[Ints, Ints]:
    """Pairs with the same `alike`, or else neighbours in it; a random choice if there are many."""
    random = np.random.default_rng(0)
    order = np.lexsort((random.random(len(alike)) if along is None else along, alike))
    size = len(order)
    width = min(max(_PAIRS // size, 10 if along is None else 30), size - 1)
    if len(np.unique(alike)) > size / 2:
        width = min(width, max(size // 20, 2))
    first = np.repeat(np.arange(size), width)
    second = first + np.tile(np.arange(1, width + 1), size)
    first, second = order[first[second < size]], order[second[second < size]]
    same = alike[first] == alike[second]
    return (first[same], second[same]) if same.sum() >= size / 2 else (first, second)
