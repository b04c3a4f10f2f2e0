"""The least design that keeps every count: what each search starts from."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import distances
from designopt.search.draft import NO_ROWS
from designopt.search.mesh import mesh_sites

_MOST_SHAPES = 200
_CHUNK = 256


class Shape(NamedTuple):
    sites: int
    times: int
    observations: int


def shapes(ground: Ground, sample: int, spread: bool) -> Ints:
    """For each number of times, the least shape that keeps the counts, as rows of `Shape`.

    With `spread`, a free layout takes as many sites as it has observations for.
    """
    rules, kinds = ground.rules, np.array([OBSERVATIONS, SITES, TIMES]) + sample
    least_count, least_sites, least_times = least = rules.least[kinds]
    most_count, most_sites, most_times = rules.most[kinds]
    if not least.any():
        return np.zeros((1, 3), np.int64)
    available = len(ground.grids[sample].sites)
    top = min(most_times, rules.open_times[sample].sum(), least.max())
    times = np.arange(max(least_times, 1), top + 1)
    visits = np.minimum(times, rules.max_visits[sample])
    if ground.panel:
        sites = np.maximum(max(least_sites, 1), _ceiling(least_count, times))
        count, possible = sites * times, visits == times
    else:
        count = np.maximum(max(least_count, least_sites), times)
        sites = np.maximum(least_sites, _ceiling(count, visits))
        if spread:
            sites = np.maximum(sites, np.minimum(count, min(most_sites, available // 3)))
        possible = sites <= count
    possible &= (sites <= min(most_sites, available)) & (count <= most_count)
    possible &= _ceiling(count, times) <= rules.max_per_occasion.max()
    found = np.column_stack([sites, times, count])[possible]
    if len(found) > _MOST_SHAPES:
        found = found[np.unique(np.geomspace(1, len(found), _MOST_SHAPES).astype(int)) - 1]
    return found


def _ceiling(count: ArrayLike, size: ArrayLike) -> Ints:
    """How many parts of a size hold a count."""
    return -np.floor_divide(np.negative(count), size)


def pairings(ground: Ground, spread: bool) -> Iterator[tuple[Shape, Shape]]:
    """Pairs of shapes, the cheapest first; of equals, those with the most times."""
    rules, tariff = ground.rules, ground.tariff
    first, second = (shapes(ground, sample, spread)[::-1] for sample in range(2))
    (sites1, times1, count1), (sites2, times2, count2) = first.T[:, :, None], second.T[:, None, :]
    site = tariff.site.min(axis=1)
    each = tariff.observation.min(axis=1) + tariff.surcharge.min(axis=1)
    outing = tariff.occasion.min() + tariff.travel * ground.grids[0].cell
    occasions = np.maximum(times1, times2)
    needed = _ceiling(count1 + count2, rules.max_per_occasion.max())
    if ground.panel:
        needed = np.where(sites1 + sites2 > rules.max_per_occasion.max(), times1 + times2, 0)
    cost = sites1 * site[0] + count1 * each[0] + sites2 * site[1] + count2 * each[1]
    cost = cost + np.maximum(occasions, needed) * outing
    if spread and not math.isfinite(rules.budget):
        cost = np.zeros_like(cost)
    cost[needed > rules.open_times.any(axis=0).sum()] = math.inf
    for flat in np.argsort(cost, axis=None, kind="stable"):
        i, j = divmod(flat, len(second))
        yield Shape(*first[i].tolist()), Shape(*second[j].tolist())


def skeleton(
    ground: Ground,
    pair: tuple[Shape, Shape],
    random: np.random.Generator,
    thrifty: bool = False,
    packed: bool = False,
) -> Ints:
    """Rows of these shapes, as far as the ground has room: at random, or the cheapest.

    `packed` takes sites in map order, which fits the most under a least distance.
    """
    dates = _dates(ground, pair, random, thrifty)
    required = [np.flatnonzero(own) for own in ground.rules.required]
    taken, parts = np.concatenate(required), [NO_ROWS]
    visits = _visits(ground, pair, dates)
    for sample in np.argsort([len(grid.sites) for grid in ground.grids]):
        ranked = _ranked_sites(ground, sample, pair, dates[sample], random, thrifty, packed)
        lacking = visits[sample].max(initial=pair[sample].sites) - len(required[sample])
        fresh = _apart(ground, ranked[~np.isin(ranked, taken)], taken, lacking)
        sites, taken = np.concatenate([required[sample], fresh]), np.concatenate([taken, fresh])
        # Each time takes the next sites in turn, so the sites are loaded evenly.
        when = np.repeat(dates[sample], visits[sample].clip(max=len(sites)))
        parts.append(
            np.column_stack([np.full(len(when), sample), np.resize(sites, len(when)), when])
        )
    return np.vstack(parts)


def _visits(ground: Ground, pair: tuple[Shape, Shape], dates: list[Ints]) -> dict[int, Ints]:
    """Each sample's observations at each of its dates. The one with fewer dates chooses first."""
    room, visits = ground.rules.max_per_occasion.copy(), {}
    for sample in np.argsort([len(own) for own in dates]):
        shape, own = pair[sample], dates[sample]
        free = room[own].clip(max=shape.sites)
        if free.sum() < shape.observations and not ground.panel:  # emptier dates need more sites
            free = room[own].clip(max=ground.rules.most[SITES + sample])
        visits[sample] = _loads(free, shape.observations)
        room[own] -= visits[sample]
    return visits


def _loads(room: Ints, count: int) -> Ints:
    """Share out a count as evenly as the room allows."""
    loads = np.zeros_like(room)
    while (left := count - loads.sum()) and len(spare := np.flatnonzero(loads < room)):
        loads[spare[:left]] += max(left // len(spare), 1)
        loads = np.minimum(loads, room)
    return loads


def _dates(
    ground: Ground, pair: tuple[Shape, Shape], random: np.random.Generator, thrifty: bool
) -> list[Ints]:
    """Each sample's times: shared where the limit on an occasion allows."""
    rules, tariff = ground.rules, ground.tariff
    loads = [_ceiling(shape.observations, max(shape.times, 1)) for shape in pair]
    apart = sum(loads) > rules.max_per_occasion.max()
    used, chosen = np.zeros(len(tariff.occasion), bool), [NO_ROWS[:, 0]] * 2
    clash = np.zeros_like(used)  # a site may already have been observed at a candidate time
    if len(ground.existing) and (not thrifty or rules.required.any()):
        clash = np.isin(np.arange(len(used)), ground.existing[:, 2])
    for sample in np.argsort(rules.open_times.sum(axis=1)):
        theirs = rules.open_times[1 - sample]
        own_part = np.where(used, 0, np.where(theirs & (not apart), 0.5, 1))
        price = (tariff.occasion * own_part + loads[sample] * tariff.surcharge[sample]) * thrifty
        crowding = (2 * used + theirs) * apart
        keys = ~rules.open_times[sample], crowding, clash, price, ~used, random.random(len(used))
        chosen[sample] = np.lexsort(keys[::-1])[: pair[sample].times]
        used[chosen[sample]] = True
    return chosen


def site_prices(ground: Ground, sample: int, sites: Ints, visits: float) -> Floats:
    """What each site would cost with so many visits, and the way out to it."""
    tariff, points = ground.tariff, ground.points
    price = tariff.site[sample].take(sites, mode="clip")
    price += visits * tariff.observation[sample].take(sites, mode="clip")
    if tariff.travel:
        price += tariff.travel * np.linalg.norm(points[sites] - points[tariff.depot], axis=1)
    return price


def _ranked_sites(
    ground: Ground,
    sample: int,
    pair: tuple[Shape, Shape],
    times: Ints,
    random: np.random.Generator,
    thrifty: bool,
    packed: bool,
) -> Ints:
    """Enough of a sample's sites, in the order to take them."""
    rules, tariff, old = ground.rules, ground.tariff, ground.existing
    sites, shape = ground.grids[sample].sites, pair[sample]
    wanted = (200 if rules.min_gap else 8) * (pair[0].sites + pair[1].sites + 2)
    varied = tariff.travel or tariff.site.shape[1] > 1 or tariff.observation.shape[1] > 1
    by_price, scarce = thrifty and varied, wanted > 2 * len(ground.grids[1 - sample].sites)
    if not packed:
        count = len(sites) if by_price or scarce else min(wanted, len(sites))
        sites = random.choice(sites, count, replace=False)
        if not thrifty and shape.sites > 2:
            even = mesh_sites(ground.grids[sample], shape.sites, random)
            sites = np.concatenate([even, sites[~np.isin(sites, even)]])
    keys: list[Floats | Mask] = [np.zeros(len(sites))]  # the last decides first
    if by_price:
        keys.append(site_prices(ground, sample, sites, shape.observations / max(shape.sites, 1)))
    if packed or (scarce and not by_price):
        keys.append(rules.open_sites[1 - sample, sites])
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
