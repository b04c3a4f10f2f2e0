"""The search methods that take one way throughout, and the work that suits a problem."""

import numpy as np

from designopt.search.schedule import HOT
from designopt.search.scouting import scout
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.waves import FULL_MOVES, LONGEST_RUN, done, pass_seconds, wave


def usual_seconds(session: Session) -> float:
    """The work that suits a problem's size, for a search with no time limit."""
    runs = 2 if session.structure.fixed else 6
    patience = np.clip(session.structure.size(session.guess) / 400, 8, 30)
    return float(np.clip(runs * FULL_MOVES * pass_seconds(session, session.guess), 2, patience))


def greedy(session: Session, timer: Timer) -> None:
    """Rank plans by quick descents, then descend fully under the best. It ends when they settle."""
    scout(session, 0.0, timer.share(0.5))
    wave(session, session.leading_plans(1), 0.0, timer.share(1 if session.structure.fixed else 0.7))
    if timer.left and not session.structure.fixed and (best := session.best):
        wave(session, [(best.plan, best.draft.rows)], 0.0, timer)


def anneal(session: Session, timer: Timer) -> None:
    """Rank plans by short anneals, then make one long one on each thread."""
    scout(session, HOT, timer.share(0.35))
    while not done(session, timer):
        wave(session, session.leading_plans(1), HOT, timer.take(LONGEST_RUN))
