"""What field work costs."""

from dataclasses import dataclass

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import require


@dataclass(frozen=True, eq=False)
class Prices:
    """Each price is a number, or an array that broadcasts to the shape given beside it."""

    observation: float | Floats = 1.0  # (2 samples, sites): for each observation
    site: float | Floats = 0.0  # (2 samples, sites): once for each distinct site
    occasion: float | Floats = 0.0  # (times,): once for each distinct time, shared by the samples
    surcharge: float | Floats = 0.0  # (times,): added to each observation at that time

    def __post_init__(self) -> None:
        for name, price in vars(self).items():
            require(
                np.all(np.isfinite(price)) and np.min(price) >= 0,
                f"cost.{name} must be a finite price of at least 0",
            )

    def spread(self, sites: int, times: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Read-only views of the observation, site, occasion and surcharge prices in full shape."""
        return (
            np.broadcast_to(np.asarray(self.observation, float), (2, sites)),
            np.broadcast_to(np.asarray(self.site, float), (2, sites)),
            np.broadcast_to(np.asarray(self.occasion, float), times),
            np.broadcast_to(np.asarray(self.surcharge, float), times),
        )


def affordable(cost: float, budget: float) -> bool:
    """Whether a cost is within budget, forgiving the rounding of a sum such as 3 * 0.1."""
    return cost <= budget * (1 + 1e-12)
