"""The plug-in linear rule of Šaltytė-Benth and Dučinskas, trained on correlated observations."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from designopt.assess.errors.exact import normal_cdf
from designopt.assess.linalg.information import factorise
from designopt.assess.linalg.roots import Root
from designopt.model.arrays import Floats, Ints
from designopt.model.classes import log_odds
from designopt.model.design import SAMPLES, Design
from designopt.model.errors import require
from designopt.model.problem import Problem


@dataclass(frozen=True)
class Classifier:
    """Class 1 wherever `(z - (mean1 + mean2)/2) (mean1 - mean2) / variance + g` is at least 0."""

    means: tuple[float, float]
    variance: float
    prior: float = 0.5

    def __post_init__(self) -> None:
        require(np.isfinite(self.means).all(), f"means must be numbers, not {self.means}")
        require(0 < self.variance < math.inf, f"variance must be above 0, not {self.variance}")
        require(0 < self.prior < 1, f"prior must lie between 0 and 1, not {self.prior}")

    def discriminant(self, values: ArrayLike) -> Floats:
        """The estimated log odds of class 1 at each value."""
        one, two = self.means
        slope = (one - two) / self.variance
        return (np.asarray(values, float) - (one + two) / 2) * slope + log_odds(self.prior)

    def classify(self, values: ArrayLike) -> Ints:
        """The class, 1 or 2, of each value."""
        require(np.isfinite(values).all(), "values to classify must be numbers; drop missing ones")
        return np.where(self.discriminant(values) >= 0, 1, 2)

    def actual_error(self, means: tuple[float, float], sigma: float) -> float:
        """This rule's error rate if the classes truly have these means and standard deviation."""
        require(0 < sigma < math.inf, f"sigma must be above 0, not {sigma}")
        if self.means[0] == self.means[1]:
            return min(self.prior, 1 - self.prior)
        estimates = np.array(self.means)[:, None] / sigma
        truth = means[0] / sigma, means[1] / sigma
        return float(actual_errors(estimates, self.variance / sigma**2, self.prior, truth)[0])


def train(
    problem: Problem,
    design: Design,
    values: ArrayLike,
    existing: ArrayLike = (),
    *,
    unbiased: bool = False,
) -> Classifier:
    """Estimate both means and the variance by maximum likelihood, from what a design collected.

    `values` has one value for each row of the design, and `existing` one for each existing
    observation; NaN marks one that was not made. The correlations and the prior are the problem's
    stated ones. `unbiased` divides the variance by N - 2 instead of N.
    """
    new, old = np.asarray(values, float), np.asarray(existing, float)
    for name, given, rows in ("values", new, design), ("existing", old, problem.existing):
        require(given.shape == (len(rows),), f"{name} needs {len(rows)} values, one for each row")
        require(not np.isinf(given).any(), f"{name} must be finite; use NaN for a missing one")
    parts = problem.snapped_existing, problem.snap(design)
    label = np.concatenate([part.sample for part in parts])
    where = np.vstack([np.column_stack([part.xy, part.time]) for part in parts])
    measured = np.concatenate([old, new])
    means, squares, total = [], 0.0, 0
    for index, sample in enumerate(problem.samples):
        own = (label == index) & ~np.isnan(measured)
        require(own.any(), f"{SAMPLES[index]} has no values; each class needs at least one")
        at, z = where[own], measured[own]
        if not sample.correlation.nugget:  # repeats are one observation, so they are averaged
            at, which = np.unique(at, axis=0, return_inverse=True)
            z = np.bincount(which.ravel(), z) / np.bincount(which.ravel())
        points = problem.sites.frame.measure(at[:, :2])
        root, found = factorise(sample.correlation, points, at[:, 2], SAMPLES[index])
        mean, square = estimate(root, found.weights, z[:, None] - z[0])
        means.append(float(z[0] + mean[0]))
        squares, total = squares + float(square[0]), total + len(z)
    require(total >= 3 and squares, "the variance needs at least 3 values that vary in a class")
    variance = squares / (total - 2 if unbiased else total)
    return Classifier((means[0], means[1]), variance, problem.prior)


def estimate(root: Root, weights: Floats, values: Floats) -> tuple[Floats, Floats]:
    """For each column of one sample's values: the mean m, and `(z - m)' C^-1 (z - m)`."""
    means = weights @ values
    residuals = root.whiten(values - means)
    return means, np.einsum("ij,ij->j", residuals, residuals)


def actual_errors(
    means: Floats, variances: Floats | float, prior: float, truth: tuple[float, float]
) -> Floats:
    """The error rates of many rules, from their (2, rules) means, in units of the true sigma."""
    difference = means[0] - means[1]
    threshold = means.mean(axis=0) - log_odds(prior) * variances / difference
    side, cdf = np.sign(difference), np.vectorize(normal_cdf)
    first, second = cdf(side * (threshold - truth[0])), cdf(side * (truth[1] - threshold))
    return prior * first + (1 - prior) * second
