import itertools

import numpy as np
import pytest

from designopt import Design, evaluate
from designopt.assess.fieldwork import routes
from designopt.model.geo.travel import Travel
from tests.assess.builders import design, problem

PROBLEM = problem(travel=Travel(np.zeros(2), price=2.0))
SQUARE = (0, 0, 3, 0), (0, 4, 0, 0), (1, 4, 3, 0), (1, 4, 3, 1)


def scattered(count, seed=0):
    xy = np.random.default_rng(seed).random((count, 2))
    return Design(np.arange(count) % 2, xy, np.zeros(count))


def length(plan):
    return sum(tour.length for tour in routes.trace_routes(PROBLEM, plan))


def test_a_given_order_is_priced_as_given_and_a_missing_one_is_routed():
    given = evaluate(PROBLEM, design(*SQUARE, order=[1, 2, 3, 1]))
    routed = evaluate(PROBLEM, design(*SQUARE))
    assert given.costs["travel"] == 2 * (16 + 10)
    assert routed.costs["travel"] == 2 * (14 + 10)
    assert routed.design.order[2:].tolist() == [2, 1]


@pytest.mark.parametrize("seed", range(8))
def test_small_tours_are_the_shortest(seed):
    plan = scattered(7, seed)
    tours = np.pad(plan.xy[list(itertools.permutations(range(7)))], [(0, 0), (1, 1), (0, 0)])
    assert length(plan) == pytest.approx(
        np.linalg.norm(np.diff(tours, axis=1), axis=2).sum(1).min()
    )


@pytest.mark.parametrize("window", [1500, 150])
def test_long_tours_are_short_and_never_grow(window, monkeypatch):
    monkeypatch.setattr(routes, "WINDOW", window)
    once = routes.route(PROBLEM, scattered(600))
    assert sorted(once.order) == list(range(1, 601))
    # The best tour of n random points in a unit square is a little over 0.71 sqrt(n) long.
    assert length(routes.route(PROBLEM, once)) <= length(once) < 0.86 * 600**0.5


def test_a_site_with_no_way_there_is_a_broken_rule_and_no_stop():
    class Island(Travel):
        def reachable(self, points):
            return points[:, 0] > 0

    evaluation = evaluate(problem(travel=Island(np.zeros(2), 1.0)), design(*SQUARE))
    assert evaluation.costs["travel"] == 12 + 10
    assert "travel.roads" in evaluation.broken[0]
