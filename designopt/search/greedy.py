"""Greedy construction, then swaps to a local optimum."""

import numpy as np

from designopt.core import entry
from designopt.core.ground import Ground, candidate_counts
from designopt.search.annealing import anneal, move_seconds
from designopt.search.draft import Draft
from designopt.search.timer import Crew, Timer
from designopt.search.walker import Start, Walker

_MOST_DENSE = 900  # observations; a larger design is scattered, and descends in windows
_TRIES = 400  # additions drawn for each one made
_TABLE_SIZE = 100_000  # numbers, so that the tables stay in the processor's cache
_PATIENCE = 150  # moves for each observation that must fail before a design counts as settled


def descend(
    ground: Ground, start: Start, timer: Timer, random: np.random.Generator, crew: Crew
) -> Draft | None:
    """Grow the start's sure rows to the budget, and swap until no swap gains or time is up."""
    if start.size + len(ground.existing) > _MOST_DENSE:
        return anneal(ground, start, 0.0, timer, random, crew)
    walker = Walker(ground, start.size, int(random.integers(2**63)))
    move = move_seconds(ground, start.size)
    tries = int(min(_TRIES, timer.left / 3 / (start.size + 1) / move))
    # Fixed charges make the next observation a poor guide, so those designs start from the plan.
    lumpy = ground.tariff.site.any() or ground.tariff.travel or tries < 4
    walker.load(start if lumpy else Start.of(start.rows[: start.sure]), timer)
    candidates = int(candidate_counts(ground).max())

    before = np.inf
    while timer.left and walker.state.aeer < before * (1 - 1e-12):
        before = walker.state.aeer
        if walker.menu.only_additions():
            while timer.left and walker.run(entry.GROW, timer.left, timer, max(tries, 1)):
                pass
        walker.menu.serve(walker.menu.usual)
        _settle(walker, _PATIENCE * (start.size + 1) * move, timer)
        if not ground.panel and 2 * candidates * move < timer.left:
            _exchange(walker, candidates, timer)
    if not lumpy and not timer.left:  # out of time: spend what is left at random
        rows = np.vstack([walker.rows[:, :3], start.rows[start.sure :]])
        walker.load(Start(rows, len(walker.rows), start.size), timer)
    return walker.best(timer)


def _settle(walker: Walker, seconds: float, timer: Timer) -> None:
    """Take every drawn move that gains, of all kinds, until a spell passes with none."""
    before = np.inf
    while timer.left and walker.state.aeer < before * (1 - 1e-6):
        before, spell = walker.state.aeer, timer.take(seconds)
        while spell.left:
            walker.run(entry.ANNEAL, seconds / 4, spell)


def _exchange(walker: Walker, candidates: int, timer: Timer) -> None:
    """Offer every candidate for every observation, a table's worth at a time."""
    rows = (len(walker.rows) + len(walker.ground.existing) + 1) * len(walker.chain.weight)
    columns = min(max(_TABLE_SIZE // rows, 256), candidates)
    with walker.tables(columns):
        for first in range(0, candidates, columns):
            if timer.left:
                walker.run(entry.TABULATE, 0.0, timer, first)
            while timer.left and walker.run(entry.EXCHANGE, 0.0, timer):
                pass
