"""One whole compiled search under one plan: the unit that every method is made of."""

import math
from dataclasses import dataclass, replace

import numpy as np

from designopt.assess.fieldwork.routes import WINDOW, route
from designopt.core.ground import OCCASIONS, TIMES, Ground
from designopt.model.arrays import Ints, Mask
from designopt.search.annealing import anneal, cool, move_seconds
from designopt.search.crystal import crystal, crystallises
from designopt.search.dates import dates_of
from designopt.search.draft import Draft, to_design, to_rows
from designopt.search.greedy import descend
from designopt.search.panels import date_ground, expand, fare_of, site_ground
from designopt.search.plans import Plan, Structure
from designopt.search.schedule import COOL, HOT, WARM
from designopt.search.starts import filled, scattered
from designopt.search.tabu import suits_tabu, tabu_search
from designopt.search.timer import ALONE, Crew, Timer
from designopt.search.walker import Start, Walker

_NEARLY_ALL = 0.6  # of the occasions
_PANEL_SETUP = 0.02  # seconds that a detour through a panel needs at least
_DATE_MOVES = 800  # for each date of a panel
_PAIR_SECONDS = 2e-7  # of routing, for each pair of stops
_MOMENT = 0.03  # seconds by which routing, which cannot be cut short, may overrun


@dataclass
class Run:
    """A heat of zero makes the run greedy. With `warm` it starts from those rows.

    A plain run anneals. A `tailored` one makes use of the design's kind: a small one takes tabu
    steps, one that is nearly a panel is first searched as one, and a large one starts as a crystal.
    """

    structure: Structure
    ground: Ground
    plan: Plan
    heat: float
    random: np.random.Generator
    warm: Ints | None = None
    tailored: bool = False
    crew: Crew = ALONE

    def __call__(self, timer: Timer) -> Draft | None:
        if not self.ground.panel:
            return self._free(timer)
        if not self.structure.reducible:
            return self._whole_panel(self.warm, self.heat, timer)
        if not len(self.ground.existing):
            return self._reduced_panel(timer)
        # Only the whole panel, moved a site or a date at a time, can feel the existing data.
        rows = self.warm
        if rows is None or self.random.random() < 0.3:
            draft = self._reduced_panel(timer.share(0.25))
            rows = draft.rows if draft else rows
        return self._whole_panel(rows, min(self.heat, WARM), timer)

    def _improve(self, ground: Ground, start: Start, heat: float, timer: Timer) -> Draft | None:
        if not heat:
            return descend(ground, start, timer, self.random, self.crew)
        if self.tailored and suits_tabu(ground, start.size, timer.left):
            return tabu_search(ground, start, heat, timer, self.random)
        return anneal(ground, start, heat, timer, self.random, self.crew)

    def _free(self, timer: Timer) -> Draft | None:
        detour = self.tailored and timer.left > _PANEL_SETUP and self._nearly_a_panel()
        if detour and (panel := self._reduced_panel(timer.share(0.7))):
            return replace(self, heat=COOL, warm=panel.rows, tailored=False)(timer)
        ground, (start, heat) = self.ground, self._start()
        if self.plan.occasions and self.warm is None:
            most = ground.rules.most.copy()
            most[OCCASIONS] = max(self.plan.occasions, len(np.unique(start.rows[:, 2])))
            ground = _with_rules(ground, most=most)
        if not ground.tariff.travel:
            return self._improve(ground, start, heat, timer)
        # The chain keeps its tours by cheapest insertion; a full routing frees money to spend.
        draft = self._improve(ground, start, heat, timer.share(0.75))
        if not draft or not timer.left:
            return draft
        problem, rows = self.structure.problem, draft.rows
        if _routing_seconds(rows) < timer.left + _MOMENT:
            rows = to_rows(problem, route(problem, to_design(problem, rows)))
        return self._improve(ground, Start.of(rows), min(heat, COOL), timer) or draft

    def _nearly_a_panel(self) -> bool:
        """Whether charged sites are visited on most of the occasions."""
        visits, occasions, _ = self.plan
        return bool(self.ground.tariff.site.any()) and 0 < _NEARLY_ALL * occasions <= min(visits)

    def _start(self) -> tuple[Start, float]:
        """A free layout's first rows, and the heat that they can take."""
        ground, (visits, occasions, share) = self.ground, self.plan
        if occasions:
            dates = self._warm_dates() if self.warm is not None else self._calendar(self._counts())
            ground = _with_rules(ground, open_times=dates.any(axis=0) & ground.rules.open_times)
        if self.warm is not None:
            return filled(ground, self.warm, visits, share, self.random), self.heat
        if self.tailored and crystallises(ground, self.structure.size(self.plan)):
            return crystal(self.structure.problem, ground, share, self.random), COOL
        return scattered(ground, visits, share, self.random), self.heat

    def _counts(self) -> tuple[int, int]:
        """How many of a free layout's occasions each sample has."""
        rules, pair = self.ground.rules, slice(TIMES, TIMES + 2)
        available, room = rules.open_times.sum(axis=1), self.plan.occasions + self.structure.shared
        counts = np.minimum(available, rules.most[pair]).clip(max=self.plan.occasions)
        if counts.sum() > room:  # windows that overlap too little
            counts = np.ceil(counts * room / counts.sum() - 0.5)
        first, second = np.max([counts, rules.least[pair], available > 0], axis=0).astype(int)
        return first, second

    def _calendar(self, counts: tuple[int, int]) -> Mask:
        return self.structure.calendar.draw(counts, self.plan.occasions, self.random)

    def _warm_dates(self) -> Mask:
        assert self.warm is not None
        return dates_of(self.warm, len(self.structure.problem.times))

    def _whole_panel(self, rows: Ints | None, heat: float, timer: Timer) -> Draft | None:
        if rows is None:
            return None
        draft = self._improve(self.ground, Start.of(rows), heat, timer)
        return draft if draft and self.structure.allows(draft.rows) else None

    def _reduced_panel(self, timer: Timer) -> Draft | None:
        """Settle the sites roughly, then the dates for those sites, then the sites for good."""
        dates, sites = self._calendar(self.plan.visits), None
        if self.warm is not None:
            firsts = np.sort(np.unique(self.warm[:, 1], return_index=True)[1])
            sites = self.warm[firsts]
            sites[:, 2] = 0
            if tuple(self._warm_dates().sum(axis=1)) == self.plan.visits:
                dates = self._warm_dates()
        movable = not np.array_equal(dates, self.ground.rules.open_times)
        problem, drafts = self.structure.problem, []
        for share in (0.12, 1.0) if movable else (1.0,):
            try:
                reduced = site_ground(problem, self.ground, dates)
            except np.linalg.LinAlgError:  # so many visits make a smooth model singular
                break
            if not (draft := self._place(reduced, sites, timer.share(share))):
                break
            sites = draft.rows
            drafts.append(draft._replace(rows=expand(sites, dates)))
            if share == 1 or not timer.left:
                break
            fare = fare_of(reduced, sites, draft.cost) / dates.any(axis=0).sum()
            ground = date_ground(problem, self.ground, sites, dates, fare)
            dates = self._redate(ground, dates, draft.price, timer)
        return min(drafts, key=lambda draft: draft.score(self.ground.terms), default=None)

    def _place(self, reduced: Ground, sites: Ints | None, timer: Timer) -> Draft | None:
        if sites is None:
            start = scattered(reduced, (1, 1), self.plan.share, self.random)
        else:
            start = filled(reduced, sites, (1, 1), self.plan.share, self.random)
        return self._improve(reduced, start, self.heat, timer)

    def _redate(self, ground: Ground, dates: Mask, price: float, timer: Timer) -> Mask:
        """The best dates in the plan's numbers. Where their prices differ, money has its worth."""
        most = ground.rules.most.copy()
        if self.plan.occasions:
            most[OCCASIONS] = max(self.plan.occasions, dates.any(axis=0).sum())
        ground = _with_rules(ground, most=most, budget=math.inf)
        sample, time = np.nonzero(dates)
        walker = Walker(ground, len(time), int(self.random.integers(2**63)))
        walker.load(Start.of(np.column_stack([sample, sample, time])), timer)
        varied = np.ptp(ground.tariff.occasion) or np.ptp(ground.tariff.surcharge, axis=1).any()
        seconds = min(0.15 * timer.left, _DATE_MOVES * len(time) * move_seconds(ground, len(time)))
        cool(walker, 4 * HOT if self.heat else 0.0, timer.take(seconds), price if varied else 0.0)
        draft = None if varied else walker.best(timer)
        if not walker.feasible:
            return dates
        return dates_of(draft.rows if draft else walker.rows, dates.shape[1])


def _routing_seconds(rows: Ints) -> float:
    stops = np.bincount(rows[:, 2])
    return _PAIR_SECONDS * float(stops @ stops.clip(max=WINDOW))


def _with_rules(ground: Ground, **rules: Ints | Mask | float) -> Ground:
    return ground._replace(rules=ground.rules._replace(**rules))  # type: ignore[arg-type]
