from dataclasses import replace

import numpy as np
import pytest

from designopt import Factor, Term
from designopt.fit.likelihood.blocks import blocks
from designopt.fit.likelihood.innovations import Likelihood
from designopt.fit.likelihood.patterns import Layout
from tests.fit.pilots import SPATIAL, STATIONS, several, simulate

EVERY_TERM = replace(
    STATIONS,
    date_effect=0.05,
    terms=(
        Term(0.1, Factor("exponential", 5), Factor("exponential", 1)),
        Term(0.1, space=Factor("exponential", 20)),
        Term(0.05, time=Factor("exponential", 2)),
        Term(0.1, time=Factor("periodic", 9.3)),
    ),
)


def by_blocks(part, model):
    """The effective size, the weighted sum of squared residuals, and the log determinant."""
    found = Likelihood(Layout(part), np.inf).innovations(model)
    return (
        np.exp(2 * found.log_precisions[0]),
        np.sum(found.residuals**2),
        2 * found.log_spreads.sum(),
    )


def dense(part, model):
    matrix = model.matrix(part.points[part.site], part.times)
    weights = np.linalg.solve(matrix, np.ones(len(part)))
    residuals = part.values - weights @ part.values / weights.sum()
    squares = np.sum(residuals * np.linalg.solve(matrix, residuals))
    return weights.sum(), squares, np.linalg.slogdet(matrix)[1]


@pytest.mark.parametrize("name", ["exponential", "gaussian", "spherical", "matern"])
def test_a_small_pilot_gets_the_models_own_likelihood(name):
    space = Factor(name, 25, smoothness=1.3, angle=40, ratio=0.5, north=10)
    model = replace(EVERY_TERM, space=space, time=Factor(name, 2.5, smoothness=0.8))
    part = simulate(model, sites=20, times=6, kept=0.7).classes[0]
    part = part.take(np.r_[: len(part), 0, 5])
    assert by_blocks(part, model) == pytest.approx(dense(part, model), rel=1e-4)


def test_small_classes_in_one_group_stay_independent():
    pilot = several([6, 4, 8])
    together = Likelihood(Layout(pilot), np.inf).innovations(SPATIAL)
    sizes, squares, log_dets = np.transpose([dense(part, SPATIAL) for part in pilot.classes])
    assert np.exp(2 * together.log_precisions) == pytest.approx(sizes, rel=1e-4)
    assert np.sum(together.residuals**2) == pytest.approx(squares.sum(), rel=1e-4)
    assert 2 * together.log_spreads.sum() == pytest.approx(log_dets.sum(), abs=1e-3)


@pytest.mark.parametrize(
    ("model", "sites", "times", "kept"),
    [
        (STATIONS, 6, 200, 1.0),  # a complete panel
        (EVERY_TERM, 10, 120, 0.8),  # gaps
        (STATIONS, 90, 14, 0.9),  # more stations than one tile holds
        (STATIONS, 400, 3, 0.9),  # few visits
        (SPATIAL, 1200, 1, 1.0),
    ],
)
def test_blocks_come_close_to_the_exact_likelihood(model, sites, times, kept):
    part = simulate(model, sites, times, kept).classes[0]
    (size, *rest), (exact_size, *exact) = by_blocks(part, model), dense(part, model)
    assert size == pytest.approx(exact_size, rel=0.1)
    assert rest == pytest.approx(exact, rel=0.02)


def test_many_revisited_sites_do_not_inflate_the_pilots_effective_size(monkeypatch):
    monkeypatch.setattr("designopt.fit.likelihood.blocks._MOST_STATIONS", 100)
    part = simulate(STATIONS, 250, 6, 0.9).classes[0]
    assert by_blocks(part, STATIONS)[0] == pytest.approx(dense(part, STATIONS)[0], rel=0.1)


@pytest.mark.parametrize(("sites", "times"), [(700, 1), (3, 300), (70, 12), (250, 3)])
def test_each_value_counts_once_and_is_conditioned_only_on_earlier_ones(sites, times):
    part = simulate(STATIONS, sites, times, kept=0.9).classes[0]
    part = replace(part, times=np.random.default_rng(0).uniform(0, 50, len(part)))
    seen = np.zeros(len(part), int)
    for given, own in blocks(part):
        assert seen[given].all() and len(set(given)) == len(given)
        seen[own] += 1
    assert (seen == 1).all()
