"""What a fit finds."""

from dataclasses import dataclass
from typing import Any

from designopt.fit.assumptions import Check
from designopt.fit.pilot import Pilot
from designopt.fit.uncertainty import LEVEL
from designopt.model.correlation import Correlation, Factor
from designopt.model.design import SAMPLES
from designopt.model.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Fit:
    """Parameters fitted to a pilot, how sure they are, and what the pilot says against them."""

    pilot: Pilot
    method: str
    model: str
    correlations: tuple[Correlation, Correlation]
    class_sigmas: tuple[float, float]  # both `sigma`, unless the pilot contradicts one variance
    log_likelihood: float
    estimates: dict[str, float]  # "delta", "sigma", "T1.mean", "T1.space.range" and so on
    intervals: dict[str, tuple[float, float]]  # under the same keys
    scenarios: tuple[Scenario, ...]
    aic: dict[str, float]  # of each family tried, best first
    assumptions: dict[str, Check]
    notes: tuple[str, ...]

    @property
    def means(self) -> tuple[float, float]:
        return self.estimates["T1.mean"], self.estimates["T2.mean"]

    @property
    def sigma(self) -> float:
        return self.estimates["sigma"]

    @property
    def delta(self) -> float:
        return self.estimates["delta"]

    def as_dict(self) -> dict[str, Any]:
        """All the figures, ready for JSON. `T1`, `T2` and `scenario` are a problem file's."""
        return {
            "means": list(self.means),
            "sigma": self.sigma,
            "delta": self.delta,
            **_samples(self.correlations),
            "n": [len(part) for part in self.pilot.classes],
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


def _samples(models: tuple[Correlation, Correlation]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for sample, model in zip(SAMPLES, models, strict=True):
        table = tables[sample] = {"space": _factor(model.space)}
        if model.time:
            table["time"] = _factor(model.time)
        tables[sample]["nugget"] = model.nugget
        if model.site_effect:
            tables[sample]["site_effect"] = model.site_effect
    return tables


def _factor(factor: Factor) -> dict[str, Any]:
    keys = ["model", "range"] + ["smoothness"] * (factor.model == "matern")
    return {key: getattr(factor, key) for key in keys + ["angle", "ratio"] * (factor.ratio < 1)}
