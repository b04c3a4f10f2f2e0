"""How each class and each day's route look, on the printed map and on the page alike."""

from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.markers import MarkerStyle

from designopt.files.exports.palette import colour
from designopt.report.style import INK

# Each with the scale that makes it look as large as the circle.
_SHAPES = (
    *(("o", 1.0), ("^", 1.12), ("s", 0.88), ("v", 1.12), ("P", 1.15), ("D", 0.84)),
    *(("X", 1.15), ("<", 1.12), ([(-1, -1), (1, -1), (-1, 1), (1, 1), (-1, -1)], 1.0)),
    *((">", 1.12), ([(-1, -1), (-1, 1), (1, -1), (1, 1), (-1, -1)], 1.0), ("d", 1.0)),
)
_ROUTE_COLOURS = (INK, "#c0392b", "#1f7a4d", "#7b3294", "#00778b", "#9a5b00")
_DASHES = ((), (5, 2), (1, 1.6), (6, 1.6, 1, 1.6))
MAX_NAMED_ROUTES = 12  # past this the pairs of colour and dashes repeat


class RouteStyle(NamedTuple):
    colour: str
    dashes: tuple[float, ...]  # in line widths


def marker(index: int) -> MarkerStyle:
    shape, scale = _SHAPES[index % len(_SHAPES)]
    return MarkerStyle(shape).scaled(scale)


def blend(one: str, other: str, share: float) -> str:
    """A colour `share` of the way from one to the other."""
    red, green, blue = (1 - share) * np.array(to_rgb(one)) + share * np.array(to_rgb(other))
    return to_hex((red, green, blue))


def tint(index: int) -> str:
    """A class's ground."""
    return blend(colour(index), "white", 0.72)


def rim(index: int) -> str:
    """The edge of a class's hollow marks, dark enough to show on its ground."""
    return blend(colour(index), "black", 0.3)


def route_style(day: int) -> RouteStyle:
    return RouteStyle(_ROUTE_COLOURS[day % len(_ROUTE_COLOURS)], _DASHES[day % len(_DASHES)])
