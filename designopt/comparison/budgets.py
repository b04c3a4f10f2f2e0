"""The budget frontier: how much budget is enough?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from designopt.assess.evaluation import ASSUMPTIONS, Evaluation
from designopt.comparison.ladder import Ladder, Searcher, figures_of, paired_columns
from designopt.model.errors import require
from designopt.model.prices import affordable
from designopt.model.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

ENOUGH = 0.9  # the share of all information past which spending should stop
MAX_POINTS = 200


class Point(NamedTuple):
    budget: float
    evaluation: Evaluation  # the best design found that the budget buys


class Target(NamedTuple):
    """An error to reach. "impossible" is proved; "not found" holds up to `searched_to`."""

    figure: Literal["expected_error", "aeer"]
    value: float
    status: Literal["met", "impossible", "not found"]
    evaluation: Evaluation | None  # the cheapest design found that meets it
    searched_to: float


@dataclass(frozen=True)
class Frontier:
    """The best design at each of a range of budgets."""

    points: list[Point]
    current: Point  # at the problem's own budget, or the cost of its counts
    aeer_floor: float  # no budget passes it
    enough: Evaluation | None  # the cheapest design found with `ENOUGH` of all information
    target: Target | None
    measure: Literal["aeer", "exact"]  # the figure that never rises
    seed: int
    notes: list[str]

    def information(self, evaluation: Evaluation) -> float:
        """At least this share of all there is to learn is in a design: the floor over its AEER."""
        return min(self.aeer_floor / evaluation.aeer, 1.0) if evaluation.aeer else 1.0

    def _figures(self, evaluation: Evaluation) -> dict[str, Any]:
        return {"information": self.information(evaluation), **figures_of(evaluation)}

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        target = None
        if self.target is not None:
            target = self.target._asdict()
            target["design"] = (found := target.pop("evaluation")) and self._figures(found)
        return {
            "points": [{"budget": budget, **self._figures(best)} for budget, best in self.points],
            "aeer_floor": self.aeer_floor,
            "bayes_error": self.current.evaluation.bayes_error,
            "enough": self.enough and self._figures(self.enough),
            "target": target,
            "measure": self.measure,
            "seed": self.seed,
            "notes": self.notes,
            "assumptions": ASSUMPTIONS,
        }

    def table(self) -> "pd.DataFrame":
        """One row a budget."""
        import pandas as pd

        keys = "budget", "cost", "aeer", "expected_error", "information"
        points = self.as_dict()["points"]
        return pd.DataFrame([{key: p[key] for key in keys} | paired_columns(p) for p in points])


def frontier(
    problem: Problem,
    budgets: Sequence[float] | None = None,
    *,
    points: int = 10,
    target_error: float | None = None,
    target_aeer: float | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Frontier:
    """The best error at each budget: those given, or `points` of them around the problem's own.

    With `target_error` (an expected error rate) or `target_aeer`, it also finds the cheapest
    design that meets it. `time_limit` is for each search; `progress` is told of each.
    """
    _check(budgets, points, target_error, target_aeer)
    searcher = Searcher.suited(problem, time_limit, seed, jobs, progress)
    if time_limit is None:  # each search but the first starts from a good design
        searcher = replace(searcher, seconds=0.6 * searcher.seconds)
    first = searcher.search(problem)
    ladder = Ladder(first, searcher)
    own, notes = ladder.searched[0], ladder.notes
    priced = first.cost > 0 if len(first.design) else own > 0
    require(priced, "the design costs nothing, so no budget matters; set the prices in [cost]")
    wanted = sorted(set(map(float, budgets))) if budgets is not None else _around(ladder, points)
    kept = [budget for budget in wanted if affordable(ladder.least, budget)]
    cheapest = f"the cheapest design costs {ladder.least:,.10g}"
    require(kept, f"none of the budgets buys a design: {cheapest}")
    if len(kept) < len(wanted):
        notes.append(f"Budgets up to {wanted[-len(kept) - 1]:,.10g} are left out: {cheapest}.")
    for budget in sorted(kept, key=lambda budget: abs(budget - own) / (budget + own)):
        if budget != own or ladder.problem is not problem:
            ladder.search(budget)

    ladder.searcher = replace(searcher, seconds=searcher.seconds / 2)
    target = None
    if target_error is not None:
        target = _meet(ladder, "expected_error", target_error)
    elif target_aeer is not None:
        target = _meet(ladder, "aeer", target_aeer)
    ladder.narrow([ladder.floor / ENOUGH], attrgetter("aeer"), searches=4)
    return Frontier(
        points=[Point(budget, ladder.best(budget)) for budget in kept],
        current=Point(own, ladder.best(own)),
        aeer_floor=ladder.floor,
        enough=ladder.cheapest(ladder.floor / ENOUGH, attrgetter("aeer")),
        target=target,
        measure=ladder.measure,
        seed=seed,
        notes=notes,
    )


def _check(budgets: Sequence[float] | None, points: int, *targets: float | None) -> None:
    if budgets is not None:
        require(all(0 <= each < math.inf for each in budgets), "budgets must be finite, from 0 up")
        require(1 <= len(budgets) <= MAX_POINTS, f"give from 1 to {MAX_POINTS} budgets")
    require(2 <= points <= MAX_POINTS, f"points must be from 2 to {MAX_POINTS}, not {points}")
    require(None in targets, "give a target error or a target AEER, not both")
    for target in targets:
        require(
            target is None or 0 < target < 1,
            f"a target is a rate between 0 and 1, such as 0.2 for 20 errors per 100, not {target}",
        )


def _around(ladder: Ladder, points: int) -> list[float]:
    """Round budgets in even ratios, one of them the problem's own."""
    own = ladder.searched[0]
    high = min(own * (4 if len(ladder.rungs[0].design) <= 1_000 else 2), ladder.most)
    low = max((ladder.rungs[0].cost or own) / 8, ladder.least)
    high = max(high, 1.5 * low)
    spaced = np.geomspace(low, high, points)
    digits = 2 if spaced[1] > 1.2 * spaced[0] else 4
    if own % 1 == 0 and spaced[1] > spaced[0] + 1:
        spaced = np.rint(spaced)
    budgets = [max(float(f"{budget:.{digits}g}"), ladder.least) for budget in spaced]
    budgets[int(np.abs(np.log(spaced / own)).argmin())] = own
    return sorted(set(budgets))


def _meet(ladder: Ladder, figure: Literal["expected_error", "aeer"], value: float) -> Target:
    bound = ladder.floor if figure == "aeer" else ladder.rungs[0].bayes_error
    if value < bound:
        return Target(figure, value, "impossible", None, max(ladder.searched))
    loss = attrgetter(figure)
    ladder.reach(value, loss, doublings=12)
    ladder.narrow([value], loss, searches=12)
    found = ladder.cheapest(value, loss)
    return Target(figure, value, "met" if found else "not found", found, max(ladder.searched))
