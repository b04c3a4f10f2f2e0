"""Design files: one observation a row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from designopt.files.tables.cells import plain
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.coordinates import X, Y, named_like_degrees, read_xy
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table
from designopt.files.writing import whole_file
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design, sample_key
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import WGS84, Frame, reproject
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.problem import Problem
from designopt.model.times import Times

if TYPE_CHECKING:
    import pandas as pd

TIME = ("time", "date", "datetime")

_NEGATIVE = re.compile(r"-\d+([.,]\d+)?([eE][+-]?\d+)?")


def read_design(problem: Problem, source: Any) -> Design:
    """Read a CSV or xlsx file, or a data frame, with the columns sample, x, y and time."""
    table = read_table(source, "sample", X, Y, label="the design")
    check_limit(len(table), MAX_OBSERVATIONS, f"rows in {table.label}", "split the campaign")
    order = None
    if table.find("order") and not np.isnan(places := table.numbers("order", missing=True)).all():
        whole = (places % 1 == 0) & (np.abs(places) < 1e9)
        table.check(whole, "order must be a whole number, in every row or in none")
        order = places.astype(np.int64)
    sample = read_samples(table, [sample.name for sample in problem.samples])
    xy = _places(table, problem.sites.frame)
    return problem.snap(Design(sample, xy, read_times(table, problem.times), order))


def read_samples(table: Table, names: Sequence[str], column: str = "sample") -> Ints:
    """Each row's sample, given as T1, T2 and so on, or by a name that no other sample has."""
    sample = np.full(len(table), -1)
    keys = [sample_key(index) for index in range(len(names))]
    uses = Counter(map(plain, names))
    names = [name if uses[plain(name)] == 1 else "" for name in names]
    # Where names are numbers, such as a raster's classes, a bare 2 does not stand for T2.
    numbers = [] if any(map(str.isdecimal, names)) else [key[1:] for key in keys]
    for labels in numbers, names, list(map(spreadsheet_text, names)), keys:
        for index, label in enumerate(labels):
            if label:
                sample[table.matches(column, [label])] = index
    if (sample < 0).any():
        choices = ", ".join(label for label in (*keys, *names) if label)
        cell = table.text(column)[sample.argmin()]
        table.check(sample >= 0, f"{column} must be one of {choices}, not {cell!r}")
    return sample


def _places(table: Table, frame: Frame) -> Floats:
    """Each row's place. Columns named like lon/lat are WGS 84 where the sites are projected."""
    xy = read_xy(table)
    if frame.crs is not None:
        if named_like_degrees(table) and not frame.geographic:
            xy = reproject(xy, WGS84, frame.crs)
        on_earth = (np.abs(reproject(xy, frame.crs, WGS84)) <= (360, 90)).all(axis=1)
        table.check(on_earth, "x and y are no place in the sites' CRS; give them as the sites are")
    return xy


def read_times(table: Table, times: Times) -> Floats:
    """Each row's time. A problem with a single time needs no such column."""
    if table.find(TIME) is None:
        require(len(times) == 1, f"{table.label} has no column 'time'; add each row's time")
        return np.full(len(table), times.values[0])
    try:
        values = table.times(TIME, times.kind)[0]
    except DesignoptError as error:
        kind = "numbers" if times.kind == "number" else "dates"
        raise DesignoptError(f"{error} (the problem's times are {kind})") from None
    coded = missing_codes(values) & (times.locate(values) < 0)
    table.check(~coded, "time is a code for no data; give the true one, or delete the row")
    return values


def _columns(problem: Problem, design: Design, weights: Floats | None) -> dict[str, Any]:
    site = problem.sites.locate(design.xy)
    ids = np.array(problem.sites.names(np.maximum(site, 0)), dtype=object)
    # Places that are no candidates are numbered apart, so that each still has one ID.
    elsewhere = np.unique(design.xy[site < 0], axis=0, return_inverse=True)[1]
    ids[site < 0] = [f"X{number + 1}" for number in elsewhere.ravel()]
    dated = problem.times.kind != "number"
    columns = {
        "sample": [sample_key(index) for index in design.sample],
        "x": design.xy[:, 0],
        "y": design.xy[:, 1],
        "time": problem.times.labels(design.time) if dated else design.time,
        "site": ids,
        "name": [problem.names[index] for index in design.sample],
        "order": design.order,
        "weight": weights,
    }
    return {name: values for name, values in columns.items() if values is not None}


def design_table(problem: Problem, design: Design, weights: Floats | None = None) -> "pd.DataFrame":
    """The columns sample, x, y, time, site and name, then order and weight where there are any."""
    import pandas as pd

    return pd.DataFrame(_columns(problem, design, weights))


def write_design(
    problem: Problem, design: Design, path: str | Path, weights: Floats | None = None
) -> None:
    """Write `design_table` as a CSV file that reads back as the same design."""
    write_csv(_columns(problem, design, weights), path)


def write_csv(columns: Mapping[str, Iterable[Any]], path: str | Path) -> None:
    """Write columns, or a data frame, with numbers at full precision and text kept as text."""
    cells = [[_cell(value) for value in values] for _, values in columns.items()]
    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow(map(spreadsheet_text, columns))
    writer.writerows(zip(*cells, strict=True))
    text = buffer.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, and takes a file that starts "ID" for SYLK.
    # Other readers may stumble on the mark, so it is there only where it is needed.
    marked = not text.isascii() or text.startswith("ID")
    with whole_file(path) as draft:
        draft.write_bytes(text.encode("utf-8-sig" if marked else "utf-8"))


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run: an apostrophe goes before what starts a formula."""
    text = text.replace("\r", " ")
    formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _NEGATIVE.fullmatch(text)
    return f"'{text}" if formula else text


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return spreadsheet_text(value)
    text = str(value)
    return "" if text in ("None", "nan", "NaT", "<NA>") else text.removesuffix(".0")
