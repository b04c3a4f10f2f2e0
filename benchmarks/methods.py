"""Each search method's quality against time."""

import argparse

import designopt
from benchmarks import measure
from benchmarks.problems import PROBLEMS
from designopt.search.solve import METHODS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["paper-free", "campaign", "stations", "region"]
    parser.add_argument("--only", nargs="+", choices=PROBLEMS, default=usual)
    parser.add_argument("--limits", nargs="+", type=float, default=[0.03, 0.3, 1.5])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    measure.warm_up()
    measure.heading(
        f"Median AEER of {options.seeds} seeds above the problem's best median, by time limit",
        *("Problem", "Best median", "Method", *(f"{limit:g} s" for limit in options.limits)),
    )
    figure, panels = measure.panels(len(options.only))
    for axes, name in zip(panels, options.only, strict=True):
        problem = designopt.load_problem(PROBLEMS[name])
        series = {
            method: [
                measure.median_run(problem, limit, options.seeds, method=method)
                for limit in options.limits
            ]
            for method in METHODS
        }
        best = min(run.aeer for runs in series.values() for run in runs)
        for method, runs in series.items():
            measure.row(
                name, f"{best:.6g}", method, *(f"{run.aeer / best - 1:.3%}" for run in runs)
            )
        measure.plot_quality(axes, name, series)
    measure.save(figure, "methods.png")


if __name__ == "__main__":
    main()
