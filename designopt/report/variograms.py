"""Empirical variograms drawn against a fit: a column a class, a row for space and for time."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from designopt.files.pilot.reading import PilotFit
from designopt.fit.variogram import variogram
from designopt.model.design import SAMPLES
from designopt.report.style import COLOURS, FAINT, FONT_SIZE, GREY, INK, save_figure, tidy


def save_variograms(fit: PilotFit, path: str | Path) -> None:
    """Write the picture, in the format that the suffix names."""
    lags = list(fit.pilot.scales)
    figure = Figure(figsize=(9, 0.6 + 3.1 * len(lags)), layout="constrained")
    panels = figure.subplots(len(lags), 2, sharey="row", squeeze=False)
    for row, axis in zip(panels, lags, strict=True):
        for index, axes in enumerate(row):
            _draw(axes, fit, index, axis)
        row[0].set_ylim(bottom=0)
        row[0].set_ylabel("semivariance", size=FONT_SIZE)
    for index, axes in enumerate(panels[0]):
        title = f"{SAMPLES[index]}: {fit.survey.class_name(index)[:50]}"
        axes.set_title(title, size=FONT_SIZE + 1, loc="left", parse_math=False)
    panels[0, 0].legend(fontsize=FONT_SIZE - 1, frameon=False)
    title = f"{fit.survey.value[:50]}: {fit.model}, by {fit.method.upper()}"
    figure.suptitle(title, size=FONT_SIZE + 2, parse_math=False)
    save_figure(figure, path)


def _draw(axes: Axes, fit: PilotFit, index: int, axis: str) -> None:
    part, model = fit.pilot.classes[index], fit.correlations[index]
    variance = fit.class_sigmas[index] ** 2
    views: list[tuple[float | None, str, str, str]] = [(None, "", "-", COLOURS[index])]
    if axis == "space" and model.space.ratio < 1:
        views = [
            (model.space.angle, " along the long axis", "-", COLOURS[index]),
            (model.space.angle + 90, " across it", "--", "white"),
        ]
    unit, scale = "", 1.0
    if axis == "time" and fit.survey.time_kind != "number":
        unit = " (days)"
    elif axis == "space" and part.frame.crs:
        unit, scale = (" (km)", 1000) if fit.pilot.scales[axis][1] > 1e4 else (" (m)", 1)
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
    axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
    words = "distance" if axis == "space" else "time lag"
    axes.set_xlabel(f"{words}{unit}; larger marks hold more pairs", size=FONT_SIZE)
    axes.grid(color=FAINT, lw=0.5)
    tidy(axes)
