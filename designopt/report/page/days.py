"""What the crew needs: each site's details, and each day's stops in order."""

from typing import NamedTuple

import numpy as np

from designopt.assess.fieldwork.routes import Route
from designopt.files.exports.layers import Row, rows
from designopt.files.exports.sheets import FieldSheets
from designopt.model.problem import Problem
from designopt.report.page.drawing import Drawing, Place
from designopt.report.text import counted, sample_label, shortened, travelled, when
from designopt.report.words import Passage

_TIP_LENGTH = 160  # of a site's list of visits


class Site(NamedTuple):
    sample: int
    place: Place
    cells: list[str]  # its ID, class and coordinates
    tip: str


class Day(NamedTuple):
    title: str
    about: str
    stops: list[int]  # of the sites
    samples: list[int]  # those that it serves
    listing: Passage


def sites(sheets: FieldSheets, drawing: Drawing) -> list[Site]:
    problem, found = sheets.problem, []
    places = drawing.places(sheets.sites[["x", "y"]].to_numpy())
    for row, place in zip(rows(sheets.sites), places, strict=True):
        sample, coordinates = problem.keys.index(row["sample"]), _coordinates(problem, row)
        name, label = shortened(row["site"], 60), sample_label(problem, sample, 40)
        tip = [f"Plot {name}: {label}", ", ".join(map(" ".join, coordinates.items()))]
        if not sheets.timeless:
            tip.append(f"Visit {when(problem, shortened(row['times'], _TIP_LENGTH))}")
        found.append(Site(sample, place, [name, label, *coordinates.values()], "\n".join(tip)))
    return found


def _coordinates(problem: Problem, row: Row) -> dict[str, str]:
    """To about a decimetre. Where x and y are degrees, those of WGS 84 stand for them."""
    frame = problem.sites.frame
    if frame.crs is None:
        return {axis: f"{row[axis]:.8g}" for axis in "xy"}
    projected = {axis: f"{row[axis]:.1f}".removesuffix(".0") for axis in "xy"}
    degrees = {axis: f"{row[axis]:.6f}" for axis in ("lon", "lat")}
    return degrees if frame.geographic else projected | degrees


def days(sheets: FieldSheets, described: list[Site]) -> list[Day]:
    """Each time in use. With no route to follow, the stops go from the top of the map down."""
    problem, design = sheets.problem, sheets.evaluation.design
    routes = {route.time: route for route in sheets.evaluation.routes}
    turn = design.order if routes and design.order is not None else -design.xy[:, 1]
    order = np.lexsort([design.xy[:, 0], turn, design.time])
    times, starts = np.unique(design.time[order], return_index=True)
    header = ["No.", "Plot", "Class", *_coordinates(problem, rows(sheets.sites[:1])[0])]
    places = sheets.sites[["x", "y"]].to_numpy().tolist()
    found = []
    visits = zip(times, problem.times.labels(times), np.split(order, starts[1:]), strict=True)
    for number, (time, label, own) in enumerate(visits, 1):
        stops = list(dict.fromkeys(sheets.site_of_row[own].tolist()))
        table = [header, *([str(at), *described[site].cells] for at, site in enumerate(stops, 1))]
        about = f"{counted(len(stops), 'stop')}, numbered from the top of the map."
        if route := routes.get(time):
            table = _with_legs(problem, table, route, [places[site] for site in stops])
            way = travelled(problem, route.length)
            about = f"{counted(len(stops), 'stop')}, {way} from the depot and back."
        title = f"Day {number}: {label}" if problem.times.kind == "date" else f"Time {label}"
        title = "The list of sites" if sheets.timeless else title
        samples = np.unique(design.sample[own]).tolist()
        found.append(Day(title, about, stops, samples, Passage(table=table, sides="><<")))
    return found


def _with_legs(
    problem: Problem, table: list[list[str]], route: Route, places: list[list[float]]
) -> list[list[str]]:
    """The way to each stop from the one before, and a last row for the way back."""
    legs = [travelled(problem, leg) for leg in route.legs]
    arrivals = dict(zip(map(tuple, route.xy[1:-1].tolist()), legs, strict=False))
    column = ["Leg", *(arrivals.get(tuple(place), "no way") for place in places), legs[-1]]
    home = ["", "depot", *[""] * (len(table[0]) - 2)]
    return [[*row[:3], leg, *row[3:]] for row, leg in zip([*table, home], column, strict=True)]
