"""The reductions of a panel, and the structure that a run starts from."""

import itertools
import threading
from dataclasses import replace

import numpy as np
import pytest

from designopt import evaluate, solve
from designopt.core.ground import lay_ground
from designopt.model.correlation import Correlation, Factor
from designopt.model.prices import Prices
from designopt.model.problem import Problem
from designopt.model.sample import Sample
from designopt.model.sites import Sites
from designopt.model.times import Times
from designopt.search.dates import Calendar
from designopt.search.draft import to_design
from designopt.search.panels import gauss_rule
from designopt.search.plans import Structure
from designopt.search.runs import Run
from designopt.search.schedule import HOT
from designopt.search.timer import Timer
from tests.search.cases import KINDS

MODEL = Correlation(Factor("exponential", 4), Factor("exponential", 3), 0.1, 0.05)
PANEL = Problem(
    Sites.lattice(30, 30),
    (Sample(MODEL), Sample(MODEL)),
    delta=2,
    budget=1200,
    layout="panel",
    times=Times(np.arange(20)),
    prices=Prices(2, 20, 15),
)


def run(problem, plan=None):
    ground = lay_ground(problem)
    structure, random = Structure(problem, ground), np.random.default_rng(0)
    plan = structure.plan(*plan) if plan else structure.guess()
    draft = Run(structure, ground, plan, HOT, random)(Timer(0.02, False, threading.Event()))
    return draft, evaluate(problem, to_design(problem, draft.rows))


def test_two_gauss_nodes_keep_four_moments():
    nodes, weights = np.random.default_rng(0).random((2, 12))
    few, shares = gauss_rule(nodes, weights)
    for power in range(4):
        assert shares @ few**power == pytest.approx(weights @ nodes**power)


def test_the_reduced_panel_has_the_size_and_cost_of_the_whole():
    draft, whole = run(replace(PANEL, prices=Prices(2, 20, np.arange(20.0), 0.5)), ((5, 8), 9))
    assert whole.broken == []
    assert draft.sizes[0, :2] == pytest.approx(whole.ess, rel=1e-4)
    assert draft.cost == pytest.approx(whole.cost)


@pytest.mark.parametrize("layout", ["panel", "free"])
def test_the_guess_is_near_the_best_plan(layout):
    problem = replace(PANEL, layout=layout)
    best = min(run(problem, ((count, count), count))[1].aeer for count in range(2, 16, 2))
    assert run(problem)[1].aeer < 1.02 * best


def test_panels_take_dates_of_their_own_under_a_limit_on_an_occasion():
    own = Sample(MODEL, n_times=3)
    problem = replace(PANEL, samples=(own, own), prices=Prices(), max_per_occasion=10)
    assert solve(problem, method="greedy", jobs=1).n == (30, 30)


def test_a_calendar_finds_the_best_of_uneven_dates_and_shuns_a_dear_one():
    times = np.array([0, 0.2, 1, 4.5, 5, 5.3, 9, 12, 12.1, 20])
    fees = np.where(times == 5, 400, 1)
    problem = replace(PANEL, times=Times(times), prices=Prices(occasion=fees))
    first, second = Calendar(problem, lay_ground(problem)).draw((4, 4), 4, np.random.default_rng(0))

    def size(dates):
        return np.linalg.inv(MODEL.in_time(dates, dates)).sum()

    best = max(size(np.array(dates)) for dates in itertools.combinations(times, 4))
    assert (first == second).all() and 5 not in times[first]
    assert size(times[first]) > 0.98 * best


def test_the_first_plan_has_no_more_visits_than_the_budget_buys():
    problem = replace(KINDS["panel"], times=Times(np.arange(2000)), prices=Prices(1, site=60))
    assert sum(Structure(problem, lay_ground(problem)).guess().visits) <= problem.budget
