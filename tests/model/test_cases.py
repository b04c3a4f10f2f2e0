"""Means over the cases, against plain sums."""

from dataclasses import replace

import numpy as np
import pytest

from designopt.model.cases import Cases, Target
from designopt.model.correlation import SAME, Correlation, Factor, Term, in_space, in_time
from designopt.model.errors import DesignoptError
from designopt.model.geo.frame import Frame
from designopt.model.sites import lattice_places
from designopt.model.sums import cloud
from designopt.model.sums.grids import find_grid
from designopt.model.sums.matching import match
from designopt.model.sums.memory import Memory

ONCE = np.zeros(1)
FACTORS = [
    Factor("exponential", 9.0),
    Factor("exponential", 0.4, nugget=0.3),
    Factor("spherical", 11.0, angle=35, ratio=0.4),
    Factor("gaussian", 3.0),
    Factor("matern", 5.0, smoothness=0.2),
    Factor("matern", 2.0, smoothness=2.5, angle=100, ratio=0.7),
    SAME,
    None,
]
CELLS = {
    "square": [[1, 0], [0, 1]],
    "oblong": [[0.3, 0], [0, -1.7]],
    "rotated": [[0.8, 0.6], [-0.9, 1.2]],
    "hexagonal": [[1, 0], [0.5, 0.75**0.5]],
}


@pytest.fixture(autouse=True)
def forget(monkeypatch):
    monkeypatch.setattr(cloud, "_MEMORY", Memory(2**26))


def assert_exact(cases, points, tolerance=1e-12):
    some = np.r_[0 : len(points) : len(points) // 20 + 1, -3:0]
    for factor in FACTORS:
        plain = in_space(factor, points[some], cases.points).mean(axis=1)
        assert cases.in_space(factor, points)[some] == pytest.approx(plain, abs=tolerance, rel=0), (
            factor
        )


@pytest.mark.parametrize("cells", CELLS)
def test_grids_are_exact_at_their_own_points_at_other_nodes_and_between(cells):
    random = np.random.default_rng(0)
    places = random.permutation(lattice_places(45, 37, 1.0)) @ CELLS[cells]
    cases = Cases(places[(places[:, 0] < 9) & (random.random(len(places)) < 0.8)], ONCE)
    assert cases.ground.grid
    assert_exact(cases, np.vstack([places, [[1e9, 0]], random.random((3, 2)) * 30]))
    assert_exact(cases, cases.points)
    assert_exact(cases, places[::7] + 0.25)


@pytest.mark.parametrize("seed", range(40))
def test_a_grid_is_found_however_sparse_and_far_from_the_origin(seed):
    random = np.random.default_rng(seed)
    nodes = np.unique(random.integers(0, 400, (random.choice([30, 300, 3000]), 2)), axis=0)
    steps = np.multiply(list(CELLS.values())[seed % 4], 28.4997)
    places = random.permutation(nodes) @ steps + [630_534.123, 5_228_114.77]
    written = np.array([[float(f"{value:.15g}") for value in place] for place in places])
    grid = find_grid(written)
    found = np.transpose(np.unravel_index(grid.cells, grid.sides)) @ grid.steps + grid.origin
    assert found == pytest.approx(places, abs=1e-7, rel=0)
    assert abs(np.linalg.det(grid.steps)) == pytest.approx(abs(np.linalg.det(steps)))


def test_points_that_are_only_near_a_grid_are_not_moved_onto_it():
    places = lattice_places(30, 30, 1.0)
    places[417] += 1e-6
    assert find_grid(places) is None
    assert_exact(Cases(places, ONCE), places)


@pytest.mark.parametrize("shape", ["plane", "chords", "line", "repeats", "one"])
def test_any_points_are_exact(shape):
    random = np.random.default_rng(1)
    places = {
        "plane": random.random((500, 2)) * 60,
        "chords": random.random((500, 3)) * [60, 40, 2],
        "line": np.arange(500.0)[:, None] * [0.3, 0.4],
        "repeats": random.integers(0, 20, (900, 2)) * 1.0,
        "one": np.ones((1, 2)),
    }[shape]
    cases = Cases(places, ONCE)
    assert_exact(cases, np.vstack([places[::2], places[:99] + 0.5, -places[:3]]))


@pytest.mark.parametrize("regular", [True, False])
def test_times_are_exact(regular):
    random = np.random.default_rng(2)
    hours = np.flatnonzero(random.random(1500) < 0.7) + (0 if regular else random.random())
    times = 20_000 + (hours if regular else hours**1.01) / 24
    cases, asked = Cases(np.zeros((1, 2)), times[200:]), np.r_[times[::9], 19_000.123]
    for factor in Factor("periodic", 7.0), Factor("spherical", 3.0, nugget=0.1), SAME:
        plain = in_time(factor, asked, cases.times).mean(axis=1)
        assert cases.in_time(factor, asked) == pytest.approx(plain, abs=2e-12, rel=0)


def test_pull_and_mean_are_those_of_the_whole_matrix():
    model = Correlation(
        FACTORS[0], FACTORS[3], 0.1, 0.1, 0.05, (Term(0.2, time=Factor("periodic", 5.0)),)
    )
    cases = Cases(lattice_places(9, 8, 1.0), np.arange(4.0))
    points, times = np.repeat(cases.points, 4, axis=0), np.tile(cases.times, 72)
    whole = model.between(points, times, points, times)
    assert cases.pull(model, points, times) == pytest.approx(whole.mean(axis=1), abs=1e-13, rel=0)
    assert cases.mean(model) == pytest.approx(whole.mean(), abs=1e-13, rel=0)


def test_nothing_is_summed_twice_even_for_a_copy_of_the_cases(monkeypatch):
    model, places = Correlation(FACTORS[0]), lattice_places(30, 30, 1.0)
    asked = np.vstack([places, [[0.5, 0.5]]])
    first = Cases(places[:600], ONCE).in_space(model.space, asked)
    for method in "_sum_on_grid", "_sum_scattered":
        monkeypatch.delattr(cloud.Cloud, method)
    again = Cases(places[:600].copy(), ONCE)
    assert again.pull(model, asked[::-50], np.zeros(19)) == pytest.approx(first[::-50])
    assert again.mean(model) == pytest.approx(first[:600].mean())


def test_a_search_of_many_sites_leaves_a_designs_sums_exact(monkeypatch):
    monkeypatch.setattr(cloud, "MAX_EXACT", 500)
    cases, sites = Cases(lattice_places(20, 20, 3.0), ONCE), lattice_places(50, 50, 1.1) + 0.123
    plain = in_space(FACTORS[0], sites[::99], cases.points).mean(axis=1)
    assert 1e-12 < np.abs(cases.in_space(FACTORS[0], sites)[::99] - plain).max() < 1e-6
    assert cases.in_space(FACTORS[0], sites[::99]) == pytest.approx(plain, abs=1e-13, rel=0)


def test_rough_means_are_close_and_leave_the_others_exact(monkeypatch):
    monkeypatch.setattr(cloud, "_QUICK_PAIRS", 10_000)
    points, factor = scattered("towns")
    cases, some = Cases(points[:2500], ONCE), points[:2500:50]
    plain = in_space(factor, some, cases.points).mean(axis=1)
    assert 1e-12 < np.abs(replace(cases, rough=True).in_space(factor, some) - plain).max() < 1e-6
    assert cases.in_space(factor, some) == pytest.approx(plain, abs=1e-13, rel=0)


def test_memory_forgets_what_was_used_longest_ago():
    memory = Memory(25_000)
    for key in "aba":
        memory.put(key, key, 10_000)
    memory.get("b")
    memory.put("c", "c", 10_000)
    assert [memory.get(key) for key in "abc"] == [None, "b", "c"]


@pytest.mark.parametrize("sizes", [(5, 4000), (4000, 5), (3000, 3000), (0, 3), (3, 0)])
def test_points_are_matched(sizes):
    random = np.random.default_rng(3)
    points, among = (random.integers(-30, 30, (size, 2)) * 1.0 for size in sizes)
    rows, listed = match(points * -1, among), set(map(tuple, among))
    assert [tuple(point) in listed for point in -points] == (rows >= 0).tolist()
    assert (among[rows[rows >= 0]] == -points[rows >= 0]).all()


def test_a_target_takes_lists_and_dates():
    target = Target([True, False], [[0, 1]], np.array(["1970-01-03"], "datetime64[D]"))
    assert target.within.any() and target.xy.dtype == float and target.times.tolist() == [2]


@pytest.mark.parametrize(
    "keys", [{"within": [0, 1]}, {"xy": [1, 2]}, {"xy": [[np.nan, 2]]}, {"times": [2, 1]}]
)
def test_a_bad_target_is_named(keys):
    with pytest.raises(DesignoptError, match="target"):
        Target(**keys)


def scattered(shape):
    random = np.random.default_rng(4)
    if shape == "towns":
        towns = random.random((12, 2))[random.integers(0, 12, 6000)]
        return towns + random.normal(0, 0.003, (6000, 2)), Factor("exponential", 0.004)
    if shape == "times":
        return random.random((30_000, 1)), Factor("spherical", 0.02)
    if shape == "even":
        return random.random((6000, 2)), Factor("spherical", 0.3, angle=20, ratio=0.5)
    degrees = lattice_places(80, 80, 0.05) + np.array([5, 45])
    return Frame.around("EPSG:4326", degrees).measure(degrees), Factor("exponential", 60_000.0)


@pytest.mark.parametrize("shape", ["even", "towns", "times", "chords"])
def test_very_many_points_on_no_grid_are_close_and_unbiased(shape, monkeypatch):
    """An error e in every mean moves c by a share of about e * c."""
    monkeypatch.setattr(cloud, "MAX_EXACT", 100)
    points, factor = scattered(shape)
    some = np.vstack([points[:: len(points) // 150], points[:50] * 1.001])
    errors = cloud.Cloud(points).means(factor, some) - in_space(factor, some, points).mean(axis=1)
    assert 1e-13 < np.abs(errors).max() < 1e-6
    assert abs(errors.mean()) < 1.5e-7
