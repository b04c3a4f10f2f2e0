"""What is asked of one training sample, and what is assumed of the two classes."""

import math
from dataclasses import dataclass, field

import numpy as np

from designopt.model.arrays import Mask
from designopt.model.correlation import Correlation
from designopt.model.errors import require
from designopt.model.limits import MAX_OBSERVATIONS

COUNTS = ("n_sites", "n_times", "n_observations", "min_sites", "max_sites", "max_visits")


def log_odds(prior: float) -> float:
    return math.log(prior / (1 - prior))


def all_of(rules: dict[str, Mask], size: int) -> Mask:
    """Which of `size` candidates every rule allows."""
    allowed = np.ones(size, bool)
    for mask in rules.values():
        allowed &= mask
    return allowed


@dataclass(frozen=True, eq=False)
class Sample:
    """One class's training sample. Counts concern new observations only.

    `site_rules` and `time_rules` map a rule's name (its key in a problem file, as messages give
    it) to a mask of the candidates that it allows.
    """

    correlation: Correlation
    name: str = ""
    site_rules: dict[str, Mask] = field(default_factory=dict)
    time_rules: dict[str, Mask] = field(default_factory=dict)
    n_sites: int | None = None
    n_times: int | None = None
    n_observations: int | None = None
    min_sites: int | None = None
    max_sites: int | None = None
    max_visits: int | None = None
    required: tuple[int, ...] = ()  # candidates that the sample must use

    def __post_init__(self) -> None:
        for name in "site_rules", "time_rules":
            masks = {rule: np.asarray(mask) for rule, mask in getattr(self, name).items()}
            for rule, mask in masks.items():
                require(mask.dtype == bool, f"{rule} needs a mask of True and False")
            object.__setattr__(self, name, masks)
        object.__setattr__(self, "required", tuple(dict.fromkeys(self.required)))

    @property
    def site_bounds(self) -> tuple[int, int]:
        """The least and the most sites that the counts allow."""
        least = max(self.n_sites or 0, self.min_sites or 0, len(self.required))
        return least, min(self.n_sites or MAX_OBSERVATIONS, self.max_sites or MAX_OBSERVATIONS)


@dataclass(frozen=True)
class Scenario:
    """One weighted guess at the parameters."""

    delta: float
    prior: float
    correlations: tuple[Correlation, Correlation]
    weight: float = 1.0
    name: str = ""

    def __post_init__(self) -> None:
        for name in "delta", "prior", "weight":  # NumPy's float32 would round every figure
            object.__setattr__(self, name, float(getattr(self, name)))
        require(0 < self.delta < math.inf, f"delta must be above 0, not {self.delta}")
        require(0 < self.prior < 1, f"prior must lie between 0 and 1, not {self.prior}")
        require(0 < self.weight < math.inf, f"weight must be above 0, not {self.weight}")

    @property
    def log_odds(self) -> float:
        """The paper's g."""
        return log_odds(self.prior)

    @property
    def aeer_weights(self) -> tuple[float, float, float]:
        """(a1, a2, b) of AEER = a1/c1 + a2/c2 + b/(N - 2)."""
        g = self.log_odds
        z1, z2 = self.delta / 2 + g / self.delta, self.delta / 2 - g / self.delta
        scale = self.prior / self.delta * math.exp(-z1 * z1 / 2) / math.sqrt(2 * math.pi)
        return scale * z1 * z1 / 2, scale * z2 * z2 / 2, scale * g * g

    def aeer(self, c1: float, c2: float, n: float) -> float:
        a1, a2, b = self.aeer_weights
        return a1 / c1 + a2 / c2 + b / (n - 2)
