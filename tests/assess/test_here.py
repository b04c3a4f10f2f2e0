"""The figures for cases on the sampled ground."""

import json
from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Design, DesignoptError, Factor, Times, evaluate, simulate
from tests.assess.builders import LASTING, MODEL, design, spread_design, strips

BARE = Correlation(MODEL.space, MODEL.time)


def census(problem):
    sample, site, time = np.nonzero(problem.open_sites[:, :, None] & problem.open_times[:, None])
    return Design(sample, problem.sites.xy[site], problem.times.values[time])


@pytest.mark.parametrize("model", [MODEL, LASTING])
def test_sizes_are_those_of_block_kriging_with_replicates_and_existing_data_off_the_cases(model):
    problem = strips(model=model, existing=design((0, -3.5, 9, -1), (0, 0.5, 0.5, 1.5)))
    plan = spread_design(problem, 5)
    figures = evaluate(problem, plan.take(np.r_[0, : len(plan)]))
    seen, cases = figures.training[0][:2], census(problem).take(census(problem).sample == 0)
    pull = model.between(*seen, cases.xy, cases.time).mean(axis=1)
    mean = model.between(cases.xy, cases.time, cases.xy, cases.time).mean()
    contrast = (model.matrix(*seen) - pull - pull[:, None] + mean) / (1 - mean)
    solved = np.linalg.solve(contrast, np.ones(8))
    assert figures.ess[0] == pytest.approx(solved.sum(), rel=1e-10)
    assert figures.weights[:6] == pytest.approx(solved[2:] / solved.sum())
    assert figures.plain.ess[0] == pytest.approx(1 / contrast.mean(), rel=1e-10)
    assert figures.plain.weights[:6] == pytest.approx(1 / 8)


@pytest.mark.parametrize("means", [[0, 1.5], [0, 1.5, 4]])
@pytest.mark.parametrize("reach", [0.01, 3, 3000])
def test_a_census_with_no_nugget_leaves_nothing_to_estimate(means, reach):
    problem = strips(means, replace(BARE, space=Factor("exponential", reach)))
    figures = evaluate(problem, census(problem))
    assert figures.ess == (1e12,) * len(means)
    assert figures.weights == pytest.approx(1 / figures.n[0])
    assert figures.expected_error == pytest.approx(figures.bayes_error, abs=5e-4)
    json.dumps(figures.as_dict(), allow_nan=False)


def test_a_census_with_a_nugget_is_left_with_the_nugget():
    problem = strips(model=Correlation(MODEL.space, MODEL.time, nugget=1))
    assert evaluate(problem, census(problem)).ess == pytest.approx([72] * 3)


@pytest.mark.parametrize("model", [MODEL, BARE])
def test_a_class_of_two_cells_gives_sane_figures(model):
    problem = strips(model=model, times=Times())
    small = replace(problem.samples[2], region=np.arange(54) > 51, prior=None)
    others = (replace(own, prior=None) for own in problem.samples[:2])
    problem = replace(problem, samples=(*others, small))
    outcome = simulate(problem, spread_design(problem, 8), draws=300)
    figures = outcome.evaluation
    assert figures.n[2] == 2 < figures.ess[2]
    assert figures.bayes_error < figures.expected_error < 0.5
    assert outcome.mean_error == pytest.approx(figures.expected_error, abs=0.05)


@pytest.mark.parametrize("means", [[0, 1.5], [[0, 0], [2, 1]]])
def test_one_lone_observation_and_two_all_but_equal_ones_are_scored(means):
    problem = strips(means, BARE)
    figures = evaluate(problem, design((0, 0, 0, 0), (1, 4, 0, 0), (1, 4, 1e-4, 0)))
    assert figures.bayes_error < figures.expected_error < 0.6


def test_cases_with_no_spread_are_refused():
    problem = strips(model=Correlation(MODEL.space, date_effect=1), times=Times())
    with pytest.raises(DesignoptError, match="T1's cases are all alike"):
        evaluate(problem, spread_design(problem, 2)).as_dict()


def test_only_the_papers_setting_is_called_exact():
    settings = strips([0, 1], classify="elsewhere"), strips(classify="elsewhere"), strips([0, 1])
    figures = [evaluate(problem, spread_design(problem, 3)) for problem in settings]
    assert [own.expected_error_kind for own in figures] == ["exact", "simulated", "approximate"]
    assert [own.expected_error_se > 0 for own in figures] == [False, True, False]
    assert ["is for mapping" in own.purpose for own in figures] == [False, False, True]
