"""Each format is read back by something other than what wrote it."""

import csv
import json
import resource
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from xml.etree import ElementTree

import gpxpy
import numpy as np
import openpyxl
import pandas as pd
import pyogrio
import pyproj
import pytest
from PIL import Image

from designopt import Design, DesignoptError, Sites, Times, load_problem
from designopt.assess.evaluation import evaluate
from designopt.files.designs import read_design
from designopt.files.exports.spreadsheets import write_workbook
from designopt.model.geo.frame import Frame
from designopt.report.exporting import export, reserve_sites
from tests.fieldwork import CRS, IDS, NAMES, campaign, crew_design, variants
from tests.report.builders import many_classes

PROBLEM = variants()["travel"]
SCORED = evaluate(PROBLEM, crew_design(PROBLEM))
DESIGN = SCORED.design
SITE_IDS = PROBLEM.sites.names(PROBLEM.sites.locate(DESIGN.xy))
RESERVES = reserve_sites(PROBLEM, DESIGN)
DATES = ["2027-03-03", "2027-03-10", "2027-03-24"]


def degrees(xy):
    transformer = pyproj.Transformer.from_crs(CRS, "EPSG:4326", always_xy=True)
    return pytest.approx(np.column_stack(transformer.transform(*np.transpose(xy))), abs=1e-8)


def place_of(ids):
    return PROBLEM.sites.xy[[PROBLEM.sites.ids.tolist().index(each) for each in ids]]


@pytest.fixture
def exported(tmp_path):
    def write(suffix, problem=PROBLEM, design=DESIGN):
        export(problem, design, tmp_path / f"plan.{suffix}")
        assert [path.name for path in tmp_path.iterdir()] == [f"plan.{suffix}"]
        return tmp_path / f"plan.{suffix}"

    return write


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_spreadsheet_reads_back_as_the_same_design(exported, suffix):
    again = read_design(PROBLEM, exported(suffix))
    for column in "sample", "xy", "time", "order":
        assert np.array_equal(getattr(again, column), getattr(DESIGN, column))


def test_csv_holds_weights_and_reserves_and_no_formula(exported):
    with exported("csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["weight"]) for row in rows] == SCORED.weights.tolist()
    assert [[float(row["lon"]), float(row["lat"])] for row in rows] == degrees(DESIGN.xy)
    assert rows[0]["site"] == "007"
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    best = RESERVES[(RESERVES["replaces"] == "007") & (RESERVES["rank"] == 1)].iloc[0]
    assert rows[0]["reserve_1_site"] == rows[1]["reserve_1_site"] == best["site"]
    assert float(rows[0]["reserve_1_aeer_change"]) == best["aeer_change"]


def test_xlsx_keeps_text_as_text_and_dates_as_dates(exported):
    book = openpyxl.load_workbook(exported("xlsx"))
    assert book.sheetnames == ["observations", "sites", "reserves", "routes", "summary"]
    assert all(cell.data_type != "f" for sheet in book for row in sheet.rows for cell in row)
    columns = {column[0]: column[1:] for column in zip(*book["observations"].values, strict=True)}
    assert list(columns["site"]) == SITE_IDS
    assert set(columns["name"]) == set(NAMES)
    assert columns["time"][0] == datetime(2027, 3, 3)
    assert book["reserves"].max_row == len(RESERVES) + 1


def test_geojson_is_in_wgs84(exported):
    content = json.loads(exported("geojson").read_text(encoding="utf-8"))
    assert "crs" not in content
    points, lines = content["features"][: len(DESIGN)], content["features"][len(DESIGN) :]
    assert [point["geometry"]["coordinates"] for point in points] == degrees(DESIGN.xy)
    assert [point["properties"]["site"] for point in points] == SITE_IDS
    assert [point["properties"]["order"] for point in points] == DESIGN.order.tolist()
    assert [point["properties"]["weight"] for point in points] == pytest.approx(SCORED.weights)
    first = points[0]["properties"]
    reserve = [[first["reserve_1_lon"], first["reserve_1_lat"]]]
    assert reserve == degrees(place_of([first["reserve_1_site"]]))
    assert [line["properties"]["time"] for line in lines] == DATES
    assert lines[0]["geometry"]["coordinates"] == degrees(SCORED.routes[0].xy)


def test_geopackage_is_in_the_problems_own_crs(exported):
    with closing(sqlite3.connect(exported("gpkg"))) as database:
        layers = dict(database.execute("select table_name, srs_id from gpkg_contents"))
        rows = database.execute("select geom, site from observations order by fid").fetchall()
    assert layers == dict.fromkeys(["observations", "sites", "reserves", "routes"], 32631)
    assert [list(struct.unpack("<dd", blob[-16:])) for blob, _ in rows] == DESIGN.xy.tolist()
    assert [site for _, site in rows] == SITE_IDS


def test_kml_has_sites_reserves_and_routes_and_no_markup(exported):
    path = exported("kml")
    sites, reserves, routes = (
        pyogrio.read_dataframe(path, layer=name) for name in ("sites", "reserves", "routes")
    )
    assert set(sites["Name"]) == set(SITE_IDS)
    assert sites.get_coordinates().to_numpy() == degrees(place_of(sites["Name"]))
    assert reserves.get_coordinates().to_numpy() == degrees(RESERVES[["x", "y"]].to_numpy())
    assert np.array(routes.geometry[2].coords)[:, :2] == degrees(SCORED.routes[2].xy)
    assert set(sites["class"]) == set(NAMES)
    balloons = [each.text for each in ElementTree.parse(path).iterfind(".//{*}description")]
    assert balloons and not any("<" in text for text in balloons)


def test_gpx_has_waypoints_and_routes_in_visiting_order(exported):
    content = gpxpy.parse(exported("gpx").read_text(encoding="utf-8"))
    sites = [point for point in content.waypoints if point.type != "reserve"]
    assert {point.name for point in sites} == set(SITE_IDS) >= set(IDS.values())
    assert [[p.longitude, p.latitude] for p in sites] == degrees(place_of(p.name for p in sites))
    assert sites[0].comment.startswith(
        f"Plot 007: expect {NAMES[0]} (T1). Visit on {DATES[0]} (stop"
    )
    assert sites[0].description == sites[0].comment
    assert len(content.waypoints) == len(sites) + len(RESERVES)
    assert [route.name for route in content.routes] == DATES
    for route, tour in zip(content.routes, SCORED.routes, strict=True):
        assert [[p.longitude, p.latitude] for p in route.points] == degrees(tour.xy)


def test_longitudes_past_180_are_wrapped_and_control_characters_dropped(exported):
    xy = Sites.lattice(10, 8, 0.001).xy + np.array([179.995, -17])
    ids = np.array([f"a\x0b{at}" for at in range(80)], object)
    problem = campaign(sites=Sites(xy, Frame.around("EPSG:4326", xy), ids))
    content = gpxpy.parse(exported("gpx", problem, crew_design(problem)).read_text("utf-8"))
    assert content.waypoints[0].name == "a 0"
    assert {round(point.longitude) for point in content.waypoints} == {-180, 180}
    assert all(abs(point.longitude) <= 180 for point in content.waypoints)


def test_maps_come_in_three_formats(tmp_path):
    for suffix in "PNG", "svg", "pdf":
        export(PROBLEM, DESIGN, tmp_path / f"map.{suffix}")
    assert Image.open(tmp_path / "map.PNG").width == 1200
    assert ElementTree.parse(tmp_path / "map.svg").getroot().tag.endswith("svg")
    pdf = (tmp_path / "map.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and pdf.rstrip().endswith(b"%%EOF")


PLANAR = campaign(sites=Sites(PROBLEM.sites.xy))


@pytest.mark.parametrize("suffix", ["geojson", "kml", "gpx"])
def test_lon_lat_formats_ask_for_a_crs(exported, suffix):
    with pytest.raises(DesignoptError, match=r"need a CRS; set sites\.crs"):
        exported(suffix, PLANAR)


def test_a_planar_design_off_the_candidates_still_goes_into_a_geopackage(exported):
    design = replace(crew_design(PLANAR), xy=DESIGN.xy + 7.5)
    sites = pyogrio.read_dataframe(exported("gpkg", PLANAR, design), layer="sites")
    assert sites.crs is None
    assert sorted(sites["site"]) == [f"X{number}" for number in range(1, 7)]


def test_nothing_is_overwritten_unasked_or_written_for_bad_input(exported, tmp_path):
    path = exported("csv")
    with pytest.raises(DesignoptError, match="already exists"):
        export(PROBLEM, DESIGN, path)
    with pytest.raises(DesignoptError, match="has no observations"):
        export(PROBLEM, Design.empty(), path, overwrite=True)
    with pytest.raises(DesignoptError, match="names no format"):
        export(PROBLEM, DESIGN, tmp_path / "plan.shp")
    assert "reserve_1_site" in path.read_text(encoding="utf-8")
    export(PROBLEM, DESIGN, path, reserves=0, overwrite=True)
    assert "reserve" not in path.read_text(encoding="utf-8")


def test_waypoints_of_a_single_survey_name_no_time(exported):
    design = replace(DESIGN, time=0 * DESIGN.time, order=None).take([0, 2, 5, 6])
    path = exported("gpx", campaign(times=Times(np.zeros(1))), design)
    about = gpxpy.parse(path.read_text(encoding="utf-8")).waypoints[0].comment
    assert about == f"Plot 007: expect {NAMES[0]} (T1)."


def test_sites_without_a_reserve_are_counted(tmp_path, caplog):
    problem = campaign()
    export(problem, crew_design(problem), tmp_path / "near.csv")
    assert not caplog.text
    export(problem, crew_design(problem), tmp_path / "far.csv", reserve_distance=5_000)
    assert "No reserve for 6 of the 6 sites" in caplog.text


FORMATS = ["csv", "xlsx", "geojson", "gpkg", "kml", "gpx"]


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("name", ["new!plan", "a;b?c#d", "zip:x/run 12:00 @heath!/plan"])
def test_a_path_is_taken_as_typed(name, suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (bystander := tmp_path / f"plan.{suffix}").write_text("mine")
    export(PROBLEM, DESIGN, f"{name}.{suffix}", reserves=0)
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {bystander, tmp_path / f"{name}.{suffix}"}
    assert bystander.read_text() == "mine"


@pytest.mark.parametrize(
    ("suffix", "room"), [("gpkg", 20_000), ("gpkg", 110_000), ("geojson", 999)]
)
def test_a_full_disk_gets_a_short_message_and_leaves_nothing(
    exported, suffix, room, tmp_path, recwarn
):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(DesignoptError, match="cannot write") as refusal:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            exported(suffix)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(str(refusal.value)) < 250 + len(str(tmp_path))
    assert not recwarn.list and not any(tmp_path.iterdir())


def test_excel_is_told_that_a_csv_is_utf8(exported):
    assert exported("csv").read_bytes().startswith(b"\xef\xbb\xbfsample,")


OWN_TABLE = "id,x,y,Owner,order,Name,FID,depth,geometry\n" + "".join(
    f"0{at},{500_000 + 90 * at},5700000,=Łukasz {at},Podzol,n{at},9{at},{at}.5,flat\n"
    for at in range(8)
)
OWN_PROBLEM = """
delta = 2
budget = 4
sites = { file = "plots.csv", crs = "EPSG:32631" }
correlation.space = { model = "exponential", range = 200 }
[T1]
[T2]
"""


@pytest.fixture(scope="module")
def with_own_columns(tmp_path_factory):
    """A problem, and a design whose last place is no candidate."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "plots.csv").write_text(OWN_TABLE, encoding="utf-8")
    (folder / "p.toml").write_text(OWN_PROBLEM)
    problem = load_problem(folder / "p.toml")
    xy = [*problem.sites.xy[[0, 2, 5]], [500_000, 5_700_040]]
    return problem, Design([0, 0, 1, 1], xy, np.zeros(4))


@pytest.mark.parametrize("suffix", ["xlsx", "geojson", "gpkg"])
def test_the_candidates_own_columns_travel_and_never_pass_for_ours(
    exported, with_own_columns, suffix
):
    path = exported(suffix, *with_own_columns)
    if suffix == "xlsx":
        header, *rows = openpyxl.load_workbook(path)["observations"].values
        table = pd.DataFrame(rows, columns=header)
        assert read_design(with_own_columns[0], path).order is None
    else:
        table = pyogrio.read_dataframe(path, layer=0)
    assert table["site"].tolist() == ["00", "02", "05", "X1"]
    own = table[["Owner", "site_order", "site_Name", "site_FID", "depth", "site_geometry"]]
    assert own.iloc[1].tolist() == ["=Łukasz 2", "Podzol", "n2", 92, 2.5, "flat"]
    assert own.iloc[3].isna().all()


def test_a_waypoint_has_its_own_plots_columns_for_a_larger_screen(exported, with_own_columns):
    points = gpxpy.parse(exported("gpx", *with_own_columns).read_text("utf-8")).waypoints
    for point in points:
        plot = point.comment.removeprefix("Plot ").partition(":")[0]
        assert (f"Owner: =Łukasz {plot[1]};" in point.description) == (plot != "X1")
    assert any("Reserve 1 for 00" in point.comment for point in points)


def test_text_too_long_for_a_cell_goes_on_in_the_next_columns(tmp_path):
    long = "".join(map(str, range(20_000)))
    write_workbook(
        {"s": pd.DataFrame({"times": [long, "few"], "n": [1, None]})}, tmp_path / "a.xlsx"
    )
    header, first, second = openpyxl.load_workbook(tmp_path / "a.xlsx")["s"].values
    assert header == ("times", "times (2)", "times (3)", "n")
    assert "".join(first[:3]) == long
    assert second == ("few", None, None, None)


def test_each_of_many_classes_has_a_symbol_and_a_colour(tmp_path):
    for suffix in "gpx", "kml", "csv":
        export(*many_classes(12), tmp_path / f"a.{suffix}", reserves=0)
    points = gpxpy.parse((tmp_path / "a.gpx").read_text("utf-8")).waypoints
    assert len({point.symbol for point in points}) == len({point.type for point in points}) == 12
    styles = ElementTree.parse(tmp_path / "a.kml").iterfind(".//{*}Style")
    colours = {style.get("id"): style.findtext(".//{*}color") for style in styles}
    assert colours["T1"] == "ff854a0b" and len(set(colours.values())) == 13
    problem, design = many_classes(12)
    assert np.array_equal(read_design(problem, tmp_path / "a.csv").sample, design.sample)
