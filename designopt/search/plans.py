"""A design's structure: the choices that single moves are slow to change."""

import math
from typing import NamedTuple

import numpy as np

from designopt.core.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.model.arrays import Ints
from designopt.model.problem import Problem
from designopt.search.starts import expected_counts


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
        self.charged = bool(tariff.occasion.any() or tariff.travel) and self.dates > 1
        self.visits = [self._visits(sample) for sample in range(2)]
        self.reducible = ground.panel and all(len(options) for options in self.visits)
        self.visits = [options if len(options) else np.ones(1, np.int64) for options in self.visits]

    def _visits(self, sample: int) -> Ints:
        rules = self.ground.rules
        most = min(
            rules.open_times[sample].sum(), rules.most[TIMES + sample], rules.max_visits[sample]
        )
        options = np.arange(1, most + 1)
        if not self.ground.panel:
            sited = self.ground.tariff.site.any() or rules.most[SITES + sample] < self.most(sample)
            return options if sited else options[:1]
        options = options[options >= rules.least[TIMES + sample]]
        if count := self.problem.samples[sample].n_observations:
            sites = count // options
            fits = (sites >= rules.least[SITES + sample]) & (sites <= rules.most[SITES + sample])
            options = options[(count % options == 0) & fits]
        return options[: len(options) * rules.open_sites[sample].any()]

    def most(self, sample: int) -> int:
        return int(self.ground.rules.most[OBSERVATIONS + sample])

    @property
    def fixed(self) -> bool:
        """Whether there is no structure to search."""
        if self.ground.panel:
            return not self.neighbours(self.plan((1, 1), 0), 1.0)
        return not self.charged and (self.dates == 1 or all(len(v) == 1 for v in self.visits))

    def allows(self, rows: Ints) -> bool:
        """Whether rows have the layout. The kernels keep a panel whole, but do not check for one."""
        parts = (rows[rows[:, 0] == sample] for sample in range(2 * self.ground.panel))
        return all(len(set(own[:, 1])) * len(set(own[:, 2])) == len(own) for own in parts)

    def plan(self, visits: tuple[float, float], occasions: float, share: float = 0.5) -> Plan:
        """The nearest plan that the rules allow."""
        first, second = (
            int(options[np.abs(options - wish).argmin()])
            for options, wish in zip(self.visits, visits, strict=True)
        )
        if not self.charged:
            return Plan((first, second), 0, share)
        least = self.ground.rules.least[TIMES : TIMES + 2]
        if self.ground.panel:
            low, high = max(first, second, first + second - self.shared), first + second
        else:
            low, high = max(*least, 1, least.sum() - self.shared), self.dates
            high = min(high, self.ground.rules.most[TIMES : TIMES + 2].sum())
        count = int(max(min(round(occasions), high, self.dates), low))
        return Plan((min(first, count), min(second, count)), count, share)

    def neighbours(self, plan: Plan, stride: float) -> list[Plan]:
        """Plans that differ by the factor `stride`, or by one step of the options at least."""

        def step(options: Ints, value: int, sign: int) -> float:
            at = int(np.clip(np.searchsorted(options, value) + sign, 0, len(options) - 1))
            return sign * max(sign * options[at], sign * value * stride**sign) if sign else value

        ways = [(1, 1, 1), (0, 0, 1)]
        ways += [(1, 0, 0), (0, 1, 0)] if self.ground.panel else [(1, 1, 0)]
        found = []
        for way in ways:
            for sign in 1, -1:
                first, second = (
                    step(self.visits[i], plan.visits[i], sign * way[i]) for i in (0, 1)
                )
                occasions = step(np.arange(self.dates + 1), plan.occasions, sign * way[2])
                found.append(self.plan((first, second), occasions, plan.share))
        return [other for other in dict.fromkeys(found) if other != plan]

    def guess(self) -> Plan:
        """A first plan, from the mean correlations of evenly spread sites and times."""
        if self.fixed:
            return self.plan((1, 1), 0)
        counts = np.unique(np.geomspace(1, self.dates, 12).round())
        plans = [self.plan((m * part, m * part), m) for m in counts for part in (1, 0.6, 0.01)]
        case, ground = self.problem.cases[0], self.ground
        lags = 1 - np.sqrt(1 - (np.arange(200) + 0.5) / 200)  # between two uniform points
        span = np.ptp(self.problem.times.values)
        means = []
        for model, grid in zip(case.correlations, ground.grids, strict=True):
            side = math.sqrt(len(grid.sites)) * grid.cell
            in_time = model.time(lags * span).mean() if model.time else 1.0
            means.append((model.space(lags * side).mean() ** 2, in_time))

        def aeer(plan: Plan) -> float:
            occasions = plan.occasions or (max(plan.visits) if ground.panel else self.dates)
            sizes, total = np.maximum(expected_counts(ground, plan.visits, 0.5, occasions), 1), 0.0
            for sample, (model, n) in enumerate(zip(case.correlations, sizes, strict=True)):
                sites = min(n / plan.visits[sample], len(ground.grids[sample].sites))
                n, times = (
                    sites * plan.visits[sample],
                    plan.visits[sample] if ground.panel else occasions,
                )
                in_space, in_time = means[sample]
                shared = math.hypot(1 / sites, in_space) * math.hypot(1 / times, in_time)
                crowded = math.hypot(1 / plan.visits[sample], in_time) / sites
                variance = model.sill * max(shared, crowded) + model.nugget / n
                total += ground.terms[0, sample] * (variance + model.site_effect / sites)
            return total

        return min(dict.fromkeys(plans), key=aeer)

    def dates_for(self, count: int, allowed: np.ndarray, random: np.random.Generator) -> Ints:
        """So many of the allowed times, about evenly spaced from the first to the last."""
        options, times = np.flatnonzero(allowed), self.problem.times.values
        count = min(count, len(options))
        if not count:
            return options[:0]
        spots = np.linspace(0, 1, count) if count > 1 else random.random(1)
        wanted = times[options[0]] + spots * (times[options[-1]] - times[options[0]])
        ranks = np.interp(wanted, times[options], np.arange(len(options)))
        ranks = np.floor(ranks + random.uniform(0.25, 0.75)).astype(np.int64)
        steps = np.arange(count)  # pushing clashes aside keeps the times distinct
        ranks = np.minimum(np.maximum.accumulate(ranks - steps), len(options) - count) + steps
        return options[ranks]

    def calendar(
        self, counts: tuple[int, int], occasions: int, random: np.random.Generator
    ) -> np.ndarray:
        """(2, times): dates for each sample, within `occasions` in all where that is given."""
        open_times = self.ground.rules.open_times
        chosen = np.zeros_like(open_times)
        common = min(max(sum(counts) - occasions, 0), *counts) if occasions else 0
        chosen[:, self.dates_for(common, open_times.all(axis=0), random)] = True
        for sample in np.argsort(open_times.sum(axis=1)):
            lacking = counts[sample] - chosen[sample].sum()
            if not occasions:
                chosen[sample, self.dates_for(lacking, open_times[sample], random)] = True
                continue
            if common and lacking:  # spread the larger set evenly, and share from within it
                free = open_times[sample] & ~chosen[sample]
            else:
                free = open_times[sample] & ~chosen.any(axis=0)
            inner = self.dates_for(lacking + 2, free, random)[1:-1]
            free = free if free.sum() >= lacking else open_times[sample] & ~chosen[sample]
            chosen[
                sample, inner if len(inner) == lacking else self.dates_for(lacking, free, random)
            ] = True
        return chosen
