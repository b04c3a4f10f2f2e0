import json
import threading

import numpy as np
import pytest

from designopt import (
    Correlation,
    Design,
    DesignoptError,
    Factor,
    Problem,
    Sample,
    Sites,
    compare,
    evaluate,
)
from designopt.comparison.comparing import usual_design
from designopt.comparison.conventional.kinds import KINDS
from designopt.comparison.ladder import Ladder, Searcher
from designopt.files.problem.loading import load_example
from designopt.search.result import Result
from tests.comparison.ground import scene
from tests.fieldwork import campaign, crew_design, variants, with_counts

QUICK = {"draws": 5, "time_limit": 0.03}


@pytest.fixture(scope="module")
def compared():
    problem = campaign()
    mine = crew_design(problem)
    everywhere = Design(np.arange(80) // 40, problem.sites.xy, np.full(80, problem.times.values[0]))
    return compare(problem, {"mine": mine, "greedy for data": everywhere}, **QUICK)


def test_every_kind_is_there_from_best_to_worst(compared):
    methods = {f"optimised ({method})" for method in ("auto", "greedy", "anneal", "optuna")}
    assert {e.name for e in compared.entries} == {*KINDS, *methods, "mine", "greedy for data"}
    assert compared.entries[0].kind == "optimised"
    assert np.diff(compared.table()["aeer"]).min() > -1e-9
    json.dumps(compared.as_dict(), allow_nan=False)


def test_the_figures_are_those_of_real_designs_under_the_same_rules(compared):
    for entry in compared.entries:
        fresh = evaluate(campaign(), entry.evaluation.design)
        assert fresh.aeer == pytest.approx(entry.as_dict()["aeer"])
        assert bool(fresh.broken) == (entry.name == "greedy for data")
        if entry.kind == "conventional":
            assert fresh.aeer == pytest.approx(np.median([draw.aeer for draw in entry.draws]))


def test_a_sound_design_that_is_as_good_stands_behind_each_equal_budget(compared):
    for entry in compared.entries:
        match = evaluate(campaign(budget=entry.equal_budget), entry.match.design)
        assert not match.broken
        assert match.aeer <= entry.evaluation.aeer * (1 + 1e-9)
    savings = {entry.name: entry.saving for entry in compared.entries}
    assert savings["random, by area"] > max(savings["k-means coverage"], 0.1)


def test_conventional_designs_are_also_scored_with_plain_means(compared):
    for entry in compared.entries:
        plain = entry.plain.evaluation
        assert plain.aeer == pytest.approx(evaluate(campaign(), plain.design).plain.aeer)
        assert plain.aeer >= entry.evaluation.aeer * (1 - 1e-9)
    assert compared.usual.evaluation.aeer > compared.optimised.evaluation.aeer
    assert compared.usual.match.aeer <= compared.usual.evaluation.aeer


def test_many_classes_have_a_column_each_and_the_given_design_stands_for_the_searches(only_grts):
    design = usual_design(evaluate(scene(), Design([0, 1, 2] * 8, scene().sites.xy[:24], [0] * 24)))
    assert design.n == (12, 8, 4)
    comparison = compare(scene(), optimised=design.design, draws=2, time_limit=0.01)
    assert [e.name for e in comparison.entries if e.kind == "optimised"] == ["this design"]
    assert comparison.table().set_index("name").loc["GRTS", "n_T3"] == 4


def test_existing_data_alone_get_a_row(only_grts):
    old = variants()["existing"]
    comparison = compare(old, draws=1, time_limit=0.01)
    (row,) = (entry for entry in comparison.entries if entry.name == "no new observations")
    assert (row.evaluation.cost, row.evaluation.aeer) == (0, evaluate(old, Design.empty()).aeer)


def test_a_stop_keeps_what_is_finished():
    stop = threading.Event()

    def progress(step):
        if "GRTS" in step:
            stop.set()

    comparison = compare(campaign(), progress=progress, stop=stop, **QUICK)
    assert comparison.interrupted
    assert [entry.kind for entry in comparison.entries] == 4 * ["optimised"] + 2 * ["conventional"]


def test_exact_counts_hold_for_the_designs_and_give_way_for_the_equal_budget():
    comparison = compare(load_example("paper"), **QUICK)
    assert {entry.evaluation.n for entry in comparison.entries} == {(24, 33)}
    random = next(entry for entry in comparison.entries if entry.name == "random, by area")
    assert random.match.counts["n_times"] == [3, 3]
    assert random.equal_budget == len(random.match.design) < 40
    assert "n_sites" in comparison.notes[0]


def test_the_exact_error_ranks_designs_where_it_sets_the_split(only_grts):
    comparison = compare(campaign(classify="elsewhere", criterion="exact"), **QUICK)
    assert comparison.measure == "exact"
    assert np.diff(comparison.table()["expected_error"]).min() > -1e-9


def test_a_design_that_cannot_be_scored_is_named():
    lopsided = crew_design(campaign()).take(np.arange(5))
    with pytest.raises(DesignoptError, match="half: T2 has no observations"):
        compare(campaign(), {"half": lopsided})


@pytest.mark.parametrize(
    "problem",
    [
        # On one date, these sites hold too few observations to score.
        with_counts(campaign(budget=30), {"n_sites": 1}, {"max_sites": 1}),
        # Random sites that fall close together make this model's matrix singular.
        Problem(
            Sites.lattice(25, 25),
            (Sample(Correlation(Factor("gaussian", 11))),) * 2,
            delta=2.0,
            budget=90,
        ),
    ],
)
def test_a_draw_that_cannot_be_scored_does_not_end_the_comparison(problem):
    comparison = compare(problem, draws=2, time_limit=0.01)
    assert "maximin" in [entry.name for entry in comparison.entries]


def test_it_says_when_the_searches_were_too_short(monkeypatch, compared):
    def idle(self, problem, method="auto", start=None):
        return Result(problem, crew_design(problem), method=method, seed=0, search_seconds=0)

    monkeypatch.setattr(Searcher, "search", idle)
    monkeypatch.setattr(Ladder, "narrow", lambda *_, **__: None)
    assert "too short" in compare(campaign(), draws=1).notes[-1]
    assert not compared.notes
