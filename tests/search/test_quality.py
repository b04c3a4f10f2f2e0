"""A short search of each kind of problem comes close to the best design known.

Work is counted, so a slow or busy machine changes nothing. The best designs come from searches at
least ten times as long. Each margin is about twice the worst gap of three seeds.
"""

import pytest

from benchmarks.generated import generate
from designopt import load_problem, solve


@pytest.mark.parametrize(
    ("kind", "classify", "classes", "best", "per_cent"),
    [
        ("small", "elsewhere", 2, 0.00807931, 0.05),
        ("small", "here", 2, 0.000418245, 1.2),
        ("small", "here", 5, 0.0134605, 0.9),
        ("smooth", "elsewhere", 2, 0.00299546, 0.05),
        ("smooth", "here", 2, 0.00058898, 3.3),
        ("medium", "elsewhere", 2, 0.00188045, 0.05),
        ("medium", "here", 2, 0.000100756, 0.5),
        ("charged", "elsewhere", 2, 0.00238684, 0.45),
        ("charged", "here", 2, 0.00031266, 7.0),
        ("charged", "here", 5, 0.00707465, 0.8),
        ("dated", "elsewhere", 2, 0.00278851, 0.12),
        ("dated", "here", 2, 0.000332938, 0.6),
        ("panel", "elsewhere", 2, 0.00294607, 0.4),
        ("panel", "here", 2, 0.000771144, 3.0),
        ("panel", "here", 5, 0.0107459, 2.0),
        ("travel", "elsewhere", 2, 0.00217866, 0.3),
        ("travel", "here", 2, 0.000438256, 2.4),
        ("large", "elsewhere", 2, 0.000629675, 0.65),
        ("large", "here", 2, 2.14075e-05, 4.5),
    ],
)
def test_the_gap_to_the_best_known(kind, classify, classes, best, per_cent, little_work):
    little_work(2 / 15)
    result = solve(load_problem(generate(kind, 4, classify, classes)), jobs=2)
    assert result.broken == []
    assert 100 * (result.aeer / best - 1) < per_cent
