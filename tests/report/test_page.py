import shutil
from dataclasses import replace

import pytest
import shapely
from playwright.sync_api import expect, sync_playwright

import designopt
from designopt import DesignoptError, evaluate, write_report
from designopt.model.problem import Outline
from tests.fieldwork import NAMES, crew_design, variants

PROBLEM = variants()["travel"]
DESIGN = crew_design(PROBLEM)
MODEL = "Bokeh.documents[0].get_model_by_name"
PIXEL = f"""([x, y]) => {{
    const view = Bokeh.index.get_one({MODEL}("map")), box = view.el.getBoundingClientRect()
    return [box.x + view.frame.x_scale.compute(x), box.y + view.frame.y_scale.compute(y)]
}}"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """The report in a browser with no network, and all that went wrong in it."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH, so the report is not tried in a browser")
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(PROBLEM, DESIGN, path, time_limit=0.02)
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True, viewport={"width": 1200, "height": 1400})
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith("http") and faults.append(asked.url))
        page.goto(path.as_uri())
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        yield page, faults
        browser.close()


def point_at(page, site):
    page.mouse.move(0, 0)
    page.mouse.move(*page.evaluate(PIXEL, PROBLEM.sites.xy[site].tolist()), steps=3)
    return page.locator(".bk-tooltip-content:visible")


def test_the_page_loads_whole_and_names_stay_text(opened):
    page, faults = opened
    assert page.locator("h2").all_inner_texts() == [
        *("Map", "Schedule", "Costs", "Errors", "Comparison", "Budget frontier", "Assumptions")
    ]
    text = page.inner_text("body")
    figures = evaluate(PROBLEM, DESIGN)
    for words in *NAMES, f"{100 * figures.expected_error:.2f} errors", designopt.__version__:
        assert words in text
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 3
    assert not faults


def test_hover_and_the_date_filter(opened):
    page, faults = opened
    expect(point_at(page, 75)).to_contain_text("<i>é</i>")
    expect(point_at(page, 75)).to_contain_text(NAMES[1])
    expect(point_at(page, 2)).to_contain_text("2027-03-03")
    page.locator("select").select_option(label="2027-03-10")
    expect(point_at(page, 30)).to_contain_text("{=1}")
    expect(point_at(page, 2)).to_have_count(0)
    page.locator("select").select_option(label="all")
    expect(point_at(page, 2)).to_contain_text("=cmd|x")
    assert not faults


def test_pan_and_zoom(opened):
    page, faults = opened
    start, end = (f"{MODEL}('map').x_range.{side}" for side in ("start", "end"))
    left, width = page.evaluate(start), page.evaluate(f"{end} - {start}")
    x, y = page.evaluate(PIXEL, PROBLEM.sites.xy[44].tolist())
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y, steps=4)
    page.mouse.up()
    page.wait_for_function(f"{start} < {left} - 50")
    page.mouse.wheel(0, -300)
    page.wait_for_function(f"{end} - {start} < 0.9 * {width}")
    page.locator(".bk-tool-icon-reset").click()
    assert not faults


@pytest.mark.parametrize(("factor", "words"), [(1, "seed 4242"), (1.001, "not on record")])
def test_the_seed_is_given_only_for_the_design_that_it_found(tmp_path, factor, words):
    result = evaluate(PROBLEM, DESIGN).as_dict() | {"seed": 4242}
    result["aeer"] *= factor
    write_report(PROBLEM, DESIGN, tmp_path / "r.html", searches=False, result=result)
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert words in text
    assert "<h2>Comparison" not in text


def test_a_report_is_an_html_file(tmp_path):
    with pytest.raises(DesignoptError, match=r"\.html"):
        write_report(PROBLEM, DESIGN, tmp_path / "report.pdf")


def test_existing_sites_roads_and_every_rule_are_on_the_page(tmp_path):
    road = Outline("roads", shapely.LineString(PROBLEM.sites.xy[:3]))
    problem = replace(
        variants()["caps"], existing=variants()["existing"].existing, outlines=(road,)
    )
    write_report(problem, crew_design(problem), tmp_path / "r.html", searches=False)
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    rules = "max_per_occasion = 5", "T1.max_visits = 2", "T1 has 1 required site", "T2.box"
    for words in "T2 existing", '"roads"', *rules:
        assert words in text
