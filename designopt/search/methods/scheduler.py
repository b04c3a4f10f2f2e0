"""The one scheduler. A method is a list of stages, in each of which strategies take turns."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from designopt.search.methods import strategies as by
from designopt.search.methods.strategies import Strategy
from designopt.search.runs.run import Run
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.tuning import TUNING


class Stage(NamedTuple):
    share: float  # of the time that is left
    waves: int  # at most, of a run on each thread; fewer where runs would be too short
    strategies: tuple[Strategy, ...]
    brief: bool = False  # whether its runs are worth making even when short
    repeats: bool = True  # whether it goes on until its time is up


_VARIED = (
    by.patterned,
    *(by.tabu, by.afresh, by.tabu, by.via_panel),
    *(by.tabu, by.afresh, by.tabu, by.reheat, by.scout),
)
METHODS = {
    "auto": [
        Stage(0.12, 12, (by.first_look, by.scout), brief=True),
        Stage(0.35, 24, (by.scout_panels,), brief=True),
        Stage(0.85, 12, _VARIED),
        Stage(1.0, 3, (by.reheat,), brief=True),
    ],
    "anneal": [Stage(0.25, 16, (by.scout,), brief=True), Stage(1.0, 1, (by.afresh,))],
    "greedy": [
        Stage(0.5, 16, (partial(by.scout, greedy=True),), brief=True),
        Stage(0.7, 1, (partial(by.afresh, greedy=True),), repeats=False),
        Stage(1.0, 1, (by.polish,), repeats=False),
    ],
}


def sweep_work(session: Session) -> float:
    """About the work of one move for each observation."""
    return session.traits.sweep(session.structure.rows_in_play(*session.leader()))


def usual_work(session: Session) -> float:
    """What suits a problem's size, for a search with no time limit."""
    runs = 6 if session.structure.has_choice else 2
    size, (least, most) = session.structure.counts(*session.leader()).sum(), TUNING.usual_work
    most *= np.clip(size / TUNING.usual_size, 1, 5)
    return float(np.clip(runs * TUNING.full_sweeps * sweep_work(session), least, most))


def schedule(stages: Sequence[Stage], session: Session, timer: Timer) -> None:
    for stage in stages:
        plan, shares = session.leader()
        counts = session.structure.rows_in_play(plan, shares)
        sweep = session.traits.sweep(counts)
        brief = TUNING.brief_sweeps * sweep + TUNING.run_work
        if stage.brief and stage.share * timer.left > brief:
            _go_through(stage, session, timer.share(stage.share), brief)
        elif not stage.brief:
            # A larger design takes longer. So do sites whose visits must cover the cases.
            visits = (
                np.mean(plan.visits) if session.problem.here and not session.structure.panel else 1
            )
            full = TUNING.full_sweeps * max(counts.sum() / TUNING.lucky_size, 1) * visits * sweep
            # Later stages get no time that is too short for a run, and none of a large design's.
            alone = (1 - stage.share) * timer.left < brief or session.traits.needs_windows(
                counts, timer.left
            )
            _go_through(stage, session, timer.share(1 if alone else stage.share), full + brief)


def _go_through(stage: Stage, session: Session, timer: Timer, shortest: float) -> None:
    turns = itertools.cycle(stage.strategies)
    length = min(max(timer.left / stage.waves, shortest), TUNING.longest_run)
    while timer.left > min(length / 2, TUNING.run_work) or not (session.findings or stage.brief):
        # A run too short to be worth making after this one gives this one its time.
        wave = timer.take(length if timer.left > 1.5 * length else math.inf)
        if not (runs := _propose(session, turns, len(stage.strategies), wave.left)):
            return
        session.perform(runs, wave)
        if not stage.brief:
            session.ensure_design(timer.clock.stop)
        if not stage.repeats:
            return


def _propose(session: Session, turns: Iterator[Strategy], choices: int, work: float) -> list[Run]:
    """A run for each thread, or a single one where windows share the work out."""
    traits, counts = session.traits, session.structure.rows_in_play(*session.leader())
    in_lanes = traits.needs_windows(counts, work) and not traits.tariff.travel
    # Threads set their runs up one after another, which the shortest runs cannot afford.
    wanted = 1 if in_lanes or work < 2 * TUNING.run_work else session.threads.jobs
    offers = (strategy(session, work) for strategy in itertools.islice(turns, wanted * choices))
    return list(itertools.islice(filter(None, offers), wanted))
