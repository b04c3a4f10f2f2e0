"""The whole design's observations, what they cost, and the rules that they must keep."""

import math
from typing import Any, NamedTuple

import numpy as np

from designopt.core.ground import OBSERVATIONS, OCCASIONS, REQUIRED, SITES, TIMES, Ground
from designopt.core.jit import inline, inner
from designopt.core.reference import record
from designopt.model.arrays import Floats, Ints

NOBODY = -1


class Ledger(NamedTuple):
    """Observations go by a number. Existing ones come first, and are never charged or removed."""

    total: Any  # cost; numbers ever used; spare numbers on the stack
    counts: Ints  # see `ground`
    sample: Ints  # NOBODY for a number not in use
    site: Ints
    time: Ints
    spare: Ints
    at_time: Ints  # 2 x times
    # A hash table of places, in which each bucket is a linked list.
    bucket: Ints
    sibling: Ints
    # With travel, each time's tour is a ring. Its depot is number `len(sample) + time`.
    before: Ints
    after: Ints


def new_ledger(ground: Ground, capacity: int) -> Ledger:
    times = ground.rules.open_times.shape[1]

    def numbers(size: int) -> Ints:
        return np.zeros(size, np.int64)

    return Ledger(
        total=record(cost=np.float64, used=np.int64, spare=np.int64),
        counts=numbers(8),
        sample=numbers(capacity),
        site=numbers(capacity),
        time=numbers(capacity),
        spare=numbers(capacity),
        at_time=np.zeros((2, times), np.int64),
        bucket=numbers(1 << (4 * capacity).bit_length()),
        sibling=numbers(capacity),
        before=numbers(capacity + times),
        after=numbers(capacity + times),
    )


def wipe(ledger: Ledger) -> None:
    ledger.total.cost = ledger.total.used = ledger.total.spare = 0
    ledger.counts[:] = ledger.at_time[:] = 0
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
def _square_gap(points: Floats, a: int, b: int) -> float:
    dx, dy, dz = (
        points[a, 0] - points[b, 0],
        points[a, 1] - points[b, 1],
        points[a, 2] - points[b, 2],
    )
    return dx * dx + dy * dy + dz * dz


@inner
def _crowded(ground: Ground, ledger: Ledger, site: int) -> bool:
    """Whether a new site lies within the least distance. The masks keep clear of existing ones."""
    for cell in range(9):
        number = ledger.bucket[_bucket(ground, ledger, site, cell // 3 - 1, cell % 3 - 1)]
        while number != NOBODY:
            near = _square_gap(ground.points, site, ledger.site[number]) < ground.rules.min_gap**2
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
    if ledger.at_time[0, time] + ledger.at_time[1, time] >= rules.max_per_occasion[time]:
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
def faults(ground: Ground, ledger: Ledger) -> int:
    """By how much the counts lie outside their bounds."""
    least, most, counts, excess = ground.rules.least, ground.rules.most, ledger.counts, 0
    for i in range(8):
        excess += max(least[i] - counts[i], counts[i] - most[i], 0)
    return excess


@inner
def _way(ground: Ground, ledger: Ledger, start: int, end: int) -> float:
    """The way between two stops of a tour."""
    tariff, access = ground.tariff, ground.tariff.access
    a = ledger.site[start] if start < len(ledger.site) else tariff.depot
    b = ledger.site[end] if end < len(ledger.site) else tariff.depot
    straight = math.sqrt(_square_gap(ground.points, a, b))
    if not straight or not len(access.leg):
        return straight
    same_road = access.road[a] == access.road[b]
    way = abs(access.along[a, 0] - access.along[b, 0]) if same_road else math.inf
    for i in range(2):
        for j in range(2):
            between = tariff.junctions[access.ends[a, i], access.ends[b, j]]
            way = min(way, access.along[a, i] + between + access.along[b, j])
    return access.leg[a] + way + access.leg[b]


@inner
def _detour(ground: Ground, ledger: Ledger, start: int, number: int, end: int) -> float:
    there, on = _way(ground, ledger, start, number), _way(ground, ledger, number, end)
    return there + on - _way(ground, ledger, start, end)


@inner
def best_stop(ground: Ground, ledger: Ledger, number: int) -> int:
    """The stop of its time's tour after which an observation adds the least way."""
    depot = len(ledger.site) + ledger.time[number]
    stop, best, least = depot, depot, math.inf
    while True:
        detour = _detour(ground, ledger, stop, number, ledger.after[stop])
        if detour < least:
            best, least = stop, detour
        stop = ledger.after[stop]
        if stop == depot:
            return best


@inline
def _charge(ground: Ground, ledger: Ledger, number: int, sample: int, sign: int) -> None:
    """Count and pay for an observation (+1), or undo that (-1), while it is in no bucket."""
    tariff, counts, at_time = ground.tariff, ledger.counts, ledger.at_time
    site, time = ledger.site[number], ledger.time[number]
    price = tariff.observation[sample, min(site, tariff.observation.shape[1] - 1)]
    price += tariff.surcharge[sample, time]
    counts[OBSERVATIONS + sample] += sign
    if occupant(ground, ledger, site) == NOBODY:
        price += tariff.site[sample, min(site, tariff.site.shape[1] - 1)]
        counts[SITES + sample] += sign
        if ground.rules.required.shape[1] and ground.rules.required[sample, site]:
            counts[REQUIRED] += sign
    at_time[sample, time] += sign
    if at_time[sample, time] == (sign > 0):
        counts[TIMES + sample] += sign
        if not at_time[1 - sample, time]:
            price += tariff.occasion[time]
            counts[OCCASIONS] += sign
    if tariff.travel:
        start, end = ledger.before[number], ledger.after[number]
        price += tariff.travel * _detour(ground, ledger, start, number, end)
        ledger.after[start], ledger.before[end] = (number, number) if sign > 0 else (end, start)
    ledger.total.cost += sign * price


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


@inner
def enter(ground: Ground, ledger: Ledger, number: int, sample: int, stop: int) -> None:
    """Put an observation in the design; with travel, in its tour after `stop`."""
    if number >= len(ground.existing):
        if ground.tariff.travel:
            ledger.before[number], ledger.after[number] = stop, ledger.after[stop]
        _charge(ground, ledger, number, sample, 1)
    bucket = _bucket(ground, ledger, ledger.site[number], 0, 0)
    ledger.sibling[number], ledger.bucket[bucket] = ledger.bucket[bucket], number
    ledger.sample[number] = sample


@inner
def leave(ground: Ground, ledger: Ledger, number: int) -> None:
    """Take an observation out. It keeps its number, and in `before` the stop to enter at again."""
    bucket = _bucket(ground, ledger, ledger.site[number], 0, 0)
    link = ledger.bucket[bucket]
    if link == number:
        ledger.bucket[bucket] = ledger.sibling[number]
    else:
        while ledger.sibling[link] != number:
            link = ledger.sibling[link]
        ledger.sibling[link] = ledger.sibling[number]
    _charge(ground, ledger, number, ledger.sample[number], -1)
    ledger.sample[number] = NOBODY
