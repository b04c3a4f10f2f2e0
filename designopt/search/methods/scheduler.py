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
    scouting: bool = False  # its runs only rank plans, so they may be short
    repeats: bool = True  # whether it goes on until its time is up


METHODS = {
    "auto": [
        Stage(0.2, 16, (by.scout,), scouting=True),
        Stage(0.85, 12, (by.afresh, by.tabu, by.via_panel, by.reheat, by.tabu, by.scout)),
        Stage(1.0, 3, (by.reheat,)),
    ],
    "anneal": [Stage(0.35, 16, (by.scout,), scouting=True), Stage(1.0, 1, (by.afresh,))],
    "greedy": [
        Stage(0.5, 16, (partial(by.scout, greedy=True),), scouting=True),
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
        if not stage.scouting:
            _go_through(stage, session, timer, _full_run(session))
            continue
        shortest = TUNING.scout_sweeps * sweep_work(session) + TUNING.run_work
        if session.structure.has_choice and stage.share * timer.left > 2 * shortest:
            _go_through(stage, session, timer, shortest)


def _full_run(session: Session) -> float:
    size = session.structure.rows_in_play(*session.leader()).sum()
    sweeps = TUNING.full_sweeps * max(size / TUNING.lucky_size, 1)
    return sweeps * sweep_work(session) + TUNING.run_work


def _go_through(stage: Stage, session: Session, timer: Timer, shortest: float) -> None:
    turns, later = itertools.cycle(stage.strategies), (1 - stage.share) * timer.remaining
    length = min(max(stage.share * timer.left / stage.waves, shortest), TUNING.longest_run)
    if stage.scouting:
        length = min(length, 40 * shortest)
    least = min(length / 2, TUNING.run_work) / timer.clock.pace
    while timer.remaining > later + least or not (session.findings or stage.scouting):
        # A run too short to be worth making after this one gives this one its time.
        last = stage.repeats and not stage.scouting and timer.left < 1.5 * length
        wave = timer.take(math.inf if last else length)
        if not (runs := _propose(session, turns, len(stage.strategies), wave.left)):
            return
        session.perform(runs, wave)
        if not stage.scouting:
            session.ensure_design(timer)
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
