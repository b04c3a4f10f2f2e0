"""The kinds of value that a problem's keys take."""

import codecs
from collections.abc import Mapping
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from designopt.files.tables import cells
from designopt.model.geo.frame import crs_text
from designopt.model.limits import MAX_OBSERVATIONS, MAX_TIMES

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LARGEST = 1e100  # leaves room to square and sum any number


def need(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _native(value: Any) -> Any:
    """NumPy's and pandas' values as Python's. Dates in nanoseconds would become integers."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "M":
        value = value.astype("datetime64[us]")
    return value.tolist() if hasattr(value, "tolist") else value


def _listed(value: Any) -> Any:
    value = _native(value)
    return list(value) if isinstance(value, list | tuple | range | set) else [value]


def _not_boolean(value: Any) -> Any:
    need(not isinstance(value, bool), f"must be a number, not {str(value).lower()}")
    return value


def _source(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        need(hasattr(value, "columns"), "must be a file's path, in quotes")
        return value
    path = (info.context or {}).get("folder", Path()) / str(value).replace("\\", "/")
    try:
        path.stat()
    except FileNotFoundError:
        raise ValueError(
            f"{path} does not exist; paths are relative to the problem file's folder"
        ) from None
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    return path


def _moment(value: Any) -> float | date:
    value = _native(value)
    if isinstance(value, str) or cells.COMPACT_DATE.fullmatch(str(value)):
        value = cells.moments([str(value).strip()])[0]
    if isinstance(value, datetime) and value.tzinfo is not None:  # as in a table
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date):
        return value
    need(
        isinstance(_not_boolean(value), int | float) and abs(value) < LARGEST,
        f"must be a finite number or a date such as 2027-05-03, not {value}",
    )
    return float(value)


def _encoding(name: str) -> str:
    try:
        b"\0\0\0\0".decode(name)
    except (LookupError, ValueError):
        raise ValueError(f'must be the name of one, such as "cp1250", not {name!r}') from None
    return codecs.lookup(name).name


def _id_column(value: Any) -> Any:
    need(value is False or isinstance(value, str), "must be a column's name, or false")
    return value


def _weekday(value: Any) -> int:
    name = cells.plain(value)
    found = [i for i, day in enumerate(WEEKDAYS) if len(name) > 1 and day.startswith(name)]
    need(found, f'must be a day\'s name, such as "mon" or "Friday", not {value!r}')
    return found[0]


def _box(box: list[float]) -> list[float]:
    need(len(box) == 4 and box[1] <= box[3], "must be [xmin, ymin, xmax, ymax]")
    return box


def _span(span: list[Any]) -> list[Any]:
    need(len(span) in (1, 2), "must be one time, or [first, last]")
    return span


def _site(value: Any) -> str | list[float]:
    if isinstance(value, str | int | np.integer):
        return str(value).strip()
    place = [_native(coordinate) for coordinate in _listed(value)]
    sound = len(place) == 2 and all(isinstance(c, int | float) and abs(c) < LARGEST for c in place)
    need(sound, "must be a site's ID, or [x, y] inside the list, as in [[3, 4]]")
    return [float(coordinate) for coordinate in place]


def _price(value: Any) -> float | str:
    if not isinstance(value, str):
        need(
            isinstance(_not_boolean(value), int | float | np.number) and 0 <= value < LARGEST,
            f"must be a price of at least 0, or the name of a column of prices, not {value}",
        )
    return value


T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(_listed)]  # one item may stand for a list of one
Number = Annotated[float, Field(gt=-LARGEST, lt=LARGEST), BeforeValidator(_not_boolean)]
Positive = Annotated[float, Field(gt=0, lt=LARGEST), BeforeValidator(_not_boolean)]
Amount = Annotated[float, Field(ge=0, lt=LARGEST), BeforeValidator(_not_boolean)]
Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_not_boolean)]
Chance = Annotated[float, Field(gt=0, lt=1)]
Whole = Annotated[int, Field(ge=1), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=1, le=MAX_OBSERVATIONS), BeforeValidator(_not_boolean)]
TimeCount = Annotated[int, Field(ge=1, le=MAX_TIMES), BeforeValidator(_not_boolean)]
Point = Annotated[Many[Number], Field(min_length=2, max_length=2)]
Box = Annotated[Many[Number], AfterValidator(_box)]
Source = Annotated[Any, PlainValidator(_source)]
Moment = Annotated[float | date, PlainValidator(_moment)]
Span = Annotated[Many[Moment], AfterValidator(_span)]
Weekday = Annotated[int, PlainValidator(_weekday)]
Price = Annotated[float | str, PlainValidator(_price)]
Crs = Annotated[str, BeforeValidator(crs_text)]
Encoding = Annotated[str, AfterValidator(_encoding)]
IdColumn = Annotated[str | Literal[False], PlainValidator(_id_column)]
Site = Annotated[str | list[float], PlainValidator(_site)]
Where = dict[str, Many[Any]]
Folded = BeforeValidator(lambda name: cells.plain(name).replace("é", "e"))


def short_for(key: str) -> BeforeValidator:
    """Lets a bare value stand for a table with that one key."""
    return BeforeValidator(lambda value: value if isinstance(value, Mapping) else {key: value})
