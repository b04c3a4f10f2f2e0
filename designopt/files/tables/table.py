"""A table's columns, read as numbers, times or text, with messages that name the row."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.tables import cells
from designopt.files.tables.codes import missing_codes
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.times import TimeKind

Column = str | tuple[str, ...]  # a column's name, or the names that it may go by, best first

_LIST = re.compile(r"[1-9]\d?,[1-9]\d?")


def find_column(headers: Sequence[str], column: Column) -> str | None:
    """The header that means the column, whatever its case, spacing or unit in brackets."""
    for name in (column,) if isinstance(column, str) else column:
        for form in str, cells.plain, lambda text: cells.plain(re.sub(r"[(\[].*[)\]]$", "", text)):
            wanted = name if form is str else cells.plain(name)
            if found := [header for header in headers if form(header) == wanted]:
                return found[0]
    return None


def no_column(label: str, headers: Sequence[str], column: Column) -> DesignoptError:
    name = column if isinstance(column, str) else column[0]
    guess = get_close_matches(name, headers, 1)
    mend = f"did you mean {guess[0]!r}?" if guess else f"its columns are {listing(headers)}"
    return DesignoptError(f"{label} has no column {name!r}; {mend}")


def listing(values: Sequence[str], most: int = 12) -> str:
    shown = ", ".join(value[:40] for value in values[:most]) or "none"
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of numbers, or of text as it was typed."""

    label: str  # the file, as messages name it
    headers: list[str]
    columns: list[NDArray[Any]]
    rows: Ints  # each row's number, as an editor or a spreadsheet shows it
    separator: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    def find(self, column: Column) -> str | None:
        return find_column(self.headers, column)

    def place(self, row: int) -> str:
        return f"{self.label}, row {self.rows[row]}"

    def places(self, rows: Mask) -> str:
        numbers = self.rows[rows].astype(str).tolist()
        return f"{self.label}, row{'s' * (len(numbers) > 1)} {listing(numbers)}"

    def check(self, sound: Mask | np.bool_, complaint: str) -> None:
        """Refuse the first row that is not sound."""
        if not sound.all():
            raise DesignoptError(f"{self.place(int(sound.argmin()))}: {complaint}")

    def take(self, rows: Ints | Mask) -> "Table":
        return replace(self, columns=[raw[rows] for raw in self.columns], rows=self.rows[rows])

    def text(self, column: Column) -> NDArray[np.object_]:
        """Cells as text, without surrounding spaces; missing ones are empty."""
        raw = self._raw(column)
        if raw.dtype == object:
            return np.array([cell.strip() for cell in raw], dtype=object)
        values, which = self._distinct(column)
        return np.array(values, dtype=object)[which]

    def numbers(self, column: Column, *, missing: bool = False, codes: bool = True) -> Floats:
        """Finite numbers. With `missing`, an empty or NA cell gives NaN rather than an error.

        With `codes`, one for a missing value, such as -9999, is refused.
        """
        raw, values = self._raw(column), None
        with suppress(ValueError):  # most columns need no more than one quick pass
            if raw.dtype != object or self._marks == {"."}:
                values = raw.astype(float)
            elif self._marks == {","} and "." not in "".join(raw):
                values = np.array([float(cell.replace(",", ".")) for cell in raw])
        if values is None:
            values = self._parse(column, lambda found: cells.numbers(found, self._marks))
        values = self._finite(column, values, missing)
        if codes and (coded := missing_codes(values)).any():
            code = values[coded][0]
            raise DesignoptError(
                f"{self.places(values == code)}: {self.find(column)} is {code:.10g}, a code for "
                "no data; clear the cell, or if the value is real, add 0.001 to it"
            )
        return values

    def times(
        self, column: Column, kind: TimeKind | None = None, *, missing: bool = False
    ) -> tuple[Floats, TimeKind]:
        """Numbers, or dates as days since 1970, and which they are. `kind` says which to expect."""
        expected = kind
        if kind is None:
            found = [cell for cell in self._distinct(column)[0] if not _is_missing(cell)]
            numeric = [any(cells.number(c, mark) is not None for mark in ".,") for c in found[:99]]
            compact = all(map(cells.COMPACT_DATE.fullmatch, found))
            serial = "date" in cells.plain(self.find(column)) and all(map(cells.serial_date, found))
            dated = compact or serial or 2 * sum(numeric) <= len(numeric)
            kind = "date" if dated else "number"
        if kind == "number":
            return self.numbers(column, missing=missing, codes=expected is None), kind
        values = self._parse(column, lambda found: list(map(cells.days, cells.moments(found))))
        values = self._finite(column, values, missing)
        return values, "datetime" if np.nansum(values % 1) else "date"

    def matches(self, column: Column, wanted: Iterable[object]) -> Mask:
        """Rows that hold one of the values. Case and spacing are set aside, and 1.0 is 1."""
        held, which = self._keys(column)
        keys = {cells.cell_key(str(value)) for value in wanted}
        return np.array([key in keys for key in held], bool)[which]

    def lacks(self, column: Column, wanted: Iterable[object]) -> list[object]:
        """The values that no row matches."""
        held = set(self._keys(column)[0])
        return [value for value in wanted if cells.cell_key(str(value)) not in held]

    def groups(self, columns: Iterable[Column]) -> Ints:
        """A number for each row, the same where rows match in all the columns."""
        codes = [np.zeros(len(self), np.int64)]
        for held, which in map(self._keys, columns):
            first = {key: at for at, key in enumerate(held)}
            codes.append(np.array([first[key] for key in held], np.int64)[which])
        return np.unique(codes, axis=1, return_inverse=True)[1].ravel()

    def values(self, column: Column) -> list[str]:
        """The distinct values of a column."""
        return sorted(set(self._distinct(column)[0]) - {""})

    def _raw(self, column: Column) -> NDArray[Any]:
        if (header := self.find(column)) is None:
            raise no_column(self.label, self.headers, column)
        first, *twins = (c for h, c in zip(self.headers, self.columns, strict=True) if h == header)
        require(
            all(np.array_equal(first, twin) for twin in twins),
            f"{self.label} has two columns named {header!r}; rename one",
        )
        return first

    def _distinct(self, column: Column) -> tuple[list[str], Ints]:
        """Distinct cells as text, and which one each row holds: each is then parsed only once."""
        raw = self._raw(column)
        if raw.dtype == object:
            index = {cell: i for i, cell in enumerate(dict.fromkeys(raw))}
            which = np.fromiter(map(index.__getitem__, raw), np.int64, len(raw))
            return [_stripped(cell) for cell in index], which
        values = np.unique(raw)
        text = [str(value).removesuffix(".0").replace("nan", "") for value in values]
        return text, np.searchsorted(values, raw)

    def _keys(self, column: Column) -> tuple[list[float | str], Ints]:
        values, which = self._distinct(column)
        mark = "," if self._marks == {","} and self._raw(column).dtype == object else "."
        return [cells.cell_key(value, mark) for value in values], which

    def _parse(self, column: Column, parser: Callable[[list[str]], list[float]]) -> Floats:
        found, which = self._distinct(column)
        given = np.array([not _is_missing(cell) for cell in found], bool)
        values = np.full(len(found), np.nan)
        try:
            values[given] = parser([cell for cell in found if not _is_missing(cell)])
        except cells.CellError as error:
            self.check(which != found.index(error.cell), f"{self.find(column)} {error}")
        return values[which]

    def _finite(self, column: Column, values: Floats, missing: bool) -> Floats:
        name = self.find(column)
        self.check(~np.isinf(values), f"{name} is infinite; give a finite number")
        if not missing:
            self.check(~np.isnan(values), f"{name} is missing; fill it in or delete the row")
        return values

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the table may be using, judged by its first rows."""
        sample = {_stripped(c) for raw in self.columns if raw.dtype == object for c in raw[:200]}
        # Where commas part the cells, "1,2" may be a list, which says nothing of 52.123.
        lists = set(filter(_LIST.fullmatch, sample)) if self.separator == "," else set()
        if marks := cells.decimal_marks(sample - lists):
            return marks
        commas, points = (
            any(mark in cell and cells.number(cell, mark) is not None for cell in sample)
            for mark in ",."
        )
        if self.separator == ";":  # semicolons are there to free the comma for decimals
            return set() if points else {","}
        return set() if commas else {"."}


def _is_missing(cell: str) -> bool:
    return cell.lower() in cells.MISSING


def _stripped(cell: str) -> str:
    return cell if isinstance(cell, cells.Numeral) else cell.strip()
