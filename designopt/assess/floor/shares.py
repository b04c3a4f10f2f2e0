"""One sample's share of the floor, for each way in which it could spend."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from designopt.assess.fieldwork.visits import distinct_places
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.support import Support, Tally
from designopt.assess.floor.variance import VarianceBound
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import Correlation
from designopt.model.design import Design
from designopt.model.problem import Problem

_FINE = 2e-4  # a run of counts this narrow is not split


class Boxes(NamedTuple):
    """Boxes of counts, each priced at its cheapest corner and valued at its best."""

    rows: Ints
    value: Floats  # the sample's weighted 1/c
    cost: Floats
    observations: Floats  # existing ones included
    slack: Floats  # what the best corner costs beyond the cheapest


class Share:
    def __init__(self, problem: Problem, index: int, budget: float) -> None:
        self.problem, self.index, self.sample = problem, index, problem.samples[index]
        self.weights: dict[Correlation, float] = defaultdict(float)
        for case in problem.weighted_scenarios:
            self.weights[case.correlations[index]] += case.weight * case.aeer_weights[index]
        sites, times, prices = problem.open_sites[index], problem.open_times[index], problem.prices
        observation, site, _, surcharge = prices.spread(
            len(problem.samples), len(sites), len(times)
        )
        self.price = _lowest(observation[index], sites) + _lowest(surcharge, times)
        self.site_price = _lowest(site[index], sites)
        self.old = problem.snapped_existing.take(problem.existing.sample == index)
        self.most_times = min(int(times.sum()), self.sample.n_times or len(times))
        self.by_site = bool(self.site_price) or problem.layout == "panel"
        self.bounds: list[VarianceBound] = []
        self.boxes = self._whole_box(int(np.count_nonzero(sites)), budget)
        for _ in range(6 if self.by_site else 9):
            self.split(np.arange(len(self.boxes)))

    def _whole_box(self, open_sites: int, budget: float) -> Floats:
        """A box is the first and last of its new sites, then those of its new observations."""
        sample, each = self.sample, self.price + self.site_price
        most_sites = min(open_sites, sample.site_bounds[1])
        most_sites = int(min(most_sites, budget / each if each else math.inf))
        most = min(most_sites * self.most_times, budget / self.price if self.price else math.inf)
        least = sample.n_observations or max(2 - len(self.old), sample.n_times or 0)
        whole = [sample.site_bounds[0], most_sites, least, sample.n_observations or int(most)]
        return np.array([whole], float)

    def prepare(self, design: Design | None, allowance: Allowance) -> None:
        """Build the bounds, and aim them at the design's counts or else at an even share's."""
        sites, times = self._supports()
        if not sites.size or not times.size or not len(self.boxes):
            return  # no design is feasible, and any floor holds
        if design is None:
            each, share = self.price + self.site_price, self.problem.budget / len(self.problem.keys)
            count = int(min(self.boxes[:, 3].max(), share / each if each else math.inf))
            new = Tally(min(count, self.boxes[:, 1].max()), min(count, self.most_times), count)
        else:
            new = _counts(design.take(design.sample == self.index))
        old = _counts(self.old)
        likely = Tally(*(max(a + b, 1) for a, b in zip(old, new, strict=True)))
        for done, model in enumerate(self.weights):
            part = allowance.share(1 / (len(self.weights) - done))
            self.bounds.append(VarianceBound(model, sites, times, old, likely, part))
            self.bounds[-1].aim(new, part)

    def _supports(self) -> tuple[Support, Support]:
        problem, index = self.problem, self.index
        known = problem.existing_sites[problem.existing.sample == index]
        usable, values = problem.open_sites[index], problem.times.values
        if (known >= 0).any():
            usable = usable.copy()
            usable[known[known >= 0]] = True
        others = problem.sites.frame.measure(distinct_places(self.old.xy[known < 0])[0])
        places = problem.sites.points, usable, others
        dates = (
            values[:, None],
            problem.open_times[index] | np.isin(values, self.old.time),
            np.setdiff1d(self.old.time, values)[:, None],
        )
        if not problem.here:
            return Support(*places), Support(*dates)
        cases, target = problem.cases[index], problem.target
        is_case = problem.regions[index] if target.xy is None else None
        if is_case is not None and target.within is not None:
            is_case = is_case & target.within
        return Support(*places, cases.ground, is_case), Support(*dates, cases.calendar)

    def options(self, occasions: int) -> Boxes:
        """The boxes that may hold a design on at most so many occasions."""
        new, cheapest, possible = self._corners(self.boxes, occasions)
        rows = np.flatnonzero(possible)
        new, value = Tally(*(each[rows] for each in new)), np.zeros(len(rows))
        for bound in self.bounds:
            value += self.weights[bound.model] * bound(new)
        dearest = self.site_price * new.sites + self.price * new.observations
        cost = cheapest[rows]
        return Boxes(rows, value, cost, new.observations + len(self.old), dearest - cost)

    def _corners(self, boxes: Floats, occasions: int) -> tuple[Tally, Floats, Mask]:
        """Each box's highest counts, its lowest cost, and whether the rules allow any of it."""
        sample, (few_sites, sites, few, count) = self.sample, boxes.T
        times = min(occasions, self.most_times)
        visits = min(times, sample.max_visits or times)
        count = np.minimum(count, sites * visits)
        if per_occasion := self.problem.max_per_occasion:
            count = np.minimum(count, times * per_occasion)
        few_sites = np.maximum(few_sites, np.ceil(few / max(visits, 1)))
        few = np.maximum(few, few_sites)
        most_times = np.minimum(times, count)
        if self.problem.layout == "panel":
            most_times = np.minimum(visits, count // np.maximum(few_sites, 1))
            count = np.minimum(count, sites * most_times)
            sites = np.minimum(sites, count // (sample.n_times or 1))
        sites = np.minimum(sites, count)
        possible = (few <= count) & (few_sites <= sites) & (most_times >= (sample.n_times or 0))
        cheapest = self.site_price * few_sites + self.price * few
        return Tally(sites, most_times, count), cheapest, possible

    def split(self, rows: Ints) -> bool:
        """Halve these boxes along each side that is worth it. False if there was none."""
        kept, boxes = np.delete(self.boxes, rows, axis=0), self.boxes[rows]
        for first in (0, 2) if self.by_site else (2,):
            low, high = boxes[:, first], boxes[:, first + 1]
            wide = high - low > _FINE * high
            middle = np.floor(np.sqrt((low + 1) * (high + 1)) - 1)[wide]
            upper = boxes[wide]
            upper[:, first], boxes[wide, first + 1] = middle + 1, middle
            boxes = np.vstack([boxes, upper])
        possible = self._corners(boxes, self.most_times)[2]
        self.boxes = np.vstack([kept, boxes[possible]])
        return len(boxes) > len(rows)

    def aim(self, row: int, occasions: int, allowance: Allowance) -> bool:
        """Tighten the bounds at a box's counts. False if they were aimed close by already."""
        new = Tally(*np.ravel(self._corners(self.boxes[[row]], occasions)[0]))
        return sum(bound.aim(new, allowance) for bound in self.bounds) > 0

    @property
    def seconds(self) -> float:
        """The forecast for one call of `options`."""
        terms = sum(len(bound.terms) for bound in self.bounds)
        return (1e-4 + 5e-8 * len(self.boxes)) * (3 + terms)


def _counts(design: Design) -> Tally:
    return Tally(len(distinct_places(design.xy)[0]), len(set(design.time)), len(design))


def _lowest(prices: Floats, among: Mask) -> float:
    if not among.any():
        return 0.0
    return float(prices[among].min() if prices.strides[0] else prices[0])  # one price is spread
