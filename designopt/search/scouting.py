"""Rank plans by short runs of equal length: a pattern search, whose stride shrinks to one step."""

import math

from designopt.search.plans import STRIDE, Plan
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.waves import OVERHEAD, pass_seconds

_SCOUT_MOVES = 100  # for each observation, below which a run says little about its plan


def scout(
    session: Session, heat: float, timer: Timer, waves: int = 16, stride: float = STRIDE
) -> None:
    structure, jobs = session.structure, session.crew.jobs
    if structure.fixed:
        return
    shortest = _SCOUT_MOVES * pass_seconds(session, session.guess) + OVERHEAD
    if timer.left < 2 * shortest:
        return
    seconds = max(min(timer.left / waves, 40 * shortest), shortest)
    queue = session.leading_plans(jobs)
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
        scores |= dict.fromkeys(plans, math.inf)
        runs = [session.run(plans[i % len(plans)], heat) for i in range(jobs)]
        for draft in filter(None, session.perform(runs, timer.take(seconds))):
            # Many plans end in the same one, and luck alone would tell them apart.
            plan = session.plan_of(draft.rows)
            scores[plan] = min(draft.score(session.ground.terms), scores.get(plan, math.inf))
        centre, queue = min(scores, key=scores.__getitem__), []


def untried(session: Session, tried: set[Plan]) -> list[Plan]:
    """New plans next to the best ones. With few sites, the way between two good plans can dip."""
    known = [finding.plan for finding in session.ranked()]
    tried.update(known)
    near = (other for plan in known for other in session.structure.neighbours(plan, 1.0))
    fresh = [plan for plan in dict.fromkeys(near) if plan not in tried][: session.crew.jobs]
    tried.update(fresh)
    return fresh
