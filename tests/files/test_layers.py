import json
import shutil

import pyproj
import pytest
import shapely

from designopt import DesignoptError
from tests.files.builders import layer, load

RING = [[5, 52], [5.1, 52], [5.1, 52.1], [5, 52.1], [5, 52]]
QUOTED = [[5.02, 52.02], ["5.04", 52.02], [5.04, 52.04], [5.02, 52.02]]


def feature(kind, coordinates):
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": {}, "geometry": geometry}


@pytest.fixture
def grid_in(tmp_path):
    def sites(*features):
        path = tmp_path / "fields.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return load({"file": path, "spacing": 500}).sites

    return sites


@pytest.mark.parametrize(
    "faulty",
    [
        feature("Polygon", [RING]) | {"type": "feature"},
        feature("Polygon", RING),
        feature("Polygn", [RING]),
        feature("Polygon", [RING, QUOTED]),
        feature("MultiPolygon", [[RING], [QUOTED]]),
    ],
)
def test_geojson_that_gdal_would_read_in_part_is_refused(grid_in, faulty):
    with pytest.raises(DesignoptError, match=r"not valid GeoJSON: 2\."):
        grid_in(feature("Polygon", [RING]), faulty)


def test_a_feature_with_no_shape_is_named_and_left_out(grid_in, caplog):
    field = feature("Polygon", [RING])
    area = pyproj.Geod(ellps="WGS84").geometry_area_perimeter(shapely.Polygon(RING))[0]
    assert len(grid_in(field, field | {"geometry": None})) == pytest.approx(area / 500**2, rel=0.1)
    assert "are left out: 2" in caplog.text


def test_a_shapefile_that_was_cut_short_is_refused(tmp_path):
    layer(*shapely.points(range(155_000, 155_010), 463_000)).to_file(path := tmp_path / "s.shp")
    assert len(load({"file": path}).sites) == 10
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(DesignoptError, match="cut short"):
        load({"file": path})


@pytest.mark.parametrize(("part", "message"), [("s.shp", "cut short"), ("s.shx", r"\.shx, whole")])
def test_a_zipped_shapefile_that_was_cut_short_is_refused(tmp_path, part, message):
    def zipped():
        return {"file": shutil.make_archive(tmp_path / "parts", "zip", folder)}

    (folder := tmp_path / "parts").mkdir()
    layer(*shapely.points(range(155_000, 155_010), 463_000)).to_file(folder / "s.shp")
    assert len(load(zipped()).sites) == 10
    (folder / part).write_bytes((folder / part).read_bytes()[:-60])
    with pytest.raises(DesignoptError, match=message):
        load(zipped())


def test_a_geopackage_with_several_layers_needs_one_named(tmp_path):
    path = tmp_path / "s.gpkg"
    for name, count in ("few", 2), ("many", 5):
        layer(*shapely.points(range(155_000, 155_000 + count), 463_000)).to_file(path, layer=name)
    assert len(load({"file": path, "layer": "many"}).sites) == 5
    with pytest.raises(DesignoptError, match=r"layers few, many; set sites\.layer"):
        load({"file": path})


def test_projected_coordinates_in_geojson_with_no_crs_are_refused(grid_in):
    with pytest.raises(DesignoptError, match=r"claims to be in longitude.*set sites\.crs"):
        grid_in(feature("Point", [155_000, 463_000]))


def test_boxes_cross_the_antimeridian():
    sites = {"file": layer(*shapely.points([178, 179.5, -179.5, -178], -17), crs=4326)}
    box = [179, -18, -179, -16]
    problem = load(sites, {"box": box}, {"exclude": {"box": box}})
    assert problem.open_sites.tolist() == [[False, True, True, False], [True, False, False, True]]
