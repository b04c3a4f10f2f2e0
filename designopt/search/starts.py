"""Random designs that spend the budget, for annealing to start from."""

import math

import numpy as np
from numpy.typing import ArrayLike

from designopt.core.ground import OBSERVATIONS, SITES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.search.draft import NO_ROWS
from designopt.search.mesh import mesh_sites
from designopt.search.skeleton import pairings, skeleton
from designopt.search.walker import Start, most_observations

_PACKING = 0.7  # sites that fall at random into a square whose side is the least distance


def site_room(ground: Ground) -> Floats:
    """About how many sites each sample can have."""
    rules, room = ground.rules, []
    for grid in ground.grids:
        spaced = _PACKING * (grid.cell / rules.min_gap) ** 2 if rules.min_gap else 1
        room.append(len(grid.sites) * min(spaced, 1))
    return np.clip(room, rules.least[SITES : SITES + 2], rules.most[SITES : SITES + 2])


def purchases(ground: Ground, visits: ArrayLike, share: ArrayLike, occasions: ArrayLike) -> Floats:
    """How many observations the budget buys each sample, if T1 gets `share` of it.

    The arguments broadcast, with the sample as the last axis.
    """
    rules, tariff, occasions = ground.rules, ground.tariff, np.asarray(occasions, float)
    per_site = np.asarray(visits) if ground.panel else np.minimum(rules.max_visits, occasions)
    most = np.minimum(most_observations(ground), rules.most[SITES : SITES + 2] * per_site)
    shares = np.abs(np.subtract([0, 1], share))
    wish = np.minimum(most, rules.max_per_occasion.max() * occasions * shares)
    if math.isfinite(rules.budget):
        money = np.maximum(rules.budget - occasions * tariff.occasion.mean(), 1e-100)
        price = tariff.observation.mean(axis=1) + tariff.surcharge.mean(axis=1)
        price = price + tariff.site.mean(axis=1) / visits + 1e-100
        if tariff.travel:
            # Tours of n stops in all cost about fare * sqrt(n), so n solves a quadratic.
            area = max(len(grid.sites) * grid.cell**2 for grid in ground.grids)
            fare = 0.7 * tariff.travel * np.sqrt(occasions * area)
            price = price + fare * (fare + np.sqrt(fare**2 + 4 * price * money)) / (2 * money)
        spent = np.minimum(money * shares, wish * price)
        wish = np.minimum((money - spent[..., ::-1]) / price, wish)
    return np.maximum(wish, rules.least[OBSERVATIONS : OBSERVATIONS + 2])


def expected_counts(ground: Ground, visits: tuple[int, int], share: float, occasions: int) -> Ints:
    wish = purchases(ground, visits, share, occasions)
    return np.ceil(wish * min(1, MAX_OBSERVATIONS / max(wish.sum(), 1))).astype(np.int64)


def share_of(ground: Ground, rows: Ints) -> float:
    """About T1's share of what a design spends on observations and sites."""
    tariff, spent = ground.tariff, []
    for sample in range(2):
        sites = rows[rows[:, 0] == sample, 1]
        each = tariff.observation[sample].mean() + tariff.surcharge[sample].mean()
        spent.append(len(sites) * each + len(set(sites)) * tariff.site[sample].mean())
    return float(np.clip(spent[0] / sum(spent), 0.02, 0.98)) if sum(spent) else 0.5


def scattered(
    ground: Ground, visits: tuple[int, int], share: float, random: np.random.Generator
) -> Start:
    """A skeleton, then evenly scattered sites with so many visits each."""
    spread = not (ground.tariff.site.any() or ground.tariff.travel)
    pair = next(pairings(ground, spread), None)
    bones = skeleton(ground, pair, random, thrifty=not spread) if pair else NO_ROWS
    return filled(ground, bones, visits, share, random)


def filled(
    ground: Ground, rows: Ints, visits: tuple[int, int], share: float, random: np.random.Generator
) -> Start:
    """The rows, and more to follow them for as long as the budget lasts."""
    rules = ground.rules
    counts = expected_counts(ground, visits, share, int(rules.open_times.any(axis=0).sum()))
    parts, turns = [NO_ROWS], [np.zeros(0)]
    for sample, room in enumerate(site_room(ground)):
        dates, own = np.flatnonzero(rules.open_times[sample]), rows[rows[:, 0] == sample]
        if not (len(dates) and room) or rules.most[OBSERVATIONS + sample] <= len(own):
            continue
        lacking = max(counts[sample] - len(own), 1)
        each = max(visits[sample], math.ceil(counts[sample] / room))
        each = min(each, len(dates), rules.max_visits[sample])
        held = np.unique(own[:, 1]) if each > 1 else own[:0, 1]
        grid, wanted = ground.grids[sample], math.ceil(lacking / each)
        # Some sites will be refused, so as many again come forward.
        spare = random.choice(grid.sites, min(wanted + 8, len(grid.sites)), replace=False)
        sites = np.repeat(np.concatenate([held, mesh_sites(grid, wanted, random), spare]), each)
        times = _staggered(dates, len(sites) // each, each, random)
        parts.append(np.column_stack([np.full(len(sites), sample), sites, times]))
        turns.append(np.arange(len(sites)) // each * (each / lacking))
    more = np.vstack(parts)[np.argsort(np.concatenate(turns), kind="stable")]
    return Start(np.vstack([rows, more]), len(rows), max(int(counts.sum()), len(rows)))


def _staggered(dates: Ints, sites: int, visits: int, random: np.random.Generator) -> Ints:
    """Evenly spaced visits for each site in turn, every site with a phase of its own."""
    spots = (random.random((sites, 1)) + np.arange(visits)) / visits
    # Good designs crowd the first and last times, but two visits must not fall on one.
    spots += (spots - 0.5) * min(0.3, 1 / visits, len(dates) / visits - 1)
    return dates.take((spots.ravel() * len(dates)).astype(np.int64), mode="clip")
