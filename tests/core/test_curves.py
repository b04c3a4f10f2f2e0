import numpy as np
import pytest

from designopt import Correlation, Evaluator, Factor, Problem, Sample, Sites, Times
from tests.core import variants

LAGS = np.concatenate([np.geomspace(2e-2, 60, 300), [1.999999, 2.0, 2.000001]])
FACTORS = [
    Factor("exponential", 2),
    Factor("gaussian", 2),
    Factor("spherical", 2),
    Factor("exponential", 2, nugget=0.3),
    *(Factor("matern", 2, smoothness=nu) for nu in (0.1, 1, 2.5, 20)),
]


@pytest.mark.parametrize("factor", FACTORS, ids=repr)
@pytest.mark.parametrize("axis", ["space", "time"])
def test_the_kernels_read_each_models_correlation_at_every_lag(factor, axis):
    """Two observations have 1/c = (1 + rho)/2, so their AEER shows the rho that was looked up."""
    places = np.concatenate([[0], np.sort(LAGS)])
    sites = Sites(np.column_stack([np.append(places, [-5, -9]), np.zeros(len(places) + 2)]))
    own = Sample(Correlation(factor, factor, nugget=0.1))
    apart = Sample(Correlation(Factor("spherical", 1), factor))
    problem = Problem(sites, (own, apart), 2.0, budget=4, times=Times(places), classify="elsewhere")
    rows = [(0, 0, 0), (1, len(places), 0), (1, len(places) + 1, 0)]
    evaluator = Evaluator(problem, variants.design(problem, rows))
    steps = range(1, len(places))
    scores = [evaluator.score(add=[(0, i, 0) if axis == "space" else (0, 0, i)]) for i in steps]
    rho = 2 * (np.array(scores) / problem.weighted_scenarios[0].aeer_weights[0] - 0.5) - 1
    assert rho == pytest.approx(0.9 * factor(places[1:]), abs=2e-9)
