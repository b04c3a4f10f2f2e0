"""A cheap design that keeps every rule: the proof that a problem has an answer."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import islice, product

import numpy as np

from designopt.assess.fieldwork.routes import route
from designopt.core import entry
from designopt.core.state.ground import Ground
from designopt.model.arrays import Ints
from designopt.model.correlation import Correlation, Factor
from designopt.model.design import Design
from designopt.model.errors import DesignoptError
from designopt.model.problem import Problem
from designopt.model.scenario import Scenario
from designopt.search.draft import NO_ROWS, Draft, to_design, to_rows
from designopt.search.engines.annealing import anneal, value
from designopt.search.engines.walker import Start, Walker
from designopt.search.feasible.checks import check_rules
from designopt.search.feasible.programme import cheapest_rows
from designopt.search.starts.minimal import minimal_design, outlines, site_prices
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

_OUTLINES_TRIED = 8
_LARGE = 500  # observations from which the first construction will do, unless it is a near miss
_NEAR = 1.25  # times the budget
_MOST_CELLS = 600  # open sites by times of all the samples, in an integer programme
_SPARES = 3  # cheap times on a shortlist for each sample, and twice as many sites


def cheapest_design(problem: Problem) -> Design:
    """The cheapest design found that keeps every rule but the budget."""
    check_rules(problem)
    return to_design(problem, _cheapest(Traits(problem)).rows)


def affordable_design(traits: Traits, has_layout: Callable[[Ints], bool]) -> Draft:
    """A design within the budget, or a refusal that says what the cheapest one costs."""
    least, problem = _cheapest(traits), traits.problem
    if least.cost <= traits.rules.budget:
        return least
    if problem.travel or problem.min_distance or _near_miss(least.cost, problem.budget):
        # Here the cheapest design is a search of its own, which the rising price steers.
        start, timer = Start.of(least.rows, traits.samples), Timer(5 * TUNING.repair_work)
        draft = anneal(traits, start, TUNING.hot, timer, np.random.default_rng(0))
        if draft and has_layout(draft.rows):
            return draft
    raise DesignoptError(
        f"budget = {problem.budget:,.10g} buys no design: the cheapest one found that keeps the "
        f"rules, with at least two observations of each class, costs {least.cost:,.10g}; "
        "raise the budget, or lower the counts or prices"
    )


def _cheapest(traits: Traits) -> Draft:
    """Quick constructions first. Before a refusal, an integer programme has its say."""
    problem, budget = traits.problem, traits.rules.budget
    unlimited = traits.with_rules(budget=math.inf)
    found, failed = _constructions(unlimited, budget)
    if not found and not traits.ground.panel:
        repairs = (_repair(unlimited, rows) for rows in failed[:: 1 + len(failed) // 6])
        found += islice(filter(None, repairs), 1)
    best = min(found, key=lambda draft: draft.cost, default=None)
    if best is None or best.cost > budget:
        sites, times = _shortlist(traits.ground, best.rows if best else next(iter(failed), NO_ROWS))
        if 0 < traits.rules.open_sites[:, sites].sum() * len(times) <= _MOST_CELLS:
            rows = cheapest_rows(traits.ground, sites, times)
            if rows is not None and (draft := _whole(unlimited, rows, Timer(0))):
                found.append(draft)
    if not found:
        raise DesignoptError(f"no design was found that keeps every rule; {_causes(traits)}")
    if problem.travel:
        tours = (to_rows(problem, route(problem, to_design(problem, each.rows))) for each in found)
        found += list(filter(None, (_whole(unlimited, rows, Timer(0)) for rows in tours)))
    return min(found, key=lambda draft: draft.cost)


def _near_miss(cost: float, budget: float) -> bool:
    """Whether a design is over the budget by so little that a cheaper one may well fit."""
    return budget < cost < _NEAR * budget


def _constructions(traits: Traits, budget: float = math.inf) -> tuple[list[Draft], list[Ints]]:
    """Minimal designs of the cheapest outlines: those that keep the rules, and the rest."""
    random, timer, found, failed = np.random.default_rng(0), Timer(TUNING.usual_work[0]), [], []
    for outline, thrifty in product(outlines(traits, False)[:_OUTLINES_TRIED], (True, False)):
        for packed in False, True:
            rows = minimal_design(traits, outline, random, thrifty, packed)
            if len(rows) == outline.observations.sum() and (draft := _whole(traits, rows, timer)):
                found.append(draft)
                break
            failed.append(rows)
        large = found and len(found[0].rows) > _LARGE
        if not timer.left or (large and not _near_miss(min(d.cost for d in found), budget)):
            break
    return found, failed


def _whole(traits: Traits, rows: Ints, timer: Timer) -> Draft | None:
    """The rows as a draft, if a chain takes them all."""
    draft = value(traits, rows, timer)
    return draft if draft and len(draft.rows) == len(rows) else None


def _shortlist(ground: Ground, rows: Ints) -> tuple[Ints, Ints]:
    """All that is open where that is little, or else the rows' own and the cheapest others."""
    rules, tariff = ground.rules, ground.tariff
    sites, times = (np.flatnonzero(own.any(axis=0)) for own in (rules.open_sites, rules.open_times))
    if np.count_nonzero(rules.open_sites) * len(times) <= _MOST_CELLS:
        return sites, times
    sites, times = np.union1d(rows[:, 1], rules.required.nonzero()[1]), np.unique(rows[:, 2])
    for sample, grid in enumerate(ground.grids):
        dates = np.flatnonzero(rules.open_times[sample])
        prices = tariff.occasion[dates] + tariff.surcharge[sample, dates]
        times = np.union1d(times, dates[np.argsort(prices)[:_SPARES]])
        prices = site_prices(ground, sample, grid.sites, 1)
        sites = np.union1d(sites, grid.sites[np.argsort(prices)[: 2 * _SPARES]])
    return sites, times


def _repair(traits: Traits, rows: Ints) -> Draft | None:
    """A chain takes any move that brings a count nearer its bounds."""
    start, timer = Start.of(rows, traits.samples), Timer(TUNING.repair_work)
    if traits.needs_windows(start.counts, 0):
        return None
    walker = Walker(traits, start.counts, 0)
    walker.load(start, Timer(0))
    walker.state.temperature = 1.0
    walker.state.price = walker.state.usual_price = 10 / max(walker.cost, 1e-9) * len(rows)
    while timer.left and not walker.feasible:
        walker.run(entry.ANNEAL, TUNING.batch_work[0], timer)
    return walker.best(timer)


def _causes(traits: Traits) -> str:
    """The rule without which there is a design; failing that, each that may be to blame."""
    problem = traits.problem
    suspects = {}
    if distance := problem.min_distance:
        cause = f"the sites that are needed do not fit sites.min_distance = {distance:g}"
        suspects[f"{cause}, so lower it or the counts"] = replace(problem, min_distance=0.0)
    if problem.max_per_occasion:
        cause = "the counts do not fit max_per_occasion, so raise it or add times"
        suspects[cause] = replace(problem, max_per_occasion=None)
    if traits.fragile:
        cause = "so many observations make the smooth correlation model singular"
        rough = Correlation(Factor("spherical", 1.0), Factor("spherical", 1.0), nugget=0.5)
        suspects[f"{cause}, so give it a nugget (such as 0.01) or lower the counts"] = replace(
            problem, scenarios=(Scenario(correlations=(rough,) * traits.samples),)
        )
    for cause, relaxed in suspects.items():
        if _constructions(Traits(replace(relaxed, budget=math.inf)))[0]:
            return cause
    scarce = (
        "the regions hold too few free sites and times for all the samples, so lower n_sites, "
        "min_sites or n_observations, or add candidates"
    )
    return "; or ".join([*suspects, scarce])
