from dataclasses import replace

import numpy as np
import pytest

from designopt import Evaluation
from designopt.core import entry
from designopt.model.geo.travel import Travel
from designopt.search.draft import to_design
from designopt.search.engines.schedule import Schedule
from designopt.search.engines.walker import Walker
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING
from tests.core import variants


@pytest.mark.parametrize("seed", range(24))
def test_cost_and_value_stay_true_through_thousands_of_the_chains_own_moves(seed):
    random = np.random.default_rng(seed)
    travel = Travel(np.array([4.0, -1.0]), 0.7) if seed % 2 else None
    samples = (2, 3, 12)[seed % 3]
    problem = replace(variants.problem(random, samples), travel=travel)
    problem = replace(problem, budget=200 + 50 * samples + 150 * bool(travel))
    rows, timer = np.array(variants.start(random, problem)), Timer(1e9)
    walker = Walker(Traits(problem), np.full(samples, 40), seed)
    walker.load_rows(rows, timer)
    Schedule.begin(walker, 4 * TUNING.hot).set(walker, 0.0)
    for _ in range(4):
        fresh = Evaluation(problem, to_design(problem, walker.rows[:, :3]))
        assert walker.cost == pytest.approx(fresh.cost, rel=1e-9)
        assert walker.state.aeer == pytest.approx(fresh.aeer, rel=1e-6, abs=1e-9)
        walker.run(entry.ANNEAL, 1.5e6, timer)
    assert {*map(tuple, walker.rows[:, :3])} != {*map(tuple, rows)}
