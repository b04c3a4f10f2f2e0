"""One term's share of the variance with which a design misses the mean of the cases.

Every bound is a line, with the fields of `spectral.Line`. It holds for all counts and is tight near
those that it was aimed at, and the term's bound is the highest of its lines.
"""

import math
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.here.extents import Extent
from designopt.assess.floor.here.inner import Inner
from designopt.assess.floor.here.rank import rank_lines
from designopt.assess.floor.here.scales import CONSTANT, Scales
from designopt.assess.floor.here.spectral import SpectralBound
from designopt.assess.floor.support import Support, Tally
from designopt.model.arrays import Floats
from designopt.model.correlation import Term

MAX_INNER = 48  # points on the inner axis
MAX_ALONE = 1000  # the same, where the outer axis is a single point

_SPARSE = 0.1  # kernels that a design fills to less than this are bounded by rank alone
_NEAR = 1.12  # counts within this ratio of an earlier aim need none of their own


class TermHere:
    def __init__(
        self, term: Term, sites: Support, times: Support, likely: Tally, allowance: Allowance
    ) -> None:
        self.space = space = Extent(term.space, sites, likely.sites, allowance)
        self.time = time = Extent(term.time, times, likely.times, allowance)
        self.mean = space.mean * time.mean
        self.ceiling = _ceiling(space, time, allowance)
        self.aims: list[Floats] = []
        few_sites, few_times, count = self._seen(likely)
        self.by_site = _View(space, time, few_sites, count, allowance)
        # Once time is held as matrices, the other view adds little unless space can be too. Many
        # sites are worth that only if they are irregular, or leave some of the cases out.
        spare = bool(space.factor) and self.by_site.has_matrices and sites.size > MAX_INNER
        if spare and not time.factor and sites.size <= MAX_ALONE:
            spare = sites.covers and sites.cloud.grid is not None
        self.by_time = _View(time, space, few_times, count, Allowance(0) if spare else allowance)

    def aim(self, counts: Tally, allowance: Allowance) -> bool:
        """Tighten the bound near these counts. False if it was aimed close by already."""
        sites, times, count = aim = np.array(self._seen(counts), float)
        if any(np.abs(np.log(aim / old)).max() < math.log(_NEAR) for old in self.aims):
            return False
        self.aims.append(aim)
        self.by_site.aim(sites, times, count, allowance)
        self.by_time.aim(times, sites, count, allowance)
        return True

    def __call__(self, counts: Tally) -> Floats:
        sites, times, count = self._seen(counts)
        best = np.maximum(self.by_site(sites, times, count), self.by_time(times, sites, count))
        return np.maximum(best, self.ceiling)

    def _seen(self, counts: Tally) -> Tally:
        """The counts that the term can tell: along an axis with no factor, all points are one."""
        sites = counts.sites if self.space.factor else np.ones_like(counts.sites)
        times = counts.times if self.time.factor else np.ones_like(counts.times)
        return Tally(sites, times, np.minimum(counts.observations, sites * times))


class _Split(NamedTuple):
    """An outer factor's Gaussians: the sparse ones, and a spectral bound on all the others."""

    sparse: Scales
    bound: SpectralBound


class _View:
    """A term's lines with one of its two axes as the outer."""

    def __init__(
        self, outer: Extent, inner: Extent, outer_count: float, count: float, allowance: Allowance
    ) -> None:
        self.outer, self.inner = outer, inner
        self.lines = [np.zeros(4)]
        self.whole: _Split | None = None  # with all of the inner factor
        self.lasting: _Split | None = None  # with only the constant that lies within it
        self.has_matrices = False
        if not allowance.covers(1e-3) or not (outer.factor or inner.factor):
            return
        few = inner.support.size <= (MAX_INNER if outer.factor else MAX_ALONE)
        if matrices := inner.matrices(allowance) if few or not inner.factor else None:
            self.whole, self.has_matrices = self._split(matrices, count * inner.mean), True
        elif outer.factor:
            self.lasting = self._split(Inner.constant(), outer_count)
            if inner.ways[0].masses.any():
                self.whole = self._split(Inner.apart(inner.ways[0]), count * inner.mean)

    def _split(self, inner: Inner, count: float) -> _Split | None:
        scales = self.outer.ways[0]
        if not self.outer.factor:
            return _Split(scales.take(slice(0)), SpectralBound(scales, 0, inner))
        full = (scales.widths > 0) & (scales.masses > 0) & (count * scales.crowding > _SPARSE)
        if not full.any():
            return None
        bound = SpectralBound(scales.take(full), self.outer.dimensions, inner)
        return _Split(scales.take(~full), bound)

    def aim(self, outer: float, inner: float, count: float, allowance: Allowance) -> None:
        allowance.book(3e-4)
        self.lines += [self._by_rank(scales, outer, count) for scales in self.outer.ways]
        if self.whole and allowance.spend(self.whole.bound.seconds):
            line = np.array(self.whole.bound.aim(count, outer, inner))
            self.lines.append(line + self._by_rank(self.whole.sparse, outer, count))
        if self.lasting and allowance.spend(self.lasting.bound.seconds):
            constant, per_outer, *_ = self.lasting.bound.aim(outer, math.inf, 1)
            line = self.inner.variance * np.array([constant, 0, per_outer, 0])
            self.lines.append(line + self._by_rank(self.lasting.sparse, outer, count))

    def _by_rank(self, scales: Scales, outer: float, count: float) -> Floats:
        """Each outer kernel's best: with the constant in the inner factor, or with all of it."""
        constant, per_outer = self.inner.variance * rank_lines(scales, CONSTANT, outer)
        zeros = np.zeros(len(constant))
        options = [[constant, zeros, per_outer, zeros]]
        options += [[*rank_lines(scales, way, count), zeros, zeros] for way in self.inner.ways]
        lines = np.transpose(options, (2, 0, 1))
        best = (lines @ [1, 1 / count, 1 / outer, 0]).argmax(axis=1)
        return lines[np.arange(len(best)), best].sum(axis=0)

    def __call__(self, outer: Floats, inner: Floats, count: Floats) -> Floats:
        return (np.array(self.lines) @ [np.ones(len(count)), 1 / count, 1 / outer, -inner]).max(
            axis=0
        )


def _ceiling(space: Extent, time: Extent, allowance: Allowance) -> float:
    """What is left when every open site is observed at every open time."""
    if space.support.covers and time.support.covers:
        return 0.0
    if not (one := space.census(allowance)) or not (other := time.census(allowance)):
        return 0.0
    mean, explained, total, variance = np.multiply(one, other)
    return max(mean - explained + (1 - total) ** 2 * variance, 0.0)
