"""The blocks of a pilot that an amount of work pays for, grouped by their correlation matrix."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from designopt.fit.likelihood.blocks import blocks, has_stations
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints

# Work is counted in entries of a matrix that is built and factorised.
_OVERHEAD = 5000
_FLOPS_IN_AN_ENTRY = 30
_LEADING = 1 / 8  # of the work goes to the first blocks, which carry the long lags


class Pattern(NamedTuple):
    """Blocks with the same sites and time lags, which share one correlation matrix."""

    given: int  # leading rows that are only conditioned on
    rows: Ints  # (size, blocks), in the pilot
    sites: Ints
    site: Ints  # each row's index in `sites`
    times: Floats
    time: Ints  # each row's index in `times`


class Layout:
    """The blocks of one group of values."""

    def __init__(self, pilot: Pilot) -> None:
        self.pilot, self.stations = pilot, has_stations(pilot)
        kinds: dict[tuple[int, bytes, bytes], int] = {}
        self._blocks, found = [], []
        for given, own in blocks(pilot):
            rows = np.r_[given, own]
            lags = (pilot.times[rows] - pilot.times[own[0]]).astype(np.float32)
            key = len(given), pilot.site[rows].tobytes(), lags.tobytes()
            found.append(kinds.setdefault(key, len(kinds)))
            self._blocks.append((len(given), rows))
        self._kinds = np.array(found)
        self._sizes = np.array([len(rows) for _, rows in self._blocks])

    @cached_property
    def work(self) -> float:
        """Of one evaluation on every block."""
        work = self._work(np.arange(len(self._blocks))).sum()
        return float(work + self.stations * len(self.pilot.points) ** 3 / _FLOPS_IN_AN_ENTRY)

    def patterns(self, most_work: float) -> list[Pattern]:
        """Each block's likelihood is conditional, so any choice of them gives sound estimates."""
        chosen = np.arange(len(self._blocks)) if self.work <= most_work else self._some(most_work)
        alike: dict[int, list[int]] = {}
        for block in chosen.tolist():
            alike.setdefault(int(self._kinds[block]), []).append(block)
        return [self._pattern(members) for members in alike.values()]

    def _work(self, order: Ints) -> Floats:
        """What each block adds, when they are taken in this order."""
        sizes = self._sizes[order]
        work = 2.0 * sizes * (self.pilot.feature_count + 1)
        new = np.unique(self._kinds[order], return_index=True)[1]
        work[new] += sizes[new] ** 2 + _OVERHEAD
        return work

    def _some(self, most_work: float) -> Ints:
        order = np.arange(len(self._blocks))
        if self.stations:  # the first ones are a random choice of them all
            first = np.full(len(self.pilot.points), len(order))
            for block in reversed(order):
                first[self.pilot.site[self._blocks[block][1]]] = block
            most = round((most_work * _FLOPS_IN_AN_ENTRY / 2) ** (1 / 3))
            order = order[: max(np.sort(first)[most], 1) if most < len(first) else None]
        leading = self._work(order).cumsum() <= _LEADING * most_work
        order = np.r_[order[leading], np.random.default_rng(0).permutation(order[~leading])]
        return np.sort(order[: max(np.sum(self._work(order).cumsum() <= most_work), 1)])

    def _pattern(self, members: list[int]) -> Pattern:
        given, rows = self._blocks[members[0]]
        sites, site = np.unique(self.pilot.site[rows], return_inverse=True)
        if len(sites) == len(rows):
            sites, site = self.pilot.site[rows], np.arange(len(rows))
        times, time = np.unique(self.pilot.times[rows], return_inverse=True)
        every = np.column_stack([self._blocks[block][1] for block in members])
        return Pattern(given, every, sites, site, times, time)
