"""Everywhere, or whenever, a sample could observe: its open candidates and its existing data."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Mask
from designopt.model.sums.blocks import bounds
from designopt.model.sums.cloud import Cloud
from designopt.model.sums.matching import match


class Tally(NamedTuple):
    """A sample's distinct sites, distinct times and observations, as numbers or as arrays."""

    sites: Any
    times: Any
    observations: Any


@dataclass(frozen=True, eq=False)
class Support:
    """Distinct points along one axis. They are gathered only once a bound can afford them."""

    candidates: Floats
    usable: Mask
    others: Floats  # that are no candidates
    cases: Cloud | None = None
    is_case: Mask | None = None  # where the cases are just some of the candidates
    lags: dict[bytes, Any] = field(default_factory=dict)  # among the cases, once worked out

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.usable)) + len(self.others)

    @cached_property
    def cloud(self) -> Cloud:
        same = self.is_case is not None and np.array_equal(self.usable, self.is_case)
        if self.cases and same and not len(self.others):
            return self.cases
        whole = self.usable.all()
        points = self.candidates if whole else self.candidates.compress(self.usable, axis=0)
        return Cloud(np.vstack([points, self.others]) if len(self.others) else points)

    @cached_property
    def corners(self) -> tuple[Floats, Floats]:
        return bounds(self.cloud.points)

    @cached_property
    def with_cases(self) -> "Support":
        assert self.cases
        if self.is_case is not None:
            wider = replace(self, usable=self.usable | self.is_case)
        else:
            beyond = self.cases.points[match(self.cases.points, self.cloud.points) < 0]
            distinct = beyond[match(beyond, beyond) == np.arange(len(beyond))]
            wider = replace(self, others=np.vstack([self.others, distinct]))
        return self if wider.size == self.size else wider

    @property
    def covers(self) -> bool:
        """Whether every case could be observed."""
        return self.with_cases is self
