from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import block_diag

from designopt import Classifier, DesignoptError, train
from designopt.assess.errors.exact import bayes_error
from tests.assess.builders import MODEL, ROWS, design, problem

VALUES = np.array([3.0, 2.5, 4.0, 1.0, 0.2])


def test_estimates_are_those_of_generalised_least_squares():
    plan = design(*ROWS)
    parts = [plan.take(plan.sample == index) for index in range(2)]
    inverse = np.linalg.inv(block_diag(*(MODEL.matrix(part.xy, part.time) for part in parts)))
    x = np.eye(2)[plan.sample]
    means = np.linalg.solve(x.T @ inverse @ x, x.T @ inverse @ VALUES)
    squares = (VALUES - x @ means) @ inverse @ (VALUES - x @ means)
    rule = train(problem(), plan, VALUES)
    assert (*rule.means, rule.variance) == pytest.approx((*means, squares / 5))
    assert train(problem(), plan, VALUES, unbiased=True).variance == pytest.approx(squares / 3)


def test_existing_values_count_and_missing_ones_do_not():
    rest = design(*ROWS[1:], (1, 2, 2, 2))
    rule = train(problem(existing=design(ROWS[0])), rest, [*VALUES[1:], np.nan], VALUES[:1])
    assert rule.means == pytest.approx(train(problem(), design(*ROWS), VALUES).means)


def test_with_no_nugget_repeats_are_averaged():
    smooth = problem(model=replace(MODEL, nugget=0))
    rule = train(smooth, design(*ROWS, ROWS[0]), [VALUES[0] - 1, *VALUES[1:], VALUES[0] + 1])
    once = train(smooth, design(*ROWS), VALUES)
    assert (*rule.means, rule.variance) == pytest.approx((*once.means, once.variance))


def test_the_actual_error_is_the_rate_of_wrong_classifications():
    rule, noise = Classifier((11, 14), 5, 0.7), np.random.default_rng(0).normal(0, 2, 200_000)
    wrong = np.mean(rule.classify(10 + noise) != 1), np.mean(rule.classify(13 + noise) != 2)
    assert rule.actual_error((10, 13), 2) == pytest.approx(np.dot([0.7, 0.3], wrong), abs=0.003)
    knowing = Classifier((10, 13), 4, 0.7)
    assert knowing.actual_error((10, 13), 2) == pytest.approx(bayes_error(1.5, 0.7))


@pytest.mark.parametrize(
    "values, message",
    [([1, 2], "needs 5"), ([1, 2, 3, np.nan, np.nan], "T2 has no"), ([1, 1, 1, 2, 2], "vary")],
)
def test_bad_values_are_refused(values, message):
    with pytest.raises(DesignoptError, match=message):
        train(problem(), design(*ROWS), values)
