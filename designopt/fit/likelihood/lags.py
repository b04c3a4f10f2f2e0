"""A correlation factor at millions of fixed lags, from a few thousand evaluations."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, distances

_STEP = 0.008  # between knots, in log lag; interpolation then errs by under 2e-5 if smooth


class Lags:
    """The lags within each of several sets of points, located among geometric knots."""

    def __init__(self, sets: list[Floats]) -> None:
        lags = [distances(points, points) for points in sets]
        most = max(lag.max() for lag in lags) or 1.0
        least = min(lag.min(where=lag > 0, initial=most) for lag in lags)
        count = int(np.log(most / least) / _STEP) + 3
        self._knots = np.r_[0.0, least * np.exp(_STEP * np.arange(count))]
        self._places: list[tuple[Any, Any]] = []
        if sum(lag.size for lag in lags) < 2 * count:  # so few lags are their own knots
            self._knots = np.unique(np.concatenate(lags, axis=None))
            self._places = [(np.searchsorted(self._knots, lag), None) for lag in lags]
            return
        for lag in lags:
            place = (1 + np.log(np.maximum(lag, least) / least) / _STEP) * (lag > 0)
            knot = place.astype(np.int32)
            self._places.append((knot, (place - knot).astype(np.float32)))

    def matrices(self, factor: Factor, scale: float = 1.0) -> Iterator[Floats]:
        """`scale` times the factor's matrix, for each set in turn."""
        heights = scale * factor(self._knots)
        slopes = heights[1:] - heights[:-1]
        for knot, fraction in self._places:
            matrix = heights.take(knot, mode="clip")
            if fraction is not None:
                rises = slopes.take(knot, mode="clip")
                rises *= fraction
                matrix += rises
            yield matrix
