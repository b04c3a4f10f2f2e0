"""A table's coordinates, and the frame that they are in."""

import numpy as np

from designopt.files.table import Column, Table, find_column
from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError, require
from designopt.model.frame import Frame

LONGITUDE = ("lon", "longitude", "long", "lng")
LATITUDE = ("lat", "latitude")
X = ("x", "easting", *LONGITUDE)
Y = ("y", "northing", *LATITUDE)


def read_xy(table: Table, x: Column = X, y: Column = Y) -> Floats:
    return np.column_stack([table.numbers(x), table.numbers(y)])


def named_like_degrees(table: Table, x: Column = X, y: Column = Y) -> bool:
    headers = [table.find(x) or "", table.find(y) or ""]
    words = [word for header in headers for word in header.replace("_", " ").split()]
    return find_column(words, (*LONGITUDE, *LATITUDE, "decimalLongitude")) is not None


def frame_for(
    xy: Floats, crs: str | None, label: str, *, named: bool = False, key: str = "sites.crs"
) -> Frame:
    """The frame of some places. Without a `crs` it is planar, unless they may be degrees."""
    if crs is None:
        fits = (np.abs(xy).max(axis=0) <= (180, 90)).all() and (xy % 1).any()
        require(
            not (named or fits),
            f"{label} has coordinates that may be longitude and latitude; set {key} to "
            '"EPSG:4326" if they are, or to "planar" if they are plain x and y',
        )
    try:
        return Frame.around(crs, xy)
    except DesignoptError as error:
        raise DesignoptError(f"{key}, for {label}: {error}") from None
