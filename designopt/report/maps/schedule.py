"""A design's observations at each time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from designopt.assess.evaluation import Evaluation
from designopt.files.exports.palette import colour
from designopt.report.maps.visits import timetable
from designopt.report.style import FONT_SIZE, GREY, tidy


def draw_schedule(axes: Axes, evaluation: Evaluation, width: float) -> None:
    """Stacked bars, T1 lowest, over a tick for each allowed time. `width` is in inches."""
    times = evaluation.problem.times
    used, counts, half = timetable(evaluation.problem, evaluation.design)
    edge = 0.4 * (len(used) <= 50)  # it parts like greys, but would hide a thin bar
    for index, high in enumerate(counts.cumsum(axis=0)):
        low = high - counts[index]
        corners = [(used - half, low), (used + half, low), (used + half, high), (used - half, high)]
        bars = np.array(corners).transpose(2, 0, 1)[counts[index] > 0]
        axes.add_collection(PolyCollection(list(bars), fc=colour(index), ec="white", lw=edge))
    allowed = times.values[evaluation.problem.open_times.any(axis=0)]
    if len(allowed) <= 400:
        axes.plot(allowed, 0 * allowed, "|", color=GREY, ms=4, mew=0.6, clip_on=False)
    axes.set_xlim(
        min(times.values[0], used[0]) - 2 * half, max(times.values[-1], used[-1]) + 2 * half
    )
    axes.set_ylim(0, 1.05 * counts.sum(0).max())
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    if times.kind == "number":
        axes.xaxis.set_major_locator(
            MaxNLocator(round(2 * width), integer=True, steps=[1, 2, 5, 10])
        )
    else:  # name the field days themselves, as many as there is room for
        room = np.ptp(axes.get_xlim()) / width * (0.85 if times.kind == "date" else 1.3)
        ticks = [used[0]]
        for time in used:
            ticks += [time] * bool(time >= ticks[-1] + room)
        labels = times.labels(np.array(ticks))
        axes.set_xticks(ticks, [label.replace("T", " ")[:16] for label in labels])
    axes.set_xlabel(f"Schedule: {len(used):,} of {len(allowed):,} allowed times", size=FONT_SIZE)
    axes.set_ylabel("observations", size=FONT_SIZE)
    tidy(axes)
