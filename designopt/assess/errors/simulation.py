"""Replay a campaign many times: draw whole correlated samples, train the rule, note its error."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from designopt.assess.classifier import actual_errors, estimate
from designopt.assess.evaluation import Evaluation, evaluate
from designopt.assess.linalg.information import factorise
from designopt.model.arrays import Floats
from designopt.model.design import SAMPLES, Design
from designopt.model.errors import require
from designopt.model.limits import check_limit
from designopt.model.problem import Problem
from designopt.model.scenario import Scenario

MAX_DRAWS = 10_000_000
BATCH_VALUES = 2_000_000  # simulated values held at once


@dataclass(frozen=True, eq=False)
class Simulation:
    """The outcome of simulated campaigns. `evaluation` holds the formulas' figures."""

    evaluation: Evaluation
    errors: Floats  # the actual error rate of each campaign's classifier
    swap_rate: float  # the share of campaigns whose estimated means were in the wrong order
    seed: int

    def __repr__(self) -> str:
        return f"Simulation(mean_error={self.mean_error:.6g}, draws={self.draws})"

    @property
    def draws(self) -> int:
        return len(self.errors)

    @property
    def mean_error(self) -> float:
        return float(self.errors.mean())

    @property
    def spread(self) -> float:
        """The standard deviation of the error from one campaign to the next."""
        return float(self.errors.std(ddof=1))

    @property
    def standard_error(self) -> float:
        return self.spread / self.draws**0.5

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the expected error."""
        half = NormalDist().inv_cdf(0.975) * self.standard_error
        return max(self.mean_error - half, 0.0), self.mean_error + half

    @property
    def quantiles(self) -> list[float]:
        """The 5%, 50% and 95% points of one campaign's error."""
        return np.quantile(self.errors, [0.05, 0.5, 0.95]).tolist()

    def as_dict(self) -> dict[str, Any]:
        """The simulated figures beside the formulas', ready for JSON."""
        return {
            "mean_error": self.mean_error,
            "interval": list(self.interval),
            "standard_error": self.standard_error,
            "spread": self.spread,
            "quantiles": dict(zip(("5%", "50%", "95%"), self.quantiles, strict=True)),
            "swap_rate": self.swap_rate,
            "draws": self.draws,
            "seed": self.seed,
        } | self.evaluation.as_dict()


def simulate(
    problem: Problem, design: Design, *, draws: int | None = None, seed: int = 0
) -> Simulation:
    """Simulate `draws` campaigns: by default 100,000, and as few as 1,000 of a large design.

    Existing observations are drawn afresh too. Each campaign draws its scenario by weight.
    """
    evaluation = evaluate(problem, design)
    if draws is None:
        draws = int(np.clip(round(1e7 / sum(evaluation.n), -3), 1_000, 100_000))
    require(draws >= 100, f"draws must be at least 100 for an interval to hold, not {draws}")
    check_limit(draws, MAX_DRAWS, "draws", "ask for fewer")
    require(seed >= 0, f"seed must be at least 0, not {seed}")
    random = np.random.default_rng(seed)
    shares = random.multinomial(draws, [case.weight for case in problem.weighted_scenarios])
    outcomes = [
        _campaigns(evaluation, case, count, random)
        for case, count in zip(problem.weighted_scenarios, shares, strict=True)
        if count
    ]
    errors, swapped = np.hstack(outcomes)
    return Simulation(evaluation, errors, float(swapped.mean()), seed)


def _campaigns(
    evaluation: Evaluation, case: Scenario, count: int, random: np.random.Generator
) -> Floats:
    """(2, count): each campaign's actual error, and whether its means swapped order."""
    truth = case.delta / 2, -case.delta / 2
    means, squares = np.zeros((2, 2, count))
    for index, (points, times, _) in enumerate(evaluation.training):
        root, found = factorise(case.correlations[index], points, times, SAMPLES[index])
        size = max(BATCH_VALUES // len(times), 250)
        for start in range(0, count, size):
            noise = random.standard_normal((len(times), min(size, count - start)))
            values, batch = truth[index] + root.colour(noise), (index, slice(start, start + size))
            means[batch], squares[batch] = estimate(root, found.weights, values)
    variances = squares.sum(axis=0) / sum(evaluation.n)
    return np.array([actual_errors(means, variances, case.prior, truth), means[0] < means[1]])
