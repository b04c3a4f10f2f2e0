"""A pilot's rows: from a table or a layer of points, or from the records of listed stations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.points import Points, read_points
from designopt.files.tables.cells import cell_key
from designopt.files.tables.reading import read_table, require_columns
from designopt.files.tables.table import Column, Table, listing
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.times import TimeKind


@dataclass(frozen=True)
class Columns:
    """What the user calls a pilot's columns."""

    values: Sequence[str]  # each a name, or a list of names with commas between
    label: str
    time: str | None
    x: Column
    y: Column

    @property
    def when(self) -> list[str]:
        return [self.time] if self.time else []

    @property
    def required(self) -> list[Column]:
        """Enough of the values' columns to find the header by."""
        return [(entry.split(",")[0].strip(), entry) for entry in self.values]


@dataclass(frozen=True, eq=False)
class Readings:
    """One row for each place and time. What is missing is NaN, or an empty label."""

    points: Points
    features: list[str]
    values: Floats
    label: str
    labels: NDArray[np.object_]
    times: Floats
    time_kind: TimeKind
    notes: tuple[str, ...] = ()

    def take(self, rows: Mask) -> "Readings":
        points = replace(self.points, table=self.points.table.take(rows), xy=self.points.xy[rows])
        columns = {name: getattr(self, name)[rows] for name in ("values", "labels", "times")}
        return replace(self, points=points, **columns)


def read_pilot(source: Any, columns: Columns, crs: str | None, stations: Any = None) -> Readings:
    if stations is not None:
        return _read_records(source, columns, crs, stations)
    points = _read_places(source, "the pilot", columns, crs, *columns.required, *columns.when)
    return _readings(points, *_values(points.table, columns), points.table, columns)


def _read_places(source: Any, key: str, columns: Columns, crs: str | None, *more: Column) -> Points:
    label, x, y = columns.label, columns.x, columns.y
    return read_points(source, key, *more, label, x=x, y=y, text=[label], crs=crs, missing=True)


def _values(table: Table, columns: Columns) -> tuple[list[str], Floats]:
    require(columns.values, "name the measured values' columns with --value")
    names = [
        name.strip()
        for entry in columns.values
        for name in ([entry] if table.find(entry) else entry.split(","))
    ]
    require_columns(table.label, table.headers, names)
    names = [table.find(name) or name for name in names]
    for index, name in enumerate(names):
        require(name not in names[:index], f"--value names {name} twice; drop one")
    return names, np.column_stack([table.numbers(name, missing=True) for name in names])


def _readings(
    points: Points, features: list[str], values: Floats, labelled: Table, columns: Columns
) -> Readings:
    table, label = points.table, labelled.find(columns.label) or columns.label
    require(len(table), f"{table.label} has no rows under its header")
    timing = table.times(columns.time, missing=True) if columns.time else None
    times, kind = timing or (np.zeros(len(table)), "number")
    return Readings(points, features, values, label, labelled.text(label), times, kind)


def _read_records(source: Any, columns: Columns, crs: str | None, stations: Any) -> Readings:
    """Records with a column for each station, or else with a column that names each row's."""
    places = _read_places(stations, "the stations", columns, crs)
    table = read_table(source, *columns.when or columns.required, label="the pilot")
    codes, timing = _codes(places.table, columns.label), list(map(table.find, columns.when))
    headers = [header for header in table.headers if header and header not in timing]
    matches = (
        {h: own[cell_key(h)] for h in headers if cell_key(h) in own} for own in codes.values()
    )
    notes = []
    if len(wide := max(matches, key=len, default={})) > 1:
        require(
            len(columns.values) <= 1,
            f"{table.label} has a column for each station, and so one value; give --value once",
        )
        features = list(columns.values) or ["value"]
        values = np.concatenate([table.numbers(name, missing=True) for name in wide])[:, None]
        station = np.repeat(list(wide.values()), len(table))
        if others := [name for name in headers if name not in wide]:
            notes.append(f"These columns name no station, and are left out: {listing(others)}.")
        table = _only(table, timing).take(np.tile(np.arange(len(table)), len(wide)))
    else:
        station = _stations_of(table, places.table, codes)
        features, values = _values(table, columns)
    points = replace(places, table=table, xy=places.xy[station])
    found = _readings(points, features, values, places.table.take(station), columns)
    return replace(found, notes=tuple(notes))


def _codes(stations: Table, label: str) -> dict[str, dict[Any, int]]:
    """Each column that tells all the stations apart, with the row of each of its cells."""
    codes = {
        header: {cell_key(cell): row for row, cell in enumerate(stations.text(header))}
        for header in stations.headers
        if header and header != stations.find(label)
    }
    return {header: rows for header, rows in codes.items() if len(rows) == len(stations)}


def _only(table: Table, headers: list[Any]) -> Table:
    columns = [table.columns[table.headers.index(header)] for header in headers]
    return replace(table, headers=headers, columns=columns)


def _stations_of(records: Table, stations: Table, codes: dict[str, dict[Any, int]]) -> Ints:
    """Each record's row among the stations, by the first column that the two tables share."""
    for header, rows in codes.items():
        if records.find(header):
            names, which = np.unique(records.text(header), return_inverse=True)
            found = np.array([rows.get(cell_key(name), -1) for name in names], int)[which]
            records.check(found >= 0, f"{header} is not in {stations.label}; add the station there")
            return found
    raise DesignoptError(
        f"nothing links {records.label} to {stations.label}; name its columns by the stations' "
        "codes, or give both tables a column of those codes, with each station listed once"
    )
