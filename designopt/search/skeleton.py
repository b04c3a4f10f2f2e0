"""The least design that keeps every count: what each search starts from."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from designopt.core.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import distances
from designopt.search.draft import NO_ROWS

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
    rules = ground.rules
    (n, sites, times), (most_n, most_sites, most_times) = (
        bound[np.array([OBSERVATIONS, SITES, TIMES]) + sample]
        for bound in (rules.least, rules.most)
    )
    if not (n or sites or times):
        return np.zeros((1, 3), np.int64)
    available = np.count_nonzero(rules.open_sites[sample])
    top = min(most_times, rules.open_times[sample].sum(), max(n, sites, times))
    t = np.arange(max(times, 1), top + 1)
    visits, cap = np.minimum(t, rules.max_visits[sample]), rules.max_per_occasion.max()
    if ground.panel:
        s = np.maximum(max(sites, 1), -(-n // t))
        count, possible = s * t, visits == t
    else:
        count = np.maximum(max(n, sites), t)
        s = np.maximum(sites, -(-count // visits))
        if spread:
            s = np.maximum(s, np.minimum(count, min(most_sites, available // 3)))
        possible = s <= count
    possible &= (s <= min(most_sites, available)) & (count <= most_n) & (-(-count // t) <= cap)
    found = np.column_stack([s, t, count])[possible]
    if len(found) > _MOST_SHAPES:
        found = found[np.unique(np.geomspace(1, len(found), _MOST_SHAPES).astype(int)) - 1]
    return found


def pairings(ground: Ground, spread: bool) -> Iterator[tuple[Shape, Shape]]:
    """Pairs of shapes, the cheapest first; of equals, those with the most times."""
    tariff, options = ground.tariff, [shapes(ground, sample, spread)[::-1] for sample in range(2)]
    alone = [
        own[:, 0] * tariff.site[sample].min()
        + own[:, 2] * (tariff.observation[sample].min() + tariff.surcharge[sample].min())
        for sample, own in enumerate(options)
    ]
    (_, t1, n1), (_, t2, n2) = options[0].T[:, :, None], options[1].T[:, None, :]
    occasions = np.maximum(np.maximum(t1, t2), -(-(n1 + n2) // ground.rules.max_per_occasion.max()))
    outing = tariff.occasion.min() + tariff.travel * ground.grids[0].cell
    cost = alone[0][:, None] + alone[1] + occasions * outing
    if not math.isfinite(ground.rules.budget) and spread:
        cost = np.zeros_like(cost)
    for flat in np.argsort(cost, axis=None, kind="stable"):
        first, second = divmod(flat, len(options[1]))
        yield Shape(*options[0][first].tolist()), Shape(*options[1][second].tolist())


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
    dates = choose_dates(ground, pair, random, thrifty)
    required = [np.flatnonzero(own) for own in ground.rules.required]
    taken, parts = np.concatenate(required), [NO_ROWS]
    for sample in np.argsort([len(grid.sites) for grid in ground.grids]):
        shape, times = pair[sample], dates[sample]
        ranked = _ranked_sites(ground, sample, pair, times, random, thrifty, packed)
        fresh = _apart(
            ground, ranked[~np.isin(ranked, taken)], taken, shape.sites - len(required[sample])
        )
        sites, taken = np.concatenate([required[sample], fresh]), np.concatenate([taken, fresh])
        if len(sites) and len(times):
            # This walk over the cells meets each once, and loads sites and times evenly.
            k = np.arange(min(shape.observations, len(sites) * len(times)))
            when = (k + k // math.lcm(len(sites), len(times))) % len(times)
            parts.append(
                np.column_stack([np.full(len(k), sample), sites[k % len(sites)], times[when]])
            )
    return np.vstack(parts)


def choose_dates(
    ground: Ground, pair: tuple[Shape, Shape], random: np.random.Generator, thrifty: bool
) -> list[Ints]:
    """Each sample's times: shared where the limit on an occasion allows."""
    rules, tariff = ground.rules, ground.tariff
    loads = [-(-shape.observations // max(shape.times, 1)) for shape in pair]
    apart = sum(loads) > rules.max_per_occasion.max()
    used, chosen = np.zeros(len(tariff.occasion), bool), [NO_ROWS[:, 0]] * 2
    for sample in np.argsort(rules.open_times.sum(axis=1)):
        theirs = rules.open_times[1 - sample]
        price = tariff.occasion * np.where(used, 0, np.where(theirs & (not apart), 0.5, 1))
        price = (price + loads[sample] * tariff.surcharge[sample]) * thrifty
        crowding = used * 2.0 + theirs if apart else np.zeros(len(used))
        # A required site may already have been observed at a candidate time.
        old = ground.existing[ground.existing[:, 2] < len(used)]
        clash = (
            np.isin(np.arange(len(used)), old[:, 2]) * (not thrifty or rules.required.any())
            if len(old)
            else crowding
        )
        keys = random.random(len(used)), ~used, price, clash, crowding, ~rules.open_times[sample]
        chosen[sample] = np.lexsort(keys)[: pair[sample].times]
        used[chosen[sample]] = True
    return chosen


def _ranked_sites(
    ground: Ground,
    sample: int,
    pair: tuple[Shape, Shape],
    times: Ints,
    random: np.random.Generator,
    thrifty: bool,
    packed: bool,
) -> Ints:
    rules, tariff, sites = ground.rules, ground.tariff, ground.grids[sample].sites
    wanted = (200 if rules.min_gap else 8) * (pair[0].sites + pair[1].sites + 2)
    varied = thrifty and (tariff.travel or tariff.site.shape[1] + tariff.observation.shape[1] > 2)
    scarce = packed or wanted > len(ground.grids[1 - sample].sites) * 2
    if not packed:
        count = len(sites) if varied or scarce else min(wanted, len(sites))
        sites = random.choice(sites, count, replace=False)
    key = np.zeros(len(sites))
    if varied:
        visits = pair[sample].observations / max(pair[sample].sites, 1)
        for price, weight in (tariff.site, 1.0), (tariff.observation, visits):
            key += weight * price[sample, np.minimum(sites, price.shape[1] - 1)]
        key += tariff.travel * np.linalg.norm(
            ground.points[sites] - ground.points[tariff.depot], axis=1
        )
    last = np.zeros(len(sites), np.int64)
    if scarce and not (varied and not packed):
        last += rules.open_sites[1 - sample, sites]
    if len(ground.existing):
        last += 2 * np.isin(sites, ground.existing[np.isin(ground.existing[:, 2], times), 1])
    return sites[np.lexsort([key, last])]


def _apart(ground: Ground, ranked: Ints, taken: Ints, count: int) -> Ints:
    """The first `count` of the sites that keep the least distance from all before them."""
    gap, points = ground.rules.min_gap, ground.points
    if not gap or count <= 0:
        return ranked[: max(count, 0)]
    chosen: list[int] = []
    for start in range(0, len(ranked), _CHUNK):
        chunk = ranked[start : start + _CHUNK]
        others: Floats = points[np.append(taken, chosen).astype(np.int64)]
        low, high = points[chunk].min(axis=0) - gap, points[chunk].max(axis=0) + gap
        others = others[((others >= low) & (others <= high)).all(axis=1)]
        chunk = chunk[(distances(points[chunk], others) >= gap).all(axis=1)]
        clear, free = distances(points[chunk], points[chunk]) >= gap, np.ones(len(chunk), bool)
        for at, site in enumerate(chunk):
            if free[at]:
                chosen.append(site)
                free &= clear[at]
                if len(chosen) == count:
                    return np.array(chosen)
    return np.array(chosen, np.int64)
