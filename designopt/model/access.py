"""The rules on sites that follow from the rest of a problem: existing observations and roads."""

import numpy as np

from designopt.model.arrays import Ints, Mask
from designopt.model.design import Design, sample_key
from designopt.model.sites import Sites


def clear_of_existing(sites: Sites, existing: Design, located: Ints, gap: float) -> Mask:
    """The candidates at least `gap` from all existing observations, whose own are `located`."""
    from scipy.spatial import KDTree

    tree = KDTree(sites.frame.measure(existing.xy))
    clear = np.isinf(tree.query(sites.points, distance_upper_bound=gap)[0])
    clear[located[located >= 0]] = True  # a return visit makes no new site
    return clear


def taken_by_others(sites: Sites, existing: Design, located: Ints, index: int) -> dict[str, Mask]:
    """The rule that keeps one sample off the others' existing sites, if they have any."""
    theirs = (located >= 0) & (existing.sample != index)
    if not theirs.any():
        return {}
    free = np.ones(len(sites), bool)
    free[located[theirs]] = False
    others = ", ".join(map(sample_key, np.unique(existing.sample[theirs])))
    return {f"existing sites of {others}": free}
