"""Charts of a comparison and of a budget frontier."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullLocator

from designopt.assess.evaluation import Evaluation
from designopt.comparison.budgets import ENOUGH, Frontier
from designopt.comparison.comparing import Comparison
from designopt.model.design import SAMPLES
from designopt.report.backdrop import Backdrop
from designopt.report.maps import draw_legend, draw_map
from designopt.report.style import COLOURS, FAINT, FONT_SIZE, GREY, INK, save_figure, tidy
from designopt.report.text import amount, per_hundred, sample_label, shortened

_KINDS = {"optimised": COLOURS[0], "yours": COLOURS[1], "conventional": "#909090"}
_HEADING = {"loc": "left", "size": FONT_SIZE + 1, "weight": "bold", "color": INK}
_MOST_MAPS = 16


def save_chart(findings: Comparison | Frontier, path: str | Path) -> None:
    """Write the chart of a comparison or of a frontier as PNG, SVG or PDF."""
    save_figure(chart(findings), path)


def chart(findings: Comparison | Frontier) -> Figure:
    return _comparison(findings) if isinstance(findings, Comparison) else _frontier(findings)


def _padded(height: float) -> Figure:
    return Figure(figsize=(9.4, height), layout=ConstrainedLayoutEngine(w_pad=0.15, h_pad=0.1))


def _comparison(comparison: Comparison) -> Figure:
    entries = comparison.entries
    figure = _padded(1.3 + 0.3 * len(entries))
    errors, budgets = figure.subplots(1, 2, sharey=True)
    exact = comparison.measure == "exact"
    name = "expected_error" if exact else "aeer"
    widest = max(max(each.evaluation.cost, each.equal_budget or 0) for each in entries) or 1
    for row, entry in enumerate(entries):
        colour, value = _KINDS[entry.kind], 100 * getattr(entry.evaluation, name)
        errors.plot([100 * end for end in entry.spread(name)], [row, row], color=colour, lw=2)
        errors.plot(
            value, row, "D" if entry.kind == "yours" else "o", color=colour, mec=INK, mew=0.5
        )
        budgets.barh(row, entry.evaluation.cost, 0.62, color="#eeeeee")
        label = "none found"
        if entry.equal_budget is not None:
            budgets.barh(row, entry.equal_budget, 0.62, color=colour)
            label = amount(entry.equal_budget)
            label += f" (saves {entry.saving:.0%})" if (entry.saving or 0) >= 0.005 else ""
        budgets.text(1.02 * widest, row, label, va="center", size=FONT_SIZE - 1, color=INK)
    names = [shortened(e.name, 32) + " (breaks rules)" * bool(e.evaluation.broken) for e in entries]
    errors.set_yticks(range(len(entries)), names, parse_math=False)
    errors.set_ylim(len(entries) - 0.5, -0.5)
    errors.grid(axis="x", color=FAINT, lw=0.6)
    errors.set_title("Expected errors per 100" if exact else "AEER, in errors per 100", **_HEADING)
    errors.set_xlabel("lower is better; lines span 8 draws in 10", size=FONT_SIZE - 1, color=GREY)
    budgets.set_xlim(0, 1.4 * widest)
    budgets.set_xticks([tick for tick in budgets.get_xticks() if tick <= widest])
    budgets.xaxis.set_major_formatter(FuncFormatter(lambda value, _: amount(value)))
    budgets.set_title("Budget at which optimising is just as good", **_HEADING)
    budgets.set_xlabel("pale bars: the design's own cost", size=FONT_SIZE - 1, color=GREY)
    for axes in errors, budgets:
        tidy(axes)
        axes.tick_params(axis="y", length=0, labelsize=FONT_SIZE)
    return figure


def _frontier(frontier: Frontier) -> Figure:
    figure = _padded(4.1)
    aeer, error = figure.subplots(1, 2, sharex=True)
    marks = [("this budget", frontier.current.budget, frontier.current.evaluation, "D", COLOURS[1])]
    if enough := frontier.enough:
        marks.append((f"{ENOUGH:.0%} of all information", enough.cost, enough, "s", "white"))
    if frontier.target and (met := frontier.target.evaluation):
        marks.append(("target met", met.cost, met, "*", "#7b3294"))
    _curve(aeer, frontier, "aeer", marks)
    _curve(error, frontier, "expected_error", marks)
    aeer.axhline(100 * frontier.aeer_floor, ls="--", color=INK, lw=1, label="floor at any budget")
    aeer.set_ylim(0, 1.03 * aeer.get_ylim()[1])
    bayes = frontier.current.evaluation.bayes_error
    error.axhline(100 * bayes, ls=":", color=INK, lw=1, label="Bayes error")
    aeer.set_title("AEER, in errors per 100", **_HEADING)
    error.set_title("Expected errors per 100", **_HEADING)
    handles = [*aeer.get_legend_handles_labels()[0], error.lines[-1]]
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False, fontsize=8)
    return figure


def _curve(
    axes: Axes, frontier: Frontier, name: str, marks: list[tuple[str, float, Evaluation, str, str]]
) -> None:
    budgets = [point.budget for point in frontier.points]
    values = [100 * getattr(point.evaluation, name) for point in frontier.points]
    axes.plot(budgets, values, "o-", color=COLOURS[0], ms=4)
    for label, budget, evaluation, marker, colour in marks:
        value, size = 100 * getattr(evaluation, name), 11 if marker == "*" else 7
        label = f"{label} ({amount(budget)})"
        axes.plot(budget, value, marker, label=label, mfc=colour, mec=INK, ms=size)
    if budgets[0] > 0:
        axes.set_xscale("log")
        ticks = budgets[:: 1 + (len(budgets) - 1) // 7]
        axes.set_xticks(ticks, [amount(tick) for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("budget", size=FONT_SIZE)
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.grid(color=FAINT, lw=0.6)
    tidy(axes)


def save_comparison_maps(comparison: Comparison, path: str | Path) -> None:
    """Write the maps of the best optimised design and of all the others, side by side."""
    best = next(entry for entry in comparison.entries if entry.kind == "optimised")
    entries = [best, *(e for e in comparison.entries if e.kind != "optimised")][:_MOST_MAPS]
    problem = best.evaluation.problem
    backdrop = Backdrop(problem, *(entry.evaluation.design for entry in entries))
    columns = 3 if len(entries) == 9 or backdrop.shape < 0.6 else 4
    rows = -(-len(entries) // columns)
    cell = 11 / columns
    width = min(cell - 0.2, 3.6 / backdrop.shape)
    row_height = width * backdrop.shape + 0.8
    height = rows * row_height + 0.7
    figure = Figure(figsize=(11, height))
    for at, entry in enumerate(entries):
        left = (at % columns + 0.5) * cell - width / 2
        bottom = height - (at // columns + 1) * row_height + 0.25
        axes = figure.add_axes(
            (left / 11, bottom / height, width / 11, width * backdrop.shape / height)
        )
        axes.set_axis_off()
        handles = draw_map(axes, entry.evaluation, backdrop, width)
        aeer = per_hundred(entry.evaluation.aeer, 3)
        title = f"{shortened(entry.name, 32)}\nAEER {aeer} per 100"
        axes.set_title(title, size=FONT_SIZE, color=INK, parse_math=False, pad=3)
    for index in range(len(SAMPLES)):  # the counts differ from map to map
        handles[index].set_label(sample_label(problem, index, limit=24))
    shared = [each for each in handles if isinstance(each, Patch) or each in handles[:2]]
    draw_legend(figure, shared, top=0.6 / height, columns=5)
    save_figure(figure, path)
