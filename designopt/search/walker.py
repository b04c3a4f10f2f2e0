"""Python's handle on one compiled chain."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from designopt.core import entry
from designopt.core.chain import new_chain
from designopt.core.ground import OBSERVATIONS, Ground, candidate_counts
from designopt.core.inverse import MAX_MOVE
from designopt.core.jit import pinned
from designopt.core.ledger import wipe
from designopt.core.table import new_table
from designopt.model.arrays import Floats, Ints
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.search.draft import NO_ROWS, Draft
from designopt.search.menu import Menu, arms_for
from designopt.search.timer import WORK_A_SECOND, Timer

_NO_OUTPUT = np.zeros((0, 0))
_CALL = 25_000  # the work that Python does around a batch
_LONGEST_BATCH = 0.02  # seconds


class Start(NamedTuple):
    """Rows to begin with. Those after the first `sure` join only while the budget lasts."""

    rows: Ints
    sure: int
    size: int  # about how many will join

    @classmethod
    def of(cls, rows: Ints) -> "Start":
        return cls(rows, len(rows), len(rows))


def most_observations(ground: Ground) -> Ints:
    """No feasible design has more new observations in each sample."""
    rules, tariff = ground.rules, ground.tariff
    price = tariff.observation.min(axis=1) + tariff.surcharge.min(axis=1)
    price = price + tariff.site.min(axis=1) / np.minimum(rules.max_visits, len(tariff.occasion))
    with np.errstate(divide="ignore", invalid="ignore"):
        bought = rules.budget / price
    most = np.minimum(rules.most[OBSERVATIONS : OBSERVATIONS + 2], candidate_counts(ground))
    return np.fmin(most, bought).astype(np.int64)


class Walker:
    def __init__(self, ground: Ground, size: int, seed: int, window: int = 0) -> None:
        old, most = len(ground.existing), most_observations(ground)
        roomy = min(int(most.sum()), 3 * size + 64, MAX_OBSERVATIONS)
        if window:
            slots = (2 * window, 2 * window)
        else:
            held = np.minimum(most, size + size // 2 + 32)
            first, second = old + held + np.minimum(held, MAX_MOVE // 2) + 4
            slots = int(first), int(second)
        self.ground, self.windowed = ground, bool(window)
        self.worth = 0.0  # of a unit of money, in log AEER, once a schedule has measured it
        self.chain = new_chain(ground, old + roomy, slots, window)
        self.state = self.chain.state
        self.state.seed, self._kernel = seed, entry.run
        self.menu = Menu(self.chain, arms_for(ground, size, bool(window)))

    def load(self, start: Start, timer: Timer) -> None:
        chain, before = self.chain, self.state.work
        wipe(chain.ledger)
        chain.best.about.aeer, self.state.ceiling = math.inf, self.ground.rules.budget
        self.do(entry.OFFER, first=start.sure, rows=np.array(start.rows, np.int64, order="C"))
        if not self.windowed:
            self.do(entry.BUILD)
        timer.count(self.state.work - before + _CALL)

    def do(
        self,
        job: int,
        work: float = 0.0,
        first: int = 0,
        second: int = 0,
        rows: Ints = NO_ROWS,
        out: Floats = _NO_OUTPUT,
    ) -> int:
        """One call of the kernel. Only the first checks types, so arrays must be in C order."""
        result = self._kernel(self.chain, job, work, first, second, rows, out)
        if self._kernel is entry.run:
            self._kernel = pinned(entry.run)
        return result

    def run(self, job: int, seconds: float, timer: Timer, argument: int = 0) -> int:
        """One batch, short enough that a stop is soon seen."""
        work, moves = self.state.work, self.state.moves
        allowed = min(seconds, timer.left, _LONGEST_BATCH) * WORK_A_SECOND
        result = self.do(job, allowed, argument)
        timer.count(self.state.work - work + _CALL)
        if job == entry.ANNEAL:
            self.menu.adapt(self.state.moves - moves)
        return result

    @property
    def cost(self) -> float:
        return float(self.chain.ledger.total.cost)

    @property
    def feasible(self) -> bool:
        return not self.state.faults and self.cost <= self.ground.rules.budget

    @property
    def rows(self) -> Ints:
        """The chain's design, with the ledger's numbers as a fourth column."""
        return self.chain.current.rows[: self.chain.current.about.held]

    def typical_loss(self) -> float:
        """The mean rise in log AEER over the moves that drop one observation in play."""
        self.do(entry.MEASURE)
        return float(self.state.loss)

    @contextmanager
    def tables(self, columns: int) -> Iterator[None]:
        """Room for so many of each sample's candidates. Meanwhile only swaps may be made."""
        plain, numbers = self.chain, len(self.chain.slot)
        first, second = (new_table(len(c.share), numbers, columns) for c in self.ground.curves)
        self.chain = plain._replace(tables=(first, second))
        yield
        self.chain = plain

    def draft(self, values: list[Floats]) -> Draft:
        """The chain's design, given each sample's value in each layer."""
        ground, sizes = self.ground, np.empty_like(self.ground.terms)
        for sample, curves in enumerate(ground.curves):
            sizes[:, sample] = np.bincount(curves.case, curves.share * values[sample])
        new = self.chain.ledger.counts[OBSERVATIONS : OBSERVATIONS + 2] @ ground.multiplicity
        sizes[:, 2] = new + len(ground.existing) - 2
        rows = self.rows[:, :3].copy()
        return Draft(rows, np.maximum(sizes, 1e-9), self.cost, self.worth)

    def best(self, timer: Timer) -> Draft | None:
        """A dense chain's best feasible design, valued afresh."""
        best = self.chain.best
        if best.about.aeer == math.inf:
            return None
        rows = best.rows[: best.about.held, :3].copy()
        if self.state.wear or self.state.aeer != best.about.aeer:
            self.load(Start.of(rows), timer)
        if not self.feasible or (self.ground.panel and len(self.rows) < len(rows)):
            return None  # the conditioning guard has thinned it
        return self.draft([block.value for block in self.chain.blocks])
