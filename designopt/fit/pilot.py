"""A labelled pilot survey, as arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.geo.frame import Frame

# The short spacing and the extent: in space, and in time if there are several times.
Scales = dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Pilot:
    """Measured values, one a row. Places and times may repeat."""

    values: Floats  # rows x features
    sample: Ints  # each row's class, from 0
    xy: Floats
    times: Floats  # all alike in a spatial pilot
    frame: Frame = field(default_factory=Frame)
    class_count: int = 2  # some classes may have no rows

    def __post_init__(self) -> None:
        if self.values.ndim == 1:
            object.__setattr__(self, "values", self.values[:, None])

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> "Pilot":
        names = "values", "sample", "xy", "times"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def classes(self) -> tuple["Pilot", ...]:
        return tuple(self.take(self.sample == index) for index in range(self.class_count))

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.sample, minlength=self.class_count)

    @property
    def feature_count(self) -> int:
        return self.values.shape[1]

    @cached_property
    def site(self) -> Ints:
        """Each row's index among the distinct places."""
        return np.unique(self.xy[:, 0] + 1j * self.xy[:, 1], return_inverse=True)[1]

    @cached_property
    def points(self) -> Floats:
        """The distinct places, as `Frame.measure` gives them."""
        return self.frame.measure(self.xy[np.unique(self.site, return_index=True)[1]])

    @cached_property
    def averages(self) -> Floats:
        """Each class's plain average of each feature."""
        sums = [np.bincount(self.sample, column, self.class_count) for column in self.values.T]
        return np.transpose(sums / np.maximum(self.counts, 1))

    @cached_property
    def residuals(self) -> Floats:
        return self.values - self.averages[self.sample]

    @cached_property
    def timed(self) -> bool:
        return bool(np.ptp(self.times) > 0)

    @cached_property
    def revisited(self) -> bool:
        """Whether a class has several values at one site."""
        return len(np.unique(self.site * self.class_count + self.sample)) < len(self)

    @cached_property
    def scales(self) -> Scales:
        scales = {"space": _scales(self.points)}
        if self.timed:
            scales["time"] = _scales(np.unique(self.times)[:, None])
        return scales

    def without_copies(self) -> "Pilot":
        """If no repeat at a place and time differs from its first value, only those first values.

        Such repeats make the likelihood unbounded as the nugget vanishes, and would shrink sigma.
        """
        keys = np.column_stack([self.sample, self.site, self.times])
        _, firsts, group = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        copies = np.array_equal(self.values, self.values[firsts][group.ravel()])
        return self.take(np.sort(firsts)) if copies else self

    def excerpt(self, size: int) -> "Pilot":
        """About `size` values a class: random sites, and the middle of their record."""
        random, rows = np.random.default_rng(0), []
        for index in np.flatnonzero(self.counts):
            part = self.classes[index]
            visits = min(len(part) / len(part.points), 25)
            sites = random.permutation(len(part.points))[: round(size / visits)]
            kept = np.flatnonzero(self.sample == index)[np.isin(part.site, sites)]
            offset = np.abs(self.times[kept] - np.median(self.times[kept]))
            if np.unique(offset, return_counts=True)[1].max() > size / 4:
                offset = random.random(len(kept))  # a few crowded occasions: take from them all
            rows.append(kept[np.argsort(offset, kind="stable")[:size]])
        return self.take(np.concatenate(rows))

    def thinned(self, size: int) -> "Pilot":
        """At most `size` random rows."""
        if len(self) <= size:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(len(self), size, replace=False)))


def _scales(points: Floats) -> tuple[float, float]:
    from scipy.spatial import KDTree

    nearest = KDTree(points).query(points, k=2)[0][:, 1]
    end = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    return float(np.quantile(nearest, 0.1)), float(np.linalg.norm(points - end, axis=1).max())
