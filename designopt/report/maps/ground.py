"""Drawing what lies under a design: the classes' regions, outlined areas and roads."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from designopt.model.arrays import Floats
from designopt.report.maps.backdrop import Backdrop
from designopt.report.maps.regions import BARRED, SHARED, RegionImage
from designopt.report.maps.symbols import blend, tint
from designopt.report.style import GREY

_ROADS, _SHARED = "#999999", "#e2e4e6"
# The label, hatching and colour of each kind of outlined area.
_AREAS = {"exclusion": ("excluded", "/", GREY), "target": ("target zone", "x", "#7b3294")}
_MAX_GRID_DOTS = 1_500  # up to here a grid's candidates are worth telling apart
_MAX_BORDERS = 30_000  # straight stretches
_MAX_BORDER_LENGTH = 80  # in sides of the map; more would be a grey haze


def draw_ground(axes: Axes, backdrop: Backdrop) -> list[Artist]:
    """Draw the ground, true to scale. Returns the legend's handles for all but the classes."""
    handles = _draw_regions(axes, backdrop) + _draw_outlines(axes, backdrop)
    axes.set(xlim=(backdrop.low[0], backdrop.high[0]), ylim=(backdrop.low[1], backdrop.high[1]))
    axes.set_aspect(backdrop.scale[1] / backdrop.scale[0])
    return handles


def _shade(code: int) -> str:
    if code >= BARRED:
        return blend(_shade(code - BARRED), "white", 0.6)
    return _SHARED if code == SHARED else tint(code - 1) if code else "white"


@cache
def _shades() -> Floats:
    """RGBA, by code."""
    return to_rgba_array([_shade(code) for code in range(256)])


def _draw_regions(axes: Axes, backdrop: Backdrop) -> list[Artist]:
    regions, ground = backdrop.regions, backdrop.codes > 0
    if regions is None:
        shown = backdrop.codes[ground]
        size = 25 if len(shown) < 500 else 9
        x, y = backdrop.xy[ground].T
        axes.scatter(x, y, size, _shades()[shown], marker="s", ec=GREY, lw=0.4)
    else:
        shown = regions.cells
        _draw_picture(axes, regions)
        if np.count_nonzero(ground) <= _MAX_GRID_DOTS:
            axes.plot(*backdrop.xy[ground].T, ".", ms=2.5, mew=0, color=_ROADS)
    entries = []
    if (shown % BARRED == SHARED).any():
        entries.append((SHARED, "ground that classes share"))
    if len(barred := shown[shown >= BARRED]):
        entries.append((int(barred.min()), "paler: to be mapped, but not visited"))
    return [Patch(fc=_shade(code), ec=GREY, lw=0.4, label=label) for code, label in entries]


def _draw_picture(axes: Axes, regions: RegionImage) -> None:
    shades = (255 * _shades()).round().astype(np.uint8)
    axes.imshow(shades[regions.cells], extent=regions.extent, origin="lower", interpolation="none")
    # Many tints are one grey in a photocopy.
    borders, side = regions.borders(), np.ptp(np.reshape(regions.extent, (2, 2)), axis=1).max()
    if len(borders) <= _MAX_BORDERS and np.ptp(borders, axis=1).sum() <= _MAX_BORDER_LENGTH * side:
        codes = np.tile([Path.MOVETO, Path.LINETO], len(borders))
        lines = Path(borders.reshape(-1, 2), codes)
        axes.add_artist(PathPatch(lines, fill=False, ec="#8a8a8a", lw=0.4, capstyle="projecting"))


def _draw_outlines(axes: Axes, backdrop: Backdrop) -> list[Artist]:
    handles: list[Artist] = []
    for kind, (label, hatch, colour) in _AREAS.items():
        style: dict[str, Any] = {"fill": False, "hatch": 3 * hatch, "ec": colour, "lw": 0.7}
        if kind == "target" and backdrop.problem.here:  # the sites lie inside it
            style |= {"hatch": None, "lw": 1.4}
        rings = [Path(ring, closed=True) for area in backdrop.polygons(kind) for ring in area]
        if rings:
            axes.add_artist(PathPatch(Path.make_compound_path(*rings), **style))
        if lines := backdrop.lines(kind):
            axes.add_collection(LineCollection(lines, colors=colour, linewidths=1.5))
            points = np.array([line[0] for line in lines if len(line) == 1]).reshape(-1, 2)
            axes.plot(*points.T, "x", color=colour)
        if rings or lines:
            handles.append(Patch(label=label, **style))
    if roads := backdrop.lines("roads"):
        axes.add_collection(LineCollection(roads, colors=_ROADS, linewidths=0.5, zorder=1))
        handles.append(Line2D([], [], color=_ROADS, linewidth=0.8, label="roads"))
    return handles
