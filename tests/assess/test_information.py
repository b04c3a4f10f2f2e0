import tracemalloc
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest

from designopt import Correlation, DesignoptError, Factor, Sites
from designopt.assess.linalg.band import BandRoot
from designopt.assess.linalg.panel import panel_modes
from designopt.assess.linalg.roots import LowRankRoot, PanelRoot, square_root
from designopt.model.correlation import Term, in_space
from tests.assess.builders import PATTERN, SEASON, effective_size

SPACE, TIME = Factor("exponential", 2), Factor("exponential", 3)


def on_a_line(model, x):
    return effective_size(model, np.column_stack([x, 0 * x]), np.zeros(len(x)))


def panel(sites, times):
    return np.repeat(sites, len(times), axis=0), np.tile(times, len(sites))


@pytest.mark.parametrize("count", [12, 3000])
def test_exponential_on_a_line(count):
    gaps = np.random.default_rng(0).uniform(0.1, 3, count - 1)
    size = on_a_line(Correlation(SPACE), np.cumsum([0, *gaps]))
    assert size == pytest.approx(1 + np.tanh(gaps / 4).sum(), rel=1e-11)


def test_autoregression():
    rho = np.exp(-1 / 3)
    size = effective_size(Correlation(SPACE, TIME), np.zeros((900, 2)), np.arange(900.0))
    assert size == pytest.approx((2 + 898 * (1 - rho)) / (1 + rho), rel=1e-11)


def test_equal_correlation():
    model = Correlation(SPACE, TIME, nugget=0.7, site_effect=0.3)
    size = effective_size(model, np.zeros((400, 2)), np.arange(400.0))
    assert size == pytest.approx(400 / (1 + 399 * 0.3), rel=1e-11)


def test_a_separable_panel_multiplies_even_at_the_limit_of_observations():
    model, sites, times = Correlation(SPACE, TIME), Sites.lattice(25, 20).xy, np.arange(100.0)
    spatial = np.linalg.inv(in_space(SPACE, sites, sites)).sum()
    temporal = 1 + 99 * np.tanh(1 / 6)
    assert effective_size(model, *panel(sites, times)) == pytest.approx(spatial * temporal, 1e-10)


def test_modes_give_a_panels_size():
    model, sites, times = Correlation(SPACE, TIME, 0.1, 0.2), Sites.lattice(3, 2).xy, [0, 1, 5.0]
    modes = panel_modes(model.as_sum, np.array(times))
    sizes = [effective_size(Correlation(SPACE, None, n), sites, np.zeros(6)) for n in modes.nuggets]
    weights = modes.contrasts.sum(axis=0) ** 2
    assert weights @ sizes == pytest.approx(effective_size(model, *panel(sites, times)))


SLANTED = Factor("spherical", 9, 0.1, angle=70, ratio=0.5)
CROSSING = Term(0.2, Factor("spherical", 25, angle=160, ratio=0.2), TIME)
TRAVELLING = Term(0.3, Factor("spherical", 12), Factor("periodic", 8))  # negative, and lasting


@pytest.mark.parametrize(
    ("kind", "shape", "keys"),
    [
        (BandRoot, (200, 4, 3), {"site_effect": 0.1}),
        (BandRoot, (200, 4, 0), {"terms": [TRAVELLING]}),
        (BandRoot, (200, 4, 3), {"terms": [CROSSING]}),
        (BandRoot, (4, 200, 3), {"time": Factor("spherical", 3), "site_effect": 0.1}),
        (PanelRoot, (200, 4, 0), {"site_effect": 0.1}),
        (PanelRoot, (200, 4, 0), {"terms": [CROSSING]}),
        (PanelRoot, (200, 4, 0), {"terms": [Term(0.3, SLANTED, SEASON.time)]}),
        (LowRankRoot, (200, 4, 3), {"date_effect": 0.1, "terms": [SEASON]}),
        (LowRankRoot, (4, 200, 3), {"time": Factor("spherical", 3), "terms": [SEASON, PATTERN]}),
        (LowRankRoot, (20, 40, 0), {"site_effect": 0.1, "terms": [SEASON, PATTERN]}),
    ],
)
def test_roots_match_the_dense_matrix(kind, shape, keys):
    random, (sites, visits, gaps) = np.random.default_rng(0), shape
    model = Correlation(**({"space": SLANTED, "time": TIME, "nugget": 0.05} | keys))
    points, times = panel(random.uniform(0, 50, (sites, 2)), np.arange(visits) ** 1.2)
    rows = random.permutation(sites * visits)[gaps:]
    root = square_root(model.as_sum, points[rows], times[rows])
    matrix, values = model.matrix(points[rows], times[rows]), random.normal(size=(len(rows), 3))
    assert isinstance(root, kind)
    assert np.abs(root.colour(root.project(values)) - matrix @ values).max() < 1e-10
    assert np.abs(root.whiten(root.colour(values)) - values).max() < 1e-10
    assert np.abs(root.solve(matrix @ values) - values).max() < 1e-10


def test_ill_conditioned_designs_get_the_right_figure_or_a_refusal():
    random, refused = np.random.default_rng(0), 0
    for extent in np.geomspace(1e-3, 10, 60):
        x = random.uniform(0, extent, random.integers(3, 9))
        try:
            size = on_a_line(Correlation(Factor("gaussian", 1)), x)
        except DesignoptError as error:
            assert "nugget" in str(error)
            refused += 1
            continue
        with mpmath.workdps(60):
            matrix = mpmath.matrix(
                [[mpmath.exp(-((mpmath.mpf(a) - b) ** 2)) for a in x] for b in x]
            )
            truth = float(sum(mpmath.lu_solve(matrix, mpmath.ones(len(x), 1))))
        assert size == pytest.approx(truth, rel=1e-8)
    assert 10 < refused < 50


def test_a_large_factor_stays_out_of_memory_or_is_refused_with_the_room_it_needs(monkeypatch):
    model, x = Correlation(SPACE), np.linspace(0, 20, 2000)  # all within range: 17 MB
    monkeypatch.setattr("designopt.assess.linalg.band.MAX_HELD", 1e6)
    tracemalloc.start()
    root = square_root(model.as_sum, np.column_stack([x, 0 * x]), 0 * x)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1e6
    assert root.solve(np.ones((2000, 1))).sum() == pytest.approx(1 + np.tanh(np.diff(x) / 4).sum())
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1e7))
    with pytest.raises(DesignoptError, match=r"2,000 observations .* 0\.018 GB free"):
        on_a_line(model, x)
