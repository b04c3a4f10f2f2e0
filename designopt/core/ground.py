"""The constant data of a search, as the kernels read it."""

import math
from typing import NamedTuple

import numpy as np

from designopt.core.curves import Curves, Layer, tabulate
from designopt.core.nearby import Grid, build_grid
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.design import Design
from designopt.model.geo.travel import Access
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.problem import Problem

# The counts that rules bound. The first three are pairs: add the sample's index.
OBSERVATIONS, SITES, TIMES, OCCASIONS, REQUIRED = 0, 2, 4, 6, 7
UNBOUNDED = 2**40


class Tariff(NamedTuple):
    observation: Floats  # 2 x sites, or 2 x 1 where every site costs the same
    site: Floats  # likewise
    occasion: Floats
    surcharge: Floats  # 2 x times
    travel: float  # for a unit of length; 0 without travel
    depot: int  # its row of `Ground.points`
    access: Access  # empty for straight lines
    junctions: Floats


class Rules(NamedTuple):
    open_sites: Mask  # 2 x sites
    open_times: Mask  # 2 x times
    required: Mask  # 2 x sites, or 2 x 0 where none is
    least: Ints  # of each count
    most: Ints
    max_visits: Ints
    max_per_occasion: Ints  # for each time
    min_gap: float
    budget: float


class Ground(NamedTuple):
    """Candidates lead `points` and `times`; the places and times of existing data follow."""

    points: Floats  # x 3, centred
    times: Floats
    existing: Ints  # rows of sample, site and time
    curves: tuple[Curves, Curves]
    grids: tuple[Grid, Grid]
    tariff: Tariff
    rules: Rules
    terms: Floats  # scenarios x 3: the weights on 1/c1, 1/c2 and 1/(N - 2)
    multiplicity: Floats  # observations that one new row of each sample stands for
    panel: bool  # whether only whole sites and dates may move
    fragile: bool  # whether a smooth model has so little nugget that the guard may bind


def lay_ground(problem: Problem) -> Ground:
    points, times, existing = _with_existing(problem)
    if problem.travel is not None:
        points = np.vstack([points, problem.sites.frame.measure(problem.travel.depot[None])])
    centred = np.zeros((len(points), 3))
    centred[:, : points.shape[1]] = points - points[0]
    first, second = (
        tabulate(
            [Layer(case.correlations[s], at) for at, case in enumerate(problem.weighted_scenarios)],
            times,
        )
        for s in range(2)
    )
    region, other = problem.open_sites
    grid = build_grid(centred, region)
    return Ground(
        points=centred,
        times=times,
        existing=existing,
        curves=(first, second),
        grids=(grid, grid if np.array_equal(region, other) else build_grid(centred, other)),
        tariff=_tariff(problem, points),
        rules=_rules(problem, existing),
        terms=aeer_terms(problem),
        multiplicity=np.ones(2),
        panel=problem.layout == "panel",
        fragile=any(
            m.smooth and m.nugget < 1e-4 for c in problem.weighted_scenarios for m in c.correlations
        ),
    )


def candidate_counts(ground: Ground) -> Ints:
    """How many sites by times each sample has."""
    return [len(grid.sites) for grid in ground.grids] * ground.rules.open_times.sum(axis=1)


def aeer_terms(problem: Problem) -> Floats:
    return np.array(
        [np.multiply(case.aeer_weights, case.weight) for case in problem.weighted_scenarios]
    )


def _with_existing(problem: Problem) -> tuple[Floats, Floats, Ints]:
    points, times, rows = problem.sites.points, problem.times.values, np.zeros((0, 3), np.int64)
    if not len(problem.existing):
        return points, times, rows
    old = problem.snapped_existing
    places, site = np.unique(old.xy, axis=0, return_inverse=True)
    moments, time = np.unique(old.time, return_inverse=True)
    site = np.where(problem.existing_sites >= 0, problem.existing_sites, len(points) + site.ravel())
    dated = problem.times.locate(old.time)
    every = np.column_stack([old.sample, site, np.where(dated >= 0, dated, len(times) + time)])
    for sample in range(2):
        own = every[old.sample == sample]
        repeats_count = len(problem.training(Design.empty(), sample).times) == len(own)
        rows = np.vstack([rows, own if repeats_count else np.unique(own, axis=0)])
    points = np.vstack([points, problem.sites.frame.measure(places)])
    return points, np.concatenate([times, moments]), rows


def _tariff(problem: Problem, points: Floats) -> Tariff:
    prices = problem.prices.spread(len(problem.samples), len(problem.sites), len(problem.times))
    observation, site = (price[:, : None if price.strides[1] else 1] for price in prices[:2])
    access, junctions = _roads(problem, points)
    return Tariff(
        observation=np.array(observation, order="C"),
        site=np.array(site, order="C"),
        occasion=np.array(prices[2]),
        surcharge=np.array([prices[3], prices[3]]),
        travel=float(problem.travel.price) if problem.travel else 0.0,
        depot=len(points) - 1,
        access=access,
        junctions=junctions,
    )


def _roads(problem: Problem, points: Floats) -> tuple[Access, Floats]:
    """Only the depot and the sites that may be used join the roads."""
    network, stops = None, np.zeros(0, np.int64)
    if problem.travel:
        stops = np.append(np.flatnonzero(problem.open_sites.any(axis=0)), len(points) - 1)
        network = problem.travel.network(points[stops])
    size = len(points) if network else 0
    pairs = np.zeros((size, 2))
    access = Access(np.zeros(size, np.int64), pairs.astype(np.int64), pairs, np.zeros(size))
    if not network:
        return access, np.zeros((0, 0))
    for whole, part in zip(access, network[0], strict=True):
        whole[stops] = part
    return access, np.require(network[1], float, ["C", "W"])


def _rules(problem: Problem, existing: Ints) -> Rules:
    least, most = np.zeros(8, np.int64), np.full(8, UNBOUNDED)
    least[REQUIRED] = sum(len(set(sample.required)) for sample in problem.samples)
    required = np.zeros((2, len(problem.sites) if least[REQUIRED] else 0), bool)
    for index, sample in enumerate(problem.samples):
        lacking = max(2 - int(np.sum(existing[:, 0] == index)), 0)
        least[OBSERVATIONS + index] = sample.n_observations or lacking
        most[OBSERVATIONS + index] = sample.n_observations or MAX_OBSERVATIONS
        least[SITES + index], most[SITES + index] = sample.site_bounds
        least[TIMES + index], most[TIMES + index] = sample.n_times or 0, sample.n_times or UNBOUNDED
        required[index, list(sample.required)] = True
    return Rules(
        open_sites=problem.open_sites,
        open_times=problem.open_times,
        required=required,
        least=least,
        most=most,
        max_visits=np.array([sample.max_visits or UNBOUNDED for sample in problem.samples]),
        max_per_occasion=np.full(len(problem.times), problem.max_per_occasion or UNBOUNDED),
        min_gap=float(problem.min_gap),
        # A running total rounds differently from a fresh sum, so half the usual margin is kept.
        budget=problem.budget * (1 + 5e-13) if math.isfinite(problem.budget) else math.inf,
    )
