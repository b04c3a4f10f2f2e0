"""The ground under a design, as the printed map and the interactive one both show it."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem
from designopt.model.sample import all_of

MAX_DOTS = 5_000  # more scattered candidates than this are shown as tinted ground
MAX_GRID_DOTS = 1_500  # up to here a grid's candidates are worth telling apart
_MAX_CELLS = 1_000  # a side of the picture of the regions


class RegionImage(NamedTuple):
    """A picture of who may use the ground: 0 nobody, 1 T1, 2 T2, 3 both. Row 0 is the lowest."""

    cells: Ints
    extent: tuple[float, float, float, float]  # left, right, bottom, top


class Backdrop:
    """A problem's candidates and outlines on a flat map, with room for some designs."""

    def __init__(self, problem: Problem, *designs: Design) -> None:
        self.problem = problem
        x = problem.sites.xy[:, 0]
        frame = problem.sites.frame
        # Sites astride the antimeridian belong side by side, not at the map's two edges.
        self._wraps = frame.geographic and np.ptp(x % 360) < np.ptp(x) - 1e-9
        self.xy = self.place(problem.sites.xy)
        # Not `open_sites`: the spacing round existing sites would eat the regions away.
        self.users = np.zeros(len(x), np.uint8)
        for code, sample in enumerate(problem.samples, start=1):
            self.users += np.uint8(code) * all_of(sample.site_rules, len(x))
        if self.users.any() and not self.users.all():  # a study area may be a corner of a raster
            low, high = _corners(self.xy[self.users > 0])
            inside = ((self.xy >= low) & (self.xy <= high)).all(axis=1)
            self.xy, self.users = self.xy[inside], self.users[inside]

        shown = [problem.existing.xy, *(design.xy for design in designs)]
        if problem.travel is not None:
            shown.append(problem.travel.depot[None])
        places = self.place(np.concatenate(shown))
        places = np.concatenate([places, _corners(self.xy)])
        low, high = _corners(places)
        self._centre = (low + high) / 2
        true_size = (high - low) * self.scale
        longest = true_size.max() or 1.0
        # A transect still needs a map with some breadth.
        half = (np.maximum(true_size, longest / 4) / 2 + longest * 0.05) / self.scale
        self.low, self.high = self._centre - half, self._centre + half

    def place(self, xy: Floats) -> Floats:
        """Where the map shows places given in the problem's own coordinates."""
        return np.column_stack([xy[:, 0] % 360, xy[:, 1]]) if self._wraps else xy

    @cached_property
    def scale(self) -> Floats:
        """The true length of one unit of x and one of y, at the map's centre."""
        return np.array(self.problem.sites.frame.metres_per_unit(self._centre))

    @property
    def shape(self) -> float:
        """The map's height over its width."""
        width, height = (self.high - self.low) * self.scale
        return float(height / width)

    @property
    def scale_bar(self) -> tuple[float, str]:
        """A round length near a fifth of the map's width: its extent in x, and its label."""
        room = (self.high - self.low)[0] * self.scale[0] / 4
        power = 10.0 ** math.floor(math.log10(room))
        length = power * max(step for step in (1, 2, 5) if step * power <= room * (1 + 1e-9))
        if self.problem.sites.frame.crs is None:
            label = f"{length:,.10g} unit{'s' * (length != 1)}"
        else:
            label = f"{length / 1000:,.10g} km" if length >= 1000 else f"{length:g} m"
        return length / self.scale[0], label

    @cached_property
    def regions(self) -> RegionImage | None:
        """The class regions, unless the candidates are few and scattered."""
        low, high = _corners(self.xy)
        step = _grid_step(self.xy)
        if step is not None:
            cell = step * np.ceil(((high - low) / step + 1) / _MAX_CELLS)
            low = low - step / 2
        elif len(self.xy) > MAX_DOTS:
            side = min(math.sqrt(len(self.xy) / 6), _MAX_CELLS)
            cell = ((high - low) * self.scale).max() / side / self.scale
        else:
            return None
        column, row = (((self.xy[:, axis] - low[axis]) / cell[axis]).astype(int) for axis in (0, 1))
        cells = np.zeros((row.max() + 1, column.max() + 1), np.uint8)
        cells[row, column] = self.users
        right, top = low + cell * cells.shape[::-1]
        return RegionImage(cells, (low[0], right, low[1], top))

    @property
    def dotted(self) -> bool:
        """Whether each candidate gets a dot of its own."""
        return self.regions is None or len(self.xy) <= MAX_GRID_DOTS

    def route(self, stops: Floats) -> Floats:
        """The line of a tour, along the roads where there are any."""
        travel = self.problem.travel
        return self.place(stops if travel is None else travel.line(stops))

    def polygons(self, kind: str) -> Iterator[list[Floats]]:
        """The rings of each outlined area of a kind: its outside anticlockwise, then its holes."""
        for part in self._parts(kind):
            if part.geom_type == "Polygon":
                rings = [part.exterior, *part.interiors]
                yield [
                    self.place(np.array(ring.coords)[:: 1 if ring.is_ccw == (at == 0) else -1, :2])
                    for at, ring in enumerate(rings)
                ]

    def lines(self, kind: str) -> list[Floats]:
        """The vertices of each outline of a kind that has no area; a point has one."""
        parts = (part for part in self._parts(kind) if part.geom_type != "Polygon")
        return [self.place(np.array(part.coords)[:, :2]) for part in parts]

    def _parts(self, kind: str) -> Iterator:
        pending = [outline.geometry for outline in self.problem.outlines if outline.kind == kind]
        while pending:
            if hasattr(shape := pending.pop(), "geoms"):
                pending.extend(shape.geoms)
            elif not shape.is_empty:
                yield shape


def _corners(xy: Floats) -> Floats:
    x, y = xy.T  # column by column is many times faster than along an axis
    return np.array([[x.min(), y.min()], [x.max(), y.max()]])


def _grid_step(xy: Floats) -> Floats | None:
    """The spacing in x and in y of candidates that fill a fair share of a regular grid."""
    some = xy[np.random.default_rng(0).integers(len(xy), size=50_000)] if len(xy) > 50_000 else xy
    low, high = _corners(some)
    step = np.zeros(2)
    for axis in (0, 1):
        gaps = np.diff(np.sort(some[:, axis]))
        gaps = gaps[gaps > 1e-7 * (high - low).max()]
        if len(gaps):
            span = high[axis] - low[axis]
            step[axis] = span / np.rint(gaps / np.median(gaps)).sum()
    if len(xy) < 9 or not step.any():
        return None
    step[step == 0] = step.max()
    index = (some - low) / step
    regular = np.abs(index - np.rint(index)).max() < 0.05
    return step if regular and np.prod((high - low) / step + 1) <= 50 * len(xy) else None
