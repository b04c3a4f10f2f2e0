from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Factor, Prices, Problem, Sample, Sites, Times, evaluate, solve
from designopt.core.ground import lay_ground
from designopt.search import crystal
from designopt.search.draft import to_design
from designopt.search.starts import scattered

MODEL = Correlation(Factor("spherical", 40), Factor("exponential", 4))
LARGE = Problem(
    Sites.lattice(300, 300), (Sample(MODEL),) * 2, 2.0, budget=620, times=Times(np.arange(4))
)


def test_a_crystal_is_a_better_start_than_the_same_mesh_with_random_dates():
    ground, random = lay_ground(LARGE), np.random.default_rng(0)
    ordered = crystal.crystal(LARGE, ground, 0.5, random).rows[:560]
    shuffled = np.column_stack([ordered[:, :2], random.permutation(ordered[:, 2])])
    plain = scattered(ground, (1, 1), 0.5, random).rows[:560]
    first, *others = (evaluate(LARGE, to_design(LARGE, x)).aeer for x in (ordered, shuffled, plain))
    assert first < 0.98 * min(others)


@pytest.mark.parametrize(
    "change",
    [
        {"prices": Prices(1, site=2)},
        {"samples": (Sample(MODEL, max_sites=100),) * 2},
        {"samples": (Sample(MODEL, required=(5,)), Sample(MODEL))},
        {"layout": "panel"},
    ],
)
def test_counts_and_charges_rule_a_crystal_out(change):
    assert crystal.crystallises(lay_ground(LARGE), 620)
    assert not crystal.crystallises(lay_ground(replace(LARGE, **change)), 620)


@pytest.mark.parametrize(
    "change",
    [
        {"min_distance": 9.0},
        {"max_per_occasion": 160},
        {"prices": Prices(1, occasion=20)},
        {"budget": np.inf, "samples": (Sample(MODEL, n_observations=300),) * 2},
    ],
)
def test_a_search_that_tries_a_crystal_keeps_every_rule(change, little_work, monkeypatch):
    little_work(1.0)
    tried, build = [], crystal._pattern
    monkeypatch.setattr(crystal, "_pattern", lambda *given: tried.append(1) or build(*given))
    result = solve(replace(LARGE, **change), jobs=2)
    assert tried
    assert result.broken == []
