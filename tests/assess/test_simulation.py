from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Design, DesignoptError, Factor, Scenario, Target, simulate
from designopt.assess.simulation import campaigns
from tests.assess.builders import LASTING, MODEL, ROWS, design, problem, spread_design, strips

SMOOTH = Correlation(Factor("gaussian", 4), MODEL.time, 0.05, 0.2)
CASES = Scenario(1, 0.9, (MODEL, SMOOTH), 3), Scenario(2, 0.4, (LASTING, MODEL))


@pytest.mark.parametrize(
    "keys",
    [{}, {"prior": 0.85}, {"existing": design(ROWS[0], (1, 9, 9, -2))}, {"scenarios": CASES}],
)
def test_simulation_agrees_with_the_exact_error(keys):
    outcome = simulate(problem(**keys), design(*ROWS))
    formulas = outcome.evaluation
    assert abs(outcome.mean_error - formulas.expected_error) < 3 * outcome.standard_error < 0.002
    assert outcome.swap_rate == pytest.approx(formulas.swap_chance, abs=0.004)


def test_a_banded_design_is_simulated_whole():
    xy = np.random.default_rng(0).uniform(0, 1, (700, 2)) * [300, 3]
    plan = Design(np.arange(700) % 2, xy, np.zeros(700))
    outcome = simulate(problem(prior=0.7), plan, draws=3000)
    assert abs(outcome.mean_error - outcome.evaluation.expected_error) < 3 * outcome.standard_error


@pytest.mark.parametrize("means", [[[0, 0], [2, 1]], [[0, 0], [2, 0], [1, 1.5]]])
def test_more_classes_and_features_agree_with_their_expected_error(means):
    skewed = strips(means, LASTING, classify="elsewhere", covariance=[[1, 0.5], [0.5, 2]])
    outcome = simulate(skewed, spread_design(skewed, 6), draws=1000)
    formulas = outcome.evaluation
    assert abs(outcome.mean_error - formulas.expected_error) < 3 * outcome.standard_error < 0.01
    assert outcome.swap_rate == pytest.approx(formulas.swap_chance, abs=0.03)


def test_the_regret_of_the_papers_estimators_is_aeer_in_large_samples():
    large = strips(
        model=replace(MODEL, space=Factor("exponential", 0.4), time=Factor("exponential", 0.5)),
        classify="elsewhere",
    )
    outcome = simulate(large, spread_design(large, 70), draws=1000)
    assert outcome.regret == pytest.approx(outcome.evaluation.aeer, rel=0.08)


@pytest.mark.parametrize("means", [[0, 1.5], [[0, 0], [2, 0], [1, 1.5]]])
def test_whole_fields_bear_out_the_formulas_for_cases_here(means):
    here = strips(means, LASTING, priors=(1, 1, 1))
    outcome = simulate(here, spread_design(here, 12), draws=4000)
    formulas = outcome.evaluation
    assert outcome.regret == pytest.approx(formulas.expected_error - formulas.bayes_error, rel=0.2)
    assert outcome.mean_error == pytest.approx(formulas.expected_error, rel=0.02)


def test_fewer_cases_than_features_still_give_the_bayes_rule_its_error():
    target = Target(xy=[(0.5, 0.5), (4.5, 3.5)], times=[0])
    few = strips([[0] * 4, [1.3] * 4], replace(MODEL, nugget=0), (1, 1), target=target)
    outcome = simulate(few, spread_design(few, 20), draws=4000)
    known = outcome.mean_error - outcome.regret
    assert known == pytest.approx(outcome.evaluation.bayes_error, rel=0.15)


def test_scoring_some_of_the_cases_gives_the_figures_of_all(monkeypatch):
    here = strips()
    plan = spread_design(here, 12)
    whole = simulate(here, plan, draws=4000)
    monkeypatch.setattr(campaigns, "_MOST_SCORED", 24)
    monkeypatch.setattr(campaigns, "_ROUND_VALUES", 40_000)
    some = simulate(here, plan, draws=4000)
    assert abs(some.mean_error - whole.mean_error) < 4 * some.standard_error
    assert some.errors.std() > 1.2 * whole.spread
    assert some.spread == pytest.approx(whole.spread, rel=0.15)


def test_the_interval_covers_at_its_stated_rate():
    runs = [simulate(problem(), design(*ROWS), draws=400, seed=seed) for seed in range(200)]
    exact = runs[0].evaluation.expected_error
    assert 0.9 < np.mean([run.interval[0] < exact < run.interval[1] for run in runs]) < 0.99


@pytest.mark.parametrize("draws", [1, 10**9])
def test_senseless_draws_are_refused(draws):
    with pytest.raises(DesignoptError, match="draws"):
        simulate(problem(), design(*ROWS), draws=draws)
