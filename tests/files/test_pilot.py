import numpy as np
import pytest

from designopt import DesignoptError, fit_pilot
from tests.fit.pilots import simulate, table

QUICK = {"model": "exponential", "shared": True}


@pytest.fixture
def frame():
    return table(simulate(sites=20))


def test_meuse_log_zinc_gives_the_known_fit(shared):
    found = fit_pilot(shared / "data/meuse/samples.csv", "zinc", "ffreq=1", log=True, **QUICK)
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
        ({"label": "cover"}, "--label must be a column and the values"),
        ({"label": "cover=bog,fan"}, "no row with cover = fan; .* among bog, fen"),
        ({"label": "cover=bog,fen"}, "the pilot: class 2 has too few values, 0"),
        ({"value": "zz"}, "no column 'zz'; did you mean 'z'"),
        ({"value": "cover"}, "row 1: cover 'bog' is not a number"),
        ({"value": "day"}, "constant"),
        ({"model": "cubic"}, "--model must be one of"),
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
