"""A design: which sample observes where and when."""

from dataclasses import dataclass

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import require
from designopt.model.limits import MAX_CLASSES, MAX_OBSERVATIONS, check_limit
from designopt.model.times import as_days


def sample_key(index: int) -> str:
    return f"T{index + 1}"


@dataclass(frozen=True, eq=False)
class Design:
    """Observations, one a row. They need not be candidates of any problem."""

    sample: Ints  # 0 for T1, 1 for T2, and so on
    xy: Floats  # in the problem's own coordinates
    time: Floats  # on the scale of `Times.values`
    order: Ints | None = None  # with travel: the place in its occasion's tour, from 1

    def __post_init__(self) -> None:
        require(
            np.isin(self.sample, range(MAX_CLASSES)).all(),
            "a design's sample must be 0 for T1, 1 for T2, and so on",
        )
        object.__setattr__(self, "time", as_days(self.time))
        for name, kind in ("sample", np.int64), ("xy", float), ("order", np.int64):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name), dtype=kind))
        require(
            self.xy.shape == (len(self), 2)
            and self.time.shape == self.sample.shape
            and (self.order is None or self.order.shape == self.sample.shape),
            "a design needs one sample, one x and y, and one time for each observation",
        )
        require(
            np.isfinite(self.xy).all() and np.isfinite(self.time).all(),
            "a design's coordinates and times must be finite numbers",
        )
        check_limit(len(self), MAX_OBSERVATIONS, "observations", "split the campaign")

    @classmethod
    def empty(cls) -> "Design":
        return cls(np.zeros(0, np.int64), np.zeros((0, 2)), np.zeros(0))

    def __len__(self) -> int:
        return len(self.sample)

    def take(self, rows: Ints | Mask) -> "Design":
        order = None if self.order is None else self.order[rows]
        return Design(self.sample[rows], self.xy[rows], self.time[rows], order)
