import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from designopt import DesignoptError, classify
from designopt.files.gis.rasters import open_raster
from designopt.files.mapping import rasters
from tests.mapping import ground

MODEL = ground.model()
BANDS, CELLS = ground.image()


def test_a_table_comes_back_row_for_row_as_it_was_typed(tmp_path, caplog):
    lines = ["id,ph,class,zinc", "007,4.1,=a,50", "8,,b,400", "9,-0.50,c,150", "10,3,d,0"]
    (tmp_path / "in.csv").write_text("\n".join(lines))
    done = classify(MODEL, tmp_path / "in.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "id,ph,class_before,zinc,class,probability",
        "007,4.1,'=a,50,bog,1",
        "8,,b,400,,",
        "9,-0.50,c,150,wood,1",
        "10,3,d,0,,",
    ]
    assert (done.counts, done.unclassified) == ({"wood": 1, "heath": 0, "bog": 1}, 2)
    assert "3, 5" in caplog.text
    classify(MODEL, tmp_path / "in.csv", tmp_path / "out.xlsx")
    sheet = pd.read_excel(tmp_path / "out.xlsx", dtype=object)
    assert sheet.iloc[0].tolist() == ["007", 4.1, "=a", 50, "bog", 1]


def test_a_data_frame_keeps_its_index_and_agrees_with_predict():
    cases = CELLS.set_index("id").assign(ph=2.4)
    table = classify(MODEL, cases).table
    assert table.index.equals(cases.index) and "class" not in cases
    assert table["class"].tolist() == MODEL.predict(cases).tolist()
    assert table.probability.values == pytest.approx(MODEL.predict_proba(cases).max(1), abs=1e-4)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv"])
def test_a_layer_keeps_its_shapes(tmp_path, suffix):
    shapes = shapely.box(CELLS.x, CELLS.y, CELLS.x + 5, CELLS.y + 5)
    gpd.GeoDataFrame(CELLS, geometry=shapes, crs=32631).to_file(tmp_path / "in.gpkg")
    classify(MODEL, tmp_path / "in.gpkg", out := tmp_path / f"out{suffix}")
    if suffix == ".csv":
        found = pd.read_csv(out)
        found["geometry"] = shapely.from_wkt(found.geometry)
    else:
        found = gpd.read_file(out).to_crs(32631)
    assert found["class"].tolist() == CELLS.cover.tolist()
    assert shapely.hausdorff_distance(np.array(found.geometry), np.array(shapes)).max() < 1e-3


def test_values_in_other_units_get_a_warning(caplog):
    classify(MODEL, CELLS)
    assert not caplog.text
    classify(MODEL, CELLS.assign(zinc=1000 * CELLS.zinc))
    assert "other units" in caplog.text


@pytest.fixture
def rasterio():
    return pytest.importorskip("rasterio")


def expected(bands):
    """Each cell's class from 1, and its probability."""
    cases = bands.reshape(2, -1).T
    best = [ground.NAMES.index(name) + 1 for name in MODEL.predict(cases)]
    return np.reshape([best, MODEL.predict_proba(cases).max(axis=1)], bands.shape)


def test_a_raster_keeps_its_grid_and_gaps_across_windows(tmp_path, rasterio, monkeypatch):
    monkeypatch.setattr(rasters, "_WINDOW_VALUES", 1)
    bands = np.random.default_rng(0).uniform((50, 1), (400, 4), (270, 300, 2)).T
    best, chance = expected(bands)
    for gap, cell in ((0, 1, 2), 7), ((1, 299, 269), np.nan), ((0, 5, 5), -3), ((1, 9, 9), -9999):
        bands[gap], best[gap[1:]], chance[gap[1:]] = cell, 0, 0
    source = ground.write_raster(tmp_path / "in.tif", bands, nodata=7)
    done = classify(MODEL, source, tmp_path / "map.tif")
    assert [done.unclassified, *done.counts.values()] == np.bincount(best.astype(int).flat).tolist()
    with rasterio.open(source) as given, open_raster(done.files[0]) as made:
        assert (made.dataset.transform, made.dataset.crs) == (given.transform, given.crs)
        assert (made.read(1).filled(0) == best).all() and made.read(1).mask.sum() == 4
        assert made.class_names() == dict(enumerate(ground.NAMES, 1))
        assert len({made.dataset.colormap(1)[value] for value in range(4)}) == 4
    with rasterio.open(done.files[1]) as made:
        assert made.read(1) * made.scales[0] == pytest.approx(chance, abs=0.00501)


def test_bands_are_found_by_name_or_else_must_match_in_number(tmp_path, rasterio):
    three = np.stack([BANDS[1], BANDS[1], BANDS[0]])
    named = ground.write_raster(tmp_path / "named.tif", three, ["pH", "other", "zinc"])
    with rasterio.open(classify(MODEL, named, tmp_path / "map.tif").files[0]) as made:
        assert (made.read(1) == expected(BANDS)[0]).all()
    for bands, names in (three, None), (three[1:], ["ph", "zn"]):
        source = ground.write_raster(tmp_path / "in.tif", bands, names)
        with pytest.raises(DesignoptError, match="but the features are zinc, ph"):
            classify(MODEL, source, tmp_path / "other.tif")


def test_a_bands_scale_and_offset_apply(tmp_path, rasterio):
    source = ground.write_raster(tmp_path / "in.tif", np.rint(20 * BANDS + 100).astype(np.uint16))
    with rasterio.open(source, "r+") as file:
        file.scales, file.offsets = [0.05] * 2, [-5] * 2
    assert classify(MODEL, source, tmp_path / "map.tif").counts == classify(MODEL, CELLS).counts


def test_an_unmarked_border_of_zeros_gets_no_class(tmp_path, rasterio):
    model = type(MODEL)([[50, 60, 70], [90, 80, 70]], 25 * np.eye(3), 0.5)
    bands = np.pad(np.full((3, 4, 4), 60, np.uint8), [(0, 0), (1, 1), (1, 1)])
    done = classify(model, ground.write_raster(tmp_path / "in.tif", bands), tmp_path / "map.tif")
    assert (done.counts, done.unclassified) == ({"T1": 16, "T2": 0}, 20)


def test_a_failure_leaves_no_file_and_the_cases_are_never_replaced(tmp_path, rasterio):
    source = ground.write_raster(tmp_path / "in.tif", np.tile(BANDS, (1, 30, 3)))
    with pytest.raises(DesignoptError, match="the cases themselves"):
        classify(MODEL, source, source, overwrite=True)
    with pytest.raises(DesignoptError, match="no format for the classes of a raster"):
        classify(MODEL, source, tmp_path / "map.csv")
    source.write_bytes(source.read_bytes()[:100_000])
    with pytest.raises(DesignoptError, match=r"in\.tif cannot be read"):
        classify(MODEL, source, tmp_path / "map.tif")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_rows_that_only_their_order_tells_apart_stay_in_step(suffix, tmp_path):
    cases, path = ground.measure(np.array([0, 0, 1, 1, 2])), tmp_path / f"cases{suffix}"
    cases.loc[[0, 2]] = np.nan
    cases.to_csv(path, index=False) if suffix == ".csv" else cases.to_excel(path, index=False)
    classify(ground.model(), path, tmp_path / "map.csv")
    classes = pd.read_csv(tmp_path / "map.csv")["class"].fillna("")
    assert classes.tolist() == ["", "wood", "", "heath", "bog"]
