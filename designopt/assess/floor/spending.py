"""A proved lower bound on the AEER of every feasible design.

Each sample's 1/c is bounded from its counts, and the bound is minimised over every way to spend
the budget. Counts and spending go in cells, each priced at its cheapest corner and valued at its
best. Rules that are left out, such as spacing and travel, can only lower the floor.
"""

import heapq
import math
from collections import defaultdict

import numpy as np

from designopt.assess.fieldwork.visits import distinct_places
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.grids import PointSet
from designopt.assess.floor.variance import Support, VarianceBound
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.design import Design
from designopt.model.problem import Problem

SAFETY = 1e-7  # taken off for rounding


def aeer_floor(problem: Problem, design: Design | None = None, seconds: float = 1.0) -> float:
    """A number that the (scenario-weighted) AEER of no feasible design is under.

    A good `design` aims the work, and more `seconds` tighten large problems. The bound is valid
    whatever they are.
    """
    sides = [_Side(problem, index) for index in range(2)]
    models = sum(len(side.weights) for side in sides)
    for side in sides:
        side.prepare(design, seconds / models)
    occasions = np.broadcast_to(problem.prices.occasion, len(problem.times))
    charges = np.concatenate([[0], np.cumsum(np.sort(occasions[problem.open_times.any(axis=0)]))])
    by_site = any(side.site_price for side in sides)
    shares = np.linspace(0, 1, 257 if by_site else 2049)
    variance_weight = sum(case.weight * case.aeer_weights[2] for case in problem.weighted_scenarios)
    budget = min(problem.budget * (1 + 1e-9), 1e300)

    def cell(fewest: int, most: int) -> tuple[float, int, int]:
        """The floor of designs with from `fewest` to `most` occasions, then those two."""
        left = budget - charges[fewest]
        one, n1 = sides[0].best(left * shares[1:], most)
        two, n2 = sides[1].best(left * (1 - shares[:-1]), most)
        return np.min(one + two + variance_weight / np.maximum(n1 + n2 - 2, 1)), fewest, most

    cells = [cell(0, int(np.searchsorted(charges, budget, side="right")) - 1)]
    allowance = Allowance(seconds / 2)
    while charges[-1] and allowance.spend(models * (0.008 if by_site else 0.002)):
        _, fewest, most = cells[0]
        if fewest == most:
            break
        middle = (fewest + most) // 2
        heapq.heapreplace(cells, cell(fewest, middle))
        heapq.heappush(cells, cell(middle + 1, most))
    return float(cells[0][0] * (1 - SAFETY)) if cells[0][0] < math.inf else 0.0


class _Side:
    """One sample's lowest prices, its limits, and its share of the floor."""

    def __init__(self, problem: Problem, index: int) -> None:
        self.problem, self.index, self.sample = problem, index, problem.samples[index]
        self.weights: dict[Correlation, float] = defaultdict(float)
        for case in problem.weighted_scenarios:
            self.weights[case.correlations[index]] += case.weight * case.aeer_weights[index]
        sites, times = problem.open_sites[index], problem.open_times[index]
        observation, site, _, surcharge = problem.prices.spread(
            len(problem.samples), len(sites), len(times)
        )
        self.price = _lowest(observation[index][sites]) + _lowest(surcharge[times])
        self.site_price = _lowest(site[index][sites])
        self.most_times = min(int(times.sum()), self.sample.n_times or len(times))
        self.most_sites = min(int(sites.sum()), self.sample.site_bounds[1])
        self.most = self.sample.n_observations or self.most_sites * self.most_times
        if each := self.price + self.site_price:
            self.most_sites = int(min(self.most_sites, problem.budget * (1 + 1e-9) / each))
        self.old = problem.snapped_existing.take(problem.existing.sample == index)

    def prepare(self, design: Design | None, seconds: float) -> None:
        problem, index = self.problem, self.index
        open_sites, known = problem.open_sites[index], problem.existing_sites
        elsewhere = (problem.existing.sample == index) & ((known < 0) | ~open_sites[known])
        points = problem.sites.points.compress(open_sites, axis=0)
        if elsewhere.any():
            extra, _ = distinct_places(problem.snapped_existing.xy[elsewhere])
            points = np.vstack([points, problem.sites.frame.measure(extra)])
        times = np.union1d(problem.times.values[problem.open_times[index]], self.old.time)
        if design is not None:
            likely = _counts(design.take(design.sample == index))
        else:
            each = self.price + self.site_price
            count = int(min(self.most, problem.budget / 2 / each if each else math.inf))
            likely = min(count, self.most_sites), min(count, self.most_times), count
        old = _counts(self.old)
        sites, occasions, count = (max(a + b, 1) for a, b in zip(old, likely, strict=True))
        self.bounds: list[VarianceBound] = []
        if len(points) and len(times):  # or else no design is feasible, and any floor holds
            support = Support(
                PointSet(points), PointSet(times[:, None]), old, (sites, occasions, count)
            )
            self.bounds = [VarianceBound(model, support, seconds) for model in self.weights]

    def best(self, spends: Floats, times: float) -> tuple[Floats, Floats]:
        """At each spend: the least weighted variance, and the most observations."""
        sample, times = self.sample, min(times, self.most_times)
        cells = _cells(sample.site_bounds[0], self.most_sites, 64 if self.site_price else 1)
        low, high = (edge[:, None] for edge in cells)
        left = spends - self.site_price * low
        with np.errstate(over="ignore"):
            bought = np.floor(left / self.price) if self.price else np.where(left < 0, -1, np.inf)
        new = np.minimum(
            bought, np.minimum(high * min(times, sample.max_visits or times), self.most)
        )
        new = np.minimum(new, times * (self.problem.max_per_occasion or self.most))
        possible = new >= np.maximum(low, sample.n_observations or 0)
        possible &= times >= (sample.n_times or 0)
        new = np.maximum(new, 0)
        variance = np.zeros(new.shape)
        for bound in self.bounds:
            least = bound(np.minimum(high, new), np.minimum(times, new), new)
            variance += self.weights[bound.model] * least
        return (
            variance.min(axis=0, where=possible, initial=np.inf),
            new.max(axis=0, where=possible, initial=0) + len(self.old),
        )


def _cells(least: int, most: int, count: int) -> tuple[Floats, Floats]:
    """The first and last of up to `count` runs of whole numbers, longer as the numbers grow."""
    if most - least < count:
        return (np.arange(least, most + 1.0),) * 2
    edges = np.unique(np.rint(np.geomspace(least + 8, most + 9, count + 1))) - 8
    return edges[:-1], edges[1:] - 1


def _counts(design: Design) -> tuple[int, int, int]:
    return len(distinct_places(design.xy)[0]), len(set(design.time)), len(design)


def _lowest(prices: Floats) -> float:
    return float(prices.min()) if len(prices) else 0.0
