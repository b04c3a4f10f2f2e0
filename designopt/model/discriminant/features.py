"""Checks on the features that tell the classes apart, and on their covariance."""

from collections.abc import Sequence

import numpy as np

from designopt.model.errors import require
from designopt.model.limits import MAX_FEATURES, check_limit

_LEAST_OWN_SHARE = 1e-10  # of a feature's variance; under it, the others determine the feature
_ASYMMETRY = 1e-6  # in a correlation, as rounding in a file may leave


def check_names(features: Sequence[str], log: Sequence[str], count: int) -> None:
    """Refuse names that do not fit `count` features. There may be none."""
    check_limit(count, MAX_FEATURES, "features", "keep fewer, or their principal components")
    require(
        len(features) in (0, count),
        f"features has {len(features)} names, but the classes have {count} "
        f"{'feature' if count == 1 else 'features'}; give one name for each value of a mean",
    )
    for index, name in enumerate(features):
        require(name not in features[:index], f"features names {name!r} twice; drop or rename one")
    for name in log:
        require(name in features, f"log names {name!r}, which features does not; add it there")


def check_covariance(rows: Sequence[Sequence[float]], count: int, features: Sequence[str]) -> None:
    """Refuse what is no covariance of `count` features, and name the feature at fault."""
    require(
        [len(row) for row in rows] == [count] * count,
        f"covariance must have {count} rows of {count} numbers, one for each value of a mean",
    )
    covariance = np.array(rows)
    require(np.isfinite(covariance).all(), "covariance must hold finite numbers")
    names = [f"feature {name!r}" for name in features or range(1, count + 1)]
    for name, variance in zip(names, np.diag(covariance), strict=True):
        require(variance, f"{name} is constant, as its variance in covariance is 0; drop it")
        require(variance > 0, f"covariance is not positive definite: {name} has a variance under 0")
    spread = np.sqrt(np.diag(covariance))
    correlation = covariance / spread / spread[:, None]
    row, column = np.unravel_index(np.abs(correlation - correlation.T).argmax(), covariance.shape)
    require(
        abs(correlation[row, column] - correlation[column, row]) <= _ASYMMETRY,
        f"covariance is not symmetric: it gives {names[row]} and {names[column]} both "
        f"{covariance[row, column]:.10g} and {covariance[column, row]:.10g}; make the two agree",
    )
    for index, name in enumerate(names[1:], 1):
        shared = correlation[index, :index]
        slopes = np.linalg.solve(correlation[:index, :index], shared)
        own_share = 1 - shared @ slopes
        sources = " and ".join(names[i] for i in np.flatnonzero(np.abs(slopes) > 1e-6))
        require(
            own_share >= -_LEAST_OWN_SHARE,
            f"covariance is not positive definite: no data could have those entries for {name} "
            f"with {sources}; check them, or give them with more digits",
        )
        require(
            own_share > _LEAST_OWN_SHARE,
            f"covariance is not positive definite: {name} duplicates {sources}; drop it",
        )
