"""Load the compiled code, or compile it, so that no time limit has to pay for that."""

import logging
import threading
from functools import cache

import numpy as np
from numba.core import event

from designopt.assess.fieldwork.routes import route
from designopt.model.correlation import Correlation, Factor
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites
from designopt.search.draft import to_design
from designopt.search.engines.annealing import value
from designopt.search.interrupts import unless_stopped
from designopt.search.timer import Timer
from designopt.search.traits import Traits


class _Notice(event.Listener):
    """Says that Numba is compiling, when it first is."""

    given = False

    def on_start(self, _: event.Event) -> None:
        if not self.given:
            logging.getLogger("designopt").warning(
                "Compiling the search for this machine. It takes 20 to 45 s, and is kept for "
                "later runs where the cache folder is writable."
            )
        self.given = True

    def on_end(self, _: event.Event) -> None:
        pass


def warm_up(problem: Problem, stop: threading.Event) -> None:
    if problem.travel or not _load_kernels.cache_info().currsize:
        unless_stopped(lambda: _load(problem), stop)


def _load(problem: Problem) -> None:
    with event.install_listener("numba:compile", _Notice()):
        _load_kernels()
        if problem.travel:
            _load_routing(problem)


@cache
def _load_kernels() -> None:
    sample = Sample(Correlation(Factor("exponential", 1.0)), n_observations=2)
    traits = Traits(Problem(Sites.lattice(2, 2), (sample, sample), 1.0))
    value(traits, np.array([[0, 0, 0], [0, 1, 0], [1, 2, 0], [1, 3, 0]]), Timer(0))


def _load_routing(problem: Problem) -> None:
    rows = np.zeros((6, 3), np.int64)
    rows[:, 1] = np.resize(np.flatnonzero(problem.open_sites.any(axis=0))[:6], 6)
    route(problem, to_design(problem, rows))
