"""Where each sample may observe: every rule becomes a mask, named by its key."""

import logging
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from designopt.files.gis.bands import CellMask, ClassTable
from designopt.files.keys.schema import BufferedKeys, RegionKeys, ShapeKeys
from designopt.files.problem.candidates import Candidates
from designopt.files.tables.filters import matching, select
from designopt.model.arrays import Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.lines import nearest_point
from designopt.model.problem import Outline
from designopt.model.sample import all_of
from designopt.model.sites import Sites

if TYPE_CHECKING:
    from designopt.files.gis.shapes import Overlay

    Buffered = tuple[Overlay | CellMask, float]

log = logging.getLogger("designopt")


class Masks:
    """Turns keys into masks over the candidates, and keeps the shapes that maps will show."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.sites = candidates, candidates.sites
        self.outlines: list[Outline] = []

    def shape(
        self, key: str, keys: ShapeKeys, kind: Literal["exclusion", "target"] | None = None
    ) -> "Overlay | CellMask":
        from designopt.files.problem.overlays import read_overlay

        shape = read_overlay(key, keys, self.sites)
        if kind is not None:
            self.outlines.append(Outline(kind, shape.for_maps()))
        return shape

    def check_no_codes(self, key: str) -> None:
        """For a sample that takes every class of a raster."""
        if isinstance(table := self.candidates.table, ClassTable):
            used = np.zeros(len(table), bool)
            used[self.sites.rows] = True
            table.check_no_codes(used, key)

    def region(self, key: str, keys: RegionKeys, *, needed: bool = True) -> dict[str, Mask]:
        """The rules of `box`, `where` and `within`."""
        rules = {}
        if keys.box:
            rules[f"{key}.box"] = self._in_box(key, keys.box)
        if keys.where:
            table = self.candidates.attributes(name := f"{key}.where")
            rules[name] = self.candidates.by_site(
                name, select(table, name, keys.where, some=needed)
            )
        return rules | self.within(f"{key}.within", keys.within)

    def clear_of_edge(
        self, key: str, keys: RegionKeys, region: dict[str, Mask], distance: float
    ) -> dict[str, Mask]:
        """The rule that keeps sites `distance` inside the edges of a region."""
        if not distance:
            return {}
        inside = all_of(region, len(self.sites))
        near = np.zeros(len(self.sites), bool)
        if keys.box:
            near |= _near_outsiders(self.sites, region[f"{key}.box"], distance)
        if self.candidates.ground:
            rows = matching(self.candidates.attributes(key), f"{key}.where", keys.where)
            near[inside] |= self.candidates.ground(rows).near_edge(
                self.sites.points[inside], distance
            )
        elif keys.where:
            near |= _near_outsiders(self.sites, region[f"{key}.where"], distance)
        if shapes := self._shapes(f"{key}.within", keys.within):
            near |= self._near_edge_of(shapes, region[f"{key}.within"], distance)
        return {f"{key}.edge_buffer": ~(near & inside)}

    def within(self, key: str, entries: list[BufferedKeys]) -> dict[str, Mask]:
        return {key: self._covered(self._shapes(key, entries))} if entries else {}

    def exclusions(self, key: str, entries: list[BufferedKeys]) -> dict[str, Mask]:
        rules = {}
        for name, entry in _numbered(key, entries):
            shape = self.shape(name, entry, "exclusion")
            rules[name] = ~shape.covers(self.sites, entry.buffer)
            if rules[name].all():
                from designopt.files.problem.overlays import check_reach

                check_reach(name, shape, self.sites)
                log.warning(f"{name} excludes no candidate; if it should, check its CRS")
        return rules

    def required(self, key: str, entries: list[Any]) -> tuple[int, ...]:
        """Candidates given by ID, or as [x, y]."""
        ids = self.sites.ids
        index = {} if ids is None or not entries else {name: i for i, name in enumerate(ids)}
        found = []
        for entry in entries:
            if isinstance(entry, list):
                found.append(int(self.sites.locate(np.array([entry]))[0]))
            elif ids is None and entry[:1] == "S" and entry[1:].isdecimal():
                found.append(int(entry[1:]) - 1)
            else:
                found.append(index.get(entry, -1))
            if not 0 <= found[-1] < len(self.sites):
                raise DesignoptError(
                    f"{key}: {entry!r} is not a candidate site; list IDs or places, such as "
                    f"[{self.sites.names(np.zeros(1, int))[0]!r}] or {self.sites.xy[:1].tolist()}"
                )
        return tuple(dict.fromkeys(found))

    def _in_box(self, key: str, box: list[float]) -> Mask:
        (west, south, east, north), (x, y) = box, self.sites.xy.T
        # In binary 3 * 0.1 is above 0.3, and a box is inclusive.
        slack = 4 * np.spacing(max(self.sites.xy.max(), -self.sites.xy.min()))
        across = (x >= west - slack) & (x <= east + slack)
        if self.sites.frame.geographic:
            across |= (x - west) % 360 <= east - west + 360 * (west > east)
        else:
            require(west <= east, f"{key}.box must be [xmin, ymin, xmax, ymax]")
        return across & (y >= south - slack) & (y <= north + slack)

    def _shapes(self, key: str, entries: list[BufferedKeys]) -> list["Buffered"]:
        return [(self.shape(name, entry), entry.buffer) for name, entry in _numbered(key, entries)]

    def _covered(self, shapes: list["Buffered"]) -> Mask:
        return np.any([shape.covers(self.sites, buffer) for shape, buffer in shapes], axis=0)

    def _near_edge_of(self, shapes: list["Buffered"], covered: Mask, distance: float) -> Mask:
        if any(buffer for _, buffer in shapes):  # a buffer has no outline of its own
            return _near_outsiders(self.sites, covered, distance)
        deep = np.zeros(len(self.sites), bool)
        for shape, _ in shapes:
            inside = shape.covers(self.sites) if len(shapes) > 1 else covered
            deep[inside] |= ~shape.near_edge(self.sites.points[inside], distance)
        return ~deep


def _near_outsiders(sites: Sites, region: Mask, distance: float) -> Mask:
    """Sites of a region within `distance` of its edge, taken as halfway to the next candidate."""
    near = np.zeros(len(sites), bool)
    if region.any() and not region.all():
        inner, outer = sites.points[region], sites.points[~region]
        gap, outsider = nearest_point(inner, outer, 2 * distance)
        found = gap < np.inf
        step = np.full(len(outer), np.inf)
        np.minimum.at(step, outsider[found], gap[found])
        gap[found] -= step[outsider[found]] / 2
        near[region] = gap <= distance * (1 + 1e-9)
    return near


def _numbered(key: str, entries: list[BufferedKeys]) -> list[tuple[str, BufferedKeys]]:
    several = len(entries) > 1
    return [(f"{key}[{n}]" if several else key, entry) for n, entry in enumerate(entries, 1)]
