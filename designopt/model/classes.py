"""The classes that are to be told apart, and the weights that they give AEER."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.arrays import Floats
from designopt.model.design import sample_key
from designopt.model.errors import require

Rows = tuple[tuple[float, ...], ...]

_DRAWS = 2**15


def log_odds(prior: float) -> float:
    return math.log(prior / (1 - prior))


def as_rows(matrix: ArrayLike) -> Rows:
    """A matrix that can be compared and hashed. A number stands for a row of one."""
    return tuple(
        tuple(np.atleast_1d(row).astype(float).tolist())
        for row in np.atleast_1d(np.array(matrix, object))
    )


@dataclass(frozen=True)
class Classes:
    """Gaussian classes with one covariance."""

    means: Rows  # classes x features
    covariance: Rows
    priors: tuple[float, ...]  # they add up to 1

    def __post_init__(self) -> None:
        features = self.feature_count
        for index, mean in enumerate(self.means):
            key = sample_key(index)
            require(len(mean) and np.isfinite(mean).all(), f"{key}.mean must hold finite numbers")
            require(
                len(mean) == features,
                f"{key}.mean has {len(mean)} values but T1.mean has {features}; "
                "give each class one value for each feature",
            )
            twin = self.means.index(mean)
            require(
                twin == index,
                f"{sample_key(twin)} and {key} have the same mean, so no rule can tell them "
                "apart; merge them, or add a feature in which they differ",
            )

    @property
    def feature_count(self) -> int:
        return len(self.means[0])

    @cached_property
    def whitened(self) -> Floats:
        """The means, in units in which the covariance is the identity."""
        return np.linalg.solve(np.linalg.cholesky(self.covariance), np.transpose(self.means)).T

    @property
    def binary(self) -> bool:
        """Whether this is the paper's setting: two classes and one feature."""
        return len(self.means) == 2 and self.feature_count == 1

    @property
    def aeer_weights(self) -> Floats:
        """With K classes, AEER is the sum of `weights[k] / c[k]`, plus `weights[K] / (N - K)`."""
        return _aeer_weights(self)


@lru_cache(maxsize=64)
def _aeer_weights(classes: Classes) -> Floats:
    """Each pair of classes adds an integral over its part of the Bayes boundary."""
    means, logs = classes.whitened, np.log(classes.priors)
    count, features = means.shape
    weights = np.zeros(count + 1)
    noise = np.random.default_rng(0).standard_normal((_DRAWS * (count > 2), features))
    for one, other in itertools.combinations(range(count), 2):
        delta, g = math.dist(means[one], means[other]), logs[one] - logs[other]
        along, z = (means[other] - means[one]) / delta, delta / 2 + g / delta
        face, spread = 1.0, features - 1.0
        if count > 2:
            across = noise - np.outer(noise @ along, along)
            scores = (means[one] + z * along + across) @ means.T + logs - (means**2).sum(axis=1) / 2
            unbeaten = scores[:, one] >= np.delete(scores, [one, other], axis=1).max(axis=1)
            face, spread = unbeaten.mean(), (unbeaten * (across**2).sum(axis=1)).mean()
        scale = classes.priors[one] * math.exp(-z * z / 2) / math.sqrt(2 * math.pi) / (2 * delta)
        weights[one] += scale * (z * z * face + spread)
        weights[other] += scale * ((delta - z) ** 2 * face + spread)
        weights[-1] += scale * (2 * g * g * face + delta**2 * spread)
    weights.flags.writeable = False
    return weights
