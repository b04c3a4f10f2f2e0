"""A design problem: candidates, a sample for each class, prices and rules."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.cases import Cases, Target
from designopt.model.design import Design, sample_key
from designopt.model.errors import require
from designopt.model.geo.travel import Travel
from designopt.model.limits import MAX_CLASSES, MAX_OBSERVATIONS, MAX_SCENARIOS, check_limit
from designopt.model.prices import Prices
from designopt.model.sample import COUNTS, Sample, all_of
from designopt.model.scenario import Scenario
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
    criterion: Literal["aeer", "exact"] | None = None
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

    def __post_init__(self) -> None:
        require(len(self.samples) >= 2, "a problem has at least two samples, T1 and T2")
        check_limit(len(self.samples), MAX_CLASSES, "classes", "merge some")
        require(
            self.classify in (None, "here", "elsewhere"), 'classify must be "here" or "elsewhere"'
        )
        require(self.layout in ("free", "panel"), 'layout must be "free" or "panel"')
        require(self.criterion in (None, "aeer", "exact"), 'criterion must be "aeer" or "exact"')
        require(self.budget >= 0, f"budget must be at least 0, not {self.budget}")
        require(0 <= self.min_distance < math.inf, "sites.min_distance must be at least 0")
        require(
            self.max_per_occasion is None or self.max_per_occasion >= 1,
            "max_per_occasion must be at least 1",
        )
        check_limit(len(self.scenarios), MAX_SCENARIOS, "scenarios", "keep fewer")
        self.prices.spread(
            len(self.samples), len(self.sites), len(self.times)
        )  # refuses arrays that do not fit
        for index in range(len(self.samples)):
            self._check_sample(index)
        self._check_classes()

    def _check_sample(self, index: int) -> None:
        key, sample = sample_key(index), self.samples[index]
        for name in COUNTS:
            if (count := getattr(sample, name)) is not None:
                require(
                    count >= 1 and count % 1 == 0,
                    f"{key}.{name} must be a whole number of at least 1, not {count}",
                )
                check_limit(count, MAX_OBSERVATIONS, f"for {key}.{name}", "ask for fewer")
        for rules, size in (
            (self._own_site_rules(index), len(self.sites)),
            (sample.time_rules, len(self.times)),
        ):
            for name, mask in rules.items():
                require(np.shape(mask) == (size,), f"{name} needs a mask of {size} candidates")
        require(
            all(isinstance(i, Integral) and 0 <= int(i) < len(self.sites) for i in sample.required),
            f"{key}.required must hold indices of sites, from 0 to {len(self.sites) - 1:,}",
        )

    def _check_classes(self) -> None:
        means = [sample.mean is not None for sample in self.samples]
        priors = [sample.prior is not None for sample in self.samples]
        if self.delta is None:
            require(
                all(means),
                f"{sample_key(np.argmin(means))}.mean is missing; give every sample a mean, "
                "or for two classes give delta",
            )
            require(all(priors) or not any(priors), "give a prior in every sample, or in none")
        else:
            require(
                len(self.samples) == 2 and self.covariance is None and not any(means + priors),
                "delta is for two classes with no mean, covariance or prior of their own; "
                "drop those, or drop delta and give every sample a mean",
            )
        for scenario in self.weighted_scenarios:
            require(
                len(scenario.classes.means)
                == len(scenario.classes.priors)
                == len(scenario.correlations)
                == len(self.samples),
                "a scenario needs a correlation, a mean and a prior for each sample, or for none",
            )
            require(
                len(self.features) in (0, len(scenario.classes.covariance)),
                f"features names {len(self.features)}, but the means have "
                f"{len(scenario.classes.covariance)}; make them agree",
            )
        for index in range(len(self.samples)):
            self._check_time_factor(index)

    def _check_time_factor(self, index: int) -> None:
        key = sample_key(index)
        earlier = self.existing.time[self.existing.sample == index]
        several = len(self.times) > 1 or (self.times.locate(earlier) < 0).any()
        require(
            not several or all(case.correlations[index].time for case in self.weighted_scenarios),
            f"{key}.time is needed when there are several times, existing ones included; "
            'add a line such as time = { model = "exponential", range = 3 }',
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

    @cached_property
    def cases(self) -> tuple[Cases, ...]:
        """What each class's rule is to classify, where `here` holds."""
        target = self.target
        times = self.times.values if target.times is None else target.times
        if target.xy is not None:
            return (Cases(self.sites.frame.measure(target.xy), times),) * len(self.samples)
        within = True if target.within is None else target.within
        return tuple(Cases(self.sites.points[region & within], times) for region in self.regions)

    @cached_property
    def weighted_scenarios(self) -> tuple[Scenario, ...]:
        """The scenarios in full, with weights that add up to 1; without any, the stated one."""
        given = self.scenarios or (Scenario(),)
        total = sum(scenario.weight for scenario in given)
        return tuple(self._in_full(scenario, scenario.weight / total) for scenario in given)

    def _in_full(self, scenario: Scenario, weight: float) -> Scenario:
        stated: dict[str, Any] = {"correlations": [own.correlation for own in self.samples]}
        if self.delta is not None:
            stated |= {"delta": self.delta, "prior": self.prior}
        else:
            stated |= {"means": [own.mean for own in self.samples], "priors": self._priors()}
            stated["covariance"] = self.covariance
        full = replace(
            scenario,
            weight=weight,
            **{name: value for name, value in stated.items() if not getattr(scenario, name)},
        )
        if full.means is None or not full.classes.binary:
            return full
        delta = float(np.ptp(full.classes.whitened))
        return replace(full, delta=delta, prior=full.classes.priors[0])

    def _priors(self) -> list[float]:
        if self.samples[0].prior is not None:
            return [own.prior or 0.0 for own in self.samples]
        return [len(own) for own in self.cases] if self.here else [1] * len(self.samples)

    @cached_property
    def existing_sites(self) -> Ints:
        """The candidate at which each existing observation lies, or -1."""
        return self.sites.locate(self.existing.xy)

    def _own_site_rules(self, index: int) -> dict[str, Mask]:
        sample = self.samples[index]
        if sample.region is None:
            return dict(sample.site_rules)
        return sample.site_rules | {f"{sample_key(index)}.region": sample.region}

    @cached_property
    def site_rules(self) -> tuple[dict[str, Mask], ...]:
        """Each sample's own site rules, and those that follow from existing data and roads."""
        rules = tuple(map(self._own_site_rules, range(len(self.samples))))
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
                others = set(self.existing.sample[known]) - {index}
                own[f"existing sites of {', '.join(map(sample_key, sorted(others)))}"] = free
        return rules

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
