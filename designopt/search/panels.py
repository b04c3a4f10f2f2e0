"""A panel as two small free layouts: its sites given its dates, and its dates given its sites.

Diagonalising one axis turns c into a weighted sum of problems on the other, which the kernels
take as layers. Existing observations lie off the panel, so the reduction leaves them out.
"""

from dataclasses import replace

import numpy as np

from designopt.assess.linalg.panel import panel_modes
from designopt.core.curves import Curves, Layer, tabulate
from designopt.core.ground import OBSERVATIONS, REQUIRED, SITES, UNBOUNDED, Ground
from designopt.core.nearby import build_grid
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.limits import MAX_TRACE
from designopt.model.problem import Problem
from designopt.search.draft import NO_ROWS

_MODES = 2  # a Gauss rule of so many nodes stands for all of an axis's modes
_PATCH = 300  # sites whose modes stand for those of a larger panel
_SAFE_NUGGET = 1e-4  # from here up the conditioning guard cannot bind
_ROWS = slice(OBSERVATIONS, OBSERVATIONS + 2)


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


def site_ground(problem: Problem, ground: Ground, dates: Mask) -> Ground:
    """One time, at which an observation is a site with all of its visits."""
    rules, tariff, visits, used = ground.rules, ground.tariff, dates.sum(axis=1), dates.any(axis=0)
    first, second = (_site_curves(problem, sample, dates[sample]) for sample in range(2))

    least, most = _bounds(ground, [SITES, SITES + 1, REQUIRED])
    least[_ROWS] = np.maximum(-(-rules.least[_ROWS] // visits), 1)
    cap, together = rules.max_per_occasion.max(), dates.all(axis=0).any()
    most[_ROWS] = np.minimum(rules.most[_ROWS] // visits, cap)
    open_sites = rules.open_sites
    if len(old := _revisits(ground)):
        sample, site, _ = old[dates[old[:, 0], old[:, 2]]].T
        open_sites = open_sites.copy()
        open_sites[sample, site] = False
    return ground._replace(
        times=np.zeros(1),
        existing=NO_ROWS,
        curves=(first, second),
        tariff=tariff._replace(
            observation=tariff.observation * visits[:, None] + tariff.site,
            site=np.zeros((2, 1)),
            occasion=np.array([tariff.occasion @ used]),
            surcharge=(tariff.surcharge * dates).sum(axis=1, keepdims=True),
            travel=tariff.travel * float(used.sum()),  # no date's tour is longer
        ),
        rules=rules._replace(
            open_sites=open_sites,
            open_times=np.ones((2, 1), bool),
            least=least,
            most=most,
            max_per_occasion=np.array([cap if together else UNBOUNDED]),
        ),
        multiplicity=visits.astype(float),
        panel=False,
    )


def _site_curves(problem: Problem, sample: int, dates: Mask) -> Curves:
    layers, trace = [], 1.0
    for case, scenario in enumerate(problem.weighted_scenarios):
        model = scenario.correlations[sample]
        modes = panel_modes(model, problem.times.values[dates])
        if model.nugget < _SAFE_NUGGET:
            trace = max(trace, (modes.contrasts**2).sum())
        for nugget, share in zip(*gauss_rule(modes.nuggets, modes.weights), strict=True):
            spatial = replace(model, time=None, nugget=nugget, site_effect=0.0)
            layers.append(Layer(spatial, case, share))
    return tabulate(layers, np.zeros(1), MAX_TRACE / trace)


def date_ground(problem: Problem, ground: Ground, rows: Ints, dates: Mask, fare: float) -> Ground:
    """One site for each sample, at which an observation is a date with all of its sites.

    Each sample keeps its number of `dates`, and each occasion pays the `fare` of a tour.
    """
    rules, tariff = ground.rules, ground.tariff
    sites = [rows[rows[:, 0] == sample, 1] for sample in range(2)]
    counts = np.array([len(own) for own in sites])
    first, second = (_date_curves(problem, s, ground.points[sites[s]]) for s in range(2))

    def total(price: Floats) -> Floats:
        return np.array([[price[s].take(sites[s], mode="clip").sum()] for s in range(2)])

    least, most = _bounds(ground, [])
    least[_ROWS] = most[_ROWS] = dates.sum(axis=1)
    open_times, old = rules.open_times.copy(), _revisits(ground)
    sample, _, time = old[np.isin(old[:, 1], rows[:, 1])].T
    open_times[sample, time] = False
    points, own_site = np.zeros((2, 3)), np.eye(2, dtype=bool)
    together = counts.sum() <= rules.max_per_occasion.max()
    return ground._replace(
        points=points,
        times=problem.times.values,
        existing=NO_ROWS,
        curves=(first, second),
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
        panel=False,
    )


def _date_curves(problem: Problem, sample: int, points: Floats) -> Curves:
    patch = points[np.argsort(np.linalg.norm(points - points[0], axis=1))[:_PATCH]]
    layers, trace = [], 1.0
    for case, scenario in enumerate(problem.weighted_scenarios):
        model = scenario.correlations[sample]
        spread, vectors = np.linalg.eigh(model.in_space(patch, patch))
        own = model.nugget + model.site_effect
        variance = np.maximum(model.sill * spread + own, 1e-12)
        if model.nugget < _SAFE_NUGGET:
            trace = max(trace, (1 / variance).sum())
        weights = vectors.sum(axis=0) ** 2 / variance * len(points) / len(patch)
        for private, share in zip(*gauss_rule(own / variance, weights), strict=True):
            lasting = private * model.site_effect / own if own else 0.0
            nugget = min(max(private - lasting, 0.0), 1 - lasting)
            layers.append(Layer(replace(model, nugget=nugget, site_effect=lasting), case, share))
    return tabulate(layers, problem.times.values, MAX_TRACE / trace)


def _bounds(ground: Ground, kept: list[int]) -> tuple[Ints, Ints]:
    """The least and the most of each count, with all but these set free."""
    rules = ground.rules
    least, most = np.zeros_like(rules.least), np.full_like(rules.most, UNBOUNDED)
    least[kept], most[kept] = rules.least[kept], rules.most[kept]
    return least, most


def _revisits(ground: Ground) -> Ints:
    """The existing observations that lie at a candidate site and time."""
    old, rules = ground.existing, ground.rules
    return old[(old[:, 1] < rules.open_sites.shape[1]) & (old[:, 2] < rules.open_times.shape[1])]


def fare_of(reduced: Ground, rows: Ints, cost: float) -> float:
    """The part of a design's cost on the `site_ground` that its tours take."""
    tariff, sample = reduced.tariff, rows[:, 0]
    if not tariff.travel:
        return 0.0
    site = np.minimum(rows[:, 1], tariff.observation.shape[1] - 1)
    prices = tariff.observation[sample, site] + tariff.surcharge[sample, 0]
    return max(cost - prices.sum() - tariff.occasion[0], 0.0)


def expand(sites: Ints, dates: Mask) -> Ints:
    """Every site's rows at each of its sample's dates, with the sites' order kept."""
    row, time = np.nonzero(dates[sites[:, 0]])
    return np.column_stack([sites[row, :2], time])
