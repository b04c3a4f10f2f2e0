"""Time and peak memory against size, at one density of observations."""

import argparse
import tempfile

import numpy as np

import designopt
from benchmarks import measure
from benchmarks.problems import scaled

SIZES = 10, 100, 1_000, 10_000
LONG_RUN = 1.5e-3  # seconds for each observation
NEAR = 0.005


def figures(observations):
    """The candidates, the warm search that comes near a long one, and the command at its limit."""
    keys = scaled(observations)
    problem, longest = designopt.load_problem(keys), max(LONG_RUN * observations, 0.5)
    goal = (1 + NEAR) * measure.median_run(problem, longest, 1).aeer
    limits = LONG_RUN * observations / 2 ** np.arange(6, -1, -0.2)  # from well under what is needed
    runs, reached = measure.climb(problem, goal, limits, seeds=3 if observations <= 1_000 else 1)
    limit = limits[len(runs) - 1]
    with tempfile.TemporaryDirectory() as folder:
        path = measure.write_keys(keys, folder)
        process = measure.command("search", path, "--time-limit", limit, folder=folder)
    candidates = len(problem.sites) * len(problem.times)
    measure.row(
        f"{candidates:,}",
        f"{observations:,}",
        f"{longest:g}",
        f"{'' if reached else 'over '}{runs[-1].seconds:.3g}",
        f"{process.seconds:.1f}",
        f"{process.megabytes:,.0f}",
    )
    return candidates, runs[-1].seconds, process.seconds, process.megabytes


def report(sizes):
    measure.heading(
        f"Seconds to come within {NEAR:.1%} of a long run's AEER: `solve`, and the whole command",
        *("Candidates", "Observations", "Long run", "Warm solve", "Whole command", "Peak MB"),
    )
    candidates, solving, whole, memory = zip(*map(figures, sizes), strict=True)
    figure, (left, right) = measure.panels(2)
    left.loglog(candidates, whole, "s-", label="whole command")
    left.loglog(candidates, solving, "o-", label="warm solve")
    left.set(xlabel="candidates", ylabel=f"seconds to within {NEAR:.1%}")
    left.legend()
    right.semilogx(candidates, memory, "s-")
    right.set(xlabel="candidates", ylabel="peak memory (MB)", ylim=(0, None))
    measure.save(figure, "scaling.png")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, help="in observations")
    sizes = parser.parse_args().sizes
    measure.warm_up()
    report(sizes)


if __name__ == "__main__":
    main()
