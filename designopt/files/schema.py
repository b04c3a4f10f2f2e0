"""The keys of a problem file. docs/problem-file.md says what each one means."""

import math
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    model_validator,
)

from designopt.files import cells
from designopt.model.correlation import MAX_SMOOTHNESS
from designopt.model.limits import MAX_OBSERVATIONS, MAX_SCENARIOS, MAX_TIMES

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
LARGEST = 1e100  # leaves room to square and sum any number


def _need(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _listed(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return list(value) if isinstance(value, list | tuple | range | set) else [value]


def _not_boolean(value: Any) -> Any:
    _need(not isinstance(value, bool), f"must be a number, not {str(value).lower()}")
    return value


def _source(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str | Path):
        _need(hasattr(value, "columns"), "must be a file's path, in quotes")
        return value
    path = (info.context or {}).get("folder", Path()) / str(value).replace("\\", "/")
    _need(path.exists(), f"{path} does not exist; paths are relative to the problem file's folder")
    return path


def _moment(value: Any) -> float | date:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str):
        value = cells.moments([value.strip()])[0]
    _need(getattr(value, "tzinfo", None) is None, "must be a clock time with no UTC offset")
    if isinstance(value, date):
        return value
    _need(
        isinstance(_not_boolean(value), int | float) and abs(value) < LARGEST,
        f"must be a finite number or a date such as 2027-05-03, not {value}",
    )
    return float(value)


def _weekday(value: Any) -> int:
    name = cells.plain(value)
    found = [i for i, day in enumerate(WEEKDAYS) if len(name) > 1 and day.startswith(name)]
    _need(found, f'must be a day\'s name, such as "mon" or "Friday", not {value!r}')
    return found[0]


def _box(box: list[float]) -> list[float]:
    _need(len(box) == 4 and box[1] <= box[3], "must be [xmin, ymin, xmax, ymax]")
    return box


def _span(span: list[Any]) -> list[Any]:
    _need(len(span) in (1, 2), "must be one time, or [first, last]")
    return span


def _site(value: Any) -> str | list[float]:
    if isinstance(value, str | int):
        return str(value).strip()
    place = _listed(value)
    sound = len(place) == 2 and all(isinstance(c, int | float) and abs(c) < LARGEST for c in place)
    _need(sound, "must be a site's ID, or [x, y] inside the list, as in [[3, 4]]")
    return [float(coordinate) for coordinate in place]


def _price(value: Any) -> float | str:
    if not isinstance(value, str):
        _need(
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
Point = Annotated[Many[Number], Field(min_length=2, max_length=2)]
Box = Annotated[Many[Number], AfterValidator(_box)]
Source = Annotated[Any, PlainValidator(_source)]
Moment = Annotated[float | date, PlainValidator(_moment)]
Span = Annotated[Many[Moment], AfterValidator(_span)]
Weekday = Annotated[int, PlainValidator(_weekday)]
Price = Annotated[float | str, PlainValidator(_price)]
Crs = Annotated[str, BeforeValidator(lambda crs: f"EPSG:{crs}" if type(crs) is int else str(crs))]
Site = Annotated[str | list[float], PlainValidator(_site)]
Where = dict[str, Many[Any]]
Folded = BeforeValidator(lambda name: cells.plain(name).replace("é", "e"))


def _short_for(key: str) -> BeforeValidator:
    """Lets a bare value stand for a table with that one key."""
    return BeforeValidator(lambda value: value if isinstance(value, Mapping) else {key: value})


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def one_of(self, *keys: str) -> None:
        _need(len(self.given(*keys)) == 1, f"needs exactly one of {', '.join(keys)}")


class TimeFactorKeys(Keys):
    model: Annotated[Literal["exponential", "gaussian", "spherical", "matern"], Folded]
    range: Positive | None = None
    rate: Positive | None = None
    nugget: Share = 0
    smoothness: Annotated[float, Field(gt=0, le=MAX_SMOOTHNESS)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("range", "rate")
        _need(
            (self.model == "matern") == (self.smoothness is not None),
            "a matern model needs a smoothness, and no other model takes one",
        )
        return self

    @property
    def length(self) -> float:
        """The range, however it was given."""
        rate = self.rate or math.nan
        return self.range or 1 / (math.sqrt(rate) if self.model == "gaussian" else rate)


class SpaceFactorKeys(TimeFactorKeys):
    angle: Number = 0
    ratio: Annotated[float, Field(gt=0, le=1)] = 1


class CorrelationKeys(Keys):
    space: SpaceFactorKeys | None = None
    time: TimeFactorKeys | None = None
    nugget: Share | None = None
    site_effect: Share | None = None


class ShapeKeys(Keys):
    file: Source = None
    layer: str | None = None
    crs: Crs | None = None
    where: Where = {}
    box: Box | None = None
    point: Point | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("file", "box", "point")
        _need(self.file is not None or not self.where, "where needs a file to filter")
        return self


class BufferedKeys(ShapeKeys):
    buffer: Amount = 0


class TargetKeys(ShapeKeys):
    distance: Amount | None = None
    correlation: Chance | None = None

    @model_validator(mode="after")
    def _check_reach(self) -> Self:
        self.one_of("distance", "correlation")
        return self


Shapes = Many[Annotated[BufferedKeys, _short_for("file")]]


class SitesKeys(Keys):
    lattice: Annotated[Many[Whole], Field(min_length=2, max_length=2)] | None = None
    spacing: Positive | None = None
    file: Source = None
    layer: str | None = None
    band: Whole = 1
    x: str | None = None
    y: str | None = None
    id: str | None = None
    crs: Crs | None = None
    where: Where = {}
    within: Shapes = []
    exclude: Shapes = []
    edge_buffer: Amount = 0
    min_distance: Amount = 0

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("lattice", "file")
        return self


class CalendarKeys(Keys):
    weekdays: Many[Weekday] | None = None
    blackout: Many[Span] = []


class TimesKeys(CalendarKeys):
    count: Annotated[int, Field(ge=1, le=MAX_TIMES), BeforeValidator(_not_boolean)] | None = None
    start: Moment | None = None
    end: Moment | None = None
    step: Annotated[str, BeforeValidator(str)] | None = None
    values: Annotated[Many[Moment], Field(min_length=1, max_length=MAX_TIMES)] | None = None
    file: Source = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("count", "end", "values", "file")
        _need(
            self.given("count", "end") or not self.given("start", "step"),
            "start and step go with count or end, not with values or file",
        )
        return self


class RegionKeys(Keys):
    box: Box | None = None
    where: Where = {}
    within: Shapes = []


class PlacePriceKeys(RegionKeys):
    observation: Amount | None = None
    site: Amount | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need(self.box or self.where or self.within, "needs box, where or within, to say where")
        _need(self.given("observation", "site"), "needs an observation price or a site price")
        return self


class SampleCostKeys(Keys):
    observation: Price | None = None
    site: Price | None = None


class DatePriceKeys(Keys):
    times: Many[Span] | None = None
    weekdays: Many[Weekday] | None = None
    occasion: Amount | None = None
    surcharge: Amount | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        _need(self.given("times", "weekdays"), "needs times or weekdays, to say when")
        _need(self.given("occasion", "surcharge"), "needs an occasion price or a surcharge")
        return self


class CostKeys(Keys):
    observation: Price = 1.0
    site: Price = 0.0
    occasion: Price = 0.0
    surcharge: Price = 0.0
    at: Many[PlacePriceKeys] = []
    on: Many[DatePriceKeys] = []


class SampleKeys(CorrelationKeys, RegionKeys, CalendarKeys):
    space: SpaceFactorKeys
    name: str = ""
    exclude: Shapes = []
    edge_buffer: Amount | None = None
    window: Span | None = None
    n_sites: Count | None = None
    n_times: Count | None = None
    n_observations: Count | None = None
    min_sites: Count | None = None
    max_sites: Count | None = None
    max_visits: Count | None = None
    required: Many[Site] = []
    cost: SampleCostKeys | None = None


class ExistingKeys(Keys):
    file: Source
    layer: str | None = None
    crs: Crs | None = None


class TravelKeys(Keys):
    depot: Point
    price_per_km: Amount | None = None
    price_per_unit: Amount | None = None
    roads: Annotated[ShapeKeys, _short_for("file")] | None = None
    max_off_road: Amount | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("price_per_km", "price_per_unit")
        _need(self.roads or self.max_off_road is None, "max_off_road needs roads")
        return self


class ScenarioKeys(Keys):
    weight: Positive = 1
    name: str = ""
    delta: Positive | None = None
    prior: Chance | None = None
    T1: CorrelationKeys | None = None
    T2: CorrelationKeys | None = None


class ProblemKeys(Keys):
    delta: Positive
    prior: Chance = 0.5
    budget: Amount | None = None
    layout: Annotated[Literal["free", "panel"], Folded] = "free"
    criterion: Annotated[Literal["aeer", "exact"], Folded] | None = None
    existing: Annotated[ExistingKeys, _short_for("file")] | None = None
    max_per_occasion: Count | None = None
    sites: SitesKeys
    times: TimesKeys | None = None
    cost: CostKeys = Field(default_factory=CostKeys.model_construct)
    T1: SampleKeys
    T2: SampleKeys
    travel: TravelKeys | None = None
    target: TargetKeys | None = None
    scenario: Annotated[Many[ScenarioKeys], Field(max_length=MAX_SCENARIOS)] = []

    @property
    def samples(self) -> dict[str, SampleKeys]:
        return {"T1": self.T1, "T2": self.T2}
