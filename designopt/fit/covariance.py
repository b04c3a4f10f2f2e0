"""The covariance that the classes share, as far as a pilot supports it."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from designopt.assess.estimates import shrink
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats
from designopt.model.errors import require

_ENOUGH = 10  # degrees of freedom for each feature, with which a covariance stands as it is
_OWN_SHARE = 1e-9  # of a feature's variance; with less, the earlier features determine it
_SPARE = 2  # degrees of freedom, without which any feature is a sum of the others


def freedom(pilot: Pilot) -> int:
    return len(pilot) - int(np.count_nonzero(pilot.counts))


def supported(covariance: Floats, pilot: Pilot) -> Floats:
    """Shrunk towards independent features where the pilot is small for their number."""
    return shrink(covariance, freedom(pilot)) if needs_shrinking(pilot) else covariance


def needs_shrinking(pilot: Pilot) -> bool:
    return pilot.feature_count > 1 and freedom(pilot) < _ENOUGH * pilot.feature_count


def whitening_root(pilot: Pilot) -> Floats:
    """L, such that L^-1 makes the features independent and of equal spread within the classes."""
    if pilot.feature_count == 1:
        return np.eye(1)
    plain = pilot.residuals.T @ pilot.residuals / freedom(pilot)
    return np.linalg.cholesky(supported(plain, pilot)).astype(float)


def check_features(pilot: Pilot, names: Sequence[str]) -> None:
    """Refuse a feature that is constant, or that others determine."""
    for name, values, residuals in zip(names, pilot.values.T, pilot.residuals.T, strict=True):
        require(
            np.ptp(values),
            f"{name} is constant ({values[0]:g}), so there is no variance to fit; leave it out",
        )
        require(
            np.ptp(residuals) > 1e-12 * np.abs(values).max(),
            f"{name} is constant within each class, so there is no variance to fit; leave it out",
        )
    correlations = np.atleast_2d(np.corrcoef(pilot.residuals.T))
    for index, name in enumerate(names[1:], 1):
        shared = correlations[index, :index]
        slopes = np.where(np.arange(index) == np.abs(shared).argmax(), shared, 0)
        if index + _SPARE < freedom(pilot):
            slopes = np.linalg.solve(correlations[:index, :index], shared)
        sources = " and ".join(compress(names, np.abs(slopes) > 1e-4))
        require(
            1 - shared @ slopes > _OWN_SHARE,
            f"{name} duplicates {sources}, and so adds nothing; leave it out",
        )
