"""The `[travel]` keys."""

import logging
import math

import numpy as np

from designopt.files.gis.nearness import check_near
from designopt.files.keys.schema import TravelKeys
from designopt.files.problem.masks import Masks
from designopt.model.errors import require
from designopt.model.geo.travel import Travel
from designopt.model.problem import Outline, Problem
from designopt.model.sample import all_of

log = logging.getLogger("designopt")


def read_travel(keys: TravelKeys | None, masks: Masks) -> Travel | None:
    if keys is None:
        return None
    frame, depot = masks.sites.frame, np.array(keys.depot)
    if frame.crs is None:
        require(
            keys.price_per_km is None,
            "travel.price_per_km needs sites.crs; for plain x and y, use travel.price_per_unit",
        )
    else:
        require(keys.price_per_unit is None, "with sites.crs, use travel.price_per_km")
        check_near(depot[None], frame.crs, masks.sites, lambda _: "travel.depot")
    price = keys.price_per_unit or (keys.price_per_km or 0) / 1000
    if keys.roads is None:
        return Travel(depot, price)
    from designopt.files.gis.network import road_lines
    from designopt.files.problem.overlays import read_shapes
    from designopt.model.geo.roads import Roads, RoadTravel

    lines = read_shapes("travel.roads", keys.roads, frame)
    masks.outlines.append(Outline("roads", lines.for_maps()))
    roads = Roads(road_lines(lines), frame, depot)
    return RoadTravel(
        depot, price, roads, math.inf if keys.max_off_road is None else keys.max_off_road
    )


def warn_of_unreachable(problem: Problem) -> None:
    """Name the sites that only the roads rule out."""
    cut_off = np.zeros(len(problem.sites), bool)
    for rules in problem.site_rules:
        others = {name: mask for name, mask in rules.items() if not name.startswith("travel.roads")}
        cut_off |= all_of(others, len(cut_off))
    cut_off &= ~problem.open_sites.any(axis=0)
    if len(sites := np.flatnonzero(cut_off)):
        named = zip(problem.sites.names(sites[:20]), problem.sites.xy[sites[:20]], strict=True)
        shown = ", ".join(f"{name} ({x:.8g}, {y:.8g})" for name, (x, y) in named)
        log.warning(
            f"{len(sites):,} of the sites cannot be reached from the depot and will not be used, "
            "as their nearest road is cut off from it or lies past travel.max_off_road: "
            + shown
            + ", ..." * (len(sites) > 20)
        )
