"""What the rows of a laboratory's sheet say: the site, the time, the class and the values."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.designs import TIME, read_samples, read_times
from designopt.files.tables.cells import MISSING, cell_key, plain
from designopt.files.tables.coordinates import X, Y
from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.model.sites import Sites

SITE = ("site", "site id", "plot", "plot id", "station", "id")
CLASS = ("truth", "class")
_NO_FEATURES = (*SITE, *CLASS, *TIME, *X, *Y, "sample", "name", "order", "weight", "replicate")

Place = tuple[float, float]


def feature_columns(problem: Problem, table: Table) -> tuple[str, ...]:
    """For a problem that names no features: the table's only columns of measurements."""
    found = []
    known = set(map(table.find, _NO_FEATURES))
    for header in table.headers:
        if header and header not in known and not header.startswith("reserve_"):
            with suppress(DesignoptError):
                if not np.isnan(table.numbers(header, missing=True)).all():
                    found.append(header)
    count = problem.stated.classes.feature_count
    if len(found) == count:
        return tuple(found)
    for header in table.headers if not found else ():  # a stray word may hide the only column
        if header and header not in known:
            table.numbers(header, missing=True)
    raise DesignoptError(
        f"the problem does not name its {count} feature(s), and {table.label} has these columns of "
        f'numbers: {listing(found)}; add a line such as features = ["zinc"] to the problem'
    )


def read_values(table: Table, features: Sequence[str]) -> Floats:
    """A row of raw values for each row, with NaN where a cell is empty."""
    return np.column_stack([table.numbers(name, missing=True) for name in features])


def read_labels(table: Table, column: str) -> NDArray[np.object_]:
    """Names of classes, empty where missing. A class may well be called none."""
    cells = table.text(column)
    return np.where([cell.lower() in MISSING - {"none"} for cell in cells], "", cells)


def read_sites(table: Table, planned: dict[str, Place], sites: Sites) -> list[tuple[str, Place]]:
    """Each row's site as the plan spells it, and its place. A reserve is any other candidate.

    An ID is taken as typed or, failing that, as a spreadsheet may have changed it: 7 for 007.
    """
    typed = table.text(SITE)
    table.check(typed != "", "the site is missing; fill it in or delete the row")
    found = {name: (name, planned[name]) for name in typed if name in planned}
    if others := set(typed) - set(found):
        found |= {name: (name, at) for name, at in _candidates(others, sites, str).items()}
    found |= _alike(set(typed) - set(found), planned)
    if others := set(typed) - set(found):
        found |= _alike(others, _candidates(others, sites, _loosely))
    for row, name in enumerate(typed):
        require(
            name in found,
            f"{table.place(row)}: the site {name!r} is neither in the design nor a candidate; "
            "correct it or delete the row. A reserve goes by its own ID, not its waypoint's name",
        )
    return [found[name] for name in typed]


def _loosely(name: str) -> Hashable:
    return cell_key(name.removeprefix("'"))  # which our own CSV files put before a formula


def _alike(typed: set[str], places: dict[str, Place]) -> dict[str, tuple[str, Place]]:
    """The IDs that are like one of the places', and like no other."""
    alike = defaultdict(list)
    for name, place in places.items():
        alike[_loosely(name)].append((name, place))
    return {name: own[0] for name in typed if len(own := alike[_loosely(name)]) == 1}


def _candidates(typed: set[str], sites: Sites, key: Callable[[str], Hashable]) -> dict[str, Place]:
    """The candidates whose IDs have the key of a typed one."""
    index: Any = range(len(sites))
    if sites.ids is None:  # S1, S2 ...: there may be millions, and each tells its own number
        numbers = (int(name[1:]) - 1 for name in typed if name[1:].isdecimal() and len(name) < 12)
        index = [number for number in numbers if number in index]
    keys = set(map(key, typed))
    names = zip(index, sites.names(index), strict=True)
    return {name: tuple(sites.xy[at].tolist()) for at, name in names if key(name) in keys}


def read_visit_times(table: Table, problem: Problem) -> Floats | None:
    """Each row's time, where the problem has several and the table says which."""
    if len(problem.times) == 1 or table.find(TIME) is None:
        return None
    times = read_times(table, problem.times)
    if problem.times.kind == "date":  # a crew may note the hour too
        times = np.floor(times)
    at = problem.times.locate(times)
    times = np.where(at >= 0, problem.times.values[at], times)
    known = np.union1d(problem.times.values, problem.existing.time)
    slack = max(np.diff(problem.times.values).max(), np.ptp(problem.times.values) / 2)
    table.check(
        (known[0] - slack <= times) & (times <= known[-1] + slack),
        f"{table.find(TIME)} is far outside the campaign; give the time of the visit",
    )
    return times


def read_classes(table: Table, problem: Problem, planned: Ints, label: str | None) -> Ints:
    """The class that each row says was found, or -1. `planned` holds what the design expects.

    With no `label`, it is in the column truth or class, or else in any that holds classes' names.
    """
    if column := label or table.find(CLASS):
        return _classes_in(table, problem, column)
    words = {plain(word) for word in (*problem.keys, *problem.names)}
    words = {word for word in words if word and isinstance(cell_key(word), str)}
    telling = {}
    for header, cells in zip(table.headers, table.columns, strict=True):
        given = [word for word in map(plain, cells) if word not in MISSING]
        if header != table.find(SITE) and 2 * sum(cell in words for cell in given) > len(given):
            try:
                telling[header] = _classes_in(table, problem, header)
            except DesignoptError as error:
                raise DesignoptError(f"{error}. If it is not the class found, drop it") from None
    # An exported design has the class twice, and the crew may have corrected either column.
    news = np.array([np.where(own == planned, -1, own) for own in telling.values()], np.int64)
    found = news.reshape(-1, len(table)).max(axis=0, initial=-1)
    table.check(
        ((news == found) | (news < 0)).all(axis=0) if telling else np.True_,
        f"{listing(list(telling))} give different classes; name the right column with --label",
    )
    return found


def _classes_in(table: Table, problem: Problem, column: str) -> Ints:
    labels, names = read_labels(table, column), [own.name for own in problem.samples]
    if any(names):  # a legend's code 3 need not be T3
        named, keys = set(map(cell_key, names)), map(cell_key, labels)
        table.check(
            np.array([isinstance(key, str) or key in named for key in keys], bool),
            f"{column} is a number, which names no class; use {listing(problem.distinct_names)}",
        )
    found = np.full(len(table), -1)
    found[labels != ""] = read_samples(table.take(labels != ""), names, column)
    return found
