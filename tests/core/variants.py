"""Random problems that mix every variant which the kernels score."""

import numpy as np

from designopt import (
    Correlation,
    Design,
    Factor,
    Prices,
    Problem,
    Sample,
    Scenario,
    Sites,
    Term,
    Times,
)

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
    cycle = Factor("periodic", random.uniform(3, 9), nugget=random.choice([0, 0.2]))
    terms = [Term(0.1, Factor("spherical", 9)), Term(0.1, time=cycle), Term(0.1, space, cycle)]
    return Correlation(
        space,
        time,
        nugget=0.05 if space.smooth or time.smooth else random.choice([0, 0.1]),
        site_effect=random.choice([0, 0.15]),
        date_effect=random.choice([0, 0, 0.1]),
        terms=[term for term in terms if random.random() < 0.25],
    )


def classes(random, samples):
    """The keys of a scenario."""
    if samples == 2:
        return {"delta": random.uniform(0.5, 3), "prior": random.choice([0.5, 0.7])}
    return {"means": random.normal(0, 1.5, (samples, 2)), "priors": random.uniform(1, 2, samples)}


def problem(random, samples=2):
    count = 20 * samples
    xy = random.uniform(0, 8, (count, 2))
    sites = Sites(xy) if random.random() < 0.5 else Sites.lattice(count // 5, 5)
    dates = random.choice([1, 5, 300])  # past 256, lags in time are looked up on a curve
    times = Times(np.cumsum(random.uniform(0.5, 1.5, dates)) * min(1, 20 / dates))
    scenarios = tuple(
        Scenario(
            correlations=[correlation(random) for _ in range(samples)],
            weight=random.uniform(0.5, 2),
            **classes(random, samples),
        )
        for _ in range(random.choice([0, 0, 3]))
    )
    existing = Design.empty()
    if random.random() < 0.5:  # two on candidates, and three off them
        xy = np.vstack([sites.xy[:2], random.uniform(-1, 9, (3, 2))])
        existing = Design([0, 1, 0, 1, 1], xy, [times.values[0], -1, -2, times.values[-1], 0.1])
    prices = Prices(
        observation=random.uniform(1, 2, (samples, count)),
        site=random.uniform(0, 5, count),
        occasion=random.uniform(0, 9, dates),
        surcharge=random.uniform(0, 1, dates),
    )
    stated = classes(random, samples)
    means = stated.pop("means", [None] * samples)
    stated.pop("priors", None)
    return Problem(
        sites,
        tuple(Sample(correlation(random), mean=mean) for mean in means),
        budget=1e6,
        times=times,
        prices=prices,
        existing=existing,
        scenarios=scenarios,
        classify=str(random.choice(["here", "elsewhere"])),
        **stated,
    )


def newcomers(random, problem, held, count):
    """Candidates that are free beside `held`. Half are returns to a site of the design."""
    rows = []
    while len(rows) < count:
        owners = {site: sample for sample, site, _ in [*held, *rows]}
        site = int(random.integers(len(problem.sites)))
        if owners and random.random() < 0.5:
            site = int(random.choice(list(owners)))
        sample = owners.get(site, int(random.integers(len(problem.samples))))
        row = sample, site, int(random.integers(len(problem.times)))
        observed = len(problem.existing) and row == (0, 0, 0)
        if row not in [*held, *rows] and problem.open_sites[sample, site] and not observed:
            rows.append(row)
    return rows


def start(random, problem):
    rows = [(site // 2, 10 + site, 0) for site in range(2 * len(problem.samples))]
    return rows + newcomers(random, problem, rows, 10)


def design(problem, rows):
    sample, site, time = np.array(rows).T
    return Design(sample, problem.sites.xy[site], problem.times.values[time])
