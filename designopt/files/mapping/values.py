"""The forms in which Python hands over training values: by position, or by site."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from designopt.assess.classifier import as_numbers
from designopt.files.designs import design_table
from designopt.files.mapping.results import SITE
from designopt.files.tables.cells import cell_key
from designopt.files.tables.table import find_column
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem


def is_bare(values: Any) -> bool:
    """Whether only their order says where values belong. An index that counts rows adds nothing."""
    if isinstance(values, pd.Series):
        return values.index.name is None and values.index.equals(pd.RangeIndex(len(values)))
    return not isinstance(values, str | Path | pd.DataFrame | Mapping)


def bare_rows(problem: Problem, values: Any, name: str, count: int) -> Floats:
    require(is_bare(values), f"{name} is read by position; give it as an array, in the rows' order")
    rows, width = as_numbers(values, name), problem.stated.classes.feature_count
    require(
        rows.shape == (count, width) or (rows.shape == (count,) and (width == 1 or not count)),
        f"{name} needs {count} {'values' if width == 1 else f'rows of {width}'}, one for each row",
    )
    require(not np.isinf(rows).any(), f"{name} must be finite; use NaN for a missing one")
    return rows.reshape(count, width)


def by_site(problem: Problem, design: Design, results: Any) -> pd.DataFrame:
    """With the sites, and any times, moved from the index into columns."""
    if isinstance(results, Mapping):
        by_column = find_column([str(key) for key in results], SITE)
        results = pd.DataFrame(results) if by_column else pd.Series(results)
    require(
        isinstance(results, pd.Series | pd.DataFrame),
        "the results must be a table with a column 'site': a path or a data frame",
    )
    if isinstance(results, pd.Series):
        named = problem.features[:1] if len(problem.features) == 1 else ()
        results = results.to_frame(*named or ["value" if results.name is None else results.name])
    index = results.index
    if find_column([str(name) for name in results.columns], SITE):
        return results.reset_index(drop=not any(index.names) or index.name in results.columns)
    if index.nlevels == 1 and index.dtype.kind in "iu" and not find_column([str(index.name)], SITE):
        planned = set(map(cell_key, design_table(problem, design)["site"]))
        require(
            not isinstance(index, pd.RangeIndex) and planned.issuperset(index),
            "the results have no column 'site', and their index may be row numbers; add the "
            "column, or name the index with rename_axis('site'). For values in the design's order "
            "and on the fitted scale, pass to_numpy()",
        )
    if not find_column([str(name) for name in index.names], SITE):
        results = results.rename_axis(["site", "time", *index.names[2:]][: index.nlevels])
    return results.reset_index()
