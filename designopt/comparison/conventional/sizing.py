"""The shape of a conventional design: how many sites, dates and visits the money buys."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.prices import affordable
from designopt.model.problem import Problem


class Scheme(NamedTuple):
    """What is wished for. The problem's own counts and caps come first."""

    dates: int  # evenly spaced
    visits: float  # to each site; fewer than the dates makes a rotating panel
    shares: tuple[float, ...]  # each sample's, of the observations
    staggered: bool = False  # the samples take dates in turn, to ease a cap on each occasion


class Allotment(NamedTuple):
    """One sample's part of a plan, once sized."""

    sites: int
    observations: int
    dates: tuple[int, ...]

    def slots(self) -> tuple[Ints, Ints]:
        """Each observation's site, counted from 0, and date. Both are used evenly."""
        slot = np.arange(self.observations)
        return slot % self.sites, np.array(self.dates, int)[slot * len(self.dates) // len(slot)]


Shapes = tuple[Allotment, ...]


class Sizer:
    """Sizes plans at mean prices, for sites drawn from the given pools."""

    def __init__(self, problem: Problem, pools: list[Ints]) -> None:
        self.problem = problem
        self._room = [len(pool) for pool in pools]
        samples = range(len(pools))
        self._needed = [2 - len(problem.training(Design.empty(), index).rows) for index in samples]
        self._all_room = len(np.unique(np.concatenate(pools)))
        observation, site, self._occasion, self._surcharge = problem.prices.spread(
            len(problem.samples), len(problem.sites), len(problem.times)
        )
        self._prices = [
            (observation[index, pool].mean(), site[index, pool].mean()) if len(pool) else (0, 0)
            for index, pool in enumerate(pools)
        ]
        # Fitting each draw to the budget asks about the same few sizes again and again.
        self.shapes, self.cost = cache(self._shapes), cache(self._cost)
        self._calendars = cache(lambda plan: [self._calendar(index, plan) for index in samples])

    def _shapes(self, plan: Scheme, money: float) -> Shapes | None:
        """The largest design of this plan that the money buys, if it buys any."""
        calendars = self._calendars(plan)

        def sized(wishes: Sequence[float]) -> Shapes:
            return tuple(
                self._shape(index, calendars[index], plan.visits, int(wish))
                for index, wish in enumerate(wishes)
            )

        def too_much(total: int) -> bool:
            return not self._fits(sized([total * share for share in plan.shares]), money)

        if too_much(0):
            return None
        bound = 1
        while bound < MAX_OBSERVATIONS and not too_much(bound):
            bound *= 4
        total = bisect_left(range(bound), True, 1, key=too_much) - 1
        wishes = total * np.array(plan.shares)
        sizes = np.array([shape.observations for shape in sized(wishes.tolist())])
        # What rounding down leaves over goes to the samples that it cost most.
        for step in np.eye(len(sizes), dtype=int)[np.argsort(sizes - wishes, kind="stable")]:
            if self._fits(sized(sizes + step), money):
                sizes += step
        return sized(sizes.tolist())

    def _cost(self, shapes: Shapes) -> float:
        """At mean prices, and without travel; infinite for shapes that pass a cap."""
        if (
            sum(shape.observations for shape in shapes) > MAX_OBSERVATIONS
            or sum(shape.sites for shape in shapes) > self._all_room
        ):
            return math.inf
        dates = np.concatenate([shape.slots()[1] for shape in shapes])
        load = np.bincount(dates, minlength=len(self.problem.times))
        if load.max() > (self.problem.max_per_occasion or math.inf):
            return math.inf
        return float(
            sum(
                shape.observations * observation + shape.sites * site
                for shape, (observation, site) in zip(shapes, self._prices, strict=True)
            )
            + self._occasion @ (load > 0)
            + self._surcharge @ load
        )

    def _fits(self, shapes: Shapes, money: float) -> bool:
        return (cost := self.cost(shapes)) < math.inf and affordable(cost, money)

    def _calendar(self, index: int, plan: Scheme) -> tuple[int, ...]:
        """Evenly spaced dates, which the samples share as far as their windows let them."""
        problem, sample = self.problem, self.problem.samples[index]
        own = problem.open_times[index]
        count, dates = plan.dates, np.flatnonzero(problem.open_times.any(0))
        if plan.staggered:
            count = sample.n_times or count
            turns = len(problem.samples)
            shared = _evenly(problem.times.values, dates, turns * count)[index::turns]
        else:
            shared = _evenly(problem.times.values, dates, count)
        shared = shared[own[shared]]
        count = sample.n_times or len(shared) or count
        if problem.layout == "panel" and not sample.n_times:
            most = min(sample.max_visits or math.inf, own.sum())
            options = np.arange(1, int(most) + 1)
            if total := sample.n_observations:
                fewest, most_sites = sample.site_bounds
                sites = total / options
                fit = (sites % 1 == 0) & (sites >= fewest)
                options = options[fit & (sites <= min(most_sites, self._room[index]))]
            count = min(options.tolist(), key=lambda option: abs(option - count), default=count)
        if count != len(shared):
            shared = _evenly(problem.times.values, np.flatnonzero(own), count)
        return tuple(shared.tolist())

    def _shape(self, index: int, dates: tuple[int, ...], visits: float, wish: int) -> Allotment:
        sample = self.problem.samples[index]
        fewest, most = sample.site_bounds
        most = min(most, self._room[index])
        cap = min(len(dates), sample.max_visits or len(dates))
        least = max(self._needed[index], fewest, sample.n_times or 0)
        size = sample.n_observations or min(max(wish, least), most * cap)
        if not size:  # the sample makes do with its existing observations
            return Allotment(0, 0, ())
        if self.problem.layout == "panel":
            sites = min(max(math.ceil(size / len(dates)), fewest), most)
            return Allotment(sites, sites * len(dates), dates)
        return Allotment(min(max(math.ceil(size / min(visits, cap)), fewest), most), size, dates)


def _evenly(times: Floats, allowed: Ints, count: int) -> Ints:
    """`count` different allowed dates, as near to evenly spaced from first to last as may be."""
    if count >= len(allowed):
        return allowed
    values = times[allowed]
    wishes = np.linspace(values[0], values[-1], count) if count > 1 else [np.median(values)]
    nearest = np.searchsorted((values[1:] + values[:-1]) / 2, wishes)
    turn = np.arange(count)
    return allowed[np.minimum(np.maximum.accumulate(nearest - turn), len(allowed) - count) + turn]
