"""What a fit finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from designopt.fit.checks.assumptions import Check
from designopt.fit.likelihood.family import Family
from designopt.fit.pilot import Pilot
from designopt.fit.uncertainty import LEVEL
from designopt.model.arrays import Floats
from designopt.model.correlation import Correlation, Factor, Term, distances
from designopt.model.design import sample_key
from designopt.model.scenario import Scenario


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """Parameters fitted to a pilot, how sure they are, and what the pilot says against them."""

    pilot: Pilot
    whitened: Pilot  # what the correlations were fitted to; a single feature stays as it is
    classify: str  # "here": the means and the covariance are those among the cases
    method: str
    class_means: Floats  # classes x features
    covariance: Floats
    correlations: tuple[Correlation, ...]
    families: tuple[Family, ...]
    class_sigmas: tuple[float, ...]  # of each class's field, in the units of `whitened`
    log_likelihood: float  # of `whitened`
    estimates: dict[str, float]  # "delta", "sigma", "T1.mean", "T1.space.range" and so on
    intervals: dict[str, tuple[float, float]]  # under the same keys
    scenarios: tuple[Scenario, ...]  # for two classes and one feature
    aic: dict[str, float]  # of each family tried, above the best
    assumptions: dict[str, Check]
    notes: tuple[str, ...] = ()

    @property
    def binary(self) -> bool:
        """Whether this is the paper's setting: two classes and one feature."""
        return self.class_means.shape == (2, 1)

    @property
    def model(self) -> str:
        names = [family.name for family in self.families]
        return "; ".join(dict.fromkeys(names))

    @property
    def means(self) -> tuple[Any, ...]:
        """Each class's: a number, or with several features a list."""
        return tuple(map(_number_or_list, self.class_means))

    @property
    def sigma(self) -> Any:
        """The spread within a class: a number, or with several features a list."""
        return _number_or_list(np.sqrt(self.covariance.diagonal()))

    @property
    def delta(self) -> float:
        """The Mahalanobis distance between the two closest classes."""
        if self.binary:
            return abs(self.means[0] - self.means[1]) / self.sigma
        means = np.linalg.solve(np.linalg.cholesky(self.covariance), self.class_means.T).T
        return float(distances(means, means)[np.triu_indices(len(means), 1)].min())

    def as_dict(self) -> dict[str, Any]:
        """All the figures, ready for JSON. `T1`, `T2` ... and `scenario` are a problem file's."""
        samples = _samples(self.correlations)
        if not self.binary:
            for key, mean in zip(samples, self.class_means.tolist(), strict=True):
                samples[key] = {"mean": mean} | samples[key]
        return {
            "classify": self.classify,
            "means": list(self.means),
            "sigma": self.sigma,
            "covariance": self.covariance.tolist(),
            "delta": self.delta,
            **samples,
            "n": self.pilot.counts.tolist(),
            "method": self.method,
            "model": self.model,
            "log_likelihood": self.log_likelihood,
            "level": LEVEL,
            "intervals": {key: list(ends) for key, ends in self.intervals.items()},
            "scenario": [
                {"name": case.name, "weight": case.weight, "delta": case.delta}
                | _samples(case.correlations)
                for case in self.scenarios
            ],
            "aic": self.aic,
            "assumptions": {
                name: {"contradicted": bool(check.contradicted), **check.figures}
                for name, check in self.assumptions.items()
            },
            "notes": list(self.notes),
        }


def _number_or_list(values: Floats) -> Any:
    return values.item() if len(values) == 1 else values.tolist()


def _samples(models: Sequence[Correlation]) -> dict[str, dict[str, Any]]:
    tables = {}
    for index, model in enumerate(models):
        further = {"site_effect": model.site_effect, "date_effect": model.date_effect}
        terms = [{"share": term.share} | _factors(term) for term in model.terms]
        stated = {key: value for key, value in (*further.items(), ("terms", terms)) if value}
        tables[sample_key(index)] = _factors(model) | {"nugget": model.nugget} | stated
    return tables


def _factors(owner: Correlation | Term) -> dict[str, Any]:
    factors = {"space": owner.space, "time": owner.time}
    return {axis: _factor(factor) for axis, factor in factors.items() if factor}


def _factor(factor: Factor) -> dict[str, Any]:
    if factor.model == "periodic":
        return {"model": factor.model, "period": factor.range}
    keys = ["model", "range"] + ["smoothness"] * (factor.model == "matern")
    return {key: getattr(factor, key) for key in keys + ["angle", "ratio"] * (factor.ratio < 1)}
