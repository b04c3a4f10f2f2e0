"""Split a large pilot into blocks, each conditioned on a few earlier values nearby.

This is Vecchia's approximation in block form. A small pilot is one block, and so exact.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints

EXACT = 450  # values that stay in one block
BLOCK = 64  # values in a block, and in each part of what it is conditioned on
_MOST_STATIONS = 1000
_STATIONS = 40  # stations whose records are followed together
_NEAR_STATIONS = 16
_FIRST_TILES, _MOST_TILES = 50, 500  # no likelihood is worked out on more
_THINNING = 12  # the further sites around a block are one in so many


def has_stations(pilot: Pilot) -> bool:
    """Whether few sites have long records, which blocks must then cut in time."""
    return len(pilot) > EXACT and len(pilot.points) <= min(len(pilot) / 4, _MOST_STATIONS)


def blocks(pilot: Pilot) -> Iterator[tuple[Ints, Ints]]:
    """The rows that each block is conditioned on, and its own."""
    if len(pilot) <= EXACT:
        yield np.arange(0), np.arange(len(pilot))
        return
    counts = np.bincount(pilot.site)
    by_site, firsts = np.argsort(pilot.site, kind="stable"), np.cumsum(counts) - counts
    visits = np.split(by_site, firsts[1:])

    def in_time_order(sites: Ints) -> Ints:
        rows = np.concatenate([np.arange(0), *(visits[site] for site in np.sort(sites))])
        return rows[np.argsort(pilot.times[rows], kind="stable")]

    places = pilot.points
    if has_stations(pilot):
        size, reach, further = _STATIONS, _NEAR_STATIONS, 0
    else:
        size = reach = max(round(BLOCK / counts.mean()), 2)
        # A few revisited neighbours leave the local level vague, and that would pass for news of
        # the mean. So further sites lend one value each.
        further = BLOCK - reach
        middles = np.bincount(pilot.site, pilot.times) / counts
        if pilot.timed and middles.var() > pilot.times.var() / 2:
            # A roving survey: neighbours must be near in time too.
            speed = pilot.scales["space"][1] / pilot.scales["time"][1]
            places = np.column_stack([places, speed * middles])
    random = np.random.default_rng(0)
    for tile, neighbours, outer in _tiles(places, size, reach, further):
        own, beside = in_time_order(tile), in_time_order(neighbours)
        around = by_site[firsts[outer] + random.integers(counts[outer])]
        beside_times = pilot.times[beside]
        # Whole occasions make the blocks of a complete panel alike, to be factorised once.
        step = len(tile) * max(round(BLOCK / len(tile)), 2)
        for start in range(0, len(own), step):
            rows = own[start : start + step]
            stop = max(int(np.searchsorted(beside_times, pilot.times[rows[-1]], "right")), BLOCK)
            before = own[max(start - step, 0) : start]
            yield np.r_[around, beside[stop - BLOCK : stop], before], rows


def _tiles(
    places: Floats, size: int, reach: int, further: int
) -> Iterator[tuple[Ints, Ints, Ints]]:
    """Groups of sites, each with its `reach` nearest earlier sites and a scatter of further ones.

    Sparse random levels come first: they carry the long lags, on which the means' errors rest.
    Of very many groups, the first and a random choice of the others are given.
    """
    random = np.random.default_rng(0)
    order = random.permutation(len(places))
    stops = [len(places)]
    while stops[0] > 4 * size:
        stops.insert(0, stops[0] // 4)
    tiles = [tile for level in np.split(order, stops[:-1]) for tile in _halve(places, level, size)]
    turn = np.empty(len(places), int)
    for index, tile in enumerate(tiles):
        turn[tile] = index
    later = random.permutation(np.arange(_FIRST_TILES, len(tiles)))
    done, skipped = 0, set(later[_MOST_TILES - _FIRST_TILES :].tolist())
    for index, tile in enumerate(tiles):
        if done in (0, *stops):
            level = order[: next(stop for stop in stops if stop > done)]
            tree = KDTree(places[level])
        done += len(tile)
        if index in skipped:
            continue
        gaps, found = tree.query(places[tile], k=list(range(1, min(4 * reach, len(level)) + 1)))
        near = level[found.ravel()[np.argsort(gaps.ravel(), kind="stable")]]
        near = near[turn[near] < index]
        near = near[np.sort(np.unique(near, return_index=True)[1])[:reach]]
        count = min(1 + further * _THINNING, len(level))
        outer = level[np.ravel(tree.query(places[tile].mean(axis=0), k=count)[1])]
        outer = np.setdiff1d(outer[turn[outer] < index], near)
        yield tile, near, random.permutation(outer)[:further]


def _halve(places: Floats, sites: Ints, size: int) -> list[Ints]:
    if len(sites) <= size:
        return [sites]
    along = places[sites, np.ptp(places[sites], axis=0).argmax()]
    halves = np.array_split(sites[np.argsort(along, kind="stable")], 2)
    return [tile for half in halves for tile in _halve(places, half, size)]
