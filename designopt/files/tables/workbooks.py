"""The sheets of an xlsx workbook, as rows of text."""

import re
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from designopt.files.tables.cells import Numeral
from designopt.files.tables.text import reading
from designopt.model.errors import DesignoptError


@contextmanager
def open_sheets(path: Path) -> Iterator[list[Any]]:
    """The sheets, visible ones first."""
    from openpyxl import load_workbook

    try:
        with (
            reading(path),
            warnings.catch_warnings(action="ignore"),  # remarks on styles and extensions
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            yield sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
    except (BadZipFile, KeyError, ValueError, SyntaxError, EOFError, zlib.error):
        raise DesignoptError(f"{path} is not an xlsx workbook; save it again as one") from None


def sheet_rows(sheet: Any) -> Iterator[Sequence[str]]:
    sheet.reset_dimensions()  # some programs state a wrong size
    for cells in sheet.iter_rows():
        yield [_as_shown(cell) for cell in cells]


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, float):
        return Numeral(value)
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # an ID such as 007
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)
