"""Each occasion's tour, kept up by cheapest insertion."""

import math

from designopt.core.compiler.jit import inner
from designopt.core.state.ground import Ground
from designopt.core.state.ledger import Ledger, square_gap


@inner
def _way(ground: Ground, ledger: Ledger, start: int, end: int) -> float:
    """The way between two stops of a tour."""
    tariff, access = ground.tariff, ground.tariff.access
    a = ledger.site[start] if start < len(ledger.site) else tariff.depot
    b = ledger.site[end] if end < len(ledger.site) else tariff.depot
    straight = math.sqrt(square_gap(ground.points, a, b))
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
def detour(ground: Ground, ledger: Ledger, start: int, number: int, end: int) -> float:
    there, on = _way(ground, ledger, start, number), _way(ground, ledger, number, end)
    return there + on - _way(ground, ledger, start, end)


@inner
def best_stop(ground: Ground, ledger: Ledger, number: int) -> int:
    """The stop of its time's tour after which an observation adds the least way."""
    depot = len(ledger.site) + ledger.time[number]
    stop, best, least = depot, depot, math.inf
    while True:
        extra = detour(ground, ledger, stop, number, ledger.after[stop])
        if extra < least:
            best, least = stop, extra
        stop = ledger.after[stop]
        if stop == depot:
            return best
