"""Candidate sites on a grid inside polygons."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from designopt.files.gis.layers import Layer
from designopt.files.problem.candidates import Candidates, distinct_places
from designopt.files.problem.shapes import Shape, densify, single_parts
from designopt.files.tables.coordinates import frame_for
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame, reproject
from designopt.model.limits import MAX_SITES, check_limit
from designopt.model.sites import Sites

_WIDER = "use a wider sites.spacing (in metres, where there is a CRS)"


@dataclass(frozen=True, eq=False)
class PolygonCandidates(Candidates):
    shapes: Any = None

    def by_site(self, key: str, values: NDArray[Any]) -> NDArray[Any]:
        """Where polygons overlap or touch, a site is in each one's class, at the highest price."""
        result = np.zeros(len(self.sites), values.dtype)
        assert self.site is not None
        np.maximum.at(result, self.site, values[self.row])
        return result

    def near_edge(self, rows: Mask, among: Mask, distance: float) -> Mask:
        frame = self.sites.frame
        region = Shape(single_parts(self.shapes[rows]), frame.crs, frame)
        return region.near_edge(self.sites.points[among], distance)


def holds_polygons(layer: Layer) -> bool:
    return bool((shapely.get_dimensions(layer.shapes) == 2).any())


def polygon_candidates(layer: Layer, spacing: float | None) -> Candidates:
    label = layer.table.label
    require(
        layer.crs is not None,
        f'{label} does not say what CRS it is in; set sites.crs, or crs = "planar" for plain x, y',
    )
    if spacing is None:
        raise DesignoptError(f"{label} holds polygons; set sites.spacing to lay a grid in them")
    layer.table.check(
        shapely.get_dimensions(layer.shapes) == 2,
        "the shape is not a polygon like the others; filter it out with sites.where",
    )
    frame = frame_for(shapely.get_coordinates(layer.shapes), layer.crs, label)
    shapes = shapely.make_valid(layer.shapes, method="structure", keep_collapsed=False)
    xy, row = lay_grid(shapes, frame, spacing)
    require(len(xy), f"no grid point falls in {label}; use a finer sites.spacing")
    first, site = distinct_places(xy)
    return PolygonCandidates(Sites(xy[first], frame), layer.table, site, row, shapes)


def lay_grid(shapes: Any, frame: Frame, spacing: float) -> tuple[Floats, Ints]:
    """The points of a square grid that fall in each polygon, and which polygon that is."""
    if frame.crs is None or frame.unit is not None:
        return _grid(shapes, spacing / (frame.unit or 1))
    # The frame's own units are not metres on the ground, so the grid is laid in ones that are.
    own, level = frame.crs, "+proj=laea +lon_0={} +lat_0={} +datum=WGS84".format(*frame.centre)
    flat = shapely.transform(densify(shapes, own), lambda xy: reproject(xy, own, level))
    xy, row = _grid(flat, spacing)
    return reproject(xy, level, own), row


def _grid(shapes: Any, spacing: float) -> tuple[Floats, Ints]:
    """The centres of square cells that fall in each shape, and which shape that is."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    bounds = np.nan_to_num(shapely.bounds(parts)) / spacing - 0.5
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
    return np.concatenate([np.zeros((0, 2)), *found]), np.repeat(owner, sizes)
