"""What a design costs."""

import numpy as np

from designopt.assess.fieldwork.routes import Route
from designopt.assess.fieldwork.visits import distinct_places
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem


def itemise(problem: Problem, design: Design, routes: list[Route]) -> dict[str, float]:
    """The cost of the observations, sites, occasions and, where there is any, travel.

    A place or time that is no candidate is priced as the nearest one that is.
    """
    prices = problem.prices
    observation, site, occasion, surcharge = prices.spread(
        len(problem.samples), len(problem.sites), len(problem.times)
    )
    xy, place = distinct_places(design.xy)
    times, visit = np.unique(design.time, return_inverse=True)
    varies = np.ndim(prices.observation) or np.ndim(prices.site)
    where = (_nearest_sites(problem, xy) if varies else np.zeros(len(xy), int))[place]
    values = problem.times.values
    when = np.searchsorted((values[1:] + values[:-1]) / 2, times)
    charges = np.zeros(len(xy))
    np.maximum.at(charges, place, site[design.sample, where])
    costs = {
        "observations": observation[design.sample, where].sum() + surcharge[when[visit]].sum(),
        "sites": charges.sum(),
        "occasions": occasion[when].sum(),
    }
    if problem.travel is not None:
        costs["travel"] = sum(tour.cost for tour in routes)
    return {item: float(cost) for item, cost in costs.items()}


def _nearest_sites(problem: Problem, xy: Floats) -> Ints:
    sites = problem.sites
    found = sites.locate(xy)
    if (astray := found < 0).any():
        from scipy.spatial import KDTree

        tree = KDTree(sites.points, balanced_tree=False)
        found[astray] = tree.query(sites.frame.measure(xy[astray]))[1]
    return found
