"""Charts of a comparison and of a budget frontier."""

from collections.abc import Callable
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from designopt.assess.evaluation import Evaluation
from designopt.comparison.budgets import Frontier
from designopt.comparison.entries import Comparison, Entry
from designopt.report.findings import needed
from designopt.report.maps import Backdrop, draw_legend, draw_map
from designopt.report.style import COLOURS, FAINT, FONT_SIZE, GREY, INK, save_figure, tidy
from designopt.report.text import accuracy, amount, money, sample_label, shortened

_KINDS = {"optimised": COLOURS[0], "yours": COLOURS[1], "conventional": GREY, "existing": INK}
_HEADING: dict[str, Any] = {"loc": "left", "size": FONT_SIZE + 1, "weight": "bold", "color": INK}
_MOST_MAPS = 16

Mark = tuple[str, float, Evaluation, str, str]  # a label, a budget, its design, a marker, a colour


def save_chart(findings: Comparison | Frontier, path: str | Path) -> None:
    """Write the chart of a comparison or of a frontier as PNG, SVG or PDF."""
    save_figure(chart(findings), path)


def chart(findings: Comparison | Frontier, narrow: bool = False) -> Figure:
    """Two panels, side by side or, where it is to be `narrow`, one above the other."""
    height = 1.6 + 0.3 * len(findings.entries) if isinstance(findings, Comparison) else 4.1
    size = (4.2, 1.7 * height) if narrow else (9.4, height)
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.1))
    first, second = figure.subplots(*((2, 1) if narrow else (1, 2)))
    if isinstance(findings, Comparison):
        handles = _accuracies(first, findings)
        _budgets(second, findings, narrow)
        for axes in first, second:
            _name_rows(axes, findings.entries, 20 if narrow else 32)
        second.tick_params(labelleft=narrow)
    else:
        handles = _frontier(first, second, findings)
    figure.legend(
        handles=handles,
        loc="outside lower center",
        ncols=2 if narrow else 5,
        frameon=False,
        fontsize=FONT_SIZE - 1,
    )
    return figure


def _per_cent(share: float, _: float) -> str:
    return f"{100 * share:.8g}%"


def _name_rows(axes: Axes, entries: list[Entry], limit: int) -> None:
    names = [shortened(e.name, 32) + " (breaks rules)" * bool(e.evaluation.broken) for e in entries]
    axes.set_yticks(range(len(entries)), [fill(name, limit) for name in names], parse_math=False)
    axes.set_ylim(len(entries) - 0.5, -0.5)
    tidy(axes)
    axes.tick_params(axis="y", length=0)


def _accuracies(axes: Axes, comparison: Comparison) -> list[Artist]:
    reference = comparison.reference_error

    def errors(entry: Entry) -> list[float]:
        """The figure and the ends of its spread: measured ones, where the ground is known."""
        if reference is None:
            return [entry.evaluation.expected_error, *entry.spread("expected_error")]
        return [entry.measured.error, *entry.measured.spread] if entry.measured else [np.nan] * 3

    keys: dict[str, Artist] = {}
    for row, entry in enumerate(comparison.entries):
        colour, (value, *ends) = _KINDS[entry.kind], 1 - np.array(errors(entry.as_used))
        axes.plot(ends, [row, row], color=colour, lw=2, alpha=0.5)
        if entry.kind == "conventional":
            (keys["plain means"],) = axes.plot(value, row, "o", color=colour)
            hollow = axes.plot(1 - errors(entry)[0], row, "o", mfc="none", mec=INK, ms=7)
            (keys["with our estimator"],) = hollow
        else:
            axes.plot(value, row, "D" if entry.kind == "yours" else "o", color=colour)
    if reference is not None:
        keys["trained on every case"] = axes.axvline(1 - reference, ls=":", color=INK, lw=1)
    for label, line in keys.items():
        line.set_label(label)
    axes.grid(axis="x", color=FAINT, lw=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(_per_cent)
    axes.set_title(f"{'Forecast' if reference is None else 'Measured'} accuracy", **_HEADING)
    axes.set_xlabel("lines span 8 draws in 10", size=FONT_SIZE - 1, color=GREY)
    return list(keys.values())


def _budgets(axes: Axes, comparison: Comparison, narrow: bool) -> None:
    known = comparison.reference_error is not None
    bars = [(_needed_bar if known else _equal_bar)(entry.as_used) for entry in comparison.entries]
    costs = [entry.evaluation.cost for entry in comparison.entries]
    widest = max(*costs, *(length for length, _ in bars)) or 1
    for row, (entry, (length, label)) in enumerate(zip(comparison.entries, bars, strict=True)):
        axes.barh(row, costs[row], 0.7, color="#e4e4e4")
        axes.barh(row, length, 0.4, color=_KINDS[entry.kind])
        axes.text(1.03 * widest, row, label, va="center", size=FONT_SIZE - 1, color=INK)
    axes.set_xlim(0, widest * (1.9 if narrow else 1.45))
    axes.set_xticks([tick for tick in MaxNLocator(3).tick_values(0, widest) if tick <= widest])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    axes.set_title(
        "Budget needed to do as well" if known else "Optimising matches it for", **_HEADING
    )
    axes.set_xlabel("pale bars: the design's own cost", size=FONT_SIZE - 1, color=GREY)


def _equal_bar(entry: Entry) -> tuple[float, str]:
    if entry.equal_budget is None:
        return 0, "none found"
    less = f" ({entry.saving:.0%} less)" if (entry.saving or 0) >= 0.005 else ""
    return entry.equal_budget, amount(entry.equal_budget) + less


def _needed_bar(entry: Entry) -> tuple[float, str]:
    if entry.kind == "optimised":
        return entry.evaluation.cost, amount(entry.evaluation.cost)
    found = entry.measured
    return (found and (found.needed_budget or found.needs_more_than)) or 0, needed(entry)


def _frontier(right: Axes, aeer: Axes, frontier: Frontier) -> list[Artist]:
    own, now = frontier.current
    marks: list[Mark] = [("this budget", own, now, "D", COLOURS[1])]
    if less := frontier.less:
        marks.append(("nearly as good", less.cost, less, "s", "white"))
    if frontier.target and (met := frontier.target.evaluation):
        marks.append(("target met", met.cost, met, "*", "#7b3294"))
    _curve(right, frontier, lambda best: 1 - best.expected_error, marks)
    right.axhline(1 - now.bayes_error, ls=":", color=INK, lw=1, label="with endless data")
    right.yaxis.set_major_formatter(_per_cent)
    right.set_title("Forecast accuracy", **_HEADING)
    _curve(aeer, frontier, lambda best: 100 * best.aeer, marks)
    floor = aeer.axhline(100 * frontier.aeer_floor, ls="--", color=INK, lw=1, label="floor of AEER")
    aeer.set_ylim(0, 1.03 * aeer.get_ylim()[1])
    aeer.set_title("AEER, in errors per 100", **_HEADING)
    return [*right.get_legend_handles_labels()[0], floor]


def _curve(
    axes: Axes, frontier: Frontier, height: Callable[[Evaluation], float], marks: list[Mark]
) -> None:
    budgets = [point.budget for point in frontier.points]
    values = [height(point.evaluation) for point in frontier.points]
    axes.plot(budgets, values, "o-", color=COLOURS[0], ms=4)
    for label, budget, evaluation, marker, colour in marks:
        value, size = height(evaluation), 11 if marker == "*" else 7
        label = f"{label} ({money(budget, evaluation.problem)})".replace("$", r"\$")
        axes.plot(budget, value, marker, label=label, mfc=colour, mec=INK, ms=size)
    if budgets[0] > 0:
        axes.set_xscale("log")
        ticks = budgets[:: -1 - (len(budgets) - 1) // 6]
        axes.set_xticks(ticks, [amount(tick) for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("budget", size=FONT_SIZE)
    axes.grid(color=FAINT, lw=0.6)
    tidy(axes)


def save_comparison_maps(comparison: Comparison, path: str | Path) -> None:
    """Write the maps of the best optimised design and of all the others, side by side."""
    best = comparison.optimised
    others = [entry for entry in comparison.entries if entry.kind in ("yours", "conventional")]
    entries = [best, *others][:_MOST_MAPS]
    problem = best.evaluation.problem
    backdrop = Backdrop(problem, *(entry.evaluation.design for entry in entries))
    columns = 3 if len(entries) == 9 or backdrop.shape < 0.6 else 4
    rows = -(-len(entries) // columns)
    cell = 11 / columns
    width = min(cell - 0.2, 3.6 / backdrop.shape)
    row_height = width * backdrop.shape + 0.8
    count = len(problem.samples)
    legend = 0.5 + 0.25 * (1 + count // 5)
    height = rows * row_height + legend
    figure = Figure(figsize=(11, height))
    for at, entry in enumerate(entries):
        left = (at % columns + 0.5) * cell - width / 2
        bottom = height - (at // columns + 1) * row_height + 0.25
        axes = figure.add_axes(
            (left / 11, bottom / height, width / 11, width * backdrop.shape / height)
        )
        axes.set_axis_off()
        handles = draw_map(axes, entry.evaluation, backdrop, width)
        used = entry.as_used
        error = used.measured.error if used.measured else used.evaluation.expected_error
        how = "measured" if used.measured else "forecast"
        title = f"{shortened(entry.name, 32)}\n{accuracy(error, 2)} accurate ({how})"
        axes.set_title(title, size=FONT_SIZE, color=INK, parse_math=False, pad=3)
    for index in range(count):  # the counts differ from map to map
        handles[index].set_label(sample_label(problem, index, limit=24))
    shared = [each for each in handles if isinstance(each, Patch) or each in handles[:count]]
    draw_legend(figure, shared, top=(legend - 0.1) / height, columns=5)
    save_figure(figure, path)
