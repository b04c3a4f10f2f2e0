"""Other tools, each set to work on a problem. They come with the `bench` extra."""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import Run, timed


def exchange(script, path):
    """The fastest run of a greedy-and-exchange script, with one BLAS thread or with two.

    A quick one gets three tries at each.
    """
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, script, path, Path(folder, "design.csv")]
        for threads in "121212":
            if len(runs) == 2 and min(runs).seconds > 2:
                break
            environment = os.environ | {"OPENBLAS_NUM_THREADS": threads, "OMP_NUM_THREADS": threads}
            figures = json.loads(subprocess.check_output(line, env=environment))
            runs.append(Run(figures["seconds"], figures["aeer"]))
    return min(runs)


class Half:
    """One sample of a problem whose two samples are alike, with all its correlations at hand."""

    def __init__(self, problem):
        sample, times = problem.samples[0], problem.times.values
        points = problem.sites.points[problem.open_sites[0]]
        self.case, self.size = problem.weighted_scenarios[0], sample.n_observations
        self.matrix = sample.correlation.matrix(
            np.repeat(points, len(times), axis=0), np.tile(times, len(points))
        )

    def ess(self, chosen):
        chosen = np.unique(chosen)
        return np.linalg.solve(self.matrix[chosen[:, None], chosen], np.ones(len(chosen))).sum()

    def run(self, tool, *arguments):
        """A tool's time for this half, and the AEER if the other half copied it for free."""
        seconds, chosen = timed(tool, self, *arguments)
        return Run(seconds, self.case.aeer([self.ess(chosen)] * 2, 2 * self.size))


def by_simanneal(half, steps):
    from simanneal import Annealer

    class Chain(Annealer):
        Tmax, Tmin, updates, copy_strategy = 0.02, 0.0002, 0, "method"

        def move(self):
            self.state[random.randrange(half.size)] = random.randrange(len(half.matrix))

        def energy(self):
            return -half.ess(self.state)

    random.seed(0)
    chain = Chain(np.array(random.sample(range(len(half.matrix)), half.size)))
    chain.steps = steps
    return chain.anneal()[0]


def by_apricot(half):
    from apricot import CustomSelection

    def worth(rows):
        return half.ess(np.ravel(rows).astype(int)) if len(rows) else 0.0

    numbers = np.arange(float(len(half.matrix)))[:, None]
    return CustomSelection(half.size, worth, optimizer="naive").fit(numbers).ranking


def by_optuna(half, seconds):
    """TPE on the observations' own coordinates; twins has 15 x 15 sites and 10 times a half."""
    import optuna

    shape = 15, 15, 10

    def chosen(trial):
        places = [
            [trial.suggest_int(f"{axis}{number}", 0, size - 1) for number in range(half.size)]
            for axis, size in zip("xyt", shape, strict=True)
        ]
        return np.ravel_multi_index(places, shape)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(lambda trial: half.ess(chosen(trial)), timeout=seconds)
    return chosen(study.best_trial)
