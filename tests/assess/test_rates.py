"""Error rates where there is no formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from designopt import Correlation, Scenario, evaluate
from designopt.assess.errors import exact
from designopt.assess.errors.rates import Effort, bayes_error
from designopt.assess.errors.scatter import Wishart
from designopt.model.discriminant.classes import Classes, as_rows
from tests.assess.builders import MODEL, spread_design, strips

INDEPENDENT = Correlation(MODEL.space, MODEL.time, nugget=1)


@pytest.mark.parametrize(("count", "scale"), [(3, 1), (3, 8), (12, 2)])
def test_the_bayes_error_of_equidistant_classes_is_within_its_precision_however_small(count, scale):
    s, step = np.linspace(-12, 12, 4001, retstep=True)
    known = norm.pdf(s) @ -np.expm1((count - 1) * norm.logcdf(s + scale)) * step
    classes = Classes(as_rows(scale * np.eye(count)), as_rows(np.eye(count)), (1 / count,) * count)
    found = bayes_error(classes, Effort())
    assert abs(found.value - known) < 4 * found.standard_error < 0.01 * known


def test_a_class_too_far_to_matter_leaves_the_exact_errors_of_the_other_two():
    problem = strips([0, 1.5, 300], classify="elsewhere", priors=(1, 1, 2))
    figures = evaluate(problem, spread_design(problem, 5))
    known = exact.expected_error(1.5, 0.5, *figures.ess[:2], 10) / 2
    assert abs(figures.expected_error - known) < 4 * figures.expected_error_se < 0.003
    first, *others = figures.confused_pairs
    assert first == (0, 1, pytest.approx(figures.expected_error))
    assert [pair.error for pair in others] == pytest.approx([0, 0], abs=1e-12)
    by_class = exact.class_errors(1.5, 0.5, *figures.ess[:2], 8, 10)
    assert figures.class_errors == pytest.approx([*by_class, 0], abs=0.005)


def test_the_expected_regret_approaches_aeer():
    problem = strips(model=INDEPENDENT, classify="elsewhere")
    plan = spread_design(problem, 72)
    figures = evaluate(problem, plan.take(np.tile(np.arange(len(plan)), 3)))
    assert figures.expected_error - figures.bayes_error == pytest.approx(figures.aeer, rel=0.08)
    assert sum(figures.aeer_parts) == pytest.approx(figures.aeer)


def test_scenarios_may_change_the_classes():
    cases = Scenario(weight=3), Scenario(priors=(1, 1, 8), covariance=4 * np.eye(2))
    problem = strips(scenarios=cases)
    plan = spread_design(problem, 6)
    both = evaluate(problem, plan)
    one, two = (evaluate(replace(problem, scenarios=(case,)), plan) for case in cases)
    assert both.aeer == pytest.approx(0.75 * one.aeer + 0.25 * two.aeer)
    mean = 0.75 * one.expected_error + 0.25 * two.expected_error
    assert abs(both.expected_error - mean) < 4 * both.expected_error_se
    assert sum(pair.error for pair in both.confused_pairs) == pytest.approx(both.expected_error)


def test_fewer_observations_than_features_are_still_scored():
    problem = strips(np.eye(3, 9), classify="elsewhere")
    figures = evaluate(problem, spread_design(problem, 2))
    assert figures.bayes_error < figures.expected_error < 2 / 3


@pytest.mark.parametrize("freedom", [0.6, 2, 2.5, 40])
def test_scatter_matrices_have_their_mean_and_variance_at_any_freedom(freedom):
    root = np.tril(np.arange(1.0, 17).reshape(4, 4))
    drawn = Wishart(3, freedom).draw(40_000, root, np.random.default_rng(0))
    assert drawn.mean(axis=0) == pytest.approx(3 * root @ root.T, rel=0.06)
    assert drawn[:, 0, 0].var() == pytest.approx(2 * 9 / freedom, rel=0.1)
