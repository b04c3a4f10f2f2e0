"""The best structure by closed forms, which take sites and dates to be evenly spaced.

On a line of n points whose correlations with any one add up to K, the effective size is about
`1 + (n - 1) / K`; for an exponential model that is exact. A rectangle is the product of two.
"""

import numpy as np

from designopt.core.ground import Ground
from designopt.core.nearby import Grid
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, Factor
from designopt.model.problem import Problem
from designopt.search.starts import purchases, site_room

_OPTIONS = 16  # numbers of visits, and of occasions, that are tried
_SHARES = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.24, 0.76])
_EDGES = np.concatenate([np.arange(0.5, 4), np.geomspace(4.5, 400, 12)])  # of rings, in spacings
_RINGS, _WIDTHS = (_EDGES[1:] + _EDGES[:-1]) / 2, np.diff(_EDGES)
_UNAFFORDABLE = 1e3  # far above any AEER
_TRIANGULAR = 1.075  # the spacing of a triangular mesh, against a square one as dense
_GAPS = np.geomspace(50, 1e-3, 36)  # between sites, as shares of half the region's perimeter


def best_structure(
    problem: Problem, ground: Ground, visits: list[Ints], occasions: Ints
) -> tuple[tuple[int, int], int, float]:
    """Of these options: each sample's visits to a site, the occasions, and T1's share of money."""
    # The axes are occasions, share, visits and sample.
    occasions, shares = _thinned(occasions)[:, None, None, None], _SHARES[:, None, None]
    options = np.column_stack([_thinned(own) for own in visits])
    repeats = np.minimum(options, occasions, dtype=float)
    counts = np.maximum(purchases(ground, repeats, shares, occasions), 1)
    sites = np.clip(counts / repeats, 1, np.maximum(site_room(ground), 1))
    if ground.panel:  # samples that must share a date must share its limit too
        cap = ground.rules.max_per_occasion.max()
        sites = np.minimum(sites, cap / np.where(2 * repeats > occasions, 2, 1))
    elif not ground.tariff.site.any():  # then a site is visited again only for lack of others
        repeats = np.clip(counts / sites, 1, occasions)
    dates = np.asarray(repeats if ground.panel else occasions.repeat(2, axis=-1), float)

    loss = np.zeros(sites.shape)
    for sample, grid in enumerate(ground.grids):
        times = problem.times.values[ground.rules.open_times[sample]]
        if len(times) and len(grid.sites):
            shape = sites[..., sample], repeats[..., sample], dates[..., sample]
            extent = _extent(ground.points, grid)
            for case, terms in zip(problem.weighted_scenarios, ground.terms, strict=True):
                variance = _variance(case.correlations[sample], extent, times, *shape)
                loss[..., sample] += terms[sample] * variance
    # 1 / (N - 2) is split between the samples as if they were of a size.
    loss += ground.terms[:, 2].sum() / (4 * sites * repeats)
    if ground.panel:  # visits that not even one site can afford come last
        loss += np.maximum(repeats / counts - 1, 0) * _UNAFFORDABLE
    total = loss.min(axis=2).sum(axis=-1)
    when, share = np.unravel_index(total.argmin(), total.shape)
    first, second = options[loss[when, share].argmin(axis=0), [0, 1]].tolist()
    return (first, second), occasions[when].item(), _SHARES[share].item()


def _thinned(options: Ints) -> Ints:
    """Exactly `_OPTIONS` of them: close together at first, and far apart at the end."""
    at = np.maximum(np.geomspace(1, len(options), _OPTIONS).round() - 1, np.arange(_OPTIONS))
    return options.take(at.astype(np.int64), mode="clip")


def _extent(points: Floats, grid: Grid) -> tuple[float, float]:
    """About half the perimeter of a region, and its area."""
    some = points[grid.sites[:: 1 + len(grid.sites) // 500]]
    _, width, length = np.sqrt(12 * np.abs(np.linalg.eigvalsh(np.cov(some.T, bias=True))))
    return max(length + width, grid.cell), min(length * width, len(grid.sites) * grid.cell**2)


def _variance(
    model: Correlation,
    extent: tuple[float, float],
    times: Floats,
    sites: Floats,
    visits: Floats,
    dates: Floats,
) -> Floats:
    """1 / c of so many sites, each visited on so many of so many dates."""
    edge, inside = 1 / _GAPS, extent[1] / (extent[0] * _GAPS) ** 2  # numbers of sites
    gaps = _TRIANGULAR * extent[0] * _GAPS / np.sqrt(model.space.ratio)
    crowd = 1 + model.space(np.outer(gaps, _RINGS)) @ (2 * np.pi * _RINGS * _WIDTHS)
    in_space = np.interp(sites, 1 + edge + inside, 1 + edge / np.sqrt(crowd) + inside / crowd)
    own, joint = (1 / _size_in_time(model.time, times, count) for count in (visits, dates))
    # What a site misses between its visits, near neighbours partly make up on other dates.
    near = np.interp(sites, 1 + edge + inside, model.space(gaps))
    missed = (own - joint) * (1 - near) / sites
    private = (model.nugget / visits + model.site_effect) / sites
    return model.sill * (joint / in_space + missed) + private


def _size_in_time(factor: Factor | None, times: Floats, count: Floats) -> Floats:
    if factor is None:
        return np.ones_like(count)
    known = _thinned(np.arange(1, len(times) + 1))
    gaps = np.ptp(times) / np.maximum(known - 1, 1)
    crowd = 1 + 2 * factor(np.outer(gaps, _RINGS)) @ _WIDTHS
    return np.interp(count, known, 1 + (known - 1) / crowd)
