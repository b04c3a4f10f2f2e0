"""What the runs of one search share: the problem, the threads and the designs found so far."""

import threading
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.search.draft import Draft
from designopt.search.engines.annealing import value
from designopt.search.feasible.cheapest import affordable_design
from designopt.search.finding import Finding
from designopt.search.interrupts import unless_stopped
from designopt.search.plans.structure import Plan, Structure
from designopt.search.runs.free import free_run
from designopt.search.runs.panel import panel_run
from designopt.search.runs.run import Run
from designopt.search.timer import Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

if TYPE_CHECKING:
    from designopt.study.shared import Study

_MOST_FINDINGS, _DONORS = 200, 20


class Session:
    def __init__(self, traits: Traits, seed: int, threads: Threads) -> None:
        self.traits, self.problem, self.threads = traits, traits.problem, threads
        self.structure = Structure(traits)
        self.random = np.random.default_rng(seed)
        self.findings: list[Finding] = []
        self.tried: set[Plan] = set()
        self.cramped = False  # whether random starts fail, so that runs must start from the best
        self.study: Study | None = None

    @property
    def weights(self) -> Floats:
        """On each sample's 1/c and on 1/(N - K), as runs and rankings use them."""
        return self.traits.ground.weights

    def weigh_by(self, weights: Floats) -> None:
        ground = self.traits.ground._replace(weights=np.ascontiguousarray(weights))
        self.traits = Traits(self.problem, ground)

    def score(self, finding: Finding) -> float:
        return finding.draft.score(self.weights)

    @property
    def best(self) -> Finding | None:
        return min(self.findings, key=self.score, default=None)

    def ranked(self) -> list[Finding]:
        """The best finding of each plan, best first."""
        bests: dict[Plan, Finding] = {}
        for finding in sorted(self.findings, key=self.score):
            bests.setdefault(finding.plan, finding)
        return list(bests.values())

    def leader(self) -> tuple[Plan, Floats]:
        """The best plan and shares so far, or else the forecast's."""
        if (best := self.best) is None:
            return self.structure.guess
        return best.plan, self.traits.shares_of(best.draft.rows)

    def best_parts(self) -> Ints:
        """Each sample's rows from the design in which it did best for its cost.

        The samples hardly feel each other, so no one run is the luckiest in all of them.
        """
        best, *others = (finding.draft for finding in sorted(self.findings, key=self.score))
        if self.structure.panel or self.traits.tariff.travel:  # then they share too much
            return best.rows
        dates = set(best.rows[:, 2]) if self.traits.charged_dates else None
        drafts = [best, *(d for d in others[:_DONORS] if not dates or set(d.rows[:, 2]) <= dates)]
        price = best.price * best.score(self.weights)
        parts = [
            (self.weights / draft.sizes).sum(axis=0)[:-1] + price * self.traits.spending(draft.rows)
            for draft in drafts
        ]
        donors = (drafts[at].rows for at in np.argmin(parts, axis=0))
        return np.vstack([rows[rows[:, 0] == sample] for sample, rows in enumerate(donors)])

    def untried_plan(self) -> Plan | None:
        """The forecast's plan, or a neighbour of one of the best, that no run has had yet."""
        if not self.structure.has_choice:
            return None
        if (guess := self.structure.guess[0]) not in self.tried:
            return guess
        centres = [finding.plan for finding in self.ranked()[: TUNING.contenders]] or [guess]
        near = (plan for centre in centres for plan in self.structure.neighbours(centre))
        return next((plan for plan in near if plan not in self.tried), None)

    def run(self, plan: Plan, heat: float, warm: Ints | None = None, **options: Any) -> Run:
        if warm is None and self.cramped and self.best and self.random.random() < 0.8:
            warm = self.best.draft.rows
        self.tried.add(plan)
        if "shares" not in options:
            options["shares"] = self.leader()[1]
        return Run(
            self.traits, plan, heat=heat, random=self.random.spawn(1)[0], warm=warm, **options
        )

    def perform(self, runs: Sequence[Run], timer: Timer) -> list[Draft | None]:
        """Make runs side by side. A lone run has all the threads to itself."""
        if len(runs) == 1:
            runs[0].threads = self.threads
        drafts = self.threads.run([partial(self._carry_out, run) for run in runs], timer)
        timer.count(TUNING.call_work)  # even runs that came to nothing
        return [self._keep(draft) for draft in drafts]

    def _carry_out(self, run: Run, timer: Timer) -> Draft | None:
        if self.structure.panel:
            return panel_run(run, timer, self.structure.reducible)
        return free_run(run, timer)

    def consider(self, rows: Ints, timer: Timer) -> None:
        """Keep a design that no run made, if it is feasible."""
        self._keep(value(self.traits, rows, timer))

    def ensure_design(self, stop: threading.Event) -> None:
        """When runs find nothing feasible, fall back on the cheapest design, or say why not."""
        if not self.findings:
            rescue = partial(affordable_design, self.traits, self.structure.allows)
            self._keep(unless_stopped(rescue, stop))
            self.cramped = True

    def exchange(self, finding: Finding | None = None) -> None:
        """Save a finding in the study, if there is one, and take up other workers' designs."""
        if self.study:
            if finding:
                self.study.save(finding.as_record(), self.score(finding))
            self.findings += map(Finding.from_record, self.study.news())

    def _keep(self, draft: Draft | None) -> Draft | None:
        if draft is None or not self.structure.allows(draft.rows):
            return None
        finding = Finding(self.structure.plan_of(draft.rows), draft)  # a run may leave its plan
        improves = self.best is None or self.score(finding) < self.score(self.best)
        self.findings.append(finding)
        self.exchange(finding if improves else None)
        if len(self.findings) > _MOST_FINDINGS:
            self.findings = self.ranked()[: _MOST_FINDINGS // 2]
        return draft
