"""One tabu run, for designs small enough that every swap can be weighed at every step."""

import numpy as np

from designopt.core import entry
from designopt.core.ground import Ground, candidate_counts
from designopt.search.annealing import closing_seconds, cool
from designopt.search.draft import Draft
from designopt.search.schedule import swaps_are_free
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker

_MOST_SWAPS = 200_000  # observations by candidates by layers; past this, annealing goes further
_SWAP_SECONDS = 4e-10
_LEAST_STEPS = 2  # for each observation
_SETTLING = 0.12  # of the time


def suits_tabu(ground: Ground, size: int, seconds: float) -> bool:
    total, layers = size + len(ground.existing), len(ground.curves[0].share)
    swaps = total * layers * int(candidate_counts(ground).max())
    affordable = swaps <= _MOST_SWAPS and _LEAST_STEPS * total * swaps * _SWAP_SECONDS < seconds
    return affordable and not ground.panel and swaps_are_free(ground)


def tabu_search(
    ground: Ground, start: Start, heat: float, timer: Timer, random: np.random.Generator
) -> Draft | None:
    """A brief anneal spends the budget and settles the split; swaps then keep the cost."""
    walker = Walker(ground, start.size, int(random.integers(2**63)))
    walker.load(start, timer)
    cool(walker, heat, timer.share(_SETTLING))
    walker.state.ceiling = ground.rules.budget  # a very brief anneal ends with it still soft
    with walker.tables(int(candidate_counts(ground).max())):
        walker.run(entry.TABULATE, 0.0, timer)
        steps = timer.take(max(timer.left - closing_seconds(ground, start.size), 0))
        while steps.left:
            walker.run(entry.TABU, steps.left, steps)
    return walker.best(timer)
