"""A wave is a run on each thread. Every method is a sequence of them."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from designopt.search.annealing import move_seconds, needs_windows
from designopt.search.draft import Draft
from designopt.search.plans import Plan
from designopt.search.runs import Run
from designopt.search.session import Finding, Session
from designopt.search.timer import Timer

OVERHEAD = 0.006  # seconds of Python around a run
_WINDOW_MOVE = 1e-6  # seconds, for each layer


def rows_in_play(session: Session, plan: Plan) -> int:
    reduced = session.structure.reducible and not len(session.ground.existing)
    return math.ceil(session.size(plan) / (np.mean(plan.visits) if reduced else 1))


def pass_seconds(session: Session, plan: Plan) -> float:
    """About what one move for each observation costs."""
    size, layers = rows_in_play(session, plan), len(session.ground.curves[0].share)
    modes = 2 if session.structure.reducible else 1
    return size * modes * min(move_seconds(session.ground, size), layers * _WINDOW_MOVE)


def wave(
    session: Session,
    origins: Sequence[Plan | Finding],
    heat: float,
    timer: Timer,
    tabu: Iterable[bool] = itertools.repeat(False),
) -> list[tuple[Run, Draft]]:
    """Runs afresh from plans, or warm from findings; one run where windows share the work out."""
    pairs = [(o.plan, o.draft.rows) if isinstance(o, Finding) else (o, None) for o in origins]
    windows = needs_windows(session.ground, rows_in_play(session, pairs[0][0]), timer.left)
    # Threads set their runs up one after another, which the shortest runs cannot afford.
    alone = (windows and not session.problem.travel) or timer.left < 2 * OVERHEAD
    chosen = itertools.islice(itertools.cycle(pairs), 1 if alone else session.crew.jobs)
    runs = [
        session.run(plan, heat, rows, own) for (plan, rows), own in zip(chosen, tabu, strict=False)
    ]
    drafts = session.perform(runs, timer)
    if session.best is None:
        session.rescue()
    return [(run, draft) for run, draft in zip(runs, drafts, strict=True) if draft]
