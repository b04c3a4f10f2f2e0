"""Write a design in the format that a file's suffix names."""

import logging
from pathlib import Path

import pandas as pd

from designopt.assess.evaluation import Evaluation, evaluate
from designopt.files.exports.formats import check_format, write_layers
from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import check_target
from designopt.model.design import Design
from designopt.model.problem import Problem
from designopt.report.crew import crew_layers
from designopt.report.style import PICTURES


def export(
    problem: Problem,
    design: Design,
    path: str | Path,
    *,
    reserves: int = 3,
    reserve_distance: float = 0.0,
    overwrite: bool = False,
) -> Evaluation:
    """Write a design as CSV, xlsx, GeoJSON, GeoPackage, KML or GPX, or its map as PNG, SVG or PDF.

    Each site gets `reserves` ranked stand-ins, at least `reserve_distance` from it. Returns the
    design's figures, whose `broken` lists any rules that it breaks.
    """
    path = Path(path)
    check_format(path, problem.sites.frame, PICTURES)
    check_target(path, overwrite)
    evaluation = evaluate(problem, design)
    if path.suffix.lower() in PICTURES:
        from designopt.report.maps import save_map

        save_map(evaluation, path)
    else:
        sheets = FieldSheets(evaluation, reserves, reserve_distance)
        write_layers(crew_layers(sheets), path)
        if reserves and (bare := len(sheets.sites) - sheets.reserves.index.nunique()):
            logging.getLogger("designopt").warning(
                f"No reserve for {bare:,} of the {len(sheets.sites):,} sites: they are required, "
                "or the rules, the budget or the reserve distance leave none."
            )
    return evaluation


def reserve_sites(
    problem: Problem, design: Design, count: int = 3, distance: float = 0.0
) -> pd.DataFrame:
    """Each site's `count` best stand-ins, at least `distance` from it, and their cost in AEER."""
    return FieldSheets(evaluate(problem, design), count, distance).reserves.reset_index(drop=True)
