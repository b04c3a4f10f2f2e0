"""A table's coordinates, and the frame that they are in."""

import numpy as np

from designopt.files.tables.codes import missing_codes
from designopt.files.tables.table import Column, Table, find_column
from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame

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


def read_xy(table: Table, x: Column = X, y: Column = Y) -> Floats:
    return np.column_stack([table.numbers(column) for column in xy_columns(table, x, y)])


def named_like_degrees(table: Table, x: Column = X, y: Column = Y) -> bool:
    headers = [table.find(column) or "" for column in xy_columns(table, x, y)]
    words = [word for header in headers for word in header.replace("_", " ").split()]
    return find_column(words, (*LONGITUDE, *LATITUDE, "decimalLongitude")) is not None


def may_be_degrees(xy: Floats) -> bool:
    return bool((np.abs(xy) <= (180, 90)).all() and (xy % 1).any())


def check_placed(table: Table, xy: Floats, frame: Frame) -> None:
    """Refuse a row's place that stands for none: a code, or a lone 0, 0 far from all others."""
    blank = missing_codes(xy[:, 0]) | missing_codes(xy[:, 1])
    origin = ~xy.any(axis=1)
    if frame.crs is not None and origin.any() and np.count_nonzero(~origin) >= 3:
        low, high = np.nanmin(xy[~origin], axis=0), np.nanmax(xy[~origin], axis=0)
        blank |= origin & (np.maximum(low, -high).max() > 10 * (high - low).max())
    x, y = xy[blank.argmax()]
    table.check(~blank, f"x = {x:g}, y = {y:g} is a code for no place; mend or delete the row")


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
