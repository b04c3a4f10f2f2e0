from dataclasses import replace

import numpy as np
import pytest

from designopt import Evaluation, Prices
from designopt.core import entry
from designopt.search.draft import to_design
from designopt.search.engines.walker import Walker
from designopt.search.timer import Timer
from designopt.search.traits import Traits
from tests.core import variants


def loaded(seed):
    random, samples = np.random.default_rng(seed), (2, 3, 2, 2, 12)[seed % 5]
    problem = variants.problem(random, samples)
    while len(problem.times) > 5 and (seed % 4 or samples > 3):
        problem = variants.problem(random, samples)
    rows = np.array(variants.start(random, problem))
    problem = replace(problem, prices=Prices(), budget=len(rows))
    walker, timer = Walker(Traits(problem), np.full(samples, 20), seed), Timer(1e12)
    walker.load_rows(rows, timer)
    return problem, walker, timer


@pytest.mark.parametrize("seed", range(24))
def test_the_tables_match_a_fresh_solve_after_hundreds_of_tabu_steps(seed):
    problem, walker, timer = loaded(seed)
    ground, first = walker.ground, walker.state.aeer
    with walker.tables(walker.traits.candidates.max()):
        walker.run(entry.TABULATE, 0, timer)
        while walker.state.step < 300:
            walker.run(entry.TABU, 5e5, timer)
        tables = walker.chain.tables
    fresh = Evaluation(problem, to_design(problem, walker.rows[:, :3]))
    assert fresh.broken == []
    assert walker.state.aeer == pytest.approx(fresh.aeer, rel=1e-7)
    assert walker.chain.best.about.aeer < first

    places = np.vstack([problem.sites.xy, np.unique(problem.existing.xy, axis=0)])
    held = np.vstack([ground.existing, walker.rows[:, :3]])
    for sample, table in enumerate(tables):
        own = held[held[:, 0] == sample, 1:]
        free = np.flatnonzero(np.isfinite(table.barred[: table.count.columns]))[::7]
        assert not {*map(tuple, own)} & {
            *zip(table.site[free], table.batch.when[free], strict=True)
        }
        site = np.append(own[:, 0], table.site[free])
        time = np.append(own[:, 1], table.batch.when[free])
        for at, scenario in enumerate(problem.weighted_scenarios):
            model, points = scenario.correlations[sample], places[site]
            whole = model.matrix(points, ground.times[time])
            if problem.here:
                cases = problem.cases[sample]
                pull = cases.pull(model, points, ground.times[time])
                whole += (
                    cases.mean(model) - pull - pull[:, None] + ground.fields[sample].pulls.common
                )
            k = whole[: len(own), len(own) :]
            u = np.linalg.solve(whole[: len(own), : len(own)], k)
            assert table.variance[at, free] == pytest.approx(
                whole.diagonal()[len(own) :] - (k * u).sum(axis=0), abs=1e-6
            )
            assert table.batch.weight[at, free] == pytest.approx(1 - u.sum(axis=0), abs=1e-6)
