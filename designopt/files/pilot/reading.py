"""Reading a labelled pilot survey, and fitting it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.designs import TIME
from designopt.files.tables import cells
from designopt.files.tables.coordinates import X, Y, frame_for, named_like_degrees, xy_columns
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Column, Table, TimeKind, listing
from designopt.fit.fitting import check_options, fit
from designopt.fit.pilot import Pilot
from designopt.fit.result import Fit
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import crs_text

_NO_LABEL = cells.MISSING - {"none"}  # "none" names a class, as in none, light and severe
_NO_DATA = 1e30  # rasters mark gaps with the largest floats


@dataclass(frozen=True, eq=False)
class Survey:
    """A pilot, with what its table called things."""

    pilot: Pilot
    source: str
    value: str  # such as "log zinc"
    label: str  # the column that tells the classes apart
    labels: NDArray[np.object_]  # each value's cell in that column
    crs: str | None
    time_kind: TimeKind
    skipped: int
    notes: tuple[str, ...]

    def class_labels(self, index: int) -> list[str]:
        found = sorted(set(self.labels[self.pilot.sample == index]))
        return list({cells.plain(cell): cell for cell in reversed(found)}.values())[::-1]

    def class_name(self, index: int) -> str:
        return f"{self.label} {listing(self.class_labels(index), most=3)}"


@dataclass(frozen=True, eq=False)
class PilotFit(Fit):
    """A `Fit`, with the survey that it came from."""

    survey: Survey

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {"skipped": self.survey.skipped}


def fit_pilot(
    source: Any,
    value: str,
    label: str | Mapping[str, Any],
    *,
    log: bool = False,
    time: str | None = None,
    model: str | None = None,
    shared: bool = False,
    method: str = "ml",
    anisotropy: bool = False,
    crs: str | int | None = None,
    x: str | None = None,
    y: str | None = None,
) -> PilotFit:
    """Fit both means, the variance and the correlations to a CSV or xlsx file or a data frame.

    `label`, as "soil=1,2" or {"soil": [1, 2]}, picks class 1; all other rows are class 2. Without
    a `model` the families are compared. `shared` fits one correlation model to both classes.
    """
    model, method = model and model.lower(), method.lower()
    check_options(model, method)
    crs = None if crs is None else crs_text(crs)
    survey = read_survey(source, value, label, log, time, crs, x or X, y or Y)
    try:
        found = fit(survey.pilot, model, shared, method, anisotropy)
    except DesignoptError as error:
        raise DesignoptError(f"{survey.source}: {error}") from None
    return PilotFit(**vars(replace(found, notes=survey.notes + found.notes)), survey=survey)


def read_survey(
    source: Any,
    value: str,
    label: str | Mapping[str, Any],
    log: bool,
    time: str | None,
    crs: str | None,
    x: Column,
    y: Column,
) -> Survey:
    column, wanted = _split_label(label)
    when = [time] if time else []
    table = read_table(source, value, column, x, y, *when, text=[column], label="the pilot")
    x, y = xy_columns(table, x, y)
    require(len(table), f"{table.label} has no rows under its header")
    values, labels = table.numbers(value, missing=True), table.text(column)
    xy = np.column_stack([table.numbers(axis, missing=True) for axis in (x, y)])
    times, kind = table.times(time, missing=True) if time else (np.zeros(len(table)), "number")
    first = _first_class(table, column, wanted)
    unlabelled = ~first & np.array([cell.lower() in _NO_LABEL for cell in labels])
    gaps = [np.isnan(values), unlabelled, *np.isnan(xy).T, np.isnan(times)]
    kept = ~np.any(gaps, axis=0)
    notes = []
    if skipped := int((~kept).sum()):
        causes = ", ".join(
            f"{gap.sum():,} with no {table.find(name)}"
            for name, gap in zip([value, column, x, y, *when], gaps, strict=False)
            if gap.any()
        )
        require(kept.any(), f"{table.label} has no complete row ({causes})")
        notes.append(
            f"Skipped {skipped:,} of {len(table):,} rows for missing values ({causes}); the "
            f"first is row {table.rows[kept.argmin()]}."
        )
    notes += _doubtful_labels(set(labels[kept & ~first]), wanted)
    name = table.find(value) or value
    coded = kept & (np.abs(values) > _NO_DATA)
    table.check(~coded, f"{name} is {values[coded.argmax()]:g}, a code for no data; clear the cell")
    if log:
        bad = kept & (values <= 0)
        table.check(
            ~bad,
            f"{name} is {values[bad.argmax()]:g}, and --log needs values above zero "
            f"({bad.sum():,} in all are not); add a constant to the column, or leave out --log",
        )
    named = named_like_degrees(table, x, y)
    frame = frame_for(xy[kept], crs, table.label, named=named, key="--crs")
    values = np.log(values[kept]) if log else values[kept]
    pilot = Pilot(values, np.where(first[kept], 0, 1), xy[kept], times[kept], frame)
    if not time and pilot.revisited and (unused := table.find(TIME)):
        notes.append(
            f"Values at one site were taken as simultaneous repeats; if {unused!r} says when "
            "they were made, pass it as --time."
        )
    name, column = "log " * log + name, table.find(column) or column
    return Survey(pilot, table.label, name, column, labels[kept], crs, kind, skipped, tuple(notes))


def _split_label(label: str | Mapping[str, Any]) -> tuple[str, list[Any]]:
    if isinstance(label, str):
        column, _, listed = label.partition("=")
        wanted = [each.strip() for each in listed.split(",") if each.strip()]
    else:
        require(len(label) == 1, "label must name one column, such as {'soil': [1, 2]}")
        ((column, given),) = label.items()
        wanted = list(given) if isinstance(given, set) else np.atleast_1d(given).tolist()
    require(
        column.strip() and wanted,
        f"--label must be a column and the values of class 1, such as soil=1,2, not {label!r}",
    )
    return column.strip(), wanted


def _first_class(table: Table, column: str, wanted: list[Any]) -> NDArray[np.bool_]:
    for each in wanted:
        if not table.matches(column, [each]).any():
            raise DesignoptError(
                f"{table.label} has no row with {column} = {each}; in --label, choose among "
                f"{listing(table.values(column))}"
            )
    return table.matches(column, wanted)


def _doubtful_labels(others: set[str], wanted: list[Any]) -> list[str]:
    """Every other label is class 2, so a slip in typing would change a row's class unseen."""
    words = [cells.plain(each) for each in wanted if not any(map(str.isdigit, str(each)))]
    slips = [
        repr(cell)
        for cell in sorted(others)
        if get_close_matches(cells.plain(cell), words, cutoff=0.8)
    ]
    nones = [repr(cell) for cell in sorted(others) if cell.lower() in cells.MISSING]
    doubts = (slips, "are class 1, mend the label"), (nones, "have no class, clear the label")
    return [
        f"Rows labelled {listing(found)} count as class 2; if they {mend}."
        for found, mend in doubts
        if found and len(others) > 1
    ]
