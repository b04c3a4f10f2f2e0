"""The plans that a problem allows."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.state.ground import OBSERVATIONS, SITES, TIMES, UNBOUNDED
from designopt.model.arrays import Floats, Ints
from designopt.search.plans.forecast import best_options
from designopt.search.traits import Traits, tally
from designopt.search.tuning import TUNING


class Plan(NamedTuple):
    """Visits to a site bind a panel, and only shape a free layout's start."""

    visits: tuple[int, ...]  # for each sample
    occasions: int  # 0: as many as the search likes


class Structure:
    def __init__(self, traits: Traits) -> None:
        self.traits, self.panel = traits, traits.ground.panel
        # Under a limit on an occasion, panels may do better on dates of their own.
        self.capped = self.panel and traits.cap < UNBOUNDED and traits.all_dates > 1
        self.counts_occasions = traits.charged_dates or self.capped
        visits = [self._visits(sample) for sample in range(traits.samples)]
        self.reducible = self.panel and all(map(len, visits))
        self.visits = [options if len(options) else np.ones(1, np.int64) for options in visits]
        self.has_choice = self.counts_occasions or max(map(len, self.visits)) > 1
        self.neighbours = cache(self._neighbours)

    def _visits(self, sample: int) -> Ints:
        """The numbers of visits to a site that are worth telling apart."""
        traits, rules = self.traits, self.traits.rules
        least, most = rules.least[:, sample], rules.most[:, sample]
        options = np.arange(1, min(traits.dates[sample], most[TIMES], rules.max_visits[sample]) + 1)
        if not self.panel:
            sites_matter = traits.charged_sites or most[SITES] < most[OBSERVATIONS]
            return options if sites_matter else options[:1]
        room = min(most[SITES], np.count_nonzero(rules.open_sites[sample]))
        sites = np.maximum(-(-least[OBSERVATIONS] // options), max(least[SITES], 1))
        fits = (options >= least[TIMES]) & (sites <= room) & (sites * options <= most[OBSERVATIONS])
        return options[fits]

    def plan(self, visits: ArrayLike, occasions: float) -> Plan:
        """The nearest plan that the rules allow."""
        pairs = zip(self.visits, np.broadcast_to(visits, len(self.visits)), strict=True)
        nearest = [int(options[np.abs(options - wish).argmin()]) for options, wish in pairs]
        if not self.counts_occasions:
            return Plan(tuple(nearest), 0)
        rules = self.traits.rules
        least = nearest if self.panel else rules.least[TIMES].tolist()
        most = nearest if self.panel else rules.most[TIMES].tolist()
        count = max(min(round(occasions), sum(most), self.traits.all_dates), *least, 1)
        return Plan(tuple(min(own, count) for own in nearest), count)

    def plan_of(self, rows: Ints) -> Plan:
        counts, sites = tally(rows, self.traits.samples)
        return self.plan(counts / np.maximum(sites, 1), len(np.unique(rows[:, 2])))

    def allows(self, rows: Ints) -> bool:
        """Whether rows have the layout. The kernels keep a panel whole, but do not check it."""
        parts = (rows[rows[:, 0] == sample] for sample in range(self.traits.samples))
        whole = (len(set(own[:, 1])) * len(set(own[:, 2])) == len(own) for own in parts)
        return not self.panel or all(whole)

    def _neighbours(self, plan: Plan) -> list[Plan]:
        """Plans that are a stride away, then those a single step away."""
        samples, values = self.traits.samples, (*plan.visits, plan.occasions)
        everything, (*one_sample, occasions_alone) = np.ones(samples + 1), np.eye(samples + 1)
        ways = [everything, occasions_alone, *(one_sample if self.panel else ())]
        axes, found = [*self.visits, np.arange(self.traits.all_dates + 1)], []
        for stride in TUNING.stride, 1.0:
            for way in ways:
                for sign in 1, -1:
                    *visits, occasions = map(_step, axes, values, sign * way, [stride] * len(way))
                    found.append(self.plan(visits, occasions))
        if self.capped:
            found += [self.plan(plan.visits, count) for count in (1, self.traits.all_dates)]
        return [other for other in dict.fromkeys(found) if other != plan]

    @cached_property
    def guess(self) -> tuple[Plan, Floats]:
        """A first plan and the samples' shares of the budget, at no cost in search."""
        # Were c to grow in step with spending, these would be the best shares.
        dates, roots = (
            self.traits.all_dates,
            np.sqrt(self.traits.ground.weights[:, :-1].sum(axis=0)),
        )
        plan, shares = self.plan(1, 1), (roots + 0.1 * roots.mean()) / (1.1 * roots.sum())
        small = self.counts(plan, shares).sum() <= TUNING.always_dense
        if small and self.traits.one_price and not self.has_choice:  # its chain finds them sooner
            return plan, shares
        fewest, most = (self.plan(count, count).occasions or dates for count in (1, dates))
        visits, occasions, shares = best_options(
            self.traits, self.visits, np.arange(fewest, most + 1)
        )
        if self.panel and not self.capped:
            occasions = 1  # as few as the visits allow
        return self.plan(visits, occasions), shares

    def counts(self, plan: Plan, shares: Floats) -> Ints:
        """About each sample's new observations."""
        occasions = plan.occasions or (max(plan.visits) if self.panel else 0)
        return self.traits.counts(shares, plan.visits, occasions)

    def rows_in_play(self, plan: Plan, shares: Floats) -> Ints:
        """What a run moves: a panel's sites, or else the observations."""
        counts = self.counts(plan, shares)
        reduced = self.reducible and not len(self.traits.ground.existing)
        return -(-counts // plan.visits) if reduced else counts


def _step(options: Ints, value: int, sign: float, stride: float) -> float:
    """The next option up or down, or a stride away if that is farther."""
    if not sign:
        return value
    beside = options.take(options.searchsorted(value) + int(sign), mode="clip").item()
    return max(beside, value * stride) if sign > 0 else min(beside, value / stride)
