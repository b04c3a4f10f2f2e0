"""The least design that keeps every count."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.state.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import distances
from designopt.search.draft import NO_ROWS
from designopt.search.starts.mesh import lay_mesh
from designopt.search.traits import Traits

_MOST_OPTIONS = 200
_CHUNK = 256


class Counts(NamedTuple):
    """Of one sample, or arrays of them."""

    observations: Any
    sites: Any
    times: Any


def _ceiling(count: ArrayLike, size: ArrayLike) -> Ints:
    """How many parts of a size hold a count."""
    return -np.floor_divide(np.negative(count), size)


def _options(traits: Traits, sample: int, spread: bool) -> Ints:
    """Rows of `Counts`: for each number of times, the least that keep the sample's bounds."""
    rules, available = traits.rules, traits.sites[sample]
    least, most = (
        Counts(*bound[[OBSERVATIONS, SITES, TIMES], sample]) for bound in (rules.least, rules.most)
    )
    if not any(least):
        return np.zeros((1, 3), np.int64)
    times = np.arange(max(least.times, 1), min(most.times, traits.dates[sample], max(least)) + 1)
    visits = np.minimum(times, rules.max_visits[sample])
    if traits.ground.panel:
        sites = np.maximum(max(least.sites, 1), _ceiling(least.observations, times))
        count, possible = sites * times, visits == times
    else:
        count = np.maximum(max(least.observations, least.sites), times)
        sites = np.maximum(least.sites, _ceiling(count, visits))
        if spread:
            sites = np.maximum(sites, np.minimum(count, min(most.sites, available // 3)))
        possible = sites <= count
    possible &= (sites <= min(most.sites, available)) & (count <= most.observations)
    return np.column_stack([count, sites, times])[possible & (_ceiling(count, times) <= traits.cap)]


def outlines(traits: Traits, spread: bool) -> list[Counts]:
    """Counts for all the samples, the cheapest first; of equals, those with the most times.

    With `spread`, a free layout takes as many sites as it has observations for.
    """
    options = [_options(traits, sample, spread)[::-1] for sample in range(traits.samples)]
    if not all(map(len, options)):
        return []
    spans = np.unique(np.concatenate([own[:, 2] for own in options]))
    if len(spans) > _MOST_OPTIONS:
        spans = spans[np.unique(np.geomspace(1, len(spans), _MOST_OPTIONS).astype(int)) - 1]
    prices, choices = np.column_stack(traits.least_prices), []
    for own, price in zip(options, prices, strict=True):
        # Within each number of occasions: the option with the most times, and the cheapest one.
        excess = np.maximum(own[:, 2] - spans[::-1, None], 0)
        picks = [excess.argmin(axis=1), (1e30 * excess + own[:, :2] @ price).argmin(axis=1)]
        choices.append(own[np.ravel(picks, "F")])
    every = np.transpose(choices, (1, 2, 0))  # outlines x counts x samples
    every = every[np.sort(np.unique(every, axis=0, return_index=True)[1])]
    count, sites, times = every.transpose(1, 0, 2)
    needed = _ceiling(count.sum(axis=1), traits.cap)
    if traits.ground.panel:
        together = np.maximum(traits.cap // np.maximum(sites.max(axis=1), 1), 1)
        needed = np.where(sites.sum(axis=1) > traits.cap, _ceiling(times.sum(axis=1), together), 0)
    outing = traits.tariff.occasion.min() + traits.tariff.travel * traits.ground.grids[0].cell
    cost = count @ prices[:, 0] + sites @ prices[:, 1]
    cost += np.maximum(times.max(axis=1), needed) * outing
    if spread and math.isinf(traits.rules.budget):
        cost[:] = 0
    cost[needed > traits.all_dates] = math.inf
    return [Counts(*every[at]) for at in np.argsort(cost, kind="stable")]


def minimal_design(
    traits: Traits,
    outline: Counts,
    random: np.random.Generator,
    thrifty: bool = False,
    packed: bool = False,
) -> Ints:
    """Rows of these counts, as far as the ground has room: at random, or the cheapest.

    `packed` takes sites in map order, which fits the most under a least distance.
    """
    dates = _dates(traits, outline, random, thrifty)
    required = [np.flatnonzero(own) for own in traits.rules.required]
    taken, parts, loads = np.concatenate(required), [NO_ROWS], _loads(traits, outline, dates)
    for sample in np.argsort(traits.sites):
        ranked = _ranked_sites(traits, sample, outline, dates[sample], random, thrifty, packed)
        lacking = loads[sample].max(initial=outline.sites[sample]) - len(required[sample])
        fresh = _apart(traits.ground, ranked[~np.isin(ranked, taken)], taken, lacking)
        sites, taken = np.concatenate([required[sample], fresh]), np.concatenate([taken, fresh])
        # Each time takes the next sites in turn, so the sites are loaded evenly.
        when = np.repeat(dates[sample], loads[sample].clip(max=len(sites)))
        where = np.resize(sites, len(when))
        parts.append(np.column_stack([np.full(len(when), sample), where, when]))
    return np.vstack(parts)


def _dates(
    traits: Traits, outline: Counts, random: np.random.Generator, thrifty: bool
) -> list[Ints]:
    """Each sample's times: shared where the limit on an occasion allows."""
    rules, tariff, existing = traits.rules, traits.tariff, traits.ground.existing
    loads = _ceiling(outline.observations, np.maximum(outline.times, 1))
    apart, rivals = loads.sum() > traits.cap, rules.open_times.sum(axis=0) - 1
    used, chosen = np.zeros(len(tariff.occasion), np.int64), [NO_ROWS[:, 0]] * traits.samples
    clash = np.zeros(len(used), bool)  # a site may already have been observed at a candidate time
    if len(existing) and (not thrifty or rules.required.any()):
        clash = np.isin(np.arange(len(used)), existing[:, 2])
    for sample in np.argsort(traits.dates):
        own_part = (used == 0) / (1 if apart else 1 + rivals.clip(0))
        price = (tariff.occasion * own_part + loads[sample] * tariff.surcharge[sample]) * thrifty
        crowding = (traits.samples * used + rivals) * apart
        keys = (
            ~rules.open_times[sample],
            crowding,
            clash,
            price,
            used == 0,
            random.random(len(used)),
        )
        chosen[sample] = np.lexsort(keys[::-1])[: outline.times[sample]]
        used[chosen[sample]] += loads[sample]
    return chosen


def _loads(traits: Traits, outline: Counts, dates: list[Ints]) -> dict[int, Ints]:
    """Each sample's observations at each of its dates. Those with fewer dates choose first."""
    room, loads = traits.rules.max_per_occasion.copy(), {}
    for sample in np.argsort(outline.times):
        own, count = dates[sample], outline.observations[sample]
        free = room[own].clip(max=outline.sites[sample])
        if free.sum() < count and not traits.ground.panel:  # emptier dates need more sites
            free = room[own].clip(max=traits.rules.most[SITES, sample])
        load = np.zeros_like(free)
        while (left := count - load.sum()) and len(spare := np.flatnonzero(load < free)):
            load[spare[:left]] += max(left // len(spare), 1)
            load = np.minimum(load, free)
        loads[sample] = load
        room[own] -= load
    return loads


def site_prices(ground: Ground, sample: int, sites: Ints, visits: float) -> Floats:
    """What each site would cost with so many visits, and the way out to it."""
    tariff, points = ground.tariff, ground.points
    observation, site = tariff.at(sample, sites)
    way = np.linalg.norm(points[sites] - points[tariff.depot], axis=1) if tariff.travel else 0
    return site + visits * observation + tariff.travel * way


def _ranked_sites(
    traits: Traits,
    sample: int,
    outline: Counts,
    times: Ints,
    random: np.random.Generator,
    thrifty: bool,
    packed: bool,
) -> Ints:
    """Enough of a sample's sites, in the order to take them."""
    ground, rules, tariff, old = traits.ground, traits.rules, traits.tariff, traits.ground.existing
    grid, count = ground.grids[sample], outline.sites[sample]
    sites, wanted = grid.sites, (200 if rules.min_gap else 8) * (outline.sites.sum() + 2)
    varied = tariff.travel or tariff.site.shape[1] > 1 or tariff.observation.shape[1] > 1
    # A sample with few sites is at risk only where this one could take them.
    few = [other for other in ground.grids if 2 * len(other.sites) < wanted and other is not grid]
    scarce = 2 * len(sites) < wanted or any(rules.open_sites[sample, g.sites].any() for g in few)
    by_price = thrifty and varied
    if not packed:
        size = len(sites) if by_price or scarce else min(wanted, len(sites))
        sites = random.choice(sites, size, replace=False)
        if not thrifty and count > 2:
            even = random.permutation(np.unique(lay_mesh(traits, sample, count, random).sites))
            sites = np.concatenate([even, sites[~np.isin(sites, even)]])
    keys: list[np.ndarray] = [np.zeros(len(sites))]  # the last decides first
    if by_price:
        keys.append(
            site_prices(ground, sample, sites, outline.observations[sample] / max(count, 1))
        )
    if packed or (scarce and not by_price):
        keys.append(rules.open_sites[:, sites].sum(axis=0))
    if len(old):
        keys.append(np.isin(sites, old[np.isin(old[:, 2], times), 1]))
    return sites[np.lexsort(keys)]


def _apart(ground: Ground, ranked: Ints, taken: Ints, count: int) -> Ints:
    """The first `count` of the sites that keep the least distance from all before them."""
    gap, points = ground.rules.min_gap, ground.points
    if not gap or count <= 0:
        return ranked[: max(count, 0)]
    chosen: list[int] = []
    old = ground.existing[:, 1]  # these bar nothing: the masks already keep new sites clear of them
    for start in range(0, len(ranked), _CHUNK):
        chunk = ranked[start : start + _CHUNK]
        others: Floats = points[np.setdiff1d(np.append(taken, chosen), old).astype(np.int64)]
        low, high = points[chunk].min(axis=0) - gap, points[chunk].max(axis=0) + gap
        others = others[((others >= low) & (others <= high)).all(axis=1)]
        chunk = chunk[(distances(points[chunk], others) >= gap).all(axis=1)]
        clear, free = distances(points[chunk], points[chunk]) >= gap, np.ones(len(chunk), bool)
        clear[np.isin(chunk, old)] = True
        for at, site in enumerate(chunk):
            if free[at]:
                chosen.append(site)
                free &= clear[at]
                if len(chosen) == count:
                    return np.array(chosen)
    return np.array(chosen, np.int64)
