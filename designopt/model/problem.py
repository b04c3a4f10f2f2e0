"""A design problem: candidates, a sample for each class, prices and rules."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.access import clear_of_existing, taken_by_others
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.cases import Cases, Target
from designopt.model.design import Design, sample_key
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.travel import Travel
from designopt.model.limits import MAX_CLASSES, MAX_SCENARIOS, check_limit
from designopt.model.prices import Prices
from designopt.model.sample import Sample, all_of
from designopt.model.scenario import Scenario, given_scenario
from designopt.model.sites import Sites
from designopt.model.times import Times


class Outline(NamedTuple):
    """A shape for maps only: a Shapely geometry in the problem's own coordinates."""

    kind: Literal["exclusion", "target", "roads"]
    geometry: Any


class Training(NamedTuple):
    """All that one sample observes, existing observations first."""

    points: Floats
    times: Floats
    rows: Ints  # each one's row in the design, or -1 for an existing one


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that a search needs. `dataclasses.replace` makes a variant."""

    sites: Sites
    samples: tuple[Sample, ...]
    delta: float | None = None  # with `prior`, for two classes; otherwise each sample has a mean
    prior: float = 0.5
    budget: float = math.inf
    layout: Literal["free", "panel"] = "free"
    times: Times = field(default_factory=Times)
    prices: Prices = field(default_factory=Prices)
    criterion: Literal["aeer", "exact", "hedged"] | None = None
    existing: Design = field(default_factory=Design.empty)
    min_distance: float = 0.0
    max_per_occasion: int | None = None  # new observations of all samples together
    travel: Travel | None = None
    scenarios: tuple[Scenario, ...] = ()  # when given, they stand in for the parameters above
    outlines: tuple[Outline, ...] = ()
    classify: Literal["here", "elsewhere"] | None = None  # left out: "here" on real sites
    target: Target = field(default_factory=Target)
    features: tuple[str, ...] = ()  # their names
    covariance: ArrayLike | None = None  # of the features within a class; left out: the identity
    log: tuple[str, ...] = ()  # the features that are modelled by their logarithms
    existing_values: ArrayLike | None = None  # each existing observation's raw features
    notes: tuple[str, ...] = ()  # cautions about the parameters, such as a fit's

    def __post_init__(self) -> None:
        for name in "features", "log":
            names = getattr(self, name)
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
        self._check_settings()
        self.prices.spread(len(self.samples), len(self.sites), len(self.times))  # checks shapes
        self.check_samples_of(self.existing, "existing")
        for key, sample in zip(self.keys, self.samples, strict=True):
            sample.check(key, len(self.sites), len(self.times))
        self._check_cases()
        self._check_classes()
        for index in range(len(self.samples)):
            self._check_time_factor(index)

    def _check_settings(self) -> None:
        require(len(self.samples) >= 2, "a problem has at least two samples, T1 and T2")
        check_limit(len(self.samples), MAX_CLASSES, "classes", "merge some")
        require(
            self.classify in (None, "here", "elsewhere"), 'classify must be "here" or "elsewhere"'
        )
        require(self.layout in ("free", "panel"), 'layout must be "free" or "panel"')
        require(
            self.criterion in (None, "aeer", "exact", "hedged"),
            'criterion must be "aeer", "exact" or "hedged"',
        )
        require(self.budget >= 0, f"budget must be at least 0, not {self.budget}")
        require(0 <= self.min_distance < math.inf, "sites.min_distance must be at least 0")
        require(
            self.max_per_occasion is None or self.max_per_occasion >= 1,
            "max_per_occasion must be at least 1",
        )
        check_limit(len(self.scenarios), MAX_SCENARIOS, "scenarios", "keep fewer")

    def check_samples_of(self, design: Design, name: str = "the design") -> None:
        """Refuse a design with observations for a sample that this problem lacks."""
        last = design.sample.max(initial=0)
        require(
            last < len(self.samples),
            f"{name} has observations of {sample_key(last)} (index {last}), but the problem's "
            f"samples end at {self.keys[-1]}; drop those rows, or add the sample",
        )

    def _check_cases(self) -> None:
        target = self.target
        if not self.here:
            require(
                target.within is None and target.xy is None and target.times is None,
                'a target of cases is for classify = "here"; set that, or drop the target',
            )
            return
        require(
            target.within is None or np.shape(target.within) == (len(self.sites),),
            f"the target's within needs a mask of {len(self.sites):,} candidates",
        )
        narrowed = "" if target.within is None and target.xy is None else " within the target"
        for key, count in zip(self.keys, self._case_counts, strict=True):
            require(
                count >= 2,
                f"{key} has {'a single case' if count else 'no cases'} to classify{narrowed}; "
                "widen its region, or drop the class",
            )

    def _check_classes(self) -> None:
        self._check_scenario(self._given)
        for number, scenario in enumerate(self.scenarios, 1):
            try:
                self._check_scenario(scenario.over(self._given))
            except DesignoptError as error:
                raise DesignoptError(f"scenario {scenario.name or number}: {error}") from None

    def _check_scenario(self, scenario: Scenario) -> None:
        scenario.check(len(self.samples), self.features, self.log)
        require(
            self.criterion != "exact" or scenario.classes.binary,
            'criterion = "exact" is for two classes and one feature; drop it, to go by AEER',
        )

    def _check_time_factor(self, index: int) -> None:
        key = sample_key(index)
        others = np.append(self.existing.time[self.existing.sample == index], self._case_times)
        several = len(self.times) > 1 or (self.times.locate(others) < 0).any()
        require(
            not several or all(case.correlations[index].time for case in self.weighted_scenarios),
            f"{key}.time is needed when there are several times, the existing ones and the "
            'target\'s included; add a line such as time = { model = "exponential", range = 3 }',
        )

    @property
    def sizes_fixed(self) -> bool:
        """Whether exact counts fix all samples' numbers of observations."""
        panel = self.layout == "panel"
        return all(s.n_observations or (panel and s.n_sites and s.n_times) for s in self.samples)

    @property
    def keys(self) -> tuple[str, ...]:
        """T1, T2 ...: each sample's name in files."""
        return tuple(map(sample_key, range(len(self.samples))))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each class's name, or its key where it has none."""
        given = zip(self.samples, self.keys, strict=True)
        return tuple(own.name if own.name.strip() else key for own, key in given)

    @property
    def distinct_names(self) -> tuple[str, ...]:
        """The names, or the keys where those would not tell the classes apart."""
        return self.names if len(set(self.names)) == len(self.names) else self.keys

    @property
    def here(self) -> bool:
        """Whether the cases lie on the sampled ground, and not beyond the samples' influence."""
        return self.classify == "here" if self.classify else not self.sites.abstract

    @cached_property
    def regions(self) -> tuple[Mask, ...]:
        """Where each class lies, whether or not it may be visited."""
        return tuple(
            all_of(own.site_rules, len(self.sites)) if own.region is None else own.region
            for own in self.samples
        )

    @property
    def _case_times(self) -> Floats:
        return self.times.values if self.target.times is None else self.target.times

    def _case_sites(self, region: Mask) -> Mask:
        return region if self.target.within is None else region & self.target.within

    @cached_property
    def _case_counts(self) -> list[int]:
        """As `map(len, cases)`, but without a copy of every class's places."""
        if self.target.xy is not None:
            places = [len(self.target.xy)] * len(self.samples)
        else:
            places = [int(np.count_nonzero(self._case_sites(region))) for region in self.regions]
        return [count * len(self._case_times) for count in places]

    @cached_property
    def cases(self) -> tuple[Cases, ...]:
        """What each class's rule is to classify, where `here` holds."""
        times = self._case_times
        if self.target.xy is not None:
            return (Cases(self.sites.frame.measure(self.target.xy), times),) * len(self.samples)
        return tuple(Cases(self.sites.points[self._case_sites(own)], times) for own in self.regions)

    def cases_of(self, index: int) -> Cases | None:
        """One class's cases, or None where they lie elsewhere."""
        return self.cases[index] if self.here else None

    @cached_property
    def _given(self) -> Scenario:
        """The problem's own parameters, in the form in which they were given."""
        shares = self._case_counts if self.here else [1] * len(self.samples)
        return given_scenario(self.samples, self.delta, self.prior, self.covariance, shares)

    @cached_property
    def stated(self) -> Scenario:
        """The problem's own parameters in full, whatever its scenarios."""
        return self._in_full(Scenario())

    @cached_property
    def weighted_scenarios(self) -> tuple[Scenario, ...]:
        """The scenarios in full, with weights that add up to 1; without any, the stated one."""
        total = sum(scenario.weight for scenario in self.scenarios)
        weighted = (replace(own, weight=own.weight / total) for own in self.scenarios)
        return tuple(map(self._in_full, weighted)) or (self.stated,)

    def _in_full(self, scenario: Scenario) -> Scenario:
        full = scenario.over(self._given).with_delta()
        facing = tuple(model.facing(self.sites.frame.north) for model in full.correlations)
        return replace(full, correlations=facing)

    @property
    def search_weights(self) -> Floats:
        """(scenarios, samples + 1): what a search weighs each `1/c` by, and `1/(N - K)`."""
        hedged = self.criterion == "hedged"
        return np.array(
            [
                case.weight * (case.classes.hedged_weights if hedged else case.aeer_weights)
                for case in self.weighted_scenarios
            ]
        )

    @cached_property
    def existing_sites(self) -> Ints:
        """The candidate at which each existing observation lies, or -1."""
        return self.sites.locate(self.existing.xy)

    @cached_property
    def site_rules(self) -> tuple[dict[str, Mask], ...]:
        """Each sample's own site rules, and those that follow from existing data and roads."""
        existing = self.sites, self.existing, self.existing_sites
        shared = {}
        if len(self.existing) and self.min_distance:
            clear = clear_of_existing(*existing, self.min_gap)
            shared["sites.min_distance from existing sites"] = clear
        if self.travel and (reachable := self.travel.reachable(self.sites.points)) is not None:
            shared["travel.roads from the depot"] = reachable
        return tuple(
            self._own_site_rules(index) | shared | taken_by_others(*existing, index)
            for index in range(len(self.samples))
        )

    def _own_site_rules(self, index: int) -> dict[str, Mask]:
        """With the region, unless the rules keep to it already."""
        rules, region = self.samples[index].site_rules, self.samples[index].region
        if region is None or not (all_of(rules, len(self.sites)) & ~region).any():
            return rules
        return rules | {f"{sample_key(index)}.region": region}

    @property
    def min_gap(self) -> float:
        """`min_distance`, less the rounding that must not bar sites exactly that far apart."""
        return self.min_distance * (1 - 1e-12)

    @cached_property
    def open_sites(self) -> Mask:
        """(samples, sites): where each sample may observe."""
        return np.array([all_of(rules, len(self.sites)) for rules in self.site_rules])

    @cached_property
    def open_times(self) -> Mask:
        """(samples, times): when each sample may observe."""
        return np.array([all_of(sample.time_rules, len(self.times)) for sample in self.samples])

    def training(self, design: Design, index: int) -> Training:
        """One sample's existing and new observations. Without a nugget a repeat counts once."""
        old = self.existing.sample == index
        rows = np.flatnonzero(design.sample == index)
        xy = np.concatenate([self.snapped_existing.xy[old], design.xy[rows]])
        times = np.concatenate([self.snapped_existing.time[old], design.time[rows]])
        rows = np.concatenate([np.full(old.sum(), -1), rows])
        models = [case.correlations[index] for case in self.weighted_scenarios]
        if not all(model.nugget for model in models):
            keys = np.column_stack([xy, times]) if all(model.time for model in models) else xy
            keep = np.sort(np.unique(keys, axis=0, return_index=True)[1])
            xy, times, rows = xy[keep], times[keep], rows[keep]
        return Training(self.sites.frame.measure(xy), times, rows)

    @cached_property
    def snapped_existing(self) -> Design:
        return self.snap(self.existing)

    def snap(self, design: Design) -> Design:
        """The design with rounded places and times set to the candidates that they stand for."""
        site, time = self.sites.locate(design.xy), self.times.locate(design.time)
        return replace(
            design,
            xy=np.where(site[:, None] >= 0, self.sites.xy[site], design.xy),
            time=np.where(time >= 0, self.times.values[time], design.time),
        )
