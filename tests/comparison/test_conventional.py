from dataclasses import replace
from itertools import product
from operator import attrgetter

import numpy as np
import pytest
from scipy.spatial import KDTree

from designopt import Design, Sites, Times
from designopt.assess.evaluation import evaluate
from designopt.comparison.conventional import Conventional
from designopt.comparison.patterns import PATTERNS, maximin
from designopt.comparison.sizing import Scheme
from tests.fieldwork import campaign, crew_design, variants, with_counts

GRID = Sites.lattice(40, 40).xy
LATE = {"T2.window": np.array([False, True, False, True])}
PROBLEMS = variants() | {
    "panel": with_counts(campaign(layout="panel"), {"max_visits": 2}, {"time_rules": LATE}),
    "panel counts": with_counts(
        campaign(layout="panel", budget=np.inf), {"n_observations": 9}, {"n_sites": 2, "n_times": 4}
    ),
    "free counts": with_counts(
        campaign(), {"n_sites": 3, "n_observations": 7}, {"n_times": 3, "min_sites": 6}
    ),
    "T2 has old data only": with_counts(
        variants()["existing"], {}, {"site_rules": {"T2.where": np.zeros(80, bool)}}
    ),
    "one crew": with_counts(
        campaign(layout="panel", max_per_occasion=6), {"n_sites": 6}, {"n_sites": 6}
    ),
    "second round": campaign(
        times=Times(np.zeros(1)),
        existing=Design(np.arange(40) // 20, campaign().sites.xy[::2], np.zeros(40)),
    ),
    "crowded": campaign(budget=5_000, min_distance=250),
}


def conventional(problem):
    start = Design.empty() if len(problem.times) == 1 else crew_design(problem)
    made = Conventional(evaluate(problem, start), attrgetter("aeer"), seed=0)
    made.trial_draws = 2
    return made


def places(name, count=16, seed=0):
    return PATTERNS[name](GRID, count, np.random.default_rng(seed))


@pytest.mark.parametrize("name", ["stratified random", "spatially balanced", "k-means coverage"])
def test_balanced_patterns_put_one_site_in_each_block(name):
    assert len({(x // 20, y // 20) for x, y in places(name, 4).tolist()}) == 4


def test_a_latin_hypercube_has_one_site_in_each_band():
    bands = np.sort(places("Latin hypercube", 20) // 2, axis=0)
    assert (bands == np.arange(20)[:, None]).all()


def test_a_regular_grid_has_rows_and_columns():
    sites = places("regular grid")
    assert [len(set(axis)) for axis in sites.T] == [4, 4]


def test_maximin_keeps_sites_farthest_apart():
    gaps = {name: KDTree(at := places(name, 9)).query(at, 2)[0][:, 1].min() for name in PATTERNS}
    assert max(gaps, key=gaps.get) == "maximin"


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("points", [GRID[:1], GRID[:40], np.random.default_rng(0).random((7, 2))])
def test_patterns_cope_with_one_site_a_transect_and_a_full_region(name, points):
    for count in {1, len(points) // 2 + 1, len(points)}:
        sites = PATTERNS[name](points, count, np.random.default_rng(0))
        assert sites.shape == (count, 2)
        assert np.isfinite(sites).all()


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_kind_finds_designs_that_keep_the_rules_and_use_the_budget(name):
    problem = PROBLEMS[name]
    designs = conventional(problem)
    for pattern in PATTERNS.values():
        draws = designs.sample(pattern, 3)
        assert len(draws) >= 2
        assert not any(evaluate(problem, draw.design).broken for draw in draws)
        if name not in ("panel counts", "crowded", "caps", "one crew"):  # the rules bind first
            assert max(draw.cost for draw in draws) > 0.88 * problem.budget


def test_each_kind_gets_about_its_best_split_and_dates():
    designs = conventional(replace(campaign(), prior=0.75, budget=200))
    found = np.mean([draw.aeer for draw in designs.sample(maximin, 8)])
    plans = [Scheme(*plan) for plan in product(range(1, 5), range(1, 5), (0.1, 0.3, 0.5, 0.7, 0.9))]
    means = [np.mean([designs.draw(maximin, plan, k).aeer for k in range(4)]) for plan in plans]
    assert found < 1.02 * min(means) < 0.5 * max(means)


def test_no_draw_repeats_an_observation_of_a_network_that_has_data_everywhere():
    plain = campaign(budget=30)
    old = Design(np.arange(80) // 40, plain.sites.xy, plain.times.values[np.arange(80) % 4])
    draws = conventional(replace(plain, existing=old)).sample(PATTERNS["simple random"], 30)
    assert draws and not any(draw.broken for draw in draws)
