"""Places laid at a spacing: on a square grid in polygons, or along lines."""

from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

from designopt.files.gis.shapes import densify
from designopt.model.arrays import Floats, Ints
from designopt.model.geo.frame import Frame, reproject
from designopt.model.limits import MAX_SITES, check_limit
from designopt.model.sites import first_occurrences

_WIDER = "use a wider spacing (in metres, where there is a CRS)"


def in_polygons(
    shapes: Any, frame: Frame, spacing: float, kinds: Ints | None = None
) -> tuple[Floats, Ints]:
    """Grid points, and the shape that each lies in. A point comes once for each such shape.

    Polygons of one kind that touch form a patch. A patch that the grid misses gets one point.
    """
    parts, owner, restore = _level(shapes, frame)
    xy, part = _grid(parts, spacing / (frame.unit or 1))
    missed = _missed_patches(parts, np.zeros_like(owner) if kinds is None else kinds[owner], part)
    if len(missed):
        inner = shapely.point_on_surface(parts[missed])
        point, holder = shapely.STRtree(parts).query(inner, "intersects")
        xy, part = np.vstack([xy, shapely.get_coordinates(inner[point])]), np.append(part, holder)
    kept = _off_borders(xy, parts[part])
    return restore(xy[kept]), owner[part[kept]]


def along_lines(shapes: Any, frame: Frame, spacing: float) -> tuple[Floats, Ints]:
    """Points `spacing` apart and centred on each line, and the shape that each lies on."""
    parts, owner, restore = _level(shapely.line_merge(shapes), frame)
    step, lengths = spacing / (frame.unit or 1), shapely.length(parts)
    check_limit(lengths.sum() / step, MAX_SITES, "sites", _WIDER)
    counts = np.maximum(np.rint(lengths / step), 1).astype(np.int64)
    found = [np.zeros((0, 2))]
    for line, length, count in zip(parts, lengths, counts, strict=True):
        vertices = shapely.get_coordinates(line)
        along = np.append(0, np.hypot(*np.diff(vertices, axis=0).T).cumsum())
        stops = length / 2 + (np.arange(count) - (count - 1) / 2) * step
        found.append(np.column_stack([np.interp(stops, along, axis) for axis in vertices.T]))
    return restore(np.concatenate(found)), np.repeat(owner, counts)


def _level(shapes: Any, frame: Frame) -> tuple[Any, Ints, Callable[[Floats], Floats]]:
    """The shapes' parts in coordinates that are true to scale, their owners, and the way back."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    drawn = ~shapely.is_empty(parts)
    parts, owner = parts[drawn], owner[drawn]
    if frame.crs is None or frame.unit is not None:
        return parts, owner, lambda xy: xy
    own, level = frame.crs, "+proj=laea +lon_0={} +lat_0={} +datum=WGS84".format(*frame.centre)
    flat = shapely.transform(densify(parts, own), lambda xy: reproject(xy, own, level))
    return flat, owner, lambda xy: reproject(xy, level, own)


def _grid(parts: Any, spacing: float) -> tuple[Floats, Ints]:
    """The centres of square cells that fall in each polygon, and which polygon that is."""
    bounds = shapely.bounds(parts) / spacing - 0.5
    low, high = np.ceil(bounds[:, :2]), np.floor(bounds[:, 2:]) + 1
    check_limit(float(shapely.area(parts).sum()) / spacing / spacing, MAX_SITES, "sites", _WIDER)
    check_limit((high - low).prod(axis=1).sum(), 4 * MAX_SITES, "grid points to try", _WIDER)
    shapely.prepare(parts)
    found = []
    for part, start, stop in zip(parts, low, high, strict=True):
        x, y = ((np.arange(a, b) + 0.5) * spacing for a, b in zip(start, stop, strict=True))
        i, j = np.nonzero(shapely.intersects_xy(part, x[:, None], y))
        found.append(np.column_stack([x[i], y[j]]))
    sizes = [len(points) for points in found]
    return np.concatenate([np.zeros((0, 2)), *found]), np.repeat(np.arange(len(parts)), sizes)


def _missed_patches(parts: Any, kinds: Ints, hit: Ints) -> Ints:
    """The largest polygon of each patch in which no polygon was hit."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    missed = np.setdiff1d(np.arange(len(parts)), hit)
    one, other = shapely.STRtree(parts).query(parts[missed], "intersects")
    alike = kinds[missed[one]] == kinds[other]
    touching = np.ones(alike.sum()), (missed[one[alike]], other[alike])
    _, patch = connected_components(coo_array(touching, (len(parts),) * 2), directed=False)
    missed = missed[~np.isin(patch[missed], patch[hit])]
    missed = missed[np.argsort(-shapely.area(parts[missed]), kind="stable")]
    return missed[np.unique(patch[missed], return_index=True)[1]]


def _off_borders(xy: Floats, polygons: Any) -> Ints:
    """The rows to keep, so that a point on a border goes to one side. A border is no overlap."""
    _, place = first_occurrences(xy)
    shared = np.flatnonzero(np.bincount(place)[place] > 1)
    inside = shapely.contains_xy(polygons[shared], *xy[shared].T)
    border = shared[~inside]
    unplaced = border[~np.isin(place[border], place[shared[inside]])]
    firsts = unplaced[np.unique(place[unplaced], return_index=True)[1]]
    return np.delete(np.arange(len(xy)), np.setdiff1d(border, firsts))
