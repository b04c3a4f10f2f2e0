"""Reading tables as people save them: the header and the separator are found by column names."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from designopt.files.tables.table import Column, Table, find_column, no_column
from designopt.files.tables.text import read_text
from designopt.files.tables.workbooks import open_sheets, sheet_rows
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_SITES, check_limit

LAYERS = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".fgb", ".kml", ".kmz", ".gpx")
SEPARATORS = ",;\t| "
HEADER_ROWS = 100  # how far down a header is looked for
LONG = 200_000  # rows, past which a CSV file's numbers are not kept as they were typed

_HEAD = 1 << 20  # characters in which the header is looked for


class _Header(NamedTuple):
    found: int  # how many of the required columns it has
    names: list[str]
    row: int
    cells: Sequence[str]  # as they were typed


def read_table(
    source: Any,
    *required: Column,
    text: Iterable[Column] = (),
    label: str = "the data frame",
    encoding: str | None = None,
    in_step: bool = False,
) -> Table:
    """Read a CSV or xlsx file, or a data frame, that has the required columns.

    Cells keep their spelling, so 007 stays 007. Only a long file's required columns, but for
    those in `text`, are held as numbers. With `in_step`, a table of the required columns alone
    keeps its empty rows, since only their order tells the others apart.
    """
    if not isinstance(source, str | Path):
        require(hasattr(source, "columns"), f"expected a path or a data frame, not {type(source)}")
        table = frame_table(source, label)
        require_columns(label, table.headers, required)
        return table
    path = Path(source)
    require(
        path.suffix.lower() not in (".xls", ".ods", *LAYERS),
        f"{path} is in a format that is not read as a table; save it as .xlsx or CSV",
    )
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        table, header = _read_workbook(path, required)
    else:
        table, header = _read_csv(path, required, text, encoding)
    return _data_rows(table, header, in_step and sum(map(bool, header.names)) == len(required))


def frame_table(frame: Any, label: str) -> Table:
    """A data frame's columns; its rows are numbered from 1."""
    columns = [_column(values) for _, values in frame.items()]
    return Table(label, [str(name).strip() for name in frame], columns, np.arange(len(frame)) + 1)


def require_columns(label: str, names: list[str], required: Sequence[Column]) -> None:
    for column in required:
        if find_column(names, column) is None:
            raise no_column(label, [name for name in names if name], column)


def _column(values: Any) -> NDArray[Any]:
    values = values.infer_objects()
    if values.dtype.kind == "f" and not isinstance(values.dtype, np.dtype):  # pandas' own floats
        return values.to_numpy(dtype=float, na_value=np.nan)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return values.to_numpy()
    return values.astype(str).where(values.notna(), "").to_numpy(dtype=object)


def _best_header(rows: Iterable[Sequence[str]], required: Sequence[Column]) -> _Header:
    """The first row with the most required columns: titles and notes may stand above it."""
    best = _Header(-1, [], 0, [])
    for row, cells in enumerate(itertools.islice(rows, HEADER_ROWS)):
        names = [cell.strip().removeprefix("#").strip() for cell in cells]
        found = sum(find_column(names, column) is not None for column in required)
        if any(names) and (found, len(names) > 1) > (best.found, len(best.names) > 1):
            best = _Header(found, names, row, cells)
        if best.found == len(required) and len(best.names) > 1:
            break
    return best


def _csv_header(path: Path, head: str, required: Sequence[Column]) -> tuple[_Header, str]:
    require("\0" not in head, f"{path} is not a table in text; save it as CSV UTF-8, or as .xlsx")
    header, separator = _Header(-2, [], 0, []), ""
    for trial in SEPARATORS:
        rows = csv.reader(io.StringIO(head), delimiter=trial, skipinitialspace=True)
        try:
            other = _best_header(rows, required)
        except csv.Error as error:
            raise DesignoptError(f"{path} is not a CSV table ({error}); check its quotes") from None
        if other.found > header.found:
            header, separator = other, trial
        if header.found == len(required) and len(header.names) > 1:
            break
    require(header.names, f"{path} is empty")
    require_columns(str(path), header.names, required)
    return header, separator


def _read_csv(
    path: Path, required: Sequence[Column], text: Iterable[Column], encoding: str | None
) -> tuple[Table, _Header]:
    import pandas as pd

    content = read_text(path, encoding).replace("\r\n", "\n").replace("\r", "\n")
    header, separator = _csv_header(path, content[:_HEAD], required)
    length, width = content.count("\n") - header.row - 1, len(header.names)
    check_limit(length, MAX_SITES, f"rows in {path}", "use fewer")
    numeric = set()
    # Where commas may be decimal, only the whole table can tell what 1.234 means.
    if length > LONG and separator == ",":
        numeric = _positions(header.names, required) - _positions(header.names, text)
    # A first line with one more column makes room for cells that overflow the header.
    stream = io.BytesIO((separator.join(map(str, range(width + 1))) + "\n" + content).encode())
    del content
    try:
        frame = pd.read_csv(
            stream,
            sep=separator,
            usecols=range(width + 1),
            index_col=False,
            skiprows=range(1, header.row + 2),
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
            dtype={at: object for at in range(width + 1) if at not in numeric},
        )
    except pd.errors.ParserError as error:
        row = "".join(re.findall(r" row \d+", str(error)))
        raise DesignoptError(f"{path},{row} opens a quote that never closes; remove it") from None
    columns = [
        _column(values) if at in numeric else values.to_numpy(object, na_value="")
        for at, (_, values) in enumerate(frame.items())
    ]
    spill = np.array([not cell.strip() for cell in columns.pop()], bool)
    rows = np.arange(len(frame)) + header.row + 2
    table = Table(str(path), header.names, columns, rows, separator)
    table.check(
        spill,
        f"there are more cells than the header's {width}; put quotes round any cell that holds "
        f"{separator!r}",
    )
    return table, header


def _positions(names: list[str], columns: Iterable[Column]) -> set[int]:
    return {names.index(name) for column in columns if (name := find_column(names, column))}


def _read_workbook(path: Path, required: Sequence[Column]) -> tuple[Table, _Header]:
    with open_sheets(path) as sheets:
        headers = {sheet: _best_header(sheet_rows(sheet), required) for sheet in sheets}
        sheet, header = max(headers.items(), key=lambda pair: pair[1].found)
        require_columns(str(path), header.names, required)
        width = len(header.names)
        rows = [[*cells, *[""] * width][:width] for cells in sheet_rows(sheet)][header.row + 1 :]
    columns = list(np.array(rows, dtype=object).reshape(-1, width).T)
    numbers = np.arange(len(rows)) + header.row + 2
    return Table(str(path), header.names, columns, numbers), header


def _data_rows(table: Table, header: _Header, with_gaps: bool) -> Table:
    """Less empty rows, comments, the header again as in joined files, and a closing total."""

    def cells(row: int) -> list[str]:
        return [str(raw[row]).strip() if raw[row] == raw[row] else "" for raw in table.columns]

    def holds_data(row: int) -> bool:
        first, *others = found = cells(row)
        comment = first.startswith("#") and not any(others)
        return any(found) and not comment and found != [cell.strip() for cell in header.cells]

    # Python looks only at the rows that may hold no data.
    doubtful = np.ones(len(table), bool)
    for raw in table.columns[1:]:
        doubtful &= raw == "" if raw.dtype == object else np.isnan(raw)
    if (first := table.columns[0]).dtype == object:
        doubtful |= first == header.cells[0]
    kept = np.ones(len(table), bool)
    kept[doubtful] = [holds_data(row) for row in np.flatnonzero(doubtful).tolist()]
    for last in np.flatnonzero(kept)[-1:]:
        opening = next(filter(None, cells(last))).strip(" :").lower()
        kept[last] = opening not in ("total", "totals", "grand total")
        if with_gaps:
            gaps = np.flatnonzero(~kept[:last])
            kept[gaps] = [not any(cells(row)) for row in gaps.tolist()]
    return table if kept.all() else table.take(kept)
