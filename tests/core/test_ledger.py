import threading
from dataclasses import replace

import numpy as np
import pytest

from designopt import Evaluation
from designopt.core import entry
from designopt.core.ground import lay_ground
from designopt.model.geo.travel import Travel
from designopt.search.draft import to_design
from designopt.search.schedule import HOT, Schedule
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker
from tests.core import variants


@pytest.mark.parametrize("seed", range(24))
def test_cost_and_value_stay_true_through_thousands_of_the_chains_own_moves(seed):
    random = np.random.default_rng(seed)
    travel = Travel(np.array([4.0, -1.0]), 0.7) if seed % 2 else None
    problem = replace(variants.problem(random), travel=travel, budget=300 + 150 * bool(travel))
    rows = np.array(variants.start(random, problem))
    timer = Timer(1.0, False, threading.Event())
    walker = Walker(lay_ground(problem), 150, seed)
    walker.load(Start.of(rows), timer)
    Schedule.begin(walker, 4 * HOT).set(walker, 0.0)
    for _ in range(4):
        fresh = Evaluation(problem, to_design(problem, walker.rows[:, :3]))
        assert walker.cost == pytest.approx(fresh.cost, rel=1e-9)
        assert walker.state.aeer == pytest.approx(fresh.aeer, rel=1e-6)
        walker.run(entry.ANNEAL, 0.003, timer)
    assert {*map(tuple, walker.rows[:, :3])} != {*map(tuple, rows)}
