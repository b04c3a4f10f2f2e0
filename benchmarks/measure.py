"""Clocks, tables and plots that the benchmarks share."""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest import mock

import tomli_w
from matplotlib.figure import Figure

import designopt
from designopt.model.sums import cloud
from designopt.model.sums.memory import Memory

ROOT = Path(__file__).resolve().parents[1]
PLOTS = ROOT / "outputs" / "benchmarks"

# A child's peak memory starts from its parent's, so a small process stands between them.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(time.perf_counter() - began, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
sys.exit(status)
"""


class Run(NamedTuple):
    seconds: float
    aeer: float


class Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(function, *arguments, **options):
    """The wall seconds of a call, and what it returned."""
    began = time.perf_counter()
    outcome = function(*arguments, **options)
    return time.perf_counter() - began, outcome


def warm_up():
    """Compile and import, which is no part of any timing."""
    for method in "optuna", "auto":
        designopt.solve(designopt.load_example("paper"), method=method, time_limit=0.05).as_dict()


def median_run(problem, time_limit, seeds, **options):
    """The median wall time of `solve` and the median AEER. Scoring afresh is not timed."""
    runs = []
    for seed in range(seeds):
        # Tables of the cases count in every run, so none may be left from the last.
        with mock.patch.object(cloud, "_MEMORY", Memory(2**28)):
            fresh = replace(problem)
            runs.append(timed(designopt.solve, fresh, time_limit=time_limit, seed=seed, **options))
    return Run(median(seconds for seconds, _ in runs), median(found.aeer for _, found in runs))


def climb(problem, aeer, limits, seeds):
    """Median runs at rising time limits, up to the first that reaches an AEER."""
    runs = []
    for limit in limits:
        runs.append(median_run(problem, limit, seeds))
        if runs[-1].aeer <= aeer * (1 + 1e-9):
            return runs, True
    return runs, False


def command(*arguments, folder=None):
    """Run the command line as a whole process."""
    program = Path(sys.executable).with_name("designopt")
    line = [sys.executable, "-c", _LAUNCHER, program, *map(str, arguments)]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"designopt {arguments} failed:\n{done.stderr}")
    *output, figures = done.stdout.splitlines()
    return Process(*map(float, figures.split()), "\n".join(output))


def write_keys(keys, folder, name="problem"):
    path = Path(folder, f"{name}.toml")
    path.write_text(tomli_w.dumps(keys), encoding="utf-8")
    return path


def heading(title, *columns):
    """Start a Markdown table, whose rows follow as they are measured."""
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def panels(count):
    figure = Figure(figsize=(3.8 * count, 3.6), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False)[0]


def plot_quality(axes, title, series):
    """Each named list of runs, as its excess over the best AEER of them all."""
    best = min(run.aeer for runs in series.values() for run in runs)
    for (name, runs), marker in zip(series.items(), "os^Dv", strict=False):
        excess = [100 * (run.aeer / best - 1) for run in runs]
        axes.plot([run.seconds for run in runs], excess, marker=marker, label=name)
    axes.set_yscale("symlog", linthresh=0.01)
    axes.set(title=title, xscale="log", xlabel="seconds", ylabel="AEER above the best here (%)")
    axes.set_ylim(bottom=-0.001)
    axes.legend(fontsize=8)


def save(figure, name):
    PLOTS.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOTS / name, dpi=130)
    print(f"\nWrote {(PLOTS / name).relative_to(ROOT)}")
