"""The Bayes error, and the plug-in rule's expected error with no asymptotics.

The rule errs on a class when `X Y - g S > 0`, where X (the estimated difference of the means)
and Y (the new point's offset from their midpoint) are jointly normal and S is the chi-square
variance estimate. That quadratic form has a closed moment generating function, so the chance is
one integral along a line in the complex plane.
"""

import math

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats
from designopt.model.discriminant.classes import log_odds

_SADDLES = 1 / (1 + np.exp(-np.linspace(-20, 8, 113)))  # as shares of the way to a singularity
_STEP = 1 / 8
_NODES = np.arange(0, 36, _STEP)


def normal_cdf(z: float) -> float:
    return math.erfc(-z / math.sqrt(2)) / 2


def bayes_error(delta: float, prior: float) -> float:
    """The error of the rule that knows both means and the variance."""
    shift = log_odds(prior) / delta
    return prior * normal_cdf(-delta / 2 - shift) + (1 - prior) * normal_cdf(-delta / 2 + shift)


def actual_errors(
    means: Floats, variances: Floats | float, prior: float, truth: tuple[float, float]
) -> Floats:
    """The error rates of many rules, from their (2, rules) means, in units of the true sigma."""
    difference = means[0] - means[1]
    threshold = means.mean(axis=0) - log_odds(prior) * variances / difference
    side, cdf = np.sign(difference), np.vectorize(normal_cdf)
    first, second = cdf(side * (threshold - truth[0])), cdf(side * (truth[1] - threshold))
    return prior * first + (1 - prior) * second


def swap_chance(delta: float, c1: float, c2: float) -> float:
    """The chance that the estimated means come out in the wrong order."""
    return normal_cdf(-delta / math.sqrt(1 / c1 + 1 / c2))


def expected_error(delta: float, prior: float, c1: float, c2: float, n: float) -> float:
    """The mean error of the rule trained on `n` observations of effective sizes `c1` and `c2`.

    >>> round(expected_error(1.5, 0.7, 2, 3, 57), 9)
    0.234875481
    """
    first, second = class_errors(delta, prior, c1, c2, n - 2, n)
    return max(prior * first + (1 - prior) * second, bayes_error(delta, prior))


def class_errors(
    delta: float, prior: float, c1: float, c2: float, freedom: float, divisor: float
) -> tuple[float, float]:
    """Each class's chance of an error, where S is a chi-square of `freedom` over `divisor`."""
    g = log_odds(prior)
    return (
        _class_error(delta, g, c1, c2, freedom, divisor),
        _class_error(delta, -g, c2, c1, freedom, divisor),
    )


def _class_error(
    delta: float, g: float, own: float, other: float, freedom: float, divisor: float
) -> float:
    """The chance of an error on the class with log odds `g` and effective size `own`."""
    var_x = 1 / own + 1 / other
    var_y = 1 + var_x / 4
    covariance = (1 / own - 1 / other) / 2
    spread = math.sqrt(var_x * var_y)
    up, down, chi = covariance + spread, covariance - spread, -2 * g / divisor
    linear, square = -(delta**2) / 2, delta**2 * (var_y + var_x / 4 + covariance) / 2

    def log_mgf(s: NDArray) -> NDArray:
        # The factors' phases are opposite and each under a right angle, so no branch is crossed.
        determinant = (1 - up * s) * (1 - down * s)
        value = s * (linear + square * s) / determinant - np.log(determinant) / 2
        return value - freedom / 2 * np.log(1 - chi * s) if g else value

    # Through the saddle point nothing cancels, so that even a tiny error keeps its digits.
    low, high = 1 / min(down, chi), 1 / max(up, chi)
    tried = np.concatenate([low * _SADDLES, high * _SADDLES])
    saddle = tried[np.argmin(log_mgf(tried) - np.log(np.abs(tried)))]
    width = min(abs(saddle), high - saddle, saddle - low) / 2

    def integrand(u: NDArray) -> NDArray:
        s = saddle + 1j * width * np.sinh(u)
        return np.exp(log_mgf(s)) / s * (width / math.pi * np.cosh(u))

    values = integrand(_NODES)
    peak = abs(values[0])
    end = _STEP * (1 + np.flatnonzero(np.abs(values) >= 1e-15 * peak)[-1])
    step, half_first = _STEP, values[0].real / 2
    coarse = 2 * step * (values[::2].real.sum() - half_first)
    fine = step * (values.real.sum() - half_first)
    while abs(fine - coarse) > 1e-11 * peak and step > 1e-4:  # many observations make it ripple
        midpoints = integrand(np.arange(step / 2, end, step)).real.sum()
        coarse, fine, step = fine, (fine + step * midpoints) / 2, step / 2
    return float(fine + (saddle < 0))
