"""Correlation models, each defined once. The compiled core tabulates these same functions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import require

MAX_SMOOTHNESS = 20.0


def exponential(r: Floats, _: float) -> Floats:
    """exp(-r)"""
    return np.exp(-r)


def gaussian(r: Floats, _: float) -> Floats:
    """exp(-r^2)"""
    return np.exp(-r * r)


def spherical(r: Floats, _: float) -> Floats:
    """1 - 1.5 r + 0.5 r^3 below 1, else 0"""
    r = np.minimum(r, 1.0)
    return 1 - r * (1.5 - 0.5 * r * r)


def matern(r: Floats, nu: float) -> Floats:
    """2^(1 - nu) / Gamma(nu) * r^nu * K_nu(r)"""
    from scipy.special import kv

    # K_nu is slow, and lags on a grid repeat. The clip keeps r^nu * K_nu(r) from 0 * inf.
    lags, where = np.unique(np.clip(r, 10 ** (-250 / max(nu, 1)), 700), return_inverse=True)
    values = 2 ** (1 - nu) / math.gamma(nu) * lags**nu * kv(nu, lags)
    return np.minimum(values, 1.0)[where].reshape(np.shape(r))


MODELS: dict[str, Callable[[Floats, float], Floats]] = {
    "exponential": exponential,
    "gaussian": gaussian,
    "spherical": spherical,
    "matern": matern,
}


@lru_cache(maxsize=256)
def _reach(model: str, smoothness: float, tolerance: float) -> float:
    r = 2.0 ** (np.arange(-320, 320) / 32)
    return float(r[np.argmax(MODELS[model](r, smoothness) <= tolerance)])


@dataclass(frozen=True)
class Factor:
    """Correlation against lag in space or in time, with gstat's conventions.

    `nugget` multiplies the factor by `1 - nugget` at every lag above zero. In space, `range`
    holds along the direction `angle` (degrees clockwise from north) and `ratio * range` across it.
    """

    model: str
    range: float
    nugget: float = 0.0
    smoothness: float = 0.5
    angle: float = 0.0
    ratio: float = 1.0

    def __post_init__(self) -> None:
        require(self.model in MODELS, f"model must be one of {', '.join(MODELS)}: {self.model!r}")
        require(0 < self.range < math.inf, f"range must be above 0, not {self.range}")
        require(0 <= self.nugget <= 1, f"nugget must be from 0 to 1, not {self.nugget}")
        require(
            0 < self.smoothness <= MAX_SMOOTHNESS,
            f"smoothness must be above 0 and at most {MAX_SMOOTHNESS:g}, not {self.smoothness}",
        )
        require(0 < self.ratio <= 1, f"ratio must be above 0 and at most 1, not {self.ratio}")
        require(math.isfinite(self.angle), f"angle must be a number of degrees, not {self.angle}")

    @property
    def smooth(self) -> bool:
        """Whether close observations make the matrix all but singular without a nugget."""
        return self.model == "gaussian" or (self.model == "matern" and self.smoothness > 1.5)

    def __call__(self, lag: Floats) -> Floats:
        """Correlation at lags of zero or more; spatial lags are those of `stretch`ed points."""
        rho = MODELS[self.model](lag / self.range, self.smoothness)
        return np.where(lag == 0, 1.0, (1 - self.nugget) * rho)

    def reach(self, tolerance: float) -> float:
        """A lag past which the correlation is at most `tolerance`."""
        return self.range * _reach(self.model, self.smoothness, tolerance)

    def stretch(self, points: Floats) -> Floats:
        """Map points to coordinates in which this factor is isotropic."""
        if self.ratio == 1:
            return points
        sin, cos = math.sin(math.radians(self.angle)), math.cos(math.radians(self.angle))
        stretched = points.copy()
        stretched[:, 0] = points[:, 0] * sin + points[:, 1] * cos
        stretched[:, 1] = (points[:, 0] * cos - points[:, 1] * sin) / self.ratio
        return stretched


def distances(a: Floats, b: Floats) -> Floats:
    """Distances between two sets of points. Importing SciPy's would slow every start-up."""
    squares = np.zeros((len(a), len(b)))
    for axis in range(a.shape[1]):
        squares += np.subtract.outer(a[:, axis], b[:, axis]) ** 2
    return np.sqrt(squares, out=squares)


@dataclass(frozen=True)
class Correlation:
    """How two different observations of one sample correlate:

    (1 - nugget - site_effect) * space(h) * time(v) + site_effect * [same site]
    """

    space: Factor
    time: Factor | None = None
    nugget: float = 0.0
    site_effect: float = 0.0

    def __post_init__(self) -> None:
        require(
            self.nugget >= 0 and self.site_effect >= 0 and self.nugget + self.site_effect <= 1,
            "nugget and site_effect must be at least 0 and add up to at most 1, "
            f"not {self.nugget} and {self.site_effect}",
        )

    @property
    def sill(self) -> float:
        """The share of the variance that fades with lag."""
        return max(1 - self.nugget - self.site_effect, 0.0)

    @property
    def smooth(self) -> bool:
        return self.space.smooth or (self.time is not None and self.time.smooth)

    def in_space(self, a: Floats, b: Floats) -> Floats:
        """The spatial factor between two sets of measured points."""
        return self.space(distances(self.space.stretch(a), self.space.stretch(b)))

    def in_time(self, a: Floats, b: Floats) -> Floats:
        """The temporal factor between two sets of times."""
        lag = np.abs(np.subtract.outer(a, b))
        return np.ones_like(lag) if self.time is None else self.time(lag)

    def between(self, a: Floats, times_a: Floats, b: Floats, times_b: Floats) -> Floats:
        """Correlations between two sets of observations, all taken to be different ones."""
        block = self.sill * self.in_space(a, b)
        block *= self.in_time(times_a, times_b)
        if self.site_effect:
            block[distances(a, b) == 0] += self.site_effect
        return block

    def matrix(self, points: Floats, times: Floats) -> Floats:
        """The correlation matrix C of one set of observations."""
        matrix = self.between(points, times, points, times)
        np.fill_diagonal(matrix, 1.0)
        return matrix
