"""Candidates from tables and shapes: their IDs, their columns, and ground that must not be lost."""

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from designopt import DesignoptError, read_design
from tests.files.builders import layer, load

WOOD, HEATH = {"where": {"cover": "wood"}}, {"where": {"cover": "heath"}}
PLOTS = pd.DataFrame({"x": np.arange(5) * 100 + 155_000, "y": 463_000})


def cover(wood, heath):
    shapes = [shapely.affinity.translate(shape, 155_000, 463_000) for shape in (*wood, *heath)]
    return layer(*shapes).assign(cover=["wood"] * len(wood) + ["heath"] * len(heath))


@pytest.mark.parametrize("header", ["id", "PLOTID", "Plot_No", "station id", "name", "OBJECTID"])
def test_ids_are_found_by_their_header(header):
    assert load({"file": PLOTS.assign(**{header: list("edcba")})}).sites.ids[0] == "e"


@pytest.mark.parametrize("header", ["id", "name"])
@pytest.mark.parametrize(("last", "flaw"), [("b", "'b' names another place"), ("", "is empty")])
def test_one_bad_id_is_refused_and_renames_nothing(header, last, flaw):
    sites = {"file": PLOTS.assign(**{header: [*"abcd", last]})}
    with pytest.raises(DesignoptError, match=f"row 5: the {header} {flaw}"):
        load(sites)
    assert load(sites | {"id": False}).sites.ids is None


def test_the_other_columns_travel_as_typed(tmp_path):
    (path := tmp_path / "s.csv").write_text("id,x,y,name,parcel\na,0,0,wood,007\nb,1,0,wood,1.50\n")
    columns = load({"file": path}).sites.attributes(np.array([1, 0]))
    assert {key: list(cells) for key, cells in columns.items()} == {
        "name": ["wood", "wood"],
        "parcel": ["1.50", "007"],
    }


@pytest.mark.parametrize("code", [0, -9999])
def test_a_code_is_no_place_in_a_table_or_a_layer(code):
    table = pd.concat([PLOTS, pd.DataFrame({"x": [code], "y": code})])
    for source in table, layer(*shapely.points(table.to_numpy())):
        with pytest.raises(DesignoptError, match=r"row 6: .*a code for no"):
            load({"file": source, "crs": 28992})


def test_a_candidate_at_999_is_no_code():
    rows = pd.DataFrame({"sample": "T1", "x": [0, 1, 2, 999], "y": 0, "time": [0, 1, 2, 999]})
    problem = load({"lattice": [1000, 2]}, times={"count": 1000}, existing=rows)
    assert read_design(problem, rows).xy[-1, 0] == problem.existing.time[-1] == 999
    with pytest.raises(DesignoptError, match="row 4: x = 999, y = 0 is a code"):
        load(existing=rows)


def test_a_slip_in_a_class_name_is_pointed_out(caplog):
    load({"file": PLOTS.assign(cover=["wood", "heath", "heaht", "pond", "Wood "])}, WOOD, HEATH)
    assert "cover is 'heaht' are in no class" in caplog.text


@pytest.mark.parametrize("crs", [28992, 4326])
def test_each_patch_that_the_grid_misses_gets_one_site(crs):
    specks = [shapely.box(x, 0, x + 2, 2) for x in (1000, 2000, 2002, 3000)]  # two of them touch
    sliver = shapely.box(-2, 0, 0, 2)  # a part of the wood
    ground = cover([shapely.box(0, 0, 1000, 1000), sliver], specks).to_crs(crs)
    problem = load({"file": ground, "spacing": 100}, WOOD, HEATH)
    assert problem.open_sites.sum(axis=1).tolist() == [100, 3]
    heath = shapely.points(problem.sites.xy[problem.open_sites[1]])
    assert shapely.contains(ground.geometry[2:].union_all(), heath).all()


def test_classes_may_touch_but_not_overlap():
    def sites(edge):
        ground = cover([shapely.box(0, 0, 250, 200)], [shapely.box(edge, 0, 500, 200)])
        return load({"file": ground, "spacing": 100}, WOOD, HEATH).open_sites

    assert sites(250).sum(axis=0).tolist() == [1] * 10
    with pytest.raises(DesignoptError, match=r"row 1 and row 2 overlap \(x = 155150"):
        sites(100)


@pytest.mark.parametrize("crs", [28992, 4326])
def test_sites_along_lines(crs):
    hedge, stub = (
        shapely.LineString([(0, 0), (300, 0), (300, 200)]),
        shapely.LineString([(9, 9), (9, 12)]),
    )
    ground = cover([hedge], [stub])
    problem = load({"file": ground.to_crs(crs), "spacing": 100}, WOOD, HEATH)
    points = layer(*shapely.points(problem.sites.xy), crs=crs).to_crs(28992).geometry
    along = shapely.line_locate_point(ground.geometry[0], points[:5].to_numpy())
    assert along == pytest.approx([50, 150, 250, 350, 450], abs=0.1)
    assert problem.open_sites.sum(axis=1).tolist() == [5, 1]


def test_a_misspelt_value_among_others_loses_no_ground(caplog):
    plots = pd.DataFrame({"x": range(4), "y": 0, "cover": ["wood", "forest"] * 2})
    sites = {"file": plots, "crs": "planar"}
    with pytest.raises(DesignoptError, match=r"no cover of forrest; .* Write 'forest'"):
        load(sites | {"where": {"cover": ["wood", "forrest"]}})
    assert len(load(sites | {"where": {"cover": ["wood", "marsh"]}}).sites) == 2
    assert "no cover of marsh" in caplog.text


def test_an_exclusion_that_cannot_be_meant_is_refused():
    sites, ponds = {"file": PLOTS, "crs": 28992}, cover([shapely.box(-9, -9, 9, 9)], [])
    with pytest.raises(DesignoptError, match="has no cover of pond"):
        load(sites | {"exclude": {"file": ponds, "where": {"cover": ["wood", "pond"]}}})
    with pytest.raises(DesignoptError, match=r"sites\.exclude: .*seem swapped"):
        load(sites | {"exclude": {"box": [52.15, 5.38, 52.16, 5.39], "crs": 4326}})


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ({"lon": 52.155, "lat": 5.387}, "seem swapped"),
        ({"x": 463_000, "y": 155_000}, "seem swapped"),
        ({"lon": 5.387, "lat": -52.155}, "over 2,000 km"),
    ],
)
def test_old_plots_that_cannot_be_meant_are_refused(place, message):
    with pytest.raises(DesignoptError, match=f"row 1: .*{message}"):
        load({"file": PLOTS, "crs": 28992}, existing=pd.DataFrame({"sample": ["T1"]} | place))


@pytest.mark.parametrize(
    ("crs", "lon", "lat"),
    [(4326, -122, 45), (5070, -122, 45), (32610, -120.5, 45), (2065, 14, 50), (2053, 29.8, -26)],
)
def test_bearings_are_from_true_north_in_every_crs(crs, lon, lat):
    lons, lats, _ = pyproj.Geod(ellps="WGS84").fwd(
        [lon] * 3, [lat] * 3, [0, 45, 135], [0, 900, 900]
    )
    space = {"model": "exponential", "range": 1000, "angle": 45, "ratio": 0.5}
    places = layer(*shapely.points(lons, lats), crs=4326).to_crs(crs)
    problem = load({"file": places}, {"space": space})
    model = problem.weighted_scenarios[0].correlations[0]
    found = model.matrix(problem.sites.points, np.zeros(3))[0]
    assert -np.log(found) == pytest.approx([0, 0.9, 1.8], rel=0.01)
