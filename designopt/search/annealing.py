"""One annealing run, dense or in windows as its size and time suit."""

import numpy as np

from designopt.core import entry
from designopt.core.ground import Ground
from designopt.search.draft import Draft
from designopt.search.schedule import Schedule
from designopt.search.sweeps import anneal_in_windows
from designopt.search.timer import ALONE, Crew, Timer
from designopt.search.walker import Start, Walker

_ALWAYS_DENSE, _FRAGILE_DENSE, _NEVER_DENSE = 240, 800, 3000  # observations
_ENOUGH_MOVES = 4000  # for each observation; with fewer, cheaper moves in windows win
_BATCHES = 40
_SHORTEST = 5e-4  # seconds of a batch


def move_seconds(ground: Ground, size: int) -> float:
    """About what a move costs in a dense chain."""
    held, layers = (size + len(ground.existing)) / 2, len(ground.curves[0].share)
    return (200 + layers * held * (3 + held / 25)) * 1e-9


def closing_seconds(ground: Ground, size: int) -> float:
    """About what it costs to value a dense chain's best design afresh."""
    return 1e-4 + size * move_seconds(ground, size)


def needs_windows(ground: Ground, size: int, seconds: float) -> bool:
    total = size + len(ground.existing)
    if total <= _ALWAYS_DENSE or total > _NEVER_DENSE:
        return total > _NEVER_DENSE
    one_pass = size * move_seconds(ground, size)
    if ground.fragile:  # only a dense chain can hold the whole design to the conditioning guard
        return total > _FRAGILE_DENSE and seconds < 20 * one_pass
    return seconds < _ENOUGH_MOVES * one_pass


def cool(walker: Walker, heat: float, timer: Timer, price: float = 0.0) -> None:
    """Anneal a dense chain. A `price` is for money that no budget bounds."""
    schedule = Schedule.begin(walker, heat)
    if price:
        walker.state.price = walker.state.usual_price = price
    batch = max(timer.left / _BATCHES, _SHORTEST)
    while timer.left:
        schedule.set(walker, timer.progress + batch / 2 / timer.seconds)
        walker.run(entry.ANNEAL, batch, timer)


def anneal(
    ground: Ground,
    start: Start,
    heat: float,
    timer: Timer,
    random: np.random.Generator,
    crew: Crew = ALONE,
) -> Draft | None:
    """The best feasible design of a run, if it found one. A heat of zero only descends."""
    if needs_windows(ground, start.size, timer.left):
        return anneal_in_windows(ground, start, heat, timer, random, crew)
    walker = Walker(ground, start.size, int(random.integers(2**63)))
    walker.load(start, timer)
    cooling = timer.take(max(timer.left - closing_seconds(ground, start.size), 0))
    if heat and cooling.left < _SHORTEST:  # a start is so poor that a moment's descent is owed
        heat, cooling = 0.0, Timer(_SHORTEST, False, timer.stop, timer)
    cool(walker, heat, cooling)
    return walker.best(timer)
