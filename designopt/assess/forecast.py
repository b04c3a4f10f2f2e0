"""A design's errors if one scenario is true."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from designopt.assess.errors import exact
from designopt.assess.errors.rates import Errors, Rate
from designopt.model.arrays import Floats
from designopt.model.scenario import Scenario

ERRORS = ("aeer", "bayes_error", "expected_error", "swap_chance")
PRECISIONS = ("bayes_error_se", "expected_error_se")


@dataclass(frozen=True)
class Forecast:
    """Its figures mean what those of an `Evaluation` do."""

    case: Scenario
    name: str
    ess: tuple[float, ...]
    total: int  # observations
    # These take longer than all the rest, so they are called only where they are needed.
    find_bayes: Callable[[], Rate] = field(repr=False)
    find_errors: Callable[[Rate], Errors] = field(repr=False)

    @property
    def weight(self) -> float:
        return self.case.weight

    @property
    def aeer_parts(self) -> Floats:
        return self.case.aeer_parts(self.ess, self.total)

    @property
    def aeer(self) -> float:
        return self.case.aeer(self.ess, self.total)

    @property
    def bayes_repeats(self) -> Floats:
        return self.find_bayes().repeats

    @property
    def bayes_error(self) -> float:
        return self.find_bayes().value

    @property
    def bayes_error_se(self) -> float:
        return self.find_bayes().standard_error

    @cached_property
    def _errors(self) -> Errors:
        return self.find_errors(self.find_bayes())

    @property
    def expected_repeats(self) -> Floats:
        return self._errors.expected.repeats

    @property
    def expected_error(self) -> float:
        return self._errors.expected.value

    @property
    def expected_error_se(self) -> float:
        return self._errors.expected.standard_error

    @property
    def confusion(self) -> Floats:
        return self._errors.confusion

    @property
    def confusion_shares(self) -> Floats:
        """As shares of all the cases."""
        return np.array(self.case.classes.priors)[:, None] * self.confusion

    @property
    def swap_chances(self) -> list[float]:
        """For each pair of classes, in the order of `itertools.combinations`."""
        return [
            exact.swap_chance(self.case.classes.distances[pair], *(self.ess[k] for k in pair))
            for pair in itertools.combinations(range(len(self.ess)), 2)
        ]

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
