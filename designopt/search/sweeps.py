"""Anneal a large design window by window, on all cores.

Each round cuts the region into lanes at a fresh angle. A thread works on its own copy of the
design and changes only its own lane, so the outcome does not depend on which thread is faster.
"""

import math
from functools import partial

import numpy as np

from designopt.core.ground import Ground
from designopt.model.arrays import Floats, Ints
from designopt.search.draft import Draft
from designopt.search.frozen import Weighted, WindowWalker
from designopt.search.schedule import Schedule
from designopt.search.timer import Crew, Timer
from designopt.search.walker import Start

_ROOM, _MOST_ROOM = 44, 400  # observations in a window
_SITES_A_WINDOW = 10  # at least, where sites have many visits
_ROUNDS = 50
_SHORTEST_ROUND, _LONGEST_ROUND = 1e-3, 0.15  # seconds


def anneal_in_windows(
    ground: Ground, start: Start, heat: float, timer: Timer, random: np.random.Generator, crew: Crew
) -> Draft | None:
    began = timer.elapsed
    visits = len(start.rows) / max(len(np.unique(start.rows[:, 1])), 1)
    room = int(np.clip(_SITES_A_WINDOW * visits, _ROOM, _MOST_ROOM))
    # Tours run through every lane, so with travel there is one.
    lanes = 1 if ground.tariff.travel else int(np.clip(start.size // (2 * room), 1, crew.jobs))
    walkers = [
        WindowWalker(ground, start.size, seed, room) for seed in random.integers(2**63, size=lanes)
    ]
    lead = walkers[0]
    lead.start(start, timer)
    first, schedule = lead.weighted(), Schedule.begin(lead, heat)

    # Closing takes about half as long as opening did.
    cooling = timer.take(max(timer.left - 0.6 * (timer.elapsed - began), 0))
    span = float(np.clip(cooling.left / _ROUNDS, _SHORTEST_ROUND, _LONGEST_ROUND))
    while cooling.left:
        schedule.set(lead, cooling.progress + span / 2 / cooling.seconds)
        lead.shape_windows(cut=random.random() < 0.7)
        if lanes == 1 or len(lead.rows) < lanes:
            lead.work(cooling.take(span))
        else:
            _Round(ground, walkers, random).play(crew, cooling.take(span))

    _trim(lead, timer)
    if cooling.seconds:
        _spend(lead, schedule, timer)
    if not lead.feasible:
        lead.take(first, timer)
    lead.settle(1, timer)
    return lead.valued(timer) if lead.feasible else None


def _trim(walker: WindowWalker, timer: Timer) -> None:
    """A run cut short may be over the budget: drop the observations of least weight."""
    budget = walker.ground.rules.budget
    for _ in range(0 if walker.ground.panel else 30):
        if walker.cost <= budget:
            return
        weights = np.abs(walker.chain.weight[0, walker.rows[:, 3]])
        excess = math.ceil(len(weights) * (1 - budget / walker.cost))
        walker.take(walker.weighted(np.argsort(np.argsort(weights)) >= excess), timer)


def _spend(walker: WindowWalker, schedule: Schedule, timer: Timer) -> None:
    """Or it may end under the budget: a few more moments, with money worth nothing, mend that."""
    ground, before = walker.ground, -math.inf
    cheapest = ground.tariff.observation.min() + ground.tariff.surcharge.min()
    walker.window.low, walker.window.high = -math.inf, math.inf
    for _ in range(10 * schedule.soft):
        if not before < walker.cost <= ground.rules.budget - cheapest:
            return
        before = walker.cost
        schedule.set(walker, 1.0)
        walker.menu.serve(walker.menu.usual)
        walker.work(Timer(_SHORTEST_ROUND, False, timer.stop, timer))


class _Round:
    """One cut into lanes. The first walker, the lead, holds the design before and after."""

    def __init__(
        self, ground: Ground, walkers: list[WindowWalker], random: np.random.Generator
    ) -> None:
        self.ground, self.walkers, self.lead = ground, walkers, walkers[0]
        self.design, self.dials = self.lead.weighted(), self.lead.state.copy()
        self.cost, self.counts = self.lead.cost, self.lead.chain.ledger.counts.copy()
        self.at_time = self.lead.chain.ledger.at_time.sum(axis=0)

        angle, lanes = random.uniform(0, 2 * math.pi), len(walkers)
        self.heading = np.array([math.cos(angle), math.sin(angle)])
        along = np.sort(self._along(self.design.rows))
        shares = (np.arange(1, lanes) + random.uniform(-0.15, 0.15)) / lanes
        self.cuts = np.array([-math.inf, *along[(shares * len(along)).astype(int)], math.inf])
        # Nothing moves near a cut, where each side would be blind to what the other does.
        spacing = np.ptp(along) / math.sqrt(len(along))
        self.margin = max(ground.rules.min_gap / 2, spacing / 4, 1e-9 * ground.grids[0].cell)

    def _along(self, rows: Ints) -> Floats:
        return self.ground.points[rows[:, 1], :2] @ self.heading

    def _lanes_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.cuts, self._along(rows)) - 1

    def play(self, crew: Crew, timer: Timer) -> None:
        crew.run([partial(self._work, lane) for lane in range(len(self.walkers))], timer)
        state, prices = self.lead.state, [walker.state.price for walker in self.walkers]
        self._merge(timer)
        state.price = prices[0] if math.isfinite(self.dials["ceiling"]) else np.mean(prices)
        state.stiffness, state.target = self.dials["stiffness"], self.dials["target"]

    def _work(self, lane: int, timer: Timer) -> None:
        walker, window = self.walkers[lane], self.walkers[lane].window
        if lane:
            walker.take(self.design, timer)
        window.east, window.north = self.heading
        window.low, window.high = self.cuts[lane] + self.margin, self.cuts[lane + 1] - self.margin
        window.speed = self.lead.window.speed
        self._share_money(lane)
        mine, whole = walker.ground.rules, self.ground.rules
        bounds = [
            (mine.least, whole.least, self.counts),
            (mine.most, whole.most, self.counts),
            (mine.max_per_occasion, whole.max_per_occasion, self.at_time),
        ]
        for own, bound, now in bounds:  # the slack is shared out, and the odd part is the lead's
            part = np.trunc((bound - now) / len(self.walkers)).astype(np.int64)
            own[:] = now + part if lane else bound - part * (len(self.walkers) - 1)
        walker.work(timer)
        for own, bound, _ in bounds:
            own[:] = bound

    def _share_money(self, lane: int) -> None:
        """Lanes share what is left of the budget. Once it is firm, only the lead may spend."""
        state, dials, lanes = self.walkers[lane].state, self.dials, len(self.walkers)
        for name in "temperature", "price", "usual_price", "ceiling", "target":
            state[name] = dials[name]
        state.chase, state.stiffness = dials["chase"] * lanes, dials["stiffness"] * lanes
        if math.isfinite(dials["ceiling"]):
            if lane:
                state.ceiling = state.target = self.cost
        elif dials["usual_price"]:
            state.target = self.cost + (dials["target"] - self.cost) / lanes

    def _merge(self, timer: Timer) -> None:
        """Join the lanes. Should they break a count between them, only the lead's changes stay."""
        alone, old = self.lead.weighted(), len(self.ground.existing)
        parts = [w.weighted(self._lanes_of(w.rows) == lane) for lane, w in enumerate(self.walkers)]
        owners = self._lanes_of(self.ground.existing)
        existing = np.array([part.weights[:, :old] for part in parts])[owners, :, np.arange(old)].T
        weights = np.hstack([existing, *(part.weights[:, old:] for part in parts)])
        whole = self.lead.take(Weighted(np.vstack([part.rows for part in parts]), weights), timer)
        if not whole or self.lead.state.faults > self.dials["faults"]:
            self.lead.take(alone, timer)
