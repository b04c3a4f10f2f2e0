"""The whole design's observations, and where each may go."""

from typing import Any, NamedTuple

import numpy as np

from designopt.core.compiler.jit import inline, inner
from designopt.core.compiler.reference import record
from designopt.core.state.ground import COUNTS, Ground
from designopt.model.arrays import Floats, Ints

NOBODY = -1


class Ledger(NamedTuple):
    """Observations go by a number. Existing ones come first, and are never charged or removed."""

    total: Any
    counts: Ints  # kinds x samples; see `ground`
    sample: Ints  # NOBODY for a number not in use
    site: Ints
    time: Ints
    spare: Ints
    at_time: Ints  # samples x times
    load: Ints  # of each time, over all samples
    # A hash table of places, in which each bucket is a linked list.
    bucket: Ints
    sibling: Ints
    # With travel, each time's tour is a ring. Its depot is number `len(sample) + time`.
    before: Ints
    after: Ints


def new_ledger(ground: Ground, capacity: int) -> Ledger:
    times = ground.rules.open_times.shape[1]

    def numbers(*shape: int) -> Ints:
        return np.zeros(shape, np.int64)

    total = record(
        cost=np.float64,
        observations=np.float64,  # that the new rows stand for
        occasions=np.int64,
        faults=np.int64,  # by how much the counts lie outside their bounds
        used=np.int64,  # numbers ever given out
        spare=np.int64,  # those on the stack, to give out again
    )
    return Ledger(
        total=total,
        counts=numbers(len(COUNTS), ground.samples),
        sample=numbers(capacity),
        site=numbers(capacity),
        time=numbers(capacity),
        spare=numbers(capacity),
        at_time=numbers(ground.samples, times),
        load=numbers(times),
        bucket=numbers(1 << (4 * capacity).bit_length()),
        sibling=numbers(capacity),
        before=numbers(capacity + times),
        after=numbers(capacity + times),
    )


def wipe(ledger: Ledger) -> None:
    for name in ledger.total.dtype.names:
        ledger.total[name] = 0
    ledger.counts[:] = ledger.at_time[:] = ledger.load[:] = 0
    ledger.sample[:] = ledger.bucket[:] = NOBODY
    ledger.before[:] = ledger.after[:] = np.arange(len(ledger.after))


@inline
def _bucket(ground: Ground, ledger: Ledger, site: int, east: int, north: int) -> int:
    """A site's bucket. With a least distance, it is that of a cell, or of the cell's neighbour."""
    key, gap = site, ground.rules.min_gap
    if gap:
        column, row = ground.points[site, 0] // gap + east, ground.points[site, 1] // gap + north
        key = int(column) * 1_000_003 + int(row)
    return (key * 0x2545F4914F6CDD1D >> 32) & (len(ledger.bucket) - 1)


@inline
def occupant(ground: Ground, ledger: Ledger, site: int) -> int:
    """A new observation at the site, or NOBODY."""
    number = ledger.bucket[_bucket(ground, ledger, site, 0, 0)]
    while number != NOBODY and (ledger.site[number] != site or number < len(ground.existing)):
        number = ledger.sibling[number]
    return number


@inline
def square_gap(points: Floats, a: int, b: int) -> float:
    dx, dy = points[a, 0] - points[b, 0], points[a, 1] - points[b, 1]
    return dx * dx + dy * dy + (points[a, 2] - points[b, 2]) ** 2


@inner
def _crowded(ground: Ground, ledger: Ledger, site: int) -> bool:
    """Whether a new site lies within the least distance. The masks keep clear of existing ones."""
    for cell in range(9):
        number = ledger.bucket[_bucket(ground, ledger, site, cell // 3 - 1, cell % 3 - 1)]
        while number != NOBODY:
            near = square_gap(ground.points, site, ledger.site[number]) < ground.rules.min_gap**2
            if near and number >= len(ground.existing):
                return True
            number = ledger.sibling[number]
    return False


@inner
def admits(ground: Ground, ledger: Ledger, sample: int, site: int, time: int) -> bool:
    """Whether the rules on places and times allow one more observation."""
    rules = ground.rules
    if not (rules.open_sites[sample, site] and rules.open_times[sample, time]):
        return False
    if ledger.load[time] >= rules.max_per_occasion[time]:
        return False
    visits, known = 0, False
    number = ledger.bucket[_bucket(ground, ledger, site, 0, 0)]
    while number != NOBODY:
        if ledger.site[number] == site:
            if ledger.sample[number] != sample or ledger.time[number] == time:
                return False
            visits += number >= len(ground.existing)
            known = True
        number = ledger.sibling[number]
    if known:
        return visits < rules.max_visits[sample]
    return not (rules.min_gap and _crowded(ground, ledger, site))


@inline
def register(ledger: Ledger, site: int, time: int) -> int:
    """A free number for an observation that is about to enter, or NOBODY."""
    total = ledger.total
    if total.spare:
        total.spare -= 1
        number = ledger.spare[total.spare]
    elif total.used < len(ledger.site):
        number = total.used
        total.used += 1
    else:
        return NOBODY
    ledger.site[number], ledger.time[number] = site, time
    return number


@inline
def release(ledger: Ledger, number: int) -> None:
    ledger.spare[ledger.total.spare] = number
    ledger.total.spare += 1


@inline
def link(ground: Ground, ledger: Ledger, number: int, sample: int) -> None:
    bucket = _bucket(ground, ledger, ledger.site[number], 0, 0)
    ledger.sibling[number], ledger.bucket[bucket] = ledger.bucket[bucket], number
    ledger.sample[number] = sample


@inline
def unlink(ground: Ground, ledger: Ledger, number: int) -> None:
    bucket = _bucket(ground, ledger, ledger.site[number], 0, 0)
    earlier = ledger.bucket[bucket]
    if earlier == number:
        ledger.bucket[bucket] = ledger.sibling[number]
    else:
        while ledger.sibling[earlier] != number:
            earlier = ledger.sibling[earlier]
        ledger.sibling[earlier] = ledger.sibling[number]
    ledger.sample[number] = NOBODY
