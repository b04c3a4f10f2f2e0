"""From training values to the linear rule: the estimators that `train` and simulations share.

Every function takes batches. A `...` in a shape stands for any axes, such as one of campaigns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.assess.linalg.roots import Root
from designopt.model.arrays import Floats


@dataclass(frozen=True, eq=False)
class Summary:
    """All that the rule needs of one class's sample."""

    mean: Floats  # (..., features)
    scatter: Floats  # (..., features, features): the sum of the residuals' outer products
    count: int


class Rule(NamedTuple):
    """The class with the highest score wins."""

    slopes: Floats  # (..., features, classes)
    offsets: Floats  # (..., classes)

    def scores(self, values: Floats) -> Floats:
        """(..., cases, classes): log probabilities, but for a constant in each row."""
        return values @ self.slopes + self.offsets[..., None, :]


def summarise(values: Floats, weights: Floats, root: Root | None = None) -> Summary:
    """Of one sample's (observations, ..., features) values, with each one's weight in the mean.

    The paper's estimate for cases elsewhere whitens the residuals by `root`, that of the sample's
    correlation matrix. For cases here, give none.
    """
    mean = np.tensordot(weights, values, 1)
    if root is None:
        residuals = values - values.mean(axis=0)
    else:
        residuals = root.whiten((values - mean).reshape(len(values), -1)).reshape(values.shape)
    scatter = np.moveaxis(residuals, 0, -1) @ np.moveaxis(residuals, 0, -2)
    return Summary(mean, scatter, len(values))


def pool(summaries: Sequence[Summary], priors: ArrayLike, *, here: bool) -> Floats:
    """The (..., features, features) covariance that the classes share.

    Elsewhere it is the paper's maximum-likelihood one, unless that is bound to be singular. Here
    each class counts by its share of the ground, which the sizes of the samples need not follow.
    """
    counts = np.array([own.count for own in summaries])
    scatters = np.array([own.scatter for own in summaries])
    if not here:
        covariance, freedom = scatters.sum(axis=0) / counts.sum(), np.sum(counts - 1)
        return covariance if freedom >= scatters.shape[-1] else shrink(covariance, freedom)
    shares = np.multiply(priors, counts > 1)
    shares, freedoms = shares / shares.sum(), np.maximum(counts - 1, 1)
    freedom = 1 / np.sum(shares**2 / freedoms)  # Satterthwaite's
    return shrink(np.tensordot(shares / freedoms, scatters, 1), freedom)


def shrink(covariance: Floats, freedom: float) -> Floats:
    """Draw the correlations towards 0 by the share of them that is sampling noise.

    That is Schäfer and Strimmer's (2005) intensity, with the Gaussian variance of a correlation.
    It keeps the rule from leaning on contrasts between features that only seem to be steady.
    """
    spread = np.sqrt(np.einsum("...ii->...i", covariance))
    apart = 1 - np.eye(covariance.shape[-1])
    sizes = np.minimum(np.abs(covariance) / spread[..., None] / spread[..., None, :], 1)
    noise = (apart * (1 - sizes**2) ** 2 / freedom).sum((-2, -1), keepdims=True)
    whole = (apart * sizes**2).sum((-2, -1), keepdims=True)
    intensity = np.divide(noise, whole, out=np.ones_like(whole), where=noise < whole)
    intensities = np.minimum(intensity, _plausible_intensities(sizes, freedom))
    # The least intensity keeps the result invertible where a correlation comes out as 1.
    return covariance * (1 - apart * np.maximum(intensities, 1 / freedom**2))


def _plausible_intensities(sizes: Floats, freedom: float) -> Floats:
    """The share of each correlation that lies within two standard errors of it, by Fisher's z.

    Without this limit, many unrelated features would wash out a close pair's telling contrast.
    """
    step = np.tanh(2 / np.sqrt(freedom - 2)) if freedom > 2 else 1.0
    shares, firm = np.ones_like(sizes), sizes > step
    shares[firm] = 1 - (1 - step / sizes[firm]) / (1 - step * sizes[firm])
    # Features that a chain of close pairs links count as close. One less the shares is then a
    # correlation matrix itself, so the covariance stays positive definite (Schur's theorem).
    for link in range(sizes.shape[-1]):
        chained = np.maximum(shares[..., link, None], shares[..., None, link, :])
        np.minimum(shares, chained, out=shares)
    return shares


def estimate(
    summaries: Sequence[Summary], priors: ArrayLike, *, here: bool
) -> tuple[Floats, Floats]:
    """The rule's (..., classes, features) centres, and its covariance.

    The centres are the means, but for cases here in three classes or more.
    """
    means = np.stack([own.mean for own in summaries], axis=-2)
    covariance = pool(summaries, priors, here=here)
    if here and len(summaries) > 2:
        means = draw_together(means, covariance, [own.count for own in summaries], priors)
    return means, covariance


def draw_together(
    means: Floats, covariance: Floats, counts: list[int], priors: ArrayLike
) -> Floats:
    """Empirical-Bayes means, for classes drawn from a population with the spread of these.

    Noise pushes estimated means apart, most of all a small sample's, whose class then takes cases
    from the others. Each is drawn back, in the directions in which classes differ by little else.
    """
    centre = np.average(means, axis=-2, weights=np.asarray(priors), keepdims=True)
    offsets = means - centre
    # Not by prior, or a rare class that stands well apart would be taken for noise.
    between = np.swapaxes(offsets, -1, -2) @ offsets / (len(counts) - 1)
    drawn = [
        between @ np.linalg.solve(between + covariance / count, offsets[..., index, :, None])
        for index, count in enumerate(counts)
    ]
    return centre + np.stack(drawn, axis=-3)[..., 0]


def linear_rule(means: Floats, covariance: Floats, priors: ArrayLike) -> Rule:
    """The Bayes rule for Gaussian classes with these means and this covariance."""
    # About the classes' centre, so that large values with small differences keep their digits.
    centre = means.mean(axis=-2, keepdims=True)
    slopes = np.linalg.solve(covariance, np.swapaxes(means - centre, -1, -2))
    return Rule(slopes, np.log(priors) - np.einsum("...kp,...pk->...k", means + centre, slopes) / 2)
