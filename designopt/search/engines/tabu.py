"""One tabu run, for designs small enough that every swap can be weighed at every step."""

import numpy as np

from designopt.core import entry
from designopt.model.arrays import Ints
from designopt.search.draft import Draft
from designopt.search.engines.annealing import before_closing, cool
from designopt.search.engines.walker import Start, Walker
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def suits_tabu(traits: Traits, counts: Ints, work: float) -> bool:
    held = traits.held(counts)
    swaps = len(traits.ground.weights) * int(held @ traits.candidates)
    affordable = swaps <= TUNING.most_swaps and held.sum() * swaps / 3 < work  # two steps for each
    return affordable and traits.swaps_are_free and not traits.ground.panel


def tabu_search(
    traits: Traits, start: Start, heat: float, timer: Timer, random: np.random.Generator
) -> Draft | None:
    """A brief anneal spends the budget and settles the split; swaps then keep the cost."""
    walker = Walker(traits, start.counts, int(random.integers(2**63)))
    walker.load(start, timer)
    cool(walker, heat, timer.share(TUNING.tabu_settling))
    walker.state.ceiling = traits.rules.budget  # a very brief anneal ends with it still soft
    with walker.tables(int(traits.candidates.max())):
        walker.run(entry.TABULATE, 0.0, timer)
        steps = before_closing(traits, start, timer)
        while steps.left:
            walker.run(entry.TABU, steps.left, steps)
    return walker.best(timer)
