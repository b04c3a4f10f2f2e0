"""Wire a search together."""

import math
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from designopt.core.state.laying import lay_ground
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem
from designopt.search.draft import to_design, to_rows
from designopt.search.feasible.checks import check_freedom, check_rules, check_size
from designopt.search.interrupts import stopping_on_signals, unless_stopped
from designopt.search.methods import scheduler, split
from designopt.search.result import Result
from designopt.search.session import Session
from designopt.search.timer import Clock, Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING
from designopt.search.warmup import warm_up

METHODS = ("auto", "greedy", "anneal", "optuna")
MAX_JOBS = 256
LONG_SEARCH = 5.0  # seconds past which a search is worth a checkpoint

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
    checkpoint: str | Path | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> Result:
    """Find the design with the least AEER.

    Without `time_limit` the search does work that suits the problem's size, and the same `seed`
    and `jobs` give the same design. `start` is a design to improve on; it need not fit the budget.

    `storage` is a journal file or a PostgreSQL URL, in which the search saves its progress, and
    from which it resumes and takes other workers' designs. Without one, a search of over five
    seconds, or of Optuna trials, uses the journal file `checkpoint` in the same way.

    `progress` is called with the share of the work done and the best AEER so far. Ctrl-C or
    setting `stop` returns the best design so far, marked `interrupted`. If there is none
    within a moment, as while the search is being compiled, KeyboardInterrupt is raised.
    """
    _check_options(method, time_limit, seed, jobs)
    check_rules(problem)
    if start is not None:
        problem.check_samples_of(start, "start")
    stop = stop or threading.Event()
    with stopping_on_signals(stop, (signal.SIGINT,)), Threads(jobs or _cores()) as threads:
        search = _method(method)
        warm_up(problem, stop)
        # Threads of the linear algebra library would only fight the chains for the cores.
        with _thread_pools().limit(limits=1):
            began = time.perf_counter()
            traits = Traits(problem, lay_ground(problem, rough=True))
            check_size(traits)
            session = Session(traits, seed, threads)
            work = scheduler.usual_work(session)
            laying = time.perf_counter() - began
            seconds = work / TUNING.work_a_second if time_limit is None else time_limit
            if not storage and (seconds > LONG_SEARCH or method == "optuna"):
                storage = checkpoint
            if storage:
                _join(session, storage, stop)

            began = time.perf_counter() - laying  # opening a storage is reading a file
            clock = Clock(wall=time_limit is not None, stop=stop)
            timer = Timer(max(seconds - laying, 0) if clock.wall else work, clock)
            with _reporting(progress, session, timer), _saving(session, stop) as notes:
                if start is not None:
                    _start_from(session, start, timer)
                gain = split.guarded_search(session, search, timer)
                seconds, interrupted = time.perf_counter() - began, stop.is_set()

    if interrupted:
        notes.append("The search was stopped early; this is the best design so far.")
    if gain and problem.criterion is None:
        notes.append(
            "The exact error set the split between the samples: the split with the least AEER "
            f'has {gain:.3g} times the exact regret. Set criterion = "aeer" to get that one.'
        )
    assert session.best
    check_freedom(problem, len(session.best.draft.rows))
    return Result(
        problem,
        to_design(problem, session.best.draft.rows),
        method=method,
        seed=seed,
        search_seconds=seconds,
        interrupted=interrupted,
        split_by_exact_error=gain is not None,
        notes=tuple(notes),
    )


def _check_options(method: str, time_limit: float | None, seed: int, jobs: int | None) -> None:
    require(method in METHODS, f"method must be one of {', '.join(METHODS)}, not {method!r}")
    require(
        time_limit is None or 0 <= time_limit < math.inf,
        f"the time limit must be a number of seconds, at least 0, not {time_limit}",
    )
    require(seed >= 0, f"the seed must be at least 0, not {seed}")
    require(jobs is None or 1 <= jobs <= MAX_JOBS, f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")


def _method(name: str) -> split.Method:
    if name == "optuna":
        from designopt.search.methods.trials import Trials

        return Trials()
    return partial(scheduler.schedule, scheduler.METHODS[name])


def _join(session: Session, storage: str | Path, stop: threading.Event) -> None:
    """Take up a study's designs. Workers that share a seed must still not repeat each other."""
    from designopt.study.shared import Study

    session.study = study = unless_stopped(lambda: Study(session.problem, storage), stop)
    session.exchange()
    if study.worker:  # the first keeps its seed, so that saving progress changes no design
        session.random = np.random.default_rng([int(session.random.integers(2**63)), study.worker])


def _start_from(session: Session, design: Design, timer: Timer) -> None:
    """Keep a given design if it is feasible, and reheat it either way."""
    rows = to_rows(session.problem, design)
    session.consider(rows, timer)
    if len(set(rows[:, 0])) == session.traits.samples:
        run = session.run(session.structure.plan_of(rows), TUNING.warm, rows)
        session.perform([run], timer.share(0.2))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _saving(session: Session, stop: threading.Event) -> Iterator[list[str]]:
    """Make a last exchange of designs with the storage. Yields a list for notes on the result."""
    notes: list[str] = []
    try:
        yield notes
    finally:
        if study := session.study:
            session.exchange(session.best)  # under other weights it may have been no improvement
            if not study.close(patience=0.3 if stop.is_set() else 5.0):
                notes.append("The storage failed, so it may lack this design.")
            session.exchange()


@contextmanager
def _reporting(progress: Progress | None, session: Session, timer: Timer) -> Iterator[None]:
    if progress is None:
        yield
        return
    done, scenarios = threading.Event(), session.problem.weighted_scenarios
    weights = np.array([each.weight * each.aeer_weights for each in scenarios])

    def report() -> None:
        while not done.wait(0.2):
            best = session.best
            progress(timer.progress(), best.draft.score(weights) if best else None)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
