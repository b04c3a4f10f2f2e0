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
from designopt.report.backdrop import Backdrop
from designopt.report.maps import map_figure, save_map
from designopt.report.style import COLOURS, DPI, TINTS
from tests.fieldwork import ORIGIN, campaign, crew_design, variants, with_counts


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
    assert tuple(colour(ORIGIN + np.array([x, 650])) for x in (150, 750, 450)) == TINTS


def test_the_legend_names_everything_on_the_map():
    ring = shapely.Point(ORIGIN + 400).buffer(90).difference(shapely.Point(ORIGIN + 400).buffer(30))
    roads = shapely.MultiLineString([[ORIGIN, ORIGIN + 700]])
    problem = variants()["travel"]
    outlines = (*problem.outlines, Outline("target", ring), Outline("roads", roads))
    problem = replace(problem, existing=variants()["existing"].existing, outlines=outlines)
    figure = map_figure(evaluate(problem, crew_design(problem)))
    legend = " | ".join(text.get_text() for text in figure.legends[0].get_texts())
    for words in "T2 existing: 2 sites", "3 routes", "depot", "excluded", "target zone", "roads":
        assert words in legend


def test_the_samples_differ_in_greyscale():
    def grey(colour):
        return np.dot(to_rgb(colour), [0.299, 0.587, 0.114])

    assert grey(COLOURS[1]) - grey(COLOURS[0]) > 0.4
    assert np.diff(sorted(map(grey, TINTS))).min() > 0.04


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
    assert figure.legends[0].get_texts()[2].get_text() == "T1 existing: 3 sites"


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
