"""What is to be classified: the `classify` key and the `[target]` table."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from designopt.files.gis.bands import CellMask
from designopt.files.keys.schema import ProblemKeys
from designopt.files.problem.calendar import Calendar, window_times
from designopt.files.problem.masks import Masks
from designopt.model.arrays import Mask
from designopt.model.cases import Target
from designopt.model.correlation import Correlation
from designopt.model.errors import DesignoptError, require


def read_setting(keys: ProblemKeys) -> Literal["here", "elsewhere"] | None:
    """`classify`, as it is stated or as the target implies it."""
    if keys.target is None:
        return keys.classify
    if keys.target.kept_away:
        require(
            keys.classify != "here",
            'a target with a distance or correlation is kept clear of sites, but classify = "here" '
            'is for the sampled ground; drop that key of [target], or set classify = "elsewhere"',
        )
        return "elsewhere"
    require(
        keys.classify == "here" or not (keys.classify or keys.sites.lattice),
        "target needs a distance or a correlation, to keep sites away from it; "
        'to map it from sites on or near it, set classify = "here"',
    )
    return keys.classify


def read_target(keys: ProblemKeys, masks: Masks, calendar: Calendar) -> Target:
    """The cases' own ground and times, under "here"."""
    if (own := keys.target) is None or own.kept_away:
        return Target()
    within = xy = times = None
    if own.window:
        times = window_times("target.window", own.window, keys.times, calendar.times)
    if own.shaped:
        shape = masks.shape("target", own, "target")
        if own.spacing:
            from designopt.files.gis.grids import in_polygons

            if isinstance(shape, CellMask) or shape.area.is_empty:
                raise DesignoptError("target.spacing lays a grid, so it needs a box or polygons")
            xy = np.unique(in_polygons(shape.polygons, shape.frame, own.spacing)[0], axis=0)
        else:
            within = shape.covers(masks.sites)
            require(
                within.any(),
                "target holds none of the sites; check its CRS, or set target.spacing to lay "
                "a grid of cases in it",
            )
    return Target(within, xy, times)


def beyond_target(
    keys: ProblemKeys, masks: Masks, guesses: Sequence[Sequence[Correlation]]
) -> list[dict[str, Mask]]:
    """Each sample's rule that keeps it out of the target's zone of influence, in every guess."""
    if (own := keys.target) is None or not own.kept_away:
        return [{} for _ in keys.samples]
    shape = masks.shape("target", own, "target")
    reaches = [
        max(_influence(model, own.correlation) for model in models)
        if own.correlation
        else own.distance or 0.0
        for models in zip(*guesses, strict=True)
    ]
    beyond = {reach: ~shape.covers(masks.sites, reach) for reach in set(reaches)}
    return [{"target": beyond[reach]} for reach in reaches]


def _influence(model: Correlation, threshold: float) -> float:
    """The distance past which simultaneous observations correlate by at most `threshold`."""
    fading = [(term.share, term.space) for term in model.summands if term.space]
    lasting = sum(term.share for term in model.summands if not term.space)
    require(
        lasting < threshold,
        f"target.correlation must be above {lasting:g}, the share that all sites have in common",
    )
    low, high = 0.0, max((space.reach(threshold - lasting) for _, space in fading), default=0.0)
    for _ in range(50):
        middle = (low + high) / 2
        left = lasting + sum(share * space(np.array(middle)) for share, space in fading)
        low, high = (middle, high) if left > threshold else (low, middle)
    return high
