"""A probability sample of the ground to be mapped, from which a map's accuracy can be estimated."""

from typing import NamedTuple

import numpy as np

from designopt.mapping.grts import grts
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.problem import Problem
from designopt.model.sites import Sites
from designopt.model.sums.grids import find_grid

FEWEST = 2  # sites in a stratum, or it has no standard error


class Holdout(NamedTuple):
    strata: list[tuple[int, ...]]  # the classes whose regions hold each stratum: usually one
    sizes: Ints  # how many sites each stratum had to draw from
    site: Ints  # each chosen candidate
    stratum: Ints  # and its stratum
    time: Floats  # when to visit it

    @property
    def inclusion_probability(self) -> Floats:
        return (np.bincount(self.stratum) / self.sizes)[self.stratum]


def draw_holdout(
    problem: Problem,
    size: int,
    avoid: Design | None = None,
    seed: int = 0,
    accessible: bool = False,
) -> Holdout:
    """A GRTS sample in each class's region, at times drawn at random among the cases'.

    Ground that several classes share is a stratum of its own, so each site has one chance.
    """
    require(size % 1 == 0, f"the size must be a whole number, not {size}")
    check_limit(size, MAX_OBSERVATIONS, "sites in a holdout", "ask for fewer")
    require(seed >= 0, f"seed must be at least 0, not {seed}")
    membership = _membership(problem, avoid, accessible)
    codes, sizes = np.unique(membership[membership > 0], return_counts=True)
    require(
        size <= sizes.sum(),
        f"a holdout of {size:,} is more than the {sizes.sum():,} sites to draw from; ask for fewer",
    )
    least = max(np.minimum(sizes, FEWEST).sum(), 1)
    require(
        size >= least,
        f"a holdout of {size} is too small to give standard errors in {len(sizes)} strata; "
        f"ask for at least {least}",
    )
    random, chosen = np.random.default_rng(seed), []
    counts = allocate(int(size), sizes)
    for code, count in zip(codes, counts, strict=True):
        own = np.flatnonzero(membership == code)
        chosen.append(own[grts(problem.sites.points[own], count, random)])
    times = problem.times.values if problem.target.times is None else problem.target.times
    return Holdout(
        [tuple(k for k in range(len(problem.samples)) if code >> k & 1) for code in codes],
        sizes,
        np.concatenate([np.sort(sites) for sites in chosen]),
        np.repeat(np.arange(len(codes)), counts),
        random.choice(times, int(size)),
    )


def _membership(problem: Problem, avoid: Design | None, accessible: bool) -> Ints:
    """For each site that may be drawn, a bit for each class whose region holds it."""
    membership = np.zeros(len(problem.sites), np.int64)
    for index, region in enumerate(problem.regions):
        membership[region] += 1 << index
    if problem.target.within is not None:
        membership[~problem.target.within] = 0
    if accessible:
        membership[~can_visit(problem)] = 0
    if avoid is not None:
        trained = problem.sites.locate(avoid.xy)
        membership[trained[trained >= 0]] = 0
    return membership


def can_visit(problem: Problem) -> Mask:
    return np.logical_or.reduce(problem.open_sites)


def allocate(size: int, sizes: Ints) -> Ints:
    """Share a sample among strata by the square roots of their sizes.

    Shares by size serve the overall accuracy and the areas best, and equal ones the rare classes'
    accuracy. This lies between the two. Sites are given out one by one, by Huntington and Hill's
    rule, which minimises the sum of each stratum's size over its count.
    """
    counts = np.minimum(sizes, FEWEST)
    for _ in range(size - counts.sum()):
        counts[np.argmax((counts < sizes) * sizes / (counts * (counts + 1)))] += 1
    return counts


def cell_areas(sites: Sites, chosen: Ints) -> Floats | None:
    """The square metres that each chosen site stands for, if the sites are cells in a CRS."""
    grid = find_grid(sites.xy) if sites.frame.crs else None
    # Scattered sites with rounded coordinates lie on a grid too, but hardly fill it.
    if grid is None or min(grid.sides) == 1 or len(sites) < 0.02 * np.prod(grid.sides):
        return None
    xy, measure = sites.xy[chosen], sites.frame.measure
    sides = np.stack([measure(xy + step / 2) - measure(xy - step / 2) for step in grid.steps], 1)
    return np.sqrt(np.linalg.det(sides @ np.swapaxes(sides, 1, 2))).round(6)
