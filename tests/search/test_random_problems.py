"""Whatever the keys, a search ends in a design that keeps every rule, or in a true refusal."""

import math
import re
from dataclasses import replace

import pytest

from designopt import DesignoptError, solve
from designopt.assess.floor.spending import aeer_floor
from tests.random_problems import Dice, cost_of, every_design, faults, random_problem, rows_of

RULES = r"budget|n_sites|n_times|n_observations|max_per_occasion|min_distance|required|sites|nugget"


def search(problem, seed):
    dice = Dice([seed, 1])
    method, seconds = dice.pick("auto", "greedy", "anneal"), dice.pick(0, 0.002, 0.01)
    return solve(problem, method=method, time_limit=seconds, seed=seed, jobs=dice.pick(1, 2))


def check(result):
    problem, rows = result.problem, rows_of(result.problem, result.design)
    assert result.broken == [] == faults(problem, rows)
    assert result.cost == pytest.approx(cost_of(problem, rows))
    assert result.cost <= problem.budget * (1 + 1e-9)


@pytest.mark.parametrize(("size", "count"), [("small", 80), ("large", 12)])
def test_a_design_keeps_every_rule_or_a_refusal_names_one(size, count):
    designs = 0
    for seed in range(count):
        try:
            result = search(random_problem(seed, size), seed)
        except DesignoptError as error:
            assert re.search(RULES, str(error)), seed
            continue
        check(result)
        designs += 1
        if size == "small" and seed % 4 == 0:
            assert aeer_floor(result.problem, result.design, 0.01) <= result.aeer * (1 + 1e-9)
    assert designs > count / 2


def test_the_least_budget_is_enough_and_a_refusal_gives_its_true_size():
    priced = impossible = 0
    for seed in range(120):
        problem = replace(random_problem(seed, "tiny"), travel=None)
        if (2 ** (len(problem.times) + 1) - 1) ** len(problem.sites) > 4000:
            continue
        feasible = (rows for rows in every_design(problem) if not faults(problem, rows))
        least = min((cost_of(problem, rows) for rows in feasible), default=math.inf)
        if least == math.inf:
            impossible += 1
            with pytest.raises(DesignoptError, match=RULES):
                search(replace(problem, budget=1e6), seed)
            continue
        check(search(replace(problem, budget=least), seed))
        if least:
            priced += 1
            with pytest.raises(DesignoptError, match="buys no design") as refusal:
                search(replace(problem, budget=0.999 * least), seed)
            stated = re.search(r"costs ([\d.]+)", str(refusal.value))[1]
            assert float(stated) == pytest.approx(least), seed
    assert priced > 10 and impossible > 10
