"""What a set of correlated observations says about their class's mean."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designopt.assess.linalg.roots import Root, square_root
from designopt.model.arrays import Floats
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_EFFECTIVE_SIZE, MAX_TRACE

# Past this trace of the inverse, whole directions of C may have been lost to rounding.
SINGULAR_TRACE = 1e12
_ROUNDING = 1e-14  # a variance that is left of a census
_LEAST_SPREAD = 1e-10  # the share of the variance that must lie among the cases


class Information(NamedTuple):
    size: float  # the effective sample size c
    weights: Floats  # each observation's share in the estimated mean
    plain_size: float  # c if all had the same weight
    spread: float  # the expected plain variance of the observations, over that of the cases

    def with_plain_mean(self) -> "Information":
        weights = np.full(len(self.weights), 1 / len(self.weights))
        return self._replace(size=self.plain_size, weights=weights)


def factorise(
    correlation: Correlation,
    points: Floats,
    times: Floats,
    name: str = "the sample",
    cases: Cases | None = None,
) -> tuple[Root, Information]:
    """A root of C, and the information on the mean of the cases; with none, of an endless field.

    With k the observations' mean correlation with the cases and m the cases' own, weights w that
    add up to 1 miss that mean by a variance of `w'Cw - 2 w'k + m`, which is `(1 - m)/c`.
    A sample is refused where rounding would pass for information.
    """
    singular = (
        f"{name} has observations so alike under its correlation model that rounding would decide "
        "its effective size; give it a nugget (such as nugget = 0.01) or move them apart"
    )
    count = len(times)
    pull = np.zeros(count) if cases is None else cases.pull(correlation, points, times)
    mean = 0.0 if cases is None else cases.mean(correlation)
    require(
        1 - mean > _LEAST_SPREAD,
        f"{name}'s cases are all alike under its correlation model, so they have no spread; "
        "give it a nugget (such as nugget = 0.01) or a shorter range",
    )
    sides = np.column_stack([np.ones(count), pull, _probes(count)])
    try:
        root = square_root(correlation.as_sum, points, times)
        solved = root.solve(sides)
    except np.linalg.LinAlgError:
        raise DesignoptError(singular) from None
    except MemoryError as error:
        raise DesignoptError(
            f"{name} has {count:,} observations within range of each other, too many for "
            f"this machine ({error}); make room, or split the campaign"
        ) from None
    gram = sides.T @ solved  # its corner is F' C^-1 F, for F = [1 k]
    weights = solved[:, 1] + solved[:, 0] * (1 - gram[0, 1]) / gram[0, 0]
    variance, trace = float(miss_variance(gram, mean)), max(gram[2, 2], gram[3, 3])
    # Rounding the entries of C moves that variance by about 5e-17 |w|^2. Close to a census it is
    # tiny with no fault, so only weights that are wild in themselves are held against it.
    tame = weights @ weights <= max(2 * MAX_TRACE * variance, 1 + 1e-6)
    require(tame and trace < SINGULAR_TRACE, singular)

    of_mean = float(np.sum(root.project(np.full((count, 1), 1 / count)) ** 2))
    plain_variance = of_mean - 2 * pull.mean() + mean
    spread = (1 - of_mean) * count / max(count - 1, 1) / (1 - mean)
    return root, Information(_size(variance, mean), weights, _size(plain_variance, mean), spread)


def miss_variance(gram: Floats, mean: float) -> Floats:
    """`(1 - m)/c` under the best weights, from `F' C^-1 F` in the last two axes of `gram`."""
    return mean - gram[..., 1, 1] + (1 - gram[..., 0, 1]) ** 2 / gram[..., 0, 0]


def _size(variance: float, mean: float) -> float:
    if variance <= _ROUNDING:
        return MAX_EFFECTIVE_SIZE
    return float(min((1 - mean) / variance, MAX_EFFECTIVE_SIZE))


@lru_cache(maxsize=8)
def _probes(count: int) -> Floats:
    """Two irregular columns p, for which p' C^-1 p estimates trace(C^-1)."""
    return np.cos(np.outer(np.arange(count) ** 2.0, [1.0, np.e]))
