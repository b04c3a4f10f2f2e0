"""Random designs that spend the budget, for annealing to start from."""

import math

import numpy as np

from designopt.core.ground import OBSERVATIONS, SITES, Ground
from designopt.model.arrays import Floats, Ints
from designopt.model.limits import MAX_OBSERVATIONS
from designopt.search.draft import NO_ROWS
from designopt.search.skeleton import pairings, skeleton
from designopt.search.walker import Start, most_observations

_PLASTIC = np.array([0.7548776662466927, 0.5698402909980532])  # steps of Roberts' even sequence


def unit_prices(ground: Ground, visits: tuple[int, int]) -> Floats:
    """About what one more observation costs in each sample, at so many visits to a site."""
    tariff = ground.tariff
    each = tariff.observation.mean(axis=1) + tariff.surcharge.mean(axis=1)
    return each + tariff.site.mean(axis=1) / visits


def expected_counts(ground: Ground, visits: tuple[int, int], share: float, occasions: int) -> Ints:
    """How many observations the budget buys each sample, if T1 gets `share` of it."""
    rules, tariff = ground.rules, ground.tariff
    most = np.minimum(most_observations(ground), rules.most[SITES : SITES + 2] * occasions)
    most = np.minimum(most, rules.max_per_occasion.max() * occasions)
    money = max(rules.budget - occasions * tariff.occasion.mean(), 0)
    prices = np.maximum(unit_prices(ground, visits), 1e-200)
    if tariff.travel and math.isfinite(money):
        # A tour of n scattered stops runs about 0.8 * sqrt(n * area).
        area = max(len(grid.sites) * grid.cell**2 for grid in ground.grids)
        n = np.geomspace(1, MAX_OBSERVATIONS, 80)
        fares = 0.8 * tariff.travel * np.sqrt(n * occasions * area)
        prices = prices + np.interp(money, fares + n * prices.mean(), fares / n)
    wish = np.minimum(money * np.array([share, 1 - share]) / prices, most)
    if math.isfinite(money):
        wish = np.minimum((money - (wish * prices)[::-1]) / prices, most)
    wish = np.maximum(wish, rules.least[OBSERVATIONS : OBSERVATIONS + 2])
    return np.ceil(wish * min(1, MAX_OBSERVATIONS / max(wish.sum(), 1))).astype(np.int64)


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
    counts = expected_counts(ground, visits, share, int(ground.rules.open_times.any(axis=0).sum()))
    parts, turns = [NO_ROWS], [np.zeros(0)]
    for sample in range(2):
        dates, own = np.flatnonzero(ground.rules.open_times[sample]), rows[rows[:, 0] == sample]
        lacking = counts[sample] - len(own)
        if not len(dates) or ground.rules.most[OBSERVATIONS + sample] <= len(own):
            continue
        each = min(visits[sample], len(dates))
        held = np.unique(own[:, 1])
        if len(held) >= ground.rules.most[SITES + sample]:
            each = len(dates)
        # Some sites will be refused, so twice as many as are lacking come forward.
        fresh = _even_sites(ground, sample, 2 * max(lacking, 0) // each + 8, random)
        sites = np.concatenate([held[: len(held) * (each > 1)], fresh])
        spots = (random.random((len(sites), 1)) + np.arange(each)) / each
        if each < len(dates):  # good designs crowd the first and last times
            spots = np.clip(1.3 * spots - 0.15, 0, 1 - 1e-9)
        times = dates[(spots * len(dates)).astype(np.int64)]
        parts.append(
            np.column_stack([np.full(times.size, sample), np.repeat(sites, each), times.ravel()])
        )
        turns.append(np.repeat(np.arange(len(sites)), each) * each / max(lacking, 1))
    more = np.vstack(parts)[np.argsort(np.concatenate(turns), kind="stable")]
    return Start(np.vstack([rows, more]), len(rows), max(int(counts.sum()), len(rows)))


def _even_sites(ground: Ground, sample: int, count: int, random: np.random.Generator) -> Ints:
    """Sites of which every leading run is spread evenly over the region."""
    grid = ground.grids[sample]
    if 3 * count > len(grid.sites):
        return random.permutation(grid.sites)
    columns, rows = grid.nearest.shape
    draws = int(count * min(1.2 * columns * rows / len(grid.sites), 50)) + 1
    side = (
        max(columns, rows)
        if max(columns, rows) < 4 * min(columns, rows)
        else np.array([columns, rows])
    )
    draws = int(draws * np.prod(side * np.ones(2)) / (columns * rows))
    spots = ((random.random(2) + np.outer(np.arange(draws), _PLASTIC)) % 1 * side).astype(np.int64)
    spots = spots[(spots < (columns, rows)).all(axis=1)]
    cells = spots[:, 0] * rows + spots[:, 1]
    cells = cells[grid.first[cells + 1] > grid.first[cells]]
    return np.concatenate([grid.sites[grid.first[cells]], random.choice(grid.sites, count)])[:count]
