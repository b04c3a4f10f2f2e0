"""Load the compiled code, or compile it, so that no time limit has to pay for that."""

import logging
import threading
from functools import cache

import numpy as np

from designopt.assess.routes import route
from designopt.core.ground import lay_ground
from designopt.core.jit import CACHE
from designopt.model.correlation import Correlation, Factor
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites
from designopt.search.draft import to_design
from designopt.search.schedule import WARM
from designopt.search.sweeps import anneal_in_windows
from designopt.search.timer import ALONE, Timer
from designopt.search.walker import Start


def warm_up(problem: Problem) -> None:
    load_kernels()
    if problem.travel:
        _load_routing(problem)


@cache
def load_kernels() -> None:
    if not any(CACHE.rglob("entry.multiply*.nbc")):
        logging.getLogger("designopt").warning(
            "Compiling the search for this machine. That is done once, and takes about 20 s."
        )
    sample = Sample(Correlation(Factor("exponential", 1.0)), n_observations=2)
    ground = lay_ground(Problem(Sites.lattice(2, 2), (sample, sample), 1.0))
    rows = np.array([[0, 0, 0], [0, 1, 0], [1, 2, 0], [1, 3, 0]])
    timer = Timer(1e-4, False, threading.Event())
    anneal_in_windows(ground, Start.of(rows), WARM, timer, np.random.default_rng(0), ALONE)


def _load_routing(problem: Problem) -> None:
    rows = np.zeros((6, 3), np.int64)
    rows[:, 1] = np.resize(np.flatnonzero(problem.open_sites.any(axis=0))[:6], 6)
    route(problem, to_design(problem, rows))
