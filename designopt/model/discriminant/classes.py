"""The classes that are to be told apart, and the weights that they give AEER."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.arrays import Floats
from designopt.model.design import sample_key
from designopt.model.discriminant.boundary import aeer_weights
from designopt.model.errors import require

Rows = tuple[tuple[float, ...], ...]


def log_odds(prior: float) -> float:
    return math.log(prior / (1 - prior))


def as_rows(matrix: ArrayLike) -> Rows:
    """A matrix that can be compared and hashed. A number stands for a row of one."""
    return tuple(map(_as_row, np.atleast_1d(np.array(matrix, object))))


def _as_row(row: ArrayLike) -> tuple[float, ...]:
    """What holds no numbers becomes NaN, for the checks that can name it."""
    try:
        return tuple(np.asarray(row, float).ravel().tolist())
    except (TypeError, ValueError):
        return (math.nan,)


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
    def root(self) -> Floats:
        """The Cholesky factor of the covariance."""
        return np.linalg.cholesky(np.array(self.covariance, float))

    @cached_property
    def whitened(self) -> Floats:
        """The means about their centre, in units in which the covariance is the identity."""
        return np.linalg.solve(self.root, (self.means - np.mean(self.means, axis=0)).T).T

    @cached_property
    def distances(self) -> Floats:
        """(classes, classes): the Mahalanobis distances between the means."""
        return np.linalg.norm(self.whitened - self.whitened[:, None], axis=2)

    @property
    def binary(self) -> bool:
        """Whether this is the paper's setting: two classes and one feature."""
        return len(self.means) == 2 and self.feature_count == 1

    @property
    def aeer_weights(self) -> Floats:
        """With K classes, AEER is the sum of `weights[k] / c[k]`, plus `weights[K] / (N - K)`."""
        return _aeer_weights(self)

    @property
    def hedged_weights(self) -> Floats:
        """Weights that size each sample halfway between AEER's wish and its class's prior.

        AEER gives next to nothing to a class that seems easy to tell, however much ground it
        covers. Yet the covariance is pooled by prior, and other learners read sizes as priors.
        """
        sizes = np.sqrt(self.aeer_weights[:-1])  # the best ones are in these proportions
        halfway = (sizes + sizes.sum() * np.array(self.priors)) / 2
        return np.append(halfway**2, self.aeer_weights[-1])


@lru_cache(maxsize=64)
def _aeer_weights(classes: Classes) -> Floats:
    """Shared by the scenarios and the variants of a problem that have the same classes."""
    weights = aeer_weights(classes.whitened, np.array(classes.priors))
    weights.flags.writeable = False
    return weights
