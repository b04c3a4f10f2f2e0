"""The rules that a design breaks, each with where it does so."""

from collections.abc import Iterator

import numpy as np

from designopt.assess.fieldwork.visits import Visits, distinct_places, group_visits
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.prices import affordable
from designopt.model.problem import Problem

SHOWN = 3  # places or times named in one message


def broken_rules(problem: Problem, design: Design, cost: float) -> list[str]:
    """One message for each broken rule."""
    visits = group_visits(problem, design)
    broken = []
    for index, key in enumerate(problem.keys):
        own = design.sample == index
        rows = visits._replace(place=visits.place[own], occasion=visits.occasion[own])
        for check in _candidates, _repeats, _counts:
            broken += [f"{key} {message}" for message in check(problem, index, rows)]
    broken += _shared(problem, design, visits)
    broken += _spacing(problem, visits)
    if not affordable(cost, problem.budget):
        shown = round(cost, 2) if round(cost, 2) > problem.budget else cost
        broken.append(f"the cost, {shown:,.12g}, is over the budget of {problem.budget:,.12g}")
    return broken


def _candidates(problem: Problem, index: int, visits: Visits) -> Iterator[str]:
    places, occasions = np.unique(visits.place), np.unique(visits.occasion)
    xy, site = visits.xy[places], visits.site[places]
    times, time = visits.times[occasions], visits.time[occasions]
    if (site < 0).any():
        yield f"observes where there is no candidate site: {_places(xy[site < 0])}"
    if (time < 0).any():
        yield f"observes when there is no candidate time: {_times(problem, times[time < 0])}"
    for rule, allowed in problem.site_rules[index].items():
        if (barred := (site >= 0) & ~allowed[site]).any():
            yield f"uses sites that are ruled out by {rule}: {_places(xy[barred])}"
    for rule, allowed in problem.samples[index].time_rules.items():
        if (barred := (time >= 0) & ~allowed[time]).any():
            yield f"uses times that are ruled out by {rule}: {_times(problem, times[barred])}"
    if len(missed := np.setdiff1d(problem.samples[index].required, site).astype(int)):
        yield f"leaves out required sites: {_places(problem.sites.xy[missed])}"


def _repeats(problem: Problem, index: int, visits: Visits) -> Iterator[str]:
    new = np.column_stack([visits.xy[visits.place], visits.times[visits.occasion]])
    distinct, counts = np.unique(new, axis=0, return_counts=True)
    if (counts > 1).any():
        yield f"observes a site twice at one time: {_places(distinct[counts > 1, :2])}"
    earlier = problem.snapped_existing.take(problem.existing.sample == index)
    old = np.unique(np.column_stack([earlier.xy, earlier.time]), axis=0)
    together, counts = np.unique(np.vstack([old, distinct]), axis=0, return_counts=True)
    if (counts > 1).any():
        yield f"repeats an existing observation: {_places(together[counts > 1, :2])}"
    replicates = all(case.correlations[index].nugget for case in problem.weighted_scenarios)
    if (len(earlier) + len(new) if replicates else len(together)) < 2:
        yield "has under two observations"
    sites, times = len(np.unique(visits.place)), len(np.unique(visits.occasion))
    if problem.layout == "panel" and (gaps := sites * times - len(distinct)):
        yield f"is not a panel: it misses {gaps:,} of the visits of {sites} sites at {times} times"


def _counts(problem: Problem, index: int, visits: Visits) -> Iterator[str]:
    sample = problem.samples[index]
    per_site = np.bincount(visits.place, minlength=len(visits.xy))
    sites = np.count_nonzero(per_site)
    counts = {"sites": sites, "times": len(set(visits.occasion)), "observations": per_site.sum()}
    for what, count in counts.items():
        if (wanted := getattr(sample, f"n_{what}")) not in (None, count):
            yield f"has {count:,} {what}, but n_{what} is {wanted:,}"
    if sample.min_sites and sites < sample.min_sites:
        yield f"has {sites:,} sites, but min_sites is {sample.min_sites:,}"
    if sample.max_sites and sites > sample.max_sites:
        yield f"has {sites:,} sites, but max_sites is {sample.max_sites:,}"
    if sample.max_visits and (worn := per_site > sample.max_visits).any():
        yield f"goes past max_visits of {sample.max_visits:,} at {_places(visits.xy[worn])}"


def _shared(problem: Problem, design: Design, visits: Visits) -> Iterator[str]:
    served = np.unique(np.column_stack([visits.place, design.sample]), axis=0)[:, 0]
    if len(shared := np.flatnonzero(np.bincount(served) > 1)):
        yield f"a site serves more than one sample: {_places(visits.xy[shared])}"
    most = problem.max_per_occasion
    if most and (busy := np.bincount(visits.occasion) > most).any():
        times = _times(problem, visits.times[busy])
        yield f"there are more observations than max_per_occasion of {most:,} at time {times}"


def _spacing(problem: Problem, visits: Visits) -> Iterator[str]:
    """Candidates too near existing sites fall under a site rule; other places are checked here."""
    if not problem.min_distance or not len(visits.xy):
        return
    from scipy.spatial import KDTree

    measure, rule = problem.sites.frame.measure, f"sites.min_distance of {problem.min_distance:g}"
    old, _ = distinct_places(problem.snapped_existing.xy)
    from_old = KDTree(measure(old)).query(measure(visits.xy))[0]
    if (close := (visits.site < 0) & (from_old > 0) & (from_old < problem.min_gap)).any():
        yield f"sites break {rule} from existing sites: {_places(visits.xy[close])}"
    new = visits.xy[from_old > 0]  # a return visit makes no new site
    gap = KDTree(measure(new)).query(measure(new), k=2)[0][:, 1]
    if (close := gap < problem.min_gap).any():
        yield f"sites as near as {gap.min():.6g} break {rule}: {_places(new[close])}"


def _places(xy: Floats) -> str:
    xy, _ = distinct_places(xy)
    return _listed([f"({x:.10g}, {y:.10g})" for x, y in xy[:SHOWN]], len(xy))


def _times(problem: Problem, times: Floats) -> str:
    return _listed(problem.times.labels(times[:SHOWN]), len(times))


def _listed(first: list[str], count: int) -> str:
    return ", ".join(first) + (f" and {count - SHOWN:,} more" if count > SHOWN else "")
