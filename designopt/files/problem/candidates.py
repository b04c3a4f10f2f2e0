"""Candidate sites with their attributes, from a lattice, a table or a layer of points."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.layers import is_layer, read_layer
from designopt.files.keys.schema import SitesKeys
from designopt.files.tables.coordinates import X, Y, frame_for, named_like_degrees, read_xy
from designopt.files.tables.filters import select
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame
from designopt.model.geo.lines import nearest_point
from designopt.model.sites import Sites, lattice_places

IDS = ("site id", "id", "site", "code", "station id", "station", "plot", "name")
RASTERS = (".tif", ".tiff", ".asc", ".img")


@dataclass(frozen=True, eq=False)
class Candidates:
    """Sites and attributes, linked by pairs: site `site[i]` has the attributes of `row[i]`."""

    sites: Sites
    table: Table | None = None
    site: Ints | None = None
    row: Ints | None = None

    def attributes(self, key: str) -> Table:
        if self.table is None:
            raise DesignoptError(f"{key} names a column, so it needs sites.file, not a lattice")
        return self.table

    def by_site(self, key: str, values: NDArray[Any]) -> NDArray[Any]:
        """Each site's value, from a value for each row. Rows at one place must agree."""
        table, linked = self.attributes(key), values[self.row]
        result = np.empty(len(self.sites), values.dtype)
        result[self.site] = linked
        assert self.site is not None and self.row is not None
        if (differs := result[self.site] != linked).any():
            link = differs.argmax()
            other = table.rows[self.row[self.site == self.site[link]][-1]]
            raise DesignoptError(
                f"{table.place(self.row[link])} and row {other} are the same place, but "
                f"differ in what {key} reads (one place in two classes?); delete one"
            )
        return result

    def near_edge(self, rows: Mask, among: Mask, distance: float) -> Mask:
        """Which sites of `among` lie within `distance` of the edge of the class in `rows`."""
        return near_outsiders(self.sites, self.by_site("edge_buffer", rows), distance)[among]


def near_outsiders(sites: Sites, region: Mask, distance: float) -> Mask:
    """Sites of a region within `distance` of its edge, taken as halfway to the next candidate."""
    near = np.zeros(len(sites), bool)
    if region.any() and not region.all():
        inner, outer = sites.points[region], sites.points[~region]
        gap, outsider = nearest_point(inner, outer, 2 * distance)
        found = gap < np.inf
        step = np.full(len(outer), np.inf)
        np.minimum.at(step, outsider[found], gap[found])
        gap[found] -= step[outsider[found]] / 2
        near[region] = gap <= distance * (1 + 1e-9)
    return near


def read_candidates(keys: SitesKeys) -> Candidates:
    if keys.lattice:
        require(not keys.where, "sites.where needs sites.file, not a lattice")
        xy = lattice_places(keys.lattice[0], keys.lattice[1], keys.spacing or 1)
        frame = frame_for(xy, keys.crs or "planar", "sites.lattice")
        return Candidates(Sites(xy, frame, abstract=True))
    if isinstance(keys.file, Path) and keys.file.suffix.lower() in RASTERS:
        from designopt.files.problem.rasters import raster_candidates

        return raster_candidates(keys)
    if is_layer(keys.file):
        from designopt.files.problem.polygons import holds_polygons, polygon_candidates

        layer = read_layer(keys.file, "sites", keys.layer, keys.crs)
        layer = layer.take(select(layer.table, "sites.where", keys.where))
        if holds_polygons(layer):
            return polygon_candidates(layer, keys.spacing)
        xy, row = layer.points()
        return _from_rows(layer.table, row, xy, frame_for(xy, layer.crs, layer.table.label), keys)
    x, y = keys.x or X, keys.y or Y
    table = read_table(keys.file, x, y, text=[keys.id] if keys.id else IDS, label="sites.file")
    require(len(table), f"{table.label} lists no sites")
    if keys.where:
        table = table.take(select(table, "sites.where", keys.where))
    xy = read_xy(table, x, y)
    frame = frame_for(xy, keys.crs, table.label, named=named_like_degrees(table, x, y))
    return _from_rows(table, np.arange(len(table)), xy, frame, keys)


def distinct_places(xy: Floats) -> tuple[Ints, Ints]:
    """Where each place first occurs, in the order given, and the place of each row."""
    places = np.ascontiguousarray(xy).view(np.complex128).ravel()
    order = np.argsort(places, kind="stable")
    opens = np.append(True, np.diff(places[order]) != 0)
    leader = np.empty(len(xy), np.int64)
    leader[order] = order[opens][opens.cumsum() - 1]
    is_first = leader == np.arange(len(xy))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[leader]


def _from_rows(table: Table, row: Ints, xy: Floats, frame: Frame, keys: SitesKeys) -> Candidates:
    require(
        keys.spacing is None,
        f"sites.spacing lays a grid, but {table.label} lists its sites; "
        "to keep sites apart, use sites.min_distance",
    )
    first, site = distinct_places(xy)
    return Candidates(Sites(xy[first], frame, _ids(table, row[first], keys.id)), table, site, row)


def _ids(table: Table, rows: Ints, stated: str | None) -> NDArray[np.object_] | None:
    """The stated column, or else the first that is named like IDs and tells all sites apart."""
    for column in [stated] if stated else filter(table.find, IDS):
        ids = table.text(column)[rows]
        if len(set(ids) - {""}) == len(ids):
            return ids
        if stated:
            seen = {""}
            for name, row in zip(ids, rows, strict=True):
                require(
                    name not in seen,
                    f"{table.place(row)}: the ID {name!r} is empty or names another place too; "
                    "give each site its own, or leave out sites.id",
                )
                seen.add(name)
    return None
