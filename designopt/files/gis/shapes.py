"""Shapes laid over the sites, in whatever CRS each comes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely

from designopt.model.arrays import Floats, Mask
from designopt.model.geo.frame import WGS84, Frame, parse_crs, reproject
from designopt.model.geo.lines import Segments
from designopt.model.sites import Sites

STRAIGHT_METRES = 1000  # an edge this short is as good as straight in any CRS


def single_parts(geometry: Any) -> Any:
    """The points, lines and polygons inside any collections."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return parts[~shapely.is_empty(parts)]


def segments_of(lines: Any) -> Floats:
    """(segments, 2, 2): the ends of every straight stretch of some lines."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    return np.stack([xy[:-1], xy[1:]], axis=1)[line[:-1] == line[1:]]


def densify(geometry: Any, crs: str) -> Any:
    """Add vertices, so that long edges keep their course when their ends are converted."""
    system = parse_crs(crs)
    unit = 111_000 if system.is_geographic else system.axis_info[0].unit_conversion_factor
    step = max(STRAIGHT_METRES / unit, shapely.length(geometry).sum() / 1e6)
    return shapely.segmentize(geometry, step)


@dataclass(frozen=True, eq=False)
class Overlay:
    """Points, lines and polygons, to be set against sites in `frame`."""

    parts: Any
    crs: str | None
    frame: Frame

    @cached_property
    def area(self) -> Any:
        polygons = single_parts(
            shapely.make_valid(self.parts[shapely.get_dimensions(self.parts) == 2])
        )
        area = shapely.union_all(polygons[shapely.get_dimensions(polygons) == 2])
        shapely.prepare(area)
        return area

    @cached_property
    def outline(self) -> Any:
        """The parts in the sites' own coordinates, less any that have no place in them."""
        parts = np.append(
            single_parts(self.area), self.parts[shapely.get_dimensions(self.parts) < 2]
        )
        if self.crs is None or self.frame.crs is None:
            return parts
        source, target = self.crs, self.frame.crs
        if self.frame.unit is None or source != target:
            parts = densify(parts, source)
        return shapely.transform(parts, lambda xy: reproject(xy, source, target))

    @property
    def polygons(self) -> Any:
        return self.outline[shapely.get_dimensions(self.outline) == 2]

    def covers(self, sites: Sites, buffer: float = 0.0) -> Mask:
        """Which sites lie in or on the shape, or at most `buffer` from it."""
        xy, inside = sites.xy, np.zeros(len(sites), bool)
        turns = [0]
        if self.crs is not None and self.frame.crs is not None:
            xy = reproject(xy, self.frame.crs, self.crs)
            turns += [-360, 360] * parse_crs(self.crs).is_geographic
        west, south, east, north = shapely.bounds(self.area)
        for turn in turns:
            x, y = xy[:, 0] + turn, xy[:, 1]
            near = (x >= west) & (x <= east) & (y >= south) & (y <= north)
            inside[near] |= shapely.intersects_xy(self.area, x[near], y[near])
        if buffer or (shapely.get_dimensions(self.parts) < 2).any():
            inside[~inside] = self.near_edge(sites.points[~inside], buffer)
        return inside

    def near_edge(self, points: Floats, distance: float) -> Mask:
        """Which measured points lie at most `distance` from the shape's outline."""
        dimension = shapely.get_dimensions(self.outline)
        lines = np.append(shapely.get_rings(self.outline), self.outline[dimension == 1])
        dots = shapely.get_coordinates(self.outline[dimension == 0])
        ends = np.concatenate([segments_of(lines), np.stack([dots, dots], axis=1)])
        if self.frame.crs is not None:
            degrees = reproject(ends.reshape(-1, 2), self.frame.crs, WGS84)
            ends = ends[(np.abs(degrees) <= (360, 90)).reshape(-1, 4).all(axis=1)]
        if not len(ends):
            return np.zeros(len(points), bool)
        starts, stops = self.frame.measure(ends[:, 0]), self.frame.measure(ends[:, 1])
        return Segments(starts, stops).within(points, distance)

    def for_maps(self) -> Any:
        """The shape as one geometry in the sites' own coordinates."""
        parts = self.outline[np.isfinite(shapely.bounds(self.outline)).all(axis=1)]
        return parts[0] if len(parts) == 1 else shapely.geometrycollections(parts)
