"""A panel as two small free layouts: its sites given its dates, and its dates given its sites.

Diagonalising one axis turns c into a weighted sum of problems on the other, which the kernels
take as layers. Existing observations lie off the panel, so the reduction leaves them out.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from designopt.assess.panel import panel_modes
from designopt.core.curves import Layer, tabulate
from designopt.core.ground import OBSERVATIONS, OCCASIONS, SITES, TIMES, UNBOUNDED, Ground
from designopt.core.nearby import build_grid
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.limits import MAX_TRACE
from designopt.model.problem import Problem
from designopt.search.draft import NO_ROWS

_MODES = 2  # a Gauss rule of so many nodes stands for all of an axis's modes
_PATCH = 300  # sites whose modes stand for those of a larger panel


def gauss_rule(nodes: Floats, weights: Floats, size: int = _MODES) -> tuple[Floats, Floats]:
    """The few nodes and weights with the same leading moments, by Lanczos's method."""
    total = weights.sum()
    basis = [np.sqrt(weights / total)]
    while len(basis) < size:
        vector = nodes * basis[-1]
        for _ in range(2):
            vector = vector - np.transpose(basis) @ (np.array(basis) @ vector)
        if (length := np.linalg.norm(vector)) < 1e-7:
            break
        basis.append(vector / length)
    values, vectors = np.linalg.eigh(np.array(basis) * nodes @ np.transpose(basis))
    return np.clip(values, 0, 1), total * vectors[0] ** 2


def _counts(ground: Ground, kept: list[int]) -> tuple[Ints, Ints]:
    least, most = np.zeros(8, np.int64), np.full(8, UNBOUNDED)
    least[kept], most[kept] = ground.rules.least[kept], ground.rules.most[kept]
    return least, most


def _per_unit(ground: Ground, least: Ints, most: Ints, units: Ints) -> None:
    """Bound the rows of a reduced problem, each of which stands for `units` observations."""
    pair = slice(OBSERVATIONS, OBSERVATIONS + 2)
    least[pair] = np.maximum(-(-ground.rules.least[pair] // units), 1)
    most[pair] = ground.rules.most[pair] // units


def _tabulate(
    ground: Ground, times: Floats, layers: Callable[[int], tuple[list[Layer], float]]
) -> Ground:
    first, second = (tabulate(own, times, MAX_TRACE / trace) for own, trace in map(layers, (0, 1)))
    return ground._replace(curves=(first, second), times=times, existing=NO_ROWS, panel=False)


def site_ground(problem: Problem, ground: Ground, dates: Mask) -> Ground:
    """One time, at which an observation is a site with all of its visits."""
    rules, tariff, visits = ground.rules, ground.tariff, dates.sum(axis=1)

    def layers(sample: int) -> tuple[list[Layer], float]:
        found, trace = [], 1.0
        for case, scenario in enumerate(problem.cases):
            model = scenario.correlations[sample]
            modes = panel_modes(model, problem.times.values[dates[sample]])
            trace = max(trace, (modes.contrasts**2).sum() * (model.nugget < 1e-4))
            for nugget, share in zip(*gauss_rule(modes.nuggets, modes.weights), strict=True):
                found.append(
                    Layer(replace(model, time=None, nugget=nugget, site_effect=0.0), case, share)
                )
        return found, trace

    least, most = _counts(ground, [SITES, SITES + 1, 7])
    _per_unit(ground, least, most, visits)
    cap, together = rules.max_per_occasion.max(), dates.all(axis=0).any()
    most[SITES : SITES + 2] = np.minimum(most[SITES : SITES + 2], cap)
    open_sites = rules.open_sites
    if len(clashes := _revisits(ground)):
        open_sites, clashes = open_sites.copy(), clashes[dates[clashes[:, 0], clashes[:, 2]]]
        open_sites[clashes[:, 0], clashes[:, 1]] = False
    return _tabulate(ground, np.zeros(1), layers)._replace(
        tariff=tariff._replace(
            observation=tariff.observation * visits[:, None] + tariff.site,
            site=np.zeros((2, 1)),
            occasion=np.array([tariff.occasion @ dates.any(axis=0)]),
            surcharge=(tariff.surcharge * dates).sum(axis=1, keepdims=True),
            travel=tariff.travel * float(dates.any(axis=0).sum()),  # no date's tour is longer
        ),
        rules=rules._replace(
            open_sites=open_sites,
            open_times=np.ones((2, 1), bool),
            least=least,
            most=most,
            max_per_occasion=np.array([cap if together else UNBOUNDED]),
        ),
        multiplicity=visits.astype(float),
    )


def date_ground(problem: Problem, ground: Ground, rows: Ints, fare: float) -> Ground:
    """One site for each sample, at which an observation is a date with all of its sites."""
    rules, tariff = ground.rules, ground.tariff
    sites = [rows[rows[:, 0] == sample, 1] for sample in range(2)]
    counts = np.array([len(own) for own in sites])

    def layers(sample: int) -> tuple[list[Layer], float]:
        points, found, trace = ground.points[sites[sample]], [], 1.0
        patch = points[np.argsort(np.linalg.norm(points - points[0], axis=1))[:_PATCH]]
        for case, scenario in enumerate(problem.cases):
            model = scenario.correlations[sample]
            spread, vectors = np.linalg.eigh(model.in_space(patch, patch))
            own = model.nugget + model.site_effect
            variance = np.maximum(model.sill * spread + own, 1e-12)
            trace = max(trace, (1 / variance).sum() * (model.nugget < 1e-4))
            weights = vectors.sum(axis=0) ** 2 / variance * len(points) / len(patch)
            for private, share in zip(*gauss_rule(own / variance, weights), strict=True):
                lasting = private * model.site_effect / own if own else 0.0
                nugget = min(max(private - lasting, 0.0), 1 - lasting)
                found.append(Layer(replace(model, nugget=nugget, site_effect=lasting), case, share))
        return found, trace

    def total(price: Floats) -> Floats:
        return np.array(
            [[price[s, np.minimum(sites[s], price.shape[1] - 1)].sum()] for s in (0, 1)]
        )

    least, most = _counts(ground, [TIMES, TIMES + 1, OCCASIONS])
    _per_unit(ground, least, most, counts)
    open_times, clashes = rules.open_times.copy(), _revisits(ground)
    clashes = clashes[np.isin(clashes[:, 1], rows[:, 1])]
    open_times[clashes[:, 0], clashes[:, 2]] = False
    points, own_site = np.zeros((2, 3)), np.eye(2, dtype=bool)
    together = counts.sum() <= rules.max_per_occasion.max()
    return _tabulate(ground, problem.times.values, layers)._replace(
        points=points,
        grids=(build_grid(points, own_site[0]), build_grid(points, own_site[1])),
        tariff=tariff._replace(
            observation=total(tariff.observation),
            site=total(tariff.site),
            occasion=tariff.occasion + fare,
            surcharge=tariff.surcharge * counts[:, None],
            travel=0.0,
        ),
        rules=rules._replace(
            open_sites=own_site,
            open_times=open_times,
            required=np.zeros((2, 0), bool),
            least=least,
            most=most,
            max_per_occasion=np.full(len(tariff.occasion), 2 if together else 1),
            min_gap=0.0,
        ),
        multiplicity=counts.astype(float),
    )


def _revisits(ground: Ground) -> Ints:
    """The existing observations that lie at a candidate site and time."""
    old, rules = ground.existing, ground.rules
    return old[(old[:, 1] < rules.open_sites.shape[1]) & (old[:, 2] < rules.open_times.shape[1])]


def fare_of(reduced: Ground, rows: Ints, cost: float, occasions: int) -> float:
    """What one date's tour costs, from the total of a design on the `site_ground`."""
    tariff, sample = reduced.tariff, rows[:, 0]
    if not tariff.travel:
        return 0.0
    prices = tariff.observation[sample, np.minimum(rows[:, 1], tariff.observation.shape[1] - 1)]
    return (
        max(cost - math.fsum(prices + tariff.surcharge[sample, 0]) - tariff.occasion[0], 0)
        / occasions
    )


def expand(sites: Ints, dates: Mask) -> Ints:
    """Every site's rows at each of its sample's dates, with the sites' order kept."""
    row, time = np.nonzero(dates[sites[:, 0]])
    return np.column_stack([sites[row, :2], time])
