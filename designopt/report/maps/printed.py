"""The printed map of a design, with its legend and schedule."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from designopt.assess.evaluation import Evaluation
from designopt.files.exports.palette import colour
from designopt.model.arrays import Floats
from designopt.model.correlation import distances
from designopt.report.maps.backdrop import Backdrop
from designopt.report.maps.ground import draw_ground
from designopt.report.maps.schedule import draw_schedule
from designopt.report.maps.symbols import MAX_NAMED_ROUTES, marker, rim, route_style, tint
from designopt.report.maps.visits import visited
from designopt.report.style import FONT_SIZE, GREY, INK, save_figure
from designopt.report.text import (
    accuracy,
    counted,
    money,
    sample_label,
    travelled,
    worth,
)
from designopt.report.words import expected_accuracy

_WIDTH, _MARGIN, _LINE = 8.0, 0.75, 0.19  # inches
_LETTERS = 118  # of a legend, across the sheet
_SMALLEST_SHAPE = 30  # square points; smaller marks are told apart by colour alone


def save_map(evaluation: Evaluation, path: str | Path) -> None:
    """Write a design's map as PNG, SVG or PDF."""
    save_figure(map_figure(evaluation), path)


def map_figure(evaluation: Evaluation) -> Figure:
    """The map above its legend and schedule. Placing them by hand halves the time to draw."""
    problem, design = evaluation.problem, evaluation.design
    backdrop = Backdrop(problem, design)
    inner = _WIDTH - 2 * _MARGIN
    map_height = min(inner * backdrop.shape, 6.8)
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    handles = draw_map(axes, evaluation, backdrop, width=map_height / backdrop.shape)

    longest = max(len(str(handle.get_label())) for handle in handles)
    columns = 2 if len(handles) > 3 and 2 * longest <= _LETTERS else 1
    timed = len(design) > 0 and len(np.union1d(problem.times.values, design.time)) > 1
    aim = textwrap.wrap(evaluation.purpose, 115)
    legend_top = 1.75 * timed + _LINE * -(-len(handles) // columns) + 0.25
    map_bottom = legend_top + 0.5
    height = map_bottom + map_height + 0.8 + _LINE * len(aim)
    figure.set_size_inches(_WIDTH, height)

    def band(bottom: float, extent: float) -> tuple[float, float, float, float]:
        return _MARGIN / _WIDTH, bottom / height, inner / _WIDTH, extent / height

    def write(drop: float, text: str, **font: Any) -> None:
        figure.text(0.5, 1 - drop / height, text, ha="center", color=INK, parse_math=False, **font)

    axes.set_position(band(map_bottom, map_height))
    if timed:
        draw_schedule(figure.add_axes(band(0.55, 1.1)), evaluation, inner)
    draw_legend(figure, handles, legend_top / height, columns)
    write(0.35, f"Sampling design: {counted(len(design), 'observation')}", size=13, weight="bold")
    figures = (
        f"Expected accuracy {expected_accuracy(evaluation)}, of a possible "
        f"{accuracy(evaluation.bayes_error)}   ·   cost {money(evaluation.cost, problem)}"
    )
    for row, line in enumerate([*aim, figures]):
        write(0.6 + row * _LINE, line, size=FONT_SIZE)
    return figure


def draw_legend(figure: Figure, handles: list[Artist], top: float, columns: int = 2) -> None:
    legend = figure.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, top),
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE - 1,
        labelspacing=0.7,
        handlelength=2.6,
        columnspacing=1.2,
        borderaxespad=0,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # class names are the user's own text


def draw_map(
    axes: Axes, evaluation: Evaluation, backdrop: Backdrop | None = None, width: float = 6.0
) -> list[Artist]:
    """Draw a design on Matplotlib axes about `width` inches wide.

    Returns the legend's handles, the first of them one for each class.
    """
    backdrop = backdrop or Backdrop(evaluation.problem, evaluation.design)
    ground = draw_ground(axes, backdrop)
    routes = _draw_routes(axes, evaluation, backdrop)
    sites = _draw_sites(axes, evaluation, backdrop, width)
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=FONT_SIZE - 2, colors=GREY)
    axes.spines[:].set_color(GREY)
    _draw_scale_bar(axes, backdrop, width)
    return sites + ground + routes


def _tag(axes: Axes, place: Floats, text: str, ink: str = INK) -> None:
    box = {"boxstyle": "round,pad=0.18", "fc": "white", "ec": ink, "lw": 0.6}
    font: dict[str, Any] = {"size": FONT_SIZE - 2, "weight": "bold", "color": ink}
    axes.annotate(text, tuple(place), ha="center", va="center", bbox=box, zorder=4.5, **font)


def _draw_routes(axes: Axes, evaluation: Evaluation, backdrop: Backdrop) -> list[Artist]:
    problem, routes = evaluation.problem, evaluation.routes
    if problem.travel is None:
        return []
    depot = backdrop.place(problem.travel.depot[None]).T
    handles: list[Artist] = [*axes.plot(*depot, "*", ms=13, mfc="w", mec=INK, zorder=5)]
    handles[0].set_label("depot")
    lines = [backdrop.place(route.line) for route in routes]
    if len(routes) > MAX_NAMED_ROUTES:
        axes.add_collection(LineCollection(lines, colors=INK, lw=0.6, alpha=0.6, zorder=2.5))
        return [*handles, Line2D([], [], color=INK, lw=0.8, label=counted(len(routes), "route"))]
    dates = problem.times.labels(np.array([route.time for route in routes]))
    for day, (route, line, date) in enumerate(zip(routes, lines, dates, strict=True)):
        style = route_style(day)
        when = f"time {date}" if problem.times.kind == "number" else date
        label = f"route {day + 1}: {when}, {travelled(problem, route.length)}"
        look: dict[str, Any] = {"color": style.colour, "ls": (0, style.dashes), "lw": 1.3}
        handles += axes.plot(*line.T, zorder=2.5, label=label, **look)
        if len(routes) > 1:
            others = [backdrop.place(each.xy) for each in routes] + lines[:day] + lines[day + 1 :]
            _tag(axes, _clearest(line, np.concatenate(others)), str(day + 1), style.colour)
    return handles


def _clearest(line: Floats, others: Floats) -> Floats:
    """The middle of that step of a line which is farthest from some other places."""
    middles = ((line[1:] + line[:-1]) / 2)[:: len(line) // 200 + 1]
    return middles[distances(middles, others[:: len(others) // 5000 + 1]).min(axis=1).argmax()]


def _draw_sites(
    axes: Axes, evaluation: Evaluation, backdrop: Backdrop, width: float
) -> list[Artist]:
    problem, indices = evaluation.problem, range(len(evaluation.problem.samples))
    new = [visited(evaluation.design, index) for index in indices]
    old = [visited(problem.existing, index) for index in indices]
    count = sum(len(sites.xy) for sites in new + old)
    area = min((72 * width * backdrop.mark_width(count)) ** 2, 10 * width)
    most = max(sites.visits.max(initial=1) for sites in new)
    uneven = any(len(sites.visits) and np.ptp(sites.visits) for sites in new)
    edge = min(0.7, area / 60)
    for index in indices:
        shape = marker(index)
        x, y = backdrop.place(old[index].xy).T
        axes.scatter(x, y, area / 2, "w", marker=shape, ec=rim(index), lw=1.6 * edge, zorder=3)
        x, y = backdrop.place(new[index].xy).T
        size = area * (0.5 + 0.9 * (new[index].visits - 1) / (most - 1)) if uneven else area
        axes.scatter(x, y, size, colour(index), marker=shape, ec=INK, lw=edge, zorder=4)
        crowded = area < _SMALLEST_SHAPE and len(indices) > 2 and width > 3
        if crowded and backdrop.regions and (heart := backdrop.regions.heart(index)) is not None:
            _tag(axes, heart, problem.keys[index])

    handles: list[Artist] = [_class_handle(evaluation, index) for index in indices]
    if existing := sum(len(sites.xy) for sites in old):
        label = f"hollow marks: {counted(existing, 'existing site')}"
        handles.append(Line2D([], [], ls="", marker="o", mfc="w", mec=GREY, label=label))
    if uneven:
        handles.append(Line2D([], [], ls="", label=f"larger marks: more visits (up to {most:,})"))
    return handles


def _class_handle(evaluation: Evaluation, index: int) -> Line2D:
    """A class's mark on a strip of its ground."""
    problem = evaluation.problem
    many = len(problem.samples) > 4  # they need two columns
    count = f"{evaluation.n[index]:,} obs." if many else counted(evaluation.n[index], "observation")
    name = sample_label(problem, index, limit=20 if many else 40)
    label = f"{name}: {count}, {worth(evaluation.ess[index], problem)}"
    mark: dict[str, Any] = {"marker": marker(index), "ms": 7, "mfc": colour(index), "mec": INK}
    return Line2D(
        [], [], lw=11, color=tint(index), solid_capstyle="butt", label=label, mew=0.6, **mark
    )


def _draw_scale_bar(axes: Axes, backdrop: Backdrop, width: float) -> None:
    """The bar hangs under the map, where it hides no site."""
    length, label = backdrop.scale_bar
    share = length / (backdrop.high - backdrop.low)[0]
    drop = -(0.32 if axes.axison else 0.1) / (width * backdrop.shape)
    bar = Line2D([0, share], [drop, drop], color=INK, lw=1.5, marker="|", clip_on=False)
    bar.set_transform(axes.transAxes)
    axes.add_artist(bar)
    axes.text(share, drop, f"  {label}", transform=axes.transAxes, size=FONT_SIZE - 1, va="center")
