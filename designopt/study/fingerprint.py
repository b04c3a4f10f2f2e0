"""What ties a study to its problem."""

import hashlib
from typing import Any

import numpy as np

from designopt.model.correlation import Factor
from designopt.model.problem import Problem


def fingerprint(problem: Problem) -> str:
    """A digest of all that decides which designs are feasible and good; names play no part."""
    digest = hashlib.sha256()

    def numbers(*values: Any) -> None:
        for value in values:
            array = np.atleast_1d(np.asarray(-1 if value is None else value, "<f8"))
            digest.update(f"{array.shape}".encode())
            for part in [array] if array.flags.c_contiguous else array:  # a view may be vast
                digest.update(np.ascontiguousarray(part).ravel().data)

    def factors(*given: Factor | None) -> None:
        for factor in filter(None, given):
            bearing = factor.angle + (factor.north if factor.ratio < 1 else 0)
            digest.update(factor.model.encode())
            numbers(factor.range, factor.nugget, factor.smoothness, bearing, factor.ratio)

    digest.update(f"{problem.layout} {problem.criterion} {problem.sites.frame.crs}".encode())
    old, travel = problem.existing, problem.travel
    numbers(problem.sites.xy, problem.times.values, problem.budget, old.sample, old.xy, old.time)
    numbers(np.packbits(problem.open_sites), problem.open_times)
    numbers(problem.min_distance, problem.max_per_occasion)
    prices = problem.prices
    numbers(prices.observation, prices.site, prices.occasion, prices.surcharge)
    if travel:
        probe = problem.sites.points[np.flatnonzero(problem.open_sites.any(axis=0))]
        ways = travel.distances(probe[:: max(len(probe) // 50, 1)])
        numbers(travel.depot, travel.price, ways.round(2))
    for s in problem.samples:
        numbers(s.n_times, s.n_observations, s.site_bounds, s.max_visits, sorted(s.required))
    # What a problem of format 1 could not hold comes in only where it is used.
    for scenario in problem.weighted_scenarios:
        if scenario.means is None:
            numbers(scenario.delta, scenario.prior, scenario.weight)
        else:
            classes = scenario.classes
            numbers(classes.means, classes.covariance, classes.priors, scenario.weight)
        for model in scenario.correlations:
            numbers(model.nugget, model.site_effect)
            factors(model.space, model.time)
            if model.date_effect:
                numbers(model.date_effect)
            for term in model.terms:
                numbers(term.share, term.space is None)
                factors(term.space, term.time)
    for cases in problem.cases if problem.here else ():
        numbers(cases.points.round(3) + 0.0, cases.times)
    return digest.hexdigest()
