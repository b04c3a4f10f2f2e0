import numpy as np
import pandas as pd
import pytest

from designopt import DesignoptError, fit_pilot
from tests.fit.pilots import QUICK, STATIONS, several, simulate, table


@pytest.fixture(autouse=True)
def no_importance_sampling(monkeypatch):
    monkeypatch.setattr("designopt.fit.correlations.sharing._DRAWING_WORK", 0)


@pytest.fixture
def frame():
    return table(simulate(sites=20))


def test_meuse_log_zinc_gives_the_known_fit(shared):
    samples, options = shared / "data/meuse/samples.csv", QUICK | {"classify": "elsewhere"}
    found = fit_pilot(samples, "zinc", "ffreq=1", log=True, **options)
    assert found.means == pytest.approx((6.59, 6.04), abs=0.005)
    assert found.sigma == pytest.approx(0.86, abs=0.005)
    assert found.correlations[0].space.range == pytest.approx(1084, rel=0.005)
    assert "cannot identify the range" in found.notes[0]


def test_a_spreadsheets_file_with_gaps_gives_the_clean_frames_fit(frame, tmp_path):
    untidy = frame.assign(cover=frame.cover.str.title()).reindex(range(42))
    untidy.loc[40], untidy.loc[41] = [1, 2, 0, np.nan, "bog"], [3, 4, 0, 9, "NA"]
    text = untidy.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "pilot.csv").write_text("Survey of May\n" + text)
    found = fit_pilot(tmp_path / "pilot.csv", "z", "cover=bog", **QUICK)
    assert found.estimates == fit_pilot(frame, "z", {"cover": "bog"}, **QUICK).estimates
    assert found.as_dict()["skipped"] == 2
    assert "(1 with no Z, 1 with no COVER); the first is row 43" in found.notes[0]


def test_lon_lat_needs_a_crs_and_is_then_measured_in_metres(frame):
    degrees = frame.assign(x=(frame.x - 1000) / 111_319, y=frame.y / 110_574)
    with pytest.raises(DesignoptError, match="--crs"):
        fit_pilot(degrees, "z", "cover=bog")
    found = fit_pilot(degrees, "z", "cover=bog", crs="EPSG:4326", **QUICK)
    planar = fit_pilot(frame, "z", "cover=bog", **QUICK)
    assert found.estimates == pytest.approx(planar.estimates, rel=0.01)


def test_a_mistyped_label_is_pointed_out(frame):
    frame.loc[3, "cover"] = "bog."
    assert "'bog.' count as class 2" in fit_pilot(frame, "z", "cover=bog", **QUICK).notes[0]


def test_a_zero_under_log_names_its_row(frame):
    frame.loc[6, "z"] = 0
    with pytest.raises(DesignoptError, match="row 7: z is 0, and --log needs"):
        fit_pilot(frame, "z", "cover=bog", log=True)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "cover="}, "--label must be a column, or"),
        ({"label": ["cover=bog", "day=0"]}, "names the columns cover, day"),
        ({"label": ["cover=bog", "cover=Bog,fen"]}, "one value in two classes"),
        ({"value": ["z", "Z"]}, "names z twice"),
        ({"classify": "there"}, "--classify must be here or elsewhere"),
        ({"label": "cover=bog,fan"}, "no row with cover = fan; .* among bog, fen"),
        ({"label": "cover=bog,fen"}, "the pilot: --label leaves only one class"),
        ({"value": "zz"}, "no column 'zz'; did you mean 'z'"),
        ({"value": "cover"}, "row 1: cover 'bog' is not a number"),
        ({"value": "day"}, "constant"),
        ({"model": "cubic"}, "--model must be exponential, gaussian"),
        ({"method": "ols"}, "--method must be ml or reml"),
    ],
)
def test_bad_requests_name_the_cause(frame, change, message):
    with pytest.raises(DesignoptError, match=message):
        fit_pilot(frame, **{"value": "z", "label": "cover=bog"} | change)


def test_none_names_a_class_while_an_empty_cell_is_missing(frame):
    frame["cover"] = ["severe"] * 20 + ["light"] * 8 + ["None"] * 11 + [None]
    found = fit_pilot(frame, "z", "cover=severe", **QUICK)
    assert found.as_dict()["n"] == [20, 19]
    assert "'None' count as class 2; if they have no class" in found.notes[1]


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_a_rasters_code_for_no_data_names_its_row(frame, kind):
    frame.loc[6, "z"] = float(np.finfo(kind).min)
    with pytest.raises(DesignoptError, match=r"row 7: z is -.*, a code for no data"):
        fit_pilot(frame, "z", "cover=bog")


def test_rs_column_of_row_numbers_is_not_taken_for_longitude(frame):
    degrees = frame.assign(x=5 + frame.x / 1e4, y=50 + frame.y / 1e4)
    clean = degrees.rename(columns={"x": "lon", "y": "lat"})
    numbered = clean.assign(X=np.arange(1, len(frame) + 1))
    first, second = (
        fit_pilot(each, "z", "cover=bog", crs="EPSG:4326", **QUICK) for each in (clean, numbered)
    )
    assert first.estimates == second.estimates


@pytest.mark.parametrize("value", ["z,z2,z3", ["z", "z2, z3"]])
def test_each_label_is_a_class_and_every_named_value_a_feature(value):
    pilot = several([12, 15, 9])
    found = fit_pilot(table(pilot, ["10", "9", "1"]), value, "cover")
    assert found.survey.names == ("1", "9", "10")
    assert found.class_means == pytest.approx(pilot.averages[::-1])


def test_a_repeated_label_makes_a_class_each_and_one_of_the_rest():
    found = fit_pilot(table(several([8] * 5)), "z", ["cover=wood", "cover=bog,fen"], **QUICK)
    assert found.survey.names == ("cover wood", "cover bog, fen", "cover heath, marsh")
    assert found.pilot.counts.tolist() == [8, 16, 16]


def test_a_columns_name_may_hold_a_comma(frame):
    found = fit_pilot(frame.rename(columns={"z": "Zn, mg/kg"}), "Zn, mg/kg", "cover", **QUICK)
    assert found.survey.features == ("Zn, mg/kg",)


def test_a_layer_is_carried_into_the_candidates_crs(frame, tmp_path):
    import geopandas

    frame = frame.assign(x=frame.x + 5e5, y=frame.y + 5e6)
    layer = geopandas.GeoDataFrame(
        frame[["z", "cover"]], geometry=geopandas.points_from_xy(frame.x, frame.y), crs=32632
    )
    layer.to_crs(4326).to_file(tmp_path / "pilot.geojson")
    found = fit_pilot(tmp_path / "pilot.geojson", "z", "cover", sites=layer, **QUICK)
    plain = fit_pilot(frame, "z", "cover", sites=frame, crs=32632, **QUICK)
    assert found.pilot.xy == pytest.approx(plain.pilot.xy, abs=0.02)
    assert found.delta == pytest.approx(plain.delta, rel=1e-3)


def test_wide_and_long_records_of_stations_give_the_joined_tables_fit():
    joined = table(simulate(STATIONS, sites=4, times=8, kept=0.9))
    joined["code"] = pd.factorize(joined.x)[0] + 101
    stations = joined[["code", "x", "y", "cover"]].drop_duplicates()[::-1]
    wide = joined.pivot(index="day", columns="code", values="z").reset_index().assign(remark="")
    options = QUICK | {"time": "day", "sites": stations}
    expected = fit_pilot(joined, "z", "cover", **options)
    for records in joined[["code", "day", "z"]], wide:
        found = fit_pilot(records, "z", "cover", stations=stations, **options)
        assert found.means == pytest.approx(expected.means, rel=1e-3)
        assert found.log_likelihood == pytest.approx(expected.log_likelihood, abs=0.01)
    assert "name no station, and are left out: remark" in found.notes[1]
    with pytest.raises(DesignoptError, match="row 1: code is not in the stations"):
        fit_pilot(joined[["code", "day", "z"]], "z", "cover", stations=stations[:-1], **options)


def test_candidates_that_lack_a_class_or_lie_far_off_are_refused(frame):
    with pytest.raises(DesignoptError, match="class fen of the pilot has no candidates"):
        fit_pilot(frame, "z", "cover", sites=frame.replace("fen", "fenn"))
    with pytest.raises(DesignoptError, match="lies far from the sites"):
        fit_pilot(frame, "z", "cover", sites=frame.assign(x=frame.y, y=frame.x))
