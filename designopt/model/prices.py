"""What field work costs."""

from dataclasses import dataclass

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError, require


@dataclass(frozen=True, eq=False)
class Prices:
    """Each price is a number, or an array that broadcasts to the shape given beside it."""

    observation: float | Floats = 1.0  # (samples, sites): for each observation
    site: float | Floats = 0.0  # (samples, sites): once for each distinct site
    occasion: float | Floats = 0.0  # (times,): once for each distinct time, shared by the samples
    surcharge: float | Floats = 0.0  # (times,): added to each observation at that time
    currency: str = ""  # for reports only

    def __post_init__(self) -> None:
        for name in "observation", "site", "occasion", "surcharge":
            price = getattr(self, name)
            require(
                np.all(np.isfinite(price)) and np.min(price) >= 0,
                f"cost.{name} must be a finite price of at least 0",
            )

    def spread(self, samples: int, sites: int, times: int) -> tuple[Floats, Floats, Floats, Floats]:
        """Read-only views of the observation, site, occasion and surcharge prices in full shape."""
        return (
            self._spread("observation", (samples, sites)),
            self._spread("site", (samples, sites)),
            self._spread("occasion", (times,)),
            self._spread("surcharge", (times,)),
        )

    def _spread(self, name: str, shape: tuple[int, ...]) -> Floats:
        price = np.asarray(getattr(self, name), float)
        try:
            return np.broadcast_to(price, shape)
        except ValueError:
            raise DesignoptError(
                f"cost.{name} must be a number or an array that broadcasts to {shape}, "
                f"not one of shape {price.shape}"
            ) from None


def affordable(cost: float, budget: float) -> bool:
    """Whether a cost is within budget, forgiving the rounding of a sum such as 3 * 0.1."""
    return cost <= budget * (1 + 1e-12)
