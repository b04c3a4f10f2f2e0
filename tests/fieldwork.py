"""A small campaign with most of what real ones have, for the tests of exports and comparisons."""

from dataclasses import replace

import numpy as np
import shapely

from designopt import Correlation, Design, Factor, Prices, Problem, Sample, Scenario, Sites, Times
from designopt.model.geo.frame import Frame
from designopt.model.geo.travel import Travel
from designopt.model.problem import Outline

CRS = "EPSG:32631"
ORIGIN = np.array([500_000.0, 5_700_000.0])
NAMES = ('=1+1 <b>wet</b> & "low"', r"$\nope{$ </script><img src=x onerror=alert(1)>")
IDS = {0: "007", 2: "=cmd|x", 30: "{=1}", 70: "[1]", 75: "<i>é</i>"}
FIRST_DAY = 20_880  # 2027-03-03


def campaign(**changes):
    """Ten by eight sites 100 m apart, on four dates. T1 has the west and T2 the east."""
    xy = Sites.lattice(10, 8, 100).xy + ORIGIN
    ids = np.array([IDS.get(at, f"p{at}") for at in range(len(xy))], object)
    east = xy[:, 0] - ORIGIN[0]
    time = Factor("exponential", 10)
    first = Correlation(Factor("exponential", 300), time, nugget=0.05, site_effect=0.1)
    second = Correlation(Factor("spherical", 500), time)
    problem = Problem(
        Sites(xy, Frame.around(CRS, xy), ids),
        (
            Sample(first, NAMES[0], {"T1.box": east <= 500}),
            Sample(second, NAMES[1], {"T2.box": east >= 400}),
        ),
        delta=2.0,
        prior=0.6,
        budget=120,
        times=Times(FIRST_DAY + 7 * np.arange(4), "date"),
        prices=Prices(observation=2, site=3, occasion=5),
    )
    return replace(problem, **changes)


def crew_design(problem):
    sample = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
    site = [0, 0, 2, 30, 30, 70, 75, 75, 75, 52]
    time = [0, 3, 0, 1, 3, 0, 0, 1, 3, 3]
    return Design(sample, problem.sites.xy[site], problem.times.values[time])


def with_counts(problem, first, second):
    samples = replace(problem.samples[0], **first), replace(problem.samples[1], **second)
    return replace(problem, samples=samples)


def variants():
    """The campaign under each kind of rule. `crew_design` keeps them all."""
    plain = campaign()
    rng = np.random.default_rng(0)
    models = tuple(sample.correlation for sample in plain.samples)
    longer = tuple(replace(each, space=Factor("matern", 200, smoothness=1.5)) for each in models)
    old = Design(
        [0, 1, 1],
        [plain.sites.xy[30], ORIGIN + np.array([933, 720]), plain.sites.xy[64]],
        [FIRST_DAY - 5, FIRST_DAY, FIRST_DAY - 5],
    )
    pond = shapely.Point(ORIGIN + np.array([250, 150])).buffer(40)
    return {
        "plain": plain,
        "spacing": campaign(min_distance=150),
        "existing": campaign(existing=old),
        "prices": campaign(budget=85, prices=Prices(rng.uniform(1, 4, (2, 80)), 3.0, 5.0)),
        "travel": campaign(
            travel=Travel(ORIGIN - 50, 0.005), budget=90, outlines=(Outline("exclusion", pond),)
        ),
        "scenarios": campaign(scenarios=(Scenario(2, 0.6, models), Scenario(1, 0.5, longer, 3))),
        "caps": with_counts(
            campaign(max_per_occasion=5), {"required": (2,), "max_visits": 2}, {"max_sites": 3}
        ),
    }
