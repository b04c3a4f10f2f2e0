import threading
from dataclasses import replace

import numpy as np
import pytest

from designopt import Evaluation, Prices
from designopt.core import entry
from designopt.core.ground import candidate_counts, lay_ground
from designopt.search.draft import to_design
from designopt.search.timer import Timer
from designopt.search.walker import Start, Walker
from tests.core import variants


def loaded(seed):
    random = np.random.default_rng(seed)
    problem = variants.problem(random)
    while len(problem.times) > 5 and seed % 4:
        problem = variants.problem(random)
    rows = np.array(variants.start(random, problem))
    problem = replace(problem, prices=Prices(), budget=len(rows))
    walker, timer = Walker(lay_ground(problem), 20, seed), Timer(10.0, False, threading.Event())
    walker.load(Start.of(rows), timer)
    return problem, walker, timer


@pytest.mark.parametrize("seed", range(24))
def test_the_tables_match_a_fresh_solve_after_hundreds_of_tabu_steps(seed):
    problem, walker, timer = loaded(seed)
    ground, first = walker.ground, walker.state.aeer
    with walker.tables(candidate_counts(ground).max()):
        walker.run(entry.TABULATE, 0, timer)
        while walker.state.step < 300:
            walker.run(entry.TABU, 0.001, timer)
        tables = walker.chain.tables
    fresh = Evaluation(problem, to_design(problem, walker.rows[:, :3]))
    assert fresh.broken == []
    assert walker.state.aeer == pytest.approx(fresh.aeer, rel=1e-7)
    assert walker.chain.best.about.aeer < first

    held = np.vstack([ground.existing, walker.rows[:, :3]])
    for sample, table in enumerate(tables):
        own = held[held[:, 0] == sample, 1:]
        free = np.flatnonzero(np.isfinite(table.barred[: table.count.columns]))[::7]
        assert not {*map(tuple, own)} & {
            *zip(table.site[free], table.cloud.when[free], strict=True)
        }
        site = np.append(own[:, 0], table.site[free])
        time = np.append(own[:, 1], table.cloud.when[free])
        for layer, case in enumerate(problem.weighted_scenarios):
            whole = case.correlations[sample].matrix(ground.points[site], ground.times[time])
            k = whole[: len(own), len(own) :]
            u = np.linalg.solve(whole[: len(own), : len(own)], k)
            assert table.variance[layer, free] == pytest.approx(1 - (k * u).sum(axis=0), abs=1e-6)
            assert table.cloud.weight[layer, free] == pytest.approx(1 - u.sum(axis=0), abs=1e-6)
