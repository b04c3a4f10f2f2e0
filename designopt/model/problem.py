"""A design problem: candidates, two samples, prices and rules."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.design import SAMPLES, Design
from designopt.model.errors import require
from designopt.model.geo.travel import Travel
from designopt.model.limits import MAX_OBSERVATIONS, MAX_SCENARIOS, check_limit
from designopt.model.prices import Prices
from designopt.model.sample import COUNTS, Sample, Scenario, all_of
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
    samples: tuple[Sample, Sample]
    delta: float
    prior: float = 0.5
    budget: float = math.inf
    layout: Literal["free", "panel"] = "free"
    times: Times = field(default_factory=Times)
    prices: Prices = field(default_factory=Prices)
    criterion: Literal["aeer", "exact"] | None = None
    existing: Design = field(default_factory=Design.empty)
    min_distance: float = 0.0
    max_per_occasion: int | None = None  # new observations of both samples together
    travel: Travel | None = None
    scenarios: tuple[Scenario, ...] = ()  # when given, they stand in for the parameters above
    outlines: tuple[Outline, ...] = ()

    def __post_init__(self) -> None:
        require(len(self.samples) == 2, "a problem has two samples, T1 and T2")
        require(self.layout in ("free", "panel"), 'layout must be "free" or "panel"')
        require(self.criterion in (None, "aeer", "exact"), 'criterion must be "aeer" or "exact"')
        require(self.budget >= 0, f"budget must be at least 0, not {self.budget}")
        require(0 <= self.min_distance < math.inf, "sites.min_distance must be at least 0")
        require(
            self.max_per_occasion is None or self.max_per_occasion >= 1,
            "max_per_occasion must be at least 1",
        )
        check_limit(len(self.weighted_scenarios), MAX_SCENARIOS, "scenarios", "keep fewer")
        self.prices.spread(len(self.sites), len(self.times))  # refuses arrays that do not fit
        for index in range(2):
            self._check_sample(index)

    def _check_sample(self, index: int) -> None:
        key, sample = SAMPLES[index], self.samples[index]
        for name in COUNTS:
            if (count := getattr(sample, name)) is not None:
                require(
                    count >= 1 and count % 1 == 0,
                    f"{key}.{name} must be a whole number of at least 1, not {count}",
                )
                check_limit(count, MAX_OBSERVATIONS, f"for {key}.{name}", "ask for fewer")
        for rules, size in (
            (sample.site_rules, len(self.sites)),
            (sample.time_rules, len(self.times)),
        ):
            for name, mask in rules.items():
                require(np.shape(mask) == (size,), f"{name} needs a mask of {size} candidates")
        require(
            all(isinstance(i, Integral) and 0 <= int(i) < len(self.sites) for i in sample.required),
            f"{key}.required must hold indices of sites, from 0 to {len(self.sites) - 1:,}",
        )
        earlier = self.existing.time[self.existing.sample == index]
        several = len(self.times) > 1 or (self.times.locate(earlier) < 0).any()
        require(
            not several or all(case.correlations[index].time for case in self.weighted_scenarios),
            f"{key}.time is needed when there are several times, existing ones included; "
            'add a line such as time = { model = "exponential", range = 3 }',
        )

    @property
    def sizes_fixed(self) -> bool:
        """Whether exact counts fix both samples' numbers of observations."""
        panel = self.layout == "panel"
        return all(s.n_observations or (panel and s.n_sites and s.n_times) for s in self.samples)

    @cached_property
    def weighted_scenarios(self) -> tuple[Scenario, ...]:
        """The scenarios, with weights that add up to 1; without any, the stated parameters."""
        first, second = (sample.correlation for sample in self.samples)
        cases = self.scenarios or (Scenario(self.delta, self.prior, (first, second)),)
        total = sum(case.weight for case in cases)
        return tuple(replace(case, weight=case.weight / total) for case in cases)

    @cached_property
    def existing_sites(self) -> Ints:
        """The candidate at which each existing observation lies, or -1."""
        return self.sites.locate(self.existing.xy)

    @cached_property
    def site_rules(self) -> tuple[dict[str, Mask], dict[str, Mask]]:
        """Each sample's own site rules, and those that follow from existing data and roads."""
        rules = dict(self.samples[0].site_rules), dict(self.samples[1].site_rules)
        shared = {}
        known = self.existing_sites >= 0
        if len(self.existing) and self.min_distance:
            from scipy.spatial import KDTree

            tree = KDTree(self.sites.frame.measure(self.existing.xy))
            gap, _ = tree.query(self.sites.points, distance_upper_bound=self.min_distance)
            clear = gap >= self.min_gap
            clear[self.existing_sites[known]] = True  # a return visit makes no new site
            shared["sites.min_distance from existing sites"] = clear
        if self.travel and (reachable := self.travel.reachable(self.sites.points)) is not None:
            shared["travel.roads from the depot"] = reachable
        for index, own in enumerate(rules):
            own.update(shared)
            if len(taken := self.existing_sites[known & (self.existing.sample != index)]):
                free = np.ones(len(self.sites), bool)
                free[taken] = False
                own[f"existing sites of {SAMPLES[1 - index]}"] = free
        return rules

    @property
    def min_gap(self) -> float:
        """`min_distance`, less the rounding that must not bar sites exactly that far apart."""
        return self.min_distance * (1 - 1e-12)

    @cached_property
    def open_sites(self) -> Mask:
        """(2, sites): where each sample may observe."""
        return np.array([all_of(rules, len(self.sites)) for rules in self.site_rules])

    @cached_property
    def open_times(self) -> Mask:
        """(2, times): when each sample may observe."""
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
