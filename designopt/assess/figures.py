"""A design's errors if one scenario is true."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from designopt.assess.errors import exact, rates
from designopt.assess.errors.scatter import Wishart, plain_scatter, whitened_scatter
from designopt.assess.linalg.information import Information, factorise
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.problem import Problem, Training
from designopt.model.scenario import Scenario

ERRORS = ("aeer", "bayes_error", "expected_error", "swap_chance")
PRECISIONS = ("bayes_error_se", "expected_error_se")

_SCATTER_PAIRS = 6e6  # of observations or cases, over all the samples and scenarios


@dataclass(frozen=True, eq=False)
class Observed:
    """One sample under one correlation. The scenarios that give it that one share the work."""

    problem: Problem
    index: int
    training: Training
    correlation: Correlation

    @cached_property
    def information(self) -> Information:
        points, times, _ = self.training
        key, cases = self.problem.keys[self.index], self.problem.cases_of(self.index)
        return factorise(self.correlation, points, times, key, cases)[1]

    @cached_property
    def plain_scatter(self) -> Wishart:
        pairs = _SCATTER_PAIRS / (len(self.problem.samples) * len(self.problem.weighted_scenarios))
        cases, most = self.problem.cases_of(self.index), int(np.clip(math.sqrt(pairs), 100, 500))
        return plain_scatter(self.correlation, self.training, cases, self.information.spread, most)


@dataclass(frozen=True, eq=False, repr=False)
class ScenarioFigures:
    """Its figures mean what those of an `Evaluation` do."""

    problem: Problem
    index: int  # among the scenarios
    samples: tuple[Observed, ...]
    plain: bool  # whether for plain means and the usual covariance, and not for `train`

    def __repr__(self) -> str:
        return f"ScenarioFigures(name={self.name!r}, aeer={self.aeer:.6g})"

    @property
    def case(self) -> Scenario:
        return self.problem.weighted_scenarios[self.index]

    @property
    def name(self) -> str:
        return self.case.name or f"scenario {self.index + 1}"

    @property
    def weight(self) -> float:
        return self.case.weight

    @cached_property
    def information(self) -> list[Information]:
        found = [own.information for own in self.samples]
        return [own.with_plain_mean() for own in found] if self.plain else found

    @property
    def ess(self) -> tuple[float, ...]:
        return tuple(own.size for own in self.information)

    @property
    def n(self) -> list[int]:
        return [len(own.training.rows) for own in self.samples]

    @property
    def aeer_parts(self) -> Floats:
        return self.case.aeer_parts(self.ess, sum(self.n))

    @property
    def aeer(self) -> float:
        return self.case.aeer(self.ess, sum(self.n))

    @cached_property
    def bayes(self) -> rates.Rate:
        distinct = list(dict.fromkeys(case.classes for case in self.problem.weighted_scenarios))
        effort = rates.Effort(1 / len(distinct), distinct.index(self.case.classes))
        return rates.bayes_error(self.case.classes, effort)

    @cached_property
    def trained(self) -> rates.Errors:
        here = self.problem.here
        if here or self.plain:
            scatters = [own.plain_scatter for own in self.samples]
        else:
            scatters = [whitened_scatter(count) for count in self.n]
        samples = list(map(rates.Estimates, self.ess, self.n, scatters))
        effort = rates.Effort(1 / len(self.problem.weighted_scenarios), self.index)
        return rates.trained_errors(
            self.case.classes, samples, self.bayes, here=here and not self.plain, effort=effort
        )

    @property
    def bayes_error(self) -> float:
        return self.bayes.value

    @property
    def bayes_error_se(self) -> float:
        return self.bayes.standard_error

    @property
    def expected_error(self) -> float:
        return self.trained.expected.value

    @property
    def expected_error_se(self) -> float:
        return self.trained.expected.standard_error

    @property
    def confusion_shares(self) -> Floats:
        """The confusion, as shares of all the cases."""
        return np.array(self.case.classes.priors)[:, None] * self.trained.confusion

    @property
    def swap_chances(self) -> list[float]:
        """For each pair of classes, in the order of `itertools.combinations`."""
        distances, ess = self.case.classes.distances, self.ess
        pairs = itertools.combinations(range(len(ess)), 2)
        return [exact.swap_chance(distances[k, m], ess[k], ess[m]) for k, m in pairs]

    @property
    def swap_chance(self) -> float:
        return max(self.swap_chances)

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "weight": self.weight,
            "delta": self.case.delta,
            "prior": self.case.prior,
            "priors": list(self.case.classes.priors),
            "ess": list(self.ess),
            **{name: getattr(self, name) for name in ERRORS + PRECISIONS},
        }
