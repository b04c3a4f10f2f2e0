"""Python's handle on one compiled chain."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from designopt.core import entry
from designopt.core.algebra.field import effective_sizes
from designopt.core.algebra.table import new_table
from designopt.core.compiler.jit import pinned
from designopt.core.compiler.series import Series
from designopt.core.state.chain import new_chain
from designopt.core.state.ledger import wipe
from designopt.model.arrays import Floats, Ints
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.search.draft import NO_ROWS, Draft
from designopt.search.engines.mix import MoveMix, arms_for
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

_NO_OUTPUT = np.zeros((0, 0))


class Start(NamedTuple):
    """Rows to begin with. Those after the first `sure` join only while the budget lasts."""

    rows: Ints
    sure: int
    counts: Ints  # about how many of each sample will join

    @classmethod
    def of(cls, rows: Ints, samples: int) -> "Start":
        return cls(rows, len(rows), np.bincount(rows[:, 0], minlength=samples))


class Walker:
    def __init__(self, traits: Traits, counts: Ints, seed: int, window: int = 0) -> None:
        size = int(counts.sum())
        # A sample may double, or take a fair share of the others' observations.
        room = np.minimum(traits.most_observations, 2 * counts + size // traits.samples + 32)
        room = np.maximum(room, counts)  # a start may be over the budget
        self.traits, self.ground, self.windowed = traits, traits.ground, bool(window)
        self.worth = 0.0  # of a unit of money, in log AEER, once a schedule has measured it
        self.chain = new_chain(self.ground, room, min(int(room.sum()), MAX_OBSERVATIONS), window)
        self.state = self.chain.state
        self.state.seed, self._kernel = seed, entry.run
        self.mix = MoveMix(self.chain, arms_for(traits, counts, self.windowed), traits.problem.here)

    def load(self, start: Start, timer: Timer) -> None:
        chain, before = self.chain, self.state.work
        wipe(chain.ledger)
        chain.best.about.aeer, self.state.ceiling = math.inf, self.ground.rules.budget
        self.do(entry.OFFER, argument=start.sure, rows=np.array(start.rows, np.int64, order="C"))
        if not self.windowed:
            self.do(entry.BUILD)
        timer.count(self.state.work - before + TUNING.call_work)

    def load_rows(self, rows: Ints, timer: Timer) -> None:
        self.load(Start.of(rows, self.ground.samples), timer)

    def do(
        self,
        job: int,
        work: float = 0.0,
        argument: int = 0,
        rows: Ints = NO_ROWS,
        out: Floats = _NO_OUTPUT,
    ) -> int:
        """One call of the kernel. Only the first checks types, so arrays must be in C order."""
        result = self._kernel(self.chain, job, float(work), argument, rows, out)
        if self._kernel is entry.run:
            self._kernel = pinned(entry.run)
        return result

    def run(self, job: int, work: float, timer: Timer, argument: int = 0) -> int:
        """One batch."""
        before, moves, began = self.state.work, self.state.moves, time.perf_counter()
        result = self.do(job, min(work, timer.left, TUNING.batch_work[1]), argument)
        if job == entry.ANNEAL:
            self.mix.adapt(self.state.moves - moves)
        done = self.state.work - before + TUNING.call_work
        timer.count(done)
        timer.clock.observe(done, time.perf_counter() - began)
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

    @property
    def freedom(self) -> float:
        """N less the number of samples."""
        ground = self.ground
        return self.chain.ledger.total.observations + len(ground.existing) - ground.samples

    def typical_loss(self) -> float:
        """The mean rise in log AEER over the moves that drop one observation in play."""
        self.do(entry.MEASURE)
        return float(self.state.typical_loss)

    @contextmanager
    def tables(self, columns: int) -> Iterator[None]:
        """Room for so many of each sample's candidates. Meanwhile only swaps may be made."""
        plain, widths = self.chain, np.minimum(self.traits.candidates, columns).tolist()
        pairs = zip(self.ground.fields, widths, strict=True)
        tables = (new_table(field, len(plain.slot), width) for field, width in pairs)
        self.chain = plain._replace(tables=Series.of(tables))
        yield
        self.chain = plain

    def draft(self) -> Draft:
        sizes = np.full_like(self.ground.weights, max(self.freedom, 1e-9))
        for sample, block in enumerate(self.chain.blocks):
            sizes[:, sample] = effective_sizes(block.field, block.value)
        return Draft(self.rows[:, :3].copy(), sizes, self.cost, self.worth)

    def best(self, timer: Timer) -> Draft | None:
        """A dense chain's best feasible design, valued afresh."""
        best = self.chain.best
        if best.about.aeer == math.inf:
            return None
        rows = best.rows[: best.about.held, :3].copy()
        if self.state.wear or self.state.aeer != best.about.aeer:
            self.load_rows(rows, timer)
        if not self.feasible or (self.ground.panel and len(self.rows) < len(rows)):
            return None  # the conditioning guard has thinned it
        return self.draft()
