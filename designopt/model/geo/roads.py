"""Travel over roads: a straight leg joins each place to the nearest point of the nearest road."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx
import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import distances
from designopt.model.geo.frame import Frame
from designopt.model.geo.lines import Segments
from designopt.model.geo.travel import Access, Travel
from designopt.model.limits import check_limit

MAX_JUNCTIONS = 8_000  # at the ends of the roads that sites join: a search holds their matrix


class _Joins(NamedTuple):
    access: Access
    mark: Floats  # where each place joins, on the scale of `Roads.marks`


class Roads:
    """Lines from junction to junction. Those cut off from the depot only tell what is too."""

    def __init__(self, lines: list[Floats], frame: Frame, depot: Floats) -> None:
        self.frame = frame
        self.xy = np.concatenate(lines)
        sizes = np.array([len(line) for line in lines])
        self._road = np.repeat(np.arange(len(lines)), sizes)
        tips = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum() - 1])
        points = frame.measure(self.xy)
        # One rising scale along all the roads in turn, with a gap of 1 from each to the next.
        steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
        steps[tips[:-1, 1]] = 1
        self.marks = np.concatenate([[0], steps.cumsum()])
        self._tip_marks = self.marks[tips]
        junction = np.unique(self.xy[tips.ravel()], axis=0, return_inverse=True)[1]
        self._ends = junction.reshape(-1, 2)

        self.graph = nx.Graph()
        self.graph.add_nodes_from(range(junction.max() + 1))
        lengths = np.diff(self._tip_marks).ravel()
        for road in np.argsort(-lengths).tolist():  # of parallel roads, the shortest stays
            self.graph.add_edge(*self._ends[road].tolist(), weight=lengths[road], road=road)
        self._matrix = nx.to_scipy_sparse_array(self.graph)
        self._known: tuple[Ints, Floats] = np.zeros(0, np.int64), np.zeros((0, 0))

        starts = np.delete(np.arange(len(points)), tips[:, 1])
        foot = Segments(points[starts], points[starts + 1]).nearest(frame.measure(depot[None]))
        home = self._ends[self._road[starts[foot.segment[0]]], 0]
        piece = list(nx.node_connected_component(self.graph, home))
        linked = np.isin(self._ends[self._road[starts], 0], piece)
        self._starts, stray = starts[linked], starts[~linked]
        self._linked = Segments(points[self._starts], points[self._starts + 1])
        self._stray = Segments(points[stray], points[stray + 1]) if len(stray) else None

    def join(self, points: Floats) -> _Joins:
        """Where points join the depot's piece of the network."""
        feet = self._linked.nearest(points)
        start = self._starts[feet.segment]
        mark = self.marks[start] + feet.share * (self.marks[start + 1] - self.marks[start])
        road = self._road[start]
        along = np.abs(self._tip_marks[road] - mark[:, None])
        return _Joins(Access(road, self._ends[road], along, feet.distance), mark)

    def serves(self, points: Floats, max_leg: float) -> Mask:
        """Which points' nearest road is near enough, and in the depot's piece."""
        if self._stray is None:
            everywhere = np.ones(len(points), bool)
            return everywhere if max_leg == math.inf else self._linked.within(points, max_leg)
        leg = self._linked.nearest(points).distance
        return leg <= np.minimum(self._stray.nearest(points).distance, max_leg) * (1 + 1e-9)

    def between(self, junctions: Ints) -> Floats:
        """The shortest way between every two of the junctions, which are in rising order."""
        from scipy.sparse.csgraph import dijkstra

        known, ways = self._known
        if np.isin(junctions, known).all():
            at = np.searchsorted(known, junctions)
            return ways[np.ix_(at, at)]
        ways = np.empty((len(junctions), len(junctions)))
        for first in range(0, len(junctions), 64):
            rows = slice(first, first + 64)
            ways[rows] = dijkstra(self._matrix, indices=junctions[rows])[:, junctions]
        if len(junctions) > len(known):  # a search asks for all its junctions, then routes a few
            self._known = junctions, ways
        return ways

    def way(self, joins: _Joins, a: int, b: int) -> list[Floats]:
        """The stretches of road from where one place joins to where another does."""
        (road, ends, along, _), mark = joins
        options = [
            (length + along[a, i] + along[b, j], i, j, path)
            for i, j in itertools.product(range(2), repeat=2)
            for length, path in [nx.bidirectional_dijkstra(self.graph, ends[a, i], ends[b, j])]
        ]
        length, i, j, path = min(options)
        if road[a] == road[b] and abs(mark[a] - mark[b]) <= length:
            return [self._stretch(mark[a], mark[b])]
        stretches = [self._stretch(mark[a], self._tip_marks[road[a], i])]
        for here, there in itertools.pairwise(path):
            link = self.graph.edges[here, there]["road"]
            direction = 1 if self._ends[link, 0] == here else -1
            stretches.append(self._stretch(*self._tip_marks[link][::direction]))
        return [*stretches, self._stretch(self._tip_marks[road[b], j], mark[b])]

    def _stretch(self, start: float, stop: float) -> Floats:
        """The vertices from one mark to another on the same road."""
        if start > stop:
            return self._stretch(stop, start)[::-1]
        first = np.searchsorted(self.marks, start, side="right")
        last = np.searchsorted(self.marks, stop)
        near = slice(first - 1, last + 1)
        tips = [np.interp([start, stop], self.marks[near], axis) for axis in self.xy[near].T]
        head, tail = np.transpose(tips)
        return np.vstack([head, self.xy[first:last], tail])


@dataclass(frozen=True, eq=False)
class RoadTravel(Travel):
    """Travel over roads. A place that is not `reachable` is costed from the nearest that is."""

    roads: Roads
    max_off_road: float = math.inf

    def distances(self, points: Floats) -> Floats:
        (road, ends, along, leg), between = self._network(points, math.inf)
        ways = np.where(road[:, None] == road, np.abs(along[:, :1] - along[:, 0]), np.inf)
        for i, j in itertools.product(range(2), repeat=2):
            through = along[:, i, None] + between[np.ix_(ends[:, i], ends[:, j])] + along[:, j]
            np.minimum(ways, through, out=ways)
        ways = np.minimum(ways, ways.T) + (leg[:, None] + leg)
        return np.where(distances(points, points) == 0, 0.0, ways)

    def network(self, points: Floats) -> tuple[Access, Floats]:
        return self._network(points, MAX_JUNCTIONS)

    def _network(self, points: Floats, limit: float) -> tuple[Access, Floats]:
        access = self.roads.join(points).access
        junctions = np.unique(access.ends)
        if len(junctions) > limit:
            mend = "keep only the main roads with travel.roads.where, or use fewer sites"
            check_limit(len(junctions), MAX_JUNCTIONS, "road junctions next to sites", mend)
        ends = np.searchsorted(junctions, access.ends)
        return access._replace(ends=ends), self.roads.between(junctions)

    def reachable(self, points: Floats) -> Mask | None:
        served = self.roads.serves(points, self.max_off_road)
        return None if served.all() else served

    def line(self, xy: Floats) -> Floats:
        joins, parts = self.roads.join(self.roads.frame.measure(xy)), [xy[:1]]
        for stop in np.flatnonzero(np.diff(xy, axis=0).any(axis=1)).tolist():
            parts += [*self.roads.way(joins, stop, stop + 1), xy[stop + 1 : stop + 2]]
        vertices = np.concatenate(parts)
        if len(vertices) < 2:
            return xy
        return vertices[np.append(True, np.diff(vertices, axis=0).any(axis=1))]
