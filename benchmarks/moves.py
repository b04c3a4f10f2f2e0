"""What a move costs: beside a fresh NumPy solve, on two threads, and with five scenarios."""

import argparse
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import designopt
from benchmarks import measure
from benchmarks.problems import PROBLEMS, with_scenarios
from designopt.search.draft import to_rows
from designopt.search.engines.annealing import cool
from designopt.search.engines.walker import Start, Walker
from designopt.search.timer import Clock, Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

SWAPS = 300


def numpy_swap(problem, rows, matrix, other, swap):
    """The AEER after a swap in T1: one new row of correlations, and a fresh solve."""
    at, site, time = swap
    points, times = problem.sites.points, problem.times.values
    new = problem.samples[0].correlation.between(
        points[[site]], times[[time]], points[rows[:, 1]], times[rows[:, 2]]
    )[0]
    changed = matrix.copy()
    changed[at] = changed[:, at] = new
    changed[at, at] = 1
    size, total = other
    own = np.linalg.solve(changed, np.ones(len(rows))).sum()
    return problem.stated.aeer((own, size), total)


def swaps(name, result):
    problem, random = result.problem, np.random.default_rng(0)
    rows = to_rows(problem, result.design)
    free = np.setdiff1d(np.flatnonzero(problem.open_sites[0]), rows[:, 1])
    own = rows[rows[:, 0] == 0]
    choices = np.arange(len(own)), free, np.arange(len(problem.times))
    tries = np.column_stack([random.choice(each, SWAPS) for each in choices]).tolist()
    points, times = problem.sites.points[own[:, 1]], problem.times.values[own[:, 2]]
    matrix = problem.samples[0].correlation.matrix(points, times)
    fresh = partial(numpy_swap, problem, own, matrix, (result.ess[1], len(rows)))
    evaluator, held = designopt.Evaluator(problem, result.design), list(map(tuple, own.tolist()))

    def updated(swap):
        return evaluator.score(drop=[held[swap[0]]], add=[(0, *swap[1:])])

    (slow, expected), (quick, scored) = (
        measure.timed(list, map(way, tries)) for way in (fresh, updated)
    )
    measure.row(
        name,
        len(own),
        f"{1e6 * slow / SWAPS:,.0f}",
        f"{1e6 * quick / SWAPS:,.1f}",
        f"{slow / quick:,.1f}",
        f"{np.abs(np.divide(scored, expected) - 1).max():.0e}",
    )


def moves_a_second(problem, design, threads, seconds):
    """Of dense annealing chains, one on each thread."""
    traits = Traits(problem)
    start = Start.of(to_rows(problem, design), traits.samples)
    walkers = [Walker(traits, start.counts, seed) for seed in range(threads)]
    for walker in walkers:
        walker.load(start, Timer(0))
    with Threads(threads) as pool:
        tasks = [partial(cool, walker, TUNING.warm) for walker in walkers]
        took, _ = measure.timed(pool.run, tasks, Timer(seconds, Clock(wall=True)))
    return sum(walker.state.moves for walker in walkers) / took


def rates(name, result, seconds):
    five = designopt.load_problem(with_scenarios(PROBLEMS[name], 5))
    one, two, robust = (
        moves_a_second(problem, result.design, threads, seconds)
        for problem, threads in ((result.problem, 1), (result.problem, 2), (five, 1))
    )
    figures = f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}", f"{robust:,.0f}"
    measure.row(name, len(result.design), *figures, f"{one / robust:.2f}")


def with_classes(count, each, seconds):
    """Moves a second, with so many observations of each class on a block of its own."""
    model = {"space": {"model": "exponential", "range": 8}, "nugget": 0.1}
    samples = {
        f"T{at + 1}": {"box": [40 * at, 0, 40 * at + 39, 39], "mean": [at], "n_observations": each}
        for at in range(count)
    }
    keys = {"classify": "here", "sites": {"lattice": [40 * count, 40]}, "correlation": model}
    problem = designopt.load_problem(keys | samples)
    return moves_a_second(problem, designopt.solve(problem, time_limit=0.1).design, 1, seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="for each rate")
    seconds = parser.parse_args().seconds
    measure.warm_up()
    results = {
        name: designopt.solve(designopt.load_problem(PROBLEMS[name]), time_limit=0.5)
        for name in ("paper-free", "campaign", "region", "province")
    }
    with threadpool_limits(1):
        measure.heading(
            "Scoring one swap from Python",
            *("Problem", "Sample size", "NumPy (µs)", "Evaluator (µs)", "Ratio", "Differ by"),
        )
        for name, result in results.items():
            swaps(name, result)
        del results["province"]  # the search takes it in windows
        measure.heading(
            "Moves a second, in dense chains",
            *("Problem", "Observations", "One thread", "Two threads", "Gain"),
            *("Five scenarios, one thread", "Cost of five"),
        )
        for name, result in results.items():
            rates(name, result, seconds)
        measure.heading("Moves a second, by classes", "Sample size", "2 classes", "12 classes")
        for each in 20, 100:
            measure.row(each, *(f"{with_classes(count, each, seconds):,.0f}" for count in (2, 12)))


if __name__ == "__main__":
    main()
