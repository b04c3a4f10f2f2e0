"""The virtual-noise relaxation, certified through its dual.

For `C = A + nugget I`, any vector v and any number t, a design S has a variance of at least

    (t - v'Au)^2 / (v'Av + sum over S of (t - Av)^2 / nugget)

where u are the cases' weights, or zero if they lie elsewhere. Every v gives a bound, so the search
for a good one may stop at any time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis, Operator
from designopt.assess.floor.support import Support
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, Term
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.sums.kernels import kernel_of

ROUNDS, STEPS = 25, 25
_ROUNDING = 1e-12


class Certificate(NamedTuple):
    level: float  # t - v'Au
    base: float  # v'Av
    gains: Floats  # falling; the last holds for all further observations

    def variance(self, new: Floats, existing: int) -> Floats:
        """The least there can be. Existing observations may repeat, so each gets the top gain."""
        totals = np.concatenate([[0], np.cumsum(self.gains)])
        listed = np.minimum(new, len(self.gains)).astype(int)
        gained = existing * self.gains[0] + totals[listed] + (new - listed) * self.gains[-1]
        return max(self.level - _ROUNDING, 0) ** 2 / (self.base + gained + _ROUNDING)


def relax(
    terms: Sequence[Term],
    nugget: float,
    sites: Support,
    times: Support,
    count: int,
    allowance: Allowance,
) -> list[Certificate]:
    """A certificate that is tight for about `count` observations, if one is affordable."""
    shape = sites.size, times.size
    seconds = len(terms) * 2e-8 * math.prod(shape) + 5e-5
    if not allowance.covers(3 * STEPS * seconds):
        return []
    products = []
    for term in terms:
        in_space = _multiplier(term.space, sites, times.size, allowance)
        in_time = _multiplier(term.time, times, sites.size, allowance)
        if in_space is None or in_time is None:
            return []
        products.append((term.share, in_space[0], in_time[0]))
        seconds += in_space[1] + in_time[1]

    def smooth(values: Floats) -> Floats:
        parts = (share * time(space(values).T).T for share, space, time in products)
        return sum(parts, np.zeros(shape))

    pull, mean = np.zeros(shape), 0.0
    if sites.cases and times.cases:
        if not allowance.spend(2e-7 * len(terms) * len(sites.cases)):
            return []
        for term in terms:
            places = sites.cases.means(term.space, sites.cloud.points)
            pull += term.share * np.outer(places, times.cases.means(term.time, times.cloud.points))
            mean += term.share * sites.cases.mean(term.space) * times.cases.mean(term.time)

    # The first round takes every candidate, which gives the ceiling and shows where weight goes.
    share, weights = np.ones(shape), np.full(shape, 1 / math.prod(shape))
    found = []
    for _ in range(ROUNDS):
        if not allowance.spend((STEPS + 2) * seconds):
            break
        noise = nugget / share
        weights = _descend(smooth, noise, pull, weights)
        fitted = smooth(weights) - pull  # Av, for v the weights less the cases'
        target = float(np.vdot(share, fitted + noise * weights) / share.sum())
        gains = -np.sort(-((target - fitted) ** 2), axis=None)[:MAX_OBSERVATIONS] / nugget
        with_cases = float(np.vdot(weights, pull)) - mean
        base = float(np.vdot(weights, fitted)) - with_cases
        found.append(Certificate(target - with_cases, max(base, 0), gains))
        share = np.abs(weights) + 1e-4 * np.abs(weights).mean()
        for _ in range(8):  # towards shares of at most 1 that add up to the count
            share = np.minimum(share * (count / share.sum()), 1.0)
    return sorted(found, key=lambda each: float(each.variance(np.array(count), 0)))[-1:]


def _multiplier(
    factor: Factor | None, support: Support, columns: int, allowance: Allowance
) -> tuple[Operator, float] | None:
    if factor is None:
        return lambda values: np.broadcast_to(values.sum(axis=0), values.shape), 0.0
    return Axis(factor, support, allowance).multiplier(columns)


def _descend(smooth: Operator, noise: Floats, pull: Floats, weights: Floats) -> Floats:
    """A few conjugate-gradient steps on `w'(A + diag(noise))w - 2 w'pull` that keep w's sum."""
    scaling = 1 / (1 + noise)
    residual = pull - smooth(weights) - noise * weights
    direction, previous = np.zeros(noise.shape), 1.0
    for _ in range(STEPS):
        residual -= np.vdot(scaling, residual) / scaling.sum()
        if (energy := float(np.vdot(residual, scaling * residual))) < 1e-30:
            break
        direction, previous = scaling * residual + energy / previous * direction, energy
        image = smooth(direction) + noise * direction
        step = energy / np.vdot(direction, image)
        weights = weights + step * direction
        residual -= step * image
    return weights


def blanket(term: Term, nugget: float, sites: Support, time_variance: float) -> list[Certificate]:
    """Certificates for any number of sites in a plane: v spread evenly over a margin round them."""
    if (factor := term.space) is None or sites.candidates.shape[1] != 2:
        return []
    if not (level := term.share * (1 - factor.nugget) * time_variance):
        return []
    box = Axis(factor, sites, Allowance(0)).box
    radii = np.linspace(0, factor.reach(1e-18) / factor.range, 20_001)
    heights, rings = kernel_of(factor)(radii), math.pi * np.diff(radii**2)
    whole = rings @ heights[:-1] * (1 + 1e-9)  # the kernel's integral, from above
    within = np.cumsum(rings * heights[1:]) / whole  # the share inside each radius, from below
    certificates = []
    for ring in np.searchsorted(within, [0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995]):
        ring = min(ring, len(within) - 1)
        margin = radii[ring + 1]
        area = box.prod() + 2 * margin * box.sum() + math.pi * margin**2
        gain = (1 - within[ring]) ** 2 / nugget
        certificates.append(Certificate(1.0, area / whole / level, np.array([gain])))
    return certificates
