"""The report as its readers meet it: on a desk, on a phone and on paper, with no network."""

import re
import shutil
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import designopt
from designopt import Design, Scenario, evaluate, write_report
from designopt.model.geo.travel import Travel
from designopt.report.text import accuracy, travelled
from tests.fieldwork import NAMES, ORIGIN, crew_design, variants
from tests.report.builders import many_classes

PROBLEM = replace(variants()["travel"], budget=120, scenarios=(Scenario(1.0), Scenario(2.0)))
SCORED = evaluate(PROBLEM, crew_design(PROBLEM))
DESK = {"viewport": {"width": 1200, "height": 900}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium on PATH, so the report is not tried in a browser")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium) as it,
    ):
        yield it


@pytest.fixture(scope="module")
def reports(browser, tmp_path_factory):
    """One with everything, and one of twelve classes whose one day has forty stops."""
    folder = tmp_path_factory.mktemp("reports")
    write_report(PROBLEM, SCORED.design, folder / "whole.html", time_limit=0.02)
    problem, _ = many_classes(12)
    chosen = np.array([*range(0, 280, 7)[2:], 286, 287])  # the last two are neighbours
    design = Design(chosen // 24, problem.sites.xy[chosen], np.zeros(40))
    problem = replace(problem, travel=Travel(ORIGIN + np.array([0, 4000]), 0.0), budget=40)
    write_report(problem, design, folder / "twelve.html", searches=False)
    return folder


@pytest.fixture
def opened(browser, reports):
    @contextmanager
    def open_page(name, screen):
        faults = []
        with browser.new_page(offline=True, **screen) as page:
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.on("pageerror", lambda error: faults.append(error))
            page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
            page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent.url))
            page.goto((reports / f"{name}.html").as_uri())
            yield page
        assert not faults

    return open_page


def spot(page, plot):
    """The pixel at which the map on show has a plot."""
    page.locator(".chosen .window").scroll_into_view_if_needed()
    number = page.evaluate("plot => plots.indexOf(plot)", plot)
    box = page.locator(f".chosen [data-site='{number}']").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def zoom(page):
    return page.locator(".chosen .window").evaluate("view => view.scrollWidth / view.clientWidth")


def sheets(page, paper):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper)))


@pytest.mark.parametrize("screen", [DESK, PHONE], ids=["desk", "phone"])
def test_the_first_screen_answers_the_funder(opened, screen):
    with opened("whole", screen) as page:
        header = page.locator("header")
        expect(header).to_be_in_viewport(ratio=1)
        span = " to ".join(accuracy(case.expected_error) for case in SCORED.scenarios)
        facts = SCORED.purpose, accuracy(SCORED.expected_error), span, f"{SCORED.cost:.2f}"
        for words in *facts, "at 6 sites, on 3 days", "points":
            expect(header).to_contain_text(words)
        expect(header).not_to_contain_text("AEER")
        usual_cost = float(re.search(r"would cost ([\d.]+)", header.inner_text())[1])
        assert usual_cost <= SCORED.cost < 0.8 * PROBLEM.budget
        now = page.locator("tr", has_text="(now)")
        expect(now).to_contain_text(accuracy(SCORED.expected_error, 2))
        for words in *NAMES, designopt.__version__:
            expect(page.locator("body")).to_contain_text(words)
        assert (
            page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 3
        )


def test_a_day_shows_its_stops_in_order_on_the_map_and_in_a_list(opened):
    route = SCORED.routes[2]
    plots = PROBLEM.sites.names(PROBLEM.sites.locate(route.xy[1:-1]))
    with opened("whole", DESK) as page:
        page.select_option("#day", label="Day 3: 2027-03-24")
        expect(page.locator(".view:visible")).to_have_count(1)
        header, *rows, home = (
            row.split("\t") for row in page.locator(".chosen tr").all_inner_texts()
        )
        table = dict(zip(header, zip(*rows, strict=True), strict=True))
        assert table["No."] == ("1", "2", "3", "4") and list(table["Plot"]) == plots
        assert [*table["Leg"], home[3]] == [travelled(PROBLEM, leg) for leg in route.legs]
        assert np.array([table["x"], table["y"]], float).T.tolist() == route.xy[1:-1].tolist()
        degrees = PROBLEM.sites.frame.lon_lat(route.xy[1:-1])
        assert pytest.approx(degrees, abs=1e-6) == np.array([table["lon"], table["lat"]], float).T
        for number, plot in enumerate(plots, 1):
            x, y = spot(page, plot)
            box = page.locator(".chosen .numbers text", has_text=str(number)).bounding_box()
            assert abs(box["x"] - x) < 15 and abs(box["y"] - y) < 25
        expect(page.locator(".chosen [data-site]")).to_have_count(4)


def test_the_wheel_scrolls_the_page_until_the_map_is_clicked(opened):
    with opened("whole", DESK) as page:
        page.mouse.move(*spot(page, "p52"))
        expect(page.locator("#tip")).to_contain_text("Visit on 2027-03-24 (stop")
        start = page.evaluate("scrollY")
        page.mouse.wheel(0, 60)
        page.wait_for_function(f"scrollY == {start + 60}")
        assert zoom(page) == 1
        page.mouse.click(*(before := spot(page, "p52")))
        page.mouse.wheel(0, -300)
        page.wait_for_function("document.querySelector('.window').scrollLeft > 0")
        assert zoom(page) == pytest.approx(2, abs=0.01)
        assert spot(page, "p52") == pytest.approx(before, abs=3)
        page.mouse.down()
        page.mouse.move(before[0] + 80, before[1], steps=4)
        page.mouse.up()
        assert spot(page, "p52") == pytest.approx((before[0] + 80, before[1]), abs=4)


def test_the_legend_hides_a_class(opened):
    with opened("whole", DESK) as page:
        page.locator("[data-hides='1']").click()
        expect(page.locator("#all [data-site]:visible")).to_have_count(3)


@pytest.mark.parametrize("name", ["whole", "twelve"])
def test_on_a_phone_all_fits_and_a_swipe_scrolls_the_page(opened, name):
    with opened(name, PHONE) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for part in page.locator("#all .window, #all .legend li, img").all():
            box = part.bounding_box()
            assert box["x"] >= 0 and box["x"] + box["width"] <= 390
        # Text of 8 points stays 8 pixels high.
        assert page.evaluate("[...document.images].every(it => it.width / it.naturalWidth > 0.75)")
        (view := page.locator("#all .window")).scroll_into_view_if_needed()
        box, start = view.bounding_box(), page.evaluate("scrollY")
        touch = page.context.new_cdp_session(page)
        for kind, rise in ("touchStart", 0), ("touchMove", 40), ("touchMove", 120):
            point = {"x": box["x"] + 50, "y": box["y"] + box["height"] - 20 - rise}
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        page.wait_for_function(f"scrollY > {start + 50}")


def test_a_tap_lists_every_site_under_the_finger(opened):
    with opened("twelve", PHONE) as page:
        page.touchscreen.tap(*spot(page, "S288"))
        tip = page.locator("#tip")
        expect(tip.locator("p").first).to_contain_text("Plot S288: T12 a long name for class 12")
        expect(tip).to_be_in_viewport(ratio=1)
        expect(tip).to_contain_text("Plot S287")
        page.get_by_label("Zoom in").tap()
        expect(tip).to_be_hidden()
        assert zoom(page) == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_map_with_its_legend_and_each_day_print_on_one_sheet(opened, paper):
    with opened("twelve", DESK) as page:
        page.select_option("#day", index=1)
        assert sheets(page, paper) == 1
        page.select_option("#day", index=0)
        page.add_style_tag(content="body > :not(#overview, .symbols) { display: none !important }")
        assert sheets(page, paper) == 1
    with opened("whole", DESK) as page:
        with_days = sheets(page, paper)
        page.add_style_tag(content=".day { display: none !important }")
        assert with_days == sheets(page, paper) + 3
