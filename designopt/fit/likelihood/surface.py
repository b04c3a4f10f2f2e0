"""The likelihood of some classes under one family, with their means and variances profiled out."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from designopt.fit.likelihood.family import Family
from designopt.fit.likelihood.innovations import Innovations, Likelihood
from designopt.fit.likelihood.scoring import minimise, slopes
from designopt.model.arrays import Floats, Mask

Method = Literal["ml", "reml"]

_ROOT_2_PI_E = math.sqrt(2 * math.pi * math.e)


class Surface:
    """Independent groups of values that share a correlation, each under its own variance.

    The features, which should be whitened, count as independent repeats of a group's field.
    """

    def __init__(self, groups: Sequence[Likelihood], family: Family, method: Method) -> None:
        self.groups, self.family, self.method = groups, family, method
        self.keys = list(family.coordinates)
        bounds = np.reshape(list(family.coordinates.values()), (-1, 3))
        self.lower, self.usual, self.upper = bounds.T
        self.work = sum(group.work for group in groups)
        self.size = sum(group.size for group in groups)
        self._last: tuple[bytes | None, list[Innovations]] = None, []

    def innovations(self, at: Floats) -> list[Innovations]:
        if at.tobytes() != self._last[0]:
            model = self.family.correlation(at)
            self._last = at.tobytes(), [group.innovations(model) for group in self.groups]
        return self._last[1]

    def objective(self, at: Floats, method: Method | None = None) -> tuple[float, Floats]:
        """Minus the log likelihood, or the restricted one, with the vector that scoring needs."""
        try:
            found = self.innovations(at)
        except np.linalg.LinAlgError:
            return math.inf, np.zeros(0)
        restricted, cost, parts = (method or self.method) == "reml", 0.0, []
        for group, (residuals, logs, _, precisions) in zip(self.groups, found, strict=True):
            features, freedom = residuals.shape[1], group.size - restricted * len(precisions)
            sigma = math.sqrt(np.vdot(residuals, residuals) / (features * freedom))
            half_log_det = logs.sum() + restricted * precisions.sum()
            cost += features * (half_log_det + freedom * math.log(sigma * _ROOT_2_PI_E))
            parts += [residuals.ravel() / sigma, math.sqrt(features) * (logs + math.log(sigma))]
        return float(cost), np.concatenate(parts)

    def cost(self, at: Floats, method: Method | None = None) -> float:
        return self.objective(at, method)[0]

    def descend(
        self,
        start: Floats,
        free: Mask | bool = True,
        method: Method | None = None,
        tolerance: float = 1e-3,
    ) -> "Peak":
        """The nearest maximum of the likelihood, along the `free` coordinates."""
        start = np.clip(start, self.lower, self.upper)
        bounds = np.where(free, self.lower, start), np.where(free, self.upper, start)
        at = minimise(partial(self.objective, method=method), start, *bounds, tolerance)
        return Peak(self, at, self.cost(at, method))

    def scan(self, at: Floats, key: str, count: int = 7) -> Floats:
        """The best of a range's values: the likelihood can have several peaks along one."""
        if key not in self.keys:
            return at
        spacing, extent = self.family.scales[key.split(".")[-2]]
        ranges = np.linspace(math.log(spacing / 2), math.log(2 * extent), count)
        chosen = self.where(key.__eq__)
        return min([at, *(np.where(chosen, value, at) for value in ranges)], key=self.cost)

    def loosened(self, at: Floats) -> Floats:
        """A start with no share near 0, where the slope of its logarithm would be too slight."""
        return np.where(self.where(self.family.shares.__contains__), np.maximum(at, -4), at)

    def where(self, test: Callable[[str], bool]) -> Mask:
        return np.array([test(key) for key in self.keys], bool)


class Peak(NamedTuple):
    """The best point found on a surface."""

    surface: Surface
    at: Floats
    cost: float

    @property
    def family(self) -> Family:
        return self.surface.family

    @property
    def aic(self) -> float:
        return 2 * (self.cost + len(self.at))

    def errors(self) -> Floats:
        """Each coordinate's standard error, from the expected curvature."""
        axes = np.eye(len(self.at))
        curvature = slopes(self.surface.objective, self.at, axes)[1]
        return np.sqrt(np.linalg.inv(curvature + 0.01 * axes).diagonal())

    def carry(
        self, family: Family | None = None, groups: Sequence[Likelihood] | None = None
    ) -> tuple[Surface, Floats]:
        """The surface of another family or other values, and this point as a start on it."""
        own = self.surface
        surface = Surface(groups or own.groups, family or own.family, own.method)
        known = dict(zip(own.keys, self.at, strict=True))
        pairs = zip(surface.keys, surface.usual, strict=True)
        return surface, np.array([known.get(key, usual) for key, usual in pairs])
