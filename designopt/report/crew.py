"""A design as exports hold it, in the words that a crew reads on a GPS unit."""

from collections.abc import Iterator

from designopt.assess.evaluation import Evaluation
from designopt.assess.figures import ERRORS, PRECISIONS
from designopt.files.exports.layers import Layers, Row, Tour, Waypoint, rows
from designopt.files.exports.sheets import FieldSheets
from designopt.report.text import travelled, when


def crew_layers(sheets: FieldSheets) -> Layers:
    problem = sheets.problem
    tours = [
        Tour(row["time"], _about_route(sheets, row), stops, route.line)
        for row, stops, route in zip(
            rows(sheets.routes), sheets.tours, sheets.evaluation.routes, strict=True
        )
    ]
    return Layers(
        problem.sites.frame,
        {name: getattr(sheets, name) for name in ("observations", "sites", "reserves")},
        sheets.observations_with_reserves,
        _waypoints(sheets),
        tours,
        sheets.routes,
        _summary(sheets.evaluation),
        dated=problem.times.kind != "number",
    )


def _waypoints(sheets: FieldSheets) -> Iterator[Waypoint]:
    """One for each site, as a GPS unit wants it, and one for each reserve."""
    for site in rows(sheets.sites):
        visits = "" if sheets.timeless else f" Visit {when(sheets.problem, site['times'])}."
        yield _waypoint(sheets, site["site"], site, visits)
    for reserve in rows(sheets.reserves):
        rank, replaces = reserve["rank"], reserve["replaces"]
        role = f" Reserve {rank} for {replaces}, {reserve['distance']:,.0f} m from it."
        yield _waypoint(sheets, f"{replaces} R{rank}", reserve, role)._replace(reserve=True)


def _waypoint(sheets: FieldSheets, name: str, row: Row, more: str) -> Waypoint:
    key = row["sample"]
    expected = f"class {key}" if row["name"] == key else f"{row['name']} ({key})"
    details = "; ".join(f"{own}: {row[own]}" for own in sheets.own if row.get(own, "") != "")
    about = f"Plot {row['site']}: expect {expected}.{more}"
    return Waypoint(name, about, row, sheets.problem.keys.index(key), details=details)


def _about_route(sheets: FieldSheets, route: Row) -> str:
    way = travelled(sheets.problem, route["length"])
    return f"{way} from the depot and back: {route['sites']}"


def _summary(evaluation: Evaluation) -> Iterator[tuple[str, str | float]]:
    problem = evaluation.problem
    yield "purpose", evaluation.purpose
    yield "expected_accuracy", 1 - evaluation.expected_error
    for name in *ERRORS, *PRECISIONS, "expected_error_kind", "cost":
        yield name, getattr(evaluation, name)
    yield from zip((f"ess_{key}" for key in problem.keys), evaluation.ess, strict=True)
    yield from (("broken rule", rule) for rule in evaluation.broken)
    yield from (("note", note) for note in problem.notes)
    yield "assumptions", evaluation.assumptions
