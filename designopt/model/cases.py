"""The cases that a class's rule will classify, and how observations correlate with them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from designopt.model.arrays import Floats, Mask
from designopt.model.correlation import Correlation, Factor
from designopt.model.errors import DesignoptError, require
from designopt.model.sums.cloud import Cloud
from designopt.model.times import Times


@dataclass(frozen=True, eq=False)
class Target:
    """The ground and the times to be classified, where they are not the campaign's own."""

    within: Mask | None = None  # of the sites; it narrows every class's region
    xy: Floats | None = None  # places that are cases of every class, in place of the regions
    times: Floats | None = None

    def __post_init__(self) -> None:
        if self.within is not None:
            object.__setattr__(self, "within", within := np.asarray(self.within))
            require(within.dtype == bool, "target.within needs a mask of True and False")
        if self.xy is not None:
            object.__setattr__(self, "xy", xy := np.ascontiguousarray(self.xy, dtype=float))
            require(xy.ndim == 2 and xy.shape[1] == 2, "target.xy needs two columns, x and y")
            require(np.isfinite(xy).all(), "target.xy must hold finite numbers")
        if self.times is not None:
            try:
                object.__setattr__(self, "times", Times(self.times).values)
            except DesignoptError as error:
                raise DesignoptError(f"target: {error}") from None


@dataclass(frozen=True, eq=False)
class Cases:
    """Every one of the points at every one of the times.

    A case is a fresh measurement: it shares all but the nugget with an observation.
    """

    points: Floats  # measured
    times: Floats
    rough: bool = False  # means good to about 1e-7 will do, where those come sooner

    def __len__(self) -> int:
        return len(self.points) * len(self.times)

    @cached_property
    def ground(self) -> Cloud:
        return Cloud(self.points, self.rough)

    @cached_property
    def calendar(self) -> Cloud:
        return Cloud(self.times[:, None], self.rough)

    def in_space(self, factor: Factor | None, points: Floats) -> Floats:
        """Each point's mean spatial factor with the cases."""
        return self.ground.means(factor, points)

    def in_time(self, factor: Factor | None, times: Floats) -> Floats:
        """Each time's mean temporal factor with the cases."""
        return self.calendar.means(factor, times[:, None])

    def pull(self, correlation: Correlation, points: Floats, times: Floats) -> Floats:
        """k: each observation's mean correlation with the cases."""
        pull = np.zeros(len(times))
        for term in correlation.summands:
            pull += term.share * self.in_space(term.space, points) * self.in_time(term.time, times)
        return pull

    def mean(self, correlation: Correlation) -> float:
        """m: the mean correlation over all pairs of cases."""
        return sum(
            term.share * self.ground.mean(term.space) * self.calendar.mean(term.time)
            for term in correlation.summands
        )
