"""Each occasion's sites as one tour from the depot and back, shared by all samples."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from designopt.assess.fieldwork.visits import distinct_places
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.geo.travel import Travel
from designopt.model.problem import Problem

WINDOW = 1500  # the most stops whose distances are held at once
KICK_WORK = 1_000_000  # pairs of stops, over all tours, that restarts may look at in one pass


@dataclass(frozen=True, eq=False)
class Route:
    travel: Travel
    time: float
    xy: Floats  # the depot, the sites in visiting order, and the depot again
    legs: Floats  # from each stop to the next, in measured units: metres, where there is a CRS

    @property
    def length(self) -> float:
        return float(self.legs.sum())

    @property
    def cost(self) -> float:
        return self.length * self.travel.price

    @cached_property
    def line(self) -> Floats:
        """The vertices of the way, along the roads where there are any."""
        return self.travel.line(self.xy)


def trace_routes(problem: Problem, design: Design) -> list[Route]:
    """The tours in the design's own order, or else routed. They skip sites with no way there."""
    if (travel := problem.travel) is None:
        return []
    if design.order is None:
        design = route(problem, design)
    routes = []
    for rows, xy, _, reached in _occasions(problem, travel, design):
        stops = np.vstack([travel.depot, xy[:reached], travel.depot])
        legs = _legs(travel, problem.sites.frame.measure(stops))
        routes.append(Route(travel, float(design.time[rows[0]]), stops, legs))
    return routes


def route(problem: Problem, design: Design) -> Design:
    """The design with a short visiting order. No tour is longer than in the order given."""
    if (travel := problem.travel) is None:
        return design
    order = np.zeros(len(design), np.int64)
    occasions = list(_occasions(problem, travel, design))
    kicks = min(100, KICK_WORK // (1 + sum(reached**2 for *_, reached in occasions)))
    for rows, xy, stop, reached in occasions:
        points = problem.sites.frame.measure(np.vstack([travel.depot, xy[:reached], travel.depot]))
        rank = np.arange(1, len(xy) + 1)
        rank[:reached] = np.argsort(_shorten(travel, points, kicks))[1:-1]
        order[rows] = rank[stop]
    return replace(design, order=order)


def _occasions(
    problem: Problem, travel: Travel, design: Design
) -> Iterator[tuple[Ints, Floats, Ints, int]]:
    """Each occasion's rows, its stops in order, each row's stop, and how many can be reached."""
    if not len(design):
        return
    xy, place = distinct_places(design.xy)
    reachable = travel.reachable(problem.sites.frame.measure(xy))
    cut_off = np.zeros(len(xy), bool) if reachable is None else ~reachable
    given = np.arange(len(design)) if design.order is None else design.order
    ordered = np.lexsort([given, cut_off[place], design.time])
    for rows in np.split(ordered, 1 + np.flatnonzero(np.diff(design.time[ordered]))):
        places, first, which = np.unique(place[rows], return_index=True, return_inverse=True)
        sequence = np.argsort(first)
        reached = int(np.sum(~cut_off[places]))
        yield rows, xy[places[sequence]], np.argsort(sequence)[which], reached


def _legs(travel: Travel, points: Floats) -> Floats:
    pieces = (points[start : start + 129] for start in range(0, len(points) - 1, 128))
    return np.concatenate([np.diagonal(travel.distances(piece), offset=1) for piece in pieces])


def _shorten(travel: Travel, points: Floats, kicks: int) -> Ints:
    """A short path through the points between the first and the last, as their indices."""
    path = np.arange(len(points))
    if len(points) <= 4:  # two stops are as far one way round as the other
        return path
    from designopt.core.tours import shorten_path

    if len(points) <= WINDOW:
        return shorten_path(travel.distances(points), kicks)
    curve = np.concatenate([[0], 1 + _along_curve(points[1:-1]), path[-1:]])
    path = min(path, curve, key=lambda tried: _legs(travel, points[tried]).sum())
    for start in range(0, len(path) - WINDOW // 2, WINDOW // 2):
        window = path[start : start + WINDOW]
        window[:] = window[shorten_path(travel.distances(points[window]), 0)]
    return path


def _along_curve(points: Floats) -> Ints:
    """The order of points along a Hilbert curve, in which each stretch covers a compact patch."""
    offsets = points[:, :2] - points[:, :2].min(axis=0)
    x, y = (offsets * (65_535 / (offsets.max() or 1.0))).astype(np.int64).T
    position = np.zeros(len(points), np.int64)
    for bit in range(15, -1, -1):
        right, up = x >> bit & 1, y >> bit & 1
        position = 4 * position + (3 * right ^ up)
        flip = right * 65_535
        x, y = np.where(up, x, y ^ flip), np.where(up, y, x ^ flip)
    return np.argsort(position)
