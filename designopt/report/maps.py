"""The printed map of a design, with its legend and schedule."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.ticker import MaxNLocator

from designopt.assess.evaluation import Evaluation
from designopt.model.arrays import Floats
from designopt.model.design import SAMPLES
from designopt.report.backdrop import Backdrop
from designopt.report.style import (
    AREAS,
    COLOURS,
    FONT_SIZE,
    GREY,
    INK,
    REGIONS,
    RIMS,
    ROADS,
    TINTS,
    save_figure,
    tidy,
)
from designopt.report.text import amount, counted, per_hundred, sample_label
from designopt.report.visits import timetable, visited

_MARKERS = ("o", "^")
_WIDTH, _MARGIN = 8.0, 0.75  # inches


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

    timed = len(design) > 0 and len(np.union1d(problem.times.values, design.time)) > 1
    legend_top = 1.75 * timed + 0.2 * -(-len(handles) // 2) + 0.25
    map_bottom = legend_top + 0.5
    height = map_bottom + map_height + 0.8
    figure.set_size_inches(_WIDTH, height)

    def band(bottom: float, extent: float) -> tuple[float, float, float, float]:
        return _MARGIN / _WIDTH, bottom / height, inner / _WIDTH, extent / height

    axes.set_position(band(map_bottom, map_height))
    if timed:
        draw_schedule(figure.add_axes(band(0.55, 1.1)), evaluation)
    draw_legend(figure, handles, top=legend_top / height)
    c1, c2 = evaluation.ess
    figures = (
        f"AEER {per_hundred(evaluation.aeer, 3)} per 100   ·   "
        f"effective sample sizes {c1:,.1f} and {c2:,.1f}   ·   cost {amount(evaluation.cost)}"
    )
    title = f"Sampling design: {counted(len(design), 'observation')}"
    figure.text(0.5, 1 - 0.35 / height, title, ha="center", size=13, weight="bold", color=INK)
    figure.text(0.5, 1 - 0.6 / height, figures, ha="center", size=FONT_SIZE, color=INK)
    return figure


def draw_legend(figure: Figure, handles: list[Artist], top: float, columns: int = 2) -> None:
    legend = figure.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, top),
        ncols=columns,
        frameon=False,
        fontsize=FONT_SIZE,
        borderaxespad=0,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)  # class names are the user's own text


def draw_map(
    axes: Axes, evaluation: Evaluation, backdrop: Backdrop | None = None, width: float = 6.0
) -> list[Artist]:
    """Draw a design on Matplotlib axes about `width` inches wide. Returns the legend's handles."""
    backdrop = backdrop or Backdrop(evaluation.problem, evaluation.design)
    underlay = _draw_regions(axes, backdrop) + _draw_outlines(axes, backdrop)
    routes = _draw_routes(axes, evaluation, backdrop)
    sites = _draw_sites(axes, evaluation, backdrop, width)
    axes.set(xlim=(backdrop.low[0], backdrop.high[0]), ylim=(backdrop.low[1], backdrop.high[1]))
    axes.set_aspect(backdrop.scale[1] / backdrop.scale[0])
    axes.ticklabel_format(style="plain", useOffset=False)
    axes.locator_params(nbins=4)
    axes.tick_params(labelsize=FONT_SIZE - 2, colors=GREY)
    axes.spines[:].set_color(GREY)
    _draw_scale_bar(axes, backdrop, width)
    return sites + routes + underlay


def _draw_regions(axes: Axes, backdrop: Backdrop) -> list[Artist]:
    if (regions := backdrop.regions) is not None:
        tints = ListedColormap(["white", *TINTS])
        axes.imshow(
            tints(regions.cells, bytes=True),
            extent=regions.extent,
            origin="lower",
            interpolation="none" if regions.cells.size < 250_000 else "antialiased",
        )
    handles: list[Artist] = []
    for code, (label, tint) in enumerate(zip(REGIONS, TINTS, strict=True), start=1):
        if not (mine := backdrop.users == code).any():
            continue
        if regions is None:
            style: dict[str, Any] = {
                "ms": 5 if len(mine) < 500 else 3,
                "mfc": tint,
                "mec": GREY,
                "mew": 0.4,
            }
            handles += axes.plot(*backdrop.xy[mine].T, "sDh"[code - 1], label=label, **style)
        else:
            handles.append(Patch(facecolor=tint, edgecolor=GREY, linewidth=0.4, label=label))
    if regions is not None and backdrop.dotted:
        axes.plot(*backdrop.xy[backdrop.users > 0].T, ".", ms=2.5, mew=0, color="#999999")
    return handles


def _draw_outlines(axes: Axes, backdrop: Backdrop) -> list[Artist]:
    handles: list[Artist] = []
    for kind, (label, hatch, colour) in AREAS.items():
        style: dict[str, Any] = {
            "fill": False,
            "hatch": 3 * hatch,
            "edgecolor": colour,
            "linewidth": 0.7,
        }
        rings = [Outline(ring, closed=True) for area in backdrop.polygons(kind) for ring in area]
        if rings:
            axes.add_artist(PathPatch(Outline.make_compound_path(*rings), **style))
        if lines := backdrop.lines(kind):
            axes.add_collection(LineCollection(lines, colors=colour, linewidths=1.5))
            points = np.array([line[0] for line in lines if len(line) == 1]).reshape(-1, 2)
            axes.plot(*points.T, "x", color=colour)
        if rings or lines:
            handles.append(Patch(label=label, **style))
    if roads := backdrop.lines("roads"):
        axes.add_collection(LineCollection(roads, colors=ROADS, linewidths=0.5, zorder=1))
        handles.append(Line2D([], [], color=ROADS, linewidth=0.8, label="roads"))
    return handles


def _draw_routes(axes: Axes, evaluation: Evaluation, backdrop: Backdrop) -> list[Artist]:
    if (travel := evaluation.problem.travel) is None:
        return []
    lines = [backdrop.route(route.xy) for route in evaluation.routes]
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=1.2, alpha=0.8, zorder=2.5))
    depot = backdrop.place(travel.depot[None]).T
    return [
        Line2D([], [], color=INK, linewidth=1.2, label=counted(len(lines), "route")),
        *axes.plot(*depot, "*", ms=13, mfc="white", mec=INK, zorder=5, label="depot"),
    ]


def _draw_sites(
    axes: Axes, evaluation: Evaluation, backdrop: Backdrop, width: float
) -> list[Artist]:
    problem = evaluation.problem
    new = [visited(evaluation.design, index) for index in (0, 1)]
    old = [visited(problem.existing, index) for index in (0, 1)]
    # Markers together cover at most a seventh of the map, so that a crowd stays countable.
    count = sum(len(sites.xy) for sites in new + old)
    area = min((72 * width) ** 2 * backdrop.shape / (7 * count), 10 * width)
    most = max(sites.visits.max(initial=1) for sites in new)
    uneven = any(len(sites.visits) and np.ptp(sites.visits) for sites in new)
    edge = min(0.7, area / 40)
    handles: list[Artist] = []

    def scatter(index: int, xy: Floats, size: Floats | float, label: str, fill: bool) -> None:
        face, rim = (COLOURS[index], INK) if fill else ("white", RIMS[index])
        x, y = backdrop.place(xy).T
        axes.scatter(
            x,
            y,
            s=size * (1.0, 1.15)[index],
            marker=_MARKERS[index],
            facecolors=face,
            edgecolors=rim,
            linewidths=edge if fill else 1.6 * edge,
            zorder=3 + fill,
        )
        handles.append(
            Line2D([], [], ls="", marker=_MARKERS[index], ms=7, mfc=face, mec=rim, label=label)
        )

    for index, sites in enumerate(new):
        label = (
            f"{sample_label(problem, index, limit=24)}: {counted(len(sites.xy), 'site')}, "
            f"{sites.visits.sum():,} obs."
        )
        size = area * (0.5 + 0.9 * (sites.visits - 1) / (most - 1)) if uneven else area
        scatter(index, sites.xy, size, label, fill=True)
    for index, sites in enumerate(old):
        if len(sites.xy):
            label = f"{SAMPLES[index]} existing: {counted(len(sites.xy), 'site')}"
            scatter(index, sites.xy, 0.5 * area, label, fill=False)
    if uneven:
        handles.append(Line2D([], [], ls="", label=f"larger marks: more visits (up to {most:,})"))
    return handles


def _draw_scale_bar(axes: Axes, backdrop: Backdrop, width: float) -> None:
    """The bar hangs under the map, where it hides no site."""
    length, label = backdrop.scale_bar
    share = length / (backdrop.high - backdrop.low)[0]
    drop = -(0.32 if axes.axison else 0.1) / (width * backdrop.shape)
    bar = Line2D([0, share], [drop, drop], color=INK, lw=1.5, marker="|", clip_on=False)
    bar.set_transform(axes.transAxes)
    axes.add_artist(bar)
    axes.text(share, drop, f"  {label}", transform=axes.transAxes, size=FONT_SIZE - 1, va="center")


def draw_schedule(axes: Axes, evaluation: Evaluation) -> None:
    """Bars of each sample's observations at each time, over a tick for each allowed time."""
    times = evaluation.problem.times
    used, counts, half = timetable(evaluation.problem, evaluation.design)
    for index, (low, high) in enumerate([(0 * counts[0], counts[0]), (counts[0], counts.sum(0))]):
        corners = [(used - half, low), (used + half, low), (used + half, high), (used - half, high)]
        bars = np.array(corners).transpose(2, 0, 1)[counts[index] > 0]
        axes.add_collection(PolyCollection(list(bars), color=COLOURS[index], linewidths=0.3))
    allowed = times.values[evaluation.problem.open_times.any(axis=0)]
    if len(allowed) <= 400:
        axes.plot(allowed, 0 * allowed, "|", color=GREY, ms=4, mew=0.6, clip_on=False)
    axes.set_xlim(
        min(times.values[0], used[0]) - 2 * half, max(times.values[-1], used[-1]) + 2 * half
    )
    axes.set_ylim(0, 1.05 * counts.sum(0).max())
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    if times.kind == "number":
        axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))
    else:  # name the field days themselves, as many as there is room for
        room = np.ptp(axes.get_xlim()) / (8 if times.kind == "date" else 5)
        ticks = [used[0]]
        for time in used:
            ticks += [time] * bool(time >= ticks[-1] + room)
        labels = times.labels(np.array(ticks))
        axes.set_xticks(ticks, [label.replace("T", " ")[:16] for label in labels])
    axes.set_xlabel(f"Schedule: {len(used):,} of {len(allowed):,} allowed times", size=FONT_SIZE)
    axes.set_ylabel("observations", size=FONT_SIZE)
    tidy(axes)
