"""What every format is written from: tables of places, and waypoints and tours for a GPS unit."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from designopt.model.arrays import Floats
from designopt.model.geo.frame import Frame

Row = dict[str, Any]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold most


class Waypoint(NamedTuple):
    name: str
    about: str  # what the crew needs to know, the most needed first
    row: Row  # with `lon` and `lat`
    sample: int | None = None  # it sets the colour and the symbol
    reserve: bool = False
    details: str = ""  # for a screen with room for more


class Tour(NamedTuple):
    name: str
    about: str
    stops: pd.DataFrame  # with `site`, `lon` and `lat`, in visiting order
    line: Floats  # from the depot and back, in the frame's own coordinates


class Layers(NamedTuple):
    """Tables of places have `x` and `y`, and `lon` and `lat` where the frame has a CRS."""

    frame: Frame
    points: dict[str, pd.DataFrame]  # by the name of their sheet or layer
    table: pd.DataFrame  # for the formats that hold only one
    waypoints: Iterable[Waypoint]
    tours: Sequence[Tour] = ()
    routes: pd.DataFrame = pd.DataFrame()  # a row for each tour
    summary: Iterable[tuple[str, Any]] = ()  # figures by name
    dated: bool = False  # whether the columns `time` hold ISO dates


def printable(value: Any) -> Any:
    return _UNPRINTABLE.sub(" ", value) if isinstance(value, str) else value


def lon_lat(frame: Frame, xy: Floats) -> Floats:
    """WGS 84, with longitudes from -180 to 180."""
    degrees = frame.lon_lat(xy).copy()
    degrees[:, 0] -= 360 * np.floor((degrees[:, 0] + 180) / 360)
    return degrees


def located(frame: Frame, table: pd.DataFrame) -> pd.DataFrame:
    """A table of `x` and `y`, with `lon` and `lat` where there is a CRS."""
    if frame.crs is None:
        return table
    lon, lat = lon_lat(frame, table[["x", "y"]].to_numpy(float)).T
    return table.assign(lon=lon, lat=lat)


def nullable(table: pd.DataFrame) -> pd.DataFrame:
    """A table whose whole numbers and truth values stay so when it gains blank cells."""
    kinds = {"i": "Int64", "u": "Int64", "b": "boolean"}
    return table.astype(
        {key: kinds[own.kind] for key, own in table.dtypes.items() if own.kind in kinds}
    )


def rows(table: pd.DataFrame) -> list[Row]:
    """A table's rows, less their blank cells."""
    return [
        {str(key): cell for key, cell in row.items() if not pd.isna(cell)}
        for row in table.to_dict("records")
    ]
