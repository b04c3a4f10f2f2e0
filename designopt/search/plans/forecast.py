"""The best plan and shares by closed forms, which take sites and dates to be evenly spaced.

Each term's variance is a product of one along time and one in space. For cases elsewhere, n points
on a line whose correlations with any one add up to K are worth about `1 + (n - 1) / K`; for an
exponential model that is exact, and a rectangle is the product of two lines. For cases here, each
point stands for a cell, and the errors of the cells add up (Matheron's extension variances).
"""

from typing import NamedTuple

import numpy as np

from designopt.core.state.ground import OBSERVATIONS, SITES
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Correlation, Factor
from designopt.search.traits import Traits

_OPTIONS = 16  # numbers of visits, and of occasions, that are tried
_SPENDS = np.geomspace(2e-3, 1.3, 20)  # a sample's share of the budget
_EDGES = np.concatenate([np.arange(0.5, 4), np.geomspace(4.5, 400, 12)])  # of rings, in spacings
_RINGS, _WIDTHS = (_EDGES[1:] + _EDGES[:-1]) / 2, np.diff(_EDGES)
_LAGS = (np.arange(16) + 0.5) / 16  # within a cell, as shares of its diameter
_TRIANGULAR = 1.075  # the spacing of a triangular mesh, against a square one as dense

# How often each of those lags parts two points of an interval, and of a disc.
_PAIRS = 1 - _LAGS, _LAGS * (np.arccos(_LAGS) - _LAGS * np.sqrt(1 - _LAGS**2))


class _Extent(NamedTuple):
    """Of a sample's sites, or its times."""

    dimensions: int
    size: int
    length: float  # half the perimeter of an area
    volume: float


def best_options(traits: Traits, visits: list[Ints], occasions: Ints) -> tuple[Ints, int, Floats]:
    """The best of these visits to a site and of these occasions, and the shares of the budget."""
    occasions, width = _thinned(occasions), min(max(map(len, visits)), _OPTIONS)
    options = np.column_stack([np.resize(_thinned(own), width) for own in visits])
    losses = _losses(traits, options, occasions)  # occasions x spends x visits x samples
    spent = [_allocate(each) for each in losses.min(axis=2)]
    best = int(np.argmin([loss for _, loss in spent]))
    shares, samples = spent[best][0], np.arange(traits.samples)
    nearest = np.abs(np.log(_SPENDS[:, None] / shares)).argmin(axis=0)
    chosen = options[losses[best, nearest, :, samples].argmin(axis=1), samples]
    return chosen, int(occasions[best]), shares


def _thinned(options: Ints) -> Ints:
    """At most `_OPTIONS` of them: close together at first, and far apart at the end."""
    at = np.maximum(np.geomspace(1, len(options), _OPTIONS).round() - 1, np.arange(_OPTIONS))
    return options[at[at < len(options)].astype(np.int64)]


def _allocate(losses: Floats) -> tuple[Floats, float]:
    """The shares at which money is worth as much to every sample, and their total loss."""
    spends = np.log(_SPENDS)
    worth = -np.diff(losses, axis=0) / np.diff(_SPENDS)[:, None]
    worth = np.log(
        np.sort(np.maximum(worth, 1e-300), axis=0)[::-1]
    )  # sorted, to smooth out ripples
    prices, middles = np.unique(worth), (spends[1:] + spends[:-1]) / 2
    demands = np.exp([np.interp(-prices, -own, middles) for own in worth.T])
    price = np.interp(0, -np.log(demands.sum(axis=0)), prices)
    shares = np.exp([np.interp(-price, -own, middles) for own in worth.T])
    shares /= shares.sum()
    pairs = zip(np.log(shares), np.log(losses.T + 1e-300), strict=True)
    return shares, float(sum(np.exp(np.interp(share, spends, own)) for share, own in pairs))


def _losses(traits: Traits, options: Ints, occasions: Ints) -> Floats:
    """Each sample's part of AEER."""
    rules, ground, days = traits.rules, traits.ground, occasions[:, None, None, None]
    visits = np.minimum(options, days, dtype=float)
    bought = np.maximum(traits.purchases(_SPENDS[:, None, None], visits, days), 1e-9)
    counts = np.clip(bought, 1, np.maximum(traits.most_observations, 1))
    sites = np.clip(counts / visits, 1, np.maximum(traits.site_room, 1))
    if ground.panel:  # samples that must share a date must share its limit too
        sites = np.minimum(sites, traits.cap / np.ceil(traits.samples * visits / days))
    elif not traits.charged_sites:  # then a site is visited again only for lack of others
        visits = np.clip(counts / sites, 1, days)
    visits, dates = np.broadcast_arrays(visits, visits if ground.panel else days, sites)[:2]

    # The part of N is split between the samples as if they were of a size.
    losses = ground.weights[:, -1].sum() / (traits.samples**2 * sites * visits)
    for sample in np.flatnonzero(traits.dates).tolist():
        extents = _area(traits, sample), _period(traits, sample)
        shape = [each[..., sample] for each in (sites, visits, dates)]
        for at, scenario in enumerate(traits.problem.weighted_scenarios):
            variance = _variance(
                scenario.correlations[sample], traits.problem.here, *extents, *shape
            )
            losses[..., sample] += (
                ground.weights[at, sample] / ground.fields[sample].scale[at] * variance
            )
    # A share that does not buy what the rules ask for is far worse than any other.
    needed = np.maximum(rules.least[OBSERVATIONS], np.maximum(rules.least[SITES], 1) * visits)
    return losses + 100 * losses.max() * np.maximum(needed / bought - 1, 0)


def _area(traits: Traits, sample: int) -> _Extent:
    grid = traits.ground.grids[sample]
    some = traits.ground.points[grid.sites[:: 1 + len(grid.sites) // 500]]
    some = some - some.mean(axis=0)
    _, width, length = np.sqrt(12 * np.abs(np.linalg.eigvalsh(some.T @ some / len(some))))
    area = min(max(length, grid.cell) * max(width, grid.cell), len(grid.sites) * grid.cell**2)
    return _Extent(2, len(grid.sites), max(length + width, grid.cell), area)


def _period(traits: Traits, sample: int) -> _Extent:
    times = traits.problem.times.values[traits.rules.open_times[sample]]
    span = float(times[-1] - times[0])
    return _Extent(1, len(times), span, span * len(times) / max(len(times) - 1, 1))


def _variance(
    model: Correlation,
    here: bool,
    area: _Extent,
    period: _Extent,
    sites: Floats,
    visits: Floats,
    dates: Floats,
) -> Floats:
    """Of the mean of so many sites, each visited on so many of so many dates."""
    variance = model.nugget / (sites * visits)
    for term in model.summands:
        (in_space,), base_space = _along(term.space, here, area, [sites])
        (own, joint), base_time = _along(term.time, here, period, [visits, dates])
        # What a site misses between its visits, near neighbours partly make up on other dates.
        near = term.space(_TRIANGULAR * np.sqrt(area.volume / sites)) if term.space else 1.0
        missed = np.maximum(own - joint, 0) * (1 - near) / sites
        variance = variance + term.share * (in_space * joint - base_space * base_time + missed)
    return variance


def _along(
    factor: Factor | None, here: bool, extent: _Extent, counts: list[Floats]
) -> tuple[list[Floats], float]:
    """A factor's variance for each array of counts, and the part of it that the cases share."""
    if factor is None or extent.size == 1:
        return [np.ones_like(count) for count in counts], float(here)
    known, variances, base = (_cells if here else _neighbours)(factor, extent)
    known, variances = np.log(known), np.log(np.maximum(variances, 1e-300))
    return [base + np.exp(np.interp(np.log(n), known, variances)) for n in counts], base


def _neighbours(factor: Factor, extent: _Extent) -> tuple[Floats, Floats, float]:
    """Counts and their variances, for cases elsewhere."""
    edge = np.append(
        0, np.geomspace(0.05, (extent.dimensions**2 * extent.size) ** (1 / extent.dimensions), 35)
    )  # gaps along the length
    gaps = extent.length / np.maximum(edge, 1e-9)
    if extent.dimensions == 1:
        crowd = np.maximum(1 + 2 * factor(np.outer(gaps, _RINGS)) @ _WIDTHS, 1)
        return 1 + edge, 1 / (1 + edge / crowd), 0.0
    inside, gaps = extent.volume / gaps**2, _TRIANGULAR * gaps / np.sqrt(factor.ratio)
    crowd = 1 + factor(np.outer(gaps, _RINGS)) @ (2 * np.pi * _RINGS * _WIDTHS)
    return 1 + edge + inside, 1 / (1 + edge / np.sqrt(crowd) + inside / crowd), 0.0


def _cells(factor: Factor, extent: _Extent) -> tuple[Floats, Floats, float]:
    """Counts, their variances, and the cases' mean correlation, for cases here."""
    counts = np.geomspace(1, extent.size, 36)
    cell = extent.volume / counts
    diameter = cell if extent.dimensions == 1 else 2 * np.sqrt(cell / np.pi / factor.ratio)
    lags, outward = np.outer(diameter, _LAGS), _LAGS ** (extent.dimensions - 1)
    pairs = _PAIRS[extent.dimensions - 1]
    from_centre, within = (
        factor(lags / 2) @ outward / outward.sum(),
        factor(lags) @ pairs / pairs.sum(),
    )
    errors = (1 - 2 * from_centre + within) / counts
    return counts, errors - 0.99 * errors[-1], max(float(within[0]), 0.0)  # a census has none
