"""Draw one scene with its design, beside the errors that `benchmarks.replay` measured on them all.

    python -m benchmarks.replay_picture SCENE --credit TEXT

The picture goes to outputs/ground/replay.png.
"""

import argparse
import logging
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import designopt
from benchmarks import measure
from benchmarks.replay import COVERAGE, OURS, RECORDS, Scene, curves, in_points, needed_budgets
from designopt.comparison.conventional.kinds import USUAL
from designopt.report.maps import draw_map
from designopt.report.style import COLOURS, FAINT, FONT_SIZE, GREY, INK, save_figure, tidy

PICTURE = measure.ROOT / "outputs" / "ground" / "replay.png"
BUDGET = 80
HEADING = {"loc": "left", "size": FONT_SIZE + 1, "weight": "bold", "color": INK}
LINES = {
    "random, by area": (GREY, ":"),
    USUAL: (COLOURS[1], "-"),
    COVERAGE: (GREY, "--"),
    OURS: (COLOURS[0], "-"),
}


def draw_curves(axes, records):
    errors = curves(records, "used")
    for name, (colour, dashes) in LINES.items():
        axes.plot(errors.loc[name].dropna(), ls=dashes, marker="o", ms=3, color=colour, label=name)
    level, needed = errors.loc[OURS, BUDGET], needed_budgets(records, "plain", BUDGET)[USUAL]
    words = f"{BUDGET} optimised do as well as about {round(needed, -1):.0f} by {USUAL}"
    axes.plot([BUDGET, needed], [level, level], "|-", color=INK, lw=1, ms=8, label=words)
    axes.set_xscale("log")
    axes.set_xticks(errors.columns, errors.columns)
    axes.minorticks_off()
    axes.set_xlabel("observations", size=FONT_SIZE)
    axes.set_ylabel("errors per 100 above the rule trained on every cell", size=FONT_SIZE)
    axes.set_title(f"Measured on {records.scene.nunique()} real scenes", **HEADING)
    axes.grid(color=FAINT, lw=0.6)
    axes.legend(frameon=False, fontsize=FONT_SIZE - 1)
    tidy(axes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", type=Path)
    parser.add_argument("--credit", required=True, help="the scene's authors and licence")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    records = in_points(pd.read_csv(RECORDS))
    pilot = int(records.pilot.min())
    best = designopt.solve(Scene(options.scene).problem(pilot, BUDGET), seed=pilot, jobs=1)

    figure = Figure(figsize=(9.4, 4.6), layout="constrained")
    ground, errors = figure.subplots(1, 2, width_ratios=[1, 1.15])
    draw_map(ground, best, width=4)
    ground.set_axis_off()
    ground.set_title(f"{BUDGET} optimised plots in {len(best.n)} classes", **HEADING)
    draw_curves(errors, records)
    figure.supxlabel(options.credit, x=0.01, ha="left", size=FONT_SIZE - 2, color=GREY)
    PICTURE.parent.mkdir(parents=True, exist_ok=True)
    save_figure(figure, PICTURE)


if __name__ == "__main__":
    main()
