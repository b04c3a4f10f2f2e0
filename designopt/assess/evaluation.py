"""A design's figures, each worked out from the full model when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from designopt.assess.errors import exact
from designopt.assess.fieldwork.routes import Route, route, trace_routes
from designopt.assess.fieldwork.rules import broken_rules
from designopt.assess.fieldwork.spending import itemise
from designopt.assess.fieldwork.visits import distinct_places
from designopt.assess.linalg.information import Information, factorise
from designopt.model.arrays import Floats
from designopt.model.design import SAMPLES, Design
from designopt.model.errors import require
from designopt.model.problem import Problem, Training
from designopt.model.scenario import Scenario

ASSUMPTIONS = (
    "These figures assume that the point to be classified is independent of the training data, "
    "and that the two samples are independent of each other."
)
ERRORS = ("aeer", "bayes_error", "expected_error", "swap_chance")


@dataclass(frozen=True)
class Forecast:
    """A design's figures if one scenario is true."""

    case: Scenario
    name: str
    ess: tuple[float, float]
    total: int

    @property
    def weight(self) -> float:
        return self.case.weight

    @property
    def aeer(self) -> float:
        return self.case.aeer(self.ess, self.total)

    @property
    def bayes_error(self) -> float:
        return exact.bayes_error(self.case.delta, self.case.prior)

    @cached_property
    def expected_error(self) -> float:
        return exact.expected_error(self.case.delta, self.case.prior, *self.ess, self.total)

    @property
    def swap_chance(self) -> float:
        return exact.swap_chance(self.case.delta, *self.ess)

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "weight": self.weight,
            "delta": self.case.delta,
            "prior": self.case.prior,
            "ess": list(self.ess),
            **{name: getattr(self, name) for name in ERRORS},
        }


class Evaluation:
    """The figures of a design. With scenarios, sizes and errors are weighted means.

    The design is taken as it stands; `evaluate` first forgives rounded coordinates.
    """

    def __init__(self, problem: Problem, design: Design) -> None:
        self.problem = problem
        self.design = design

    def __repr__(self) -> str:
        return f"{type(self).__name__}(aeer={self.aeer:.6g}, n={self.n}, cost={self.cost:.10g})"

    @cached_property
    def training(self) -> tuple[Training, Training]:
        """Each sample's existing and new observations."""
        first, second = (self.problem.training(self.design, index) for index in range(2))
        for key, sample in zip(SAMPLES, (first, second), strict=True):
            require(len(sample.rows), f"{key} has no observations; add rows with sample = {key}")
        require(
            len(first.rows) + len(second.rows) >= 3,
            "a design needs at least 3 observations in all, to estimate the variance; add one",
        )
        return first, second

    @cached_property
    def _information(self) -> list[list[Information]]:
        """For each sample and scenario. Scenarios that share a correlation share the work."""
        samples = []
        for index, (points, times, _) in enumerate(self.training):
            models = [case.correlations[index] for case in self.problem.weighted_scenarios]
            found = {m: factorise(m, points, times, SAMPLES[index])[1] for m in set(models)}
            samples.append([found[model] for model in models])
        return samples

    @cached_property
    def scenarios(self) -> list[Forecast]:
        """Each scenario's own figures; a problem with no scenarios has one."""
        parts = zip(self.problem.weighted_scenarios, *self._information, strict=True)
        return [
            Forecast(case, case.name or f"scenario {number}", (one.size, two.size), sum(self.n))
            for number, (case, one, two) in enumerate(parts, 1)
        ]

    def _mean(self, figure: str) -> float:
        return sum(case.weight * getattr(case, figure) for case in self.scenarios)

    @cached_property
    def n(self) -> tuple[int, int]:
        """The observations in each sample, existing ones included."""
        return len(self.training[0].rows), len(self.training[1].rows)

    @cached_property
    def ess(self) -> tuple[float, float]:
        """The effective sample sizes: how many independent observations each sample is worth."""
        one, two = (sum(case.weight * case.ess[i] for case in self.scenarios) for i in range(2))
        return one, two

    @cached_property
    def aeer(self) -> float:
        """The asymptotic expected error regret: what estimating adds to the Bayes error."""
        return self._mean("aeer")

    @cached_property
    def bayes_error(self) -> float:
        """The error rate that would remain with endless training data."""
        return self._mean("bayes_error")

    @cached_property
    def expected_error(self) -> float:
        """The exact expected error rate of the rule trained on this design."""
        return self._mean("expected_error")

    @cached_property
    def swap_chance(self) -> float:
        """The chance that the estimated means come out in the wrong order."""
        return self._mean("swap_chance")

    @cached_property
    def weights(self) -> Floats:
        """Each row's weight in its class's estimated mean; existing observations hold the rest."""
        weights = np.zeros(len(self.design))
        shares = [case.weight for case in self.problem.weighted_scenarios]
        for sample, found in zip(self.training, self._information, strict=True):
            mean = np.average([each.weights for each in found], axis=0, weights=shares)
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
        parts = [self.design.take(self.design.sample == index) for index in range(2)]
        return {
            "n_sites": [len(distinct_places(part.xy)[0]) for part in parts],
            "n_times": [len(set(part.time)) for part in parts],
            "n_observations": [len(part) for part in parts],
            "n_existing": [int(np.sum(sample.rows < 0)) for sample in self.training],
        }

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        figures: dict[str, Any] = {name: getattr(self, name) for name in ERRORS}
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
        return figures | {"assumptions": ASSUMPTIONS}


def evaluate(problem: Problem, design: Design) -> Evaluation:
    """Score any design, even one that breaks rules. With travel and no order, it is routed."""
    design = problem.snap(design)
    return Evaluation(problem, route(problem, design) if design.order is None else design)
