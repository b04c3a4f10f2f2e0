"""One factor of a term, on the cases' places or on their times."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis
from designopt.assess.floor.here.inner import Inner
from designopt.assess.floor.here.lags import CaseLags, lags_among
from designopt.assess.floor.here.scales import CONSTANT, mean_between, scales_of
from designopt.assess.floor.support import Support
from designopt.model.correlation import Factor


class Census(NamedTuple):
    """For a factor's matrix C on all of a support, and each point's mean k with the cases."""

    mean: float  # m
    explained: float  # k' C^-1 k, from above
    total: float  # 1' C^-1 k
    variance: float  # 1 / (1' C^-1 1), from below


class Extent:
    """`likely` is the number of points that a good design uses along this axis."""

    def __init__(
        self, factor: Factor | None, support: Support, likely: float, allowance: Allowance
    ) -> None:
        assert support.cases
        self.support, self.cases, self.allowance = support, support.cases, allowance
        self.dimensions = self.cases.points.shape[1]
        self.factor = factor if support.with_cases.size > 1 else None
        self.ways, self.mean = [CONSTANT], 1.0  # the mean over all pairs of cases, from below
        if not (factor := self.factor):
            return
        lags = self._lags(factor)
        extent = lags.most.lags[-1] / factor.range or 1.0
        finest = min(1, extent / likely ** (1 / min(self.dimensions, 2))) / 300
        self.ways = scales_of(factor, self.dimensions, lags, finest)
        if factor.model == "periodic" or len(self.cases) <= 300:
            self.mean = self.cases.mean(factor)
        else:
            same = lags.most.shares[0]
            self.mean = factor.nugget * same + (1 - factor.nugget) * mean_between(factor, lags)[0]

    def _lags(self, factor: Factor) -> CaseLags:
        """Shared by all factors that measure distance in the same way."""
        known, key = self.support.lags, factor.stretch(np.eye(self.dimensions)).tobytes()
        if key not in known:
            known[key] = lags_among(self.cases, factor, self.allowance.share(0.7))
        return known[key]

    @cached_property
    def variance(self) -> float:
        """The least `w'Cw` for weights that add up to 1, on the support and the cases."""
        if not self.factor:
            return 1.0
        return Axis(self.factor, self.support.with_cases, self.allowance.share(0.3)).variance()

    def matrices(self, allowance: Allowance) -> Inner | None:
        if not self.factor:
            return Inner.constant()
        points, count = self.support.cloud.points, self.support.size
        seconds = count**2 * (1.5e-7 + 2e-10 * count) + 2e-8 * count * len(self.cases)
        if not allowance.covers(3 * seconds):  # using them takes longer than making them
            return None
        allowance.book(seconds)
        mean = self.mean if self.support.covers else self.cases.mean(self.factor)
        pull = self.cases.means(self.factor, points)
        return Inner.on_points(self.factor, self.ways[0], points, pull, mean)

    def census(self, allowance: Allowance) -> Census | None:
        if not self.factor:
            return Census(1.0, 1.0, 1.0, 1.0)
        if self.support.covers:
            return Census(self.mean, self.mean, 1.0, self.variance)
        if not allowance.spend(2e-7 * (len(self.cases) + self.support.size)):
            return None
        axis, mean = Axis(self.factor, self.support, allowance), self.cases.mean(self.factor)
        pull = self.cases.means(self.factor, self.support.cloud.points)
        if solve := axis.inverse(axis.whole):
            ones, weights = solve(np.column_stack([np.ones(len(pull)), pull])).T
            return Census(mean, weights @ pull, weights.sum(), 1 / ones.sum())
        # With a variance of 0, the weights are not held to their sum.
        explained = axis.energy_on_grid(axis.whole, pull, 1 - self.factor.nugget)
        return Census(mean, min(explained, mean), 1.0, 0.0)
