import math
from dataclasses import replace

import numpy as np
import pytest

from designopt import (
    Correlation,
    DesignoptError,
    Evaluator,
    Factor,
    Problem,
    Sample,
    Sites,
    Times,
    evaluate,
)
from tests.core import variants


@pytest.mark.parametrize(
    ("samples", "seed"), [(k, seed) for k, n in [(2, 36), (3, 12), (12, 6)] for seed in range(n)]
)
def test_the_predicted_value_is_the_value_after_the_move_and_that_of_a_fresh_solve(samples, seed):
    random = np.random.default_rng(seed)
    problem = variants.problem(random, samples)
    rows = variants.start(random, problem)
    evaluator = Evaluator(problem, variants.design(problem, rows))
    for _ in range(25):
        drop = [rows[i] for i in random.permutation(len(rows))[: random.integers(4)]]
        kept = [row for row in rows if row not in drop]
        if min(sum(row[0] == sample for row in kept) for sample in range(samples)) < 2:
            continue
        add = variants.newcomers(
            random, problem, kept, random.integers(4 if len(kept) < 11 * samples else 2)
        )
        before, predicted = evaluator.aeer, evaluator.score(drop, add)
        assert evaluator.aeer == before
        fresh = evaluate(problem, variants.design(problem, kept + add)).aeer
        assert predicted == pytest.approx(fresh, rel=1e-7)
        if random.random() < 0.7:  # a move that is only scored must leave no trace
            assert evaluator.apply(drop, add) == pytest.approx(predicted, rel=1e-10)
            rows = kept + add
        assert sorted(evaluator.observations) == sorted(rows)
    assert evaluate(problem, evaluator.design).aeer == pytest.approx(evaluator.aeer, rel=1e-7)


MODEL = Correlation(Factor("exponential", 3), Factor("exponential", 2))
PLAIN = Problem(Sites.lattice(30, 30), (Sample(MODEL),) * 2, 1.5, budget=4, times=Times([0, 1]))
ROWS = [(0, 0, 0), (0, 5, 0), (1, 60, 0), (1, 65, 1)]


def plain(problem=PLAIN):
    return Evaluator(problem, variants.design(problem, ROWS))


def test_a_design_can_grow_far_past_its_first_size_and_the_budget():
    evaluator = plain()
    for site in range(100, 700):
        evaluator.apply(add=[(0, site, 1)])
    assert evaluator.aeer == pytest.approx(evaluate(PLAIN, evaluator.design).aeer, rel=1e-8)


@pytest.mark.parametrize("row", [(0, 0, 0), (1, 0, 1), (0, 1, 0)])
def test_a_repeat_a_site_of_the_other_sample_and_a_site_too_near_are_refused(row):
    evaluator = plain(replace(PLAIN, min_distance=2))
    assert evaluator.score(add=[row]) == math.inf
    with pytest.raises(DesignoptError, match="breaks a rule"):
        evaluator.apply(add=[row])
    assert sorted(evaluator.observations) == ROWS


def test_a_site_can_change_samples_in_one_move():
    moved = variants.design(PLAIN, [(0, 60, 0), (0, 5, 0), (1, 0, 0), (1, 65, 1)])
    score = plain().score([(0, 0, 0), (1, 60, 0)], [(1, 0, 0), (0, 60, 0)])
    assert score == pytest.approx(evaluate(PLAIN, moved).aeer, rel=1e-8)


def test_emptying_a_sample_is_refused():
    assert plain().score(drop=ROWS[:2]) == math.inf


@pytest.mark.parametrize(
    "move", [{"drop": [(0, 1, 0)]}, {"drop": ROWS[:1] * 2}, {"add": [(0, 900, 0)]}]
)
def test_rows_that_name_nothing_are_bad_input(move):
    with pytest.raises(DesignoptError, match="must list"):
        plain().score(**move)


def test_the_conditioning_guard_refuses_what_rounding_would_decide():
    smooth = Sample(Correlation(Factor("gaussian", 300), MODEL.time))
    evaluator = plain(replace(PLAIN, samples=(smooth, smooth)))
    assert evaluator.score(add=[(0, 899, 0)]) < evaluator.aeer
    assert evaluator.score(add=[(0, 1, 0), (0, 2, 0), (0, 3, 0)]) == math.inf
