"""What a run is to do: the unit that every method is made of."""

from dataclasses import dataclass

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.search.draft import Draft
from designopt.search.engines.annealing import anneal
from designopt.search.engines.descent import descend
from designopt.search.engines.tabu import suits_tabu, tabu_search
from designopt.search.engines.walker import Start
from designopt.search.plans.structure import Plan
from designopt.search.starts.scatter import filled, first_rows
from designopt.search.timer import ONE_THREAD, Threads, Timer
from designopt.search.traits import Traits


@dataclass
class Run:
    traits: Traits
    plan: Plan
    shares: Floats  # of the budget, that the samples start with
    heat: float  # 0 makes the run greedy
    random: np.random.Generator
    warm: Ints | None = None  # rows to start from
    tabu: bool = False  # whether to take tabu steps, where they suit
    via_panel: bool = False  # whether a free layout is first searched as a panel
    threads: Threads = ONE_THREAD

    def start(self, traits: Traits, visits: Ints, rows: Ints | None) -> Start:
        if rows is None:  # a greedy run grows from the least design, which must be feasible
            rows = first_rows(traits, self.random, always=not self.heat)
        return filled(traits, rows, visits, self.shares, self.random)

    def improve(self, traits: Traits, start: Start, heat: float, timer: Timer) -> Draft | None:
        if not heat:
            return descend(traits, start, timer, self.random, self.threads)
        if self.tabu and suits_tabu(traits, start.counts, timer.left):
            return tabu_search(traits, start, heat, timer, self.random)
        return anneal(traits, start, heat, timer, self.random, self.threads)
