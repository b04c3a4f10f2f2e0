"""One annealing run, dense or in windows as its size and time suit."""

import numpy as np

from designopt.core import entry
from designopt.model.arrays import Ints
from designopt.search.draft import Draft
from designopt.search.engines.lanes import anneal_in_windows
from designopt.search.engines.schedule import Schedule
from designopt.search.engines.walker import Start, Walker
from designopt.search.timer import ONE_THREAD, Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def before_closing(traits: Traits, start: Start, timer: Timer) -> Timer:
    """All the time but that to value a dense chain's best design afresh."""
    return timer.take(timer.left - 2 * TUNING.call_work - traits.dense_sweep(start.counts))


def cool(walker: Walker, heat: float, timer: Timer, price: float = 0.0) -> None:
    """Anneal a dense chain. A `price` is for money that no budget bounds."""
    schedule = Schedule.begin(walker, heat)
    if price:
        walker.state.price = walker.state.usual_price = price
    batch = max(timer.left / TUNING.batches, TUNING.batch_work[0])
    while timer.left:
        schedule.set(walker, timer.progress(ahead=batch / 2))
        walker.run(entry.ANNEAL, batch, timer)


def anneal(
    traits: Traits,
    start: Start,
    heat: float,
    timer: Timer,
    random: np.random.Generator,
    threads: Threads = ONE_THREAD,
) -> Draft | None:
    """The best feasible design of a run, if it found one. A heat of zero only descends."""
    if traits.needs_windows(start.counts, timer.left):
        return anneal_in_windows(traits, start, heat, timer, random, threads)
    walker = Walker(traits, start.counts, int(random.integers(2**63)))
    walker.load(start, timer)
    cooling = before_closing(traits, start, timer)
    # Always descend briefly, even past the time limit: a raw start is poor.
    if heat and cooling.left < TUNING.batch_work[0]:
        heat, cooling = 0.0, timer.overtime(TUNING.batch_work[0])
    cool(walker, heat, cooling)
    return walker.best(timer)


def value(traits: Traits, rows: Ints, timer: Timer) -> Draft | None:
    """Those of the rows that a chain takes, as a draft, if they are feasible."""
    start = Start.of(rows, traits.samples)
    return anneal(traits, start, 0.0, timer.take(0), np.random.default_rng(0))
