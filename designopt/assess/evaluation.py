"""A design's figures, each worked out from the full model when it is first asked for."""

import itertools
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from designopt.assess import statements
from designopt.assess.errors.rates import Rate
from designopt.assess.fieldwork.routes import Route, route, trace_routes
from designopt.assess.fieldwork.rules import broken_rules
from designopt.assess.fieldwork.spending import itemise
from designopt.assess.fieldwork.visits import distinct_places
from designopt.assess.figures import ERRORS, PRECISIONS, Observed, ScenarioFigures
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem, Training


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
    def scenarios(self) -> list[ScenarioFigures]:
        """Each scenario's own figures; a problem with no scenarios has one."""
        problem = self.problem
        models = [list(enumerate(case.correlations)) for case in problem.weighted_scenarios]
        distinct = set(itertools.chain(*models))
        observed = {
            (k, model): Observed(problem, k, self.training[k], model) for k, model in distinct
        }
        return [
            ScenarioFigures(problem, index, tuple(observed[key] for key in keys), plain=False)
            for index, keys in enumerate(models)
        ]

    @cached_property
    def plain(self) -> "Evaluation":
        """The same design's figures with plain means and the usual pooled covariance."""
        plain = Evaluation(self.problem, self.design)
        plain.training = self.training
        plain.scenarios = [replace(case, plain=True) for case in self.scenarios]
        return plain

    def _mean(self, figure: str) -> Any:
        """Over the scenarios: a number, or a list with the shape of the figure."""
        parts = [case.weight * np.asarray(attrgetter(figure)(case)) for case in self.scenarios]
        return np.sum(parts, axis=0).tolist()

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
        return Rate(np.array(self._mean("bayes.repeats"))).standard_error

    @cached_property
    def expected_error(self) -> float:
        """The expected error rate of the rule trained on this design."""
        return self._mean("expected_error")

    @cached_property
    def expected_error_se(self) -> float:
        """The standard error of its simulation; 0 where there is a formula."""
        return Rate(np.array(self._mean("trained.expected.repeats"))).standard_error

    @property
    def expected_error_kind(self) -> str:
        """How `expected_error` is known: "exact", "simulated" or "approximate"."""
        if self.problem.here or self.scenarios[0].plain:
            return "approximate"
        return "exact" if self.problem.stated.classes.binary else "simulated"

    @cached_property
    def confusion(self) -> list[list[float]]:
        """The chance that the trained rule puts a case of the row's class in the column's."""
        return self._mean("trained.confusion")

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
        weights = np.zeros(len(self.design))
        for k, sample in enumerate(self.training):
            mean = np.sum([own.weight * own.information[k].weights for own in self.scenarios], 0)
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
            "classes": list(problem.names),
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
