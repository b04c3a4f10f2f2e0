"""Numbers and dates as people spell them. What could mean two things is refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "-"))
COMPACT_DATE = re.compile(r"((?:19|20)\d\d(?:0\d|1[012])[0-3]\d)([0-2]\d(?:[0-5]\d){0,2})?")

_SPELLINGS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}'\u2019\s]\d{{3}})+)([{mark}]\d*)?(?<=[\d.])"
        r"([eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_NUMERIC_DATE = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
_EPOCH = datetime(1970, 1, 1)
_SERIAL_EPOCH = datetime(1899, 12, 30)
_SERIALS = 20_000, 80_000  # 1954 to 2119
_TRUTH: dict[str, float | str] = {"true": 1.0, "false": 0.0}  # many formats store these as 1 and 0


class CellError(ValueError):
    """A cell that cannot be read. The table that holds it adds the file and the row."""

    def __init__(self, cell: str, complaint: str) -> None:
        super().__init__(f"{cell!r} {complaint}")
        self.cell = cell


class Numeral(str):
    """A workbook's number as text: its point is a decimal one, whatever the other cells use."""


def plain(name: object) -> str:
    """A header or a class name, with case and spacing set aside."""
    text = unicodedata.normalize("NFKC", str(name))
    return " ".join(text.replace("_", " ").casefold().split())


def number(cell: str, mark: str) -> float | None:
    """The cell's value where `mark` is the decimal mark, if it has one."""
    if isinstance(cell, Numeral):
        return float(cell)
    cell = cell.replace("\u2212", "-")
    if _SPELLINGS[mark].fullmatch(cell) and any(map(str.isdigit, cell)):
        return float(re.sub(rf"[^\deE+\-{mark}]", "", cell).replace(mark, "."))
    return None


def cell_key(cell: str, mark: str = ".") -> float | str:
    """What a cell is matched by: case and spacing are set aside, and 007, 7.0 and 7 are one."""
    value = number(cell, mark)
    if value is None or abs(value) > 2**53:
        return _TRUTH.get(text := plain(cell), text)
    return value


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves to be in use: 0,5 does, but 1,500 does not."""
    return {
        mark
        for cell in cells
        for mark, other in (".,", ",.")
        if mark in cell and number(cell, mark) is not None and number(cell, other) is None
    }


def numbers(cells: Sequence[str], usual_marks: set[str]) -> list[float]:
    """Read one column's cells with one decimal mark: its own, or else the table's."""
    marks = decimal_marks(cells) or usual_marks
    values = []
    for cell in cells:
        readings = {number(cell, mark) for mark in marks or ".,"} - {None}
        if len(readings) > 1:
            raise CellError(cell, "may hold decimals or thousands; add a 0, or drop the mark")
        if (value := next(iter(readings), None)) is None:
            raise CellError(cell, "is not a number")
        values.append(value)
    return values


def days(moment: date) -> float:
    """Days since 1970-01-01. A time with a UTC offset is converted to UTC."""
    if not isinstance(moment, datetime):
        return float((moment - _EPOCH.date()).days)
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) / timedelta(days=1)


def serial_date(cell: str) -> datetime | None:
    """The moment that a spreadsheet means by a number such as 46510, if the cell is one."""
    value = number(cell, ".") or number(cell, ",") or 0
    if _SERIALS[0] <= value < _SERIALS[1]:
        return _SERIAL_EPOCH + timedelta(seconds=round(value * 86_400))
    return None


def moments(cells: Sequence[str]) -> list[datetime]:
    """Read one column's dates. One day past the 12th settles the order for them all."""
    parts = [match for cell in cells if (match := _NUMERIC_DATE.fullmatch(cell))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in parts)
    month_first = any(int(match[3]) > 12 for match in parts)
    if day_first == month_first:
        for match in parts:
            if int(match[1]) != int(match[3]):
                raise CellError(match[0], "may have the day or the month first; write YYYY-MM-DD")
    return [_moment(cell, day_first) for cell in cells]


def _moment(cell: str, day_first: bool) -> datetime:
    compact = COMPACT_DATE.fullmatch(cell)
    with suppress(ValueError):
        return datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}" if compact else cell)
    if serial := serial_date(cell):
        return serial
    if re.fullmatch(r"[\d.,]{1,7}|\d+[.,]\d+", cell):
        raise CellError(
            cell, "is a number, not a date; write YYYY-MM-DD, or give its column a date format"
        )
    from dateutil.parser import parse

    spelt = cell
    if match := _NUMERIC_DATE.fullmatch(cell):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        year = match[4] if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
        spelt = f"{year}-{month}-{day} {match[5]}"
    spelt = re.sub(r"(GMT|UTC)(?=[+-])", "", spelt)  # the parser takes GMT+2 for two hours behind
    with suppress(ValueError, OverflowError):
        # The parser fills gaps from its default, so a whole date is one that ignores it.
        # A zone's name is set aside, or its meaning would hang on this machine's own zone.
        first, second = (
            parse(spelt, default=datetime(2000 + n, n, n), tzinfos=lambda _, offset: offset)
            for n in (1, 3)
        )
        if first == second:
            return first
    raise CellError(cell, "is not a date; write YYYY-MM-DD")
