"""Seeded problems that mix every key, and a check of the rules that shares no code with them."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np

from designopt.model.correlation import Correlation, Factor, Term
from designopt.model.design import Design
from designopt.model.geo.travel import Travel
from designopt.model.prices import Prices
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.scenario import Scenario
from designopt.model.sites import Sites
from designopt.model.times import Times

# The ranges of the number of sites, of times, and of the observations that the budget buys.
SIZES = {
    "tiny": ((3, 6), (1, 4), (3, 14)),
    "small": ((6, 400), (1, 40), (4, 90)),
    "large": ((3000, 20000), (1, 60), (300, 3000)),
}


class Dice:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def count(self, low, high):
        return int(math.exp(self.random.uniform(math.log(low), math.log(max(high, low) + 1))))

    def maybe(self, share, low, high):
        return self.count(low, high) if self.chance(share) else None


def random_problem(seed, size="small"):
    dice = Dice(seed)
    n_sites, n_times, n = (dice.count(*bounds) for bounds in SIZES[size])
    xy = places(dice, n_sites)
    times = np.cumsum(dice.pick(np.ones(n_times), dice.random.uniform(0.1, 3, n_times)))
    extent = np.ptp(xy, axis=0).max()
    extra = Dice([seed, 2])
    classes = 2 if size == "tiny" else extra.pick(2, 2, 3, 7)
    samples = tuple(
        sample(dice, f"T{at + 1}", xy, n_times, 2 * n // classes + 1, extent)
        for at in range(classes)
    )
    if classes > 2:
        samples = tuple(replace(own, mean=extra.random.normal(size=2)) for own in samples)
    prices = Prices(
        observation=price(dice, 0.9, 1, (classes, len(xy))),
        site=price(dice, 0.4, 4, (classes, len(xy))),
        occasion=price(dice, 0.4, 8, n_times),
        surcharge=price(dice, 0.15, 1, n_times),
    )
    each = np.mean(prices.observation) + np.mean(prices.site) / 2 + np.mean(prices.surcharge)
    counted = all(own.n_observations for own in samples)
    scenarios = tuple(
        Scenario(correlations=[model(dice, extent) for _ in samples], weight=weight)
        for weight in dice.pick((), (), (), (), (1, 2), (1, 1, 3))
    )
    return Problem(
        Sites(xy),
        samples,
        delta=dice.pick(0.6, 1.5, 3) if classes == 2 else None,
        prior=dice.pick(0.5, 0.5, 0.62, 0.1) if classes == 2 else 0.5,
        budget=math.inf
        if counted and dice.chance(0.6)
        else n * each + 2 * np.mean(prices.occasion),
        layout=dice.pick("free", "free", "panel"),
        times=Times(times),
        prices=prices,
        criterion=dice.pick(None, None, "aeer", "exact" if classes == 2 else "hedged"),
        existing=existing(dice, xy, times, n) if dice.chance(0.3) else Design.empty(),
        min_distance=dice.chance(0.3) * dice.random.uniform(0.1, 1) * extent / math.sqrt(n),
        max_per_occasion=dice.maybe(0.25, 1 + n // n_times // 2, n),
        travel=Travel(xy.mean(axis=0), dice.pick(0, 1, 3) / extent) if dice.chance(0.2) else None,
        scenarios=scenarios,
        classify=extra.pick("here", "elsewhere"),
    )


def places(dice, count):
    scatter = dice.random.random((count, 2))
    columns = dice.count(1, math.isqrt(count))
    lattice = np.indices((columns, -(-count // columns))).reshape(2, -1).T * 1.0
    clusters = scatter + 30 * dice.random.random((3, 2))[np.arange(count) % 3]
    line = np.outer(scatter[:, 0], dice.pick((1, 0), (0, 1), (3, 4)))
    return dice.pick(lattice, lattice, 1e3 * scatter + 5e6, clusters, line)


def model(dice, extent):
    def factor(scale):
        name = dice.pick("exponential", "exponential", "spherical", "gaussian", "matern")
        length = scale * dice.pick(0.02, 0.1, 0.3, 1)
        return Factor(name, length, dice.pick(0, 0, 0.1), smoothness=dice.pick(1, 2.5))

    terms = dice.pick((), (), (Term(0.1, time=Factor("periodic", 7)), Term(0.2, factor(extent))))
    shares = dice.pick(0, 0.05, 0.3), dice.pick(0, 0, 0.1), dice.pick(0, 0, 0, 0.1)
    return Correlation(factor(extent), factor(10), *shares, terms)


def price(dice, share, usual, shape):
    varied = usual * dice.random.uniform(0.3, 2, shape)
    some_free = varied * (dice.random.random(shape) < 0.7)
    return dice.pick(usual, usual, usual / 10, varied, some_free) * dice.chance(share)


def sample(dice, key, xy, n_times, n, extent):
    along, days = xy @ dice.random.normal(size=2), np.arange(n_times)
    region = along >= np.quantile(along, dice.pick(0, 0, 0.3, 0.5, 0.9 if len(xy) > 6 else 0))
    first, last = np.sort(dice.random.integers(n_times, size=2))
    window = (first <= days) & (days <= last) | dice.chance(0.7)
    few = min(n // 3, region.sum())
    required = dice.random.permutation(np.flatnonzero(region))[: dice.maybe(0.15, 1, 3) or 0]
    return Sample(
        model(dice, extent),
        site_rules={f"{key}.box": region},
        time_rules={f"{key}.window": window},
        n_sites=dice.maybe(0.15, 1, few),
        n_times=dice.maybe(0.2, 1, min(window.sum(), n // 3)),
        n_observations=dice.maybe(0.25, 2 + n // 8, n // 2),
        min_sites=dice.maybe(0.15, 1, few),
        max_sites=dice.maybe(0.15, 1 + few // 2, n),
        max_visits=dice.maybe(0.2, 1, n_times),
        required=tuple(required.tolist()),
    )


def existing(dice, xy, times, n):
    """Some at candidate places and times, some not, and now and then one twice."""
    count, random = dice.count(1, n // 3), dice.random
    site = random.integers(len(xy), size=count)
    astray = np.ptp(xy, axis=0).max() * random.normal(0, 0.05, (count, 2)) * dice.chance(0.5)
    when = random.choice(times, count) - dice.pick(0, 0, 50.5)
    return Design(site % 2 * dice.chance(0.8), xy[site] + astray, when)


def rows_of(problem, design):
    """(sample, site, time) of each observation, by exact match; None for no candidate."""
    sites = {tuple(xy): at for at, xy in enumerate(problem.sites.xy.tolist())}
    times = {time: at for at, time in enumerate(problem.times.values.tolist())}
    return [
        (own, sites.get(tuple(xy)), times.get(time))
        for own, xy, time in zip(design.sample.tolist(), design.xy, design.time, strict=True)
    ]


def faults(problem, rows):
    """The names of the rules, other than the budget, that rows break."""
    old, xy = rows_of(problem, problem.existing), problem.sites.xy
    kept = {"distinct": len(set(rows) - set(old)) == len(rows)}
    for index, own in enumerate(problem.samples):
        visits = Counter(site for s, site, _ in rows if s == index)
        times, n = {time for s, _, time in rows if s == index}, sum(visits.values())
        earlier = np.c_[problem.existing.xy, problem.existing.time][
            problem.existing.sample == index
        ]
        replicates = all(case.correlations[index].nugget for case in problem.weighted_scenarios)
        rules = {
            "two": n + len(earlier if replicates else set(map(tuple, earlier))) >= 2,
            "region": all(mask[list(visits)].all() for mask in own.site_rules.values()),
            "window": all(mask[list(times)].all() for mask in own.time_rules.values()),
            "one sample a site": not any(s != index and at in visits for s, at, _ in rows + old),
            "n_sites": own.n_sites in (None, len(visits)),
            "n_times": own.n_times in (None, len(times)),
            "n_observations": own.n_observations in (None, n),
            "sites": (own.min_sites or 0) <= len(visits) <= (own.max_sites or math.inf),
            "max_visits": max(visits.values(), default=0) <= (own.max_visits or math.inf),
            "required": set(own.required) <= set(visits),
            "panel": problem.layout == "free" or n == len(visits) * len(times),
        }
        kept |= {f"T{index + 1} {name}": holds for name, holds in rules.items()}
    busiest = max(Counter(time for *_, time in rows).values(), default=0)
    kept["max_per_occasion"] = busiest <= (problem.max_per_occasion or math.inf)
    if problem.min_distance and rows:
        fresh = xy[list({row[1] for row in rows} - {row[1] for row in old})]
        for name, others in ("new", fresh), ("old", problem.existing.xy):
            gaps = np.linalg.norm(fresh[:, None] - others, axis=2)
            kept[f"{name} spacing"] = (gaps[gaps > 0] >= problem.min_distance * (1 - 1e-9)).all()
    return [name for name, holds in kept.items() if not holds]


def cost_of(problem, rows):
    """With travel, each time's sites are visited in the order of the rows."""
    observation, site, occasion, surcharge = problem.prices.spread(
        len(problem.samples), len(problem.sites), len(problem.times)
    )
    cost = sum(observation[s, at] + surcharge[time] for s, at, time in rows)
    cost += sum(site[key] for key in {row[:2] for row in rows})
    for time in {row[2] for row in rows}:
        cost += occasion[time]
        if travel := problem.travel:
            stops = [problem.sites.xy[at] for _, at, when in rows if when == time]
            legs = itertools.pairwise([travel.depot, *stops, travel.depot])
            cost += travel.price * sum(math.dist(*leg) for leg in legs)
    return cost


def every_design(problem):
    """Each site is left out, or serves one sample at some of the times."""
    times = range(len(problem.times))
    subsets = [part for size in times for part in itertools.combinations(times, size + 1)]
    options = [
        [[]]
        + [
            [(own, site, time) for time in part]
            for own in range(2)
            for part in subsets
            if problem.open_sites[own, site] and problem.open_times[own, list(part)].all()
        ]
        for site in range(len(problem.sites))
    ]
    return ([*itertools.chain(*choice)] for choice in itertools.product(*options))
