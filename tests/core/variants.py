"""Random problems that mix every variant which the kernels score."""

import numpy as np

from designopt import Correlation, Design, Factor, Prices, Problem, Sample, Scenario, Sites, Times

MODELS = "exponential", "gaussian", "spherical", "matern"


def factor(random, spatial):
    stretched = spatial and random.random() < 0.4
    return Factor(
        str(random.choice(MODELS)),
        random.uniform(0.5, 6),
        nugget=random.choice([0, 0, 0.2]),
        smoothness=random.choice([0.3, 1.0, 2.5]),
        angle=random.uniform(0, 180) * stretched,
        ratio=random.uniform(0.2, 1) if stretched else 1.0,
    )


def correlation(random):
    space, time = factor(random, True), factor(random, False)
    nugget = 0.05 if space.smooth or time.smooth else random.choice([0, 0.1])
    return Correlation(space, time, nugget, site_effect=random.choice([0, 0.15]))


def problem(random):
    sites = Sites(random.uniform(0, 8, (40, 2))) if random.random() < 0.5 else Sites.lattice(8, 5)
    count = random.choice([1, 5, 300])  # past 256, lags in time are looked up on a curve
    times = Times(np.cumsum(random.uniform(0.5, 1.5, count)) * min(1, 20 / count))
    scenarios = tuple(
        Scenario(
            random.uniform(0.5, 3),
            random.uniform(0.2, 0.8),
            (correlation(random), correlation(random)),
            random.uniform(0.5, 2),
        )
        for _ in range(random.choice([0, 0, 3]))
    )
    existing = Design.empty()
    if random.random() < 0.5:  # two on candidates, and three off them
        xy = np.vstack([sites.xy[:2], random.uniform(-1, 9, (3, 2))])
        existing = Design([0, 1, 0, 1, 1], xy, [times.values[0], -1, -2, times.values[-1], 0.1])
    prices = Prices(
        observation=random.uniform(1, 2, (2, len(sites))),
        site=random.uniform(0, 5, (2, len(sites))),
        occasion=random.uniform(0, 9, count),
        surcharge=random.uniform(0, 1, count),
    )
    return Problem(
        sites,
        (Sample(correlation(random)), Sample(correlation(random))),
        delta=random.uniform(0.5, 3),
        prior=random.choice([0.5, 0.7]),
        budget=1e6,
        times=times,
        prices=prices,
        existing=existing,
        scenarios=scenarios,
    )


def newcomers(random, problem, held, count):
    """Candidates that are free beside `held`. Half are returns to a site of the design."""
    rows = []
    while len(rows) < count:
        owners = {site: sample for sample, site, _ in [*held, *rows]}
        site = int(random.integers(len(problem.sites)))
        if owners and random.random() < 0.5:
            site = int(random.choice(list(owners)))
        sample = owners.get(site, int(random.integers(2)))
        row = sample, site, int(random.integers(len(problem.times)))
        observed = len(problem.existing) and row == (0, 0, 0)
        if row not in [*held, *rows] and problem.open_sites[sample, site] and not observed:
            rows.append(row)
    return rows


def start(random, problem):
    rows = [(0, 10, 0), (0, 11, 0), (1, 20, 0), (1, 21, 0)]
    return rows + newcomers(random, problem, rows, 10)


def design(problem, rows):
    sample, site, time = np.array(rows).T
    return Design(sample, problem.sites.xy[site], problem.times.values[time])
