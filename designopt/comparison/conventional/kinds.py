"""The conventional designs, by the names that their users know."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from designopt.comparison.conventional import patterns
from designopt.comparison.conventional.hypercube import conditioned_hypercube
from designopt.comparison.conventional.patterns import Pool
from designopt.model.arrays import Floats, Ints
from designopt.model.problem import Problem

Pattern = Callable[[Pool, int, Generator], Floats]


class Kind(NamedTuple):
    """How the samples share the observations, and where each one's sites are to lie."""

    places: Callable[[list[Pool], list[int], Generator], list[Floats]]
    by_area: bool = True  # or else the samples are equal

    def shares(self, problem: Problem) -> tuple[float, ...]:
        sizes = np.array([region.sum() if self.by_area else 1 for region in problem.regions])
        return tuple((sizes / max(sizes.sum(), 1)).tolist())


def _in_each_class(
    pattern: Pattern, pools: list[Pool], counts: list[int], rng: Generator
) -> list[Floats]:
    return [
        pattern(pool, count, own) if count else pool.points[:0]
        for pool, count, own in zip(pools, counts, rng.spawn(len(pools)), strict=True)
    ]


USUAL = "GRTS"  # what a careful survey would use
HYPERCUBE = "conditioned Latin hypercube"

KINDS = {
    "random, equal sizes": Kind(partial(_in_each_class, patterns.simple_random), by_area=False),
    "random, by area": Kind(partial(_in_each_class, patterns.simple_random)),
    USUAL: Kind(partial(_in_each_class, patterns.spatially_balanced)),
    "k-means coverage": Kind(partial(_in_each_class, patterns.coverage)),
    "regular grid": Kind(partial(_in_each_class, patterns.regular_grid)),
    "maximin": Kind(partial(_in_each_class, patterns.maximin)),
}


def hypercube_in(imagery: Callable[[Ints], Floats]) -> Kind:
    """The conditioned Latin hypercube. `imagery` gives a row of values for each of some sites."""

    def places(pools: list[Pool], counts: list[int], rng: Generator) -> list[Floats]:
        chosen = conditioned_hypercube([imagery(pool.sites) for pool in pools], counts, rng)
        return [pool.points[own] for pool, own in zip(pools, chosen, strict=True)]

    return Kind(places)
