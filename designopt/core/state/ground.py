"""The constant data of a search, as the kernels read it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.algebra.field import Field
from designopt.core.compiler.series import Series
from designopt.core.state.nearby import SiteIndex
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.geo.travel import Access

# The counts that rules bound for each sample. REQUIRED counts its required sites in use.
OBSERVATIONS, SITES, TIMES, REQUIRED = COUNTS = range(4)
UNBOUNDED = 2**40


class Tariff(NamedTuple):
    observation: Floats  # samples x sites; an axis along which the price is the same has length 1
    site: Floats  # likewise
    occasion: Floats
    surcharge: Floats  # samples x times
    travel: float  # for a unit of length; 0 without travel
    depot: int  # its row of `Ground.points`
    access: Access  # empty for straight lines
    junctions: Floats

    def at(self, samples: ArrayLike, sites: Ints) -> tuple[Floats, Floats]:
        """The price of an observation, and that of the site."""
        observation, site = (
            price[np.minimum(samples, len(price) - 1), np.minimum(sites, price.shape[1] - 1)]
            for price in (self.observation, self.site)
        )
        return observation, site


class Rules(NamedTuple):
    open_sites: Mask  # samples x sites
    open_times: Mask  # samples x times
    required: Mask  # samples x sites, or samples x 0 where none is
    least: Ints  # counts x samples
    most: Ints
    max_visits: Ints
    max_per_occasion: Ints  # for each time
    max_occasions: int
    min_gap: float
    budget: float


class Ground(NamedTuple):
    """Candidates lead `points` and `times`; the places and times of existing data follow."""

    samples: int
    points: Floats  # x 3, centred
    times: Floats
    existing: Ints  # rows of sample, site and time
    fields: Series[Field]
    grids: Series[SiteIndex]
    tariff: Tariff
    rules: Rules
    weights: Floats  # scenarios x (samples + 1): on each sample's 1/c, and on 1/(N - samples)
    multiplicity: Floats  # observations that one new row of each sample stands for
    panel: bool  # whether only whole sites and dates may move

    def with_rules(self, **rules: Any) -> "Ground":
        return self._replace(rules=self.rules._replace(**rules))
