"""The search's own evaluator, for trying moves on a design by hand."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from designopt.core import entry
from designopt.core.algebra.inverse import MAX_MOVE
from designopt.core.state.ground import OBSERVATIONS, UNBOUNDED
from designopt.model.arrays import Ints
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.limits import check_limit
from designopt.model.problem import Problem
from designopt.search.draft import to_rows
from designopt.search.engines.walker import Walker
from designopt.search.timer import Timer
from designopt.search.traits import Traits

MAX_DENSE = 4000
_LONGEST_MOVE = MAX_MOVE // 2

Candidate = tuple[int, int, int]  # the indices of the sample, the site and the time


class Evaluator:
    """Scores moves from rank updates, without solving afresh.

    A move drops the observations `drop` and adds the observations `add`, each given as
    (sample, site, time) by index. The budget, the counts and the layout are left to the caller.
    """

    def __init__(self, problem: Problem, design: Design) -> None:
        problem.check_samples_of(design)
        self.problem = problem
        self._traits = Traits(replace(problem, budget=math.inf))
        self._traits.rules.least[:], self._traits.rules.most[:] = 0, UNBOUNDED
        self._load(to_rows(problem, design))
        require(
            len(self._numbers) == len(design),
            "the design has observations that are no candidates, break a rule on places or times, "
            "or make the correlation matrix singular; evaluate(problem, design).broken lists them",
        )

    def _load(self, rows: Ints) -> None:
        """Start a chain with room for each sample to grow by a half, and by a move beyond."""
        check_limit(len(rows), MAX_DENSE, "observations in an Evaluator", "use evaluate")
        counts = np.bincount(rows[:, 0], minlength=self._traits.samples)
        self._room = counts + counts // 2
        self._walker = Walker(self._traits, counts + _LONGEST_MOVE // 2, seed=0)
        self._walker.load_rows(rows, Timer(0))
        self._read()

    def _read(self) -> None:
        self._numbers = {tuple(row[:3]): row[3] for row in self._walker.rows.tolist()}

    @property
    def observations(self) -> list[Candidate]:
        return list(self._numbers)

    @property
    def design(self) -> Design:
        sample, site, time = np.reshape(self.observations, (-1, 3)).astype(np.int64).T
        return Design(sample, self.problem.sites.xy[site], self.problem.times.values[time])

    @property
    def aeer(self) -> float:
        return float(self._walker.state.aeer)

    def score(self, drop: Sequence[Candidate] = (), add: Sequence[Candidate] = ()) -> float:
        """The AEER after a move; infinite if a rule or the conditioning guard refuses it."""
        allowed = self._move(entry.WEIGH, drop, add)
        return float(self._walker.state["new_aeer"]) if allowed else math.inf

    def apply(self, drop: Sequence[Candidate] = (), add: Sequence[Candidate] = ()) -> float:
        """Make a move, and return the new AEER."""
        allowed = self._move(entry.COMMIT, drop, add)
        require(allowed, "the move breaks a rule on places or times, or the conditioning guard")
        self._read()
        if (self._walker.chain.ledger.counts[OBSERVATIONS] > self._room).any():
            self._load(self._walker.rows[:, :3])
        return self.aeer

    def _move(self, job: int, drop: Sequence[Candidate], add: Sequence[Candidate]) -> bool:
        samples, sites, times = (
            self._traits.samples,
            len(self.problem.sites),
            len(self.problem.times),
        )
        numbers = {self._numbers.get(tuple(each), -1) for each in drop}
        require(len(drop) + len(add) <= _LONGEST_MOVE, f"a move takes at most {_LONGEST_MOVE} rows")
        require(
            -1 not in numbers and len(numbers) == len(drop),
            "drop must list different observations of the design",
        )
        require(
            all(0 <= s < samples and 0 <= site < sites and 0 <= t < times for s, site, t in add),
            "add must list (sample, site, time) indices of candidates",
        )
        rows = np.array([*((number, 0, 0) for number in numbers), *add], np.int64).reshape(-1, 3)
        return bool(self._walker.do(job, argument=len(drop), rows=rows))
