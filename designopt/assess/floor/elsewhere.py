"""One term's share of `w'Cw`, for cases that lie beyond the training data's influence."""

from itertools import product
from typing import NamedTuple

import numpy as np

from designopt.assess.floor import balls
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis
from designopt.assess.floor.mixtures import gaussians
from designopt.assess.floor.support import Support, Tally
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, Term
from designopt.model.sums.kernels import kernel_of

_FINE = 0.35  # of the spacing: narrower Gaussians act as a nugget
_TAKEN = 0.65  # their share that does so; the rest keeps the large scales rough


class Part(NamedTuple):
    """A positive definite summand of a factor."""

    mass: float  # `w'Cw >= mass / n` on any n points; 0 where that is not known
    variance: float  # `w'Cw` is at least this on all the points


class TermElsewhere:
    """Each factor is parted into large and small scales, and the products' bounds add up."""

    mean = 0.0  # over all pairs of cases

    def __init__(
        self, term: Term, sites: Support, times: Support, likely: Tally, allowance: Allowance
    ) -> None:
        self.times = _splits(term.time, times, likely.times, (1, 2, 4), allowance.share(0.5))
        self.time_variance = self.times[0][0].variance
        spread = max(min(likely.sites, likely.observations * self.time_variance), 1)
        self.spaces = _splits(term.space, sites, spread, (1, 1.4, 0.7), allowance)

    def aim(self, counts: Tally, allowance: Allowance) -> bool:
        """These bounds vary slowly with the counts, so their first aim serves for all."""
        return False

    def __call__(self, counts: Tally) -> Floats:
        sites, times, count = counts
        best = np.zeros(count.shape)
        for space, time in product(self.spaces, self.times):
            products = (
                np.maximum(
                    np.maximum(s.variance, s.mass / sites) * np.maximum(t.variance, t.mass / times),
                    s.mass * t.mass / count,
                )
                for s, t in product(space, time)
                if any(s) and any(t)
            )
            best = np.maximum(best, sum(products))
        return best


def _splits(
    factor: Factor | None,
    support: Support,
    count: float,
    multiples: tuple[float, ...],
    allowance: Allowance,
) -> list[list[Part]]:
    """The factor whole, and then parted at a few scales near the spacing of so many points."""
    if factor is None or support.size == 1:
        return [[Part(1.0, 1.0)]]
    axis, kept = Axis(factor, support, allowance), 1 - factor.nugget
    whole = Part(0.0 if factor.model == "periodic" else kept, axis.variance())
    splits = [[whole, Part(factor.nugget, 0.0)]]
    if kept and balls.can_cut(factor, axis.dimensions):
        for cut in np.multiply(multiples, balls.best_cut(count, axis.box)):
            large = kept * float(balls.large_scales(factor, cut, axis.dimensions, np.zeros(1))[0])
            splits.append([Part(large, axis.variance(cut)), Part(max(1 - large, 0.0), 0.0)])
    spacing = (axis.box[:2].prod() / count) ** (1 / min(axis.dimensions, 2))
    if kept and spacing and (parts := _less_gaussians(axis, _FINE * spacing)):
        splits.append(parts)
    return splits


def _less_gaussians(axis: Axis, cut: float) -> list[Part]:
    """The factor, parted from most of its Gaussians that are narrower than `cut`."""
    factor, kept = axis.factor, 1 - axis.factor.nugget
    widths, masses = gaussians(factor, axis.dimensions, cut / 40)
    if not (narrow := widths < cut).any():
        return []
    taken = _TAKEN * masses[narrow]

    def large_scales(r: Floats) -> Floats:
        values, near = kernel_of(factor)(r), r < 6.5 * cut
        lags, where = np.unique(r[near], return_inverse=True)
        small = np.zeros(len(lags))
        for width, mass in zip(widths[narrow], taken, strict=True):
            small += mass * np.exp(-((lags / width) ** 2))
        values[near] -= small[where]
        return values

    large = Part(kept * (masses.sum() - taken.sum()), kept * axis.solve(large_scales, 1 - _TAKEN))
    return [large, Part(factor.nugget + kept * taken.sum(), 0.0)]
