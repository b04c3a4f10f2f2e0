"""One weighted guess at the parameters."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation
from designopt.model.design import sample_key
from designopt.model.discriminant.classes import Classes, Rows, as_rows
from designopt.model.discriminant.features import check_covariance, check_names
from designopt.model.errors import require
from designopt.model.sample import Sample


@dataclass(frozen=True)
class Scenario:
    """What is left out is the problem's own.

    Two classes with one feature are given by `delta` and `prior`, and any classes by `means`,
    `priors` and `covariance`.
    """

    delta: float | None = None
    prior: float | None = None
    correlations: tuple[Correlation, ...] = ()  # one for each sample
    weight: float = 1.0
    name: str = ""
    means: Rows | None = None
    priors: tuple[float, ...] | None = None  # they are scaled to add up to 1
    covariance: Rows | None = None

    def __post_init__(self) -> None:
        forms: dict[str, Callable[[Any], object]] = {
            **dict.fromkeys(["delta", "prior", "weight"], float),  # float32 would round each figure
            **dict.fromkeys(["means", "covariance"], as_rows),
            "correlations": tuple,
            "priors": lambda priors: tuple(map(float, priors)),
        }
        for name, form in forms.items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, form(value))
        delta, prior = self.delta, self.prior
        require(delta is None or 0 < delta < math.inf, f"delta must be above 0, not {delta}")
        require(prior is None or 0 < prior < 1, f"prior must lie between 0 and 1, not {prior}")
        require(0 < self.weight < math.inf, f"weight must be above 0, not {self.weight}")
        require(
            all(0 < prior < math.inf for prior in self.priors or ()),
            f"each class's prior must be above 0, not {self.priors}",
        )

    def over(self, stated: "Scenario") -> "Scenario":
        """This scenario, with the stated parameters in place of those that it leaves out."""
        if stated.means is None:
            require(
                self.means is None and self.priors is None and self.covariance is None,
                "the problem gives delta, so a scenario can set delta and prior, but no means, "
                "priors or covariance; use one form throughout",
            )
        elif self.means:
            require(
                len(self.means[0]) == len(stated.means[0]),
                f"its means must have as many features as the problem's, {len(stated.means[0])}",
            )
        names = "delta", "prior", "correlations", "means", "priors", "covariance"
        return replace(
            self, **{name: getattr(self, name) or getattr(stated, name) for name in names}
        )

    def check(self, samples: int, features: Sequence[str], log: Sequence[str]) -> None:
        """Refuse parameters that do not fit together, in a scenario that leaves nothing out."""
        require(
            all(len(own) == samples for own in (self.correlations, self.means, self.priors) if own),
            f"give a correlation, a mean or a prior for each of the {samples} samples, or for none",
        )
        classes = self.classes
        check_names(features, log, classes.feature_count)
        check_covariance(classes.covariance, classes.feature_count, features)
        implied = self.with_delta() if classes.binary else Scenario()
        require(
            self.delta in (None, implied.delta) and self.prior in (None, implied.prior),
            "the problem gives means, so a scenario can set means, priors and covariance, but no "
            "delta or prior; use one form throughout",
        )

    def with_delta(self) -> "Scenario":
        """With `delta` and `prior` too, where there are two means of one feature."""
        if self.means is None or not self.classes.binary:
            return self
        return replace(self, delta=self.classes.distances[0, 1], prior=self.classes.priors[0])

    @cached_property
    def classes(self) -> Classes:
        """Of a scenario that leaves nothing out, such as one of `Problem.weighted_scenarios`."""
        if self.means is None:
            assert self.delta and self.prior
            means = (self.delta / 2,), (-self.delta / 2,)
            return Classes(means, ((1.0,),), (self.prior, 1 - self.prior))
        assert self.priors
        covariance = self.covariance or as_rows(np.eye(len(self.means[0])))
        return Classes(self.means, covariance, tuple(p / sum(self.priors) for p in self.priors))

    @property
    def aeer_weights(self) -> Floats:
        return self.classes.aeer_weights

    def aeer_parts(self, ess: Sequence[float], total: int) -> Floats:
        """What each class's estimated mean adds to AEER, and then what the covariance does."""
        return self.aeer_weights / [*ess, total - len(ess)]

    def aeer(self, ess: Sequence[float], total: int) -> float:
        """AEER, for each sample's effective size and the number of observations in all."""
        return float(self.aeer_parts(ess, total).sum())


def given_scenario(
    samples: Sequence[Sample],
    delta: float | None,
    prior: float,
    covariance: ArrayLike | None,
    shares: Sequence[float],
) -> Scenario:
    """A problem's own parameters, in either form. `shares` stand in for priors left out."""
    correlations = tuple(own.correlation for own in samples)
    means = [own.mean for own in samples if own.mean is not None]
    priors = [own.prior for own in samples if own.prior is not None]
    if delta is not None:
        require(
            len(samples) == 2 and covariance is None and not means and not priors,
            "delta is for two classes with no mean, covariance or prior of their own; "
            "drop those, or drop delta and give every sample a mean",
        )
        return Scenario(delta, prior, correlations)
    for index, own in enumerate(samples):
        require(
            own.mean is not None,
            f"{sample_key(index)}.mean is missing; give every sample a mean, "
            "or for two classes give delta",
        )
    require(len(priors) in (0, len(samples)), "give a prior in every sample, or in none")
    require(prior == 0.5, "prior goes with delta; with means, give each sample its own prior")
    form: dict[str, Any] = {"means": means, "priors": priors or shares, "covariance": covariance}
    return Scenario(correlations=correlations, **form)
