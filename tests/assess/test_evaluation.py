import json
import subprocess
import sys

import numpy as np
import pytest

from designopt import Correlation, DesignoptError, Factor, Prices, Scenario, Times, evaluate
from designopt.files.designs import read_design
from designopt.files.problem.loading import load_problem
from tests.assess.builders import MODEL, ROWS, design, problem

BARE = Correlation(MODEL.space, MODEL.time)


SUITE = "paper-gaussian", "meuse", "stations", "meuse-metals", "campaign-here", "habitats"


@pytest.mark.parametrize("name", SUITE)
def test_the_referee_agrees(shared, name):
    files = shared / f"suite/{name}.toml", shared / f"suite/best/{name}.csv"
    verdict = json.loads(subprocess.check_output([sys.executable, shared / "referee.py", *files]))
    loaded = load_problem(files[0])
    figures = evaluate(loaded, read_design(loaded, files[1])).as_dict()
    for key, value in verdict.items():
        by_quadrature = key == "aeer" and len(loaded.samples) > 2
        assert figures[key] == pytest.approx(value, rel=1e-3 if by_quadrature else 1e-10)


def test_existing_observations_count_but_cost_nothing():
    whole = evaluate(problem(), design(*ROWS))
    rest = evaluate(problem(existing=design(ROWS[0])), design(*ROWS[1:]))
    assert (rest.aeer, rest.n, rest.cost) == (pytest.approx(whole.aeer), (3, 2), 4)
    assert rest.weights == pytest.approx(whole.weights[1:])
    assert whole.weights[:3].sum() == pytest.approx(1)


@pytest.mark.parametrize("model, count", [(MODEL, 4), (BARE, 3)])
def test_a_repeated_row_is_a_replicate_only_with_a_nugget(model, count):
    rounded = 0, 1e-9, 0, 0
    assert evaluate(problem(model=model), design(*ROWS, rounded)).n == (count, 2)


def test_without_a_time_model_a_second_visit_is_a_repeat():
    timeless = problem(model=Correlation(MODEL.space), times=Times())
    figures = evaluate(timeless, design(*ROWS, (0, 0, 0, 9)))
    assert figures.aeer == evaluate(timeless, design(*((*row[:3], 0) for row in ROWS))).aeer
    assert figures.broken


def test_scenarios_give_weighted_means():
    other = Correlation(Factor("spherical", 9), MODEL.time)
    cases = Scenario(1, 0.5, (MODEL, other), 3), Scenario(2, 0.7, (other, other), 1)
    both = evaluate(problem(scenarios=cases), design(*ROWS)).as_dict()
    one, two = (evaluate(problem(scenarios=(case,)), design(*ROWS)).as_dict() for case in cases)
    for key in "aeer", "ess", "bayes_error", "expected_error", "swap_chance":
        assert both[key] == pytest.approx(0.75 * np.array(one[key]) + 0.25 * np.array(two[key]))
        assert both["scenarios"][1][key] == pytest.approx(two[key])


def test_prices_vary_by_sample_site_and_time_and_reach_places_off_the_grid():
    by_site, by_time = np.arange(36.0), np.array([100, 200, 400, 800.0])
    prices = Prices(np.array([[1.0], [10.0]]), by_site, by_time, by_time / 100)
    costs = evaluate(problem(prices=prices), design(*ROWS[:4], (1, 5.2, 5.1, 2.1))).costs
    assert costs == {"observations": 23 + 9, "sites": 0 + 18 + 22 + 35, "occasions": 700}


@pytest.mark.parametrize(
    "rows, message",
    [
        (ROWS[:3], "T2 has no"),
        (ROWS[2:4], "at least 3"),
        ([*ROWS, (2, 1, 1, 0)], "samples end at T2"),
    ],
)
def test_too_few_observations_or_too_many_samples_are_refused(rows, message):
    with pytest.raises(DesignoptError, match=message):
        evaluate(problem(), design(*rows)).as_dict()


def test_single_precision_parameters_give_the_same_plain_figures():
    single, double = (
        evaluate(problem(delta=kind(1.5), prior=kind(0.25)), design(*ROWS)).as_dict()
        for kind in (np.float32, float)
    )
    assert json.dumps(single) == json.dumps(double)
