"""Gathering a report's parts, and filling in its page."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from designopt import __version__
from designopt.assess.evaluation import Evaluation, evaluate
from designopt.assess.floor.spending import aeer_floor
from designopt.comparison.budgets import Frontier, frontier
from designopt.comparison.comparing import compare, usual_design
from designopt.comparison.entries import Comparison, Entry
from designopt.comparison.ladder import at_budget, counts_fix_size
from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import check_target, whole_file
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem
from designopt.report import text, words
from designopt.report.charts import chart
from designopt.report.findings import (
    AEER_IN_WORDS,
    Findings,
    comparison_findings,
    frontier_findings,
)
from designopt.report.maps.schedule import draw_schedule
from designopt.report.maps.visits import timetable
from designopt.report.page import days, settings
from designopt.report.page.drawing import Drawing, embedded
from designopt.report.words import Passage

_CLASS_COLUMNS = 4  # the most classes that the schedule counts apart

_Found = TypeVar("_Found", Comparison, Frontier)


class Picture(NamedTuple):
    wide: str
    narrow: str  # for a phone, on which the wide one's text could not be read


class Section(NamedTuple):
    title: str
    passage: Passage
    picture: Picture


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
    sheets, drawing = FieldSheets(evaluation, reserves=0), Drawing(evaluation)
    sites = days.sites(sheets, drawing)
    options = {"time_limit": time_limit, "seed": seed, "jobs": jobs, "progress": progress}
    if searches:
        sections, entry = _searched(evaluation, options)
        usual, saving = (entry.evaluation, entry.saving) if entry else (None, None)
    else:
        sections, usual, saving = [], usual_design(evaluation, seed), None
    content = {
        "it": evaluation,
        "problem": problem,
        "drawing": drawing,
        "sites": sites,
        "days": days.days(sheets, sites),
        "schedule": None if sheets.timeless else _schedule(evaluation),
        "floor": aeer_floor(problem, evaluation.design),
        "sections": sections,
        "usual": usual,
        "saving": saving,
        "origin": result if result and _describes(result, evaluation) else None,
        "seed": seed,
    }
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"text": text, "words": words, "settings": settings}
    environment.globals |= {"inf": math.inf, "version": __version__}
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


def _searched(
    evaluation: Evaluation, options: dict[str, Any]
) -> tuple[list[Section], Entry | None]:
    """The frontier and the comparison, both through this very design; and the usual design."""
    problem, design, sections = evaluation.problem, evaluation.design, []
    if evaluation.cost:  # where nothing has a price, no budget matters
        curve = frontier(problem, design=design, **options)
        sections.append(_section("Would less do?", curve, frontier_findings, evaluation))
        if not (counts_fix_size(problem) or evaluation.broken):  # it may leave money unspent
            problem = at_budget(problem, evaluation.cost)
    comparison = compare(problem, optimised=design, **options)
    sections.append(_section("Other designs", comparison, comparison_findings, evaluation))
    return sections, comparison.usual


def _section(
    title: str, found: _Found, describe: Callable[[_Found], Findings], evaluation: Evaluation
) -> Section:
    if found.interrupted:
        raise KeyboardInterrupt
    headlines, table, footnotes = describe(found)
    told = evaluation.purpose, evaluation.assumptions, AEER_IN_WORDS
    passage = Passage(headlines, table, [note for note in footnotes if note not in told])
    pictures = (embedded(chart(found, narrow=narrow)) for narrow in (False, True))
    return Section(title, passage, Picture(*pictures))


def _schedule(evaluation: Evaluation) -> Section:
    problem = evaluation.problem
    times, counts, _ = timetable(problem, evaluation.design)
    columns = {"Time" if problem.times.kind == "number" else "Date": problem.times.labels(times)}
    if len(counts) <= _CLASS_COLUMNS:
        for index, own in enumerate(counts):
            columns[text.sample_label(problem, index, 16)] = [f"{count:,}" for count in own]
    columns["Observations"] = [f"{count:,}" for count in counts.sum(axis=0)]
    if routes := evaluation.routes:
        columns["Route"] = [text.travelled(problem, route.length) for route in routes]

    def picture(width: float) -> str:
        figure = Figure(figsize=(width, 2), layout="constrained")
        draw_schedule(figure.subplots(), evaluation, width - 0.6)
        return embedded(figure)

    table = [list(columns), *zip(*columns.values(), strict=True)]
    return Section("Schedule", Passage(table=table), Picture(picture(9), picture(3.8)))
