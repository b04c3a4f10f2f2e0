"""The search methods, each a way to spend time on runs."""

import math

import numpy as np

from designopt.search.annealing import move_seconds, needs_windows
from designopt.search.plans import Plan
from designopt.search.schedule import HOT, WARM, K
from designopt.search.session import Session
from designopt.search.timer import Timer

_SCOUT_MOVES = K("SCOUT", 300)  # for each observation, in a run that only ranks a plan
_FULL_MOVES = K("FULL", 4000)  # past this, more runs pay better than longer ones
_LONGEST_RUN = 120.0  # seconds; what a killed search can lose
_WINDOW_MOVE = 5e-7  # seconds


def pass_seconds(session: Session, plan: Plan) -> float:
    """About what one move for each observation costs."""
    size = session.size(plan)
    if session.structure.reducible and not len(session.ground.existing):
        size = math.ceil(size / np.mean(plan.visits))
    layers = len(session.ground.curves[0].share) * (1 + session.structure.reducible)
    return size * min(move_seconds(session.ground, size), 3 * layers * _WINDOW_MOVE)


def usual_seconds(session: Session) -> float:
    """The work that suits a problem's size, for a search with no time limit."""
    runs = 3 if session.structure.fixed else 8
    return float(np.clip(runs * _FULL_MOVES * pass_seconds(session, session.guess), 1.5, 30))


def scout(session: Session, heat: float, timer: Timer) -> None:
    """Rank plans by short runs: a pattern search, with strides that shrink to one step."""
    structure, jobs = session.structure, session.crew.jobs
    seconds = min(_SCOUT_MOVES * pass_seconds(session, session.guess) + 0.004, timer.left / 4)
    tried: set[Plan] = set()
    queue, stride = [session.guess], 1.5
    while timer.left and not structure.fixed:
        centre = session.best.plan if session.best else session.guess
        queue += structure.neighbours(centre, stride)
        if not (queue := [plan for plan in dict.fromkeys(queue) if plan not in tried]):
            if stride < 1.05:
                return
            stride = math.sqrt(stride)
            continue
        tried.update(queue[:jobs])
        session.perform([session.run(plan, heat) for plan in queue[:jobs]], timer.take(seconds))
        queue = []


def _wave(session: Session, plans: list[Plan], heat: float, warm: bool, timer: Timer) -> None:
    """A run on each thread; or, where windows can share the threads out, one run."""
    size = session.size(plans[0]) // (max(plans[0].visits) if session.structure.reducible else 1)
    count = 1 if needs_windows(session.ground, size, timer.left) else session.crew.jobs
    best = session.best
    rows = best.draft.rows if warm and best else None
    runs = [session.run(plans[i % len(plans)], heat, rows) for i in range(count)]
    if not any(session.perform(runs, timer)) and session.best is None:
        session.rescue()


def _leaders(session: Session, count: int) -> list[Plan]:
    return [finding.plan for finding in session.ranked()[:count]] or [session.guess]


def greedy(session: Session, timer: Timer) -> None:
    """Rank plans by quick descents, then descend fully under the best. It ends when they settle."""
    scout(session, 0.0, timer.share(0.5))
    for warm in False, not session.structure.fixed:
        if timer.left or not session.best:
            _wave(session, _leaders(session, 1), 0.0, warm, timer.share(1 if warm else 0.7))


def anneal(session: Session, timer: Timer) -> None:
    """Rank plans by short anneals, then make one long one on each thread."""
    scout(session, HOT, timer.share(0.3))
    while True:
        _wave(session, _leaders(session, 1), HOT, False, timer.take(_LONGEST_RUN))
        if timer.left < 0.02 * timer.seconds + 1e-3:
            return


def auto(session: Session, timer: Timer) -> None:
    """Rank plans, then take turns between fresh anneals of the leaders and reheats of the best."""
    if timer.left > 3 and session.structure.fixed and not session.best:
        _wave(session, [session.guess], HOT, False, timer.share(0.03))  # something to stop with
    scout(session, HOT, timer.share(0.3))
    turn = 0
    while True:
        leaders = _leaders(session, 1 + round(3 * (1 - timer.progress)))
        usual = min(_FULL_MOVES * pass_seconds(session, leaders[0]) + 0.004, _LONGEST_RUN)
        warm = turn % 2 == 1 or (turn > 0 and timer.progress > 0.8)
        seconds = usual * (0.5 if warm else 1)
        span = timer.take(seconds if 1.4 * seconds < timer.left else math.inf)
        if warm:
            _wave(session, leaders[:1], WARM * session.random.uniform(0.6, 1.6), True, span)
        else:
            shift = turn // 2 * session.crew.jobs % len(leaders)
            _wave(session, leaders[shift:] + leaders[:shift], HOT, False, span)
        turn += 1
        if timer.left < 0.01 * timer.seconds + 1e-3:
            return
