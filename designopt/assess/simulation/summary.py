"""Replay a campaign many times: draw whole correlated samples, train the rule, note its error."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from designopt.assess.evaluation import Evaluation, evaluate
from designopt.assess.simulation.campaigns import Campaigns, Outcomes
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.limits import check_limit
from designopt.model.problem import Problem

MAX_DRAWS = 10_000_000
_WORK = 1e7  # of all the campaigns, by default
_HEAVY = 1e5  # the work of one campaign, past which 1,000 would take minutes


@dataclass(frozen=True, eq=False)
class Simulation:
    """The outcome of simulated campaigns. `evaluation` holds the formulas' figures."""

    evaluation: Evaluation
    outcomes: Outcomes
    seed: int

    def __repr__(self) -> str:
        return f"Simulation(mean_error={self.mean_error:.6g}, draws={self.draws})"

    @property
    def errors(self) -> Floats:
        """The actual error rate of each campaign's classifier."""
        return self.outcomes.errors

    @property
    def swap_rate(self) -> float:
        """The share of campaigns in which the means of `evaluation.swap_pair` changed order."""
        return float(self.outcomes.swapped.mean())

    @property
    def regret(self) -> float:
        """The mean error less that of the Bayes rule on the same cases."""
        return float(self.outcomes.regrets.mean())

    @property
    def regret_se(self) -> float:
        return float(self.outcomes.regrets.std(ddof=1)) / self.draws**0.5

    @property
    def draws(self) -> int:
        return len(self.errors)

    @property
    def mean_error(self) -> float:
        return float(self.errors.mean())

    @property
    def spread(self) -> float:
        """The standard deviation of the error from one campaign to the next.

        Where only some of the cases were scored, it leaves out what that adds.
        """
        return math.sqrt(max(self.errors.var(ddof=1) - self.outcomes.noise.mean(), 0))

    @property
    def standard_error(self) -> float:
        # Elsewhere, the errors of three or more classes are built on the Bayes error's quadrature.
        shared = 0.0 if self.evaluation.problem.here else self.evaluation.bayes_error_se
        return math.hypot(self.errors.std(ddof=1) / self.draws**0.5, shared)

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% confidence interval for the expected error."""
        half = NormalDist().inv_cdf(0.975) * self.standard_error
        return max(self.mean_error - half, 0.0), self.mean_error + half

    @property
    def quantiles(self) -> list[float]:
        """The 5%, 50% and 95% points of one campaign's error, narrowed as `spread` is."""
        narrowing = self.spread / (self.errors.std(ddof=1) or 1.0)
        offsets = np.quantile(self.errors, [0.05, 0.5, 0.95]) - self.mean_error
        return (self.mean_error + narrowing * offsets).tolist()

    def as_dict(self) -> dict[str, Any]:
        """The simulated figures beside the formulas', ready for JSON."""
        return {
            "mean_error": self.mean_error,
            "interval": list(self.interval),
            "standard_error": self.standard_error,
            "spread": self.spread,
            "quantiles": dict(zip(("5%", "50%", "95%"), self.quantiles, strict=True)),
            "regret": self.regret,
            "regret_se": self.regret_se,
            "swap_rate": self.swap_rate,
            "draws": self.draws,
            "seed": self.seed,
        } | self.evaluation.as_dict()


def simulate(
    problem: Problem, design: Design, *, draws: int | None = None, seed: int = 0
) -> Simulation:
    """Simulate `draws` campaigns: by default 100,000, and as few as 200 of a large problem.

    Existing observations are drawn afresh too. Each campaign draws its scenario by weight.
    """
    evaluation = evaluate(problem, design)
    scenarios = [Campaigns(evaluation, figures) for figures in evaluation.scenarios]
    if draws is None:
        work = scenarios[0].work
        draws = 200 if work > _HEAVY else int(np.clip(round(_WORK / work, -3), 1_000, 100_000))
    require(draws >= 100, f"draws must be at least 100 for an interval to hold, not {draws}")
    check_limit(draws, MAX_DRAWS, "draws", "ask for fewer")
    require(seed >= 0, f"seed must be at least 0, not {seed}")
    random = np.random.default_rng(seed)
    shares = random.multinomial(draws, [case.weight for case in problem.weighted_scenarios])
    outcomes = [
        own.run(count, random) for own, count in zip(scenarios, shares, strict=True) if count
    ]
    return Simulation(evaluation, Outcomes(*np.hstack(outcomes)), seed)
