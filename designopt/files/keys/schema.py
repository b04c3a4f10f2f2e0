"""The keys of a problem file. docs/problem-file.md says what each one means."""

import math
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from designopt.files.keys.values import (
    Amount,
    Box,
    Chance,
    Count,
    Crs,
    Folded,
    Many,
    Moment,
    Number,
    Point,
    Positive,
    Price,
    Share,
    Site,
    Source,
    Span,
    TimeCount,
    Weekday,
    Where,
    Whole,
    need,
    short_for,
)
from designopt.model.correlation import MAX_SMOOTHNESS
from designopt.model.limits import MAX_SCENARIOS, MAX_TIMES


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def one_of(self, *keys: str) -> None:
        need(len(self.given(*keys)) == 1, f"needs exactly one of {', '.join(keys)}")


class TimeFactorKeys(Keys):
    model: Annotated[Literal["exponential", "gaussian", "spherical", "matern"], Folded]
    range: Positive | None = None
    rate: Positive | None = None
    nugget: Share = 0
    smoothness: Annotated[float, Field(gt=0, le=MAX_SMOOTHNESS)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("range", "rate")
        need(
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
        need(self.file is not None or not self.where, "where needs a file to filter")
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


Shapes = Many[Annotated[BufferedKeys, short_for("file")]]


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
    count: TimeCount | None = None
    start: Moment | None = None
    end: Moment | None = None
    step: Annotated[str, BeforeValidator(str)] | None = None
    values: Annotated[Many[Moment], Field(min_length=1, max_length=MAX_TIMES)] | None = None
    file: Source = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("count", "end", "values", "file")
        need(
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
        need(self.box or self.where or self.within, "needs box, where or within, to say where")
        need(self.given("observation", "site"), "needs an observation price or a site price")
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
        need(self.given("times", "weekdays"), "needs times or weekdays, to say when")
        need(self.given("occasion", "surcharge"), "needs an occasion price or a surcharge")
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
    roads: Annotated[ShapeKeys, short_for("file")] | None = None
    max_off_road: Amount | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.one_of("price_per_km", "price_per_unit")
        need(self.roads or self.max_off_road is None, "max_off_road needs roads")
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
    existing: Annotated[ExistingKeys, short_for("file")] | None = None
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
