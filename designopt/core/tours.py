"""Short paths with fixed ends, by 2-opt and or-opt moves and random restarts."""

import numpy as np

from designopt.core.compiler.jit import inner, kernel
from designopt.model.arrays import Floats, Ints

LONGEST_SHIFT = 3


def shorten_path(distance: Floats, kicks: int) -> Ints:
    """A short order of the stops, never longer than 0, 1, 2, ... and with the same two ends.

    Each kick swaps two neighbouring stretches of the best path and improves the outcome.
    """
    distance = np.ascontiguousarray(distance)
    count = len(distance)
    cuts = np.sort(np.random.default_rng(0).integers(1, count, (kicks, 3)), axis=1)
    best = np.arange(count)
    _restart(distance, best, np.arange(count), cuts)
    return best


@kernel
def _restart(distance: Floats, best: Ints, path: Ints, cuts: Ints) -> None:
    shortest = _improve(distance, best)
    for attempt in range(len(cuts) + 1):
        if attempt == 0:
            _nearest_first(distance, path)
        else:
            _exchange(path, cuts[attempt - 1, 0], cuts[attempt - 1, 1], cuts[attempt - 1, 2])
        length = _improve(distance, path)
        source, target = (path, best) if length < shortest * (1 - 1e-12) else (best, path)
        shortest = min(shortest, length)
        for place in range(len(path)):
            target[place] = source[place]


@inner
def _nearest_first(distance: Floats, path: Ints) -> None:
    for place in range(1, len(path) - 1):
        row = distance[path[place - 1]]
        for other in range(place + 1, len(path) - 1):
            if row[path[other]] < row[path[place]]:
                path[place], path[other] = path[other], path[place]


@inner
def _improve(distance: Floats, path: Ints) -> float:
    """Take the path to a local optimum, and return its length."""
    while True:
        length = 0.0
        for place in range(1, len(path)):
            length += distance[path[place - 1], path[place]]
        least = 1e-12 * length  # so that rounding cannot cycle
        if not _uncross(distance, path, least) and not _shift(distance, path, least):
            return length


@inner
def _uncross(distance: Floats, path: Ints, least: float) -> bool:
    """2-opt: reverse any stretch whose reversal gains more than `least`."""
    gained = False
    for start in range(1, len(path) - 2):
        for stop in range(start + 2, len(path)):
            a, b, c, d = path[start - 1], path[start], path[stop - 1], path[stop]
            if distance[a, b] + distance[c, d] - distance[a, c] - distance[b, d] > least:
                _reverse(path, start, stop)
                gained = True
    return gained


@inner
def _shift(distance: Floats, path: Ints, least: float) -> bool:
    """Or-opt: move a few stops in a row to another leg, either way round."""
    gained = False
    for size in range(1, LONGEST_SHIFT + 1):
        for start in range(1, len(path) - size):
            stop = start + size
            a, b, c, d = path[start - 1], path[start], path[stop - 1], path[stop]
            saved = distance[a, b] + distance[c, d] - distance[a, d]
            for leg in range(1, len(path)):
                if start <= leg <= stop:
                    continue
                p, q = path[leg - 1], path[leg]
                ahead, back = distance[b, p] + distance[c, q], distance[c, p] + distance[b, q]
                if saved + distance[p, q] - min(ahead, back) > least:
                    if back < ahead:
                        _reverse(path, start, stop)
                    if leg < start:
                        _exchange(path, leg, start, stop)
                    else:
                        _exchange(path, start, stop, leg)
                    gained = True
                    break
    return gained


@inner
def _exchange(path: Ints, start: int, middle: int, stop: int) -> None:
    _reverse(path, start, middle)
    _reverse(path, middle, stop)
    _reverse(path, start, stop)


@inner
def _reverse(path: Ints, start: int, stop: int) -> None:
    for step in range((stop - start) // 2):
        path[start + step], path[stop - 1 - step] = path[stop - 1 - step], path[start + step]
