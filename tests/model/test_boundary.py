import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import norm

from designopt.model.discriminant.boundary import aeer_weights


def weights(means, priors):
    return aeer_weights(np.array(means, float).reshape(len(priors), -1), np.array(priors))


@pytest.mark.parametrize(
    ("means", "priors", "known"),
    [
        ([0, 1.5, 4], [0.5, 0.3, 0.2], [0.0436, 0.0238, 0.0105, 0.0220]),
        ([[0, 0, 0, 0], [2, 0, 0, 0]], [0.5, 0.5], [0.1210, 0.1210, 0.3630]),
        ([[0, 0], [2, 0], [1, 1.5]], [0.5, 0.3, 0.2], [0.0814, 0.0442, 0.0263, 0.1522]),
    ],
)
def test_known_weights(means, priors, known):
    assert weights(means, priors) == pytest.approx(known, abs=6e-5)


@pytest.mark.parametrize(("count", "features", "scale"), [(5, 5, 2), (12, 20, 1), (30, 50, 2.5)])
def test_equidistant_classes_match_a_single_integral(count, features, scale):
    # With the means on the axes, a face is where the two tied scores beat independent others.
    s, step = np.linspace(-9, 9, 4001, retstep=True)
    tie = scale / 2 + s / 2**0.5
    below, others = norm.cdf(tie), count - 2
    density = norm.pdf(s) * below**others * step
    squares = s**2 + others * (1 - tie * norm.pdf(tie) / below) + features - count
    mass, moment, delta = density.sum(), density @ squares, scale * 2**0.5
    each = norm.pdf(delta / 2) / (2 * delta * count) * (count - 1)
    known = [each * (delta**2 / 4 * mass + moment)] * count + [each * count / 2 * delta**2 * moment]
    found = weights(scale * np.eye(count, features), [1 / count] * count)
    assert found == pytest.approx(known, rel=3e-3)
    assert found.sum() == pytest.approx(sum(known), rel=4e-4)


def test_the_order_and_the_axes_do_not_matter():
    random = np.random.default_rng(0)
    means, priors = random.normal(size=(7, 4)), random.dirichlet([2] * 7)
    turn, order = np.linalg.qr(random.normal(size=(4, 4)))[0], random.permutation(7)
    first, second = weights(means, priors), weights(means[order] @ turn + 1e6, priors[order])
    assert second == pytest.approx(first[[*order, 7]], rel=1e-3)


@pytest.mark.parametrize(
    ("third", "prior"), [([1, 12], 0.3), ([1, 3], 1e-6), ([1, 0], 1e-3), ([1, 500], 0.3)]
)
def test_a_far_rare_or_hidden_class_keeps_a_weight_and_leaves_the_others_alone(third, prior):
    priors = [(1 - prior) / 2] * 2
    found = weights([[0, 0], [2, 0], third], [*priors, prior])
    assert 0 < found[2] < 1e-4
    assert found[[0, 1, 3]] == pytest.approx(weights([[0, 0], [2, 0]], priors), rel=1e-4)


def test_the_weights_load_none_of_scipys_statistics():
    code = """
import sys, numpy as np
from designopt.model.discriminant.boundary import aeer_weights
aeer_weights(np.eye(4), np.full(4, 0.25))
sys.exit("scipy.stats" in sys.modules)"""
    assert not subprocess.call([sys.executable, "-c", code])
