from dataclasses import replace

import pytest

from designopt import Correlation, Factor, Problem, Sample, Sites, load_problem, solve
from designopt.assess.errors.exact import bayes_error, expected_error
from designopt.search.solve import METHODS
from tests.search.cases import CHARGED

INDEPENDENT = Sample(Correlation(Factor("spherical", 0.5)))
# T2's weight in AEER all but vanishes, since the log odds are near delta^2 / 2.
STARVING = Problem(Sites.lattice(20, 20), (INDEPENDENT, INDEPENDENT), 1.0, 0.622, budget=200)


@pytest.fixture(scope="module")
def least_regret():
    errors = (expected_error(1, 0.622, n, 200 - n, 200) for n in range(2, 199))
    return min(errors) - bayes_error(1, 0.622)


def regret(result):
    return result.expected_error - result.bayes_error


@pytest.mark.parametrize("method", METHODS)
def test_the_guard_keeps_a_sample_from_starving_and_says_so(method, least_regret, little_work):
    little_work(0.3)
    result = solve(STARVING, method=method)
    assert regret(result) <= 1.1 * least_regret
    assert result.split_by_exact_error
    assert "exact error set the split" in result.notes[0]


def test_the_literal_criterion_is_left_to_starve_it(little_work):
    little_work(0.2)
    result = solve(replace(STARVING, criterion="aeer"))
    assert (result.n, result.notes) == ((198, 2), ())


def test_the_exact_criterion_finds_the_best_split(least_regret, little_work):
    little_work(0.3)
    assert regret(solve(replace(STARVING, criterion="exact"))) <= 1.001 * least_regret


def test_the_guard_rests_where_aeer_is_right(little_work):
    little_work(0.05)
    assert not solve(CHARGED).split_by_exact_error


def test_a_storage_gives_back_the_guarded_design_not_the_one_of_least_aeer(little_work, tmp_path):
    little_work(0.3)
    found = solve(STARVING, storage=tmp_path / "journal")
    assert solve(STARVING, storage=tmp_path / "journal", time_limit=0).n == found.n


@pytest.mark.parametrize("criterion", [None, "exact"])
def test_the_rare_class_stays_spread_though_packing_it_lowers_the_exact_error(
    shared, criterion, little_work
):
    little_work(0.3)
    meuse = load_problem(shared / "suite/meuse.toml")
    result = solve(replace(meuse, delta=1.5, prior=0.95, criterion=criterion))
    counts = (replace(s, n_observations=n) for s, n in zip(meuse.samples, result.n, strict=True))
    assert result.ess[1] >= 0.99 * solve(replace(meuse, samples=tuple(counts))).ess[1]
