"""The search methods, each a way to spend time on runs."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from designopt.search.breeding import breed
from designopt.search.plans import Plan
from designopt.search.schedule import HOT, WARM
from designopt.search.scouting import scout, untried
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.waves import OVERHEAD, pass_seconds, rows_in_play, wave

_FULL_MOVES = 3000  # for each observation; past this, more runs pay better than longer ones
_LARGE = 600  # observations, past which a run's luck averages out and length is all that pays
_LONGEST_RUN = 120.0  # seconds; what a killed search can lose


def usual_seconds(session: Session) -> float:
    """The work that suits a problem's size, for a search with no time limit."""
    runs = 2 if session.structure.fixed else 6
    patience = np.clip(session.size(session.guess) / 400, 8, 30)
    return float(np.clip(runs * _FULL_MOVES * pass_seconds(session, session.guess), 2, patience))


def greedy(session: Session, timer: Timer) -> None:
    """Rank plans by quick descents, then descend fully under the best. It ends when they settle."""
    scout(session, 0.0, timer.share(0.5))
    wave(session, session.leading_plans(1), 0.0, timer.share(1 if session.structure.fixed else 0.7))
    if timer.left and not session.structure.fixed:
        wave(session, session.ranked()[:1], 0.0, timer)


def anneal(session: Session, timer: Timer) -> None:
    """Rank plans by short anneals, then make one long one on each thread."""
    scout(session, HOT, timer.share(0.35))
    while not _done(session, timer):
        wave(session, session.leading_plans(1), HOT, timer.take(_LONGEST_RUN))


def auto(session: Session, timer: Timer) -> None:
    """Rank plans, then take turns between fresh runs of the leaders and work on the best design."""
    if timer.left > 3 and session.structure.fixed and not session.best:
        wave(session, [session.guess], HOT, timer.share(0.02))  # something to show if stopped
    scout(session, HOT, timer.share(0.15))
    scout(session, HOT, timer.share(0.25), waves=6, stride=1.0)

    # A panel is bound by its plan, and many plans come close, so it spreads its effort wider.
    rugged = session.ground.panel and not session.structure.fixed
    jobs, random, tried = session.crew.jobs, session.random, set[Plan]()
    records = {True: math.inf, False: math.inf}  # of fresh runs with and without tabu steps
    tabu = _favouring_the_leader(records)
    founders = [finding.draft for finding in session.findings]
    for turn in itertools.count():
        if _done(session, timer):
            return
        late = timer.progress > 0.85
        warm = bool(session.best and (turn % 2 or late))
        span = _span(session, timer, rugged, warm)
        if warm:
            breed(session, founders, span.share(0.8))
            bests = session.ranked()[: 3 * jobs if rugged and not late else 1]
            bests = [bests[i] for i in random.permutation(len(bests))]
            wave(session, bests, WARM * random.uniform(0.6, 1.8), span.share(1), tabu)
            continue
        plans = session.leading_plans(4 * jobs if rugged else jobs)
        if rugged:
            strangers = untried(session, tried) if turn % 4 == 0 else []
            plans = strangers or [plans[i] for i in random.permutation(len(plans))]
        for run, draft in wave(session, plans, HOT, span, tabu):
            founders.append(draft)
            records[run.tabu] = min(records[run.tabu], draft.score(session.ground.terms))


def _favouring_the_leader(records: dict[bool, float]) -> Iterator[bool]:
    """Neither annealing nor tabu search wins on every problem. Two runs in three go to the best."""
    for follows in itertools.cycle([True, False, True]):
        yield follows == (records[True] <= records[False])


def _span(session: Session, timer: Timer, rugged: bool, warm: bool) -> Timer:
    """The time for one of `auto`'s waves."""
    plan = session.leading_plans(1)[0]
    large = rows_in_play(session, plan) > _LARGE
    full = _FULL_MOVES * pass_seconds(session, plan) * (4 if large else 1) + OVERHEAD
    seconds = max(full / 2, timer.seconds / 80) if rugged else max(full, timer.seconds / 12)
    seconds = min(seconds, _LONGEST_RUN) / (2 if warm and not rugged else 1)
    return timer.take(seconds if 1.5 * seconds < timer.left else math.inf)


def _done(session: Session, timer: Timer) -> bool:
    return bool(session.best) and timer.left < min(0.02 * timer.seconds + 1e-3, 2 * OVERHEAD)
