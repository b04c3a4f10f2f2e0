"""A lower bound on one sample's 1/c from its numbers of sites, times and observations.

1/c is the least `w'Cw` over weights that add up to 1, so bounds on the summands of C add up.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from designopt.assess.floor import scales
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis, Part
from designopt.assess.floor.grids import PointSet
from designopt.assess.floor.relaxation import Certificate, blanket, relax
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation, Factor


class Support(NamedTuple):
    """Everywhere and whenever a sample could observe, its existing observations included."""

    sites: PointSet
    times: PointSet
    existing: tuple[int, int, int]  # distinct sites, distinct times and observations
    likely: tuple[int, int, int]  # the same counts of a good design, to aim the bounds at


class VarianceBound:
    def __init__(self, model: Correlation, support: Support, seconds: float) -> None:
        self.model, self.support = model, support
        allowance = Allowance(seconds)
        time = Axis(model.time or Factor("exponential", 1.0), support.times, allowance)
        space = Axis(model.space, support.sites, allowance)
        sites, times, count = support.likely
        self.times = [time.split(0.0)]
        time_variance = self.times[0][0].variance
        self.spaces = _splits(space, max(min(sites, count * time_variance), 1), (0, 1, 1.4, 0.7))
        self.times += _splits(time, times, (1, 2, 4)) if len(time.points) > 1 else []
        self.certificates: list[Certificate] = []
        if model.nugget and model.sill:
            self.certificates = blanket(model, space, time_variance)
            self.certificates += relax(model, space, time, count)

    def __call__(self, sites: Floats, times: Floats, new: Floats) -> Floats:
        """The bound for designs with at most so many new sites, times and observations."""
        model, support = self.model, self.support
        old_sites, old_times, old = support.existing
        sites = np.clip(sites + old_sites, 1, len(support.sites.points))
        times = np.clip(times + old_times, 1, len(support.times.points))
        count = np.maximum(new + old, 1)
        fading = np.zeros(count.shape)
        for space, time in product(self.spaces, self.times):
            terms = (
                np.maximum(
                    np.maximum(s.variance, s.mass / sites) * np.maximum(t.variance, t.mass / times),
                    s.mass * t.mass / count,
                )
                for s, t in product(space, time)
                if any(s) and any(t)
            )
            fading = np.maximum(fading, sum(terms))
        variance = model.sill * fading + model.nugget / count
        for certificate in self.certificates:
            variance = np.maximum(variance, 1 / certificate.size(count - old, old))
        return variance + model.site_effect / sites


def _splits(axis: Axis, count: float, multiples: tuple[float, ...]) -> list[list[Part]]:
    """The factor, parted at a few scales near the spacing of so many points."""
    if not scales.can_cut(axis.factor, axis.dimensions):
        return [axis.split(0.0)]
    cut = scales.best_cut(count, axis.box)
    return [axis.split(multiple * cut) for multiple in multiples]
