"""A table's coordinates, and the frame that they are in."""

import numpy as np

from designopt.files.tables.codes import missing_codes
from designopt.files.tables.table import Column, Table, find_column
from designopt.model.arrays import Floats, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame, is_planar

LONGITUDE = ("lon", "longitude", "long", "lng")
LATITUDE = ("lat", "latitude")
X = ("x", "easting", *LONGITUDE)
Y = ("y", "northing", *LATITUDE)


def xy_columns(table: Table, x: Column = X, y: Column = Y) -> tuple[Column, Column]:
    """Unless they are named, a pair that goes together: R's row numbers, `X`, and `lat` do not."""
    if (x, y) == (X, Y):
        for pair in ("x", "y"), ("easting", "northing"), (LONGITUDE, LATITUDE):
            if all(map(table.find, pair)):
                return pair
    return x, y


def read_xy(table: Table, x: Column = X, y: Column = Y, *, missing: bool = False) -> Floats:
    columns = xy_columns(table, x, y)
    return np.column_stack([table.numbers(c, missing=missing, codes=False) for c in columns])


def named_like_degrees(table: Table, x: Column = X, y: Column = Y) -> bool:
    headers = [table.find(column) or "" for column in xy_columns(table, x, y)]
    words = [word for header in headers for word in header.replace("_", " ").split()]
    return find_column(words, (*LONGITUDE, *LATITUDE, "decimalLongitude")) is not None


def may_be_degrees(xy: Floats) -> bool:
    return bool((np.abs(xy) <= (180, 90)).all() and (xy % 1).any())


def check_placed(table: Table, xy: Floats, crs: str | None, known: Mask | bool = False) -> None:
    """Refuse a place that stands for none: a code, or a stray 0, 0. `known` rows are real ones."""
    blank = missing_codes(xy[:, 0]) | missing_codes(xy[:, 1])
    origin = ~xy.any(axis=1)
    if not is_planar(crs) and origin.any() and np.count_nonzero(~origin) >= 3:
        low, high = np.nanmin(xy[~origin], axis=0), np.nanmax(xy[~origin], axis=0)
        blank |= origin & (np.maximum(low, -high).max() > 10 * (high - low).max())
    if (blank := blank & np.logical_not(known)).any():
        x, y = xy[blank][0]
        raise DesignoptError(
            f"{table.places(blank)}: x = {x:.10g}, y = {y:.10g} is a code for no place; "
            "give the true one, or delete the row"
        )


def frame_for(
    xy: Floats, crs: str | None, label: str, *, named: bool = False, key: str = "sites.crs"
) -> Frame:
    """The frame of some places. Without a `crs` it is planar, unless they may be degrees."""
    if crs is None:
        require(
            not (named or may_be_degrees(xy)),
            f"{label} has coordinates that may be longitude and latitude; set {key} to "
            '"EPSG:4326" if they are, or to "planar" if they are plain x and y',
        )
    try:
        return Frame.around(crs, xy)
    except DesignoptError as error:
        raise DesignoptError(f"{key}, for {label}: {error}") from None
