"""Reserve sites: where to go instead, on the same dates, when a chosen site cannot be used."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from designopt.assess.evaluation import Evaluation
from designopt.assess.fieldwork.visits import Visits, group_visits
from designopt.assess.reserves.exchanges import moves_by_modes, variance_changes
from designopt.assess.reserves.windows import WHOLE
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import Correlation
from designopt.model.errors import require
from designopt.model.limits import check_limit

MAX_RESERVES = 20
_WORK = 4e7  # correlations to work out for all the samples, where the fewest options allow
_FEWEST, _MOST_WITH_TRAVEL = 12, 100  # options scored for each site
_PASSED = 2_000  # candidates within the reserve distance; twice as many are thinned to this


class Reserves(NamedTuple):
    """One entry a reserve. Each keeps every rule when it is the only one used."""

    row: Ints  # the design's first row at the site that it replaces
    rank: Ints  # from 1, the best
    site: Ints  # the candidate
    distance: Floats  # from the site that it replaces
    aeer_change: Floats
    cost_change: Floats


def find_reserves(evaluation: Evaluation, count: int = 3, distance: float = 0.0) -> Reserves:
    """Each site's `count` best stand-ins by AEER, at least `distance` from it.

    A required site has none, and so may a site that the rules or the budget hem in.
    """
    require(count >= 0, f"the number of reserves must be at least 0, not {count}")
    check_limit(count, MAX_RESERVES, "reserves a site", "ask for fewer")
    require(0 <= distance < np.inf, f"the reserve distance must be at least 0, not {distance}")
    parts = [Reserves(*np.zeros((3, 0), np.int64), *np.zeros((3, 0)))]
    if count:
        finder = _Finder(evaluation, group_visits(evaluation.problem, evaluation.design))
        found = (finder.find(index, count, distance) for index in range(len(evaluation.n)))
        parts += filter(None, found)
    return Reserves(*map(np.concatenate, zip(*parts, strict=True)))


class _Finder:
    def __init__(self, evaluation: Evaluation, visits: Visits) -> None:
        self.evaluation, self.problem, self.visits = evaluation, evaluation.problem, visits
        self.homes = self.problem.sites.frame.measure(visits.xy)

    def find(self, index: int, count: int, distance: float) -> Reserves | None:
        problem, training = self.problem, self.evaluation.training[index]
        rows_at = defaultdict(list)
        for at in np.flatnonzero(training.rows >= 0).tolist():
            rows_at[int(self.visits.place[training.rows[at]])].append(at)
        required = set(problem.samples[index].required)
        places = np.array([p for p in rows_at if self.visits.site[p] not in required], np.int64)
        free = problem.open_sites[index].copy()
        for used in self.visits.site, problem.existing_sites:
            free[used[used >= 0]] = False
        if not len(places) or not free.any():
            return None

        sites = [np.array(rows_at[place]) for place in places]
        wanted = max(self._affordable_options(index, sites), count + 1)
        options, usable = self._options(places, np.flatnonzero(free), wanted, distance)
        points = problem.sites.points[options]
        cost = self._price_changes(index, places, options) + self._detours(places, points)
        usable &= cost <= max(problem.budget * (1 + 1e-12) - self.evaluation.cost, 0)

        aeer = self._aeer_changes(index, sites, points)
        usable &= np.isfinite(aeer)

        best = np.argsort(np.where(usable, aeer, np.inf), axis=1, kind="stable")[:, :count]
        which, rank = np.nonzero(np.take_along_axis(usable, best, axis=1))
        chosen = which, best[which, rank]
        first = training.rows[[rows[0] for rows in sites]]
        gap = np.linalg.norm(points[chosen] - self.homes[places[which]], axis=1)
        return Reserves(first[which], rank + 1, options[chosen], gap, aeer[chosen], cost[chosen])

    def _aeer_changes(self, index: int, sites: list[Ints], points: Floats) -> Floats:
        """Scenarios that share the sample's correlation share the work."""
        weights: dict[Correlation, float] = defaultdict(float)
        for case in self.problem.weighted_scenarios:
            weights[case.correlations[index]] += case.weight * case.aeer_weights[index]
        given = self.evaluation.training[index], self.problem.cases_of(index), sites, points
        return np.sum([w * variance_changes(model, *given) for model, w in weights.items()], axis=0)

    def _affordable_options(self, index: int, sites: list[Ints]) -> int:
        """How many candidates there is time to score for each site."""
        training = self.evaluation.training[index]
        models = {case.correlations[index] for case in self.problem.weighted_scenarios}
        size, scenarios = len(training.rows), len(self.problem.weighted_scenarios)
        wanted = _WORK / (size * size * scenarios * len(self.evaluation.n)) if size <= WHOLE else 0
        if self.problem.travel:
            wanted = min(wanted, _MOST_WITH_TRAVEL)
        visits = (
            1 if all(moves_by_modes(m, training, sites) for m in models) else max(map(len, sites))
        )
        return max(int(wanted), min(_FEWEST, 50 * _FEWEST // visits))

    def _options(self, places: Ints, free: Ints, wanted: int, distance: float) -> tuple[Ints, Mask]:
        """Each place's nearest free candidates, and which of them keep their distances."""
        points, homes = self.problem.sites.points, self.homes[places]
        while True:
            tree = KDTree(points[free], balanced_tree=False, compact_nodes=False)
            passed = tree.query_ball_point(homes, distance, return_length=True).max()
            if passed <= 2 * _PASSED:
                break
            free = np.random.default_rng(0).permutation(free)[: len(free) * _PASSED // passed]
        reach = min(wanted * (4 if self.problem.min_distance else 1) + passed, len(free))
        chosen = KDTree(self.homes)
        options, usable = [], []
        for some in np.array_split(places, min(len(places), 1 + len(places) * reach // 2_000_000)):
            gap, nearest = tree.query(self.homes[some], k=range(1, reach + 1))
            near, fine = free[nearest], gap >= distance
            if self.problem.min_distance:
                gaps, who = chosen.query(points[near], 2, distance_upper_bound=self.problem.min_gap)
                fine &= (np.isinf(gaps) | (who == some[:, None, None])).all(axis=2)
            first = np.argsort(~fine, axis=1, kind="stable")[:, :wanted]
            options.append(np.take_along_axis(near, first, axis=1))
            usable.append(np.take_along_axis(fine, first, axis=1))
        return np.concatenate(options), np.concatenate(usable)

    def _price_changes(self, index: int, places: Ints, options: Ints) -> Floats:
        problem = self.problem
        observation, site, *_ = problem.prices.spread(
            len(problem.samples), len(problem.sites), len(problem.times)
        )
        visits = np.bincount(self.visits.place)[places, None]
        # A place off the candidates is priced as the candidate nearest to it.
        own = self.visits.site[places]
        own = np.where(own >= 0, own, options[:, 0])[:, None]
        before = visits * observation[index, own] + site[index, own]
        return visits * observation[index, options] + site[index, options] - before

    def _detours(self, places: Ints, points: Floats) -> Floats:
        """What travel costs more when each option takes its site's turn in every tour."""
        extra = np.zeros(points.shape[:2])
        if (travel := self.problem.travel) is None:
            return extra
        neighbours: dict[tuple[float, ...], list[Floats]] = defaultdict(list)
        for tour in self.evaluation.routes:
            stops = self.problem.sites.frame.measure(tour.xy)
            for at, xy in enumerate(tour.xy[1:-1].tolist(), start=1):
                neighbours[tuple(xy)] += [stops[at - 1], stops[at + 1]]
        for at, place in enumerate(places):
            ends = neighbours[tuple(self.visits.xy[place].tolist())]
            ways = travel.distances(np.vstack([*ends, self.homes[place], points[at]]))
            length = ways[: len(ends), len(ends) :].sum(axis=0)
            extra[at] = travel.price * (length[1:] - length[0])
        return extra
