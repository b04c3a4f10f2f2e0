"""Correlation models, each defined once. The compiled core tabulates these same functions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import require
from designopt.model.limits import MAX_TERMS, check_limit

MAX_SMOOTHNESS = 20.0
_CHUNK = 32_000  # correlations worked out at once, to stay in the cache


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


def periodic(r: Floats, _: float) -> Floats:
    """cos(2 pi r), for time only. The range is the period."""
    return np.cos(2 * np.pi * r)


MODELS: dict[str, Callable[[Floats, float], Floats]] = {
    "exponential": exponential,
    "gaussian": gaussian,
    "spherical": spherical,
    "matern": matern,
    "periodic": periodic,
}
FADING = tuple(name for name in MODELS if name != "periodic")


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
    north: float = 0.0  # degrees clockwise from the y axis to true north; a problem sets it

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
        """A lag past which the correlation is at most `tolerance` in size."""
        if self.nugget == 1:
            return 0.0
        if self.model == "periodic":
            return math.inf
        return self.range * _reach(self.model, self.smoothness, tolerance)

    def stretch(self, points: Floats) -> Floats:
        """Map points to coordinates in which this factor is isotropic."""
        if self.ratio == 1:
            return points
        turn = math.radians(self.angle + self.north)
        sin, cos = math.sin(turn), math.cos(turn)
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


SAME = Factor("spherical", 1.0, nugget=1.0)  # 1 at the same site or time, and 0 at any other


def in_space(factor: Factor | None, a: Floats, b: Floats) -> Floats:
    """A spatial factor between two sets of measured points. No factor is 1 at every lag."""
    if factor is None:
        return np.ones((len(a), len(b)))
    return factor(distances(factor.stretch(a), factor.stretch(b)))


def in_time(factor: Factor | None, a: Floats, b: Floats) -> Floats:
    """A temporal factor between two sets of times."""
    lag = np.abs(np.subtract.outer(a, b))
    return np.ones(lag.shape) if factor is None else factor(lag)


@dataclass(frozen=True)
class Term:
    """`share * space(h) * time(v)`, where a factor that is left out is 1."""

    share: float
    space: Factor | None = None
    time: Factor | None = None

    def __post_init__(self) -> None:
        require(0 <= self.share <= 1, f"a term's share must be from 0 to 1, not {self.share}")
        require(
            self.space is None or self.space.model != "periodic",
            "a periodic factor is for time only; choose another model for space",
        )

    def reach(self, tolerance: float) -> tuple[float, float]:
        """A distance, and a lag in time, past either of which the term is at most `tolerance`."""
        space, time = (f.reach(tolerance) if f else math.inf for f in (self.space, self.time))
        return space, time


class TermSum(NamedTuple):
    """Terms and a nugget: a whole correlation, or a part of one."""

    terms: tuple[Term, ...]
    nugget: float

    def between(self, a: Floats, times_a: Floats, b: Floats, times_b: Floats) -> Floats:
        """Between two sets of observations, all taken to be different ones."""
        block = np.zeros((len(a), len(b)))
        occasions, occasion = np.unique(times_b, return_inverse=True)
        step = max(_CHUNK // max(len(b), 1), 1)
        for start in range(0, len(a), step):
            rows = slice(start, start + step)
            for term in self.terms:
                timely = term.share * in_time(term.time, times_a[rows], occasions)
                timely = timely[:, occasion] if term.time and len(occasions) > 1 else timely[:, :1]
                block[rows] += timely * in_space(term.space, a[rows], b)
        return block

    def matrix(self, points: Floats, times: Floats) -> Floats:
        """Among one set of observations."""
        matrix = self.between(points, times, points, times)
        matrix.flat[:: len(matrix) + 1] += self.nugget
        return matrix


@dataclass(frozen=True)
class Correlation:
    """How two different observations of one sample correlate: the sum of its `summands`.

    `space * time` takes the share that the nugget, the two effects and the `terms` leave.
    `site_effect` is common to all visits to a site, and `date_effect` to all sites at a time.
    """

    space: Factor
    time: Factor | None = None
    nugget: float = 0.0
    site_effect: float = 0.0
    date_effect: float = 0.0
    terms: tuple[Term, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", tuple(self.terms))
        check_limit(len(self.terms), MAX_TERMS, "terms", "keep the largest")
        shares = self._stated_shares
        require(
            all(share >= 0 for share in shares) and sum(shares) <= 1 + 1e-12,
            "nugget, site_effect, date_effect and the terms' shares must be at least 0 and add up "
            f"to at most 1, not {' + '.join(f'{share:g}' for share in shares if share)}",
        )
        Term(self.sill, self.space)  # refuses a periodic factor in space

    @property
    def _stated_shares(self) -> list[float]:
        return [self.nugget, self.site_effect, self.date_effect, *(t.share for t in self.terms)]

    @property
    def sill(self) -> float:
        """The share of `space * time`."""
        left = 1 - sum(self._stated_shares)
        return left if left > 1e-15 else 0.0

    @cached_property
    def summands(self) -> tuple[Term, ...]:
        """Every term that has a share. With the nugget, they are the whole model."""
        effects = Term(self.site_effect, space=SAME), Term(self.date_effect, time=SAME)
        terms = Term(self.sill, self.space, self.time), *effects, *self.terms
        return tuple(term for term in terms if term.share)

    def facing(self, north: float) -> "Correlation":
        """With its bearings taken from a north so many degrees clockwise from the y axis."""

        def turned(factor: Factor) -> Factor:
            return factor if factor.ratio == 1 else replace(factor, north=north)

        terms = tuple(replace(t, space=t.space and turned(t.space)) for t in self.terms)
        return replace(self, space=turned(self.space), terms=terms)

    @property
    def smooth(self) -> bool:
        factors = [self.space, self.time, *(f for t in self.terms for f in (t.space, t.time))]
        return any(factor.smooth for factor in factors if factor)

    @property
    def as_sum(self) -> TermSum:
        return TermSum(self.summands, self.nugget)

    def between(self, a: Floats, times_a: Floats, b: Floats, times_b: Floats) -> Floats:
        """Correlations between two sets of observations, all taken to be different ones."""
        return self.as_sum.between(a, times_a, b, times_b)

    def matrix(self, points: Floats, times: Floats) -> Floats:
        """The correlation matrix C of one set of observations."""
        return self.as_sum.matrix(points, times)
