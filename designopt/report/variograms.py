"""Empirical variograms drawn against a fit: a panel for each class, in space and in time."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from designopt.files.pilot.fitting import PilotFit
from designopt.fit.checks.variogram import variogram
from designopt.model.design import sample_key
from designopt.report.style import FAINT, FONT_SIZE, GREY, INK, save_figure, tidy

_LEAST_VALUES = 5
_MOST_CLASSES, _MOST_COLUMNS = 12, 4
_MARKS = "#aecae8"
_WIDTH, _HEIGHT, _HEAD = 3.6, 2.9, 0.75  # in inches, of a panel and of the heading


def save_variograms(fit: PilotFit, path: str | Path) -> None:
    """Write the picture of the largest classes, in the format that the suffix names."""
    largest = np.argsort(-fit.survey.site_counts, kind="stable")
    drawn = [i for i in largest if fit.whitened.counts[i] >= _LEAST_VALUES] or [
        fit.whitened.counts.argmax()
    ]
    drawn, lags = sorted(drawn[:_MOST_CLASSES]), list(fit.whitened.scales)
    columns = max(min(len(drawn), _MOST_COLUMNS), 2)
    rows = math.ceil(len(drawn) / columns) * len(lags)
    width, height = columns * _WIDTH, _HEAD + rows * _HEIGHT
    figure = Figure(figsize=(width, height))
    # A fixed layout, as solving for one takes longer than the fit.
    edges = {"left": 0.75 / width, "right": 1 - 0.2 / width, "bottom": 0.55 / height}
    grid = figure.add_gridspec(
        rows, columns, top=1 - _HEAD / height, wspace=0.22, hspace=0.42, **edges
    )
    for place, index in enumerate(drawn):
        row, column = divmod(place, columns)
        for below, axis in enumerate(lags):
            axes = figure.add_subplot(grid[row * len(lags) + below, column])
            _draw(axes, fit, index, axis)
            title = f"{sample_key(index)}: {fit.survey.names[index][:36]}"
            axes.set_title(title, size=FONT_SIZE + 1, loc="left", y=1, parse_math=False)
            if not column:
                several = fit.pilot.feature_count > 1
                axes.set_ylabel("semivariance" + ", whitened" * several, size=FONT_SIZE)
    figure.axes[0].legend(fontsize=FONT_SIZE - 1, frameon=False, loc="lower right")
    title = f"{fit.survey.value[:50]}, by {fit.method.upper()}; larger marks hold more pairs"
    figure.suptitle(title, y=1 - 0.12 / height, size=FONT_SIZE + 2, parse_math=False)
    save_figure(figure, path)


def _draw(axes: Axes, fit: PilotFit, index: int, axis: str) -> None:
    part, model = fit.whitened.classes[index], fit.correlations[index]
    variance = fit.class_sigmas[index] ** 2
    views: list[tuple[float | None, str, str, str]] = [(None, "", "-", _MARKS)]
    if axis == "space" and model.space.ratio < 1:
        views = [
            (model.space.angle, " along the long axis", "-", _MARKS),
            (model.space.angle + 90, " across it", "--", "white"),
        ]
    spacing, extent = fit.whitened.scales[axis]
    unit, scale = "", 1.0
    if axis == "time" and fit.survey.time_kind != "number":
        unit = " (days)"
    elif axis == "space" and part.frame.crs:
        unit, scale = (" (km)", 1000) if extent > 1e4 else (" (m)", 1)
    for direction, name, dashes, fill in views:
        found = variogram(part, model, axis, direction)
        lags, sizes = (
            found.lags / scale,
            12 + 60 * np.sqrt(found.pairs / found.pairs.max(initial=1)),
        )
        axes.scatter(
            lags, found.observed, sizes, fill, edgecolors=INK, lw=0.6, label=f"pilot{name}"
        )
        expected = variance * found.expected
        axes.plot(lags, expected, dashes, color=INK, lw=1.2, marker=".", ms=3, label=f"fit{name}")
    axes.axhline(variance, color=GREY, lw=0.8, ls=":", label="fitted variance")
    if axis == "time" and extent > 100 * spacing:
        axes.set_xscale("symlog", linthresh=spacing)
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.locator_params(axis="y", nbins=5)
    axes.set(xlim=(0, None), ylim=(0, 1.1 * axes.get_ylim()[1]))
    axes.set_xlabel(("distance" if axis == "space" else "time lag") + unit, size=FONT_SIZE)
    axes.grid(color=FAINT, lw=0.5)
    tidy(axes)
