"""Candidate sites with their attributes, from a lattice, a table, a layer or a raster."""

import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.bands import CellMask, ClassBand
from designopt.files.gis.layers import Layer, is_layer, read_layer
from designopt.files.gis.points import Points
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.keys.schema import SitesKeys
from designopt.files.problem.ids import read_ids
from designopt.files.tables.coordinates import (
    X,
    Y,
    frame_for,
)
from designopt.files.tables.filters import select
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.sites import Sites, first_occurrences, lattice_places

if TYPE_CHECKING:
    from designopt.files.gis.shapes import Overlay

log = logging.getLogger("designopt")


@dataclass(frozen=True, eq=False)
class Candidates:
    """Sites and attributes, linked by pairs: site `site[i]` has the attributes of `row[i]`."""

    sites: Sites
    table: Table | None = None
    site: Ints | None = None  # left out: one pair for each site, in order
    row: NDArray[np.integer] | None = None
    ground: Callable[[Mask], "Overlay | CellMask"] | None = None  # of some rows, if they have area

    def attributes(self, key: str) -> Table:
        if self.table is None:
            raise DesignoptError(f"{key} names a column, so it needs sites.file, not a lattice")
        return self.table

    def by_site(self, key: str, values: NDArray[Any]) -> NDArray[Any]:
        """Each site's value, from a value for each row. Rows at one place must agree."""
        table, result = self.attributes(key), values[self.sites.rows]
        if self.site is None or self.row is None:
            return result
        if (differs := result[self.site] != values[self.row]).any():
            site, row = self.site[differs][0], self.row[differs][0]
            first = self.row[self.site == site][0]
            x, y = self.sites.xy[site]
            raise DesignoptError(
                f"{table.place(first)} and row {table.rows[row]} "
                f"{'overlap' if self.ground else 'are the same place'} (x = {x:.10g}, "
                f"y = {y:.10g}), but differ in what {key} reads (one place in two classes?); "
                f"{'cut one out of the other' if self.ground else 'delete one'}"
            )
        return result


def read_candidates(keys: SitesKeys, class_columns: Collection[str] = ()) -> Candidates:
    """`class_columns` tell the classes apart, so that no class's small polygons are passed over."""
    if keys.lattice:
        require(not keys.where, "sites.where needs sites.file, not a lattice")
        xy = lattice_places(keys.lattice[0], keys.lattice[1], keys.spacing or 1)
        frame = frame_for(xy, keys.crs or "planar", "sites.lattice")
        return Candidates(Sites(xy, frame, abstract=True))
    if is_raster(keys.file):
        return _from_raster(keys)
    if is_layer(keys.file):
        layer = read_layer(keys.file, "sites", keys.layer, keys.crs, keys.encoding)
        layer = layer.take(select(layer.table, "sites.where", keys.where))
        if layer.dimension:
            return _from_shapes(layer, keys.spacing, class_columns)
        return _from_points(Points.of_layer(layer), keys, class_columns)
    x, y = keys.x or X, keys.y or Y
    table = read_table(keys.file, x, y, label="sites.file", encoding=keys.encoding)
    require(len(table), f"{table.label} lists no sites")
    if keys.where:
        table = table.take(select(table, "sites.where", keys.where))
    return _from_points(Points.of_table(table, x, y, keys.crs), keys, class_columns)


def _from_points(points: Points, keys: SitesKeys, class_columns: Collection[str]) -> Candidates:
    table, frame = points.table, points.frame("sites.crs")
    require(
        keys.spacing is None,
        f"sites.spacing lays a grid, but {table.label} lists its sites; "
        "to keep sites apart, use sites.min_distance",
    )
    first, site = first_occurrences(points.xy)
    header, ids = read_ids(table, first, keys.id, class_columns)
    columns = _own_columns(table, [header, *map(table.find, points.columns)])
    sites = Sites(points.xy[first], frame, ids, columns=columns, rows=first)
    return Candidates(sites, table, site, np.arange(len(table)))


def _from_shapes(layer: Layer, spacing: float | None, class_columns: Collection[str]) -> Candidates:
    import shapely

    from designopt.files.gis.grids import along_lines, in_polygons
    from designopt.files.gis.shapes import Overlay, single_parts

    table, kind = layer.table, "polygon" if layer.dimension == 2 else "line"
    require(
        layer.crs is not None,
        f'{table.label} does not say what CRS it is in; set sites.crs, or crs = "planar" for '
        "plain x, y",
    )
    if spacing is None:
        raise DesignoptError(f"{table.label} holds {kind}s; set sites.spacing to lay sites in them")
    table.check(
        shapely.get_dimensions(layer.shapes) == layer.dimension,
        f"the shape is not a {kind} like the others; filter it out with sites.where",
    )
    frame = frame_for(shapely.get_coordinates(layer.shapes), layer.crs, table.label)
    shapes = shapely.make_valid(layer.shapes, method="structure", keep_collapsed=False)

    def ground(rows: Mask) -> Overlay:
        return Overlay(single_parts(shapes[rows]), frame.crs, frame)

    if kind == "line":
        xy, row = along_lines(shapes, frame, spacing)
    else:
        kinds = table.groups(filter(table.find, class_columns))
        xy, row = in_polygons(shapes, frame, spacing, kinds)
    require(len(xy), f"the {kind}s of {table.label} have no extent; draw them again")
    first, site = first_occurrences(xy)
    sites = Sites(xy[first], frame, columns=_own_columns(table), rows=row[first])
    return Candidates(sites, table, site, row, ground if kind == "polygon" else None)


def _from_raster(keys: SitesKeys) -> Candidates:
    with open_raster(keys.file, "sites.crs", keys.crs) as raster:
        frame, band = raster.frame("sites.crs"), ClassBand.read(raster, keys.band, "sites.band")
    table = band.classes
    wanted = select(table, "sites.where", keys.where)
    xy, row = band.centres(wanted, frame, keys.spacing or 0)
    if (lost := wanted & ~np.isin(np.arange(len(table)), row, kind="table")).any():
        classes = listing(table.text("class")[lost].tolist())
        log.warning(f"sites.spacing leaves no cell of class {classes}; a finer one would")
    return Candidates(
        Sites(xy, frame, columns=_own_columns(table), rows=row),
        table,
        row=row,
        ground=lambda rows: CellMask(band.holding(rows), band.transform, frame.crs, frame, False),
    )


def _own_columns(table: Table, used: Collection[str | None] = ()) -> dict[str, NDArray[Any]]:
    pairs = zip(table.headers, table.columns, strict=True)
    return {header: column for header, column in pairs if header and header not in used}
