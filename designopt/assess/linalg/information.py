"""What a set of correlated observations says about their common mean."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designopt.assess.linalg.roots import Root, square_root
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_TRACE

# Past this trace of the inverse, whole directions of C may have been lost to rounding.
SINGULAR_TRACE = 1e12


class Information(NamedTuple):
    size: float  # the effective sample size, c = 1' C^-1 1
    weights: Floats  # each observation's share in the estimated mean, C^-1 1 / c


def factorise(
    correlation: Correlation, points: Floats, times: Floats, name: str = "the sample"
) -> tuple[Root, Information]:
    """A root of C and the information in it; refused where rounding would pass for information."""
    singular = (
        f"{name} has observations so alike under its correlation model that rounding would decide "
        "its effective size; give it a nugget (such as nugget = 0.01) or move them apart"
    )
    sides = _right_sides(len(times))
    try:
        root = square_root(correlation, points, times)
        solved = root.solve(sides)
    except np.linalg.LinAlgError:
        raise DesignoptError(singular) from None
    except MemoryError as error:
        raise DesignoptError(
            f"{name} has {len(times):,} observations within range of each other, too many for "
            f"this machine ({error}); make room, or split the campaign"
        ) from None
    size, *traces = (sides * solved).sum(axis=0)
    weights = solved[:, 0]
    # Rounding the entries of C moves c by about 5e-17 |w|^2, and |w|^2 <= c trace(C^-1).
    require(weights @ weights <= 2 * MAX_TRACE * size and max(traces) < SINGULAR_TRACE, singular)
    return root, Information(float(size), weights / size)


@lru_cache(maxsize=8)
def _right_sides(count: int) -> Floats:
    """Ones, then two irregular probes p, for which p' C^-1 p estimates trace(C^-1)."""
    return np.cos(np.outer(np.arange(count) ** 2.0, [0.0, 1.0, np.e]))
