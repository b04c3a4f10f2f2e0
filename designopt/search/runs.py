"""One whole compiled search under one plan: the unit that every method is made of."""

import math
from dataclasses import dataclass

import numpy as np

from designopt.assess.routes import route
from designopt.core.ground import OBSERVATIONS, OCCASIONS, Ground
from designopt.model.arrays import Ints, Mask
from designopt.search.annealing import anneal, cool, move_seconds
from designopt.search.draft import Draft, to_design, to_rows
from designopt.search.greedy import descend
from designopt.search.panels import date_ground, expand, fare_of, site_ground
from designopt.search.plans import Plan, Structure
from designopt.search.schedule import HOT, WARM
from designopt.search.starts import filled, scattered
from designopt.search.timer import ALONE, Crew, Timer
from designopt.search.walker import Start, Walker


@dataclass
class Run:
    """A heat of zero makes the run greedy. With `warm` it starts from those rows."""

    structure: Structure
    ground: Ground
    plan: Plan
    heat: float
    random: np.random.Generator
    warm: Ints | None = None
    crew: Crew = ALONE

    def __call__(self, timer: Timer) -> Draft | None:
        if self.structure.reducible:
            return self._panel(timer)
        if self.ground.panel:
            return (
                None
                if self.warm is None
                else self._improve(self.ground, Start.of(self.warm), timer)
            )
        ground, (visits, occasions, share) = self.ground, self.plan
        if self.warm is not None:
            start = filled(
                _on_dates(ground, self._dates_of(self.warm), occasions),
                self.warm,
                visits,
                share,
                self.random,
            )
        else:
            dates = (
                self.structure.calendar(self._date_counts(), occasions, self.random)
                if occasions
                else ground.rules.open_times
            )
            start = scattered(_on_dates(ground, dates, occasions), visits, share, self.random)
        if occasions and self.warm is None:
            most = ground.rules.most.copy()
            most[OCCASIONS] = max(occasions, len(np.unique(start.rows[:, 2])))
            ground = ground._replace(rules=ground.rules._replace(most=most))
        if not ground.tariff.travel:
            return self._improve(ground, start, timer)
        # The chain keeps its tours by cheapest insertion; a full routing frees money to spend.
        if not (draft := self._improve(ground, start, timer.share(0.75))) or not timer.left:
            return draft
        problem = self.structure.problem
        rows = to_rows(problem, route(problem, to_design(problem, draft.rows)))
        return self._improve(ground, Start.of(rows), timer, min(self.heat, WARM / 3)) or draft

    def _improve(
        self, ground: Ground, start: Start, timer: Timer, heat: float | None = None
    ) -> Draft | None:
        if not self.heat:
            return descend(ground, start, timer, self.random, self.crew)
        return anneal(ground, start, heat or self.heat, timer, self.random, self.crew)

    def _date_counts(self) -> tuple[int, int]:
        rules, occasions = self.ground.rules, self.plan.occasions
        own = rules.open_times.sum(axis=1)
        counts = np.minimum(own, rules.most[4:6]).clip(max=occasions)
        if counts.sum() - self.structure.shared > occasions:  # windows that overlap too little
            counts = np.ceil(counts * (occasions + self.structure.shared) / counts.sum() - 0.5)
        first, second = np.maximum(counts, np.maximum(rules.least[4:6], own > 0)).astype(int)
        return first, second

    def _dates_of(self, rows: Ints) -> Mask:
        dates = np.zeros_like(self.ground.rules.open_times)
        dates[rows[:, 0], rows[:, 2]] = True
        return dates

    def _panel(self, timer: Timer) -> Draft | None:
        ground, plan = self.ground, self.plan
        dates, sites = self.structure.calendar(plan.visits, plan.occasions, self.random), None
        if self.warm is not None:
            first = np.sort(np.unique(self.warm[:, 1], return_index=True)[1])
            sites = self.warm[first] * [1, 1, 0]
            if tuple(self._dates_of(self.warm).sum(axis=1)) == plan.visits:
                dates = self._dates_of(self.warm)
        reduced = timer.share(0.25 if len(ground.existing) else 1.0)
        try:
            draft = self._alternate(dates, sites, reduced)
        except np.linalg.LinAlgError:  # so many visits make a smooth model singular
            draft = None
        if not len(ground.existing):
            return draft
        # Only the whole panel, moved a site or a date at a time, can feel the existing data.
        rows = (
            self.warm
            if draft is None or (self.warm is not None and self.random.random() < 0.7)
            else draft.rows
        )
        if rows is None:
            return None
        walker_start = Start.of(rows)
        found = self._improve(ground, walker_start, timer, min(self.heat, WARM) * max(plan.visits))
        return found if found and self.structure.allows(found.rows) else None

    def _alternate(self, dates: Mask, sites: Ints | None, timer: Timer) -> Draft | None:
        problem, ground = self.structure.problem, self.ground
        movable = (dates.sum(axis=1) < ground.rules.open_times.sum(axis=1)).any()
        best, heat = None, self.heat
        for share in (0.12, 1.0) if movable else (1.0,):
            reduced = site_ground(problem, ground, dates)
            if sites is None:
                start = scattered(reduced, (1, 1), self.plan.share, self.random)
            else:
                start = filled(reduced, sites, (1, 1), self.plan.share, self.random)
            draft = self._improve(reduced, start, timer.share(share), heat)
            if draft is None:
                return best
            sites, found = draft.rows, draft._replace(rows=expand(draft.rows, dates))
            best = min(filter(None, (best, found)), key=lambda each: each.score(ground.terms))
            if share == 1.0 or not timer.left:
                break
            fare = fare_of(reduced, sites, draft.cost, int(dates.any(axis=0).sum()))
            dates = self._redate(
                date_ground(problem, ground, sites, fare), dates, draft.price, timer
            )
        return best

    def _redate(self, ground: Ground, dates: Mask, price: float, timer: Timer) -> Mask:
        """The best dates in the plan's numbers. Where their prices differ, money has its worth."""
        rules, counts = ground.rules, dates.sum(axis=1)
        rules.least[OBSERVATIONS : OBSERVATIONS + 2] = rules.most[
            OBSERVATIONS : OBSERVATIONS + 2
        ] = counts
        if self.plan.occasions:
            rules.most[OCCASIONS] = max(self.plan.occasions, dates.any(axis=0).sum())
        ground = ground._replace(rules=rules._replace(budget=math.inf))
        sample, time = np.nonzero(dates)
        walker = Walker(ground, len(time), int(self.random.integers(2**63)))
        walker.load(Start.of(np.column_stack([sample, sample, time])), timer)
        varied = np.ptp(ground.tariff.occasion) or np.ptp(ground.tariff.surcharge, axis=1).any()
        seconds = min(0.15 * timer.left, 800 * len(time) * move_seconds(ground, len(time)))
        cool(walker, 4 * HOT * bool(self.heat), timer.take(seconds), price if varied else 0.0)
        draft = None if varied else walker.best(timer)
        return self._dates_of(draft.rows if draft else walker.rows) if walker.feasible else dates


def _on_dates(ground: Ground, dates: Mask, occasions: int) -> Ground:
    if not occasions:
        return ground
    open_times = dates.any(axis=0) & ground.rules.open_times
    return ground._replace(rules=ground.rules._replace(open_times=open_times))
