"""A panel as two small free layouts: its sites given its dates, and its dates given its sites.

Existing observations lie off the panel, so the reduction leaves them out.
"""

import numpy as np

from designopt.core.compiler.series import Series
from designopt.core.state.ground import OBSERVATIONS, REQUIRED, SITES, UNBOUNDED, Ground
from designopt.core.state.nearby import index_sites
from designopt.model.arrays import Floats, Ints, Mask
from designopt.search.draft import NO_ROWS
from designopt.search.runs.profiles import PanelSample
from designopt.search.traits import Traits


def site_layout(traits: Traits, dates: Mask, parts: list[PanelSample]) -> Traits:
    """One time, at which an observation is a site with all of its visits."""
    ground, rules, tariff = traits.ground, traits.rules, traits.tariff
    visits, used, together = dates.sum(axis=1), dates.any(axis=0), dates.all(axis=0).any()
    least, most = _bounds(ground, [SITES, REQUIRED])
    least[OBSERVATIONS] = np.maximum(-(-rules.least[OBSERVATIONS] // visits), 1)
    sharers = 1 if together else (dates * dates.sum(axis=0)).max(axis=1)
    most[OBSERVATIONS] = np.minimum(rules.most[OBSERVATIONS] // visits, traits.cap // sharers)
    open_sites = rules.open_sites
    if len(old := _revisits(ground)):
        sample, site, _ = old[dates[old[:, 0], old[:, 2]]].T
        open_sites = open_sites.copy()
        open_sites[sample, site] = False
    reduced = ground._replace(
        times=np.zeros(1),
        existing=NO_ROWS,
        fields=Series.of(part.site_field() for part in parts),
        tariff=tariff._replace(
            observation=tariff.observation * visits[:, None] + tariff.site,
            site=np.zeros((1, 1)),
            occasion=np.array([tariff.occasion @ used]),
            surcharge=(tariff.surcharge * dates).sum(axis=1, keepdims=True),
            travel=tariff.travel * float(used.sum()),  # no date's tour is longer
        ),
        multiplicity=visits.astype(float),
        panel=False,
    ).with_rules(
        open_sites=open_sites,
        open_times=np.ones((traits.samples, 1), bool),
        least=least,
        most=most,
        max_per_occasion=np.array([traits.cap if together else UNBOUNDED]),
    )
    return Traits(traits.problem, reduced)


def date_layout(
    traits: Traits, sites: list[Ints], dates: Mask, parts: list[PanelSample], fare: float
) -> Traits:
    """One site for each sample, at which an observation is a date with all of its sites.

    Each sample keeps its number of `dates`, and each occasion pays the `fare` of a tour.
    """
    ground, tariff, samples = traits.ground, traits.tariff, traits.samples
    counts = np.array([len(own) for own in sites])
    prices = np.array([np.sum(tariff.at(*each), axis=1) for each in enumerate(sites)])
    least, most = _bounds(ground, [])
    least[OBSERVATIONS] = most[OBSERVATIONS] = dates.sum(axis=1)
    open_times, old = traits.rules.open_times.copy(), _revisits(ground)
    sample, _, time = old[np.isin(old[:, 1], np.concatenate(sites))].T
    open_times[sample, time] = False
    points, own_site = np.zeros((samples, 3)), np.eye(samples, dtype=bool)
    at_once = np.searchsorted(np.cumsum(np.sort(counts)[::-1]), traits.cap, side="right")
    reduced = ground._replace(
        points=points,
        existing=NO_ROWS,
        fields=Series.of(part.date_field(samples) for part in parts),
        grids=Series.of(index_sites(points, own) for own in own_site),
        tariff=tariff._replace(
            observation=prices[:, :1].copy(),
            site=prices[:, 1:].copy(),
            occasion=tariff.occasion + fare,
            surcharge=tariff.surcharge * counts[:, None],
            travel=0.0,
        ),
        multiplicity=counts.astype(float),
        panel=False,
    ).with_rules(
        open_sites=own_site,
        open_times=open_times,
        required=np.zeros((samples, 0), bool),
        least=least,
        most=most,
        max_per_occasion=np.full(len(tariff.occasion), at_once),
        min_gap=0.0,
    )
    return Traits(traits.problem, reduced)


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


def fare_of(reduced: Traits, rows: Ints, cost: float) -> float:
    """The part of a design's cost on the `site_layout` that its tours take."""
    tariff, (sample, site, _) = reduced.tariff, rows.T
    prices: Floats = tariff.at(sample, site)[0] + tariff.surcharge[sample, 0]
    return max(cost - prices.sum() - tariff.occasion[0], 0.0) if tariff.travel else 0.0


def expand(sites: Ints, dates: Mask) -> Ints:
    """Every site's rows at each of its sample's dates, with the sites' order kept."""
    row, time = np.nonzero(dates[sites[:, 0]])
    return np.column_stack([sites[row, :2], time])
