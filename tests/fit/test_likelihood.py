from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Factor
from designopt.fit.blocks import blocks
from designopt.fit.likelihood import Likelihood
from tests.fit.pilots import SPATIAL, STATIONS, simulate


def both_ways(part, model):
    values = part.values - 12.4
    matrix = model.matrix(part.points[part.site], part.times)
    columns = np.column_stack([np.eye(2)[part.sample], values])
    dense = columns.T @ np.linalg.solve(matrix, columns), np.linalg.slogdet(matrix)[1]
    return Likelihood(part, values).terms(model), dense


@pytest.mark.parametrize("name", ["exponential", "gaussian", "spherical", "matern"])
def test_a_small_pilot_gets_the_models_own_likelihood(name):
    space = Factor(name, 25, smoothness=1.3, angle=40, ratio=0.5)
    model = Correlation(space, Factor(name, 2.5, smoothness=0.8), 0.1, 0.2)
    part = simulate(model, sites=20, times=6, kept=0.7).classes[0]
    terms, (gram, log_det) = both_ways(part.take(np.r_[: len(part), 0, 5]), model)
    assert terms.gram == pytest.approx(gram, rel=1e-4, abs=1e-4)
    assert terms.log_det == pytest.approx(log_det, abs=1e-3)


@pytest.mark.parametrize(
    ("model", "sites", "times", "kept"),
    [
        (STATIONS, 6, 200, 1.0),  # a complete panel
        (STATIONS, 10, 120, 0.8),  # gaps
        (STATIONS, 90, 14, 0.9),  # more stations than one tile holds
        (STATIONS, 400, 3, 0.9),  # few visits
        (SPATIAL, 1200, 1, 1.0),
    ],
)
def test_blocks_come_close_to_the_exact_likelihood(model, sites, times, kept):
    part = simulate(model, sites, times, kept).classes[0]
    terms, (gram, log_det) = both_ways(part, model)
    assert terms.gram[0, 0] == pytest.approx(gram[0, 0], rel=0.1)  # the effective sample size
    assert terms.gram[2, 2] == pytest.approx(gram[2, 2], rel=0.02)
    assert terms.log_det == pytest.approx(log_det, rel=0.02)


def test_many_revisited_sites_do_not_inflate_the_pilots_effective_size(monkeypatch):
    monkeypatch.setattr("designopt.fit.blocks._MOST_STATIONS", 100)
    terms, (gram, _) = both_ways(simulate(STATIONS, 250, 6, 0.9).classes[0], STATIONS)
    assert terms.gram[0, 0] == pytest.approx(gram[0, 0], rel=0.1)


@pytest.mark.parametrize(("sites", "times"), [(700, 1), (3, 300), (70, 12), (250, 3)])
def test_each_value_counts_once_and_is_conditioned_only_on_earlier_ones(sites, times):
    part = simulate(STATIONS, sites, times, kept=0.9).classes[0]
    part = replace(part, times=np.random.default_rng(0).uniform(0, 50, len(part)))
    seen = np.zeros(len(part), int)
    for given, own in blocks(part):
        assert seen[given].all() and len(set(given)) == len(given)
        seen[own] += 1
    assert (seen == 1).all()
