"""The budget frontier: how much budget is enough?"""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from designopt.assess.evaluation import Evaluation
from designopt.comparison.ladder import Ladder, Searcher, figures_of, sample_columns, scored
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.prices import affordable
from designopt.model.problem import Problem

if TYPE_CHECKING:
    import pandas as pd

ENOUGH = 0.9  # the share of all information past which spending should stop
MAX_POINTS = 200
# Nearly as good is a tenth of a point of accuracy less, or where errors are few, 2% more of them.
_NEARLY_POINTS, _NEARLY_SHARE = 0.001, 0.02
_WORTH_SAVING = 0.05  # of the cost
_AEER, _ERROR = attrgetter("aeer"), attrgetter("expected_error")


class Point(NamedTuple):
    budget: float
    evaluation: Evaluation  # the best design found that the budget buys


class Goal(NamedTuple):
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
    less: Evaluation | None  # the cheapest design found that is nearly as accurate as this one's
    enough: Evaluation | None  # the cheapest within this budget with `ENOUGH` of all information
    target: Goal | None
    measure: Literal["aeer", "exact"]  # the figure that never rises
    seed: int
    notes: list[str]
    interrupted: bool = False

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
            "current": {"budget": self.current.budget, **self._figures(self.current.evaluation)},
            "less": self.less and self._figures(self.less),
            "enough": self.enough and self._figures(self.enough),
            "target": target,
            "measure": self.measure,
            "seed": self.seed,
            "notes": self.notes,
            "interrupted": self.interrupted,
            "purpose": self.current.evaluation.purpose,
            "assumptions": self.current.evaluation.assumptions,
        }

    def table(self) -> "pd.DataFrame":
        """One row a budget."""
        import pandas as pd

        keys = "budget", "cost", "aeer", "expected_error", "information"
        points = self.as_dict()["points"]
        return pd.DataFrame([{key: p[key] for key in keys} | sample_columns(p) for p in points])


def frontier(
    problem: Problem,
    budgets: Sequence[float] | None = None,
    *,
    points: int = 10,
    design: Design | None = None,
    target_error: float | None = None,
    target_aeer: float | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda step: None,
    stop: threading.Event | None = None,
) -> Frontier:
    """The best error at each budget: those given, or `points` of them around the problem's own.

    With `target_error` (an expected error rate) or `target_aeer`, it also finds the cheapest
    design that meets it. `design` stands for the problem's own budget, in place of a search's.
    `time_limit` is for each search; `progress` is told of each. Ctrl-C or setting `stop` returns
    the budgets searched so far, marked `interrupted`.
    """
    _check(budgets, points, target_error, target_aeer)
    given = None if design is None else scored(problem, "the design", design)
    searcher = Searcher.suited(problem, time_limit, seed, jobs, progress, stop)
    if time_limit is None:  # each search but the first starts from a good design
        searcher = replace(searcher, seconds=0.6 * searcher.seconds)
    first = searcher.search(problem, start=design)
    ladder = Ladder(first, searcher)
    own = ladder.searched[0]
    priced = first.cost > 0 if len(first.design) else own > 0
    require(priced, "the design costs nothing, so no budget matters; set the prices in [cost]")
    if given is not None and not given.broken:
        ladder.rungs.append(given)

    def best(budget: float) -> Point:
        return Point(budget, given if given and budget == own else ladder.best(budget))

    wanted, target, interrupted = [own], None, False
    try:
        wanted = _affordable(ladder, _around(ladder, points) if budgets is None else budgets)
        for budget in sorted(wanted, key=lambda budget: abs(budget - own) / (budget + own)):
            if budget != own or ladder.problem is not problem:
                ladder.search(budget)
        if budgets is None and ladder.stuck:
            wanted.append(max(ladder.searched) + ladder.step)
            ladder.climb(wanted[-1])
        ladder.searcher = replace(searcher, seconds=searcher.seconds / 2)
        if target_error is not None:
            target = _meet(ladder, "expected_error", target_error)
        elif target_aeer is not None:
            target = _meet(ladder, "aeer", target_aeer)
        ladder.narrow([_nearly(best(own).evaluation)], _ERROR, searches=4)
        if best(own).evaluation.aeer <= ladder.floor / ENOUGH:
            ladder.narrow([ladder.floor / ENOUGH], _AEER, searches=4)
        searcher.heed()
    except KeyboardInterrupt:
        interrupted = True
        ladder.notes.append("It was stopped early; these are the budgets searched so far.")

    now = best(own).evaluation
    less = ladder.cheapest(_nearly(now), _ERROR)
    enough = ladder.cheapest(ladder.floor / ENOUGH, _AEER)
    return Frontier(
        points=[best(budget) for budget in wanted if budget in ladder.searched] or [best(own)],
        current=best(own),
        aeer_floor=ladder.floor,
        less=less if less and less.cost <= (1 - _WORTH_SAVING) * now.cost < now.cost else None,
        enough=enough if enough and affordable(enough.cost, own) else None,
        target=target,
        measure=ladder.measure,
        seed=seed,
        notes=ladder.notes,
        interrupted=interrupted,
    )


def _nearly(now: Evaluation) -> float:
    """The highest expected error that is nearly as good as a design's."""
    return now.expected_error + min(_NEARLY_POINTS, _NEARLY_SHARE * now.expected_error)


def _affordable(ladder: Ladder, budgets: Sequence[float]) -> list[float]:
    """The budgets that buy any design, rising."""
    wanted = sorted(set(map(float, budgets)))
    kept = [budget for budget in wanted if affordable(ladder.least, budget)]
    cheapest = f"the cheapest design costs {ladder.least:,.10g}"
    require(kept, f"none of the budgets buys a design: {cheapest}")
    if len(kept) < len(wanted):
        dearest = wanted[-len(kept) - 1]
        ladder.notes.append(f"Budgets up to {dearest:,.10g} are left out: {cheapest}.")
    return kept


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


def _meet(ladder: Ladder, figure: Literal["expected_error", "aeer"], value: float) -> Goal:
    bound = ladder.floor if figure == "aeer" else ladder.rungs[0].bayes_error
    if value < bound:
        return Goal(figure, value, "impossible", None, max(ladder.searched))
    loss = attrgetter(figure)
    ladder.reach(value, loss, doublings=12)
    ladder.narrow([value], loss, searches=12)
    found = ladder.cheapest(value, loss)
    return Goal(figure, value, "met" if found else "not found", found, max(ladder.searched))
