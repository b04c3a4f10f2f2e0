"""Observations that have been made already."""

import numpy as np

from designopt.files.designs import read_samples, read_times
from designopt.files.gis.layers import is_layer
from designopt.files.gis.nearness import check_near
from designopt.files.gis.points import Points, read_points
from designopt.files.keys.schema import ExistingKeys, ProblemKeys
from designopt.files.tables.coordinates import X, Y, check_placed, may_be_degrees
from designopt.files.tables.filters import matching
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.geo.frame import WGS84, is_planar, reproject
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.sites import Sites
from designopt.model.times import Times

FAR = 1000  # no site this near the origin: small coordinates are then unlikely to be the sites'


def read_existing(keys: ProblemKeys, sites: Sites, times: Times) -> tuple[Design, Floats | None]:
    """The observations, and their values where the table has a column for each feature."""
    if (own := keys.existing) is None:
        return Design.empty(), None
    x = (keys.sites.x, *X) if keys.sites.x else X
    y = (keys.sites.y, *Y) if keys.sites.y else Y
    points = read_points(
        own.file, "existing", x=x, y=y, layer=own.layer, crs=own.crs, encoding=own.encoding
    )
    table, values = points.table, None
    check_limit(len(table), MAX_OBSERVATIONS, f"rows in {table.label}", "thin them")
    if keys.features and all(map(table.find, keys.features)):
        values = np.column_stack([table.numbers(name, missing=True) for name in keys.features])
    return Design(
        _samples(table, keys), _places(own, points, sites), read_times(table, times)
    ), values


def _places(own: ExistingKeys, points: Points, sites: Sites) -> Floats:
    """The places in the sites' coordinates."""
    table, xy, frame = points.table, points.xy, sites.frame
    check_placed(table, xy, frame.crs, known=sites.locate(xy) >= 0)
    if points.crs is None and not frame.geographic and not (points.named and frame.crs):
        require(
            not may_be_degrees(xy) or np.abs(sites.xy).max(axis=1).min() < FAR,
            f"{table.label} has coordinates that may be longitude and latitude, far from the "
            'sites; set existing.crs to "EPSG:4326" if they are, or to "planar" if they are in '
            "the sites' own",
        )
    if frame.crs is None:
        require(
            is_planar(points.crs),
            f"{table.label} has a CRS but the sites have none; set sites.crs, or set existing.crs "
            'to "planar" if both are in the same plain coordinates',
        )
        return xy
    require(
        points.crs or not is_layer(own.file),
        f"{table.label} does not say its CRS; set existing.crs",
    )
    crs = points.crs or (WGS84 if points.named and not frame.geographic else frame.crs)
    crs = frame.crs if is_planar(crs) else crs
    check_near(xy, crs, sites, table.place)
    xy = reproject(xy, crs, frame.crs)
    table.check(np.isfinite(xy).all(axis=1), "this is no place in the sites' CRS")
    return xy


def _samples(table: Table, keys: ProblemKeys) -> Ints:
    """By the `sample` column; a pilot has none, and is sorted by the samples' own filters."""
    if table.find("sample"):
        return read_samples(table, [own.name for own in keys.samples.values()])
    require(
        all(own.where and all(map(table.find, own.where)) for own in keys.samples.values()),
        f"{table.label} has no column 'sample'; add one that holds T1, T2 and so on",
    )
    matches = [matching(table, f"{key}.where", own.where) for key, own in keys.samples.items()]
    table.check(
        np.sum(matches, axis=0) == 1,
        "the row matches several samples' `where`, or none; delete it, or add a column "
        "'sample' that holds T1, T2 and so on",
    )
    return np.argmax(matches, axis=0)
