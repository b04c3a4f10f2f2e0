"""The reductions of a panel, and the structure that a run starts from."""

from dataclasses import replace

import numpy as np
import pytest

from designopt import (
    Correlation,
    Factor,
    Prices,
    Problem,
    Sample,
    Sites,
    Term,
    Times,
    evaluate,
    solve,
)
from designopt.search.draft import to_design
from designopt.search.plans.structure import Structure
from designopt.search.runs.panel import reduced_panel
from designopt.search.session import Session
from designopt.search.timer import ONE_THREAD, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING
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


def begin(problem, plan=None):
    session = Session(Traits(problem), 0, ONE_THREAD)
    return session, session.run(
        session.structure.plan(*plan) if plan else session.leader()[0], TUNING.hot
    )


def aeer(problem, plan=None):
    session, run = begin(problem, plan)
    [draft] = session.perform([run], Timer(1e7))
    return evaluate(problem, to_design(problem, draft.rows)).aeer


@pytest.mark.parametrize("classify", ["here", "elsewhere"])
@pytest.mark.parametrize(
    "terms", [(), (Term(0.1, time=Factor("periodic", 7)), Term(0.2, MODEL.space))]
)
def test_the_reduced_panel_has_the_cost_and_all_but_the_size_of_the_whole(classify, terms):
    samples, prices = (
        (Sample(replace(MODEL, terms=terms)),) * 2,
        Prices(2, 20, np.arange(20.0), 0.5),
    )
    problem = replace(PANEL, samples=samples, prices=prices, classify=classify)
    draft = reduced_panel(begin(problem, ((5, 8), 9))[1], Timer(1e7))
    whole = evaluate(problem, to_design(problem, draft.rows))
    assert whole.broken == []
    assert draft.cost == pytest.approx(whole.cost)
    assert draft.sizes[0, :2] == pytest.approx(whole.ess, rel=3e-3)
    assert (draft.sizes[0, :2] <= whole.ess).all()


@pytest.mark.parametrize("classify", ["here", "elsewhere"])
@pytest.mark.parametrize("layout", ["panel", "free"])
def test_the_forecast_is_near_the_best_plan(layout, classify):
    problem = replace(PANEL, layout=layout, classify=classify)
    best = min(aeer(problem, (count, count)) for count in range(2, 18, 2))
    assert aeer(problem) < 1.03 * best


def test_panels_take_dates_of_their_own_under_a_limit_on_an_occasion():
    own = Sample(MODEL, n_times=3)
    problem = replace(PANEL, samples=(own, own), prices=Prices(), max_per_occasion=10)
    assert solve(problem, method="greedy", jobs=1).n == (30, 30)


@pytest.mark.parametrize("layout", ["panel", "free"])
def test_a_dear_date_is_shunned(layout, little_work):
    little_work(0.1)
    times = np.array([0, 0.2, 1, 4.5, 5, 5.3, 9, 12, 12.1, 20])
    prices = Prices(2, 20, np.where(times == 5, 400, 15))
    problem = replace(PANEL, layout=layout, times=Times(times), prices=prices)
    assert 5 not in solve(problem, jobs=1).design.time


def test_the_first_plan_has_no_more_visits_than_the_budget_buys():
    problem = replace(KINDS["panel"], times=Times(np.arange(2000)), prices=Prices(1, site=60))
    assert sum(Structure(Traits(problem)).guess[0].visits) <= problem.budget
