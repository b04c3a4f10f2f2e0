"""A family of correlation models, in coordinates where the likelihood is close to quadratic."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from designopt.fit.pilot import Scales
from designopt.model.correlation import Correlation, Factor, Term

FAR = 100  # ranges are sought up to this many times the pilot's extent

EFFECTS = "site_effect", "date_effect"
# The axes along which each further term fades, exponentially.
AXES = {"nested": ("space", "time"), "pattern": ("space",), "weather": ("time",)}
CYCLES = "cycle", "cycle2", "cycle3"
TERMS = *EFFECTS, *AXES, *CYCLES
LASTING = "site_effect", "pattern", *CYCLES  # these outlast any block of values

_SHAPE = "range", "smoothness", "angle", "ratio"
_SHARE = -9.0, -1.5, 6.0
_PERIOD_STEPS = 10  # of a period's coordinate, to one more cycle in the record


def share_key(term: str) -> str:
    return term if term in EFFECTS else f"{term}.share"


def term_of(key: str) -> str:
    """The term that a parameter belongs to, if it is one of `TERMS`."""
    return key.partition(".")[0]


@dataclass(frozen=True, eq=False)
class Family:
    """Its coordinates are log ranges, log smoothnesses, and logs of shares over the sill.

    Anisotropy is log(1/ratio) times the cosine and sine of twice the angle, which is smooth at
    isotropy; `space.range` is then the geometric mean of the two ranges.
    """

    scales: Scales
    space: str
    time: str | None = None
    anisotropic: bool = False
    north: float = 0.0  # as `Frame.north`
    terms: tuple[str, ...] = ()
    periods: Mapping[str, float] = field(default_factory=dict)  # near which a cycle's is sought
    held: Mapping[str, float] = field(default_factory=dict)  # parameters that are not fitted

    @property
    def name(self) -> str:
        space = "anisotropic " * self.anisotropic + self.space
        main = f"{space} in space, {self.time} in time" if self.time else space
        return " + ".join([main, *(term.replace("_", " ") for term in self.terms)])

    def plus(self, term: str, **changes: Any) -> "Family":
        return replace(self, terms=tuple(sorted({*self.terms, term}, key=TERMS.index)), **changes)

    def minus(self, term: str) -> "Family":
        held = {key: value for key, value in self.held.items() if term_of(key) != term}
        return replace(self, terms=tuple(own for own in self.terms if own != term), held=held)

    @cached_property
    def shares(self) -> list[str]:
        return ["nugget", *map(share_key, self.terms)]

    @cached_property
    def listed_terms(self) -> list[str]:
        """The names of a correlation's `terms`, in their order."""
        return [term for term in self.terms if term not in EFFECTS]

    @cached_property
    def coordinates(self) -> dict[str, tuple[float, float, float]]:
        """Each free coordinate's lower bound, usual start and upper bound."""
        ranges = {
            axis: (math.log(spacing / 4), math.log(extent / 5), math.log(extent * FAR))
            for axis, (spacing, extent) in self.scales.items()
        }
        found = {}
        for axis in ranges:
            found[f"{axis}.range"] = ranges[axis]
            if getattr(self, axis) == "matern":
                found[f"{axis}.smoothness"] = math.log(0.2), 0.0, math.log(5)
        if self.anisotropic:
            found["cosine"] = found["sine"] = -2.5, 0.0, 2.5
        found["nugget"] = _SHARE
        for term in self.terms:
            found[share_key(term)] = _SHARE
            found |= {f"{term}.{a}.range": ranges[a] for a in ranges if a in AXES.get(term, ())}
            if term in CYCLES:
                found[f"{term}.period"] = -_PERIOD_STEPS / 2, 0.0, _PERIOD_STEPS / 2
        return {key: bounds for key, bounds in found.items() if key not in self.held}

    def parameters(self, at: Any) -> dict[str, Any]:
        """The fitted parameters at a point, or at each column of an array of points."""
        raw = dict(zip(self.coordinates, at, strict=True))
        found = dict(zip(self.coordinates, np.exp(at), strict=True))
        free = [key for key in self.shares if key in found]
        left = 1 - sum(self.held[key] for key in self.shares if key in self.held)
        total = 1 + sum(found[key] for key in free)
        found |= {key: left * found[key] / total for key in free}
        for term, period in self.periods.items():
            if (key := f"{term}.period") in found:
                found[key] = 1 / (1 / period + raw[key] / _PERIOD_STEPS / self.scales["time"][1])
        if self.anisotropic:
            del found["cosine"], found["sine"]
            found["space.angle"] = np.degrees(np.arctan2(raw["sine"], raw["cosine"])) / 2 % 180
            found["space.ratio"] = np.exp(-np.hypot(raw["cosine"], raw["sine"]))
            if "space.range" in found:
                found["space.range"] = found["space.range"] / np.sqrt(found["space.ratio"])
        return found

    def correlation(self, at: Any) -> Correlation:
        known = {key: float(value) for key, value in self.parameters(at).items()} | dict(self.held)

        def main(axis: str, model: str) -> Factor:
            shape = {name: known[key] for name in _SHAPE if (key := f"{axis}.{name}") in known}
            return Factor(model, north=self.north if "angle" in shape else 0.0, **shape)

        def fading(key: str) -> Factor | None:
            return Factor("exponential", known[key]) if key in known else None

        def further(term: str) -> Term:
            time = fading(f"{term}.time.range")
            if term in CYCLES:
                time = Factor("periodic", known[f"{term}.period"])
            return Term(known[f"{term}.share"], fading(f"{term}.space.range"), time)

        return Correlation(
            main("space", self.space),
            main("time", self.time) if self.time else None,
            known["nugget"],
            known.get("site_effect", 0.0),
            known.get("date_effect", 0.0),
            tuple(map(further, self.listed_terms)),
        )

    def log_prior(self, at: Any) -> float:
        """Jeffreys' prior on the shares of the variance; flat in the other coordinates."""
        logs = [x for key, x in zip(self.coordinates, at, strict=True) if key in self.shares]
        return (sum(logs) - (len(logs) + 1) * math.log1p(sum(map(math.exp, logs)))) / 2
