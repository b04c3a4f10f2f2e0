import json
from dataclasses import replace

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
    evaluate,
    frontier,
)
from designopt.files.problem.loading import load_example
from designopt.report.findings import frontier_findings
from tests.fieldwork import campaign

QUICK = {"time_limit": 0.03}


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


def test_it_says_when_to_stop():
    curve = frontier(campaign(prior=0.5), [40, 150, 900], **QUICK)
    assert curve.information(curve.points[0].evaluation) < 0.9 <= curve.information(curve.enough)
    assert curve.enough.cost < 500
    assert f"stopping at {curve.enough.cost:.0f}" in str(frontier_findings(curve))


def test_under_a_loose_floor_the_curve_itself_says_when_to_stop():
    curve = frontier(campaign(prior=0.5), [40, 450, 900], **QUICK)
    advice = str(frontier_findings(replace(curve, aeer_floor=curve.aeer_floor / 9, enough=None)))
    assert "Returns are small past 450" in advice
    assert "stopping at" not in advice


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
