"""Anneal a large design window by window, on all cores.

Each round cuts the region into lanes at a fresh angle. A thread works on its own copy of the
design and changes only its own lane, so the outcome does not depend on which thread is faster.
"""

import math
from functools import partial

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.search.draft import Draft
from designopt.search.engines.schedule import Schedule
from designopt.search.engines.walker import Start
from designopt.search.engines.windowed import Weighted, WindowWalker
from designopt.search.timer import Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def anneal_in_windows(
    traits: Traits,
    start: Start,
    heat: float,
    timer: Timer,
    random: np.random.Generator,
    threads: Threads,
) -> Draft | None:
    began = timer.spent
    visits = len(start.rows) / max(len(np.unique(start.rows[:, 1])), 1)
    room = int(np.clip(TUNING.window_sites * visits, *TUNING.window_room))
    lanes = min(start.counts.sum() // (2 * room), threads.jobs)
    if traits.problem.here:  # a lane has samples of its own, so a window may be half the size
        lanes, room = min(lanes, traits.samples), room // 2 + 2
    if traits.tariff.travel:  # tours run through every lane
        lanes = 1
    seeds = random.integers(2**63, size=max(lanes, 1))
    walkers = [WindowWalker(traits, start.counts, seed, room) for seed in seeds]
    lead = walkers[0]
    lead.start(start, timer)
    # A design that has no time to melt and set again is only warmed.
    sweeps = len(walkers) * timer.left / traits.sweep(start.counts)
    heat *= min(sweeps / TUNING.melting_sweeps, 1) ** 0.5
    first, schedule = lead.weighted(), Schedule.begin(lead, heat)

    cooling = timer.take(timer.left - (timer.spent - began) / 2)  # closing takes half as long
    span = float(np.clip(cooling.left / TUNING.rounds, *TUNING.round_work))
    while cooling.left:
        if lead.state.work > lead.next_refining:
            lead.refine(TUNING.refining_steps, cooling)
        schedule.set(lead, cooling.progress(ahead=span / 2))
        lead.shape_windows(cut=random.random() < 0.7)
        if len(walkers) == 1 or len(lead.rows) < lanes:
            lead.open_up()
            lead.work(cooling.take(span))
        else:
            _Round(traits, walkers, random).play(threads, cooling.take(span))

    if not traits.ground.panel:
        _trim(lead, timer)
    if cooling.length and schedule.soft:
        _spend(lead, schedule, timer)
    if not lead.feasible:
        lead.take(first, timer)
    if traits.fragile:
        lead.settle(timer)
    lead.refine(2 * TUNING.refining_steps, timer)
    return lead.draft() if lead.feasible else None


def _trim(walker: WindowWalker, timer: Timer) -> None:
    """A run cut short may be over the budget: drop the observations of least weight."""
    budget = walker.ground.rules.budget
    for _ in range(30):
        if walker.cost <= budget:
            return
        weights = np.abs(walker.chain.weight[0, walker.rows[:, 3]])
        excess = math.ceil(len(weights) * (1 - budget / walker.cost))
        walker.take(walker.weighted(np.argsort(np.argsort(weights)) >= excess), timer)


def _spend(walker: WindowWalker, schedule: Schedule, timer: Timer) -> None:
    """Or it may end under the budget: a few more moments, with money worth nothing, mend that."""
    budget, cheapest = walker.ground.rules.budget, walker.traits.least_prices[0].min()
    before = -math.inf
    walker.open_up()
    for _ in range(10):
        if not before < walker.cost <= budget - cheapest:
            return
        before = walker.cost
        schedule.set(walker, 1.0)
        walker.mix.serve(walker.mix.usual)
        walker.work(timer.overtime(TUNING.round_work[0]))


class _Round:
    """One cut into lanes. The first walker, the lead, holds the design before and after."""

    def __init__(
        self, traits: Traits, walkers: list[WindowWalker], random: np.random.Generator
    ) -> None:
        self.ground, self.walkers, self.lead = traits.ground, walkers, walkers[0]
        self.design, self.before = self.lead.weighted(), self.lead.state.copy()
        self.cost, self.counts = self.lead.cost, self.lead.chain.ledger.counts.copy()
        self.at_time = self.lead.chain.ledger.load.copy()

        angle, lanes = random.uniform(0, 2 * math.pi), len(walkers)
        self.heading = np.array([math.cos(angle), math.sin(angle)])
        along = np.sort(self._along(self.design.rows))
        shares = (np.arange(1, lanes) + random.uniform(-0.15, 0.15)) / lanes
        self.cuts = np.array([-math.inf, *along[(shares * len(along)).astype(int)], math.inf])
        # Nothing moves near a cut, where each side would be blind to what the other does.
        spacing = np.ptp(along) / math.sqrt(len(along))
        self.margin = max(traits.rules.min_gap / 2, spacing / 4, 1e-9 * self.ground.grids[0].cell)
        self.served = np.ones((lanes, traits.samples), bool)
        if traits.problem.here:
            self._share_samples(random)

    def _share_samples(self, random: np.random.Generator) -> None:
        """Give each sample to one lane, as the pulls tie all of its weights together."""
        held = np.zeros(self.served.shape)
        np.add.at(held, (self._lanes_of(self.design.rows), self.design.rows[:, 0]), 1)
        self.served[:] = False
        for sample in random.permutation(held.shape[1]):
            loads = (held * self.served).sum(axis=1)
            self.served[np.argmax(held[:, sample] / (1 + loads)), sample] = True

    def _along(self, rows: Ints) -> Floats:
        return self.ground.points[rows[:, 1], :2] @ self.heading

    def _lanes_of(self, rows: Ints) -> Ints:
        return np.searchsorted(self.cuts, self._along(rows)) - 1

    def play(self, threads: Threads, timer: Timer) -> None:
        threads.run([partial(self._work, lane) for lane in range(len(self.walkers))], timer)
        state, prices = self.lead.state, [walker.state.price for walker in self.walkers]
        self._merge(timer)
        state.price = prices[0] if math.isfinite(self.before["ceiling"]) else np.mean(prices)
        state.stiffness, state.target = self.before["stiffness"], self.before["target"]

    def _work(self, lane: int, timer: Timer) -> None:
        walker, window = self.walkers[lane], self.walkers[lane].window
        if lane:
            walker.take(self.design, timer)
        window.east, window.north = self.heading
        window.low, window.high = self.cuts[lane] + self.margin, self.cuts[lane + 1] - self.margin
        window.speed, walker.chain.served[:] = self.lead.window.speed, self.served[lane]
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
        state, before, lanes = self.walkers[lane].state, self.before, len(self.walkers)
        for name in "temperature", "price", "usual_price", "ceiling", "target":
            state[name] = before[name]
        state.chase, state.stiffness = before["chase"] * lanes, before["stiffness"] * lanes
        if math.isfinite(before["ceiling"]):
            if lane:
                state.ceiling = state.target = self.cost
        elif before["usual_price"]:
            state.target = self.cost + (before["target"] - self.cost) / lanes

    def _merge(self, timer: Timer) -> None:
        """Join the lanes. Should they break a count between them, only the lead's changes stay."""
        alone, old = self.lead.weighted(), len(self.ground.existing)
        parts = [w.weighted(self._lanes_of(w.rows) == lane) for lane, w in enumerate(self.walkers)]
        owners = self._lanes_of(self.ground.existing)
        existing = np.array([part.weights[:, :old] for part in parts])[owners, :, np.arange(old)].T
        weights = np.hstack([existing, *(part.weights[:, old:] for part in parts)])
        whole = self.lead.take(Weighted(np.vstack([part.rows for part in parts]), weights), timer)
        if not whole or self.lead.state.faults > self.before["faults"]:
            self.lead.take(alone, timer)
