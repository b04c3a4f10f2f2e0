"""Turn a pattern of places into sites that keep the rules."""

import numpy as np
from scipy.spatial import KDTree

from designopt.comparison.conventional.kinds import Kind
from designopt.comparison.conventional.patterns import Pool
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.problem import Problem

_POOL = 6_000  # candidates enough to show a pattern the shape of a region


def _taken(problem: Problem, index: int) -> Ints:
    """The sites where a sample has existing observations at times that are still open to it."""
    old = problem.snapped_existing.take(problem.existing.sample == index)
    clashing = np.isin(old.time, problem.times.values[problem.open_times[index]])
    return np.unique(problem.sites.locate(old.xy[clashing]))


class Placer:
    """Draws all the samples' sites. The same kind, counts and draw give the same sites."""

    def __init__(self, problem: Problem, size: int, seed: int) -> None:
        """`size` is about the most sites that a design will need."""
        self.problem, self.seed = problem, seed
        rng = np.random.default_rng(seed)
        self.pools: list[Ints] = []
        self.may_repeat = False  # whether a draw can fall on an existing observation
        for index, sample in enumerate(problem.samples):
            pool, taken = np.flatnonzero(problem.open_sites[index]), _taken(problem, index)
            # A network whose sites mostly have data must still be open to them at other times.
            if 2 * len(taken) <= len(pool) or problem.open_times[index].sum() == 1:
                pool = pool[~np.isin(pool, taken)]
            if len(pool) > (most := max(_POOL, 12 * size)):
                pool = rng.choice(pool, most, replace=False)
            self.pools.append(np.union1d(pool, np.array(sample.required, np.int64)))
            self.may_repeat |= bool(np.isin(taken, self.pools[-1]).any())
        self._sites = np.unique(np.concatenate(self.pools))
        self._points = problem.sites.frame.measure(problem.sites.xy[self._sites])
        self._members = [np.searchsorted(self._sites, pool) for pool in self.pools]
        self._trees = [KDTree(self._points[members, :2]) for members in self._members]
        self._everyone = KDTree(self._points)
        count = len(problem.sites)
        some = rng.choice(count, min(count, len(self.pools) * max(_POOL, 12 * size)), replace=False)
        ground = KDTree(problem.sites.frame.measure(problem.sites.xy[some])[:, :2])
        self._offered = [
            Pool(pool, tree.data, ground, allowed[some])
            for pool, tree, allowed in zip(self.pools, self._trees, problem.open_sites, strict=True)
        ]

    def sites(self, kind: Kind, counts: list[int], draw: int) -> list[Ints] | None:
        """Each sample's sites, or None where the rules leave no room for so many."""
        if any(count > len(pool) for count, pool in zip(counts, self.pools, strict=True)):
            return None
        free = np.ones(len(self._sites), bool)
        chosen: list[list[int]] = [[] for _ in counts]
        wishes = []
        rng = np.random.default_rng([self.seed, draw])
        for index, places in enumerate(kind.places(self._offered, counts, rng)):
            for site in np.searchsorted(self._sites, self.problem.samples[index].required):
                # A site that must be used stands in for the nearest place of the pattern.
                gaps = np.linalg.norm(places - self._points[site, :2], axis=1)
                places = np.delete(places, gaps.argmin(), axis=0)
                chosen[index].append(self._take(site, free))
            nearest = self._members[index][self._trees[index].query(places)[1]]
            wishes += [
                (turn / len(places), index, site, places[turn])
                for turn, site in enumerate(nearest.tolist())
            ]
        # The samples take turns, so that none gets first pick of all the shared ground.
        for _, index, site, place in sorted(wishes, key=lambda wish: wish[:2]):
            if not free[site] and (site := self._nearest_free(index, place, free)) < 0:
                return None
            chosen[index].append(self._take(site, free))
        return [self._sites[np.array(own, np.int64)] for own in chosen]

    def _take(self, site: int, free: Mask) -> int:
        free[site] = False
        if self.problem.min_distance:
            free[self._everyone.query_ball_point(self._points[site], self.problem.min_gap)] = False
        return site

    def _nearest_free(self, index: int, place: Floats, free: Mask) -> int:
        members, reach = self._members[index], 8
        while True:
            near = members[
                self._trees[index].query(place, k=range(1, min(reach, len(members)) + 1))[1]
            ]
            if free[near].any():
                return int(near[free[near].argmax()])
            if reach >= len(members):
                return -1
            reach *= 8
