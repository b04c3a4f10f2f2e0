"""The ground under a design, as the printed map and the interactive one both show it."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.problem import Problem
from designopt.report.maps.regions import RegionImage, batches, corners, ground_codes, picture


class Backdrop:
    """A problem's candidates and outlines on a flat map, with room for some designs."""

    def __init__(self, problem: Problem, *designs: Design) -> None:
        self.problem = problem
        x = problem.sites.xy[:, 0]
        # Sites astride the antimeridian belong side by side, not at the map's two edges.
        wide = problem.sites.frame.geographic and np.ptp(x) > 180
        self._wraps = wide and np.ptp(x % 360) < np.ptp(x) - 1e-9
        self.xy, self.codes = self.place(problem.sites.xy), ground_codes(problem)
        # A study area may be a corner of a raster.
        ground = [corners(xy) for xy, _ in batches(self.xy, self.codes)]
        self._bounds = corners(np.concatenate(ground or [self.xy]))

        shown = [problem.existing.xy, *(design.xy for design in designs)]
        if problem.travel is not None:
            shown.append(problem.travel.depot[None])
        if problem.here and problem.target.xy is not None:
            shown.append(problem.target.xy)
        low, high = corners(np.concatenate([self.place(np.concatenate(shown)), self._bounds]))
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
        return picture(self.xy, self.codes, self._bounds, self.scale)

    def mark_width(self, count: int) -> float:
        """As a share of the map's width: so many marks cover a seventh of the map."""
        return math.sqrt(self.shape / (7 * count))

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
