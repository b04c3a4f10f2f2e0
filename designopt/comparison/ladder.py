"""Optimised designs at many budgets, each search started from its nearest neighbour."""

import copy
import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from designopt.assess.evaluation import Evaluation, evaluate
from designopt.assess.floor.spending import aeer_floor
from designopt.model.design import Design, sample_key
from designopt.model.errors import DesignoptError
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.model.prices import affordable
from designopt.model.problem import Problem
from designopt.search.feasible.cheapest import cheapest_design
from designopt.search.result import Result
from designopt.search.solve import solve

Loss = Callable[[Evaluation], float]

_SHARED = ("assumptions", "purpose", "classify", "classes", "features")  # by all designs
_PRICES = ("observation", "site", "occasion", "surcharge")
_TIGHT = 1.01  # a bracket on a budget that is not worth another search


def regret(evaluation: Evaluation) -> float:
    return evaluation.expected_error - evaluation.bayes_error


def scored(problem: Problem, name: str, design: Design) -> Evaluation:
    """A user's design, refused by name, before any search, if it cannot be scored."""
    try:
        evaluation = evaluate(problem, design)
        evaluation.aeer  # noqa: B018
    except DesignoptError as error:
        raise DesignoptError(f"{name}: {error}") from None
    return evaluation


def figures_of(evaluation: Evaluation) -> dict[str, Any]:
    """A design's own figures. Those of a search would take seconds to prove each floor."""
    figures = Evaluation.as_dict(evaluation)
    return {key: value for key, value in figures.items() if key not in _SHARED}


def sample_columns(figures: dict[str, Any]) -> dict[str, Any]:
    """The figures that each sample has, with a table's column for each."""
    return {
        f"{key}_{sample_key(index)}": value
        for key in ("ess", "n", "n_sites", "n_times")
        for index, value in enumerate(figures[key])
    }


def counts_fix_size(problem: Problem) -> bool:
    """Whether the exact counts, and not the budget, say how large a design is."""
    return math.isinf(problem.budget) or problem.sizes_fixed


def scalable(problem: Problem) -> Problem:
    """The problem whose size follows its budget. Counts that fixed it go, except for `n_times`."""
    if not counts_fix_size(problem):
        return problem
    samples = (replace(each, n_sites=None, n_observations=None) for each in problem.samples)
    return replace(problem, samples=tuple(samples))


def at_budget(problem: Problem, budget: float) -> Problem:
    """As `replace`, but it shares the masks and the sums over the cases, which no budget alters."""
    variant = copy.copy(problem)
    object.__setattr__(variant, "budget", budget)
    return variant


@dataclass(frozen=True)
class Searcher:
    """How each of a run's many searches is made."""

    seconds: float
    seed: int
    jobs: int | None
    progress: Callable[[str], None]
    stop: threading.Event

    @classmethod
    def suited(
        cls,
        problem: Problem,
        seconds: float | None,
        seed: int,
        jobs: int | None,
        progress: Callable[[str], None],
        stop: threading.Event | None,
    ) -> "Searcher":
        """Unless told, a search gets a second for each thousand observations, from 1 to 8."""
        prices, samples = problem.prices, problem.samples
        price = np.mean(prices.observation) + np.mean(prices.site) / len(problem.times)
        size: float = sum(s.n_observations or (s.n_sites or 0) * (s.n_times or 1) for s in samples)
        if price and not counts_fix_size(problem):
            size = min(problem.budget / float(price), len(problem.sites) * len(problem.times))
        usual = float(np.clip(size / 1_000, 1, 8))
        return cls(
            usual if seconds is None else seconds, seed, jobs, progress, stop or threading.Event()
        )

    def heed(self) -> None:
        """Raise KeyboardInterrupt once a stop has been asked for."""
        if self.stop.is_set():
            raise KeyboardInterrupt

    def search(self, problem: Problem, method: str = "auto", start: Design | None = None) -> Result:
        """A search that is stopped gives its best design so far, and the next does not start."""
        self.heed()
        budget = f" at a budget of {problem.budget:,.6g}" if problem.budget < math.inf else ""
        self.progress(f"Searching ({method}){budget}")
        result = solve(
            problem,
            method=method,
            time_limit=self.seconds,
            seed=self.seed,
            jobs=self.jobs,
            start=start,
            stop=self.stop,
        )
        if result.interrupted:
            self.stop.set()
        return result


class Ladder:
    """Optimised designs found so far at any budget, starting with the problem's own."""

    def __init__(self, first: Result, searcher: Searcher) -> None:
        self.problem, self.searcher = scalable(first.problem), searcher
        self.rungs: list[Evaluation] = [first]
        self.searched = [first.cost if counts_fix_size(first.problem) else first.problem.budget]
        self.measure: Literal["aeer", "exact"] = "exact" if first.split_by_exact_error else "aeer"
        self.loss: Loss = regret if self.measure == "exact" else attrgetter("aeer")
        self.notes = []
        if counts_fix_size(first.problem):
            self.notes.append(
                "The problem's counts fix its size, so at other budgets n_sites and "
                "n_observations are set free; every other rule holds."
            )
        if self.measure == "exact":
            self.notes.append("The exact error set the split, so designs are ranked by it.")

    @cached_property
    def least(self) -> float:
        """What the cheapest design costs."""
        unlimited = at_budget(self.problem, math.inf)
        return Evaluation(unlimited, cheapest_design(unlimited)).cost

    @cached_property
    def floor(self) -> float:
        """A proved bound on the AEER at any budget."""
        return aeer_floor(at_budget(self.problem, math.inf))

    @cached_property
    def step(self) -> float:
        """The most that one more observation can cost, with a site, a date and a trip of its own.

        Where that is much, a budget can go unspent, or gain little, just short of a large gain.
        """
        problem = self.problem
        step = sum(np.max(getattr(problem.prices, name)) for name in _PRICES)
        if travel := problem.travel:
            depot = problem.sites.frame.measure(np.reshape(travel.depot, (1, 2)))
            step += 2 * travel.price * np.linalg.norm(problem.sites.points - depot, axis=1).max()
        return float(step)

    @property
    def unspent(self) -> float:
        """What the highest budget so far leaves over, even with the dearest design."""
        return max(self.searched) - max(rung.cost for rung in self.rungs)

    @property
    def stuck(self) -> bool:
        """Whether much of the highest budget is left over, yet perhaps too little for a step."""
        return max(self.searched) / 4 < self.unspent < self.step

    @property
    def most(self) -> float:
        """The highest budget worth a search: past it designs outgrow the limits, or the rules."""
        top = max(self.searched)
        dearest = max(self.rungs, key=lambda rung: rung.cost)
        if not len(dearest.design):  # with existing data, a budget may buy nothing yet
            return math.inf
        if self.unspent > max(top / 2, 2 * self.step) or not dearest.cost:
            return top
        if self.stuck:
            return math.inf
        return max(top, dearest.cost * 0.8 * MAX_OBSERVATIONS / len(dearest.design))

    def best(self, budget: float) -> Evaluation:
        """The best design so far that the budget buys; of equals, the cheapest."""
        within = (rung for rung in self.rungs if affordable(rung.cost, budget))
        return min(within, key=lambda rung: (self.loss(rung), rung.cost))

    def search(self, budget: float) -> None:
        near = min(self.rungs, key=lambda rung: abs(rung.cost - budget) / (rung.cost + budget or 1))
        problem = at_budget(self.problem, budget)
        # A brief search may not get to fill its start up, which would pass for a lack of room.
        for start in near.design, None:
            self.rungs.append(found := self.searcher.search(problem, start=start))
            if found.interrupted:  # its design counts, but it does not settle this budget
                raise KeyboardInterrupt
            if found.cost > 0.9 * budget - self.step:
                break
        self.searched.append(budget)

    def climb(self, budget: float) -> bool:
        """Search a budget that nobody asked for, unless it is past the limit on observations."""
        try:
            self.search(budget)
        except DesignoptError:
            return False
        return True

    def reach(self, target: float, loss: Loss, doublings: int) -> None:
        """Double the budget until some design meets the target, or more money stops helping."""
        for _ in range(doublings):
            top, before = max(self.searched), min(map(loss, self.rungs))
            if self.cheapest(target, loss) or self.most <= top:
                return
            if not self.climb(min(top + max(top, self.step * self.stuck), self.most)):
                return
            # Once new observations outnumber existing ones and no price is a large step, gains at
            # best halve with each doubling, so all still to come is about the last one.
            after = min(map(loss, self.rungs))
            outgrown = len(self.rungs[-1].design) >= len(self.problem.existing)
            if outgrown and top > 2 * self.step and after - 4 * (before - after) > target:
                return

    def cheapest(self, target: float, loss: Loss) -> Evaluation | None:
        """The cheapest design so far whose loss is at most the target."""
        enough = (rung for rung in self.rungs if loss(rung) <= target * (1 + 1e-9))
        return min(enough, key=lambda rung: rung.cost, default=None)

    def narrow(self, targets: Sequence[float], loss: Loss, searches: int) -> None:
        """Search the budgets that best pin down where each target is first met."""
        for _ in range(searches):
            guesses = [guess for target in targets if (guess := self._guess(target, loss))]
            if not guesses:
                return
            self.search(max(guesses)[1])

    def _guess(self, target: float, loss: Loss) -> tuple[float, float] | None:
        """How wide the target's bracket is, and the budget to try inside it."""
        if (enough := self.cheapest(target, loss)) is None:
            return None
        high = enough.cost
        short = [budget for budget in self.searched if budget < high]
        low = max(short, default=self.least)
        if high <= low * _TIGHT:
            return None
        if not short:  # go down in halves: the target is seldom near the cheapest design
            return math.inf, max(high / 2, low) if high > 2.5 * low else low
        # Loss is close to linear in 1/budget. The clip keeps every bracket shrinking.
        worse = loss(self.best(low))
        share = np.clip((worse - target) / max(worse - loss(enough), 1e-300), 0.2, 0.8)
        low = max(low, high / 100)  # existing data can make a budget of 0 feasible
        return high / low, float(1 / ((1 - share) / low + share / high))
