import json
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

import designopt
from designopt import DesignoptError, train
from designopt.files.mapping.training import join_results
from tests.mapping import ground

PROBLEM = ground.problem()
DESIGN = ground.design(PROBLEM)
RESULTS = ground.results(PROBLEM, DESIGN)
SHUFFLED = RESULTS.sample(frac=1, random_state=0)
PLANNED = ground.by_position(PROBLEM, DESIGN, RESULTS)


def assert_same(one, other):
    for name in "means", "centres", "covariance":
        assert np.array(getattr(one, name)) == pytest.approx(np.array(getattr(other, name)))


def departures(results, problem=PROBLEM, design=DESIGN):
    found = join_results(problem, design, results).departures
    return {kind: sites for kind, sites in found.items() if sites}


@pytest.mark.parametrize(
    "results",
    [
        SHUFFLED,
        SHUFFLED.set_index("site"),
        SHUFFLED.set_index(["site", "time"]),
        SHUFFLED.set_index("site").rename_axis(None),
        SHUFFLED.assign(site=SHUFFLED.site.astype(int)),  # as a spreadsheet leaves 017
        SHUFFLED.rename(columns={"site": "Plot", "zinc": "Zinc (mg/kg)"}),
        SHUFFLED.assign(sample=range(1, 13), replicate=1, time="2027-06-01"),  # the laboratory's
        SHUFFLED.to_dict("list"),
    ],
)
def test_results_join_in_any_order_and_form(results):
    assert_same(train(PROBLEM, DESIGN, results), PLANNED)
    assert not departures(results)


def test_a_series_is_joined_by_its_index_or_refused():
    samples = tuple(replace(own, mean=own.mean[:1]) for own in PROBLEM.samples)
    single = replace(PROBLEM, samples=samples, features=("zinc",))
    planned, by_site = train(single, DESIGN, np.log(RESULTS.zinc)), SHUFFLED.set_index("site").zinc
    for values in by_site, by_site.to_dict(), by_site.set_axis(by_site.index.astype(int).values):
        assert_same(train(single, DESIGN, values), planned)
    with pytest.raises(DesignoptError, match="may be row numbers"):
        train(single, DESIGN, SHUFFLED.zinc)


def test_a_problem_without_names_takes_the_only_measurement():
    samples = tuple(replace(own, mean=own.mean[1:]) for own in PROBLEM.samples)
    nameless = replace(PROBLEM, samples=samples, features=(), log=())
    assert train(nameless, DESIGN, SHUFFLED.drop(columns="zinc")).features == ("ph",)
    with pytest.raises(DesignoptError, match="zinc, ph; add a line such as features"):
        train(nameless, DESIGN, SHUFFLED)


def test_lost_plots_are_left_out():
    results = RESULTS.drop(index=0)
    results.loc[4, ["zinc", "ph"]] = results.loc[8, "ph"] = np.nan
    assert departures(results) == {"lost": ["001", "061"], "incomplete": ["101"]}
    kept = np.flatnonzero(np.arange(12) % 4)
    expected = ground.by_position(PROBLEM, DESIGN.take(kept), RESULTS.iloc[kept])
    assert_same(train(PROBLEM, DESIGN, results), expected)


def test_a_reserve_counts_at_its_own_place_and_in_its_regions_class():
    results, xy = RESULTS.replace({"site": {"061": "099"}}), DESIGN.xy.copy()
    xy[4] = PROBLEM.sites.xy[99]
    assert departures(results) == {"lost": ["061"], "reserves": ["099"]}
    assert_same(
        train(PROBLEM, DESIGN, results), ground.by_position(PROBLEM, DESIGN, RESULTS, xy=xy)
    )


def test_on_shared_ground_a_reserve_is_of_the_class_that_lost_a_plot():
    shared = replace(
        PROBLEM, samples=tuple(replace(s, site_rules={}, region=None) for s in PROBLEM.samples)
    )
    results = RESULTS.replace({"site": {"061": "002"}})
    assert join_results(shared, DESIGN, results).counts == [4, 4, 4]
    with pytest.raises(DesignoptError, match=r"row 4: 002 .* column 'class'"):
        train(shared, DESIGN, results.drop(index=0))


def test_replicates_are_observations_where_there_is_a_nugget():
    results = pd.concat([RESULTS, RESULTS.iloc[[2]].assign(ph=1.5)])
    assert departures(results) == {"replicates": ["033"]}
    expected = ground.by_position(PROBLEM, DESIGN.take(np.r_[:12, 2]), results)
    assert_same(train(PROBLEM, DESIGN, results), expected)


@pytest.mark.parametrize("column", ["class", "truth", "sample", "cover"])
@pytest.mark.parametrize("others", [[None] * 11, ["wood"] * 3 + ["T2"] * 4 + ["bog"] * 4])
def test_a_plot_of_another_class_moves_to_it(column, others):
    results = RESULTS.assign(**{column: ["Heath", *others]})
    assert departures(results) == {"reclassified": ["001 (heath)"]}
    expected = ground.by_position(PROBLEM, DESIGN, RESULTS, sample=np.r_[1, DESIGN.sample[1:]])
    assert_same(train(PROBLEM, DESIGN, results), expected)


def test_the_exported_sheet_serves_with_its_values_filled_in(tmp_path):
    designopt.export(PROBLEM, DESIGN, tmp_path / "crew.csv", reserves=1)
    sheet = pd.read_csv(tmp_path / "crew.csv").join(RESULTS[["zinc", "ph"]])
    assert_same(train(PROBLEM, tmp_path / "crew.csv", sheet), PLANNED)
    sheet.loc[0, "name"] = "bog"
    assert departures(sheet) == {"reclassified": ["001 (bog)"]}


def test_columns_that_disagree_on_a_class_need_a_label():
    results = RESULTS.assign(before=["heath"] + [""] * 11, now=["bog"] + [""] * 11)
    with pytest.raises(DesignoptError, match=r"row 1: before, now .* --label"):
        train(PROBLEM, DESIGN, results)
    assert join_results(PROBLEM, DESIGN, results, label="now").counts == [3, 4, 5]


def test_visits_join_by_time_and_a_late_one_counts_when_it_was_made():
    problem = ground.problem(times={"values": [date(2027, 5, 3), date(2027, 5, 17)]})
    once = ground.design(problem)
    design = replace(once.take(np.tile(range(12), 2)), time=np.repeat(problem.times.values, 12))
    results = ground.results(problem, design)
    results.loc[[0, 12], "time"] = "2027-05-03 10:30", "2027-05-19"
    found = {"lost": ["001 at 2027-05-17"], "rescheduled": ["001 at 2027-05-19"]}
    assert departures(results, problem, design) == found
    late = ground.by_position(
        problem, design, results, time=design.time + 2 * (np.arange(24) == 12)
    )
    assert_same(train(problem, design, results[::-1]), late)
    with pytest.raises(DesignoptError, match="add a column 'time'"):
        train(problem, design, results.drop(columns="time"))
    with pytest.raises(DesignoptError, match="row 13: time is far outside"):
        train(problem, design, results.replace("2027-05-19", "2072-05-19"))


def test_existing_values_come_from_their_own_table_or_from_the_results():
    old, new = np.arange(12) % 4 == 0, np.arange(12) % 4 > 0
    pilot = designopt.design_table(PROBLEM, DESIGN).join(RESULTS[["zinc", "ph"]])[old]
    rest, valued = DESIGN.take(new), ground.problem(existing=pilot)
    assert_same(train(valued, rest, RESULTS[new]), PLANNED)
    assert_same(ground.by_position(valued, rest, RESULTS[new]), PLANNED)
    bare = ground.problem(existing=pilot.drop(columns=["zinc", "ph"]))
    assert_same(train(bare, rest, SHUFFLED), PLANNED)
    assert departures(RESULTS[new], bare, rest) == {"unmeasured": ["001", "061", "101"]}


def test_a_design_files_own_ids_count():
    own = [f"P{number}" for number in range(12)]
    design = designopt.design_table(PROBLEM, DESIGN).assign(site=own)
    assert_same(train(PROBLEM, design, RESULTS.assign(site=own)[::-1]), PLANNED)


def test_features_may_come_from_an_image(tmp_path):
    pytest.importorskip("rasterio")
    bands, table = ground.image()
    path = ground.write_raster(tmp_path / "image.tif", bands[::-1], ["ph", "zinc"])
    results = table.set_index("id").loc[RESULTS.site, ["zinc", "ph"]].reset_index()
    assert_same(train(PROBLEM, DESIGN, path), train(PROBLEM, DESIGN, results))
    assert_same(
        train(PROBLEM, DESIGN, results[["id"]][1:], image=path), train(PROBLEM, DESIGN, results[1:])
    )


@pytest.mark.parametrize(
    "column, cell, message",
    [
        ("site", "nowhere", "row 5: the site 'nowhere' is neither"),
        ("site", "", "row 5: the site is missing"),
        ("zinc", "<0.5", "row 5: zinc '<0.5' is not a number"),
        ("zinc", 0, "row 5: zinc must be above 0"),
        ("ph", -9999, "row 5: ph is -9999"),
        ("class", 3, "row 5: class is a number"),
        ("class", "lake", "row 5: class must be one of"),
    ],
)
def test_a_bad_cell_is_named_by_its_row(tmp_path, column, cell, message):
    results = RESULTS.astype(object)
    results.loc[3, column] = cell
    results.to_csv(tmp_path / "lab.csv", index=False)
    with pytest.raises(DesignoptError, match=message):
        train(PROBLEM, DESIGN, tmp_path / "lab.csv")


def test_the_joined_table_suits_other_learners():
    table = designopt.training_table(PROBLEM, DESIGN, SHUFFLED).sort_values("site")
    assert table["class"].tolist() == np.repeat(ground.NAMES, 4).tolist()
    assert table[["zinc", "ph"]].to_numpy() == pytest.approx(RESULTS[["zinc", "ph"]].to_numpy())


def test_a_model_file_reads_back_exactly(tmp_path):
    designopt.write_model(PLANNED, tmp_path / "model.json")
    assert designopt.read_model(tmp_path / "model.json") == PLANNED
    with pytest.raises(DesignoptError, match="already exists"):
        designopt.write_model(PLANNED, tmp_path / "model.json")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": None}, "not a model file"),
        ({"format_version": 2}, "upgrade designopt"),
        ({"means": [[1, 2], [3]]}, "damaged"),
        ({"covariance": [[1, 2], [2, 1]]}, "positive definite"),
        ({"priors": "many"}, "damaged"),
        ({"features": ["zinc"]}, "features needs 2"),
    ],
)
def test_a_damaged_model_file_is_refused(tmp_path, change, message):
    designopt.write_model(PLANNED, path := tmp_path / "model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(DesignoptError, match=message):
        designopt.read_model(path)
