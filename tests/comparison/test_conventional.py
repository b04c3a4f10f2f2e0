from dataclasses import replace
from itertools import product
from operator import attrgetter

import numpy as np
import pytest
from scipy.spatial import KDTree

from designopt import Design, Sites, Times
from designopt.assess.evaluation import evaluate
from designopt.comparison.conventional import patterns
from designopt.comparison.conventional.drawing import Conventional
from designopt.comparison.conventional.hypercube import conditioned_hypercube
from designopt.comparison.conventional.kinds import KINDS
from designopt.comparison.conventional.sizing import Scheme
from tests.comparison.ground import CLASS, DATES, scene, values
from tests.fieldwork import campaign, crew_design, variants, with_counts

GRID = Sites.lattice(40, 40).xy
PATTERNS = ["simple_random", "spatially_balanced", "coverage", "regular_grid", "maximin"]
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
        variants()["existing"],
        {},
        {"site_rules": {"T2.within": np.zeros(80, bool)}, "region": np.arange(80) >= 40},
    ),
    "one crew": with_counts(
        campaign(layout="panel", max_per_occasion=6), {"n_sites": 6}, {"n_sites": 6}
    ),
    "second round": campaign(
        times=Times(np.zeros(1)),
        existing=Design(np.arange(40) // 20, campaign().sites.xy[::2], np.zeros(40)),
    ),
    "crowded": campaign(budget=5_000, min_distance=250),
    "three classes": scene(times=DATES, budget=40, max_per_occasion=20),
}


def conventional(problem):
    start = crew_design(problem) if len(problem.times) == 4 else Design.empty()
    made = Conventional(problem, start, attrgetter("aeer"), seed=0)
    made.trial_draws = 2
    return made


def places(name, count=16, points=GRID, own=None):
    own = np.ones(len(points), bool) if own is None else own
    pool = patterns.Pool(np.flatnonzero(own), points[own], KDTree(points), own)
    return getattr(patterns, name)(pool, count, np.random.default_rng(0))


@pytest.mark.parametrize("name", ["spatially_balanced", "coverage"])
def test_balanced_patterns_put_one_site_in_each_block(name):
    assert len({(x // 20, y // 20) for x, y in places(name, 4).tolist()}) == 4


def test_a_conditioned_hypercube_fills_the_strata_of_every_feature():
    features, counts = values(), [15, 10, 5]
    own = [features[index == CLASS] for index in range(3)]
    chosen = conditioned_hypercube(own, counts, np.random.default_rng(0))
    assert [len(set(rows)) for rows in chosen] == counts
    sample = np.vstack([each[rows] for each, rows in zip(own, chosen, strict=True)])
    strata = (features[:, None] < sample).mean(axis=0) * 30 // 1
    assert min(len(set(column)) for column in strata.T) >= 25  # 19 at random
    assert np.corrcoef(sample.T) == pytest.approx(np.corrcoef(features.T), abs=0.05)


@pytest.mark.parametrize(
    ("name", "budget", "sizes"),
    [
        ("random, by area", 24, (12, 8, 4)),
        ("GRTS", 25, (13, 8, 4)),
        ("GRTS", 7, (3, 2, 2)),  # no class goes without a spread of its own
        ("random, equal sizes", 26, (9, 9, 8)),
    ],
)
def test_sizes_are_those_that_a_kind_is_named_for(name, budget, sizes):
    assert {draw.n for draw in conventional(scene(budget=budget)).sample(KINDS[name], 2)} == {sizes}


def test_a_regular_grid_has_rows_and_columns():
    sites = places("regular_grid")
    assert [len(set(axis)) for axis in sites.T] == [4, 4]


def test_a_regular_grid_does_not_favour_stray_cells():
    points = Sites.lattice(300, 300).xy
    stray = np.random.default_rng(0).random(len(points)) < 0.02
    sites = places("regular_grid", 40, points, stray | (points[:, 0] < 100))
    assert np.mean(sites[:, 0] >= 100) < 0.15  # they are 4% of the region


def test_maximin_keeps_sites_farthest_apart():
    gaps = {name: KDTree(at := places(name, 9)).query(at, 2)[0][:, 1].min() for name in PATTERNS}
    assert max(gaps, key=gaps.get) == "maximin"


@pytest.mark.parametrize("name", PATTERNS)
@pytest.mark.parametrize("points", [GRID[:1], GRID[:40], np.random.default_rng(0).random((7, 2))])
def test_patterns_cope_with_one_site_a_transect_and_a_full_region(name, points):
    for count in {1, len(points) // 2 + 1, len(points)}:
        sites = places(name, count, points)
        assert sites.shape == (count, 2)
        assert np.isfinite(sites).all()


@pytest.mark.parametrize("name", PROBLEMS)
def test_every_kind_finds_designs_that_keep_the_rules_and_use_the_budget(name):
    problem = PROBLEMS[name]
    designs = conventional(problem)
    for kind in KINDS.values():
        draws = designs.sample(kind, 3)
        assert len(draws) >= 2
        assert not any(evaluate(problem, draw.design).broken for draw in draws)
        if name not in ("panel counts", "crowded", "caps", "one crew"):  # the rules bind first
            assert max(draw.cost for draw in draws) > 0.88 * problem.budget


def test_each_kind_gets_about_its_best_dates_and_visits():
    designs, maximin = conventional(campaign(budget=200, classify="elsewhere")), KINDS["maximin"]
    found = np.mean([draw.aeer for draw in designs.sample(maximin, 8)])
    plans = [Scheme(*plan, (0.5, 0.5)) for plan in product(range(1, 5), range(1, 5))]
    means = [np.mean([designs.draw(maximin, plan, k).aeer for k in range(4)]) for plan in plans]
    assert found < 1.02 * min(means) < 0.7 * max(means)


def test_no_draw_repeats_an_observation_of_a_network_that_has_data_everywhere():
    plain = campaign(budget=30)
    old = Design(np.arange(80) // 40, plain.sites.xy, plain.times.values[np.arange(80) % 4])
    draws = conventional(replace(plain, existing=old)).sample(KINDS["random, by area"], 30)
    assert draws and not any(draw.broken for draw in draws)
