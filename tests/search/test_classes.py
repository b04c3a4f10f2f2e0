"""What goes wrong only with many classes, or with few cases."""

import signal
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
    Sites,
    solve,
)

MODEL = Correlation(Factor("exponential", 4), nugget=0.1)


def strips(classes, width, features=2, **keys):
    """Each class on a strip of its own."""
    sites = Sites.lattice(classes * width, 30)
    means = np.random.default_rng(0).normal(size=(classes, features))
    zone = sites.xy[:, 0] // width
    samples = (Sample(MODEL, mean=mean, region=zone == at) for at, mean in enumerate(means))
    return Problem(sites, tuple(samples), classify="here", **keys)


@pytest.mark.parametrize("method", ["auto", "anneal", "greedy"])
def test_what_the_other_classes_cannot_spend_goes_to_the_one_that_can(method, little_work):
    little_work(0.05)
    problem = strips(6, 30, budget=500)
    few = (replace(sample, n_observations=3) for sample in problem.samples[1:])
    result = solve(replace(problem, samples=(problem.samples[0], *few)), method=method)
    assert result.n == (485, 3, 3, 3, 3, 3)


def test_greedy_growth_keeps_two_observations_for_a_dear_class_far_from_the_rest(little_work):
    little_work(0.1)
    problem = strips(3, 10, budget=60, prices=Prices(np.array([[1.0], [1.0], [9.0]])))
    far = replace(problem.samples[2], mean=(40, 40))
    result = solve(replace(problem, samples=(*problem.samples[:2], far)), method="greedy")
    assert (result.n[2], result.cost) == (2, 60)


def test_fifty_classes_each_get_a_sample(little_work):
    little_work(0.05)
    result = solve(strips(50, 2, budget=400))
    assert min(result.n) >= 2 and (result.cost, result.broken) == (400, [])


def test_a_budget_too_small_for_the_covariance_is_refused_before_any_search():
    with pytest.raises(DesignoptError, match="3 classes and 20 features needs at least 23"):
        solve(strips(3, 10, features=20, budget=22), time_limit=1e6)


def test_a_budget_too_small_for_two_observations_of_each_class_names_the_least():
    with pytest.raises(DesignoptError, match="two observations of each class, costs 14;"):
        solve(strips(7, 3, budget=13), time_limit=0)


def test_a_start_with_a_sample_that_the_problem_lacks_is_refused():
    with pytest.raises(DesignoptError, match="start has observations of T4"):
        solve(strips(3, 3, budget=9), start=Design([3], [(0, 0)], [0]))


@pytest.mark.parametrize("budget", [12, 100])
def test_a_census_is_taken_where_the_budget_buys_one(budget, little_work):
    little_work(0.02)
    sites, exact = Sites.lattice(4, 3), Correlation(Factor("exponential", 2))
    halves = (Sample(exact, region=(sites.xy[:, 0] < 2) == west) for west in (True, False))
    result = solve(Problem(sites, tuple(halves), 2.0, budget=budget, classify="here"))
    assert result.n == (6, 6)
    assert result.aeer_floor <= result.aeer < 1e-9


def test_solve_leaves_sigterm_to_its_caller():
    ours, seen = signal.getsignal(signal.SIGTERM), []
    problem = strips(3, 10, budget=30)
    solve(
        problem, time_limit=0.5, progress=lambda *_: seen.append(signal.getsignal(signal.SIGTERM))
    )
    assert set(seen) == {ours}
