import itertools
from dataclasses import replace

import numpy as np
import pytest

from designopt import (
    Correlation,
    Design,
    DesignoptError,
    Factor,
    Prices,
    Problem,
    Sample,
    Scenario,
    Sites,
    Times,
    aeer_floor,
    evaluate,
)
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_problem
from designopt.model.cases import Target
from tests.assess import builders
from tests.assess.floors import random_model, variances


def random_problem(random):
    classes = random.choice([2, 2, 3])
    shapes = [(6, 1), (4, 2), (3, 2), (2, 3)] if classes == 2 else [(6, 1), (7, 1), (3, 2)]
    sites, times = shapes[random.integers(len(shapes))]
    here, features = random.random() < 0.7, random.choice([1, 2])

    def sample():
        key = random.choice(["n_sites", "n_times", "n_observations", "max_visits", *[""] * 9])
        return Sample(
            random_model(random),
            site_rules={"box": random.random(sites) < 0.95},
            time_rules={"window": random.random(times) < 0.95},
            region=random.random(sites) < 0.95,
            mean=random.normal(0, 1.5, features),
            **({str(key): 2} if key else {}),
        )

    def price(*shape):
        return [0.0, 1.0, random.uniform(0.5, 2, shape)][random.integers(3)]

    def case():
        models = [random_model(random) for _ in range(classes)]
        return Scenario(correlations=models, weight=random.uniform(1, 3))

    targets = (
        Target(within=random.random(sites) < 0.6),
        Target(xy=random.uniform(-1, 5, (5, 2))),
        Target(times=np.arange(-1.0, 3)),
    )
    xy = random.uniform(0, 4, (sites, 2))
    old = builders.design((0, *xy[0], 0), (0, *xy[0], 0), (1, 5, 1, -1), (1, 2, 2, 0))
    return Problem(
        Sites(xy),
        tuple(sample() for _ in range(classes)),
        budget=random.choice([*range(5, 20), np.inf, np.inf]),
        layout=random.choice(["free", "panel"]),
        times=Times(np.cumsum([0, *random.uniform(0.5, 2, times - 1)])),
        prices=Prices(price(classes, sites), price(classes, sites), price(times), price(times) / 4),
        existing=old.take(random.random(4) < random.choice([0, 0.7])),
        scenarios=(case(), case()) if random.random() < 0.15 else (),
        classify="here" if here else "elsewhere",
        target=random.choice(targets) if here and random.random() < 0.4 else Target(),
    )


def choices(problem, index):
    """Every set of observations that one sample may make: sites, times, cost, N and variance."""
    sample, xy, values = problem.samples[index], problem.sites.xy, problem.times.values
    observation, charge, _, surcharge = problem.prices.spread(
        len(problem.samples), len(xy), len(values)
    )
    site, time = np.nonzero(np.outer(problem.open_sites[index], problem.open_times[index]))
    everything = Design(np.full(len(site), index), xy[site], values[time])
    points, times, rows = problem.training(everything, index)
    cases, scenarios = problem.cases[index] if problem.here else None, problem.weighted_scenarios
    inverse_sizes = [
        variances(case.correlations[index], points, times, cases) for case in scenarios
    ]
    for chosen in itertools.product([False, True], repeat=len(site)):
        chosen = np.array([*chosen, True])  # the last stands for the existing rows
        s, t, used = site[chosen[:-1]], time[chosen[:-1]], chosen[rows]
        counts = {"n_sites": len(set(s)), "n_times": len(set(t)), "n_observations": len(s)}
        if (
            used.sum() < 2
            or any(getattr(sample, key) not in (None, count) for key, count in counts.items())
            or np.bincount(s, minlength=1).max() > (sample.max_visits or 9)
            or (problem.layout == "panel" and len(s) != len(set(s)) * len(set(t)))
            or (0 in problem.existing_sites and ((s == 0) & (t == 0)).any())
        ):
            continue
        variance = sum(
            case.weight * case.aeer_weights[index] * of(used)
            for case, of in zip(scenarios, inverse_sizes, strict=True)
        )
        cost = observation[index, s].sum() + surcharge[t].sum() + charge[index, np.unique(s)].sum()
        yield sum(1 << np.unique(s)), sum(1 << np.unique(t)), cost, used.sum(), variance


def brute_force(problem):
    classes, designs = len(problem.samples), np.zeros((1, 5))
    for index in range(classes):
        own = np.array(list(choices(problem, index))).reshape(-1, 5)
        i, j = np.nonzero(designs[:, :1].astype(int) & own[:, 0].astype(int) == 0)
        times = designs[i, 1].astype(int) | own[j, 1].astype(int)
        designs = designs[i] + own[j]
        designs[:, 1] = times
    _, times, cost, count, variance = designs.T
    for time, charge in enumerate(np.broadcast_to(problem.prices.occasion, len(problem.times))):
        cost += (times.astype(int) >> time & 1) * charge
    weight = sum(case.weight * case.aeer_weights[-1] for case in problem.weighted_scenarios)
    return (variance + weight / (count - classes)).min(where=cost <= problem.budget, initial=np.inf)


def ratios_to_the_best(seed, count):
    random, ratios = np.random.default_rng(seed), []
    while len(ratios) < count:
        try:
            problem = random_problem(random)
        except DesignoptError:  # such as a class with one case
            continue
        if (best := brute_force(problem)) < np.inf:
            ratios.append(aeer_floor(problem, seconds=random.choice([0, 0.04, 0.04])) / best)
    return ratios


def test_the_floor_is_under_the_best_design_of_tiny_problems():
    ratios = ratios_to_the_best(1, 200)
    assert max(ratios) <= 1
    assert np.median(ratios) > 0.35  # a floor of zero would be valid too


@pytest.mark.parametrize("classify", ["here", "elsewhere"])
def test_independent_observations_meet_the_floor(classify):
    model = Correlation(Factor("spherical", 0.5), Factor("spherical", 0.5))
    problem = builders.problem(model=model, budget=20, classify=classify)
    size = 10 if classify == "elsewhere" else (1 - 1 / 144) / (1 / 10 - 1 / 144)
    best = problem.weighted_scenarios[0].aeer((size, size), 20)
    assert aeer_floor(problem) == pytest.approx(best, rel=1e-6)
    assert aeer_floor(replace(problem, budget=40)) < aeer_floor(problem)


@pytest.mark.parametrize("nugget", [0, 0.2])
def test_a_census_is_at_the_floor(nugget):
    sites, model = Sites.lattice(4, 3), Correlation(Factor("exponential", 2), nugget=nugget)
    west = sites.xy[:, 0] < 2
    samples = Sample(model, region=west), Sample(model, region=~west)
    problem = Problem(sites, samples, delta=2.0, classify="here")
    census = evaluate(problem, Design(np.where(west, 0, 1), sites.xy, np.zeros(12))).aeer
    assert 0.99 * census < aeer_floor(problem, seconds=10) <= census


def test_cases_far_beyond_the_campaign_keep_the_floor_up_at_any_budget():
    problem = builders.problem(classify="here", target=Target(times=np.arange(40.0)))
    rows = [(x % 2, x, y, t) for x in range(6) for y in range(6) for t in range(4)]
    assert (
        0.85 < aeer_floor(problem, seconds=10) / evaluate(problem, builders.design(*rows)).aeer < 1
    )


@pytest.mark.parametrize(
    "name, least", [("paper-free", 0.95), ("meuse-metals", 0.93), ("region-here", 0.65)]
)
def test_floors_are_close_under_the_best_designs_known(shared, name, least):
    problem = load_problem(shared / f"suite/{name}.toml")
    best = read_design(problem, shared / f"suite/best/{name}.csv")
    assert least < aeer_floor(problem, best, 10) / evaluate(problem, best).aeer < 1
