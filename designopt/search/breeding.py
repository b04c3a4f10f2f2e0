"""Join parts of designs: whole samples, or sides of a cut, as Deaven and Ho do with atoms.

Far-apart parts of a design hardly feel each other, so no one run is the luckiest in all of them.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from designopt.core.ground import Ground
from designopt.model.arrays import Ints
from designopt.search.draft import Draft
from designopt.search.schedule import COOL
from designopt.search.session import Session
from designopt.search.tabu import suits_tabu
from designopt.search.timer import Timer
from designopt.search.waves import OVERHEAD, in_windows, pass_seconds, wave

_DONORS = 6
_CHILD_MOVES = 200  # for each observation: enough to heal the cut
_WHOLE_SAMPLE = 0.3  # the chance that the cut takes all of a sample
_LEAST_PART = 0.3


def _joins_cheaply(session: Session) -> bool:
    """Parts of tours make no tour, and windows are too rough to value a small gain."""
    return not (session.ground.tariff.travel or in_windows(session, session.guess, 0))


def splice(session: Session, timer: Timer) -> None:
    """Give the best design any better sample of the same size that another has, if it fits."""
    if len(session.findings) < 2 or not _joins_cheaply(session):
        return
    for sample in range(2):
        best, *others = (found.draft for found in sorted(session.findings, key=session.score))
        terms = session.ground.terms * (np.arange(3) == sample)
        kept, bar = best.rows[best.rows[:, 0] != sample], best.score(terms) * (1 - 1e-9)
        better = (draft for draft in others if draft.score(terms) < bar)
        for draft in sorted(better, key=lambda draft: draft.score(terms)):
            given = draft.rows[draft.rows[:, 0] == sample]
            if len(kept) + len(given) == len(best.rows) and set(kept[:, 1]).isdisjoint(given[:, 1]):
                session.consider(np.vstack([kept, given]), timer)
                break


def breed(session: Session, founders: Sequence[Draft], margin: float, timer: Timer) -> None:
    """Short, cool runs from the `contenders`, each with a part of one of the best founders."""
    ground, random = session.ground, session.random
    # A cut would break a panel, and small designs gain more from tabu steps.
    small = suits_tabu(ground, session.structure.size(session.guess), math.inf)
    if len(founders) < 2 or ground.panel or small or not _joins_cheaply(session):
        return
    donors = sorted(founders, key=lambda draft: draft.score(ground.terms))[:_DONORS]
    seconds = _CHILD_MOVES * pass_seconds(session, session.guess) + OVERHEAD
    turns = itertools.count()
    while timer.left > seconds:
        children, bests = [], session.contenders(margin)
        for at in random.integers(len(donors), size=session.crew.jobs):
            best = bests[next(turns) % len(bests)]
            rows = crossed(
                ground, best.draft.rows, donors[at].rows, session.structure.charged, random
            )
            children.append((best.plan, rows))
        wave(session, children, COOL, timer.take(seconds))


def crossed(
    ground: Ground, rows: Ints, donor: Ints, same_dates: bool, random: np.random.Generator
) -> Ints:
    """The rows, with part of one sample taken from the donor. `same_dates` adds no occasion."""
    sample = random.integers(2)
    own, theirs = rows[rows[:, 0] == sample], donor[donor[:, 0] == sample]
    if not (len(own) and len(theirs)):
        return rows
    if same_dates:
        dates, (given, rank) = np.unique(own[:, 2]), np.unique(theirs[:, 2], return_inverse=True)
        theirs[:, 2] = dates[np.rint(rank * (len(dates) - 1) / max(len(given) - 1, 1)).astype(int)]
    if random.random() < _WHOLE_SAMPLE:
        own = own[:0]
    else:
        heading, count = random.normal(size=2), round(random.uniform(_LEAST_PART, 1) * len(own))
        own, theirs = (
            part[np.argsort(ground.points[part[:, 1], :2] @ heading)] for part in (own, theirs)
        )
        own, theirs = own[count:], theirs[:count]
    return np.vstack([rows[rows[:, 0] != sample], own, theirs])
