import networkx as nx
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from designopt import Design, DesignoptError, load_example, load_problem, read_design, write_design
from designopt.files.problem.loading import example_names
from tests.files.builders import layer, load

DATES = {"start": "2027-05-03", "count": 14}  # from a Monday
GAUSSIAN = {"space": {"model": "gaussian", "rate": 0.25}}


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
        ({"sites": {"file": "x" * 300}}, "sites.file: cannot read"),
        ({"sites": {"file": "absent.csv"}}, "sites.file: absent.csv does not exist"),
        ({"sites": {"lattice": [2, 2], "crs": "Amersfort 1"}}, "sites.crs.*not known"),
        ({"T1": {"required": "S101"}}, "T1.required: 'S101' is not a candidate"),
        ({"T1": {"where": {"c": 1}}}, "T1.where names a column"),
        ({"cost": {"occasion": "fee"}}, "needs times.file"),
        ({"times": {"count": 3, "step": "2 weeks"}}, "with dates"),
        ({"times": {"count": 3, "weekdays": "mon"}}, "times.weekdays needs dates"),
        ({"times": DATES | {"blackout": [3]}}, "the times are dates"),
        ({"times": {"end": 10**9}}, "times is past the limit"),
        ({"travel": {"depot": [0, 0], "price_per_km": 1}}, "needs sites.crs"),
    ],
)
def test_refusals_name_the_key(keys, message):
    with pytest.raises(DesignoptError, match=message):
        load(**keys)


def test_scenarios_fall_back_to_the_top_level():
    first, second = load(
        T1={"nugget": 0.2}, scenario=[{"delta": 1}, {"T1": GAUSSIAN}]
    ).weighted_scenarios
    assert (first.delta, second.delta, second.correlations[0].nugget) == (1, 2, 0.2)
    assert second.correlations[0].space.range == 2


def test_calendar_rules_and_prices():
    problem = load(
        T2={"window": ["2027-05-09", "2027-05-31"], "cost": {"observation": 3}},
        times=DATES | {"weekdays": ["mon", "Sunday"], "blackout": ["2027-05-10"]},
        cost={"on": [{"weekdays": "sun", "occasion": 9}], "at": {"box": [0, 0, 0, 1], "site": 5}},
    )
    assert [np.flatnonzero(row).tolist() for row in problem.open_times] == [[0, 6, 13], [6, 13]]
    observation, site, occasion, _ = problem.prices.spread(len(problem.samples), 100, 14)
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


def test_broken_toml_names_the_file_and_line(tmp_path):
    (path := tmp_path / "p.toml").write_text("delta = 2\nprior = 0,5\n")
    with pytest.raises(DesignoptError, match=r"p\.toml is not valid TOML.*line 2"):
        load_problem(path)


@pytest.mark.parametrize(
    ("keys", "labels"),
    [
        ({"start": 0.1, "end": 0.3, "step": 0.1}, ["0.1", "0.2", "0.3"]),
        (
            {"start": "2027-01-31", "end": "2027-03-31", "step": "1 month"},
            ["2027-01-31", "2027-02-28", "2027-03-31"],
        ),
        ({"values": ["2027-05-03T01:00+02:00"]}, ["2027-05-02T23:00:00"]),
        ({"values": np.array(["2027-05-03"], "datetime64[ns]")}, ["2027-05-03"]),
        ({"start": np.datetime64("2027-05-03", "ns"), "count": 1}, ["2027-05-03"]),
    ],
)
def test_series_of_times(keys, labels):
    times = load(times=keys).times
    assert times.labels(times.values) == labels


def test_prices_from_columns_follow_their_rows_and_must_agree():
    dates = pd.DataFrame({"date": ["2027-05-04", "2027-05-03", "2027-05-04"], "fee": [9, 5, 9]})
    sites = {"file": pd.DataFrame({"x": [1, 0, 1], "y": 0, "rent": [7, 2, 7]})}
    cost = {"occasion": "fee", "site": "rent"}
    _, site, occasion, _ = load(sites, times={"file": dates}, cost=cost).prices.spread(2, 2, 2)
    assert (site[0].tolist(), occasion.tolist()) == ([7, 2], [5, 9])
    with pytest.raises(DesignoptError, match="row 1: a later row has the same time"):
        load(sites, times={"file": dates.assign(fee=[9, 5, 8])}, cost=cost)


def test_required_sites_by_id_or_place():
    sites = {"file": pd.DataFrame({"id": [5, 6, 7], "x": [1, 2, 3], "y": 0})}
    required = [np.int64(7), "5", list(np.array([2, 0]))]
    assert load(sites, {"required": required}).samples[0].required == (2, 0, 1)
    with pytest.raises(DesignoptError, match="row 2: the id '5' names another place too, in row 1"):
        load({"file": sites["file"].assign(id=5), "id": "id"})


def test_row_numbers_from_r_are_not_taken_for_longitudes():
    table = pd.DataFrame({"X": [1, 2], "lon": [5.1, 5.2], "lat": 52})
    assert load({"file": table, "crs": 4326}).sites.xy[:, 0].tolist() == [5.1, 5.2]


def test_existing_places_in_degrees_are_converted_or_asked_about():
    sites = {"file": pd.DataFrame({"x": [155_000, 156_000], "y": 463_000}), "crs": 28992}
    old = pd.DataFrame({"sample": ["T1"], "x": 5.3872, "y": 52.15517})
    points = layer(shapely.Point(5.3872, 52.15517), crs=4326).assign(sample="T1")
    for given in {"file": old, "crs": 4326}, old.set_axis(["sample", "lon", "lat"], axis=1), points:
        assert load(sites, existing=given).existing.xy[0] == pytest.approx([155e3, 463e3], abs=2)
    with pytest.raises(DesignoptError, match=r"set existing\.crs"):
        load(sites, existing=old)


def test_a_name_that_both_samples_share_picks_neither():
    rows = pd.DataFrame({"sample": ["wood"], "x": 0, "y": 0})
    with pytest.raises(DesignoptError, match="one of T1, T2, not 'wood'"):
        read_design(load(T1={"name": "wood"}, T2={"name": "Wood"}), rows)


@pytest.mark.parametrize(
    ("region", "columns"),
    [
        ({"box": [0, 0, 4, 9]}, [0, 1, 2, 3]),  # the edge is at 4.5, halfway to the next candidate
        ({"within": {"box": [-5, -5, 3.9, 15]}}, [0, 1, 2]),
        ({"within": {"box": [-5, -5, 2, 15], "buffer": 1}}, [0, 1, 2]),
    ],
)
def test_edge_buffers_on_a_lattice(region, columns):
    problem = load(T1=region | {"edge_buffer": 1})
    assert np.unique(problem.sites.xy[problem.open_sites[0], 0]).tolist() == columns


def test_two_roads_that_end_at_one_place_on_a_third_join_it():
    lines = [shapely.LineString(ends) for ends in ([(0, 0), (9, 0)], [(5, 0), (5, 9)])]
    lines.append(shapely.LineString([(5, -9), (5, 0)]))
    problem = load(travel={"depot": [0, 0], "price_per_unit": 1, "roads": layer(*lines, crs=None)})
    assert problem.open_sites.all()
    assert problem.travel.distances(np.array([[0.0, 0], [5, 9]]))[0, 1] == pytest.approx(14)
