"""One term's share of the variance with which a design misses the mean of the cases."""

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.here.extents import Extent
from designopt.assess.floor.here.inner import Inner
from designopt.assess.floor.here.rank import rank_lines
from designopt.assess.floor.here.scales import CONSTANT, Scales
from designopt.assess.floor.here.spectral import SpectralBound
from designopt.assess.floor.support import Counts, Support
from designopt.model.arrays import Floats
from designopt.model.correlation import Term

MAX_INNER = 48  # points on the inner axis
MAX_ALONE = 300  # the same, where the outer axis is a single point
_SPARSE = 0.1  # kernels of which the design crowds a smaller share are bounded by rank alone


class TermHere:
    """A bound on `(w - u)'(space * time)(w - u)`: the best of all that were aimed at some counts."""

    def __init__(
        self, term: Term, sites: Support, times: Support, likely: Counts, allowance: Allowance
    ) -> None:
        self.space = space = Extent(term.space, sites, likely.sites, allowance)
        self.time = time = Extent(term.time, times, likely.times, allowance)
        self.mean, likely = space.mean * time.mean, self._seen(likely)
        self.ceiling = _ceiling(space, time, allowance)
        self.views = [
            _View(outer, inner, outer is time, likely, allowance)
            for outer, inner in ((space, time), (time, space))
        ]

    def aim(self, counts: Counts, allowance: Allowance) -> None:
        for view in self.views:
            view.aim(self._seen(counts), allowance)

    def __call__(self, counts: Counts) -> Floats:
        first, second = (view(self._seen(counts)) for view in self.views)
        return np.maximum(np.maximum(first, second), self.ceiling)

    def _seen(self, counts: Counts) -> Counts:
        """The counts that the term can tell: without a factor, all of its points are one."""
        sites, times = (
            count if extent.factor else np.ones(np.shape(count))
            for count, extent in ((counts.sites, self.space), (counts.times, self.time))
        )
        return Counts(sites, times, np.minimum(counts.observations, sites * times))


class _View:
    """The bounds with one of the two axes as the outer."""

    def __init__(
        self, outer: Extent, inner: Extent, swapped: bool, likely: Counts, allowance: Allowance
    ) -> None:
        self.outer, self.inner, self.swapped = outer, inner, swapped
        self.lines = [np.zeros(4)]  # each as the fields of a `spectral.Bound`
        self.splits: list[tuple[Scales, Scales, SpectralBound, bool]] = []
        most = MAX_INNER if outer.factor else MAX_ALONE
        matrices = inner.matrices(allowance) if inner.support.size <= most else None
        count = float(likely.observations)
        if matrices and not outer.factor:
            if inner.factor:
                self._add(matrices, 0, False)
        elif outer.factor:
            if not matrices:
                self._add(Inner.constant(), float(likely[swapped]), True)
            if (matrices or not swapped) and inner.ways[0].masses.any():
                self._add(matrices or Inner.apart(inner.ways[0]), count * inner.mean, False)

    def _add(self, inner: Inner, count: float, lasting: bool) -> None:
        scales = self.outer.ways[0]
        if not self.outer.factor:
            self.splits.append(
                (scales.take(slice(0)), scales, SpectralBound(scales, 0, inner), False)
            )
            return
        wide = (scales.widths > 0) & (scales.masses > 0) & (count * scales.crowding > _SPARSE)
        if wide.any():
            bound = SpectralBound(scales.take(wide), self.outer.dimensions, inner)
            self.splits.append((scales.take(~wide), scales, bound, lasting))

    def aim(self, counts: Counts, allowance: Allowance) -> None:
        outer, inner, count = map(float, self._oriented(counts))
        for scales in self.outer.ways:
            self.lines.append(self._by_rank(scales, count, outer))
        for sparse, _, bound, lasting in self.splits:
            if not allowance.spend(bound.seconds):
                continue
            if lasting:
                constant, per_outer, *_ = bound.aim(outer, np.inf, 1)
                line = self.inner.variance * np.array([constant, 0, per_outer, 0])
            else:
                line = np.array(bound.aim(count, outer, inner))
            self.lines.append(line + self._by_rank(sparse, count, outer))

    def _by_rank(self, scales: Scales, count: float, outer_count: float) -> Floats:
        """Each outer kernel's best: with all the inner factor, or with the constant within it."""
        constant, per_outer = self.inner.variance * rank_lines(scales, CONSTANT, outer_count)
        zeros = np.zeros(len(constant))
        options = [[constant, zeros, per_outer, zeros]]
        options += [[*rank_lines(scales, way, count), zeros, zeros] for way in self.inner.ways]
        lines = np.transpose(options, (2, 0, 1))
        best = (lines @ [1, 1 / count, 1 / outer_count, 0]).argmax(axis=1)
        return lines[np.arange(len(best)), best].sum(axis=0)

    def __call__(self, counts: Counts) -> Floats:
        outer, inner, count = self._oriented(counts)
        basis = np.array([np.ones(len(count)), 1 / count, 1 / outer, -inner])
        return (np.array(self.lines) @ basis).max(axis=0)

    def _oriented(self, counts: Counts) -> tuple[Floats, Floats, Floats]:
        sites, times, count = counts
        return (times, sites, count) if self.swapped else (sites, times, count)


def _ceiling(space: Extent, time: Extent, allowance: Allowance) -> float:
    """What is left when every open site is observed at every open time."""
    if space.support.covers and time.support.covers:
        return 0.0
    if not (one := space.census(allowance)) or not (other := time.census(allowance)):
        return 0.0
    mean, explained, total, variance = np.multiply(one, other)
    return max(mean - explained + (1 - total) ** 2 * variance, 0.0)
