import itertools
from dataclasses import replace

import mpmath
import numpy as np
import pytest

from designopt import (
    Correlation,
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
from tests.search.cases import FAR, NEAR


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
    )


def least_aeer(problem):
    """Try every pair of sets of observations."""
    cells = list(itertools.product(range(len(problem.sites)), range(len(problem.times))))
    tables = []
    for sample in problem.samples:
        table = []
        for n in range(2, 10):  # three sites at most, since the other sample needs one
            for chosen in itertools.combinations(cells, n):
                sites, times = map(list, zip(*chosen, strict=True))
                whole = len(set(sites)) * len(set(times)) == n
                if len(set(sites)) < 4 and (whole or problem.layout == "free"):
                    matrix = sample.correlation.matrix(
                        problem.sites.xy[sites], problem.times.values[times]
                    )
                    bits = (sum(1 << i for i in set(each)) for each in (sites, times))
                    table.append((np.linalg.inv(matrix).sum(), n, *bits))
        tables.append(np.array(table).T)
    (c1, n1, *one), (c2, n2, *two) = tables[0][:, :, None], tables[1][:, None]
    (sites1, times1), (sites2, times2) = np.uint8(one), np.uint8(two)
    cost = n1 + n2 + problem.prices.site * np.bitwise_count(sites1 | sites2)
    cost += problem.prices.occasion * np.bitwise_count(times1 | times2)
    feasible = (cost <= problem.budget) & (sites1 & sites2 == 0)
    return problem.cases[0].aeer(c1, c2, n1 + n2)[feasible].min()


@pytest.mark.parametrize("seed", range(10))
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
