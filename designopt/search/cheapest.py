"""A cheap design that keeps every rule: the proof that a problem has an answer."""

import math
import threading
from itertools import islice, product

import numpy as np

from designopt.core import entry
from designopt.core.ground import Ground, lay_ground
from designopt.model.design import Design
from designopt.model.errors import DesignoptError
from designopt.model.problem import Problem
from designopt.search.annealing import anneal, needs_windows
from designopt.search.draft import Draft, to_design
from designopt.search.feasibility import check_rules
from designopt.search.skeleton import pairings, skeleton
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker

_SHAPES_TRIED = 8
_REPAIR_SECONDS = 0.03


def cheapest_design(problem: Problem) -> Design:
    """The cheapest design found that keeps every rule but the budget."""
    check_rules(problem)
    return to_design(problem, cheapest(problem, lay_ground(problem)).rows)


def cheapest(problem: Problem, ground: Ground) -> Draft:
    unlimited = ground._replace(rules=ground.rules._replace(budget=math.inf))
    random, timer = np.random.default_rng(0), Timer(math.inf, False, threading.Event())
    found: list[Draft] = []
    failed: list[Start] = []
    for pair, thrifty in product(islice(pairings(ground, False), _SHAPES_TRIED), (True, False)):
        for packed in False, True:
            rows = skeleton(ground, pair, random, thrifty, packed)
            if len(rows) == pair[0].observations + pair[1].observations:
                if draft := anneal(unlimited, Start.of(rows), 0.0, timer.take(0), random):
                    if not ground.panel or len(draft.rows) == len(rows):
                        found.append(draft)
                    break
                failed.append(Start.of(rows))
        if found and len(found[0].rows) > 500:
            break
    for start in failed[:: max(len(failed) // 6, 1)] if not (found or ground.panel) else []:
        if draft := _repair(unlimited, start, timer):
            return draft
    if not found:
        raise DesignoptError(
            f"no design was found that keeps every rule; {_suspect(problem, ground)}"
        )
    return min(found, key=lambda draft: draft.cost)


def _repair(ground: Ground, start: Start, timer: Timer) -> Draft | None:
    """A chain takes any move that brings a count nearer its bounds."""
    if needs_windows(ground, start.size, 0):
        return None
    walker = Walker(ground, start.size, 0)
    walker.load(start, timer)
    walker.state.temperature, span = 1.0, timer.take(_REPAIR_SECONDS)
    walker.state.price = walker.state.usual_price = 10 / max(walker.cost, 1e-9) * start.size
    while span.left and not walker.feasible:
        walker.run(entry.ANNEAL, 1e-3, span)
    return walker.best(timer)


def _suspect(problem: Problem, ground: Ground) -> str:
    suspects = {
        f"the sites that are needed do not fit sites.min_distance = {problem.min_distance:g}, so "
        "lower it or the counts": problem.min_distance,
        "the counts do not fit max_per_occasion, so raise it or add times": problem.max_per_occasion,
        "so many observations make the smooth correlation model singular, so give it a nugget "
        "(such as 0.01) or lower the counts": ground.fragile,
        "the counts clash with the existing observations, so add sites or times": len(
            problem.existing
        ),
    }
    causes = [cause for cause, applies in suspects.items() if applies]
    return "; or ".join(causes) or "lower n_sites, n_times or n_observations, or give a nugget"
