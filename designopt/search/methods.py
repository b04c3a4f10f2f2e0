"""The search methods, each a way to spend time on runs."""

import itertools
import math

import numpy as np

from designopt.search.annealing import move_seconds, needs_windows
from designopt.search.plans import Plan
from designopt.search.schedule import HOT, WARM
from designopt.search.session import Finding, Session
from designopt.search.timer import Timer

_STRIDE = 1.3  # the factor by which scouting first varies a plan's counts
_SCOUT_MOVES = 100  # for each observation, below which a run says little about its plan
_FULL_MOVES = 3000  # past this, more runs pay better than longer ones
_LARGE = 600  # observations, past which a run's luck averages out and length is all that pays
_OVERHEAD = 0.006  # seconds of Python around a run
_LONGEST_RUN = 120.0  # seconds; what a killed search can lose
_WINDOW_MOVE = 1e-6  # seconds, for each layer


def _rows_in_play(session: Session, plan: Plan) -> int:
    reduced = session.structure.reducible and not len(session.ground.existing)
    return math.ceil(session.size(plan) / (np.mean(plan.visits) if reduced else 1))


def pass_seconds(session: Session, plan: Plan) -> float:
    """About what one move for each observation costs."""
    size, layers = _rows_in_play(session, plan), len(session.ground.curves[0].share)
    modes = 2 if session.structure.reducible else 1
    return size * modes * min(move_seconds(session.ground, size), layers * _WINDOW_MOVE)


def usual_seconds(session: Session) -> float:
    """The work that suits a problem's size, for a search with no time limit."""
    runs = 2 if session.structure.fixed else 6
    patience = np.clip(session.size(session.guess) / 400, 8, 30)
    return float(np.clip(runs * _FULL_MOVES * pass_seconds(session, session.guess), 2, patience))


def scout(session: Session, heat: float, stride: float, waves: int, timer: Timer) -> None:
    """Rank plans by runs of equal length: a pattern search, whose stride shrinks to one step."""
    structure, jobs = session.structure, session.crew.jobs
    shortest = _SCOUT_MOVES * pass_seconds(session, session.guess) + _OVERHEAD
    if structure.fixed or timer.left < 2 * shortest:
        return
    seconds = max(min(timer.left / waves, 40 * shortest), shortest)
    queue = _leaders(session, jobs)
    centre, scores = queue[0], dict[Plan, float]()
    while timer.left > seconds / 2:
        queue = [
            plan for plan in queue + structure.neighbours(centre, stride) if plan not in scores
        ]
        if not (plans := list(dict.fromkeys(queue))[:jobs]):
            if stride < 1.15:
                return
            stride = math.sqrt(stride)
            continue
        runs = [session.run(plans[i % len(plans)], heat) for i in range(jobs)]
        for run, draft in zip(runs, session.perform(runs, timer.take(seconds)), strict=True):
            score = draft.score(session.ground.terms) if draft else math.inf
            scores[run.plan] = min(score, scores.get(run.plan, math.inf))
        centre, queue = min(scores, key=scores.__getitem__), []


def _leaders(session: Session, count: int) -> list[Plan]:
    return [finding.plan for finding in session.ranked()[:count]] or [session.guess]


def _wave(
    session: Session,
    origins: list[Plan] | list[Finding],
    heat: float,
    timer: Timer,
    tabu: tuple[bool, ...] = (False,),
) -> None:
    """A run on each thread, afresh or from designs; one run where windows share the work out."""
    pairs = [(o.plan, o.draft.rows) if isinstance(o, Finding) else (o, None) for o in origins]
    windows = needs_windows(session.ground, _rows_in_play(session, pairs[0][0]), timer.left)
    # Threads set their runs up one after another, which the shortest runs cannot afford.
    alone = (windows and not session.problem.travel) or timer.left < 2 * _OVERHEAD
    count = 1 if alone else session.crew.jobs
    choices = zip(itertools.cycle(pairs), itertools.cycle(tabu), range(count))
    runs = [session.run(plan, heat, rows, swaps) for (plan, rows), swaps, _ in choices]
    if not any(session.perform(runs, timer)) and session.best is None:
        session.rescue()


def _spent(timer: Timer) -> bool:
    return timer.left < min(0.02 * timer.seconds + 1e-3, 2 * _OVERHEAD)


def greedy(session: Session, timer: Timer) -> None:
    """Rank plans by quick descents, then descend fully under the best. It ends when they settle."""
    scout(session, 0.0, _STRIDE, 16, timer.share(0.5))
    _wave(session, _leaders(session, 1), 0.0, timer.share(1.0 if session.structure.fixed else 0.7))
    if timer.left and not session.structure.fixed:
        _wave(session, session.ranked()[:1], 0.0, timer)


def anneal(session: Session, timer: Timer) -> None:
    """Rank plans by short anneals, then make one long one on each thread."""
    scout(session, HOT, _STRIDE, 16, timer.share(0.35))
    while not (session.best and _spent(timer)):
        _wave(session, _leaders(session, 1), HOT, timer.take(_LONGEST_RUN))


def auto(session: Session, timer: Timer) -> None:
    """Rank plans, then take turns between fresh runs of the leaders and reheats of the best."""
    if timer.left > 3 and session.structure.fixed and not session.best:
        _wave(session, [session.guess], HOT, timer.share(0.02))  # something to show if stopped
    scout(session, HOT, _STRIDE, 16, timer.share(0.15))
    scout(session, HOT, 1.0, 6, timer.share(0.25))
    # A panel is bound by its plan, and many plans come close, so it spreads its effort wider.
    rugged = session.ground.panel and not session.structure.fixed
    jobs, random, tried = session.crew.jobs, session.random, set[Plan]()
    for turn in itertools.count():
        if session.best and _spent(timer):
            return
        late = timer.progress > 0.85
        plans, warm = _leaders(session, 4 * jobs if rugged else jobs), turn % 2 or late
        large = _rows_in_play(session, plans[0]) > _LARGE
        full = _FULL_MOVES * pass_seconds(session, plans[0]) * (4 if large else 1) + _OVERHEAD
        seconds = max(full / 2, timer.seconds / 80) if rugged else max(full, timer.seconds / 12)
        seconds = min(seconds, _LONGEST_RUN) / (2 if warm and not rugged else 1)
        span = timer.take(seconds if 1.5 * seconds < timer.left else math.inf)
        # Neither annealing nor tabu search wins on every problem, so they share the runs.
        tabu = (True, False) if turn % 4 < 2 else (False, True)
        if session.best and warm:
            origins = session.ranked()[: 3 * jobs if rugged and not late else 1]
            origins = [origins[i] for i in random.permutation(len(origins))]
            _wave(session, origins, WARM * random.uniform(0.6, 1.8), span, tabu)
        else:
            plans = [plans[i] for i in random.permutation(len(plans))] if rugged else plans
            strangers = _untried(session, tried) if rugged and turn % 4 == 0 else []
            _wave(session, strangers or plans, HOT, span, tabu)


def _untried(session: Session, tried: set[Plan]) -> list[Plan]:
    """New plans next to the best ones. With few sites, the way between two good plans can dip."""
    known = [finding.plan for finding in session.ranked()]
    tried.update(known)
    near = (other for plan in known for other in session.structure.neighbours(plan, 1.0))
    fresh = [plan for plan in dict.fromkeys(near) if plan not in tried][: session.crew.jobs]
    tried.update(fresh)
    return fresh
