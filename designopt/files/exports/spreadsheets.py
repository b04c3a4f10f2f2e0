"""CSV and xlsx."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from xlsxwriter import Workbook

from designopt.assess.evaluation import ASSUMPTIONS, ERRORS
from designopt.files import designs
from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import whole_file

_DATE_FORMATS = {"date": "yyyy-mm-dd", "datetime": "yyyy-mm-dd hh:mm:ss"}
_FIRST_DATE = "1900-03-01"  # Excel counts no earlier date rightly


def write_csv(sheets: FieldSheets, path: Path) -> None:
    designs.write_csv(sheets.observations_with_reserves, path)


def write_xlsx(sheets: FieldSheets, path: Path) -> None:
    evaluation = sheets.evaluation
    figures = {name: getattr(evaluation, name) for name in (*ERRORS, "cost")}
    figures |= {"ess_T1": evaluation.ess[0], "ess_T2": evaluation.ess[1]}
    notes = [("broken rule", rule) for rule in evaluation.broken] + [("assumptions", ASSUMPTIONS)]
    tables = {
        "observations": sheets.observations,
        "sites": sheets.sites,
        "reserves": sheets.reserves,
        "routes": sheets.routes,
        "summary": pd.DataFrame([*figures.items(), *notes], columns=["figure", "value"]),
    }
    content = io.BytesIO()
    with Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        for name, table in tables.items():
            if len(table):
                _write_sheet(book, name, table, _DATE_FORMATS.get(sheets.problem.times.kind))
    with whole_file(path) as draft:
        draft.write_bytes(content.getvalue())


def _write_sheet(book: Workbook, name: str, table: pd.DataFrame, dates: str | None) -> None:
    """Each cell's type is stated, as the library's own guess would turn text into formulas."""
    sheet = book.add_worksheet(name)
    bold, dated = book.add_format({"bold": True}), book.add_format({"num_format": dates})
    for column, (header, values) in enumerate(table.items()):
        sheet.write_string(0, column, header, bold)
        cells = values.tolist()
        widest = max(len(header) + 3, *(len(str(cell)) for cell in cells[:100]))
        sheet.set_column(column, column, min(widest + 1, 40))
        if header == "time" and dates and min(cells) >= _FIRST_DATE:
            for row, moment in enumerate(np.array(cells, "datetime64[s]").tolist(), start=1):
                sheet.write_datetime(row, column, moment, dated)
            continue
        for row, cell in enumerate(cells, start=1):
            (sheet.write_string if isinstance(cell, str) else sheet.write_number)(row, column, cell)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
