"""Greedy construction, then swaps to a local optimum."""

import numpy as np

from designopt.core import entry
from designopt.search.draft import Draft
from designopt.search.engines.annealing import anneal
from designopt.search.engines.walker import Start, Walker
from designopt.search.timer import Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def descend(
    traits: Traits, start: Start, timer: Timer, random: np.random.Generator, threads: Threads
) -> Draft | None:
    """Grow the start's sure rows to the budget, and swap until no swap gains or time is up."""
    if traits.held(start.counts).sum() > TUNING.most_grown:
        return anneal(traits, start, 0.0, timer, random, threads)
    walker = Walker(traits, start.counts, int(random.integers(2**63)))
    sweep, size = traits.dense_sweep(start.counts), max(start.counts.sum(), 1)
    tries = int(min(TUNING.growth_tries, timer.left / 3 / sweep))
    # Fixed charges make the next observation a poor guide, so those designs start from the plan.
    growing = not (traits.charged_sites or traits.tariff.travel or tries < 4)
    walker.load(start._replace(rows=start.rows[: start.sure]) if growing else start, timer)

    before = np.inf
    while timer.left and walker.state.aeer < before * (1 - 1e-12):
        before = walker.state.aeer
        if walker.mix.only_additions():
            while timer.left and walker.run(entry.GROW, timer.left, timer, max(tries, 1)):
                pass
        walker.mix.serve(walker.mix.usual)
        _settle(walker, TUNING.patience * sweep, timer)
        if not traits.ground.panel and traits.candidates.sum() * sweep / size < timer.left:
            _exchange(walker, timer)
    if growing and not timer.left:  # out of time: spend what is left at random
        rows = np.vstack([walker.rows[:, :3], start.rows[start.sure :]])
        walker.load(start._replace(rows=rows, sure=len(walker.rows)), timer)
    return walker.best(timer)


def _settle(walker: Walker, work: float, timer: Timer) -> None:
    """Take every drawn move that gains, of all kinds, until a spell passes with none."""
    before = np.inf
    while timer.left and walker.state.aeer < before * (1 - 1e-6):
        before, spell = walker.state.aeer, timer.take(work)
        while spell.left:
            walker.run(entry.ANNEAL, work / 4, spell)


def _exchange(walker: Walker, timer: Timer) -> None:
    """Offer every candidate for every observation, a table's worth at a time."""
    rows = (len(walker.rows) + len(walker.ground.existing) + 1) * len(walker.chain.weight)
    columns = max(TUNING.table_size // rows, 256)
    with walker.tables(columns):
        for first in range(0, walker.traits.candidates.max(), columns):
            if timer.left:
                walker.run(entry.TABULATE, 0.0, timer, first)
            while timer.left and walker.run(entry.EXCHANGE, 0.0, timer):
                pass
