"""The default method: rank plans, then take turns between fresh runs and work on the best."""

import itertools
import math
from collections.abc import Iterable, Iterator

from designopt.search.breeding import breed, splice
from designopt.search.crystal import crystallises
from designopt.search.plans import Plan
from designopt.search.schedule import HOT, WARM
from designopt.search.scouting import scout, untried
from designopt.search.session import Session
from designopt.search.timer import Timer
from designopt.search.waves import (
    FULL_MOVES,
    LONGEST_RUN,
    OVERHEAD,
    done,
    in_windows,
    pass_seconds,
    rows_in_play,
    wave,
)

_LOOK_MOVES = 100  # for each observation, by which a run has about the right split
_LARGE = 600  # observations, past which a run's luck averages out and length is all that pays
_CLOSE = 5e-4  # of AEER: what work on a design may still gain
_BREEDING = 0.8  # of the time for such work
_RACE = 0.12  # of the time, for each of two starts


def auto(session: Session, timer: Timer) -> None:
    _first_look(session, timer)
    scout(session, HOT, timer.share(0.15))
    if session.ground.panel:  # its plan binds it, where a free layout's only shapes the start
        scout(session, HOT, timer.share(0.25), waves=6, stride=1.0)
    turns = _Turns(session, timer)
    turns.race_starts()
    for turn in itertools.count():
        if done(session, timer):
            return
        late = timer.progress > 0.85
        if session.best and (turn % 2 or late):
            turns.improve(late)
        else:
            turns.start_afresh(explore=turn % 4 == 0)
        splice(session, timer)


def _first_look(session: Session, timer: Timer) -> None:
    """Where no plans are scouted: a design to show if stopped, whose split later runs start at."""
    if session.structure.fixed and not session.best:
        seconds = max(_LOOK_MOVES * pass_seconds(session, session.guess), 0.02 * timer.left)
        if 2 * OVERHEAD < seconds < timer.left / 3:
            wave(session, [session.guess], HOT, timer.take(min(seconds, LONGEST_RUN)))


class _Turns:
    def __init__(self, session: Session, timer: Timer) -> None:
        self.session, self.timer = session, timer
        # A panel is bound by its plan, and many plans come close, so it spreads its effort wider.
        self.rugged = session.ground.panel and not session.structure.fixed
        self.tried: set[Plan] = set()
        self.founders = [finding.draft for finding in session.findings]
        self.records = {True: math.inf, False: math.inf}  # of tailored and of plain fresh runs
        self.styles = self._styles()

    def _styles(self) -> Iterator[bool]:
        """Neither style wins on every problem, so two runs in three go to the one that leads."""
        for follows in itertools.cycle([True, False, True]):
            yield follows == (self.records[True] <= self.records[False])

    def race_starts(self) -> None:
        """A large design has time for about one full run, so two short ones choose its style."""
        session, seconds = self.session, min(_RACE * self.timer.left, LONGEST_RUN)
        plan = session.leading_plans(1)[0]
        if not crystallises(session.ground, session.structure.size(plan)):
            return
        if seconds < _LOOK_MOVES * pass_seconds(session, plan):
            self.styles = itertools.repeat(False)  # a crystal pays only at about the right split
        elif in_windows(session, plan, self.timer.left):
            for tailored in True, False:
                self._fresh_wave([plan], self.timer.take(seconds), [tailored])

    def start_afresh(self, explore: bool) -> None:
        session = self.session
        plans = session.leading_plans(session.crew.jobs * (4 if self.rugged else 1))
        if self.rugged:
            strangers = untried(session, self.tried) if explore else []
            plans = strangers or [plans[i] for i in session.random.permutation(len(plans))]
        elif explore:
            plans[1:1] = [rival.plan for rival in session.contenders(math.inf)[1:]]
        self._fresh_wave(plans, self._span(warm=False), self.styles)

    def improve(self, late: bool) -> None:
        """Cross the best design with others, then reheat it."""
        session, random, span = self.session, self.session.random, self._span(warm=True)
        margin = 0.0 if late else _CLOSE
        breed(session, self.founders, margin, span.share(_BREEDING))
        wide = self.rugged and not late
        bests = session.ranked()[: 3 * session.crew.jobs] if wide else session.contenders(margin)
        origins = [(bests[i].plan, bests[i].draft.rows) for i in random.permutation(len(bests))]
        wave(session, origins, WARM * random.uniform(0.6, 1.8), span.share(1), self.styles)

    def _fresh_wave(self, plans: list[Plan], span: Timer, styles: Iterable[bool]) -> None:
        for run, draft in wave(self.session, plans, HOT, span, styles):
            score = draft.score(self.session.ground.terms)
            self.records[run.tailored] = min(self.records[run.tailored], score)
            self.founders.append(draft)

    def _span(self, warm: bool) -> Timer:
        session, timer, rugged = self.session, self.timer, self.rugged
        plan = session.leading_plans(1)[0]
        large = rows_in_play(session, plan) > _LARGE
        full = FULL_MOVES * pass_seconds(session, plan) * (4 if large else 1) + OVERHEAD
        seconds = max(full / 2, timer.seconds / 80) if rugged else max(full, timer.seconds / 12)
        seconds = min(seconds, LONGEST_RUN) / (2 if warm and not rugged else 1)
        return timer.take(seconds if 1.5 * seconds < timer.left else math.inf)
