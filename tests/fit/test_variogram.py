import numpy as np
import pytest

from designopt import Correlation, Factor
from designopt.fit.checks.variogram import variogram
from designopt.fit.pilot import Pilot
from tests.fit.pilots import SPATIAL, STATIONS, simulate


def test_values_that_rise_along_a_line_give_half_the_squared_lag():
    x = np.arange(12.0)
    found = variogram(Pilot(x, np.zeros(12, int), np.c_[x, 0 * x], 0 * x), SPATIAL, "space")
    assert found.pairs.tolist() == (12 - found.lags).tolist()
    assert found.observed == pytest.approx(found.lags**2 / 2)
    assert found.expected == pytest.approx(1 - 0.85 * np.exp(-found.lags / 12))


@pytest.mark.parametrize("axis", ["space", "time"])
def test_the_true_model_expects_what_is_observed(axis):
    found = variogram(simulate(STATIONS, 30, 50, kept=0.9).classes[0], STATIONS, axis)
    assert len(found.lags) >= 7
    assert found.observed == pytest.approx(4 * found.expected, rel=0.3)


def test_the_variogram_rises_faster_across_the_long_axis():
    model = Correlation(Factor("exponential", 40, angle=60, ratio=0.2), nugget=0.01)
    part = simulate(model, sites=300).classes[0]
    along, across = (variogram(part, model, "space", angle) for angle in (60, 150))
    assert across.observed[1] > 1.5 * along.observed[1]
    assert across.expected[1] > 1.5 * along.expected[1]
