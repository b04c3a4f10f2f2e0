"""A wave is a run on each thread. Every method is a sequence of them."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from designopt.model.arrays import Ints
from designopt.search.annealing import move_seconds, needs_windows
from designopt.search.draft import Draft
from designopt.search.plans import Plan
from designopt.search.runs import Run
from designopt.search.session import Session
from designopt.search.starts import share_of
from designopt.search.timer import Timer

OVERHEAD = 0.006  # seconds of Python around a run
FULL_MOVES = 3000  # for each observation; past this, more runs pay better than longer ones
LONGEST_RUN = 120.0  # seconds; what a killed search can lose
_WINDOW_MOVE = 1e-6  # seconds, for each layer

Origin = Plan | tuple[Plan, Ints]


def rows_in_play(session: Session, plan: Plan) -> int:
    reduced = session.structure.reducible and not len(session.ground.existing)
    return math.ceil(session.structure.size(plan) / (np.mean(plan.visits) if reduced else 1))


def pass_seconds(session: Session, plan: Plan) -> float:
    """About what one move for each observation costs."""
    size, layers = rows_in_play(session, plan), len(session.ground.curves[0].share)
    modes = 2 if session.structure.reducible else 1
    return size * modes * min(move_seconds(session.ground, size), layers * _WINDOW_MOVE)


def done(session: Session, timer: Timer) -> bool:
    """Whether there is a design, and too little time for another wave."""
    return bool(session.best) and timer.left < min(0.02 * timer.seconds + 1e-3, 2 * OVERHEAD)


def in_windows(session: Session, plan: Plan, seconds: float) -> bool:
    return needs_windows(session.ground, rows_in_play(session, plan), seconds)


def wave(
    session: Session,
    origins: Sequence[Origin],
    heat: float,
    timer: Timer,
    tailored: Iterable[bool] = itertools.repeat(False),
) -> list[tuple[Run, Draft]]:
    """Runs afresh from plans, or warm from their rows; one run where windows share the work out."""
    pairs = [_start_of(session, origin) for origin in origins]
    windows = in_windows(session, pairs[0][0], timer.left)
    # Threads set their runs up one after another, which the shortest runs cannot afford.
    alone = (windows and not session.problem.travel) or timer.left < 2 * OVERHEAD
    chosen = itertools.islice(itertools.cycle(pairs), 1 if alone else session.crew.jobs)
    runs = [
        session.run(plan, heat, rows, own)
        for (plan, rows), own in zip(chosen, tailored, strict=False)
    ]
    drafts = session.perform(runs, timer)
    if session.best is None:
        session.rescue(timer.stop)
    return [(run, draft) for run, draft in zip(runs, drafts, strict=True) if draft]


def _start_of(session: Session, origin: Origin) -> tuple[Plan, Ints | None]:
    if not isinstance(origin, Plan):
        return origin
    if best := session.best:  # a large design is slow to change its split
        origin = origin._replace(share=share_of(session.ground, best.draft.rows))
    return origin, None
