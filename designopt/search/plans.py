"""A design's structure: the choices that single moves are slow to change."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from designopt.core.ground import OBSERVATIONS, SITES, TIMES, UNBOUNDED, Ground
from designopt.model.arrays import Ints
from designopt.model.problem import Problem
from designopt.search.dates import Calendar
from designopt.search.guess import best_structure
from designopt.search.starts import expected_counts

STRIDE = 1.3  # the factor by which a search first varies a plan's counts
_FEW_SITES = 20


class Plan(NamedTuple):
    """Visits to a site bind a panel, and only shape a free layout's start."""

    visits: tuple[int, int]
    occasions: int  # 0: as many as the search likes
    share: float = 0.5  # of the budget that T1 starts with


class Structure:
    """The plans that a problem allows."""

    def __init__(self, problem: Problem, ground: Ground) -> None:
        self.problem, self.ground = problem, ground
        rules, tariff = ground.rules, ground.tariff
        self.dates = int(rules.open_times.any(axis=0).sum())
        self.shared = int(rules.open_times.all(axis=0).sum())
        # Under a limit on an occasion, two panels may do better on dates of their own.
        self.capped = bool(ground.panel and rules.max_per_occasion.max() < UNBOUNDED)
        self.charged = self.dates > 1 and bool(
            tariff.occasion.any() or tariff.travel or self.capped
        )
        self._sizes: dict[Plan, int] = {}
        visits = [self._visits(sample) for sample in range(2)]
        self.reducible = ground.panel and all(len(options) for options in visits)
        self.visits = [options if len(options) else np.ones(1, np.int64) for options in visits]

    def _visits(self, sample: int) -> Ints:
        """The numbers of visits to a site that are worth telling apart."""
        rules = self.ground.rules
        least, most = rules.least[sample:], rules.most[sample:]
        top = min(rules.open_times[sample].sum(), most[TIMES], rules.max_visits[sample])
        options = np.arange(1, top + 1)
        if not self.ground.panel:
            sites_matter = self.ground.tariff.site.any() or most[SITES] < most[OBSERVATIONS]
            return options if sites_matter else options[:1]
        room = min(most[SITES], np.count_nonzero(rules.open_sites[sample]))
        sites = np.maximum(-(-least[OBSERVATIONS] // options), max(least[SITES], 1))
        fits = (options >= least[TIMES]) & (sites <= room) & (sites * options <= most[OBSERVATIONS])
        return options[fits]

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(self.problem, self.ground)

    @cached_property
    def fixed(self) -> bool:
        """Whether there is no structure to search."""
        if self.ground.panel:
            return not self.neighbours(self.plan((1, 1), 0), 1.0)
        return not self.charged and all(len(options) == 1 for options in self.visits)

    def size(self, plan: Plan) -> int:
        """About how many new observations a design has."""
        if plan not in self._sizes:
            dates = max(plan.visits) if self.ground.panel else self.dates
            counts = expected_counts(self.ground, plan.visits, plan.share, plan.occasions or dates)
            self._sizes[plan] = max(int(counts.sum()), 1)
        return self._sizes[plan]

    def allows(self, rows: Ints) -> bool:
        """Whether rows have the layout. The kernels keep a panel whole, but do not check it."""
        parts = (rows[rows[:, 0] == sample] for sample in range(2))
        whole = (len(set(own[:, 1])) * len(set(own[:, 2])) == len(own) for own in parts)
        return not self.ground.panel or all(whole)

    def plan(self, visits: tuple[float, float], occasions: float, share: float = 0.5) -> Plan:
        """The nearest plan that the rules allow."""
        first, second = (
            int(options[np.abs(options - wish).argmin()])
            for options, wish in zip(self.visits, visits, strict=True)
        )
        if not self.charged:
            return Plan((first, second), 0, share)
        least, most = (
            bound[TIMES : TIMES + 2].tolist()
            for bound in (self.ground.rules.least, self.ground.rules.most)
        )
        if self.ground.panel:
            least = most = [first, second]
        count = max(
            min(round(occasions), sum(most), self.dates), *least, sum(least) - self.shared, 1
        )
        return Plan((min(first, count), min(second, count)), count, share)

    def neighbours(self, plan: Plan, stride: float) -> list[Plan]:
        """Plans that differ by the factor `stride`, or by one step of the options at least."""
        # Which way each goes: T1's visits, T2's, and the occasions.
        ways = [(1, 1, 1), (0, 0, 1), (1, 0, 0), (0, 1, 0)] + [(1, -1, 0)] * self.ground.panel
        axes = [*self.visits, np.arange(self.dates + 1)]
        values, found = (*plan.visits, plan.occasions), self._exhausting(plan)
        for way in ways:
            for sign in 1, -1:
                first, second, occasions = (
                    _step(options, value, sign * turn, stride) if turn else value
                    for options, value, turn in zip(axes, values, way, strict=True)
                )
                found.append(self.plan((first, second), occasions, plan.share))
        if self.capped:
            found += [self.plan(plan.visits, count, plan.share) for count in (1, self.dates)]
        return [other for other in dict.fromkeys(found) if other != plan]

    def guess(self) -> Plan:
        """A first plan, at no cost in search."""
        if self.fixed:
            return self.plan((1, 1), 0)
        fewest = self.plan((1, 1), 1).occasions or self.dates
        most = self.plan((self.dates, self.dates), self.dates).occasions or self.dates
        options = np.arange(fewest, most + 1)
        visits, occasions, share = best_structure(self.problem, self.ground, self.visits, options)
        if self.ground.panel and not self.capped:
            occasions = 1  # as few as the visits allow
        plan = self.plan(visits, occasions, share)
        return next(iter(self._exhausting(plan)), plan)

    def _exhausting(self, plan: Plan) -> list[Plan]:
        """Nearby plans that spend it all, which a panel of few sites may not; nearest first."""
        tariff, budget = self.ground.tariff, self.ground.rules.budget
        if not self.ground.panel or tariff.travel or math.isinf(budget):
            return []
        site, dates = tariff.site.mean(), plan.occasions * tariff.occasion.mean()
        visits = np.mean(plan.visits) * (tariff.observation.mean() + tariff.surcharge.mean())
        sites = (budget - dates) / (site + visits) if visits else math.inf
        if not 1 < sites < _FEW_SITES:
            return []
        found = []
        for count in sorted({math.floor(sites), math.ceil(sites)}, key=lambda n: abs(n - sites)):
            scale = (budget - count * site) / (count * visits + dates)
            first, second, occasions = np.floor(scale * np.array([*plan.visits, plan.occasions]))
            found.append(self.plan((first, second), occasions, plan.share))
        return found


def _step(options: Ints, value: int, sign: int, stride: float) -> float:
    beside = options.take(options.searchsorted(value) + sign, mode="clip").item()
    return max(beside, value * stride) if sign > 0 else min(beside, value / stride)
