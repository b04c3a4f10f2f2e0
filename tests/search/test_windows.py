"""Windowed runs, on counted work so that a busy machine changes nothing."""

from dataclasses import replace

import numpy as np
import pytest

from designopt import (
    Correlation,
    Design,
    Factor,
    Problem,
    Sample,
    Sites,
    Term,
    Times,
    evaluate,
    solve,
)
from designopt.core import entry
from designopt.model.geo.travel import Travel
from designopt.search.draft import NO_ROWS, to_design
from designopt.search.engines.annealing import anneal
from designopt.search.engines.lanes import anneal_in_windows
from designopt.search.engines.windowed import WindowWalker
from designopt.search.plans.forecast import best_options
from designopt.search.runs import free
from designopt.search.starts.scatter import filled
from designopt.search.timer import Threads, Timer
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING


def field(side, budget):
    time = Factor("exponential", 3)
    first = Sample(Correlation(Factor("spherical", 20), time))
    second = Sample(Correlation(Factor("exponential", 7), time, nugget=0.05))
    sites, times = Sites.lattice(side, side), Times(np.arange(4))
    return Problem(sites, (first, second), delta=2, budget=budget, times=times)


def start(traits, random):
    once = np.ones(traits.samples, int)
    _, _, shares = best_options(traits, [once[:1]] * traits.samples, np.array([traits.all_dates]))
    return filled(traits, NO_ROWS, once, shares, random)


def run(problem, seconds, search=anneal_in_windows):
    traits, random = Traits(problem), np.random.default_rng(1)
    timer = Timer(seconds * TUNING.work_a_second)
    with Threads(2) as threads:
        draft = search(traits, start(traits, random), TUNING.hot, timer, random, threads)
    return draft, evaluate(problem, to_design(problem, draft.rows))


@pytest.mark.parametrize("seconds", [0, 0.02, 0.04, 0.1])
def test_a_run_cut_short_still_spends_the_budget(seconds):
    # Early in a run the price sheds observations, before it settles.
    _, figures = run(field(250, 1500), seconds)
    assert figures.cost == 1500
    assert not figures.broken


def test_lanes_give_the_same_design_every_time():
    first, second = (run(field(150, 600), 0.1)[0] for _ in range(2))
    assert np.array_equal(first.rows, second.rows)


@pytest.mark.parametrize(("classify", "margin"), [("elsewhere", 2e-3), ("here", 1e-2)])
def test_windows_value_a_design_closely_and_match_a_dense_chain(classify, margin):
    problem = replace(field(100, 240), classify=classify)
    draft, windowed = run(problem, 0.3)
    assert draft.sizes[0, :2] == pytest.approx(windowed.ess, rel=margin / 20)
    assert windowed.aeer < (1 + margin) * run(problem, 0.3, anneal)[1].aeer


@pytest.mark.parametrize("classify", ["elsewhere", "here"])
def test_windows_value_a_dozen_samples_with_lasting_and_negative_terms(classify):
    terms = Term(0.1, time=Factor("periodic", 3)), Term(0.2, Factor("exponential", 30))
    model = Correlation(Factor("spherical", 9), Factor("exponential", 1), 0.1, 0.1, 0.05, terms)
    samples = tuple(Sample(model, mean=(index % 4, index // 4)) for index in range(12))
    problem = replace(field(80, 900), delta=None, samples=samples, classify=classify)
    draft, windowed = run(problem, 0.2)
    assert draft.sizes[0, :-1] == pytest.approx(windowed.ess, rel=2e-3)


def test_a_window_holds_no_more_of_a_stations_long_record_than_it_has_room_for():
    record = Design([0] * 100, [[5, 5]] * 100, -1.0 - np.arange(100))
    traits, timer = Traits(replace(field(40, 20), existing=record)), Timer(1e9)
    walker = WindowWalker(traits, np.array([10, 10]), 0, 44)
    walker.start(start(traits, np.random.default_rng(0)), timer)
    walker.window.speed, block, held = 0.0, walker.chain.blocks[0], []
    for _ in range(20):
        walker.run(entry.ANNEAL, 1, timer)
        held.append(block.count.held)
    assert max(held) == len(block.member)


def test_long_tours_are_not_routed_in_a_run_too_short_for_that(little_work, monkeypatch):
    little_work(0.1)
    problem = replace(field(60, 1000), times=Times(), travel=Travel(np.zeros(2), 0.05))
    monkeypatch.setattr(free, "route", lambda *_: pytest.fail("routed"))
    assert solve(problem, jobs=1).broken == []


def test_windows_feel_a_site_effect_however_long_ago_the_visit():
    model = Correlation(Factor("exponential", 1), Factor("exponential", 0.2), site_effect=0.2)
    problem = Problem(Sites.lattice(9, 9), (Sample(model),) * 2, 2, budget=240)
    draft, windowed = run(replace(problem, times=Times(np.arange(40))), 0.1)
    assert draft.sizes[0, :2] == pytest.approx(windowed.ess, rel=1e-3)
    assert len(set(draft.rows[:, 1])) == 81
