"""The report's maps, as SVG: marks and routes over one picture of the ground.

Places are percentages of a map's width and height. So a map fits any screen or sheet, and its
marks and numbers keep their size as it is zoomed.
"""

import base64
import io
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.transforms import Affine2D

from designopt.assess.evaluation import Evaluation
from designopt.files.exports.palette import colour
from designopt.model.arrays import Floats
from designopt.report.maps.backdrop import Backdrop
from designopt.report.maps.ground import draw_ground
from designopt.report.maps.symbols import MAX_NAMED_ROUTES, marker, rim, route_style, tint
from designopt.report.maps.visits import visited

Place = tuple[float, float]


class Look(NamedTuple):
    """How a class is drawn."""

    outline: str  # of its mark, 100 units wide and centred on the origin
    colour: str
    rim: str
    tint: str
    existing: list[Place]


class Stroke(NamedTuple):
    points: str
    colour: str
    dashes: str


class Swatch(NamedTuple):
    """A legend's entry for some of the ground. A line has no fill."""

    label: str
    edge: str
    fill: str | None = None
    hatched: bool = False


class Drawing:
    """All that the overview and the days' maps share."""

    def __init__(self, evaluation: Evaluation) -> None:
        problem = evaluation.problem
        self.backdrop = backdrop = Backdrop(problem, evaluation.design)
        figure = Figure(figsize=np.array([1, backdrop.shape]) * 7 / max(backdrop.shape, 1))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        self.swatches = [_swatch(handle) for handle in draw_ground(axes, backdrop)]
        self.ground = embedded(figure)
        self.looks = [
            Look(
                _outline(k),
                colour(k),
                rim(k),
                tint(k),
                self.places(visited(problem.existing, k).xy),
            )
            for k in range(len(problem.samples))
        ]
        self.depot = problem.travel and self.places(problem.travel.depot[None])[0]
        self.routes_named = len(evaluation.routes) <= MAX_NAMED_ROUTES
        self.routes = [self._line(route.line, day) for day, route in enumerate(evaluation.routes)]
        length, self.bar_label = backdrop.scale_bar
        self.bar_length = 100 * length / (backdrop.high - backdrop.low)[0]

    def places(self, xy: Floats) -> list[Place]:
        """From the left and from the top."""
        backdrop = self.backdrop
        x, y = (100 * (backdrop.place(xy) - backdrop.low) / (backdrop.high - backdrop.low)).T
        return list(zip(x.round(3).tolist(), (100 - y).round(3).tolist(), strict=True))

    def _line(self, xy: Floats, day: int) -> Stroke:
        style = route_style(day if self.routes_named else 0)
        dashes = " ".join(f"{2 * dash:g}" for dash in style.dashes) or "none"
        return Stroke(" ".join(f"{x},{y}" for x, y in self.places(xy)), style.colour, dashes)


def embedded(figure: Figure) -> str:
    """A picture as a URL that holds it."""
    content = io.BytesIO()
    figure.savefig(content, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()


def _outline(index: int) -> str:
    shape = marker(index)
    (ring,) = shape.get_path().to_polygons(shape.get_transform() + Affine2D().scale(100, -100))
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in np.asarray(ring))


def _swatch(handle: Artist) -> Swatch:
    label = str(handle.get_label())
    if isinstance(handle, Line2D):
        return Swatch(label, to_hex(handle.get_color()))
    assert isinstance(handle, Patch)
    fill = to_hex(handle.get_facecolor()) if handle.get_fill() else "white"
    return Swatch(label, to_hex(handle.get_edgecolor()), fill, bool(handle.get_hatch()))
