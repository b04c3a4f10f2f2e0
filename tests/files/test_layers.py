import json
import shutil
import zipfile

import pandas as pd
import pyproj
import pytest
import shapely

from designopt import DesignoptError
from tests.files.builders import layer, load

RING = [[5, 52], [5.1, 52], [5.1, 52.1], [5, 52.1], [5, 52]]
BROKEN = [[5.02, 52.02], ["east", 52.02], [5.04, 52.04], [5.02, 52.02]]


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
        {"type": "Feature", "geometri": {}},
        feature("Point", [5]),
        feature("Polygon", RING),
        feature("Polygn", [RING]),
        feature("Polygon", [RING, BROKEN]),
        feature("MultiPolygon", [[RING], [BROKEN]]),
    ],
)
def test_a_malformed_geojson_feature_is_refused(grid_in, faulty):
    with pytest.raises(DesignoptError, match="feature 2 is not valid GeoJSON"):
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


@pytest.mark.parametrize(("part", "message"), [("s.shp", "cut short"), ("s.shx", r"\.shx")])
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


def plots(names=("Étang 1", "01-02-03", "007")):
    return layer(*shapely.points([5.0, 5.1, 5.2], 52), crs=4326).assign(name=list(names))


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp", "fgb", "kml", "gpx"])
def test_every_format_gives_its_ids_from_a_path_as_typed(tmp_path, suffix):
    (plain := tmp_path / "plain").mkdir()
    driver = {"kml": "KML", "gpx": "GPX"}.get(suffix)
    plots().to_file(plain / f"s.{suffix}", driver=driver)
    odd = plain.rename(tmp_path / "new!run; 2,3 @heath #é")
    for file in list(odd.iterdir()):
        file.rename(odd / f"a!b;{file.name}")
    sites = load({"file": odd / f"a!b;s.{suffix}"}).sites
    assert dict(zip(sites.ids, sites.xy[:, 0], strict=True)) == {
        "Étang 1": 5.0,
        "01-02-03": 5.1,
        "007": 5.2,
    }


@pytest.mark.parametrize("suffix", ["geojson", "json", "gpkg", "shp", "fgb", "kml", "gpx", "zip"])
def test_a_file_is_read_only_as_its_suffix_says(tmp_path, suffix):
    plots().to_file(real := tmp_path / "real.gpkg")
    vrt = f'<OGRVRTDataSource><OGRVRTLayer name="real"><SrcDataSource>{real}</SrcDataSource>'
    vrt += "</OGRVRTLayer></OGRVRTDataSource>"
    (path := tmp_path / f"s.{suffix}").write_text(vrt)
    if suffix == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("s.shp", vrt)
    with pytest.raises(DesignoptError, match=r"not valid GeoJSON|not in the format"):
        load({"file": path})


def test_a_linked_crs_is_not_followed(tmp_path):
    plots().to_file(path := tmp_path / "s.geojson")
    link = {"type": "link", "properties": {"href": "crs.wkt"}}
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"crs": link}))
    with pytest.raises(DesignoptError, match=r"set sites\.crs"):
        load({"file": path})


@pytest.mark.parametrize(
    ("written", "stated", "name"),
    [("UTF-8", None, "Forêt"), ("cp1252", None, "Forêt"), ("cp1250", "cp1250", "Třeboň")],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_a_shapefile_with_no_cpg(tmp_path, written, stated, name, zipped):
    (folder := tmp_path / "parts" / "inner").mkdir(parents=True)
    plots([name, "b", "c"]).to_file(path := folder / "s.shp", encoding=written)
    (folder / "s.cpg").unlink()
    if zipped:
        path = shutil.make_archive(tmp_path / "s", "zip", folder.parent)
    assert load({"file": path, "encoding": stated}).sites.ids[0] == name


def test_keys_are_ids(tmp_path):
    keyed = plots().drop(columns="name").assign(plot=[101, 205, 309])
    keyed.to_file(tmp_path / "s.gpkg", FID="plot")
    points = [feature("Point", [5, y]) | {"id": y} for y in (51, 52)]
    (tmp_path / "s.json").write_text(json.dumps({"features": points}))
    assert load({"file": tmp_path / "s.gpkg"}).sites.ids.tolist() == ["101", "205", "309"]
    assert load({"file": tmp_path / "s.json"}).sites.ids.tolist() == ["51", "52"]


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "shp"])
def test_a_true_or_false_column_with_a_gap(tmp_path, suffix):
    table = plots().assign(ok=pd.array([True, None, True], "boolean"))
    table.to_file(path := tmp_path / f"s.{suffix}")
    assert load({"file": path, "where": {"ok": True}}).sites.xy[:, 0].tolist() == [5.0, 5.2]


def test_boxes_cross_the_antimeridian():
    sites = {"file": layer(*shapely.points([178, 179.5, -179.5, -178], -17), crs=4326)}
    box = [179, -18, -179, -16]
    problem = load(sites, {"box": box}, {"exclude": {"box": box}})
    assert problem.open_sites.tolist() == [[False, True, True, False], [True, False, False, True]]
