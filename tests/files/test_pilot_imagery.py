import numpy as np
import pytest

from designopt import DesignoptError, fit_pilot, fit_rasters, load_problem, write_problem

rasterio = pytest.importorskip("rasterio")

CLASSES = np.repeat([[1] * 8 + [2] * 6 + [5] * 2], 10, axis=0).astype("uint8")
NAMES = """<PAMDataset><PAMRasterBand band="1"><CategoryNames><Category/>
<Category>Forêt</Category><Category>heath</Category></CategoryNames></PAMRasterBand></PAMDataset>"""


def write(path, cells, size, corner=(5e5, 5e6), crs="EPSG:32632", nodata=None, **attributes):
    cells = np.reshape(cells, (-1, *np.shape(cells)[-2:]))
    place = rasterio.Affine(size, 0, corner[0], 0, -size, corner[1])
    shape = cells.shape[2], cells.shape[1], len(cells)
    with rasterio.open(path, "w", "GTiff", *shape, crs, place, cells.dtype, nodata) as raster:
        raster.write(cells)
        for name, value in attributes.items():
            setattr(raster, name, value)
    return path


@pytest.fixture
def bands():
    return np.random.default_rng(0).normal(100 + 10 * CLASSES, 8, (2, *CLASSES.shape)).round()


@pytest.fixture
def old_map(tmp_path):
    (tmp_path / "map.tif.aux.xml").write_text(NAMES, encoding="utf-8")
    return write(tmp_path / "map.tif", CLASSES, 30)


def test_a_finer_shifted_image_gives_each_named_class_its_means(old_map, bands, tmp_path):
    finer = np.pad(np.kron(bands, np.ones((3, 3))), ((0, 0), (4, 0), (2, 0)))
    described = {"descriptions": ("red", "nir"), "scales": (0.5, 0.5)}
    image = write(tmp_path / "image.tif", finer, 10, (5e5 - 20, 5e6 + 40), **described)
    write_problem(fit_rasters(old_map, image), tmp_path / "plan.toml")
    problem = load_problem(tmp_path / "plan.toml")
    assert [own.name for own in problem.samples] == ["Forêt", "heath", "5"]
    assert problem.features == ("red", "nir")
    assert problem.open_sites.sum(axis=1).tolist() == [80, 60, 20]
    for sample, value in zip(problem.samples, (1, 2, 5), strict=True):
        assert sample.mean == pytest.approx(bands[:, value == CLASSES].mean(axis=1) / 2)
    assert fit_rasters(old_map, image, "nir").survey.features == ("nir",)


def test_an_image_in_another_crs_is_read_at_the_maps_cells(old_map, bands, tmp_path):
    shifted = "+proj=tmerc +lon_0=9 +k=0.9996 +x_0=0 +y_0=-5000000 +datum=WGS84"
    found = fit_rasters(old_map, write(tmp_path / "image.tif", bands, 30, (0, 0), shifted))
    assert found.means[2] == pytest.approx(bands[:, CLASSES == 5].mean(axis=1))


def test_rasters_with_no_crs_run_as_plain_x_and_y(bands, tmp_path):
    pair = ("map.tif", CLASSES), ("image.tif", bands)
    found = fit_rasters(*(write(tmp_path / name, cells, 30, crs=None) for name, cells in pair))
    assert found.problem().sites.frame.crs is None and "states no CRS" in found.notes[0]


def test_gaps_are_left_out_and_undeclared_codes_or_no_overlap_refused(old_map, bands, tmp_path):
    bands[0, :2] = -9999
    found = fit_rasters(old_map, write(tmp_path / "gaps.tif", bands, 30, nodata=-9999))
    assert "no values at 20% of the map's cells" in found.notes[0]
    with pytest.raises(DesignoptError, match="-9999, a code"):
        fit_rasters(old_map, write(tmp_path / "coded.tif", bands, 30))
    with pytest.raises(DesignoptError, match="covers none of the sites"):
        fit_rasters(old_map, write(tmp_path / "far.tif", bands, 30, (6e5, 5e6)))


def test_a_pilot_may_call_a_rasters_classes_by_name_or_by_value(old_map, bands):
    import pandas as pd

    row, column = np.nonzero(CLASSES[:3] < 5)
    cover = np.where(CLASSES[row, column] == 1, "forêt", "2")
    places = {"x": 5e5 + 30 * column + 15, "y": 5e6 - 30 * row - 15}
    pilot = pd.DataFrame(places | {"z": bands[0, row, column], "cover": cover})
    found = fit_pilot(pilot, "z", "cover", sites=old_map, model="exponential")
    assert found.survey.names == ("Forêt", "heath", "5")
    assert found.pilot.counts.tolist() == [24, 18, 0]
