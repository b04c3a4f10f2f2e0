import json
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from designopt import Design, DesignoptError, compare, read_truth, train
from designopt.comparison.conventional.kinds import HYPERCUBE, KINDS
from designopt.comparison.measuring import budget_for
from designopt.comparison.truth import KnownGround
from designopt.report.charts import chart
from designopt.report.findings import comparison_findings
from tests.comparison.ground import CLASS, CRS, DATES, XY, scene, table, values, write_raster

SITES = np.random.default_rng(0).choice(len(XY), 40, replace=False)
DESIGN = Design(CLASS[SITES], XY[SITES], np.zeros(40))


def ground(problem, source):
    return KnownGround(problem, read_truth(problem, source))


def held(problem, source, date=0):
    return read_truth(problem, source).at(XY, np.full(len(XY), problem.times.values[date]))


def test_measured_errors_are_those_of_train_and_of_the_textbook_rule():
    ours, plain = ground(scene(), table()).carry_out(DESIGN)
    rule = train(scene(), DESIGN, values()[SITES])
    assert ours == pytest.approx(np.mean(rule.classify(values()) != CLASS + 1))
    textbook = LinearDiscriminantAnalysis(priors=np.bincount(CLASS) / len(CLASS))
    textbook.fit(values()[SITES], CLASS[SITES])
    assert plain == pytest.approx(1 - textbook.score(values(), CLASS), abs=1.5 / len(XY))
    whole = textbook.fit(values(), CLASS).score(values(), CLASS)
    assert ground(scene(), table()).reference_error == pytest.approx(1 - whole, abs=1.5 / len(XY))


def test_raw_values_are_put_on_the_fitted_scale():
    raw = table().assign(red=lambda rows: np.exp(rows.red))
    logged = ground(scene(log=("red",)), raw).carry_out(DESIGN)
    assert logged == ground(scene(), table()).carry_out(DESIGN)


def test_an_observation_with_no_value_is_lost_and_its_case_not_scored():
    cloudy = ground(scene(), table().drop(SITES[:3]))
    assert cloudy.count == len(XY) - 3
    assert cloudy.carry_out(DESIGN) == cloudy.carry_out(DESIGN.take(np.arange(3, 40)))
    assert ground(scene(), table().drop(SITES[CLASS[SITES] == 2])).carry_out(DESIGN) is None


def test_a_large_map_is_scored_on_a_sample_in_the_classes_shares(monkeypatch):
    monkeypatch.setattr("designopt.comparison.truth.MAX_SCORED", 300)
    assert (ground(scene(), table()).shares * 300).round().tolist() == [150, 100, 50]


def test_tables_layers_and_rasters_give_the_same_values(tmp_path):
    rows, problem = table().sample(frac=1, random_state=0), scene()
    layer = gpd.GeoDataFrame(
        rows[["red", "nir"]], geometry=gpd.points_from_xy(rows.x, rows.y, crs=CRS)
    )
    layer.to_crs(4326).to_file(tmp_path / "points.gpkg")
    rows.round({"x": 1, "y": 1}).to_csv(tmp_path / "rows.csv", sep=";", decimal=",", index=False)
    sources = [
        tmp_path / "rows.csv",
        tmp_path / "points.gpkg",
        rows.assign(site=problem.sites.names(rows.index)).drop(columns=["x", "y"]),
        write_raster(tmp_path / "unnamed.tif", values(), ()),
        write_raster(tmp_path / "named.tif", values()[:, [1, 1, 0]], ("NIR", "swir", "red")),
    ]
    for source in sources:
        assert held(problem, source) == pytest.approx(values())


def test_many_dates_come_from_a_table_a_folder_or_a_stack(tmp_path):
    problem, dates = scene(times=DATES), DATES.labels(DATES.values)
    (folder := tmp_path / "series").mkdir()
    write_raster(folder / "classes.tif", CLASS[:, None], ())
    for seed, date in enumerate([*dates, "2026-01-01"]):
        write_raster(folder / f"S2_{date.replace('-', '')}.tif", values(seed))
    long = pd.concat([table(seed).assign(date=date) for seed, date in enumerate(dates)])
    stack = write_raster(tmp_path / "stack.tif", np.hstack([values(at) for at in range(3)]), ())
    for source in folder, sorted(folder.glob("S2*"), reverse=True), long, stack:
        assert held(problem, source, 2) == pytest.approx(values(2))
        assert ground(problem, source).count == 3 * len(XY)


@pytest.mark.parametrize(
    ("problem", "source", "words"),
    [
        (scene(), table().drop(columns="nir"), "no column 'nir'"),
        (scene(), table().drop(columns=["x", "y"]), "x and y, or a column site"),
        (scene(), table().assign(x=lambda rows: rows.x + 5), "only 0 of 360 cases of T1"),
        (scene(), pd.concat([table(), table(1)[:1]]), "other values for this place"),
        (scene(), table().assign(nir=7.0), "constant"),
        (scene(), table().assign(nir=lambda rows: 2 * rows.red), "follows from the others"),
        (scene(times=DATES), table(), "values for one time"),
        (scene(times=DATES), table().assign(time="2026-05-01"), "no values for the times 2027-05"),
        (
            scene(samples=(*scene().samples[:2], replace(scene().samples[2], region=CLASS > 0))),
            table(),
            "T2 and T3 share ground",
        ),
    ],
)
def test_values_that_cannot_be_the_grounds_are_refused(problem, source, words):
    with pytest.raises(DesignoptError, match=words):
        ground(problem, source)


def test_bands_that_are_not_the_features_are_refused(tmp_path):
    with pytest.raises(DesignoptError, match="has the bands nir, swir"):
        read_truth(scene(), write_raster(tmp_path / "other.tif", values(), ("nir", "swir")))


def test_the_budget_needed_is_exact_where_the_error_is_linear_in_its_inverse():
    curve = {budget: 0.2 + 3 / budget for budget in (20, 40, 80, 160)}
    assert budget_for(0.2 + 3 / 55, curve) == pytest.approx(55)
    assert budget_for(0.21, curve) is None
    assert budget_for(0.9, curve) == 20


def test_every_design_is_measured_beside_its_forecast():
    problem = scene(existing=DESIGN.take(np.arange(14)))
    truth, mine = read_truth(problem, table()), DESIGN.take(np.arange(14, 38))
    comparison = compare(problem, {"mine": mine}, truth=truth, draws=4, time_limit=0.02, jobs=1)
    entries, known = {e.name: e for e in comparison.entries}, KnownGround(problem, truth)
    assert set(entries) == {*KINDS, HYPERCUBE, "mine", "optimised (auto)", "no new observations"}
    for entry in entries.values():
        errors = np.mean([known.carry_out(draw.design) for draw in entry.draws], axis=0)
        assert [entry.measured.error, entry.plain.measured.error] == pytest.approx(errors)
    ours = comparison.optimised.measured
    assert len(ours.errors) == 4
    for entry in (entries[name].plain for name in KINDS):
        needed = entry.measured.needed_budget or entry.measured.needs_more_than
        assert (needed > 24) == (entry.measured.error > ours.error)
    assert comparison.table()["plain_measured_error"].notna().all()
    json.dumps(comparison.as_dict(), allow_nan=False)
    assert f"map was {1 - ours.error:.1%} accurate" in str(comparison_findings(comparison))
    assert chart(comparison, narrow=True).axes[0].get_title("left") == "Measured accuracy"
