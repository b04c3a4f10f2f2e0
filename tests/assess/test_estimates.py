import numpy as np
import pytest

from designopt.assess.estimates import draw_together, estimate, linear_rule, shrink, summarise


def summaries(samples):
    return [summarise(own, np.full(len(own), 1 / len(own))) for own in samples]


def draw(classes, count, features, campaigns, seed=0):
    """Classes whose features correlate by 0.9: their means, a root and (classes, n, ...) values."""
    random = np.random.default_rng(seed)
    root = np.linalg.cholesky(0.9 + 0.1 * np.eye(features))
    means = random.normal(size=(classes, features)) * 0.6
    noise = random.normal(size=(classes, count, campaigns, features)) @ root.T
    return means, root, means[:, None, None] + noise


@pytest.mark.parametrize("here", [True, False])
def test_a_batch_is_its_campaigns_one_by_one_in_any_units(here):
    values, priors = draw(3, 6, 4, 5)[2], [0.5, 0.3, 0.2]
    cases, units = values[0, :, 0], np.array([1e-3, 1, 50, 1e4])
    batch = linear_rule(*estimate(summaries(values), priors, here=here), priors).scores(cases)
    one = linear_rule(
        *estimate(summaries(values[:, :, 2] * units + 1e3), priors, here=here), priors
    )
    assert np.diff(one.scores(cases * units + 1e3)) == pytest.approx(np.diff(batch[2]), abs=1e-5)


def test_here_the_classes_variances_count_by_their_priors():
    samples = np.array([[0.0], [2]]), np.array([[0.0], [3], [6]]), np.array([[9.0]])
    assert estimate(summaries(samples), [0.6, 0.2, 0.2], here=True)[1] == 0.75 * 2 + 0.25 * 9


def test_with_much_data_nothing_is_shrunk():
    means, root, values = draw(3, 20_000, 3, 1)
    centres, covariance = estimate(summaries(values), [0.5, 0.3, 0.2], here=True)
    assert centres[0] == pytest.approx(means, abs=0.03)
    assert covariance[0] == pytest.approx(root @ root.T, abs=0.03)


@pytest.mark.parametrize("here", [True, False])
@pytest.mark.parametrize("classes, count, features", [(2, 2, 50), (4, 3, 20)])
def test_more_features_than_degrees_of_freedom_leave_a_sound_covariance(
    here, classes, count, features
):
    values = draw(classes, count, features, 30)[2]
    covariance = estimate(summaries(values), np.ones(classes), here=here)[1]
    spread = np.sqrt(np.einsum("cii->ci", covariance))
    assert np.linalg.eigvalsh(covariance / spread[:, None] / spread[..., None]).min() > 0.01


@pytest.mark.parametrize("classes, count, features, most", [(16, 5, 8, 1.02), (4, 5, 12, 0.9)])
def test_shrinking_costs_little_where_it_is_not_needed_and_helps_where_it_is(
    classes, count, features, most
):
    means, root, values = draw(classes, count, features, 40)
    truth, priors = np.arange(1600) % classes, np.full(classes, 1 / classes)
    cases = means[truth] + np.random.default_rng(1).normal(size=(1600, features)) @ root.T
    rules = (
        linear_rule(*estimate(summaries(values), priors, here=h), priors) for h in (True, False)
    )
    ours, usual = (np.mean(rule.scores(cases).argmax(axis=-1) != truth) for rule in rules)
    assert ours < most * usual


def test_unrelated_features_do_not_wash_out_a_close_pairs_contrast():
    values = np.random.default_rng(0).normal(size=(4, 20, 50, 8))
    values[..., 1] = values[..., 0] + 0.1 * values[..., 1]
    covariance, contrast = (
        estimate(summaries(values), np.ones(4), here=True)[1],
        np.eye(8)[0] - np.eye(8)[1],
    )
    assert 0.01 < np.median(contrast @ covariance @ contrast) < 0.02


def test_shrinking_keeps_any_covariance_positive_definite():
    random = np.random.default_rng(0)
    for freedom in 1, 3, 6, 40:
        mixing = random.normal(size=(200, 12, 12)) ** 5  # some features all but repeat others
        residuals = random.normal(size=(200, freedom, 12)) @ mixing
        residuals /= np.linalg.norm(residuals, axis=1, keepdims=True)
        shrunk = shrink(residuals.transpose(0, 2, 1) @ residuals, freedom)
        assert np.linalg.eigvalsh(shrunk).min() > 0.99 / freedom**2


def test_a_rare_class_that_stands_apart_keeps_its_place():
    means = np.array([[0, 0], [2, 0], [1, 6.0]])
    drawn = draw_together(means, np.eye(2), [30, 30, 3], [0.6, 0.399, 0.001])
    assert 5.7 < drawn[2, 1] < 6
