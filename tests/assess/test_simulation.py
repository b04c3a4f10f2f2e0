import numpy as np
import pytest

from designopt import Correlation, Design, DesignoptError, Factor, Scenario, simulate
from tests.assess.builders import MODEL, ROWS, design, problem

LASTING = Correlation(Factor("gaussian", 4), MODEL.time, 0.05, 0.2)
CASES = Scenario(1, 0.9, (MODEL, LASTING), 3), Scenario(2, 0.4, (LASTING, MODEL))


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


def test_the_interval_covers_at_its_stated_rate():
    runs = [simulate(problem(), design(*ROWS), draws=400, seed=seed) for seed in range(200)]
    exact = runs[0].evaluation.expected_error
    assert 0.9 < np.mean([run.interval[0] < exact < run.interval[1] for run in runs]) < 0.99


@pytest.mark.parametrize("draws", [1, 10**9])
def test_senseless_draws_are_refused(draws):
    with pytest.raises(DesignoptError, match="draws"):
        simulate(problem(), design(*ROWS), draws=draws)
