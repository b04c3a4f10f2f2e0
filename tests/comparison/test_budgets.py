import json
import threading

import numpy as np
import pytest

from designopt import (
    Correlation,
    Design,
    DesignoptError,
    Factor,
    Prices,
    Problem,
    Sample,
    Sites,
    Times,
    evaluate,
    frontier,
)
from designopt.files.problem.loading import load_example
from designopt.report.findings import frontier_findings
from tests.comparison.ground import scene
from tests.fieldwork import campaign as campaign_here
from tests.fieldwork import crew_design

QUICK = {"time_limit": 0.03}


def campaign(**changes):
    return campaign_here(classify="elsewhere", **changes)


@pytest.fixture(scope="module")
def curve():
    return frontier(campaign(), target_error=0.166, **QUICK)


def test_error_never_rises_and_never_passes_the_floor(curve):
    table = curve.table()
    assert len(table) == 10
    assert 120 in table["budget"].tolist()
    assert (np.diff(table["budget"]) > 0).all()
    assert (np.diff(table["aeer"]) <= 0).all()
    assert 0 < curve.aeer_floor <= table["aeer"].iloc[-1] < 0.6 * table["aeer"].iloc[0]
    for budget, best in curve.points:
        assert not evaluate(campaign(budget=budget), best.design).broken
    json.dumps(curve.as_dict(), allow_nan=False)


def test_a_target_gets_the_cheapest_design_that_meets_it(curve):
    met = curve.target.evaluation
    assert curve.target.status == "met"
    assert evaluate(campaign(), met.design).expected_error <= 0.166
    cheaper = frontier(campaign(), [0.93 * met.cost], **QUICK).points[0].evaluation
    assert cheaper.expected_error > 0.166


def test_it_says_first_that_less_would_do():
    curve = frontier(campaign(prior=0.5, budget=900), [40, 150, 900], **QUICK)
    now = curve.current.evaluation
    assert curve.less.cost < 400
    assert curve.less.expected_error <= now.expected_error + 0.001
    assert curve.information(curve.points[0].evaluation) < 0.9 <= curve.information(curve.enough)
    assert str(frontier_findings(curve)).startswith(f"Less would do: {curve.less.cost:.0f} gives")


def test_no_sum_above_the_budget_is_advised():
    curve = frontier(campaign(prior=0.5, budget=36), [26, 36, 900], **QUICK)
    assert curve.information(curve.points[-1].evaluation) > 0.9
    assert (curve.less, curve.enough) == (None, None)
    assert frontier_findings(curve).headlines[0].startswith("Less would cost accuracy")


def test_the_row_for_this_budget_is_the_given_design():
    design = crew_design(campaign())
    curve = frontier(campaign(), [60, 120], design=design, **QUICK)
    assert curve.table()["aeer"][1] == curve.current.evaluation.aeer
    assert curve.current.evaluation.aeer == evaluate(campaign(), design).aeer


def test_many_classes_here_have_a_frontier():
    curve = frontier(scene(), [12, 24, 48], **QUICK)
    assert (curve.table()[["n_T1", "n_T2", "n_T3"]].sum(axis=1) == [12, 24, 48]).all()
    assert (np.diff(curve.table()["expected_error"]) < 0).all()


@pytest.mark.parametrize("step", [1_000, 1e6])
def test_a_step_in_the_prices_is_climbed(step):
    model = Correlation(Factor("exponential", 4), Factor("exponential", 0.5))
    prices = Prices(occasion=np.array([10] + 9 * [step]))
    samples, times = (Sample(model),) * 2, Times(np.arange(10))
    problem = Problem(Sites.lattice(6, 6), samples, 2.0, budget=120, times=times, prices=prices)
    curve = frontier(problem, points=3, target_aeer=0.01, time_limit=0.02)
    assert curve.points[-1].evaluation.aeer < 0.7 * curve.current.evaluation.aeer
    assert curve.target.status == "met"
    assert 2 * step < curve.target.evaluation.cost < 2.2 * step


def test_a_stop_keeps_the_budgets_searched():
    stop = threading.Event()

    def progress(step):
        if step.endswith("of 300"):
            stop.set()

    curve = frontier(campaign(), [100, 120, 300, 900], progress=progress, stop=stop, **QUICK)
    assert curve.interrupted
    assert [budget for budget, _ in curve.points] == [100, 120]


@pytest.mark.parametrize(
    ("target", "status", "words"),
    [
        ({"target_error": 0.1}, "impossible", "under the Bayes error"),
        ({"target_aeer": 1e-7}, "impossible", "under the floor"),
        ({"target_error": 0.154}, "not found", "No design was found"),
    ],
)
def test_a_target_out_of_reach_is_news_and_no_error(target, status, words):
    curve = frontier(campaign(), [120], **target, **QUICK)
    assert (curve.target.status, curve.target.evaluation) == (status, None)
    assert words in str(frontier_findings(curve))


@pytest.mark.parametrize("budget", [0.5, 1])
def test_a_target_is_reached_though_existing_data_dwarf_the_first_budgets(budget):
    sites, sample = Sites.lattice(12, 12), Sample(Correlation(Factor("spherical", 0.5)))
    old = Design(np.arange(40) % 2, sites.xy[:40], np.zeros(40))
    problem = Problem(sites, (sample, sample), delta=2, budget=budget, existing=old)
    half = 0.501 * evaluate(problem, Design.empty()).aeer
    target = frontier(problem, [budget], target_aeer=half, time_limit=0.01).target
    assert target.status == "met"
    assert target.evaluation.cost == 40  # independent observations: as many again


def test_exact_counts_give_way_to_the_budget():
    curve = frontier(load_example("paper"), [3, 30, 57, 90], **QUICK)
    assert [len(best.design) for _, best in curve.points] == [30, 57, 90]
    assert curve.current.budget == 57
    assert "the cheapest design costs 6" in curve.notes[-1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"budgets": [1, 2]}, "cheapest design costs"),
        ({"budgets": []}, "from 1 to 200"),
        ({"budgets": [np.nan]}, "finite"),
        ({"points": 1}, "points"),
        ({"target_error": 20}, "such as 0.2"),
        ({"target_error": 0.2, "target_aeer": 0.01}, "not both"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(DesignoptError, match=words):
        frontier(campaign(), **options, **QUICK)


def test_a_problem_without_prices_has_no_frontier():
    with pytest.raises(DesignoptError, match="costs nothing"):
        frontier(campaign(prices=Prices(0.0)), **QUICK)
