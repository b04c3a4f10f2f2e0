"""A shape's keys: a box, a point, a layer or a raster mask, laid over the sites."""

from typing import Any

import shapely

from designopt.files.gis.bands import CellMask, ClassBand
from designopt.files.gis.layers import read_layer
from designopt.files.gis.nearness import beyond_sites, check_near
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.gis.shapes import Overlay, single_parts
from designopt.files.keys.schema import ShapeKeys
from designopt.files.tables.filters import select
from designopt.model.errors import require
from designopt.model.geo.frame import Frame, is_planar, parse_crs
from designopt.model.sites import Sites


def read_overlay(key: str, keys: ShapeKeys, sites: Sites) -> Overlay | CellMask:
    """A shape or a mask. Every value in its `where` must match, or ground would be misjudged."""
    if is_raster(keys.file):
        return _read_mask(key, keys, sites.frame)
    return read_shapes(key, keys, sites.frame, strict=True)


def read_shapes(key: str, keys: ShapeKeys, frame: Frame, *, strict: bool = False) -> Overlay:
    """A box or point is in the sites' coordinates, and a file in its own, unless `crs` is set."""
    if keys.file is None:
        crs = keys.crs or frame.crs or "planar"
        geometry = _box(key, keys.box, crs) if keys.box else shapely.Point(keys.point)
        return Overlay(single_parts(geometry), _shared_crs(key, key, crs, frame), frame)
    layer = read_layer(keys.file, key, keys.layer, keys.crs, keys.encoding)
    geometry = layer.shapes[select(layer.table, f"{key}.where", keys.where, strict=strict)]
    shared = _shared_crs(key, layer.table.label, layer.crs, frame)
    return Overlay(single_parts(geometry), shared, frame)


def check_reach(key: str, overlay: Overlay | CellMask, sites: Sites) -> None:
    """Refuse a shape whose every vertex is swapped or far from the sites."""
    if isinstance(overlay, Overlay) and overlay.crs is not None:
        xy = shapely.get_coordinates(overlay.parts)
        nearest = beyond_sites(xy, overlay.crs, sites).argmin()
        check_near(xy[[nearest]], overlay.crs, sites, lambda _: key)


def _read_mask(key: str, keys: ShapeKeys, frame: Frame) -> CellMask:
    """The cells of the classes in `where`, or else all that are neither 0 nor nodata."""
    with open_raster(keys.file, f"{key}.crs", keys.crs) as raster:
        band = ClassBand.read(raster, keys.band, f"{key}.band")
    table = band.classes
    if keys.where:
        rows = select(table, f"{key}.where", keys.where, strict=True)
    else:
        rows = table.columns[0] != 0
        table.check_no_codes(rows, f"{key}.where")
    crs = _shared_crs(key, table.label, band.crs, frame)
    return CellMask(band.holding(rows), band.transform, crs, frame)


def _shared_crs(key: str, label: str, crs: str | None, frame: Frame) -> str | None:
    """The CRS in which a shape is set against the sites. A planar one is in theirs."""
    require(
        crs is not None or frame.crs is None,
        f"{label} does not say what CRS it is in; set {key}.crs",
    )
    require(
        is_planar(crs) or frame.crs is not None,
        f"{label} has a CRS but the sites have none; set sites.crs, or set {key}.crs to "
        '"planar" if both are in the same plain coordinates',
    )
    return frame.crs if is_planar(crs) else crs


def _box(key: str, box: list[float], crs: str) -> Any:
    west, south, east, north = box
    if west > east:
        require(
            not is_planar(crs) and parse_crs(crs).is_geographic,
            f"{key}.box must be [xmin, ymin, xmax, ymax]",
        )
        east += 360
    return shapely.MultiPoint([(x, y) for x in (west, east) for y in (south, north)]).convex_hull
