"""What the runs of one search share: the problem, the threads and the designs found so far."""

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from designopt.core.ground import Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import DesignoptError
from designopt.model.problem import Problem
from designopt.search.annealing import anneal
from designopt.search.cheapest import cheapest, near_miss
from designopt.search.draft import Draft
from designopt.search.interrupts import unless_stopped
from designopt.search.plans import Plan, Structure
from designopt.search.runs import Run
from designopt.search.schedule import HOT
from designopt.search.timer import Crew, Timer
from designopt.search.walker import Start

if TYPE_CHECKING:
    from designopt.search.study import Study

_RESCUE_SECONDS = 0.15


class Finding(NamedTuple):
    plan: Plan
    draft: Draft


class Session:
    def __init__(self, problem: Problem, ground: Ground, seed: int, crew: Crew) -> None:
        self.problem, self.ground, self.crew = problem, ground, crew
        self.structure = Structure(problem, ground)
        self.guess = self.structure.guess()
        self.random = np.random.default_rng(seed)
        self.findings: list[Finding] = []
        self.cramped = False  # whether random starts fail, so that runs must start from the best
        self.study: Study | None = None

    def weigh_by(self, terms: Floats) -> None:
        """Change the weights on 1/c1, 1/c2 and 1/(N - 2) that runs and rankings use."""
        self.ground = self.ground._replace(terms=np.ascontiguousarray(terms))

    def score(self, finding: Finding) -> float:
        return finding.draft.score(self.ground.terms)

    @property
    def best(self) -> Finding | None:
        return min(self.findings, key=self.score, default=None)

    def ranked(self) -> list[Finding]:
        """The best finding of each plan, best first."""
        bests: dict[Plan, Finding] = {}
        for finding in sorted(self.findings, key=self.score):
            bests.setdefault(finding.plan, finding)
        return list(bests.values())

    def contenders(self, margin: float) -> list[Finding]:
        """The best finding, and the best with another number of occasions if it is that close.

        A run seldom opens or closes an occasion, so luck alone could settle on the wrong number.
        """
        ranked = self.ranked()
        others = (each for each in ranked if each.plan.occasions != ranked[0].plan.occasions)
        close = [each for each in others if self.score(each) < self.score(ranked[0]) * (1 + margin)]
        return ranked[:1] + close[:1]

    def leading_plans(self, count: int) -> list[Plan]:
        return [finding.plan for finding in self.ranked()[:count]] or [self.guess]

    def run(self, plan: Plan, heat: float, warm: Ints | None = None, tailored: bool = False) -> Run:
        if warm is None and self.cramped and self.best and self.random.random() < 0.8:
            warm = self.best.draft.rows
        return Run(self.structure, self.ground, plan, heat, self.random.spawn(1)[0], warm, tailored)

    def perform(self, runs: Sequence[Run], timer: Timer) -> list[Draft | None]:
        """Make runs side by side. A lone run has all the threads to itself."""
        if len(runs) == 1:
            runs[0].crew = self.crew
        drafts = self.crew.run(runs, timer)
        for draft in filter(None, drafts):
            self.keep(Finding(self.plan_of(draft.rows), draft))  # a run may have left its plan
        return drafts

    def keep(self, finding: Finding) -> None:
        improves = self.best is None or self.score(finding) < self.score(self.best)
        self.findings.append(finding)
        if self.study:
            if improves:
                self.study.save(finding, self.score(finding))
            self.findings += self.study.news()
        if len(self.findings) > 200:
            self.findings = self.ranked()[:100]

    def consider(self, rows: Ints, timer: Timer) -> None:
        """Keep a design that no run made, if it is feasible."""
        draft = anneal(self.ground, Start.of(rows), 0.0, timer.take(0), self.random)
        if draft and self.structure.allows(draft.rows):
            self.keep(Finding(self.plan_of(draft.rows), draft))

    def rescue(self, stop: threading.Event) -> None:
        """When runs find nothing feasible, fall back on the cheapest design, or say why not."""
        least = unless_stopped(lambda: cheapest(self.problem, self.ground), stop)
        cost, budget = least.cost, self.problem.budget
        draft = least if cost <= self.ground.rules.budget else None
        rough = self.problem.travel or self.problem.min_distance or near_miss(cost, budget)
        if draft is None and rough:
            # Here the cheapest design is a search of its own, which the rising price steers.
            timer = Timer(_RESCUE_SECONDS, False, threading.Event())
            draft = anneal(self.ground, Start.of(least.rows), HOT, timer, self.random)
        if draft is None or not self.structure.allows(draft.rows):
            raise DesignoptError(
                f"budget = {budget:,.10g} buys no design: the cheapest one found that keeps the "
                f"rules costs {cost:,.10g}; raise the budget, or lower the counts or prices"
            )
        self.keep(Finding(self.plan_of(draft.rows), draft))
        self.cramped = True

    def plan_of(self, rows: Ints) -> Plan:
        parts = (rows[rows[:, 0] == sample] for sample in range(2))
        first, second = (len(own) / max(len(set(own[:, 1])), 1) for own in parts)
        return self.structure.plan((first, second), len(set(rows[:, 2])))
