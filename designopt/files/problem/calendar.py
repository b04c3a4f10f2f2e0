"""Candidate times, and the calendar's rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from statistics import median_low

import numpy as np

from designopt.files.designs import TIME
from designopt.files.keys.schema import CalendarKeys, SampleKeys, TimesKeys
from designopt.files.tables.cells import days, serial_date
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_TIMES, check_limit
from designopt.model.times import SECONDS_A_DAY, TimeKind, Times

Moment = float | date

_SECONDS = {"minute": 60, "hour": 3600, "day": SECONDS_A_DAY, "week": 7 * SECONDS_A_DAY}
_MONTHS = {"month": 1, "year": 12}
_STEP = re.compile(rf"(\d+\.?\d*(?:e[+-]?\d\d?)?)? *(?:({'|'.join([*_SECONDS, *_MONTHS])})s?)?")
_THURSDAY = 3  # 1970-01-01


@dataclass(frozen=True, eq=False)
class Calendar:
    """The candidate times, with the table that they came from, if any."""

    times: Times
    table: Table | None = None
    time_of_row: Ints | None = None

    def by_time(self, key: str, values: Floats) -> Floats:
        """Each time's value, from a value for each row. Rows of one time must agree."""
        assert self.table is not None
        result = np.empty(len(self.times))
        result[self.time_of_row] = values
        self.table.check(
            result[self.time_of_row] == values,
            f"a later row has the same time, but differs in what {key} reads; delete one",
        )
        return result

    def rules(self, key: str, keys: CalendarKeys) -> dict[str, Mask]:
        rules = {}
        if keys.weekdays is not None:
            rules[f"{key}.weekdays"] = self.on_weekdays(f"{key}.weekdays", keys.weekdays)
        if keys.blackout:
            rules[f"{key}.blackout"] = ~self.during(f"{key}.blackout", keys.blackout)
        if isinstance(keys, SampleKeys) and keys.window:
            rules[f"{key}.window"] = self.during(f"{key}.window", [keys.window])
        return rules

    def on_weekdays(self, key: str, weekdays: list[int]) -> Mask:
        require(self.times.kind != "number", f"{key} needs dates, such as times.start = 2027-05-03")
        return np.isin((np.floor(self.times.values) + _THURSDAY) % 7, weekdays)

    def during(self, key: str, spans: list[list[Moment]]) -> Mask:
        """The times within any of the spans, ends included. A date stands for its whole day."""
        times, inside = self.times.values, np.zeros(len(self.times), bool)
        for span in spans:
            first, last = _values(key, [span[0], span[-1]], self.times.kind != "number")
            require(first <= last, f"{key} must be [first, last], but {span[0]} is the later")
            inside |= (times >= first) & (times <= last + _rest_of_day(span[-1]))
        return inside


def read_calendar(keys: TimesKeys | None) -> Calendar:
    if keys is None:
        return Calendar(Times())
    if keys.file is not None:
        table = read_table(keys.file, TIME, label="times.file", encoding=keys.encoding)
        require(len(table), f"{table.label} lists no times")
        check_limit(len(table.values(TIME)), MAX_TIMES, f"times in {table.label}", "list fewer")
        values, kind = table.times(TIME)
        values, time_of_row = np.unique(values, return_inverse=True)
        return Calendar(Times(values, kind), table, time_of_row)
    start = 0.0 if keys.start is None else keys.start
    dated = isinstance(keys.values[0] if keys.values else start, date)
    if keys.values:
        values = np.unique(_values("times.values", keys.values, dated))
    else:
        values = _series("times", start, keys.step or "1", keys.count, keys.end)
    return Calendar(Times(values, _kind(values, dated)))


def window_times(key: str, window: list[Moment], keys: TimesKeys | None, times: Times) -> Floats:
    """A window's times at the campaign's own step: for listed times, their median gap."""
    first, last = _values(key, [window[0], window[-1]], times.kind != "number")
    require(first <= last, f"{key} must be [first, last], but {window[0]} is the later")
    step = keys and keys.step
    if not step and len(times) > 1:
        step = f"{median_low(np.diff(times.values)):.10g}"
    return _series(key, window[0], step or "1", None, window[-1])


def _kind(values: Floats, dated: bool) -> TimeKind:
    if not dated:
        return "number"
    require(values[-1] <= days(date.max), "times run past the year 9999; check times.step")
    return "datetime" if (values % 1).any() else "date"


def _values(key: str, moments: Sequence[Moment], dated: bool) -> list[float]:
    if dated:
        moments = [serial_date(str(moment)) or moment for moment in moments]
    for moment in moments:
        require(
            isinstance(moment, date) == dated,
            f"{key} has {moment}, but the times are {'dates' if dated else 'numbers'}; "
            "use one kind throughout, starting with times.start or times.values",
        )
    return [days(moment) if isinstance(moment, date) else moment for moment in moments]


def _rest_of_day(moment: Moment) -> float:
    whole_day = isinstance(moment, date) and not (isinstance(moment, datetime) and days(moment) % 1)
    return 1 - 0.5 / SECONDS_A_DAY if whole_day else 0.0


def _series(key: str, start: Moment, pace: str, count: int | None, end: Moment | None) -> Floats:
    """Times from `start`, a `pace` apart: `count` of them, or as many as reach `end`."""
    dated = isinstance(start, date)
    size, unit = _step(pace, dated)
    first, last = _values(f"{key}.start", [start], dated)[0], np.inf
    if end is not None:
        last = _values(f"{key}.end", [end], dated)[0] + _rest_of_day(end)
        require(first <= last, f"{key}.end is before {key}.start")
        step = size * (28 * _MONTHS[unit] if unit in _MONTHS else _SECONDS[unit] / SECONDS_A_DAY)
        check_limit((last - first) / step, MAX_TIMES, "times", "use a longer times.step")
        count = int((last - first) / step + 1e-9) + 1
    steps: Floats = np.arange(count or 0, dtype=np.float64) * size
    if not dated:
        # In binary 3 * 0.1 is not 0.3, and the user's windows and designs say 0.3.
        digits = max(-int(Decimal(repr(number)).as_tuple().exponent) for number in (first, size))
        return np.round(first + steps, digits) if 0 < digits < 12 else first + steps
    if unit in _SECONDS:
        values = np.rint(first * SECONDS_A_DAY + steps * _SECONDS[unit]) / SECONDS_A_DAY
    else:
        values = _add_months(first, steps * _MONTHS[unit])
    return values[values <= last]


def _step(step: str, dated: bool) -> tuple[float, str]:
    match = _STEP.fullmatch(step.strip().lower())
    if not match or (match[2] and not dated):
        raise DesignoptError(
            'times.step must be a number above 0 or, with dates, a length such as "6 hours", '
            f'"2 weeks" or "1 month", not {step}'
        )
    size, unit = match[1] or 1, match[2] or "day"
    require(float(size) > 0, "times.step must be above 0")
    require(unit not in _MONTHS or float(size) % 1 == 0, f"times.step must be whole {unit}s")
    return float(size), unit


def _add_months(first: float, months: Floats) -> Floats:
    """The same day and hour of later months, or their last day where they are shorter."""
    start = np.datetime64(int(first // 1), "D").astype("datetime64[M]")
    later = start + np.minimum(months, 1e6).astype(np.int64).astype("timedelta64[M]")
    month = np.timedelta64(1, "M")
    opens, closes = ((later + n * month).astype("datetime64[D]").astype(float) for n in (0, 1))
    return np.minimum(opens + (first // 1 - opens[0]), closes - 1) + first % 1
