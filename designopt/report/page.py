"""The report: one HTML file that needs no network."""

import base64
import io
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from bokeh.embed import components
from bokeh.resources import Resources
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from designopt import __version__
from designopt.assess.evaluation import ASSUMPTIONS, Evaluation, evaluate
from designopt.assess.floor.spending import aeer_floor
from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import check_target, whole_file
from designopt.model.correlation import Factor
from designopt.model.design import SAMPLES, Design
from designopt.model.errors import require
from designopt.model.problem import Problem
from designopt.model.sample import COUNTS
from designopt.report.interactive import interactive_map
from designopt.report.maps import draw_schedule
from designopt.report.style import COLOURS
from designopt.report.text import amount, chance, counted, per_hundred, sample_label, travelled
from designopt.report.visits import timetable
from designopt.report.words import MISLEADING

_LISTED = 60  # sites named in a row of the schedule


def write_report(
    problem: Problem,
    design: Design,
    path: str | Path,
    *,
    searches: bool = True,
    result: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    overwrite: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Evaluation:
    """Write a design's report, and return its figures.

    `searches=False` leaves out the comparison and the frontier, whose searches take `time_limit`,
    `seed` and `jobs`. `result` is a search's `as_dict()`; its seed is given if it is this design's.
    """
    path = Path(path)
    require(path.suffix.lower() in (".html", ".htm"), f"{path} must end in .html")
    check_target(path, overwrite)
    evaluation = evaluate(problem, design)
    sheets = FieldSheets(evaluation, reserves=0)
    script, plot = components(interactive_map(sheets))
    content = {
        "it": evaluation,
        "problem": problem,
        "samples": [sample_label(problem, index) for index in range(len(SAMPLES))],
        "colours": COLOURS,
        "floor": aeer_floor(problem, evaluation.design),
        "bokeh": Resources("inline", components=["bokeh", "bokeh-widgets"]).render_js(),
        "script": script,
        "plot": plot,
        "schedule": _schedule(sheets),
        "schedule_picture": _schedule_picture(evaluation),
        "parameters": _parameters(problem),
        "rules": _rules(problem),
        "origin": result if result and _describes(result, evaluation) else None,
        "sections": [],
        "seed": seed,
        "version": __version__,
    }
    if searches:
        options = {"time_limit": time_limit, "seed": seed, "jobs": jobs, "progress": progress}
        content["sections"] = _searched(evaluation, options)
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    environment.filters |= {each.__name__: each for each in (amount, chance, counted, per_hundred)}
    environment.globals |= {"inf": math.inf, "assumptions": ASSUMPTIONS, "misleading": MISLEADING}
    with whole_file(path) as draft:
        draft.write_text(environment.get_template("page.html").render(content), encoding="utf-8")
    return evaluation


def _describes(result: Mapping[str, Any], evaluation: Evaluation) -> bool:
    aeer = result.get("aeer")
    return (
        "seed" in result
        and result.get("n") == list(evaluation.n)
        and isinstance(aeer, float)
        and math.isclose(aeer, evaluation.aeer, rel_tol=1e-9)
    )


def _searched(evaluation: Evaluation, options: dict[str, Any]) -> list[dict[str, Any]]:
    from designopt.comparison.budgets import frontier
    from designopt.comparison.comparing import compare
    from designopt.report.charts import chart
    from designopt.report.findings import comparison_findings, frontier_findings

    comparison = compare(evaluation.problem, {"this design": evaluation.design}, **options)
    sections = [("Comparison", comparison_findings(comparison), _picture(chart(comparison)))]
    if evaluation.cost:  # where nothing has a price, no budget matters
        curve = frontier(evaluation.problem, **options)
        sections.append(("Budget frontier", frontier_findings(curve), _picture(chart(curve))))
    return [dict(zip(("title", "findings", "picture"), each, strict=True)) for each in sections]


def _picture(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="svg")
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()


def _schedule_picture(evaluation: Evaluation) -> str | None:
    if len(evaluation.problem.times) == 1:
        return None
    figure = Figure(figsize=(9, 2), layout="constrained")
    draw_schedule(figure.subplots(), evaluation)
    return _picture(figure)


def _schedule(sheets: FieldSheets) -> list[list[str]]:
    problem, design = sheets.problem, sheets.evaluation.design
    times, counts, _ = timetable(problem, design)
    lengths = {tour.time: tour.length for tour in sheets.evaluation.routes}
    order = np.lexsort([design.sample if design.order is None else design.order, design.time])
    ids = np.split(sheets.observations["site"].to_numpy()[order], np.cumsum(counts.sum(0))[:-1])
    header = ["Time" if problem.times.kind == "number" else "Date", *SAMPLES]
    rows = [header + (["Route", "Sites in visiting order"] if lengths else ["Sites"])]
    for at, label in enumerate(problem.times.labels(times)):
        row = [label, *(f"{count:,}" for count in counts[:, at])]
        if lengths:
            row.append(travelled(problem, lengths[times[at]]))
        more = f" and {len(ids[at]) - _LISTED:,} more" if len(ids[at]) > _LISTED else ""
        rows.append([*row, ", ".join(ids[at][:_LISTED]) + more])
    return [row[1:] for row in rows] if sheets.timeless else rows


def _parameters(problem: Problem) -> list[list[str]]:
    space = " m" if problem.sites.frame.crs else ""
    time = "" if problem.times.kind == "number" else " days"
    rows = [["Scenario", "Sample", "Δ", "Prior", "Space", "Time", "Nugget", "Site effect"]]
    for number, case in enumerate(problem.weighted_scenarios, start=1):
        for key, prior, model in zip(
            SAMPLES, (case.prior, 1 - case.prior), case.correlations, strict=True
        ):
            rows.append(
                [
                    case.name or f"scenario {number}",
                    key,
                    f"{case.delta:.4g}",
                    f"{prior:.4g}",
                    _factor(model.space, space),
                    _factor(model.time, time) if model.time else "",
                    f"{model.nugget:.3g}",
                    f"{model.site_effect:.3g}",
                ]
            )
    columns = list(zip(*rows, strict=True))[0 if problem.scenarios else 1 :]
    return [list(row) for row in zip(*(each for each in columns if any(each[1:])), strict=True)]


def _factor(factor: Factor, unit: str) -> str:
    words = f"{factor.model}, range {amount(factor.range)}{unit}"
    words += f", smoothness {factor.smoothness:.3g}" if factor.model == "matern" else ""
    words += f", nugget {factor.nugget:.3g}" if factor.nugget else ""
    if factor.ratio < 1:
        words += f", ratio {factor.ratio:.3g} at {factor.angle:.3g}°"
    return words


def _rules(problem: Problem) -> list[str]:
    rules = [f"layout = {problem.layout}"]
    for key in "criterion", "min_distance", "max_per_occasion":
        if value := getattr(problem, key):
            rules.append(f"{key} = {value}".removesuffix(".0"))
    for key, sample, by_site in zip(SAMPLES, problem.samples, problem.site_rules, strict=True):
        rules += [f"{key}.{name} = {n}" for name in COUNTS if (n := getattr(sample, name))]
        if sample.required:
            rules.append(f"{key} has {counted(len(sample.required), 'required site')}")
        rules += [*by_site, *sample.time_rules]
    return list(dict.fromkeys(rules))
