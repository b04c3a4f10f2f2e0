"""Holdouts as tables: the one that goes to the field, and the one that comes back."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from designopt.files.designs import read_design
from designopt.files.exports.formats import check_format, write_points
from designopt.files.writing import check_target
from designopt.mapping.holdout import can_visit, cell_areas, draw_holdout
from designopt.model.design import Design
from designopt.model.problem import Problem


def holdout(
    problem: Problem,
    size: int,
    to: str | Path | None = None,
    *,
    avoid: Any = None,
    seed: int = 0,
    accessible: bool = False,
    overwrite: bool = False,
) -> pd.DataFrame:
    """Draw a probability sample for measuring a map's accuracy, and write it `to` a file if asked.

    It is stratified by class and spatially balanced. It leaves out the sites of `avoid`, a design
    or its table, and with `accessible` the ground that the rules on access bar.
    """
    frame = problem.sites.frame
    if to is not None:
        check_format(Path(to), frame)
        check_target(to, overwrite)
    if not isinstance(avoid, Design | None):
        avoid = read_design(problem, avoid)
    drawn, names = draw_holdout(problem, size, avoid, seed, accessible), problem.distinct_names
    strata = np.array([" + ".join(names[k] for k in own) for own in drawn.strata], object)
    dated = problem.times.kind != "number"
    times = problem.times.labels(drawn.time) if dated else drawn.time
    columns = {
        "site": problem.sites.names(drawn.site),
        "x": problem.sites.xy[drawn.site, 0],
        "y": problem.sites.xy[drawn.site, 1],
        "time": times if dated or len(problem.times) > 1 else None,
        "stratum": strata[drawn.stratum],
        "inclusion_probability": drawn.inclusion_probability,
        "stratum_size": drawn.sizes[drawn.stratum],
        "cell_area": cell_areas(problem.sites, drawn.site),
    }
    table = pd.DataFrame({name: own for name, own in columns.items() if own is not None})
    if barred := np.count_nonzero(~can_visit(problem)[drawn.site]):
        logging.getLogger("designopt").warning(
            f"{barred:,} of the sites lie where the problem allows no visit. If they cannot be "
            "checked from imagery, pass --accessible: the figures then describe open ground alone."
        )
    if to is not None:
        # The crew is not told the stratum, which would lean on what it finds.
        when = [
            f" at {time}" if "time" in table else "" for time in problem.times.labels(drawn.time)
        ]
        about = [f"Holdout site: record the class found{at}." for at in when]
        write_points(table, frame, Path(to), "holdout", about, dated)
    return table
