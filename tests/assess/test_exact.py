import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

from designopt import Scenario
from designopt.assess.errors.exact import bayes_error, expected_error
from tests.assess.builders import MODEL


@pytest.mark.parametrize(
    "delta, prior, c1, c2, n, exact, bayes, aeer",
    [
        (1.5, 0.5, 24, 33, 57, 0.228637166, 0.226627352, 0.00203182216),
        (0.5, 0.5, 2, 2, 10, 0.466123259, 0.401293674, 0.0120833787),
        (3, 0.5, 2, 10, 57, 0.0809781953, 0.0668072013, 0.0145707295),
        (1.5, 0.7, 2, 3, 57, 0.234875481, 0.193962820, 0.0353718389),
        (1, 0.9, 5, 5, 10, 0.125090258, 0.0986636939, 0.0152988166),
        (2, 0.8, 500, 200, 1000, 0.112258118, 0.112066522, 0.000191356142),
    ],
)
def test_reference_values(delta, prior, c1, c2, n, exact, bayes, aeer):
    assert expected_error(delta, prior, c1, c2, n) == pytest.approx(exact, abs=1e-9)
    assert bayes_error(delta, prior) == pytest.approx(bayes, abs=1e-9)
    assert Scenario(delta, prior, (MODEL, MODEL)).aeer((c1, c2), n) == pytest.approx(aeer, rel=1e-8)


def by_quadrature(delta, prior, c1, c2, n):
    """The defining double integral, over the estimated difference and the log of the variance."""
    g, sd = special.logit(prior), np.sqrt(1 / c1 + 1 / c2)
    b, r = (c2 - c1) / (2 * (c1 + c2)), np.sqrt(1 + 1 / (c1 + c2))
    law = stats.chi2(n - 2, scale=1 / n)
    s = np.geomspace(law.ppf(1e-13), law.isf(1e-13), 1500)
    mass = law.pdf(s) * s

    def error(d):
        t, side = b * (d - delta) - g * s / d, np.sign(d)
        first, second = special.ndtr([side * (t - delta / 2) / r, -side * (t + delta / 2) / r])
        density = np.exp(-(((d - delta) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        return density * mass @ (prior * first + (1 - prior) * second) / mass.sum()

    low, high = delta - 9 * sd, delta + 9 * sd
    breaks = [d for d in (-0.01, 0, 0.01) if low < d < high]
    return integrate.quad(error, low, high, points=breaks, epsabs=1e-11, epsrel=0, limit=300)[0]


def test_extreme_cases_match_direct_quadrature():
    sizes = (1, 1.2, 3), (1.5, 40, 50_000), (9000, 3000, 12_000), (30, 2, 60)
    for delta, prior, size in itertools.product((0.05, 1, 6), (0.001, 0.501, 0.9), sizes):
        wanted = by_quadrature(delta, prior, *size)
        assert expected_error(delta, prior, *size) == pytest.approx(wanted, abs=1e-9)
