"""A design's figures, each worked out from the full model when it is first asked for."""

import itertools
import math
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from designopt.assess import statements
from designopt.assess.errors.rates import (
    Effort,
    Errors,
    Estimates,
    Rate,
    bayes_error,
    trained_errors,
)
from designopt.assess.errors.scatter import Scatter, plain_scatter, whitened_scatter
from designopt.assess.fieldwork.routes import Route, route, trace_routes
from designopt.assess.fieldwork.rules import broken_rules
from designopt.assess.fieldwork.spending import itemise
from designopt.assess.fieldwork.visits import distinct_places
from designopt.assess.forecast import ERRORS, PRECISIONS, Forecast
from designopt.assess.linalg.information import Information, factorise
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem, Training
from designopt.model.scenario import Scenario

_SCATTER_PAIRS = 6e6  # of observations or cases, over all the samples and their correlations


class ConfusedPair(NamedTuple):
    """Two classes, by index, and the share of all cases that is put in one for the other."""

    first: int
    second: int
    error: float


class Evaluation:
    """The figures of a design. With scenarios, sizes and errors are weighted means.

    The design is taken as it stands; `evaluate` first forgives rounded coordinates.
    """

    def __init__(self, problem: Problem, design: Design) -> None:
        problem.check_samples_of(design)
        self.problem = problem
        self.design = design
        self._plain = False

    def __repr__(self) -> str:
        return f"{type(self).__name__}(aeer={self.aeer:.6g}, n={self.n}, cost={self.cost:.10g})"

    @property
    def purpose(self) -> str:
        """One plain line on what the design is for."""
        return statements.purpose(self.problem)

    @property
    def assumptions(self) -> str:
        return statements.assumptions(self.problem)

    @cached_property
    def training(self) -> tuple[Training, ...]:
        """Each sample's existing and new observations."""
        keys = self.problem.keys
        samples = tuple(self.problem.training(self.design, index) for index in range(len(keys)))
        for key, sample in zip(keys, samples, strict=True):
            require(len(sample.rows), f"{key} has no observations; add rows with sample = {key}")
        require(
            sum(len(sample.rows) for sample in samples) > len(keys),
            f"a design needs at least {len(keys) + 1} observations in all, to estimate the "
            "variance; add one",
        )
        return samples

    @cached_property
    def information(self) -> list[dict[Correlation, Information]]:
        """Each sample's, under each of the correlations that the scenarios give it."""
        problem, samples = self.problem, []
        for index, (points, times, _) in enumerate(self.training):
            key, cases = problem.keys[index], problem.cases_of(index)
            models = {case.correlations[index] for case in problem.weighted_scenarios}
            samples.append({m: factorise(m, points, times, key, cases)[1] for m in models})
        return samples

    @cached_property
    def _scatters(self) -> list[dict[Correlation, Scatter]]:
        """As `information`. Only the paper's estimator whitens the residuals."""
        if not self.problem.here and not self._plain:
            parts = zip(self.information, self.n, strict=True)
            return [dict.fromkeys(found, whitened_scatter(count)) for found, count in parts]
        most = int(np.clip(math.sqrt(_SCATTER_PAIRS / sum(map(len, self.information))), 100, 500))
        return [
            {
                m: plain_scatter(m, sample, self.problem.cases_of(k), found[m].spread, most)
                for m in found
            }
            for k, (found, sample) in enumerate(zip(self.information, self.training, strict=True))
        ]

    def _trained_errors(
        self, case: Scenario, ess: tuple[float, ...], effort: Effort, bayes: Rate
    ) -> Errors:
        scatters = (own[m] for own, m in zip(self._scatters, case.correlations, strict=True))
        samples = list(map(Estimates, ess, self.n, scatters))
        here = self.problem.here and not self._plain
        return trained_errors(case.classes, samples, bayes, here=here, effort=effort)

    @cached_property
    def scenarios(self) -> list[Forecast]:
        """Each scenario's own figures; a problem with no scenarios has one."""
        cases, forecasts = self.problem.weighted_scenarios, []
        distinct = list(dict.fromkeys(case.classes for case in cases))
        for number, case in enumerate(cases, 1):
            parts = zip(self.information, case.correlations, strict=True)
            ess = tuple(found[model].size for found, model in parts)
            name = case.name or f"scenario {number}"
            bayes = partial(
                bayes_error, case.classes, Effort(1 / len(distinct), distinct.index(case.classes))
            )
            errors = partial(self._trained_errors, case, ess, Effort(1 / len(cases), number))
            forecasts.append(Forecast(case, name, ess, sum(self.n), bayes, errors))
        return forecasts

    @cached_property
    def plain(self) -> "Evaluation":
        """The same design's figures with plain means and the usual pooled covariance."""
        plain = Evaluation(self.problem, self.design)
        plain._plain, plain.training = True, self.training
        plain.information = [
            {model: own.with_plain_mean() for model, own in found.items()}
            for found in self.information
        ]
        return plain

    def _mean(self, figure: str) -> Any:
        """A number, or a list with the shape of the figure."""
        parts = (case.weight * np.asarray(getattr(case, figure)) for case in self.scenarios)
        return np.sum(list(parts), axis=0).tolist()

    @cached_property
    def n(self) -> tuple[int, ...]:
        """The observations in each sample, existing ones included."""
        return tuple(len(sample.rows) for sample in self.training)

    @cached_property
    def ess(self) -> tuple[float, ...]:
        """The effective sample sizes: how many observations at random each sample is worth."""
        return tuple(self._mean("ess"))

    @cached_property
    def aeer(self) -> float:
        """The asymptotic expected error regret: what estimating adds to the Bayes error."""
        return self._mean("aeer")

    @cached_property
    def aeer_parts(self) -> list[float]:
        """What each class's estimated mean adds to AEER, and last what the covariance does."""
        return self._mean("aeer_parts")

    @cached_property
    def bayes_error(self) -> float:
        """The error rate that would remain with endless training data."""
        return self._mean("bayes_error")

    @cached_property
    def bayes_error_se(self) -> float:
        """The standard error of its quadrature; 0 where there is a formula."""
        return Rate(np.array(self._mean("bayes_repeats"))).standard_error

    @cached_property
    def expected_error(self) -> float:
        """The expected error rate of the rule trained on this design."""
        return self._mean("expected_error")

    @cached_property
    def expected_error_se(self) -> float:
        """The standard error of its simulation; 0 where there is a formula."""
        return Rate(np.array(self._mean("expected_repeats"))).standard_error

    @property
    def expected_error_kind(self) -> str:
        """How `expected_error` is known: "exact", "simulated" or "approximate"."""
        if self.problem.here or self._plain:
            return "approximate"
        return "exact" if self.problem.stated.classes.binary else "simulated"

    @cached_property
    def confusion(self) -> list[list[float]]:
        """The chance that the trained rule puts a case of the row's class in the column's."""
        return self._mean("confusion")

    @property
    def class_errors(self) -> list[float]:
        """The share of each class's cases that the trained rule gets wrong."""
        return [1 - row[index] for index, row in enumerate(self.confusion)]

    @cached_property
    def confused_pairs(self) -> list[ConfusedPair]:
        """Every pair of classes, the worst first. Their errors add up to the expected one."""
        shares = np.array(self._mean("confusion_shares"))
        pairs = itertools.combinations(range(len(shares)), 2)
        found = [ConfusedPair(k, m, float(shares[k, m] + shares[m, k])) for k, m in pairs]
        return sorted(found, key=lambda pair: -pair.error)

    @cached_property
    def swap_chance(self) -> float:
        """The chance that two estimated means come out in the wrong order, for the worst pair."""
        return max(self._mean("swap_chances"))

    @cached_property
    def swap_pair(self) -> tuple[int, int]:
        """The two classes whose chance that is."""
        pairs = list(itertools.combinations(range(len(self.n)), 2))
        return pairs[np.argmax(self._mean("swap_chances"))]

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in its class's estimated mean; existing observations hold the rest."""
        weights, cases = np.zeros(len(self.design)), self.problem.weighted_scenarios
        for index, (sample, found) in enumerate(zip(self.training, self.information, strict=True)):
            mean = np.sum([c.weight * found[c.correlations[index]].weights for c in cases], axis=0)
            weights[sample.rows[sample.rows >= 0]] = mean[sample.rows >= 0]
        return weights

    @cached_property
    def routes(self) -> list[Route]:
        """Each occasion's tour; none without travel."""
        return trace_routes(self.problem, self.design)

    @cached_property
    def costs(self) -> dict[str, float]:
        return itemise(self.problem, self.design, self.routes)

    @cached_property
    def cost(self) -> float:
        return sum(self.costs.values())

    @cached_property
    def broken(self) -> list[str]:
        """The rules that the design breaks."""
        return broken_rules(self.problem, self.design, self.cost)

    @cached_property
    def counts(self) -> dict[str, list[int]]:
        """Each sample's new sites, times and observations, and its existing observations."""
        parts = [self.design.take(self.design.sample == index) for index in range(len(self.n))]
        return {
            "n_sites": [len(distinct_places(part.xy)[0]) for part in parts],
            "n_times": [len(set(part.time)) for part in parts],
            "n_observations": [len(part) for part in parts],
            "n_existing": [int(np.sum(sample.rows < 0)) for sample in self.training],
        }

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        problem = self.problem
        figures: dict[str, Any] = {
            "classify": "here" if problem.here else "elsewhere",
            "purpose": self.purpose,
            "classes": [
                own.name or key for own, key in zip(problem.samples, problem.keys, strict=True)
            ],
            "features": list(problem.features),
        }
        names = *ERRORS, *PRECISIONS, "expected_error_kind", "aeer_parts", "confusion"
        figures |= {name: getattr(self, name) for name in names}
        figures |= {"ess": list(self.ess), "n": list(self.n), **self.counts}
        figures |= {"cost": self.cost, "costs": self.costs, "broken": self.broken}
        if self.problem.scenarios:
            figures["scenarios"] = [case.as_dict() for case in self.scenarios]
        if self.routes:
            labels = self.problem.times.labels(np.array([tour.time for tour in self.routes]))
            figures["routes"] = [
                {"time": label, "sites": len(tour.xy) - 2, "length": tour.length, "cost": tour.cost}
                for label, tour in zip(labels, self.routes, strict=True)
            ]
        return figures | {"assumptions": self.assumptions}


def evaluate(problem: Problem, design: Design) -> Evaluation:
    """Score any design, even one that breaks rules. With travel and no order, it is routed."""
    design = problem.snap(design)
    return Evaluation(problem, route(problem, design) if design.order is None else design)
