"""Ground whose values are known, on which designs can be carried out and their maps scored."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from designopt.assess.classifier import fitted_scale, train_rule
from designopt.assess.estimates import Rule, linear_rule, pool, summarise
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.errors import DesignoptError, require
from designopt.model.problem import Problem
from designopt.model.times import Times

MAX_SCORED = 250_000  # cases; a larger map is scored on this many, the same for every design
_IMAGERY_DATES = 12


@dataclass(frozen=True, eq=False)
class Truth:
    """The features' raw values at some places, on each of some dates."""

    layers: list[Floats]  # for each date, places x features, with NaN where there is no value
    locate: Callable[[Floats], Ints]  # each place's row in a layer, or -1
    times: Times | None = None  # left out: one layer that holds at any time
    label: str = "the truth"

    def at(self, xy: Floats, time: Floats) -> Floats:
        """A row of raw values for each place and its time, with NaN where there are none."""
        row = self.locate(xy)
        date = np.zeros(len(xy), int) if self.times is None else self.times.locate(time)
        values = np.full((len(xy), self.layers[0].shape[1]), np.nan)
        for each in np.unique(date[date >= 0]):
            here = (date == each) & (row >= 0)
            values[here] = self.layers[each][row[here]]
        return values


class KnownGround:
    """A problem's class map with the values on it. The cases are its regions at all its times."""

    def __init__(self, problem: Problem, truth: Truth) -> None:
        self.problem, self.truth = problem, truth
        site, time, classes = _cases(problem)
        values = self.values(problem.sites.xy[site], time)
        known = ~np.isnan(values).any(axis=1)
        self._own = [values[known & (classes == index)] for index in range(len(problem.keys))]
        for key, own, count in zip(problem.keys, self._own, np.bincount(classes), strict=True):
            require(
                2 * len(own) >= count,
                f"{truth.label} has values for only {len(own):,} of {count:,} cases of {key}; "
                "it must cover the problem's ground and times, so check its CRS and its dates, "
                "or narrow the problem",
            )
        self.count = int(known.sum())
        self.missing = 1 - self.count / len(values)
        self.shares = np.array([len(own) for own in self._own]) / self.count
        # Centred, single precision loses nothing, and classes first is NumPy's quick way round.
        self._centre = values[known].mean(axis=0)
        self._columns = [np.ascontiguousarray((x - self._centre).T, np.float32) for x in self._own]
        self._existing = self._existing_values()
        self._imagery: dict[bytes, Floats] = {}
        residuals = np.vstack([own - own.mean(axis=0) for own in self._own])
        spread = residuals.std(axis=0)
        require(
            spread.all() and np.linalg.matrix_rank(residuals / spread) == len(spread),
            f"a feature of {truth.label} is constant, or follows from the others; "
            "give the values that the problem was fitted to",
        )
        self.reference_error = self.error(self._plain_rule(self._own))

    def values(self, xy: Floats, time: Floats) -> Floats:
        """What would be observed, on the fitted scale."""
        return fitted_scale(self.truth.at(xy, time), self.problem.features, self.problem.log)

    def _existing_values(self) -> Floats:
        """The truth's where it has them, so that all values are alike, and else their own."""
        problem, old = self.problem, self.problem.snapped_existing
        values = self.values(old.xy, old.time)
        if problem.existing_values is None:
            return values
        own = np.reshape(np.asarray(problem.existing_values, float), values.shape)
        return np.where(np.isnan(values), fitted_scale(own, problem.features, problem.log), values)

    def imagery(self, sites: Ints) -> Floats:
        """Some candidates' values, averaged over the dates."""
        if (key := sites.tobytes()) not in self._imagery:
            xy, times = self.problem.sites.xy[sites], self.problem.times.values
            dates = times[:: 1 + len(times) // _IMAGERY_DATES]
            stack = [self.values(xy, np.full(len(xy), date)) for date in dates]
            self._imagery[key] = np.ma.masked_invalid(stack).mean(axis=0).filled(np.nan)
        return self._imagery[key]

    def error(self, rule: Rule) -> float:
        """The share of the cases that a rule puts in a wrong class."""
        slopes = rule.slopes.T.astype(np.float32)
        offsets = rule.scores(self._centre[None]).T
        offsets = (offsets - offsets.mean()).astype(np.float32)
        wrong = 0
        for index, cases in enumerate(self._columns):
            scores = slopes @ cases + offsets
            wrong += int(np.count_nonzero(scores[index] < scores.max(axis=0)))
        return wrong / self.count

    def carry_out(self, design: Design) -> tuple[float, float] | None:
        """The map's error with the rule of `train`, and with plain means.

        An observation with no value is lost. None if what is left cannot train the rule.
        """
        old = self.problem.snapped_existing
        values = np.vstack([self._existing, self.values(design.xy, design.time)])
        made = ~np.isnan(values).any(axis=1)
        observed = Design(
            np.append(old.sample, design.sample)[made],
            np.vstack([old.xy, design.xy])[made],
            np.append(old.time, design.time)[made],
        )
        values = values[made]
        samples = [values[observed.sample == index] for index in range(len(self._own))]
        try:
            ours = train_rule(self.problem, observed, values).rule
            return self.error(ours), self.error(self._plain_rule(samples))
        except (DesignoptError, np.linalg.LinAlgError):
            return None

    def _plain_rule(self, samples: list[Floats]) -> Rule:
        """Linear discriminant analysis as the textbooks have it."""
        priors, total = self.problem.stated.classes.priors, sum(map(len, samples))
        summaries = [summarise(own, np.full(len(own), 1 / len(own))) for own in samples]
        covariance = pool(summaries, priors, here=False) * total / (total - len(samples))
        return linear_rule(np.array([own.mean for own in summaries]), covariance, priors)


def _cases(problem: Problem) -> tuple[Ints, Floats, Ints]:
    """Each scored case's site, time and class."""
    target = problem.target
    regions = np.array(problem.regions) & (True if target.within is None else target.within)
    if (shared := regions.sum(axis=0) > 1).any():
        first, second = (problem.keys[at] for at in regions[:, shared.argmax()].nonzero()[0][:2])
        raise DesignoptError(
            f"{first} and {second} share ground, so there is no class map to score on; "
            "give each class a region of its own with where, box or within"
        )
    times = problem.times.values if target.times is None else target.times
    share = MAX_SCORED / max(regions.sum() * len(times), 1)
    rng, parts = np.random.default_rng(0), []
    for index, region in enumerate(regions):
        sites = np.flatnonzero(region)
        require(len(sites), f"{problem.keys[index]} has no ground to score on; widen its region")
        total = len(sites) * len(times)
        case = np.sort(rng.choice(total, min(max(round(share * total), 2), total), replace=False))
        site, time = np.divmod(case, len(times))
        parts.append((sites[site], times[time], np.full(len(case), index)))
    site, time, classes = map(np.concatenate, zip(*parts, strict=True))
    return site, time, classes
