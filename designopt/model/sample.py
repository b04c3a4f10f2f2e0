"""What is asked of one training sample."""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from designopt.model.arrays import Mask
from designopt.model.correlation import Correlation
from designopt.model.errors import require
from designopt.model.limits import MAX_OBSERVATIONS, check_limit

COUNTS = ("n_sites", "n_times", "n_observations", "min_sites", "max_sites", "max_visits")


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
    it) to a mask of the candidates that it allows. These are rules on access. `region` is where the
    class lies, whether or not it may be visited; left out, it is what the site rules allow.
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
    mean: ArrayLike | None = None  # of each feature
    prior: float | None = None
    region: Mask | None = None

    def __post_init__(self) -> None:
        for name in "site_rules", "time_rules":
            masks = {rule: np.asarray(mask) for rule, mask in getattr(self, name).items()}
            for rule, mask in masks.items():
                require(mask.dtype == bool, f"{rule} needs a mask of True and False")
            object.__setattr__(self, name, masks)
        if self.region is not None:
            object.__setattr__(self, "region", np.asarray(self.region))
            require(self.region.dtype == bool, "region needs a mask of True and False")
        object.__setattr__(self, "required", tuple(dict.fromkeys(self.required)))

    def check(self, key: str, sites: int, times: int) -> None:
        """Refuse what does not fit a problem of so many sites and times, in which this is `key`."""
        for name in COUNTS:
            if (count := getattr(self, name)) is not None:
                require(
                    count >= 1 and count % 1 == 0,
                    f"{key}.{name} must be a whole number of at least 1, not {count}",
                )
                check_limit(count, MAX_OBSERVATIONS, f"for {key}.{name}", "ask for fewer")
        region = {} if self.region is None else {f"{key}.region": self.region}
        for rules, size in (self.site_rules | region, sites), (self.time_rules, times):
            for name, mask in rules.items():
                require(np.shape(mask) == (size,), f"{name} needs a mask of {size} candidates")
        require(
            all(isinstance(i, Integral) and 0 <= int(i) < sites for i in self.required),
            f"{key}.required must hold indices of sites, from 0 to {sites - 1:,}",
        )

    @property
    def site_bounds(self) -> tuple[int, int]:
        """The least and the most sites that the counts allow."""
        least = max(self.n_sites or 0, self.min_sites or 0, len(self.required))
        return least, min(self.n_sites or MAX_OBSERVATIONS, self.max_sites or MAX_OBSERVATIONS)
