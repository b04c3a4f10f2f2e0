"""Reading tables as people save them: the header and the separator are found by column names."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import webencodings
from numpy.typing import NDArray

from designopt.files.tables.table import Column, Table, find_column, no_column
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_SITES, check_limit

LAYERS = (".geojson", ".json", ".gpkg", ".shp", ".zip", ".fgb", ".kml", ".gpx")
SEPARATORS = ",;\t| "
HEADER_ROWS = 100  # how far down a header is looked for
SMALL = 1 << 19  # bytes that the csv module reads in less time than pandas takes to import


class _Header(NamedTuple):
    found: int  # how many of the required columns it has
    names: list[str]
    row: int
    cells: list[str]  # as they were typed


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into a message."""
    try:
        yield
    except FileNotFoundError:
        raise DesignoptError(f"{path} does not exist; check the path") from None
    except OSError as error:
        raise DesignoptError(f"cannot read {path}: {error.strerror or error}") from None
    except UnicodeDecodeError:
        raise DesignoptError(f"{path} is not UTF-8 text; save it again as UTF-8") from None


def read_table(
    source: Any, *required: Column, text: Iterable[Column] = (), label: str = "the data frame"
) -> Table:
    """Read a CSV or xlsx file, or a data frame, that has the required columns.

    Columns in `text`, such as IDs, keep their spelling even where it looks like a number.
    """
    if isinstance(source, str | Path):
        path = Path(source)
        require(
            path.suffix.lower() not in (".xls", ".ods", *LAYERS),
            f"{path} is in a format that is not read as a table; save it as .xlsx or CSV",
        )
        with reading(path):
            if path.suffix.lower() in (".xlsx", ".xlsm"):
                return _without_total(_read_workbook(path, required, text))
            return _without_total(_read_text(path, required, text))
    require(hasattr(source, "columns"), f"expected a path or a data frame, not {type(source)}")
    table = frame_table(source, label)
    _require_columns(label, table.headers, required)
    return table


def frame_table(frame: Any, label: str) -> Table:
    """A data frame's columns; its rows are numbered from 1."""
    columns = [_column(values) for _, values in frame.items()]
    return Table(label, [str(name).strip() for name in frame], columns, np.arange(len(frame)) + 1)


def _column(values: Any) -> NDArray[Any]:
    values = values.infer_objects()
    if values.dtype.kind == "f" and not isinstance(values.dtype, np.dtype):  # pandas' own floats
        return values.to_numpy(dtype=float, na_value=np.nan)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        return values.to_numpy()
    return values.astype(str).where(values.notna(), "").to_numpy(dtype=object)


def _without_total(table: Table) -> Table:
    """A spreadsheet's closing row of sums would pass for one more place."""
    last = [str(column[-1]).strip(" :").lower() for column in table.columns if len(column)]
    if next(filter(None, last), None) in ("total", "totals", "grand total"):
        return table.take(np.arange(len(table) - 1))
    return table


def _require_columns(label: str, names: list[str], required: Sequence[Column]) -> None:
    for column in required:
        if find_column(names, column) is None:
            raise no_column(label, [name for name in names if name], column)


def _best_header(rows: Iterable[list[str]], required: Sequence[Column]) -> _Header:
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


def _split(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)


def _read_text(path: Path, required: Sequence[Column], text: Iterable[Column]) -> Table:
    with path.open("rb") as file:
        # A legacy encoding cannot be told from its bytes. What is not UTF-8 becomes U+FFFD, which
        # `Table` refuses in the columns that are used.
        head, encoding = webencodings.decode(file.read(SMALL), "utf-8", errors="replace")
        more = file.read(1)
    try:
        header = _Header(-2, [], 0, [])
        for trial in SEPARATORS:
            other = _best_header(_split(head, trial), required)
            if other.found > header.found:
                header, separator = other, trial
            if header.found == len(required) and len(header.names) > 1:
                break
        require(header.names, f"{path} is empty")
        require(
            header.found == len(required) or "\0" not in head,
            f"{path} is not a table in text; save it as CSV UTF-8, or as .xlsx",
        )
        _require_columns(str(path), header.names, required)
        if more:
            return _read_large(path, encoding.codec_info.name, header, separator, text)
        rows = list(_split(head + "\n\n", separator))
    except csv.Error as error:
        raise DesignoptError(f"{path} is not a CSV table ({error}); check its quotes") from None
    # An open quote swallows the rest of the file, down to the empty line that was added to it.
    require(not rows[-1], f"{path}, row {len(rows)} opens a quote that never closes; remove it")
    return _from_rows(str(path), header, rows, separator)


def _holds_data(cells: list[str], header: _Header) -> bool:
    """Empty rows, comments and the header again, as in files that were joined, hold none."""
    line = "".join(cells).strip()
    comment = line.startswith("#") and not any(cells[1:])
    return bool(line) and not comment and cells != header.cells


def _from_rows(label: str, header: _Header, rows: list[list[str]], separator: str) -> Table:
    width, kept, numbers = len(header.names), [], []
    for number, cells in enumerate(rows[header.row + 1 :], header.row + 2):
        if _holds_data(cells, header):
            if "".join(cells[width:]).strip():
                raise DesignoptError(
                    f"{label}, row {number} has more cells than the header's {width}; "
                    f"put quotes round any cell that holds {separator!r}"
                )
            kept.append(cells[:width] + [""] * (width - len(cells)))
            numbers.append(number)
    columns = list(np.array(kept, dtype=object).reshape(-1, width).T)
    return Table(label, header.names, columns, np.array(numbers, np.int64), separator)


def _positions(names: list[str], columns: Iterable[Column]) -> list[int]:
    return [names.index(name) for column in columns if (name := find_column(names, column))]


def _read_large(
    path: Path, encoding: str, header: _Header, separator: str, text: Iterable[Column]
) -> Table:
    import pandas as pd

    with path.open("rb") as file:
        lines = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 22), b""))
    check_limit(lines - header.row - 1, MAX_SITES, f"rows in {path}", "use fewer")
    names = header.names
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(
                path,
                sep=separator,
                names=range(len(names)),
                index_col=False,
                skiprows=header.row + 1,
                skipinitialspace=True,
                skip_blank_lines=False,
                encoding=encoding,
                encoding_errors="replace",
                keep_default_na=False,
                na_values=[""],
                # Where commas may be decimal, only the whole table can tell what 1.234 means.
                dtype=dict.fromkeys(_positions(names, text), object)
                if separator == ","
                else object,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        raise DesignoptError(f"{path} has rows that do not fit its header: {error}") from None
    frame = frame.dropna(how="all")
    # Python looks only at the rows that may hold no data.
    doubtful = frame[frame.iloc[:, 1:].isna().all(axis=1) | (frame[0] == header.cells[0])]
    doubtful = doubtful.astype(object).fillna("").astype(str)
    rows = zip(doubtful.index, doubtful.to_numpy().tolist(), strict=True)
    if idle := [row for row, cells in rows if not _holds_data(cells, header)]:
        frame = frame.drop(index=idle)
    columns = [_column(values) for _, values in frame.items()]
    return Table(str(path), names, columns, frame.index.to_numpy() + header.row + 2, separator)


def _read_workbook(path: Path, required: Sequence[Column], text: Iterable[Column]) -> Table:
    from openpyxl import load_workbook

    def rows(sheet: Any, verbatim: Sequence[int] = ()) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # some programs state a wrong size
        for cells in sheet.iter_rows(values_only=True):
            yield [_spell(cell, at in verbatim) for at, cell in enumerate(cells)]

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # remarks on styles and extensions
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
            headers = {sheet: _best_header(rows(sheet), required) for sheet in sheets}
            sheet, header = max(headers.items(), key=lambda pair: pair[1].found)
            _require_columns(str(path), header.names, required)
            cells = rows(sheet, _positions(header.names, text))
            return _from_rows(str(path), header, [row[: len(header.names)] for row in cells], "")
    except (BadZipFile, KeyError, ValueError, SyntaxError):
        raise DesignoptError(f"{path} is not an xlsx workbook; save it again as one") from None


def _spell(cell: object, verbatim: bool) -> str:
    """A workbook's cell as text. The number 1.234 is spelt 1.2340, so as not to pass for 1234."""
    text = "" if cell is None else str(cell)
    doubtful = isinstance(cell, float) and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text)
    return text + "0" if doubtful and not verbatim else text
