"""The files that a comparison and a frontier leave in their folder."""

import json
import re
from pathlib import Path
from typing import Any

from designopt.assess.evaluation import Evaluation
from designopt.comparison.budgets import Frontier
from designopt.comparison.conventional.kinds import HYPERCUBE, KINDS
from designopt.comparison.entries import Comparison
from designopt.files.designs import write_csv, write_design
from designopt.files.writing import whole_file
from designopt.report.charts import save_chart, save_comparison_maps
from designopt.search.solve import METHODS

_MADE = [*(f"optimised ({method})" for method in METHODS), *KINDS, HYPERCUBE]


def _design_file(name: object) -> str:
    return f"design-{'-'.join(re.findall(r'[a-z0-9]+', str(name).lower()))}.csv"


def comparison_files() -> list[str]:
    """Every name that `write_comparison` may write."""
    summaries = ["comparison.csv", "comparison.json", "comparison.png", "maps.png"]
    return [*summaries, *map(_design_file, _MADE)]


def write_comparison(comparison: Comparison, folder: Path) -> None:
    write_csv(comparison.table(), folder / "comparison.csv")
    _write_json(comparison.as_dict(), folder / "comparison.json")
    made = {entry.name: entry.evaluation for entry in comparison.entries if entry.kind != "yours"}
    for name in _MADE:
        _write_design(made.get(name), folder / _design_file(name))
    save_chart(comparison, folder / "comparison.png")
    save_comparison_maps(comparison, folder / "maps.png")


def frontier_files(points: int) -> list[str]:
    """Every name that `write_frontier` may write."""
    designs = [*range(1, points + 1), "less", "enough", "target"]
    return ["frontier.csv", "frontier.json", "frontier.png", *map(_design_file, designs)]


def write_frontier(frontier: Frontier, folder: Path) -> None:
    designs = {_design_file(at): point.evaluation for at, point in enumerate(frontier.points, 1)}
    write_csv(frontier.table().assign(design=list(designs)), folder / "frontier.csv")
    _write_json(frontier.as_dict(), folder / "frontier.json")
    for name, evaluation in designs.items():
        _write_design(evaluation, folder / name)
    met = frontier.target.evaluation if frontier.target else None
    _write_design(frontier.less, folder / _design_file("less"))
    _write_design(frontier.enough, folder / _design_file("enough"))
    _write_design(met, folder / _design_file("target"))
    save_chart(frontier, folder / "frontier.png")


def _write_design(evaluation: Evaluation | None, path: Path) -> None:
    if evaluation is None:  # an overwritten run's design would pass for this one's
        path.unlink(missing_ok=True)
    else:
        write_design(evaluation.problem, evaluation.design, path, evaluation.weights)


def _write_json(figures: dict[str, Any], path: Path) -> None:
    with whole_file(path) as draft:
        draft.write_text(json.dumps(figures, indent=2, allow_nan=False) + "\n", encoding="utf-8")
