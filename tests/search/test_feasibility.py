"""Where the rules leave no design the refusal says which; where they leave one, it is found."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from designopt import DesignoptError, solve
from designopt.model.correlation import Correlation, Factor
from designopt.model.design import Design
from designopt.model.prices import Prices
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites
from designopt.model.times import Times
from designopt.search import session
from tests.search.cases import PLAIN

MODEL = Correlation(Factor("exponential", 2), Factor("exponential", 1))
NOWHERE = np.zeros(25, bool)


def search(first, second, side=5, times=3, **keys):
    samples = Sample(MODEL, **first), Sample(MODEL, **second)
    keys = {"budget": 40, "times": Times(np.arange(times))} | keys
    return solve(Problem(Sites.lattice(side, side), samples, 2, **keys), method="greedy", jobs=1)


@pytest.mark.parametrize(
    ("first", "second", "keys", "message"),
    [
        ({"site_rules": {"T1.box": NOWHERE}}, {}, {}, "T1.box leaves it none"),
        ({"n_sites": 13}, {"n_sites": 13}, {}, "26 sites between them"),
        ({"n_sites": 2, "n_observations": 7}, {}, {}, "room for 2 sites with 3 visits"),
        ({"n_times": 2, "n_observations": 7}, {}, {"layout": "panel"}, "no panel's sites times"),
        ({"n_times": 1, "n_observations": 7}, {}, {"max_per_occasion": 6}, "but T1 needs 7"),
        ({"required": (0,)}, {"required": (0,)}, {}, "S1 is required by both"),
        ({"required": (0,)}, {"required": (1,)}, {"min_distance": 2}, "S1 and S2 are nearer"),
        ({"n_sites": 5}, {"n_sites": 5}, {"min_distance": 2, "max_per_occasion": 9}, "= 2, [^;]*$"),
        ({}, {}, {"budget": 3}, "costs 4;"),
        ({"n_sites": 2}, {"n_observations": 2}, {"budget": np.inf}, "budget is missing"),
    ],
)
def test_a_refusal_names_the_rule(first, second, keys, message):
    with pytest.raises(DesignoptError, match=message):
        search(first, second, **keys)


def test_the_one_way_to_pack_sites_is_found():
    assert search({"n_sites": 4}, {"n_sites": 5}, min_distance=2).broken == []


def test_a_short_window_gets_its_room_on_full_occasions(little_work):
    little_work(0)
    short = {"n_observations": 300, "time_rules": {"T2.window": np.arange(4) == 1}}
    result = search({"n_observations": 900}, short, 40, 4, budget=1200, max_per_occasion=300)
    assert result.broken == []


def test_old_sites_nearer_than_the_least_distance_may_all_be_visited_again():
    old = Design([0, 0, 1, 1], [[0, 0], [0, 1], [4, 3], [4, 4]], [-1] * 4)
    result = search({}, {}, existing=old, min_distance=9)
    assert (result.n, result.broken) == ((8, 8), [])


def test_a_class_with_old_sites_needs_no_candidates():
    old = Design([0, 0], [[-3, 0], [-5, 1]], [0, 0])
    for layout in "free", "panel":
        result = search({"site_rules": {"T1.box": NOWHERE}}, {}, existing=old, layout=layout)
        assert result.n[0] == 2 and result.n[1] > 35 and result.broken == []


def test_a_full_occasion_sends_more_sites_to_the_others(little_work):
    little_work(0)
    short = {"n_observations": 250, "time_rules": {"T2.window": np.arange(2) == 1}}
    result = search({"n_observations": 650}, short, 40, 2, budget=900, max_per_occasion=450)
    assert result.broken == []


def test_old_sites_that_must_be_visited_again_need_no_spacing(little_work):
    little_work(0)
    xy = Sites.lattice(25, 25).xy
    old = Design(np.arange(400) // 200, xy[:400], [-1] * 400)
    counts = {"n_sites": 200, "n_observations": 200}
    assert search(counts, counts, 25, 1, budget=400, existing=old, min_distance=30).broken == []


def test_a_budget_just_under_the_first_constructions_cost_is_still_met(little_work):
    little_work(0)
    prices = Prices(surcharge=np.array([0.0, 1.0]))
    counts = {"n_sites": 80, "n_observations": 80, "n_times": 2}
    assert search(counts, counts, 20, 2, budget=215, prices=prices).broken == []


def test_a_large_design_far_over_the_budget_is_refused(little_work):
    little_work(0.02)
    counts = {"n_observations": 500}
    with pytest.raises(DesignoptError, match="costs 1,001,000;"):
        search(counts, counts, 40, 1, budget=100, prices=Prices(occasion=1e6))


def test_a_stop_ends_a_long_hunt_for_a_first_design(monkeypatch):
    stop, over = threading.Event(), threading.Event()
    monkeypatch.setattr(session, "affordable_design", lambda *_: (stop.set(), over.wait(10)))
    with pytest.raises(KeyboardInterrupt):
        solve(
            Problem(Sites.lattice(5, 5), (Sample(MODEL),) * 2, 2, budget=3), time_limit=0, stop=stop
        )
    over.set()


def test_a_required_site_with_no_time_left_is_named():
    samples = replace(PLAIN.samples[0], required=(0,)), PLAIN.samples[1]
    existing = Design([0] * 6, [(0, 0)] * 6, np.arange(6))
    with pytest.raises(DesignoptError, match="required site S1 already has"):
        solve(replace(PLAIN, samples=samples, existing=existing), time_limit=0)
