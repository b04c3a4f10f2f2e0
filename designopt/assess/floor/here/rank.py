"""Bounds from one kernel at a time.

Where a kernel is the square of another, `(w - u)'C(w - u)` is the squared distance between two
operators of trace 1: the design's, which has rank n, and the cases'. If the cases' has top
eigenvalue `crowding` and squared norm m, the distance is at least `1/n - 2 crowding + m`. By the
triangle inequality it is also at least `(1/sqrt(n) - sqrt(m))^2`.
"""

import numpy as np

from designopt.assess.floor.here.scales import Scales
from designopt.model.arrays import Floats


def rank_lines(one: Scales, other: Scales, count: float) -> Floats:
    """(2, one's kernels): a and b such that each, times all of `other`, adds `a + b/n` or more.

    The lines hold for every n, and are the best at `count`.
    """
    least, most, crowding, masses = (
        np.outer(getattr(one, name), getattr(other, name))
        for name in ("least", "most", "crowding", "masses")
    )
    kept = np.sqrt(count * most).clip(1e-150, 1)
    lines = np.array(
        [[least - 2 * crowding, np.ones(kept.shape)], [most - most / kept, 1 - kept]],
    )
    values = lines[:, 0] + lines[:, 1] / count
    return (np.where(values[0] > values[1], lines[0], lines[1]) * masses).sum(axis=2)
