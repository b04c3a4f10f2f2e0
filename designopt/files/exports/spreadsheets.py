"""CSV and xlsx."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from designopt.files import designs
from designopt.files.exports.layers import Layers
from designopt.files.writing import whole_file
from designopt.model.errors import require

_FIRST_DATE = "1900-03-01"  # Excel counts no earlier date rightly
_MAX_ROWS = 1_048_575  # under the header
_MAX_TEXT = 32_000  # a cell holds 32,767 UTF-16 units, and some letters take two


def write_csv(layers: Layers, path: Path) -> None:
    designs.write_csv(layers.table, path)


def write_xlsx(layers: Layers, path: Path) -> None:
    summary = pd.DataFrame(layers.summary, columns=["figure", "value"])
    tables = layers.points | {"routes": layers.routes, "summary": summary}
    filled = {name: table for name, table in tables.items() if len(table)}
    write_workbook(filled, path, layers.dated)


def write_workbook(tables: Mapping[str, pd.DataFrame], path: Path, dated: bool = False) -> None:
    """A sheet for each table. If `dated`, the columns `time` hold ISO dates, which become dates."""
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for name, table in tables.items():
            require(
                len(table) <= _MAX_ROWS,
                f"{path} cannot hold the {len(table):,} rows of {name}, as a sheet ends at "
                f"{_MAX_ROWS:,}; write .csv instead",
            )
            _write_sheet(book, name, table, dated)
    with whole_file(path) as draft:
        draft.write_bytes(content.getvalue())


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame, dated: bool) -> None:
    """Each cell's type is stated, as the library's own guess would turn text into formulas."""
    sheet, bold = book.add_worksheet(name), book.add_format({"bold": True})
    columns = list(_columns(table))
    for column, (header, cells) in enumerate(columns):
        sheet.write_string(0, column, header, bold)
        widest = max([len(header) + 3, *(len(str(cell)) for cell in cells[:100])])
        sheet.set_column(column, column, min(widest + 1, 40))
        if header == "time" and dated and min(cells) >= _FIRST_DATE:
            style = book.add_format({"num_format": "yyyy-mm-dd" + " hh:mm:ss" * ("T" in cells[0])})
            for row, moment in enumerate(np.array(cells, "datetime64[s]").tolist(), start=1):
                sheet.write_datetime(row, column, moment, style)
            continue
        for row, cell in enumerate(cells, start=1):
            if pd.isna(cell):
                continue
            if isinstance(cell, int | float) and not isinstance(cell, bool):
                sheet.write_number(row, column, cell)
            else:
                sheet.write_string(row, column, str(cell))
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), len(columns) - 1)


def _columns(table: pd.DataFrame) -> Iterator[tuple[str, list[Any]]]:
    """Each header and its cells. Text too long for a cell goes on in the next columns."""
    for header, values in table.items():
        cells = values.tolist()
        texts = [cell if isinstance(cell, str) else "" for cell in cells]
        yield (
            str(header),
            [text[:_MAX_TEXT] or cell for text, cell in zip(texts, cells, strict=True)],
        )
        starts = range(_MAX_TEXT, max(map(len, texts), default=0), _MAX_TEXT)
        for part, start in enumerate(starts, 2):
            yield f"{header} ({part})", [text[start:][:_MAX_TEXT] or None for text in texts]
