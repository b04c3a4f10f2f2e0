"""Anneal a large design window by window, on all cores.

Each round cuts the region into lanes at a fresh angle. A thread works on its own copy of the
design and changes only its own lane, so the outcome does not depend on which thread is faster.
"""

import math
from functools import partial

import numpy as np

from designopt.core import entry
from designopt.core.ground import SITES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.search.draft import Draft
from designopt.search.schedule import K, Schedule
from designopt.search.timer import Crew, Timer
from designopt.search.walker import Start, Walker

_ROOM, _MOST_ROOM = int(K("ROOM", 56)), 400  # observations in a window
_MOVES = int(K("MOVES", 30))  # for each of them, before the next window opens
_ROUNDS = K("ROUNDS", 50)
_LONGEST_ROUND = 0.2  # seconds


class Sweep:
    """A windowed design, and the chains that work on it. The first holds it between rounds."""

    def __init__(
        self, ground: Ground, start: Start, timer: Timer, random: np.random.Generator, crew: Crew
    ) -> None:
        visits = len(start.rows) / max(len(np.unique(start.rows[:, 1])), 1)
        room = int(min(max(_ROOM, 10 * visits), _MOST_ROOM))
        # Tours run through every lane, so with travel there is one.
        lanes = 1 if ground.tariff.travel else max(min(crew.jobs, start.size // (2 * room)), 1)
        self.ground, self.random, self.crew = ground, random, crew
        self.walkers = [
            Walker(_with_own_bounds(ground), start.size, int(random.integers(2**63)), room)
            for _ in range(lanes)
        ]
        self.lead = lead = self.walkers[0]
        lead.load(start, timer)
        lead.chain.weight[:] = 1.0
        for numbers, pulls in self._products(timer):
            lead.chain.weight[: len(pulls), numbers] = 1 / pulls
        self.hand(lead, lead.rows[:, :3].copy(), self.weights(lead), timer)
        self.settle(2, timer)

    def weights(self, walker: Walker, keep: np.ndarray | slice = slice(None)) -> Floats:
        """The weights of the existing observations, then those of the walker's rows."""
        numbers = np.append(np.arange(len(self.ground.existing)), walker.rows[keep, 3])
        return walker.chain.weight[:, numbers]

    def hand(self, walker: Walker, rows: Ints, weights: Floats, timer: Timer) -> bool:
        """Give a walker a design with its weights. False if the rules refuse any of it."""
        walker.load(Start.of(rows), timer)
        if len(walker.rows) < len(rows):
            return False
        chain, count = walker.chain, weights.shape[1]
        chain.weight[:, :count] = weights
        for sample in range(2):
            chain.total[sample] = weights @ (chain.ledger.sample[:count] == sample)
        return True

    def _products(self, timer: Timer) -> list[tuple[Ints, Floats]]:
        """Each sample's numbers in the ledger, and C w for each layer."""
        chain, products, before = self.lead.chain, [], self.lead.state.work
        for sample, curves in enumerate(self.ground.curves):
            numbers = np.flatnonzero(chain.ledger.sample == sample)
            chart, reaches = chain.chart[:, numbers], np.array([curves.reach] * 2 + [curves.memory])
            axis = np.argmax(np.ptp(chart, axis=1) / reaches) if len(numbers) else 0
            order = np.argsort(chart[axis])
            along, reach = chart[axis, order], 2.5 * reaches[axis]
            spans = np.searchsorted(along, along[:, None] + [-reach, reach], side="right")
            out = np.zeros((len(curves.share), len(numbers)))
            entry.multiply(chain, sample, numbers[order], spans, out)
            products.append((numbers[order], out))
        timer.count(self.lead.state.work - before)
        return products

    def settle(self, passes: int, timer: Timer) -> None:
        """Bring the frozen weights up to date, by windows that make no moves."""
        window, count = self.lead.chain.window, len(self.lead.rows) + len(self.ground.existing)
        window.low, window.high, window.moves = -math.inf, math.inf, 0
        self._set_speed(self.lead)
        before = self.lead.state.work
        entry.run(self.lead.chain, entry.ANNEAL, 1.0, 0, 0)
        for _ in range(math.ceil(1.5 * passes * count / window.room / 8)):
            if timer.stop.is_set() or timer.elapsed > timer.seconds + 0.2:
                break
            for _ in range(8):
                entry.run(self.lead.chain, entry.ANNEAL, 1.0, 0, 0)
        timer.count(self.lead.state.work - before)

    def _set_speed(self, walker: Walker) -> None:
        """Cut windows in time too where a site's visits are many, or far apart for their range."""
        ground, counts = self.ground, walker.chain.ledger.counts
        reach, memory = (
            max(getattr(c, name) for c in ground.curves) for name in ("reach", "memory")
        )
        crowded = 4 * len(walker.rows) > walker.chain.window.room * counts[SITES : SITES + 2].sum()
        cut = crowded or (np.ptp(ground.times) > 2 * memory and self.random.random() < 0.7)
        walker.chain.window.speed = reach / memory if cut and not ground.panel else 0.0

    def round(self, schedule: Schedule, progress: float, timer: Timer) -> None:
        lead, ground, lanes = self.lead, self.ground, len(self.walkers)
        schedule.set(lead, progress)
        if lanes == 1:
            self._work(lead, timer)
            return
        rows, weights, dials = lead.rows[:, :3].copy(), self.weights(lead), lead.state.copy()
        angle = self.random.uniform(0, 2 * math.pi)
        heading = np.array([math.cos(angle), math.sin(angle)])
        along = np.sort(ground.points[rows[:, 1], :2] @ heading)
        shares = (np.arange(1, lanes) + self.random.uniform(-0.15, 0.15)) / lanes
        cuts = [-math.inf, *along[(shares * len(along)).astype(int)], math.inf]
        margin = max(ground.rules.min_gap / 2, np.ptp(along) * 0.25 / math.sqrt(len(along)), 1e-12)
        cost, counts = lead.cost, lead.chain.ledger.counts.copy()
        at_time = lead.chain.ledger.at_time.sum(axis=0)

        def work(lane: int, own: Timer) -> None:
            walker = self.walkers[lane]
            state, window, rules = walker.state, walker.chain.window, walker.ground.rules
            if lane:
                self.hand(walker, rows, weights, own)
            window.east, window.north = heading
            window.low, window.high = cuts[lane] + margin, cuts[lane + 1] - margin
            state.temperature, state.chase = dials["temperature"], dials["chase"] * lanes
            state.price, state.usual_price = dials["price"], dials["usual_price"]
            # What is left of the money and of each bound is shared out; the odd part to the lead.
            firm, left = math.isfinite(dials["ceiling"]), ground.rules.budget - cost
            state.stiffness = dials["stiffness"] * lanes
            if schedule.soft:
                state.target = (
                    cost + (left * (not lane) if firm else left / lanes) + 1e-9 * (lane > 0)
                )
                state.ceiling = state.target if firm else math.inf
            for mine, whole, now in (
                (rules.least, ground.rules.least, counts),
                (rules.most, ground.rules.most, counts),
                (rules.max_per_occasion, ground.rules.max_per_occasion, at_time),
            ):
                part = np.fix((whole - now) / lanes).astype(np.int64)
                mine[:] = now + part if lane else whole - part * (lanes - 1)
            self._work(walker, own)
            rules.least[:], rules.most[:] = ground.rules.least, ground.rules.most
            rules.max_per_occasion[:] = ground.rules.max_per_occasion

        self.crew.run([partial(work, lane) for lane in range(lanes)], timer)
        prices = [walker.state.price for walker in self.walkers]
        self._merge(heading, cuts, int(dials["faults"]), timer)
        state = lead.state
        state.price = prices[0] if math.isfinite(dials["ceiling"]) else np.mean(prices)
        state.chase, state.stiffness, state.target = (
            dials["chase"],
            dials["stiffness"],
            dials["target"],
        )

    def _work(self, walker: Walker, timer: Timer) -> None:
        walker.chain.window.moves = _MOVES
        while timer.left:
            walker.run(entry.ANNEAL, timer.left, timer)

    def _merge(self, heading: Floats, cuts: list[float], faults: int, timer: Timer) -> None:
        """Join the lanes. Should they break a count between them, only the lead's changes stay."""
        lead, points, old = self.lead, self.ground.points, len(self.ground.existing)
        alone = lead.rows[:, :3].copy(), self.weights(lead)
        rows, weights = [], [alone[1][:, :old].copy()]
        old_lanes = np.searchsorted(cuts, points[self.ground.existing[:, 1], :2] @ heading) - 1
        for lane, walker in enumerate(self.walkers):
            own = np.searchsorted(cuts, points[walker.rows[:, 1], :2] @ heading) - 1 == lane
            theirs = self.weights(walker, own)
            rows.append(walker.rows[own, :3])
            weights.append(theirs[:, old:])
            weights[0][:, old_lanes == lane] = theirs[:, :old][:, old_lanes == lane]
        whole = self.hand(lead, np.vstack(rows), np.hstack(weights), timer)
        if not whole or lead.state.faults > faults:
            self.hand(lead, *alone, timer)

    def draft(self, timer: Timer) -> Draft:
        """(1'w)^2 / w'Cw is a lower bound on c, wrong only to second order in the weights."""
        values = []
        for numbers, pulls in self._products(timer):
            w = self.lead.chain.weight[: len(pulls), numbers]
            values.append(w.sum(axis=1) ** 2 / np.maximum((w * pulls).sum(axis=1), 1e-300))
        return self.lead.draft(values)


def _with_own_bounds(ground: Ground) -> Ground:
    rules = ground.rules
    own = {name: getattr(rules, name).copy() for name in ("least", "most", "max_per_occasion")}
    return ground._replace(rules=rules._replace(**own))


def anneal_in_windows(
    ground: Ground, start: Start, heat: float, timer: Timer, random: np.random.Generator, crew: Crew
) -> Draft | None:
    began = timer.elapsed
    sweep = Sweep(ground, start, timer, random, crew)
    lead = sweep.lead
    first = lead.rows[:, :3].copy(), sweep.weights(lead)
    schedule = Schedule.begin(lead, heat)
    cooling = timer.take(max(timer.left - 0.6 * (timer.elapsed - began), 0))
    span = min(max(cooling.left / _ROUNDS, 1e-3), _LONGEST_ROUND)
    while cooling.left:
        for walker in sweep.walkers:
            sweep._set_speed(walker)
        sweep.round(schedule, cooling.progress + span / 2 / cooling.seconds, cooling.take(span))
    for _ in range(20):  # a run cut short may still be over the budget
        if lead.feasible:
            break
        lead.state.price = lead.state.usual_price * 1e3 if lead.state.price else 0.0
        lead.state.stiffness, excess = 0.0, lead.cost - ground.rules.budget
        rows = lead.rows[:, :3]
        keep = random.permutation(len(rows))[math.ceil(len(rows) * max(excess, 0) / lead.cost) :]
        if excess <= 0 or ground.panel:
            sweep.hand(lead, *first, timer)
            break
        keep.sort()
        sweep.hand(lead, rows[keep].copy(), sweep.weights(lead, keep), timer)
    if not lead.feasible:
        sweep.hand(lead, *first, timer)
    sweep.settle(1, timer)
    return sweep.draft(timer) if lead.feasible else None
