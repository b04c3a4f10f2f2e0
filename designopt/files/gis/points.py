"""Rows that each have a place: a table with coordinates, or a layer of points."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from designopt.files.gis.layers import Layer, is_layer, read_layer
from designopt.files.tables.coordinates import (
    X,
    Y,
    check_placed,
    frame_for,
    named_like_degrees,
    read_xy,
    xy_columns,
)
from designopt.files.tables.reading import read_table, require_columns
from designopt.files.tables.table import Column, Table
from designopt.model.arrays import Floats
from designopt.model.geo.frame import Frame


@dataclass(frozen=True, eq=False)
class Points:
    """A table, and each row's place."""

    table: Table
    xy: Floats
    crs: str | None  # the stated one, or else a layer's own
    named: bool = False  # whether the coordinates' columns are named like longitude and latitude
    columns: tuple[Column, ...] = ()  # those that hold the coordinates

    @classmethod
    def of_table(
        cls, table: Table, x: Column, y: Column, crs: str | None, *, missing: bool = False
    ) -> "Points":
        xy = read_xy(table, x, y, missing=missing)
        return cls(table, xy, crs, named_like_degrees(table, x, y), xy_columns(table, x, y))

    @classmethod
    def of_layer(cls, layer: Layer) -> "Points":
        """A feature of several points gives a row for each."""
        xy, rows = layer.points()
        return cls(layer.table.take(rows), xy, layer.crs)

    def frame(self, key: str) -> Frame:
        """The places' frame. `key` is where the user can state a CRS."""
        check_placed(self.table, self.xy, self.crs)
        placed = self.xy[~np.isnan(self.xy).any(axis=1)]
        return frame_for(placed, self.crs, self.table.label, named=self.named, key=key)


def read_points(
    source: Any,
    key: str,
    *required: Column,
    x: Column = X,
    y: Column = Y,
    text: Iterable[Column] = (),
    layer: str | None = None,
    crs: str | None = None,
    encoding: str | None = None,
    missing: bool = False,
) -> Points:
    """Read a file or a data frame, which messages call `key`, with the required columns.

    With `missing`, a table's empty coordinate gives NaN rather than an error.
    """
    if is_layer(source):
        features = read_layer(source, key, layer, crs, encoding)
        require_columns(features.table.label, features.table.headers, required)
        return Points.of_layer(features)
    table = read_table(source, *required, x, y, text=text, label=key, encoding=encoding)
    return Points.of_table(table, x, y, crs, missing=missing)


def read_rows(source: Any, key: str, *required: Column, text: Iterable[Column] = ()) -> Table:
    """A table, or a layer's attributes."""
    if not is_layer(source):
        return read_table(source, *required, text=text, label=key)
    table = read_layer(source, key).table
    require_columns(table.label, table.headers, required)
    return table
