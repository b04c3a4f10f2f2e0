import itertools
from dataclasses import replace

import numpy as np
import pytest

from designopt import (
    Correlation,
    Design,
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
from designopt.assess.floor import scales
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.axis import Axis
from designopt.assess.floor.grids import PointSet
from designopt.assess.floor.variance import Support, VarianceBound
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_problem
from tests.assess import builders
from tests.assess.builders import effective_size


def random_model(random):
    def factor(**keys):
        name = random.choice(["exponential", "exponential", "spherical", "gaussian", "matern"])
        nugget, smoothness = random.choice([0, 0, 0.2]), random.choice([0.3, 0.5, 1.4])
        return Factor(str(name), 10 ** random.uniform(-0.5, 0.8), nugget, smoothness, **keys)

    space, time = factor(angle=30, ratio=random.choice([1, 0.4])), factor()
    nugget = random.choice([0.01, 0.3] if space.smooth or time.smooth else [0, 0, 0.2])
    return Correlation(space, time, nugget, random.choice([0, 0, 0.15]))


def random_problem(random):
    sites, times = [(6, 1), (4, 2), (3, 2), (2, 3)][random.integers(4)]

    def sample():
        key = random.choice(["n_sites", "n_times", "n_observations", "max_visits", *[""] * 6])
        rules = {"box": random.random(sites) < 0.9}
        return Sample(random_model(random), site_rules=rules, **({str(key): 2} if key else {}))

    def price(*shape):
        return [0.0, 1.0, random.uniform(0.5, 2, shape)][random.integers(3)]

    def case():
        models = random_model(random), random_model(random)
        return Scenario(random.uniform(0.5, 3), 0.6, models, random.uniform(1, 3))

    xy = random.uniform(0, 4, (sites, 2))
    old = builders.design((0, *xy[0], 0), (0, *xy[0], 0), (1, 5, 1, -1), (1, 2, 2, 0))
    return Problem(
        Sites(xy),
        (sample(), sample()),
        delta=random.uniform(0.5, 3),
        prior=random.choice([0.5, 0.8]),
        budget=random.choice([*range(4, 16), np.inf]),
        layout=random.choice(["free", "panel"]),
        times=Times(np.cumsum([0, *random.uniform(0.5, 2, times - 1)])),
        prices=Prices(price(2, sites), price(2, sites), price(times), price(times) / 4),
        existing=old.take(random.random(4) < random.choice([0, 0.7])),
        scenarios=(case(), case()) if random.random() < 0.2 else (),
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
    matrices = [
        case.correlations[index].matrix(points, times) for case in problem.weighted_scenarios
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
            case.weight * case.aeer_weights[index] / np.linalg.inv(matrix[used][:, used]).sum()
            for case, matrix in zip(problem.weighted_scenarios, matrices, strict=True)
        )
        cost = observation[index, s].sum() + surcharge[t].sum() + charge[index, np.unique(s)].sum()
        yield sum(1 << np.unique(s)), sum(1 << np.unique(t)), cost, used.sum(), variance


def brute_force(problem):
    one, two = (np.array(list(choices(problem, index))).reshape(-1, 5).T for index in range(2))
    one = one[:, :, None]
    times = one[1].astype(int) | two[1].astype(int)
    charges = np.broadcast_to(problem.prices.occasion, len(problem.times))
    cost = one[2] + two[2] + sum((times >> k & 1) * charge for k, charge in enumerate(charges))
    fits = (one[0].astype(int) & two[0].astype(int) == 0) & (cost <= problem.budget)
    b = sum(case.weight * case.aeer_weights[2] for case in problem.weighted_scenarios)
    return (one[4] + two[4] + b / (one[3] + two[3] - 2)).min(where=fits, initial=np.inf)


def test_the_floor_is_under_the_best_design_of_tiny_problems():
    random, ratios = np.random.default_rng(1), []
    while len(ratios) < 200:
        problem = random_problem(random)
        floor = aeer_floor(problem, seconds=random.choice([0, 0.1]))
        if (best := brute_force(problem)) < np.inf:
            ratios.append(floor / best)
    assert max(ratios) <= 1
    assert np.median(ratios) > 0.7  # a floor of zero would be valid too


@pytest.mark.parametrize("dimensions", [2, 3])
def test_variance_bounds_hold_on_larger_sets_of_observations(dimensions):
    random = np.random.default_rng(dimensions)
    for _ in range(20):
        model, times = random_model(random), np.arange(3.0)
        points = random.uniform(0, 1, (60, dimensions)) * [12, 8, 0.5][:dimensions]
        bound = VarianceBound(
            model, Support(PointSet(points), PointSet(times[:, None]), (0, 0, 0), (30, 3, 60)), 0.05
        )
        for count in 5, 60, 180:
            site, time = np.divmod(random.choice(180, count, replace=False), 3)
            least = bound(*np.array([[len(set(site))], [len(set(time))], [count]]))
            assert least[0] * effective_size(model, points[site], times[time]) <= 1 + 1e-9


@pytest.mark.parametrize(
    "model, reach", [("exponential", 3), ("exponential", 60), ("spherical", 9)]
)
def test_the_fft_ceiling_is_just_above_the_dense_one_and_the_box_bound_above_both(model, reach):
    factor, points = Factor(model, reach, angle=25, ratio=0.6), Sites.lattice(48, 36).xy
    points = points[np.hypot(*(points - 20).T) > 6]
    truth = 1 / effective_size(Correlation(factor), points, np.zeros(len(points)))
    axis = Axis(factor, PointSet(points), Allowance(60))
    assert 0.998 * truth < axis.split(0)[0].variance <= truth
    assert "_lags" not in vars(axis)
    assert 0.3 * truth < scales.box_variance(factor, 0, axis.box) < truth


def test_independent_observations_meet_the_floor():
    model = Correlation(Factor("spherical", 0.5), Factor("spherical", 0.5))
    problem = builders.problem(model=model, budget=20)
    assert aeer_floor(problem) == pytest.approx(
        problem.weighted_scenarios[0].aeer((10, 10), 20), rel=1e-6
    )
    assert aeer_floor(replace(problem, budget=40)) < aeer_floor(problem)


def test_the_floor_of_the_papers_problem_is_within_five_percent(shared):
    problem = load_problem(shared / "suite/paper-free.toml")
    best = read_design(problem, shared / "suite/best/paper-free.csv")
    assert 0.95 < aeer_floor(problem, best, 10) / evaluate(problem, best).aeer < 1
