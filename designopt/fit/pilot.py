"""A labelled pilot survey, as arrays."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.geo.frame import Frame


@dataclass(frozen=True, eq=False)
class Pilot:
    """Measured values, one a row. Places and times may repeat."""

    values: Floats
    sample: Ints  # 0 for class 1, 1 for class 2
    xy: Floats
    times: Floats  # all alike in a spatial pilot
    frame: Frame = field(default_factory=Frame)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints | Mask) -> "Pilot":
        names = "values", "sample", "xy", "times"
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    @cached_property
    def classes(self) -> tuple["Pilot", "Pilot"]:
        return self.take(self.sample == 0), self.take(self.sample == 1)

    @cached_property
    def site(self) -> Ints:
        """Each row's index among the distinct places."""
        return np.unique(self.xy[:, 0] + 1j * self.xy[:, 1], return_inverse=True)[1]

    @cached_property
    def points(self) -> Floats:
        """The distinct places, as `Frame.measure` gives them."""
        return self.frame.measure(self.xy[np.unique(self.site, return_index=True)[1]])

    @cached_property
    def residuals(self) -> Floats:
        """Each value less the plain average of its class."""
        return self.values - np.array([part.values.mean() for part in self.classes])[self.sample]

    @property
    def timed(self) -> bool:
        return bool(np.ptp(self.times) > 0)

    @property
    def revisited(self) -> bool:
        """Whether a class has several values at one site."""
        return any(len(part.points) < len(part) for part in self.classes)

    @cached_property
    def scales(self) -> dict[str, tuple[float, float]]:
        """The short spacing and the extent: in space, and in time if there are several times."""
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
        for index, part in enumerate(self.classes):
            visits = min(len(part) / len(part.points), 25)
            sites = random.permutation(len(part.points))[: round(size / visits)]
            kept = np.flatnonzero(self.sample == index)[np.isin(part.site, sites)]
            offset = np.abs(self.times[kept] - np.median(self.times[kept]))
            if np.unique(offset, return_counts=True)[1].max() > size / 4:
                offset = random.random(len(kept))  # a few crowded occasions: take from them all
            rows.append(kept[np.argsort(offset, kind="stable")[:size]])
        excerpt = self.take(np.concatenate(rows))
        return excerpt if excerpt.timed == self.timed else self


def _scales(points: Floats) -> tuple[float, float]:
    from scipy.spatial import KDTree

    nearest = KDTree(points).query(points, k=2)[0][:, 1]
    end = points[np.linalg.norm(points - points.mean(axis=0), axis=1).argmax()]
    return float(np.quantile(nearest, 0.1)), float(np.linalg.norm(points - end, axis=1).max())
