"""Wire a search together."""

import logging
import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from designopt.core.ground import lay_ground
from designopt.core.jit import CACHE
from designopt.model.correlation import Correlation, Factor
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites
from designopt.search import methods, split
from designopt.search.annealing import anneal
from designopt.search.draft import to_design, to_rows
from designopt.search.feasibility import check_rules, check_size
from designopt.search.result import Result
from designopt.search.schedule import WARM
from designopt.search.session import Finding, Session
from designopt.search.sweeps import anneal_in_windows
from designopt.search.timer import ALONE, Crew, Timer
from designopt.search.walker import Start

METHODS = ("auto", "greedy", "anneal", "optuna")
MAX_JOBS = 256

Progress = Callable[[float, float | None], None]


def solve(
    problem: Problem,
    *,
    method: str = "auto",
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    start: Design | None = None,
    storage: str | Path | None = None,
    progress: Progress | None = None,
) -> Result:
    """Find the design with the least AEER.

    Without `time_limit` the search does work that suits the problem's size, and the same `seed`
    and `jobs` give the same design. `start` is a design to improve on; it need not fit the budget.
    `storage` is a journal file or a database URL, in which the search saves its progress, and from
    which it resumes and takes other workers' designs. `progress` is called with the share of the
    work done and the best AEER so far. Ctrl-C returns the best design so far, as `interrupted`.
    """
    require(method in METHODS, f"method must be one of {', '.join(METHODS)}, not {method!r}")
    require(
        time_limit is None or 0 <= time_limit < math.inf,
        f"the time limit must be a number of seconds, at least 0, not {time_limit}",
    )
    require(seed >= 0, f"the seed must be at least 0, not {seed}")
    require(jobs is None or 1 <= jobs <= MAX_JOBS, f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
    check_rules(problem)
    load_kernels()
    if problem.travel:
        _load_routing(problem)
    search = getattr(methods, method, None)
    study = None
    if storage is not None or method == "optuna":
        from designopt.search.study import Study
        from designopt.search.trials import trials

        search, study = search or trials, Study(problem, storage)

    began, stop = time.perf_counter(), threading.Event()
    # Threads of the linear algebra library would only fight the chains for the cores.
    with (
        _stopping_on_signals(stop),
        _thread_pools().limit(limits=1),
        Crew(jobs or _cores()) as crew,
    ):
        ground = lay_ground(problem)
        check_size(problem, ground)
        session = Session(problem, ground, seed, crew)
        if time_limit is None:
            timer = Timer(methods.usual_seconds(session), False, stop)
        else:
            timer = Timer(max(time_limit - (time.perf_counter() - began), 0), True, stop)
        if study:
            session.join(study)
        with _reporting(progress, session, timer):
            if start is not None:
                _start_from(session, start, timer)
            ratio = (
                split.choose_weights(session, search, timer) if split.may_resplit(problem) else None
            )
            search(session, timer)

    if study:
        session.findings += study.news(now=True)
    assert session.best
    notes = ["The search was stopped early; this is the best design so far."] * stop.is_set()
    if ratio and problem.criterion is None:
        notes.append(
            "The exact error set the split between the samples: the split with the least AEER "
            f'has {ratio:.3g} times the exact regret. Set criterion = "aeer" to get that one.'
        )
    return Result(
        problem,
        to_design(problem, session.best.draft.rows),
        method=method,
        seed=seed,
        search_seconds=time.perf_counter() - began,
        interrupted=stop.is_set(),
        split_by_exact_error=ratio is not None,
        notes=tuple(notes),
    )


def _start_from(session: Session, design: Design, timer: Timer) -> None:
    """Keep a given design if it is feasible, and reheat it either way."""
    rows = to_rows(session.problem, design)
    plan = session.plan_of(rows)
    draft = anneal(session.ground, Start.of(rows), 0.0, timer.take(0), session.random)
    if draft and session.structure.allows(draft.rows):
        session.keep(Finding(plan, draft))
    if len(set(rows[:, 0])) == 2:
        session.perform([session.run(plan, WARM, rows)], timer.share(0.2))


@cache
def load_kernels() -> None:
    """Load the compiled code, or compile it, so that no time limit has to pay for that."""
    if not any(CACHE.rglob("entry.multiply*.nbc")):
        logging.getLogger("designopt").warning(
            "Compiling the search kernels for this machine; that is done once and takes about 20 s."
        )
    sample = Sample(Correlation(Factor("exponential", 1.0)), n_observations=2)
    ground = lay_ground(Problem(Sites.lattice(2, 2), (sample, sample), 1.0))
    rows = np.array([[0, 0, 0], [0, 1, 0], [1, 2, 0], [1, 3, 0]])
    timer = Timer(1e-4, False, threading.Event())
    anneal_in_windows(ground, Start.of(rows), WARM, timer, np.random.default_rng(0), ALONE)


def _load_routing(problem: Problem) -> None:
    from designopt.assess.routes import route

    rows = np.zeros((6, 3), np.int64)
    rows[:, 1] = np.resize(np.flatnonzero(problem.open_sites.any(axis=0))[:6], 6)
    route(problem, to_design(problem, rows))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _stopping_on_signals(stop: threading.Event) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM)
    ours = numbers if threading.current_thread() is threading.main_thread() else ()
    theirs = [signal.signal(number, lambda *_: stop.set()) for number in ours]
    try:
        yield
    finally:
        for number, handler in zip(ours, theirs, strict=True):
            signal.signal(number, handler or signal.SIG_DFL)


@contextmanager
def _reporting(progress: Progress | None, session: Session, timer: Timer) -> Iterator[None]:
    done, terms = threading.Event(), session.ground.terms

    def report() -> None:
        while progress and not done.wait(0.2):
            best = session.best
            progress(timer.progress, best.draft.score(terms) if best else None)

    thread = threading.Thread(target=report, daemon=True)
    if progress:
        thread.start()
    try:
        yield
    finally:
        done.set()
        if progress:
            thread.join()
