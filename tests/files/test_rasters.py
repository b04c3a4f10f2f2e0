import numpy as np
import pyproj
import pytest
import shapely

from designopt import DesignoptError
from tests.files.builders import layer, load

rasterio = pytest.importorskip("rasterio")

RD = rasterio.Affine(10, 0, 155_000, 0, -30, 463_000)


@pytest.fixture
def raster(tmp_path):
    def write(cells, crs="EPSG:28992", transform=RD, nodata=None, name="a!b;c.tif", kind="int16"):
        cells, path = np.array(cells, kind), tmp_path / name
        with rasterio.open(
            path, "w", "GTiff", *cells.shape[::-1], 1, crs, transform, kind, nodata
        ) as file:
            file.write(cells, 1)
        return path

    return write


def test_nodata_and_oblong_cells(raster):
    path = raster([[1, 1, 1, 2], [1, 1, 1, 0]], nodata=0)
    problem = load({"file": path}, {"where": {"class": 1}, "edge_buffer": 6})
    assert problem.sites.xy[-1].tolist() == [155_025, 462_955]
    assert np.flatnonzero(problem.open_sites[0]).tolist() == [0, 1, 4, 5]
    assert problem.sites.attributes(np.array([2, 3]))["class"].tolist() == [1, 2]


def test_a_rasters_own_datum_is_used_and_not_its_nearest_code(raster):
    crs = "+proj=tmerc +lon_0=15 +x_0=5500000 +ellps=bessel +towgs84=600,-150,450 +units=m"
    sites = load({"file": raster([[1, 2]], crs, rasterio.Affine(9, 0, 5.5e6, 0, -9, 5.1e6))}).sites
    true = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(*sites.xy[0])
    assert sites.frame.lon_lat(sites.xy)[0] == pytest.approx(true, abs=1e-8)


@pytest.mark.filterwarnings("ignore:.*geotransform")
def test_a_raster_that_is_not_placed_is_refused_unless_planar(raster):
    path = raster([[1, 2]], transform=None)
    with pytest.raises(DesignoptError, match="does not say where its cells lie"):
        load({"file": path})
    assert load({"file": path, "crs": "planar"}).sites.xy.tolist() == [[0.5, 0.5], [1.5, 0.5]]


@pytest.mark.parametrize(
    "names",
    [
        "<CategoryNames><Category/><Category>Wood</Category><Category>Heath</Category></CategoryNames>",
        '<GDALRasterAttributeTable><FieldDefn index="0"><Name>Value</Name><Type>0</Type>'
        '<Usage>0</Usage></FieldDefn><FieldDefn index="1"><Name>Cover</Name><Type>2</Type>'
        '<Usage>0</Usage></FieldDefn><Row index="0"><F>2</F><F>Heath</F></Row>'
        '<Row index="1"><F>1</F><F>Wood</F></Row></GDALRasterAttributeTable>',
    ],
)
def test_classes_answer_to_their_names(raster, names):
    path = raster([[1, 2, 2]])
    sidecar = f'<PAMDataset><PAMRasterBand band="1">{names}</PAMRasterBand></PAMDataset>'
    path.with_name(f"{path.name}.aux.xml").write_text(sidecar)
    problem = load({"file": path}, {"where": {"class": 1}}, {"where": {"class": "heath"}})
    assert problem.open_sites.tolist() == [[True, False, False], [False, True, True]]
    with pytest.raises(DesignoptError, match=r"values are 1 \(Wood\), 2 \(Heath\)"):
        load({"file": path}, {"where": {"class": "bog"}})


def test_a_class_that_is_the_nodata_value_is_named_as_such(raster):
    with pytest.raises(DesignoptError, match=r"T1\.where.*declares 0 as its nodata"):
        load({"file": raster([[0, 1, 2]], nodata=0)}, {"where": {"class": [0, 1]}})


def test_an_undeclared_code_for_no_data_is_no_ground(raster):
    sites = {"file": raster([[1, 2, 3, -9999]])}
    with pytest.raises(DesignoptError, match="holds -9999, a code for no data"):
        load(sites)
    assert len(load(sites | {"where": {"class": [1, 2, 3]}}).sites) == 3


@pytest.mark.parametrize("buffer", [0, 17])
def test_a_mask_bars_what_its_cells_would_as_polygons(raster, buffer):
    rng = np.random.default_rng(0)
    cells = rng.choice(3, (6, 9), p=[0.8, 0.1, 0.1])
    points = shapely.points(rng.uniform([154_960, 462_780], [155_130, 463_040], (400, 2)))
    sites = {"file": layer(*points).to_crs(32631)}
    for where, barred in ({}, cells > 0), ({"class": 2}, cells == 2):
        i, j = np.nonzero(barred)
        boxes = shapely.box(155_000 + 10 * j, 462_970 - 30 * i, 155_010 + 10 * j, 463_000 - 30 * i)
        gap = shapely.distance(shapely.union_all(boxes), points)
        problem = load(
            sites | {"exclude": {"file": raster(cells), "where": where, "buffer": buffer}}
        )
        assert (problem.open_sites[0] == (gap > buffer))[np.abs(gap - 17) > 0.05].all()
        assert problem.outlines[0].geometry.area == pytest.approx(300 * barred.sum(), rel=0.01)


@pytest.mark.parametrize("suffix", ["tif", "asc", "img"])
def test_a_raster_is_read_only_as_its_suffix_says(raster, tmp_path, suffix):
    from rasterio.shutil import copy

    copy(raster([[1, 2]], name="real.tif"), tmp_path / f"s.{suffix}", driver="VRT")
    with pytest.raises(DesignoptError, match="cannot be read as a raster"):
        load({"file": tmp_path / f"s.{suffix}"})
