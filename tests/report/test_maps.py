import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import shapely
from matplotlib.colors import to_rgb
from PIL import Image

from designopt import Design, DesignoptError, Sites, Times
from designopt.assess.evaluation import evaluate
from designopt.model.geo.frame import Frame
from designopt.model.problem import Outline
from designopt.report.maps import Backdrop, map_figure, save_map
from designopt.report.maps.regions import BARRED
from designopt.report.maps.symbols import marker, tint
from designopt.report.style import COLOURS, DPI
from tests.fieldwork import ORIGIN, campaign, crew_design, variants, with_counts
from tests.report.builders import many_classes


def on(xy, crs=None):
    problem = with_counts(campaign(), {"site_rules": {}}, {"site_rules": {}})
    return replace(problem, sites=Sites(xy, Frame.around(crs, xy)))


def test_sites_and_regions_are_drawn_in_their_places(tmp_path):
    problem = campaign()
    evaluation = evaluate(problem, crew_design(problem))
    save_map(evaluation, tmp_path / "map.png")  # the class names hold broken maths
    picture = Image.open(tmp_path / "map.png").convert("RGB")
    figure = map_figure(evaluation)
    figure.set_dpi(DPI)
    figure.draw_without_rendering()

    def colour(xy):
        x, y = figure.axes[0].transData.transform(xy)
        return "#{:02x}{:02x}{:02x}".format(*picture.getpixel((x, picture.height - y)))

    design = evaluation.design
    assert [colour(xy) for xy in design.xy] == [COLOURS[sample] for sample in design.sample]
    west, east, both = (colour(ORIGIN + np.array([x, 620])) for x in (170, 770, 470))
    assert (west, east) == (tint(0), tint(1))
    assert both not in (west, east, "#ffffff")


def test_the_legend_names_everything_on_the_map():
    ring = shapely.Point(ORIGIN + 400).buffer(90).difference(shapely.Point(ORIGIN + 400).buffer(30))
    roads = shapely.MultiLineString([[ORIGIN, ORIGIN + 700]])
    problem = variants()["travel"]
    outlines = (*problem.outlines, Outline("target", ring), Outline("roads", roads))
    problem = replace(problem, existing=variants()["existing"].existing, outlines=outlines)
    figure = map_figure(evaluate(problem, crew_design(problem)))
    legend = " | ".join(text.get_text() for text in figure.legends[0].get_texts())
    for words in "3 existing sites", "route 3: 2027-03-24", "depot", "excluded", "target", "roads":
        assert words in legend
    routes = [line for line in figure.axes[0].lines if line.get_label().startswith("route")]
    assert len({line.get_color() for line in routes}) == 3
    assert {text.get_text() for text in figure.axes[0].texts} >= {"1", "2", "3"}


def test_the_samples_differ_in_greyscale():
    def grey(colour):
        return np.dot(to_rgb(colour), [0.299, 0.587, 0.114])

    assert grey(COLOURS[1]) - grey(COLOURS[0]) > 0.4
    assert grey(tint(1)) - grey(tint(0)) > 0.1
    outlines = {
        marker(k).get_path().transformed(marker(k).get_transform()).vertices.tobytes()
        for k in range(12)
    }
    assert len(outlines) == 12


@pytest.mark.parametrize("count", [12, 50])
def test_many_classes_each_have_a_colour_and_a_whole_entry_in_the_legend(count):
    problem, design = many_classes(count)
    evaluation = evaluate(problem, design)
    evaluation.expected_error, evaluation.bayes_error = 0.364, 0.3  # they are slow to simulate
    figure = map_figure(evaluation)
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert len({handle.get_markerfacecolor() for handle in legend.legend_handles}) == count
    assert "T12 a long name for cla…: 3 obs., worth" in legend.get_texts()[11].get_text()
    box = legend.get_window_extent()
    assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max)
    assert box.ymax < figure.axes[0].bbox.ymin
    heading = " ".join(text.get_text() for text in figure.texts)
    assert evaluation.purpose in heading and "accuracy about 63.6%" in heading


def test_ground_that_is_mapped_but_not_visited_is_shown_only_for_cases_here():
    xy = Sites.lattice(20, 10).xy
    west, open_ground = xy[:, 0] < 10, {"sites.exclude": xy[:, 1] < 5}
    halves = ({"region": region, "site_rules": open_ground} for region in (west, ~west))
    problem = with_counts(on(xy), *halves)
    here = Backdrop(replace(problem, classify="here")).regions
    assert here.cells[::5, ::10].tolist() == [[1, 2], [1 + BARRED, 2 + BARRED]]
    assert [[9.5, -0.5], [9.5, 9.5]] in here.borders().tolist()
    assert Backdrop(replace(problem, classify="elsewhere")).regions.cells.shape == (5, 20)


def test_the_picture_of_a_large_raster_takes_less_memory_than_its_coordinates():
    problem = on(Sites.lattice(2000, 1500).xy)
    tracemalloc.start()
    cells = Backdrop(problem).regions.cells
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert cells.shape == (750, 1000) and cells.all()
    assert peak < 0.6 * problem.sites.xy.nbytes


def test_a_map_across_the_antimeridian_is_compact_and_true_to_scale():
    xy = Sites.lattice(10, 8, 0.1).xy + np.array([179.55, 59.65])
    xy[:, 0] = (xy[:, 0] + 180) % 360 - 180
    backdrop = Backdrop(on(xy, "EPSG:4326"))
    assert backdrop.high[0] - backdrop.low[0] < 1.2
    length, label = backdrop.scale_bar
    assert (length, label) == (pytest.approx(10 / 55.8, rel=1e-3), "10 km")


@pytest.mark.parametrize(
    ("xy", "cells"),
    [
        (Sites.lattice(80, 1).xy, (1, 80)),
        (Sites.lattice(9, 12).xy * [30.5, 20], (12, 9)),
        (Sites.lattice(2400, 3).xy, (3, 800)),
        (np.random.default_rng(0).random((90, 2)), None),
        (np.random.default_rng(0).random((9_000, 2)), (39, 39)),
    ],
)
def test_any_spread_of_candidates_gets_a_map(xy, cells):
    problem = replace(on(xy), times=Times())
    regions = Backdrop(problem).regions
    assert (regions and regions.cells.shape) == cells
    figure = map_figure(evaluate(problem, Design([0, 0, 1, 1], xy[[0, 9, 20, 70]], np.zeros(4))))
    figure.draw_without_rendering()
    assert len(figure.axes) == 1  # a single time needs no schedule


def test_existing_observations_alone_get_a_map():
    problem = campaign(existing=crew_design(campaign()))
    figure = map_figure(evaluate(problem, Design.empty()))
    assert figure.legends[0].get_texts()[2].get_text() == "hollow marks: 6 existing sites"


def test_a_picture_needs_a_format_and_takes_any_of_matplotlibs(tmp_path):
    evaluation = evaluate(campaign(), crew_design(campaign()))
    with pytest.raises(DesignoptError, match=r"\.png"):
        save_map(evaluation, tmp_path / "map")
    save_map(evaluation, tmp_path / "map.tif")
    with Image.open(tmp_path / "map.tif") as picture:
        assert picture.format == "TIFF"


def test_a_study_area_in_a_corner_of_the_candidates_fills_the_map():
    xy = Sites.lattice(200, 200).xy
    rules = {"site_rules": {"sites.within": (xy < 20).all(axis=1)}}
    backdrop = Backdrop(with_counts(on(xy), rules, rules))
    assert (backdrop.high < 22).all()
    assert backdrop.regions.cells.shape == (20, 20)
