from dataclasses import replace

import numpy as np
import pytest

from designopt import Correlation, Design, DesignoptError, Factor, Problem, Sample, Sites, Times
from designopt.assess.evaluation import Evaluation, evaluate
from designopt.assess.reserves import exchanges
from designopt.assess.reserves.choosing import find_reserves
from designopt.model.correlation import Term
from tests.assess.builders import LASTING, MODEL, spread_design, strips
from tests.fieldwork import campaign, crew_design, variants


def moved(evaluation, row, site):
    """The design with all visits to one row's site made at another, in the same turn."""
    problem, design = evaluation.problem, evaluation.design
    here = (design.xy == design.xy[row]).all(axis=1, keepdims=True)
    return Evaluation(
        problem, replace(design, xy=np.where(here, problem.sites.xy[site], design.xy))
    )


@pytest.mark.parametrize("name", variants())
def test_reserves_are_the_best_moves_that_keep_every_rule(name):
    problem = variants()[name]
    design = crew_design(problem)
    if name in ("prices", "travel"):  # so little is left that the budget bars some moves
        problem = replace(problem, budget=evaluate(problem, design).cost + 0.5)
    evaluation = evaluate(problem, design)
    assert not evaluation.broken
    found = find_reserves(evaluation, 3)
    used = {*problem.sites.locate(design.xy), *problem.existing_sites}
    for row in 2, 3, 6:
        options = [moved(evaluation, row, site) for site in range(80) if site not in used]
        best = sorted(option.aeer for option in options if not option.broken)[:3]
        mine = found.row == row
        assert found.rank[mine].tolist() == [1, 2, 3][: len(best)]
        assert evaluation.aeer + found.aeer_change[mine] == pytest.approx(best, rel=1e-9)
    for row, site, change in zip(found.row, found.site, found.cost_change, strict=True):
        swapped = moved(evaluation, row, site)
        assert not swapped.broken
        assert swapped.cost == pytest.approx(evaluation.cost + change)


@pytest.mark.parametrize("classify", ["here", "elsewhere"])
@pytest.mark.parametrize("layout", ["free", "panel"])
@pytest.mark.parametrize(
    "model", [LASTING, replace(MODEL, terms=[Term(0.3, Factor("gaussian", 2), MODEL.time)])]
)
def test_reserves_of_three_classes_with_terms(model, layout, classify):
    problem = strips(model=model, classify=classify)
    design = spread_design(problem, 6)
    if layout == "panel":
        sites = np.repeat([0, 9, 17, 20, 33, 40, 47], 3)
        design = Design(sites // 18, problem.sites.xy[sites], np.tile([3, 0, 1], 7))
    evaluation = evaluate(problem, design)
    found = find_reserves(evaluation, 1)
    assert len(found.row) == sum(evaluation.counts["n_sites"])
    for row, site, change in zip(found.row, found.site, found.aeer_change, strict=True):
        assert moved(evaluation, row, site).aeer == pytest.approx(evaluation.aeer + change, 1e-9)


def test_reserves_can_be_kept_away_from_the_locked_gate():
    problem = campaign()
    found = find_reserves(evaluate(problem, crew_design(problem)), 2, distance=350)
    assert len(found.site) == 12
    assert found.distance.min() >= 350


def lattice_design(correlation, side, count, **keys):
    problem = Problem(Sites.lattice(side, side), (Sample(correlation),) * 2, delta=2.0, **keys)
    sites = np.random.default_rng(1).permutation(side * side)[: 2 * count]
    return evaluate(problem, Design(np.arange(2 * count) % 2, problem.sites.xy[sites], 0 * sites))


@pytest.mark.parametrize(("classify", "date_effect"), [("elsewhere", 0), ("here", 0.2)])
def test_windows_give_nearly_the_figures_of_the_whole_sample(monkeypatch, classify, date_effect):
    model = Correlation(Factor("exponential", 4), nugget=0.05, date_effect=date_effect)
    evaluation = lattice_design(model, 90, 500, classify=classify)
    monkeypatch.setattr("designopt.assess.reserves.choosing.WHOLE", 400)
    monkeypatch.setattr(exchanges, "WHOLE", 400)
    found = find_reserves(evaluation, 1)
    for at in range(0, len(found.row), 200):
        change = moved(evaluation, found.row[at], found.site[at]).aeer - evaluation.aeer
        assert found.aeer_change[at] == pytest.approx(change, abs=1e-6 * evaluation.aeer)


def test_no_reserve_rests_on_rounding():
    evaluation = lattice_design(Correlation(Factor("gaussian", 14)), 20, 22)
    found = find_reserves(evaluation, 1)
    assert len(found.row)
    for row, site, change in zip(found.row, found.site, found.aeer_change, strict=True):
        assert moved(evaluation, row, site).aeer == pytest.approx(
            evaluation.aeer + change, rel=1e-6
        )


def test_a_full_region_has_no_reserves():
    assert not len(find_reserves(lattice_design(Correlation(Factor("spherical", 2)), 2, 2)).site)


@pytest.mark.parametrize("options", [(-1, 0), (21, 0), (3, -1), (3, np.nan)])
def test_bad_options_are_refused(options):
    with pytest.raises(DesignoptError, match="reserve"):
        find_reserves(evaluate(campaign(), crew_design(campaign())), *options)


@pytest.mark.parametrize(("nugget", "site_effect"), [(0, 0), (0, 0.2), (0.1, 0.2)])
def test_a_panel_is_scored_by_its_modes(nugget, site_effect):
    model = Correlation(Factor("spherical", 6), Factor("exponential", 3), nugget, site_effect)
    times = np.array([0.0, 1, 2, 5, 9])
    problem = Problem(
        Sites.lattice(6, 6), (Sample(model, required=(0,)), Sample(model)), 2.0, times=Times(times)
    )
    sites = np.repeat([0, 3, 14, 20, 9, 35], 5)
    design = Design(np.arange(30) // 20, problem.sites.xy[sites], np.tile(times, 6))
    evaluation = evaluate(problem, design.take(np.random.default_rng(0).permutation(30)))
    assert exchanges.moves_by_modes(model, evaluation.training[0], [])
    found = find_reserves(evaluation, 2)
    assert len(found.row) == 10
    for row, site, change in zip(found.row, found.site, found.aeer_change, strict=True):
        assert moved(evaluation, row, site).aeer == pytest.approx(evaluation.aeer + change, 1e-9)


def test_a_long_reserve_distance_thins_the_candidates_and_still_holds():
    evaluation = lattice_design(Correlation(Factor("exponential", 30)), 200, 10)
    found = find_reserves(evaluation, 2, distance=60)
    assert len(found.site) == 40
    assert found.distance.min() >= 60
