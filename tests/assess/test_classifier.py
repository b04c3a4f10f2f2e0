from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag

from designopt import Classifier, DesignoptError, Factor, Scenario, evaluate, train
from designopt.assess.errors.exact import bayes_error
from tests.assess.builders import MODEL, ROWS, design, problem
from tests.mapping import ground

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


@pytest.mark.parametrize("classify", ["here", "elsewhere"])
def test_with_scenarios_the_means_take_the_exported_weights(classify):
    long = replace(MODEL, space=Factor("exponential", 30))
    scenarios = Scenario(weight=3, correlations=(long, long)), Scenario()
    unsure, plan = problem(scenarios=scenarios, classify=classify), design(*ROWS)
    means = np.bincount(plan.sample, evaluate(unsure, plan).weights * VALUES)
    assert train(unsure, plan, VALUES).means == pytest.approx(means)
    assert train(problem(classify=classify), plan, VALUES).means != pytest.approx(means)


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


def test_raw_values_go_to_predict_and_fitted_ones_to_classify(caplog):
    rule, cases = ground.model(), ground.measure(np.arange(3))
    assert rule.predict(cases[["ph", "zinc"]]).tolist() == list(ground.NAMES)
    row = cases[["ph", "zinc"]].assign(site="A1").iloc[0]
    assert (rule.predict(row).tolist(), rule.classify(row).tolist()) == (["wood"], [1])
    assert rule.predict(cases.to_numpy()).tolist() == list(ground.NAMES)
    assert rule.classify(ground.MEANS).tolist() == rule.classify(cases).tolist() == [1, 2, 3]
    assert not caplog.text
    rule.classify(cases.to_numpy())
    assert "predict takes raw values" in caplog.text


def test_probabilities_are_those_of_scikit_learns_discriminant():
    learner = pytest.importorskip("sklearn.discriminant_analysis").LinearDiscriminantAnalysis
    sample = np.arange(60) % 3
    cases, labels = ground.measure(sample).to_numpy(), np.array(ground.NAMES)[sample]
    theirs = learner("lsqr", priors=[0.2, 0.3, 0.5]).fit(cases, labels)
    ours = Classifier(theirs.means_[::-1], theirs.covariance_, [0.5, 0.3, 0.2], ground.NAMES)
    assert ours.classes_.tolist() == theirs.classes_.tolist()
    assert ours.predict_proba(cases) == pytest.approx(theirs.predict_proba(cases))


def test_one_feature_comes_in_any_shape():
    rule = Classifier((2, 0), 1, 0.5)
    assert rule.classify(3) == 1 and rule.classify([[3, -1], [0, 2]]).tolist() == [[1, 2], [2, 1]]
    assert rule.predict([3, -1]).tolist() == rule.predict([[3], [-1]]).tolist() == ["T1", "T2"]
    assert rule.predict(pd.DataFrame({"zinc": [3, -1]})).tolist() == ["T1", "T2"]
    assert rule.discriminant([3]) == pytest.approx([4])
    with pytest.raises(DesignoptError, match="needs 1 value"):
        rule.predict([[3, -1]])


def test_means_here_are_those_of_block_kriging():
    here = ground.problem()
    plan = ground.design(here)
    values = np.random.default_rng(0).normal(size=(12, 2))
    own, cases, model = plan.xy[:4], here.sites.xy[:60], here.samples[0].correlation
    pull = model.between(own, np.zeros(4), cases, np.zeros(60)).mean(axis=1)
    system = np.block([[model.matrix(own, np.zeros(4)), np.ones((4, 1))], [np.ones(4), 0]])
    weights = np.linalg.solve(system, [*pull, 1])[:4]
    assert train(here, plan, values).means[0] == pytest.approx(weights @ values[:4])


def test_a_feature_that_adds_nothing_is_named():
    far = ground.problem(classify="elsewhere")
    plan, values = ground.design(far), np.arange(12.0) ** 2
    with pytest.raises(DesignoptError, match="of ph do not vary"):
        train(far, plan, np.column_stack([values, plan.sample + 0.1]))
    with pytest.raises(DesignoptError, match="follow from the others"):
        train(far, plan, np.column_stack([values, 2 * values]))
