"""Observations that have been made already."""

import numpy as np

from designopt.files.designs import read_places, read_samples, read_times
from designopt.files.gis.layers import is_layer, read_layer
from designopt.files.keys.schema import ExistingKeys, ProblemKeys
from designopt.files.tables.coordinates import X, Y, may_be_degrees, read_xy
from designopt.files.tables.filters import matching
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.geo.frame import Frame, is_planar, reproject
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.sites import Sites
from designopt.model.times import Times

FAR = 1000  # no site this near the origin: small coordinates are then unlikely to be the sites'


def read_existing(keys: ProblemKeys, sites: Sites, times: Times) -> Design:
    if (own := keys.existing) is None:
        return Design.empty()
    table, xy = _read_places(own, keys, sites.frame)
    if own.crs is None and not sites.frame.geographic and may_be_degrees(xy):
        require(
            np.abs(sites.xy).max(axis=1).min() < FAR,
            f"{table.label} has coordinates that may be longitude and latitude, far from the "
            'sites; set existing.crs to "EPSG:4326" if they are, or to "planar" if they are in '
            "the sites' own",
        )
    check_limit(len(table), MAX_OBSERVATIONS, f"rows in {table.label}", "thin them")
    time = read_times(table, times)
    return Design(_samples(table, keys), xy, time)


def _read_places(own: ExistingKeys, keys: ProblemKeys, frame: Frame) -> tuple[Table, Floats]:
    if is_layer(own.file):
        layer = read_layer(own.file, "existing", own.layer, own.crs)
        xy, rows = layer.points()
        table, crs = layer.table.take(rows), layer.crs
        require(crs or not frame.crs, f"{table.label} does not say its CRS; set existing.crs")
    else:
        x = (keys.sites.x, *X) if keys.sites.x else X
        y = (keys.sites.y, *Y) if keys.sites.y else Y
        table, crs = read_table(own.file, x, y, label="existing"), own.crs
        xy = read_xy(table, x, y) if crs else read_places(table, frame, x, y)
    if crs is None or is_planar(crs):
        return table, xy
    require(
        frame.crs is not None,
        f"{table.label} has a CRS but the sites have none; set sites.crs, or set existing.crs to "
        '"planar" if both are in the same plain coordinates',
    )
    xy = reproject(xy, crs, frame.crs or crs)
    table.check(np.isfinite(xy).all(axis=1), "this is no place in the sites' CRS")
    return table, xy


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
