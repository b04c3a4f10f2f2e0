"""The keys of a problem file. docs/problem-file.md says what each one means."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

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
    Encoding,
    Folded,
    IdColumn,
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
from designopt.model.design import sample_key
from designopt.model.limits import MAX_CLASSES, MAX_FEATURES, MAX_SCENARIOS, MAX_TERMS, MAX_TIMES

SAMPLE_TABLES = "T1, T2 ..."  # the key under which these tables are gathered for validation

Vector = Annotated[Many[Number], Field(min_length=1, max_length=MAX_FEATURES)]
Matrix = Annotated[Many[Vector], Field(min_length=1, max_length=MAX_FEATURES)]


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    def given(self, *keys: str) -> list[str]:
        return [key for key in keys if getattr(self, key) is not None]

    def one_of(self, *keys: str) -> None:
        need(len(self.given(*keys)) == 1, f"needs exactly one of {', '.join(keys)}")


class KeysWithSamples(Keys):
    """A table that holds any number of tables T1, T2 and so on."""

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, content: Any) -> Any:
        if not isinstance(content, Mapping):
            return content
        keys = [key for key in content if re.fullmatch(r"T[1-9]\d{0,8}", str(key))]
        samples = {key: content[key] for key in sorted(keys, key=lambda key: int(key[1:]))}
        return {key: content[key] for key in content if key not in samples} | {
            SAMPLE_TABLES: samples
        }


class FactorKeys(Keys):
    model: str
    range: Positive | None = None
    rate: Positive | None = None
    nugget: Share = 0
    smoothness: Annotated[float, Field(gt=0, le=MAX_SMOOTHNESS)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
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


class SpaceFactorKeys(FactorKeys):
    model: Annotated[Literal["exponential", "gaussian", "spherical", "matern"], Folded]
    angle: Number = 0
    ratio: Annotated[float, Field(gt=0, le=1)] = 1

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        self.one_of("range", "rate")
        return self


class TimeFactorKeys(FactorKeys):
    model: Annotated[Literal["exponential", "gaussian", "spherical", "matern", "periodic"], Folded]
    period: Positive | None = None

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.model == "periodic":
            need(
                self.given("period", "range", "rate") == ["period"],
                "a periodic model needs a period, and takes no range or rate",
            )
        else:
            need(self.period is None, 'period goes with model = "periodic"')
            self.one_of("range", "rate")
        return self

    @property
    def length(self) -> float:
        return self.period or super().length


class TermKeys(Keys):
    share: Share
    space: SpaceFactorKeys | None = None
    time: TimeFactorKeys | None = None


class CorrelationKeys(Keys):
    space: SpaceFactorKeys | None = None
    time: TimeFactorKeys | None = None
    nugget: Share | None = None
    site_effect: Share | None = None
    date_effect: Share | None = None
    terms: Annotated[Many[TermKeys], Field(max_length=MAX_TERMS)] | None = None


class ClassKeys(CorrelationKeys):
    mean: Vector | None = None
    prior: Positive | None = None


class FileKeys(Keys):
    file: Source = None
    layer: str | None = None
    crs: Crs | None = None
    encoding: Encoding | None = None


class ShapeKeys(FileKeys):
    band: Whole = 1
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
    spacing: Positive | None = None
    window: Span | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.shaped or self.given("distance", "correlation", "spacing") or not self.window:
            self.one_of("file", "box", "point")
        need(self.file is not None or not self.where, "where needs a file to filter")
        if self.kept_away:
            self.one_of("distance", "correlation")
            need(
                not self.given("spacing", "window"),
                'spacing and window set the cases of classify = "here", while a distance or '
                "correlation keeps sites away from the cases; drop one or the other",
            )
        return self

    @property
    def shaped(self) -> bool:
        return bool(self.given("file", "box", "point"))

    @property
    def kept_away(self) -> bool:
        """Whether sites must stay clear of the target, as in the paper."""
        return bool(self.given("distance", "correlation"))


Shapes = Many[Annotated[BufferedKeys, short_for("file")]]


class SitesKeys(FileKeys):
    lattice: Annotated[Many[Whole], Field(min_length=2, max_length=2)] | None = None
    spacing: Positive | None = None
    band: Whole = 1
    x: str | None = None
    y: str | None = None
    id: IdColumn | None = None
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
    encoding: Encoding | None = None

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


class SampleKeys(ClassKeys, RegionKeys, CalendarKeys):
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


class ExistingKeys(FileKeys):
    file: Source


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


class ScenarioKeys(KeysWithSamples):
    weight: Positive = 1
    name: str = ""
    delta: Positive | None = None
    prior: Chance | None = None
    covariance: Matrix | None = None
    correlation: CorrelationKeys | None = None
    samples: Annotated[dict[str, ClassKeys], Field(alias=SAMPLE_TABLES)]


class ProblemKeys(KeysWithSamples):
    classify: Annotated[Literal["here", "elsewhere"], Folded] | None = None
    delta: Positive | None = None
    prior: Chance | None = None
    features: Many[str] = []
    log: Many[str] = []
    covariance: Matrix | None = None
    budget: Amount | None = None
    layout: Annotated[Literal["free", "panel"], Folded] = "free"
    criterion: Annotated[Literal["aeer", "exact", "hedged"], Folded] | None = None
    existing: Annotated[ExistingKeys, short_for("file")] | None = None
    max_per_occasion: Count | None = None
    currency: str = ""
    notes: Many[str] = []
    sites: SitesKeys
    times: TimesKeys | None = None
    cost: CostKeys = Field(default_factory=CostKeys.model_construct)
    samples: Annotated[dict[str, SampleKeys], Field(alias=SAMPLE_TABLES)]
    correlation: CorrelationKeys | None = None
    travel: TravelKeys | None = None
    target: TargetKeys | None = None
    scenario: Annotated[Many[ScenarioKeys], Field(max_length=MAX_SCENARIOS)] = []

    @model_validator(mode="after")
    def _check_numbering(self) -> Self:
        count = len(self.samples)
        need(
            count <= MAX_CLASSES, f"{count} classes is past the limit of {MAX_CLASSES}; merge some"
        )
        for key in map(sample_key, range(max(count, 2))):
            need(
                key in self.samples,
                f"{key} is missing; give each class a table, numbered [T1], [T2] and so on with "
                "no gaps (`designopt init` writes an example)",
            )
        for number, case in enumerate(self.scenario, 1):
            for key in case.samples:
                need(key in self.samples, f"scenario[{number}].{key} is not one of the samples")
        return self
