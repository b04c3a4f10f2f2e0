"""designopt beside other tools, as ratios of the time to equal quality; then its scaling.

designopt's time is the wall time of a warm `solve`, at the least time limit tried at which the
median of several seeds is as good as the rival. Needs the `bench` extra.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import designopt
from benchmarks import measure, peers, scaling
from benchmarks.problems import PROBLEMS

NAMES = "paper-free", "paper-gaussian", "campaign", "twins", "region"
LIMITS = 0.001 * 2 ** (np.arange(45) / 4)  # to 2 s


def rivals_on(name, path, baseline):
    if name != "twins":
        return {"greedy and exchange": peers.exchange(baseline, path)} if baseline.exists() else {}
    half = peers.Half(designopt.load_problem(path))
    with threadpool_limits(1):
        half.run(peers.by_apricot)  # it imports and compiles
        return {
            "simanneal": half.run(peers.by_simanneal, 400_000),
            "apricot": half.run(peers.by_apricot),
            "plain Optuna": half.run(peers.by_optuna, 8),
        }


def race(name, path, rivals, seeds):
    """Print a row for each rival, and return everyone's runs."""
    problem = designopt.load_problem(path)
    ours, _ = measure.climb(problem, min(run.aeer for run in rivals.values()), LIMITS, seeds)
    for rival, theirs in rivals.items():
        equal = next((run for run in ours if run.aeer <= theirs.aeer * (1 + 1e-9)), None)
        run = equal or ours[-1]
        ratio = f"{theirs.seconds / run.seconds:,.1f}" if equal else "not reached"
        figures = (f"{each.aeer:.6g} | {each.seconds:.3g}" for each in (theirs, run))
        measure.row(name, rival, *figures, ratio)
    later = [limit for limit in (0.03, 0.1, 0.3, 1) if limit > 1.5 * ours[-1].seconds]
    ours += [measure.median_run(problem, limit, 1) for limit in later]
    return {"designopt": ours} | {rival: [run] for rival, run in rivals.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="*", choices=[*NAMES, "scaling"], default=[*NAMES, "scaling"]
    )
    parser.add_argument("--also", nargs="+", type=Path, default=[], metavar="PROBLEM.toml")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--baseline",
        type=Path,
        default=measure.ROOT.parent / "shared" / "baseline.py",
        help="a script that takes PROBLEM.toml and DESIGN.csv, and prints aeer and seconds as JSON",
    )
    options = parser.parse_args()
    measure.warm_up()
    if not options.baseline.exists():
        print(f"Greedy and exchange is left out: there is no {options.baseline}.")
    measure.heading(
        "Time to equal quality. On twins a rival solves one sample, and designopt both.",
        *("Problem", "Rival", "Its AEER", "Its seconds", "Our AEER", "Our seconds", "Times faster"),
    )
    races = {}
    with tempfile.TemporaryDirectory() as folder:
        paths = {
            name: measure.write_keys(PROBLEMS[name], folder, name)
            for name in NAMES
            if name in options.only
        }
        for name, path in (paths | {path.stem: path for path in options.also}).items():
            if rivals := rivals_on(name, path, options.baseline):
                races[name] = race(name, path, rivals, options.seeds)
    if races:
        figure, panels = measure.panels(len(races))
        for axes, (name, series) in zip(panels, races.items(), strict=True):
            measure.plot_quality(axes, name, series)
        measure.save(figure, "rivals.png")
    if "scaling" in options.only:
        scaling.report(scaling.SIZES)


if __name__ == "__main__":
    main()
