"""The cheapest design of a small problem, exactly: its rules as an integer programme."""

from typing import Any

import numpy as np

from designopt.core.state.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.model.arrays import Ints
from designopt.model.correlation import distances

_SECONDS = 0.6  # past this, the best rows so far will do


def cheapest_rows(ground: Ground, sites: Ints, times: Ints) -> Ints | None:
    """The cheapest rows among these sites and times, which must hold the required sites.

    Neither the budget nor the conditioning guard is heeded, and a tour is priced as the way to
    its farthest stop and back.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array, vstack

    rules, tariff = ground.rules, ground.tariff
    cells = ground.samples, len(sites), len(times)
    shapes = cells, (*cells[:2], 1), (ground.samples, 1, len(times)), (2, len(times))
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    numbers = np.split(np.arange(ends[-1]), ends[:-1])
    # Variables: each observation, each sample's sites and times, each occasion and its tour.
    seen, held, dated, (occasion, tour) = map(np.reshape, numbers, shapes)
    matrices, bounds = [], []

    def bound(shape: tuple[int, ...], low: Any, high: Any, *terms: tuple[Any, Ints]) -> None:
        """A constraint for each cell of `shape`; its terms add up along axes of length 1."""
        rows = np.arange(np.prod(shape)).reshape(shape)
        entries = [np.reshape(np.broadcast_arrays(w, rows, v), (3, -1)) for w, v in terms]
        weight, *where = np.hstack(entries)
        matrices.append(coo_array((weight, np.array(where, int)), shape=(rows.size, ends[-1])))
        bounds.append([np.broadcast_to(limit, shape).ravel() for limit in (low, high)])

    for count, variables in (OBSERVATIONS, seen), (SITES, held), (TIMES, dated):
        low, high = (limit[count, :, None, None] for limit in (rules.least, rules.most))
        bound((ground.samples, 1, 1), low, np.minimum(high, variables.size), (1, variables))
    visits = np.minimum(rules.max_visits, len(times))[:, None, None]
    load = np.minimum(rules.max_per_occasion[times], len(sites))
    bound(held.shape, -np.inf, 0, (1, seen), (-visits, held))
    bound(occasion.shape, -np.inf, 0, (1, seen), (-load, occasion))
    bound(dated.shape, -np.inf, 0, (1, dated), (-1, occasion))
    bound((len(sites), 1), 0, 1, (1, held))
    for variables in held, dated:
        bound(variables.shape, 0, np.inf, (1, seen), (-1, variables))
        bound(seen.shape, -np.inf, 0, (1, seen), (-1, variables))
    if ground.panel:
        bound(seen.shape, -1, np.inf, (1, seen), (-1, held), (-1, dated))
    if rules.min_gap:
        fresh = np.flatnonzero(~np.isin(sites, ground.existing[:, 1]))
        points = ground.points[sites[fresh]]
        a, b = fresh[np.argwhere(np.triu(distances(points, points) < rules.min_gap, 1))].T
        bound((len(a), 1), 0, 1, (1, held[:, a]), (1, held[:, b]))
    if tariff.travel:
        way = distances(ground.points[sites], ground.points[[tariff.depot]])
        bound(seen.shape, -np.inf, 0, (2 * tariff.travel * way, seen), (-1, tour))

    low, high, price = np.zeros(ends[-1]), np.ones(ends[-1]), np.ones(ends[-1])
    high[tour] = np.inf
    high[held] = rules.open_sites[:, sites, None]
    high[dated] = rules.open_times[:, None, times]
    for sample, site, time in ground.existing:
        high[seen[sample][np.ix_(sites == site, times == time)]] = 0
    if rules.required.size:
        low[held] = rules.required[:, sites, None]
    observation, site = tariff.at(np.arange(ground.samples)[:, None, None], sites[:, None])
    price[seen] = observation + tariff.surcharge[:, None, times]
    price[held], price[dated], price[occasion] = site, 0, tariff.occasion[times]

    solution = milp(
        price,
        integrality=np.isfinite(high),
        bounds=Bounds(low, high),
        constraints=LinearConstraint(vstack(matrices), *np.hstack(bounds)),
        options={"time_limit": _SECONDS, "mip_rel_gap": 0},
    ).x
    if solution is None:
        return None
    sample, site, time = np.nonzero(solution[seen] > 0.5)
    return np.column_stack([sample, sites[site], times[time]])
