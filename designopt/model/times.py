"""The candidate times."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats, Ints
from designopt.model.errors import require
from designopt.model.limits import MAX_TIMES, check_limit

SECONDS_A_DAY = 86_400

TimeKind = Literal["number", "date", "datetime"]


def _array(times: Any) -> NDArray[Any]:
    """Times as an array, with Python's and pandas' dates as NumPy's."""
    times = np.asarray(times)
    if times.dtype != object or not all(isinstance(time, date) for time in times.flat):
        return times
    zoned = any(getattr(time, "tzinfo", None) for time in times.flat)
    require(not zoned, "times must be clock times with no UTC offset; drop their time zone")
    return times.astype("datetime64[us]")


def as_days(times: Any) -> Floats:
    """Numbers as they are, and dates as days since 1970, whatever their unit."""
    times = _array(times)
    if times.dtype.kind == "M":
        times = (times - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    elif times.dtype.kind == "m":
        times = times / np.timedelta64(1, "D")
    return np.ascontiguousarray(times, dtype=float)


@dataclass(frozen=True, eq=False)
class Times:
    """Candidate times, rising. Dates and date-times are held as days since 1970-01-01."""

    values: Floats = field(default_factory=lambda: np.zeros(1))
    kind: TimeKind = "number"

    def __post_init__(self) -> None:
        dated = _array(self.values).dtype.kind == "M"
        object.__setattr__(self, "values", as_days(self.values))
        if dated:
            object.__setattr__(self, "kind", "datetime" if (self.values % 1).any() else "date")
        require(self.values.ndim == 1 and len(self.values), "times must list at least one time")
        check_limit(len(self.values), MAX_TIMES, "times", "use a longer times.step")
        require(np.isfinite(self.values).all(), "times must be finite numbers")
        require((np.diff(self.values) > 0).all(), "times must rise, with none repeated")

    def __len__(self) -> int:
        return len(self.values)

    def locate(self, times: Floats) -> Ints:
        """The candidate at each time, or -1. A file's rounding of times is forgiven."""
        nearest = np.searchsorted((self.values[1:] + self.values[:-1]) / 2, times)
        tolerance = 1e-6 * np.diff(self.values).min(initial=1.0)
        return np.where(np.abs(self.values[nearest] - times) <= tolerance, nearest, -1)

    def labels(self, times: Floats) -> list[str]:
        """Times as files and messages give them: ISO dates, or numbers at full precision."""
        if self.kind == "number":
            return [repr(time).removesuffix(".0") for time in np.asarray(times, float).tolist()]
        stamps = np.rint(np.asarray(times) * SECONDS_A_DAY).astype("datetime64[s]")
        whole_days = self.kind == "date" and not np.any(np.mod(times, 1))
        return np.datetime_as_string(stamps, unit="D" if whole_days else "s").tolist()
