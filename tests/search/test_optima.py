import itertools
from dataclasses import replace

import mpmath
import numpy as np
import pytest

from designopt import (
    Correlation,
    Evaluator,
    Factor,
    Prices,
    Problem,
    Sample,
    Scenario,
    Sites,
    Times,
    evaluate,
    solve,
)
from designopt.search.tuning import TUNING
from tests.core import variants
from tests.search.cases import FAR, KINDS, NEAR


def tiny(seed):
    random = np.random.default_rng(seed)
    site, occasion = random.choice([0, 1.5], 2)
    return Problem(
        Sites(random.uniform(0, 6, (4, 2))),
        (Sample(NEAR), Sample(FAR)),
        delta=random.uniform(1, 2.5),
        prior=random.choice([0.5, 0.65]),
        budget=3 * site + 2 * occasion + random.uniform(4, 8),
        layout=("free", "panel")[seed % 2],
        times=Times([0, 1, 3.5]),
        prices=Prices(1, site, occasion),
        criterion="aeer",
        classify=("elsewhere", "here")[seed // 2 % 2],
    )


def least_aeer(problem):
    """Try every pair of sets of observations."""
    cells = list(itertools.product(range(len(problem.sites)), range(len(problem.times))))
    tables = []
    for sample, cases in zip(problem.samples, problem.cases, strict=True):
        table = []
        for n in range(2, 10):  # three sites at most, since the other sample needs one
            for chosen in itertools.combinations(cells, n):
                sites, times = map(list, zip(*chosen, strict=True))
                whole = len(set(sites)) * len(set(times)) == n
                if len(set(sites)) < 4 and (whole or problem.layout == "free"):
                    model, at = (
                        sample.correlation,
                        (problem.sites.xy[sites], problem.times.values[times]),
                    )
                    matrix = model.matrix(*at)
                    if problem.here:
                        k, m = cases.pull(model, *at), cases.mean(model)
                        matrix = (matrix - k - k[:, None] + m) / (1 - m)
                    bits = (sum(1 << i for i in set(each)) for each in (sites, times))
                    table.append((np.linalg.inv(matrix).sum(), n, *bits))
        tables.append(np.array(table).T)
    (c1, n1, *one), (c2, n2, *two) = tables[0][:, :, None], tables[1][:, None]
    (sites1, times1), (sites2, times2) = np.uint8(one), np.uint8(two)
    cost = n1 + n2 + problem.prices.site * np.bitwise_count(sites1 | sites2)
    cost += problem.prices.occasion * np.bitwise_count(times1 | times2)
    feasible = (cost <= problem.budget) & (sites1 & sites2 == 0)
    w1, w2, w0 = problem.weighted_scenarios[0].aeer_weights
    return (w1 / c1 + w2 / c2 + w0 / (n1 + n2 - 2))[feasible].min()


@pytest.mark.parametrize("seed", range(12))
def test_the_brute_force_optimum_of_a_tiny_problem_is_found(seed, little_work):
    problem = tiny(seed)
    little_work(0.2 if problem.layout == "panel" else 0.06)
    result = solve(problem, jobs=2)
    assert result.aeer == pytest.approx(least_aeer(problem), rel=1e-9)


def test_equal_gaps_are_found_on_a_line(little_work):
    little_work(0.05)
    sample = Sample(Correlation(Factor("exponential", 10)), n_observations=5)
    rows = [replace(sample, site_rules={"box": np.arange(82) % 2 == row}) for row in (0, 1)]
    result = solve(Problem(Sites.lattice(41, 2), tuple(rows), 2.0))
    assert result.ess == pytest.approx([1 + 4 * np.tanh(0.5)] * 2)


@pytest.mark.parametrize("method", ["greedy", "auto"])
def test_an_ill_conditioned_search_reports_information_that_is_really_there(method, little_work):
    little_work(0.15)
    sample = Sample(Correlation(Factor("gaussian", 9), nugget=0))
    result = solve(Problem(Sites.lattice(15, 15), (sample, sample), 2.0, budget=50), method=method)
    assert result.broken == []
    for index, reported in enumerate(result.ess):
        xy = result.design.xy[result.design.sample == index]
        squares = ((xy[:, None] - xy) ** 2).sum(axis=2)
        with mpmath.workdps(60):
            inverse = mpmath.matrix(squares.tolist()).apply(lambda h: mpmath.exp(-h / 81)) ** -1
            size, trace = float(sum(inverse)), float(sum(inverse[i, i] for i in range(len(xy))))
        assert reported == pytest.approx(size, rel=1e-8)
        assert 1e5 < trace <= 1.001e8


def test_the_robust_design_is_no_worse_on_average_than_any_single_scenarios(little_work):
    little_work(0.15)
    factors = [
        Factor("exponential", 1),
        Factor("exponential", 12),
        Factor("spherical", 4),
        Factor("exponential", 8, angle=30, ratio=0.2),
        Factor("gaussian", 5),
    ]
    scenarios = tuple(
        Scenario(1 + i / 3, 0.5, (Correlation(factor, nugget=0.1), Correlation(factors[i - 1])))
        for i, factor in enumerate(factors)
    )
    problem = Problem(Sites.lattice(9, 9), (Sample(NEAR),) * 2, 1.0, budget=14, scenarios=scenarios)
    robust = solve(problem).aeer
    little_work(0.03)
    for scenario in scenarios:
        single = solve(replace(problem, scenarios=(scenario,))).design
        assert robust <= evaluate(problem, single).aeer


@pytest.mark.parametrize("kind", ["plain", "charged", "existing", "scenarios"])
def test_no_single_swap_betters_a_greedy_design(kind, little_work, monkeypatch):
    little_work(0.5)
    monkeypatch.setattr(TUNING, "table_size", 0)  # so that the candidates take several tables
    monkeypatch.setattr(TUNING, "patience", 0)  # and drawn moves do none of the work
    problem = replace(KINDS[kind], criterion="aeer")
    result = solve(problem, method="greedy", jobs=1)
    evaluator = Evaluator(problem, result.design)
    candidates = itertools.product(range(2), range(len(problem.sites)), range(len(problem.times)))
    for old, new in itertools.product(evaluator.observations, candidates):
        if evaluator.score([old], [new]) < result.aeer * (1 - 1e-9):
            rows = [row for row in evaluator.observations if row != old] + [new]
            assert evaluate(problem, variants.design(problem, rows)).broken


def test_the_best_known_design_of_the_papers_smooth_model_is_reached(little_work):
    # Annealing alone ends 0.1 to 0.5% above it: a corner's cluster pays only when it is whole.
    little_work(0.8)
    samples = tuple(
        Sample(Correlation(Factor("gaussian", a**-0.5), Factor("gaussian", b**-0.5), nugget=0.01))
        for a, b in [(0.3, 0.4), (0.1, 0.2)]
    )
    problem = Problem(Sites.lattice(15, 15), samples, 2.0, budget=57, times=Times([0, 1, 2]))
    assert solve(problem, jobs=2).aeer == pytest.approx(0.00296303, rel=5e-4)
