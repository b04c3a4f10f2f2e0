"""The virtual-noise relaxation, certified through its dual.

For `C = A + nugget I` and any vector v, `c(S) <= v'Av + sum over S of (1 - Av)^2 / nugget`.
Every v gives a bound, so the search for a good one may stop at any time.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.axis import Axis
from designopt.model.arrays import Floats
from designopt.model.correlation import MODELS, Correlation
from designopt.model.limits import MAX_OBSERVATIONS

ROUNDS, STEPS = 25, 25


class Certificate(NamedTuple):
    base: float
    gains: Floats  # falling; the last holds for all further observations

    def size(self, new: Floats, existing: int) -> Floats:
        """The most that c can be. Existing observations may repeat, so each gets the top gain."""
        totals = np.concatenate([[0], np.cumsum(self.gains)])
        listed = np.minimum(new, len(self.gains)).astype(int)
        gained = existing * self.gains[0] + totals[listed] + (new - listed) * self.gains[-1]
        return self.base + gained


def relax(model: Correlation, space: Axis, time: Axis, count: int) -> list[Certificate]:
    """A certificate that is tight for about `count` observations, if one is affordable."""
    shape, allowance = (len(space.points), len(time.points)), space.allowance
    elementwise = 2e-8 * shape[0] * shape[1] + 5e-5
    if not allowance.covers(3 * STEPS * elementwise):
        return []
    in_space, in_time = space.multiplier(shape[1]), time.multiplier(shape[0])
    if in_space is None or in_time is None:
        return []

    def smooth(values: Floats) -> Floats:
        return model.sill * in_time[0](in_space[0](values).T).T

    # The first round takes every candidate, which gives the ceiling and shows where weight goes.
    share, dual = np.ones(shape), np.zeros(shape)
    found = []
    for _ in range(ROUNDS):
        if not allowance.spend((STEPS + 2) * (in_space[1] + in_time[1] + elementwise)):
            break
        dual = _descend(smooth, model.nugget / share, dual)
        fitted = smooth(dual)
        gains = -np.sort(-((1 - fitted) ** 2), axis=None)[:MAX_OBSERVATIONS] / model.nugget
        found.append(Certificate(float(np.vdot(dual, fitted)), gains))
        share = np.abs(dual) + 1e-4 * np.abs(dual).mean()
        for _ in range(8):  # towards shares of at most 1 that add up to the count
            share = np.minimum(share * (count / share.sum()), 1.0)
    return sorted(found, key=lambda each: float(each.size(np.array(count), 0)))[:1]


def _descend(smooth: Callable[[Floats], Floats], noise: Floats, start: Floats) -> Floats:
    """A few conjugate-gradient steps on `(A + diag(noise)) v = 1`."""
    from scipy.sparse.linalg import LinearOperator, cg

    def operator(apply: Callable[[Floats], Floats]) -> LinearOperator:
        square = noise.size, noise.size
        return LinearOperator(square, lambda v: apply(v.reshape(noise.shape)).ravel(), dtype=float)

    matrix, scaling = operator(lambda v: smooth(v) + noise * v), operator(lambda v: v / (1 + noise))
    dual, _ = cg(matrix, np.ones(noise.size), start.ravel(), rtol=1e-9, maxiter=STEPS, M=scaling)
    return dual.reshape(noise.shape)


def blanket(model: Correlation, space: Axis, time_variance: float) -> list[Certificate]:
    """Certificates for any number of sites in a plane: v spread evenly over a margin round them."""
    factor = space.factor
    level = model.sill * (1 - factor.nugget) * time_variance
    if space.dimensions != 2 or not level:
        return []
    radii = np.linspace(0, factor.reach(1e-18) / factor.range, 20_001)
    heights, rings = MODELS[factor.model](radii, factor.smoothness), math.pi * np.diff(radii**2)
    whole = rings @ heights[:-1] * (1 + 1e-9)  # the kernel's integral, from above
    within = np.cumsum(rings * heights[1:]) / whole  # the share inside each radius, from below
    certificates = []
    for ring in np.searchsorted(within, [0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.995]):
        ring = min(ring, len(within) - 1)
        margin = radii[ring + 1]
        area = space.box.prod() + 2 * margin * space.box.sum() + math.pi * margin**2
        gain = (1 - within[ring]) ** 2 / model.nugget
        certificates.append(Certificate(area / whole / level, np.array([gain])))
    return certificates
