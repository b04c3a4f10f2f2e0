import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from designopt import Design, DesignoptError, load_example, load_problem, read_design, write_design
from designopt.files.problem import example_names

MODEL = {"model": "exponential", "range": 3}
DATES = {"start": "2027-05-03", "count": 14}  # from a Monday
GAUSSIAN = {"space": {"model": "gaussian", "rate": 0.25}}


def load(sites=None, T1=None, T2=None, **keys):
    samples = [{"space": MODEL, "time": MODEL} | (own or {}) for own in (T1, T2)]
    sites = {"lattice": [10, 10]} if sites is None else sites
    return load_problem({"delta": 2, "sites": sites, "T1": samples[0], "T2": samples[1]} | keys)


def layer(*shapes, crs=28992):
    return gpd.GeoDataFrame(geometry=list(shapes), crs=crs)


@pytest.mark.parametrize("name", example_names())
def test_examples_load(name):
    assert load_example(name).open_sites.any(axis=1).all()


def test_all_mistakes_come_at_once():
    with pytest.raises(DesignoptError, match=r"(?s)prior must be a finite.*did you mean nugget"):
        load(T1={"nuget": 0.1}, prior=float("nan"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"T1": GAUSSIAN}, "T1.nugget must be stated"),
        ({"scenario": [{"T2": GAUSSIAN}]}, r"scenario\[1\].T2.nugget"),
        ({"T2": {"box": [20, 20, 30, 30]}}, "T2.box allows none"),
        ({"sites": {"lattice": [10**6, 10**6]}}, "past the limit"),
        ({"times": {"count": 10**12}}, "at most 100,000"),
        ({"T1": {"where": 3}}, "T1.where must be a table"),
        ({"T1": {"budget": 3}}, "belongs at the top"),
        ({"sites": {"file": pd.DataFrame({"x": [5.1, 5.2], "y": [52, 53]})}}, "set sites.crs"),
    ],
)
def test_refusals_name_the_key(keys, message):
    with pytest.raises(DesignoptError, match=message):
        load(**keys)


def test_scenarios_fall_back_to_the_top_level():
    first, second = load(T1={"nugget": 0.2}, scenario=[{"delta": 1}, {"T1": GAUSSIAN}]).cases
    assert (first.delta, second.delta, second.correlations[0].nugget) == (1, 2, 0.2)
    assert second.correlations[0].space.range == 2


def test_calendar_rules_and_prices():
    problem = load(
        T2={"window": ["2027-05-09", "2027-05-31"], "cost": {"observation": 3}},
        times=DATES | {"weekdays": ["mon", "Sunday"], "blackout": ["2027-05-10"]},
        cost={"on": [{"weekdays": "sun", "occasion": 9}], "at": {"box": [0, 0, 0, 1], "site": 5}},
    )
    assert [np.flatnonzero(row).tolist() for row in problem.open_times] == [[0, 6, 13], [6, 13]]
    observation, site, occasion, _ = problem.prices.spread(100, 14)
    assert (observation[:, 0].tolist(), site[0].sum(), occasion.sum()) == ([1, 3], 10, 18)


def test_time_ranges_are_in_days_whatever_the_step():
    assert np.diff(load(times=DATES | {"step": "6 hours"}).times.values) == pytest.approx(0.25)


def test_repeats_are_dropped_but_one_place_in_two_classes_is_refused():
    table = pd.DataFrame({"x": [0, 1, 0], "y": 0, "c": ["a", "b", " A"]})
    assert load({"file": table}, {"where": {"c": "a"}}).open_sites[0].tolist() == [True, False]
    with pytest.raises(DesignoptError, match="row 1 and row 3 are the same place"):
        load({"file": table.assign(c=list("abb"))}, {"where": {"c": "a"}})


def test_a_class_may_have_old_sites_and_no_candidates():
    table = pd.DataFrame({"x": [0, 1], "y": 0, "c": "a"})
    pilot = pd.DataFrame({"x": [0, 8, 9], "y": 0, "c": list("abb")})
    problem = load({"file": table}, {"where": {"c": "a"}}, {"where": {"c": "b"}}, existing=pilot)
    assert problem.existing.sample.tolist() == [0, 1, 1]
    assert problem.open_sites.sum(axis=1).tolist() == [2, 0]


def test_polygons_and_buffers_in_another_crs_agree_with_shapely():
    centre = shapely.Point(155_000, 463_000)
    field = centre.buffer(900) - centre.buffer(200)
    ditch = shapely.LineString([(154_000, 462_500), (156_000, 463_700)])
    exclude = {"file": layer(ditch).to_crs(4326), "buffer": 77}
    problem = load({"file": layer(field), "spacing": 20, "edge_buffer": 55, "exclude": exclude})
    points = shapely.points(problem.sites.xy)
    assert len(points) == pytest.approx(field.area / 400, rel=0.01)
    clear = (shapely.distance(ditch, points) > 77) & (field.boundary.distance(points) > 55)
    assert (problem.open_sites[0] == clear).all()


def test_raster_with_nodata_and_oblong_cells(tmp_path):
    rasterio = pytest.importorskip("rasterio")
    band, path = np.array([[1, 1, 1, 2], [1, 1, 1, 0]], "uint8"), tmp_path / "c.tif"
    transform = rasterio.Affine(10, 0, 155_000, 0, -30, 463_000)
    with rasterio.open(path, "w", "GTiff", 4, 2, 1, "EPSG:28992", transform, "uint8", 0) as file:
        file.write(band, 1)
    problem = load({"file": path}, {"where": {"class": 1}, "edge_buffer": 6})
    assert problem.sites.xy[-1].tolist() == [155_025, 462_955]
    assert np.flatnonzero(problem.open_sites[0]).tolist() == [0, 1, 4, 5]


def test_the_target_keeps_sites_below_a_correlation():
    problem = load(target={"point": [0, 0], "correlation": 0.2})
    assert (problem.open_sites[0] == (np.exp(-np.hypot(*problem.sites.xy.T) / 3) < 0.2)).all()


@pytest.mark.parametrize(
    ("crs", "lon", "lat"), [(4326, 180, -17), (3857, 9, 60), (2263, -74, 40.7)]
)
def test_distances_are_true_metres(crs, lon, lat):
    lons, lats = (np.array([lon - 0.05, lon + 0.05]) + 180) % 360 - 180, [lat, lat + 0.05]
    sites = load({"file": layer(*shapely.points(lons, lats), crs=4326).to_crs(crs)}).sites
    true = pyproj.Geod(ellps="WGS84").line_length(lons, lats)
    assert np.linalg.norm(sites.points[1] - sites.points[0]) == pytest.approx(true, rel=1e-4)


def test_roads_agree_with_networkx_and_name_what_is_cut_off(caplog):
    graph = nx.grid_2d_graph(6, 6)
    graph.remove_edges_from([((2, y), (3, y)) for y in range(5)])
    lines = [shapely.LineString(edge) for edge in [*graph.edges, [(9, 0), (9, 9)]]]
    travel = {"depot": [0, 0], "price_per_unit": 1, "roads": layer(*lines, crs=None)}
    roads = load({"lattice": [10, 6]}, travel=travel).travel
    nodes, ways = np.array(graph, float), nx.floyd_warshall_numpy(graph)
    assert roads.distances(nodes) == pytest.approx(ways)
    assert shapely.LineString(roads.line(nodes)).length == pytest.approx(np.diag(ways, 1).sum())
    assert "12 of the sites cannot be reached" in caplog.text


def test_a_design_reads_back_the_same_and_holds_no_formula(tmp_path):
    problem, path = load(T1={"name": "=1+1"}, times=DATES), tmp_path / "design.csv"
    design = Design([0, 1], [[1, 2], [1 / 3, -7]], problem.times.values[:2], [1, 1])
    write_design(problem, design, path)
    again = read_design(problem, path)
    assert all(np.array_equal(value, getattr(again, key)) for key, value in vars(design).items())
    assert ",'=1+1," in path.read_text()
