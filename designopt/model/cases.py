"""The cases that a class's rule will classify, and how observations correlate with them."""

from dataclasses import dataclass

import numpy as np

from designopt.model.arrays import Floats, Mask
from designopt.model.correlation import Correlation, Factor, in_space, in_time

_CHUNK = 2_000_000  # correlations held at once


@dataclass(frozen=True, eq=False)
class Target:
    """The ground and the times to be classified, where they are not the campaign's own."""

    within: Mask | None = None  # of the sites; it narrows every class's region
    xy: Floats | None = None  # places that are cases of every class, in place of the regions
    times: Floats | None = None


@dataclass(frozen=True, eq=False)
class Cases:
    """Every one of the points at every one of the times.

    A case is a fresh measurement: it shares all but the nugget with an observation.
    """

    points: Floats  # measured
    times: Floats

    def __len__(self) -> int:
        return len(self.points) * len(self.times)

    def in_space(self, factor: Factor | None, points: Floats) -> Floats:
        """Each point's mean spatial factor with the cases."""
        parts = np.array_split(points, 1 + len(points) * len(self.points) // _CHUNK)
        return np.concatenate([in_space(factor, part, self.points).mean(axis=1) for part in parts])

    def in_time(self, factor: Factor | None, times: Floats) -> Floats:
        """Each time's mean temporal factor with the cases."""
        parts = np.array_split(times, 1 + len(times) * len(self.times) // _CHUNK)
        return np.concatenate([in_time(factor, part, self.times).mean(axis=1) for part in parts])

    def pull(self, correlation: Correlation, points: Floats, times: Floats) -> Floats:
        """k: each observation's mean correlation with the cases."""
        pull = np.zeros(len(times))
        for term in correlation.summands:
            pull += term.share * self.in_space(term.space, points) * self.in_time(term.time, times)
        return pull

    def mean(self, correlation: Correlation) -> float:
        """m: the mean correlation over all pairs of cases."""
        return sum(
            term.share
            * float(self.in_space(term.space, self.points).mean())
            * float(self.in_time(term.time, self.times).mean())
            for term in correlation.summands
        )
