"""Sums of a kernel, pair by pair."""

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import distances
from designopt.model.sums.blocks import blocks, bounds
from designopt.model.sums.kernels import Kernel

_ROWS = 32  # targets taken together


def sum_pairs(kernel: Kernel, reach: float, sources: Floats, targets: Floats) -> Floats:
    """Each target's sum over the sources. Where they are one array, a pair is worked out once."""
    mutual = sources is targets
    low, high = bounds(sources)
    axis = np.argmax(high - low)
    order = np.argsort(targets[:, axis])
    targets = np.asfortranarray(targets[order])
    # Sorted along their longest side, the sources within reach of a few targets form a run.
    in_runs = len(targets) > _ROWS and reach < (high - low)[axis]
    if mutual:
        sources = targets
    else:
        sources = np.asfortranarray(sources[np.argsort(sources[:, axis])] if in_runs else sources)
    sums = np.zeros(len(targets))
    for first in range(0, len(targets), _ROWS):
        rows = slice(first, first + _ROWS)
        some, start, stop = targets[rows], 0, len(sources)
        if in_runs:
            span = some[0, axis] - reach, some[-1, axis] + reach
            start, stop = np.searchsorted(sources[:, axis], span, side="right")
        if mutual:
            sums[rows] += kernel(distances(some, some)).sum(axis=1)
            start = rows.stop
        for columns in blocks(stop, len(some), start):
            values = kernel(distances(some, sources[columns]))
            sums[rows] += values.sum(axis=1)
            if mutual:
                sums[columns] += values.sum(axis=0)
    unsorted = np.empty(len(sums))
    unsorted[order] = sums
    return unsorted


def sum_close_pairs(kernel: Kernel, reach: float, sources: Floats, targets: Floats) -> Floats:
    """The same, where each target has only a few sources within reach."""
    from scipy.spatial import KDTree

    tree, sums = KDTree(sources, balanced_tree=False), np.empty(len(targets))
    order = np.argsort(targets[:, 0])
    for block in blocks(len(targets), 8):
        some = KDTree(targets[order[block]], balanced_tree=False)
        pairs = some.sparse_distance_matrix(tree, reach, output_type="ndarray")
        sums[order[block]] = np.bincount(pairs["i"], kernel(pairs["v"]), some.n)
    return sums
