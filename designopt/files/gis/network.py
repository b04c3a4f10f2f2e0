"""A road layer's lines, joined up and cut at junctions."""

from collections import defaultdict

import numpy as np
import shapely

from designopt.files.gis.shapes import Overlay, segments_of
from designopt.model.arrays import Floats
from designopt.model.errors import require
from designopt.model.limits import check_limit

MAX_SEGMENTS = 1_000_000
TOUCH = 0.01  # metres; without a CRS, a ten-millionth of the network's extent


def road_lines(shape: Overlay) -> list[Floats]:
    """Lines from junction to junction. Roads meet at shared vertices, and where one ends on
    another; any other crossing is a bridge."""
    lines = shape.outline[shapely.get_dimensions(shape.outline) == 1]
    ends = segments_of(lines)
    ends = ends[np.isfinite(ends).all(axis=(1, 2)) & (ends[:, 0] != ends[:, 1]).any(axis=1)]
    require(len(ends), "travel.roads holds no lines")
    check_limit(len(ends), MAX_SEGMENTS, "segments in travel.roads", "clip the layer to the area")
    if shape.frame.crs is None:
        touch = 1e-7 * np.ptp(ends, axis=(0, 1)).max()
    else:
        touch = TOUCH / max(shape.frame.metres_per_unit(ends[0, 0]))
    tips = np.concatenate([shapely.get_coordinates(shapely.get_point(lines, at)) for at in (0, -1)])
    tips = np.unique(tips[np.isfinite(tips).all(axis=1)], axis=0)
    segments = shapely.multilinestrings(shapely.linestrings(_join_tips(ends, tips, touch)))
    merged = shapely.get_parts(shapely.line_merge(segments))
    sizes = shapely.get_num_coordinates(merged)
    return np.split(shapely.get_coordinates(merged), sizes.cumsum()[:-1])


def _join_tips(ends: Floats, tips: Floats, touch: float) -> Floats:
    """Bend each segment through the tip of any line that touches it."""
    tree = shapely.STRtree(shapely.linestrings(ends))
    near, segments = tree.query(shapely.points(tips), "dwithin", touch)
    apart = (ends[segments] != tips[near, None]).any(axis=2).all(axis=1)
    touching = defaultdict(list)
    for tip, segment in zip(tips[near[apart]], segments[apart], strict=True):
        touching[segment].append(tip)
    pieces = [np.delete(ends, list(touching), axis=0)]
    for segment, stops in touching.items():
        start, end = ends[segment]
        chain = np.array(
            [start, *sorted(stops, key=lambda stop: (stop - start) @ (end - start)), end]
        )
        pieces.append(np.stack([chain[:-1], chain[1:]], axis=1))
    return np.concatenate(pieces)
