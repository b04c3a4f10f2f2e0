"""Real ground and real calendars, from files to design through the command line."""

import itertools
import json
import subprocess
import sys
from dataclasses import replace

import geopandas
import networkx
import numpy as np
import pandas
import pyproj
import pytest
import shapely
from scipy.spatial.distance import cdist, pdist

import designopt


@pytest.fixture
def search(tmp_path):
    def run(text, seconds=0.2):
        (tmp_path / "p.toml").write_text(text)
        line = f"search p.toml --out out --time-limit {seconds} --json".split()
        command = [sys.executable, "-c", "from designopt.cli import main; main()", *line]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        result = json.loads(done.stdout)
        assert result["broken"] == [] and 0 < result["aeer_floor"] < result["aeer"]
        return result, pandas.read_csv(tmp_path / "out/design.csv")

    return run


def test_meuse_with_the_river_spacing_and_the_pilot_at_once(shared, search, tmp_path):
    data = shared / "data/meuse"
    pilot = pandas.read_csv(data / "samples.csv")
    pilot = pilot.assign(sample=np.where(pilot.ffreq == 1, "T1", "T2"), time=0)
    pilot[["sample", "x", "y", "time"]].to_csv(tmp_path / "pilot.csv", index=False)
    result, design = search(f"""
        delta = 1.03
        budget = 20
        existing = "pilot.csv"
        [sites]
        file = '{data}/grid.csv'
        crs = "EPSG:28992"
        min_distance = 150
        exclude = [{{file = '{data}/outlines.geojson', where = {{name = ["river"]}}, buffer = 20}}]
        [T1]
        where = {{ ffreq = [1] }}
        space = {{ model = "exponential", range = 462 }}
        nugget = 0.02
        [T2]
        where = {{ ffreq = [2, 3] }}
        space = {{ model = "exponential", range = 462 }}
        nugget = 0.02
    """)
    xy = design[["x", "y"]].to_numpy()
    river = geopandas.read_file(data / "outlines.geojson").query("name == 'river'").union_all()
    assert len(design) == 20 and sum(result["n"]) == 20 + len(pilot)
    assert shapely.distance(shapely.points(xy), river).min() > 20
    assert min(pdist(xy).min(), cdist(xy, pilot[["x", "y"]]).min()) >= 150
    cells = design.merge(pandas.read_csv(data / "grid.csv"), on=["x", "y"])
    assert len(cells) == 20 and ((cells.ffreq == 1) == (cells["sample"] == "T1")).all()


def test_a_thousand_observations_fall_in_their_classes_of_the_zion_raster(shared, search):
    rasterio = pytest.importorskip("rasterio")
    raster = shared / "data/zion/nlcd.tif"
    _, design = search(f"""
        delta = 1.5
        sites.file = '{raster}'
        [T1]
        where = {{ class = [4] }}
        n_observations = 500
        space = {{ model = "exponential", range = 600 }}
        nugget = 0.1
        [T2]
        where = {{ class = [5] }}
        n_observations = 500
        space = {{ model = "spherical", range = 1500 }}
        nugget = 0.1
    """)
    with rasterio.open(raster) as source:
        classes = np.ravel(list(source.sample(design[["x", "y"]].to_numpy())))
    assert len(design) == 1000 and (classes == np.where(design["sample"] == "T1", 4, 5)).all()


def test_irish_stations_from_lon_lat_on_weekdays(shared, search):
    result, design = search(f"""
        classify = "elsewhere"
        delta = 1.2
        budget = 400
        sites = {{ file = '{shared}/data/irish_wind/stations.csv', crs = "EPSG:4326", id = "code" }}
        cost = {{ observation = 2, site = 10, occasion = 5 }}
        [times]
        start = 2027-01-01
        end = 2027-12-31
        weekdays = ["mon", "tue", "wed", "thu", "fri"]
        [T1]
        where = {{ setting = ["coastal"] }}
        space = {{ model = "exponential", range = 600000 }}
        time = {{ model = "exponential", range = 2 }}
        [T2]
        where = {{ setting = ["inland"] }}
        space = {{ model = "exponential", range = 600000 }}
        time = {{ model = "exponential", range = 2 }}
    """)
    design["day"] = pandas.to_datetime(design.time)
    assert design.day.dt.day_of_week.max() < 5 and result["cost"] > 390
    # The ranges must have been read in metres and in days.
    own = design.query("sample == 'T1'")
    ends = np.broadcast_arrays(*own[["x", "y"]].to_numpy().T[:, :, None], own.x, own.y)
    metres = pyproj.Geod(ellps="WGS84").inv(*ends)[2]
    days = (own.day - own.day.min()).dt.days.to_numpy()
    matrix = np.exp(-metres / 600_000 - np.abs(days[:, None] - days) / 2)
    assert result["ess"][0] == pytest.approx(np.linalg.inv(matrix).sum(), rel=1e-3)


def test_roxel_routes_match_networkx_and_beat_a_design_blind_to_travel(
    shared, search, tmp_path, little_work
):
    file, geod = shared / "data/roxel/roads.geojson", pyproj.Geod(ellps="WGS84")
    graph = networkx.Graph()
    for road in geopandas.read_file(file).geometry:
        for start, end in itertools.pairwise(road.coords):
            graph.add_edge(start, end, weight=geod.inv(*start, *end)[2])
    depot, *places = sorted(max(networkx.connected_components(graph), key=len))[::5]
    pandas.DataFrame(places, columns=["lon", "lat"]).to_csv(tmp_path / "sites.csv", index=False)
    sample = """{ space = { model = "exponential", range = 250 }, \
        time = { model = "exponential", range = 2 }, nugget = 0.05 }"""
    result, design = search(f"""
        delta = 1.5
        budget = 120
        sites = {{ file = "sites.csv", crs = "EPSG:4326" }}
        times.count = 3
        cost.observation = 2
        travel = {{ depot = {list(depot)}, price_per_km = 5, roads = '{file}' }}
        T1 = {sample}
        T2 = {sample}
    """)
    nodes = list(graph)
    for route, (_, tour) in zip(result["routes"], design.groupby("time"), strict=True):
        stops = cdist(tour.sort_values("order")[["x", "y"]], nodes).argmin(axis=1)
        legs = itertools.pairwise([depot, *(nodes[stop] for stop in stops), depot])
        length = sum(networkx.dijkstra_path_length(graph, *leg) for leg in legs)
        assert route["length"] == pytest.approx(length, rel=1e-4)

    problem = designopt.load_problem(tmp_path / "p.toml")
    little_work(0.05)
    blind = designopt.solve(replace(problem, travel=None)).design
    order = np.random.default_rng(0).permutation(len(blind))
    cuts = (designopt.evaluate(problem, blind.take(order[:n])) for n in range(5, len(blind)))
    *_, cut = itertools.takewhile(lambda each: each.cost <= problem.budget, cuts)
    assert result["aeer"] < 0.9 * cut.aeer


def test_polygons_in_a_shapefile_keep_their_holes_and_classes(search, tmp_path):
    pond = shapely.box(200, 200, 800, 800)
    shapes = [shapely.box(0, 0, 1000, 1000) - pond, shapely.box(1000, 0, 1500, 1000)]
    fields = geopandas.GeoDataFrame({"cover": ["wood", "heath"]}, geometry=shapes, crs=28992)
    fields.geometry = fields.translate(155_000, 463_000)
    fields.to_file(tmp_path / "fields.shp")
    _, design = search("""
        delta = 2
        budget = 40
        sites = { file = "fields.shp", spacing = 25 }
        T1 = { where = { cover = ["wood"] }, space = { model = "spherical", range = 300 } }
        T2 = { where = { cover = ["heath"] }, space = { model = "spherical", range = 300 } }
    """)
    own = fields.geometry.to_numpy()[(design["sample"] == "T2").astype(int)]
    assert len(design) == 40 and shapely.intersects_xy(own, design.x, design.y).all()
