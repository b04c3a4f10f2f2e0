"""A cheap design that keeps every rule: the proof that a problem has an answer."""

import math
import threading
from dataclasses import replace
from itertools import islice, product

import numpy as np

from designopt.assess.fieldwork.routes import route
from designopt.core import entry
from designopt.core.ground import Ground, lay_ground
from designopt.model.arrays import Ints
from designopt.model.correlation import Correlation, Factor
from designopt.model.design import Design
from designopt.model.errors import DesignoptError
from designopt.model.problem import Problem
from designopt.model.scenario import Scenario
from designopt.search.annealing import anneal, needs_windows
from designopt.search.draft import NO_ROWS, Draft, to_design, to_rows
from designopt.search.feasibility import check_rules
from designopt.search.programme import cheapest_rows
from designopt.search.skeleton import pairings, site_prices, skeleton
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker

_SHAPES_TRIED = 8
_BUILDING_SECONDS, _REPAIR_SECONDS = 2.0, 0.03
_LARGE = 500  # observations from which the first construction will do, unless it is a near miss
_NEAR = 1.25  # times the budget
_MOST_CELLS = 300  # sites by times, in an integer programme
_SPARES = 3  # cheap times on a shortlist for each sample, and twice as many sites


def cheapest_design(problem: Problem) -> Design:
    """The cheapest design found that keeps every rule but the budget."""
    check_rules(problem)
    return to_design(problem, cheapest(problem, lay_ground(problem)).rows)


def cheapest(problem: Problem, ground: Ground) -> Draft:
    """Quick constructions first. Before a refusal, an integer programme has its say."""
    unlimited = ground._replace(rules=ground.rules._replace(budget=math.inf))
    timer = Timer(math.inf, False, threading.Event())
    found, failed = _constructions(unlimited, timer, ground.rules.budget)
    if not found and not ground.panel:
        repairs = (_repair(unlimited, rows, timer) for rows in failed[:: 1 + len(failed) // 6])
        found += islice(filter(None, repairs), 1)
    best = min(found, key=lambda draft: draft.cost, default=None)
    if best is None or best.cost > ground.rules.budget:
        sites, times = _shortlist(ground, best.rows if best else next(iter(failed), NO_ROWS))
        if 0 < len(sites) * len(times) <= _MOST_CELLS:
            rows = cheapest_rows(ground, sites, times)
            if rows is not None and (draft := _checked(unlimited, rows, timer)):
                found.append(draft)
    if not found:
        causes = _causes(problem, ground, timer)
        raise DesignoptError(f"no design was found that keeps every rule; {causes}")
    if problem.travel:
        tours = (to_rows(problem, route(problem, to_design(problem, each.rows))) for each in found)
        found += list(filter(None, (_checked(unlimited, rows, timer) for rows in tours)))
    return min(found, key=lambda draft: draft.cost)


def near_miss(cost: float, budget: float) -> bool:
    """Whether a design is over the budget by so little that a cheaper one may well fit."""
    return budget < cost < _NEAR * budget


def _constructions(
    ground: Ground, timer: Timer, budget: float = math.inf
) -> tuple[list[Draft], list[Ints]]:
    """The skeletons of the cheapest shapes: those that keep the rules, and the rest."""
    random, found, failed = np.random.default_rng(0), [], []
    timer = timer.take(_BUILDING_SECONDS)
    for pair, thrifty in product(islice(pairings(ground, False), _SHAPES_TRIED), (True, False)):
        for packed in False, True:
            rows = skeleton(ground, pair, random, thrifty, packed)
            whole = len(rows) == pair[0].observations + pair[1].observations
            if whole and (draft := _checked(ground, rows, timer)):
                found.append(draft)
                break
            failed.append(rows)
        large = found and len(found[0].rows) > _LARGE
        if not timer.left or (large and not near_miss(min(d.cost for d in found), budget)):
            break
    return found, failed


def _checked(ground: Ground, rows: Ints, timer: Timer) -> Draft | None:
    """The rows as a draft, if a chain takes them all."""
    draft = anneal(ground, Start.of(rows), 0.0, timer.take(0), np.random.default_rng(0))
    return draft if draft and len(draft.rows) == len(rows) else None


def _shortlist(ground: Ground, rows: Ints) -> tuple[Ints, Ints]:
    """All that is open where that is little, or else the rows' own and the cheapest others."""
    rules, tariff = ground.rules, ground.tariff
    sites, times = (np.flatnonzero(own.any(axis=0)) for own in (rules.open_sites, rules.open_times))
    if len(sites) * len(times) <= _MOST_CELLS:
        return sites, times
    sites, times = np.union1d(rows[:, 1], rules.required.nonzero()[1]), np.unique(rows[:, 2])
    for sample, grid in enumerate(ground.grids):
        dates = np.flatnonzero(rules.open_times[sample])
        prices = tariff.occasion[dates] + tariff.surcharge[sample, dates]
        times = np.union1d(times, dates[np.argsort(prices)[:_SPARES]])
        prices = site_prices(ground, sample, grid.sites, 1)
        sites = np.union1d(sites, grid.sites[np.argsort(prices)[: 2 * _SPARES]])
    return sites, times


def _repair(ground: Ground, rows: Ints, timer: Timer) -> Draft | None:
    """A chain takes any move that brings a count nearer its bounds."""
    if needs_windows(ground, len(rows), 0):
        return None
    walker = Walker(ground, len(rows), 0)
    walker.load(Start.of(rows), timer)
    walker.state.temperature, span = 1.0, timer.take(_REPAIR_SECONDS)
    walker.state.price = walker.state.usual_price = 10 / max(walker.cost, 1e-9) * len(rows)
    while span.left and not walker.feasible:
        walker.run(entry.ANNEAL, 1e-3, span)
    return walker.best(timer)


def _causes(problem: Problem, ground: Ground, timer: Timer) -> str:
    """The rule without which there is a design; failing that, each that may be to blame."""
    suspects = {}
    if distance := problem.min_distance:
        cause = f"the sites that are needed do not fit sites.min_distance = {distance:g}"
        suspects[f"{cause}, so lower it or the counts"] = replace(problem, min_distance=0.0)
    if problem.max_per_occasion:
        cause = "the counts do not fit max_per_occasion, so raise it or add times"
        suspects[cause] = replace(problem, max_per_occasion=None)
    if ground.fragile:
        cause = "so many observations make the smooth correlation model singular"
        rough = Correlation(Factor("spherical", 1.0), Factor("spherical", 1.0), nugget=0.5)
        suspects[f"{cause}, so give it a nugget (such as 0.01) or lower the counts"] = replace(
            problem, scenarios=(Scenario(1.0, 0.5, (rough, rough)),)
        )
    for cause, relaxed in suspects.items():
        if _constructions(lay_ground(replace(relaxed, budget=math.inf)), timer)[0]:
            return cause
    scarce = (
        "the regions hold too few free sites and times for both samples, so lower n_sites, "
        "min_sites or n_observations, or add candidates"
    )
    return "; or ".join([*suspects, scarce])
