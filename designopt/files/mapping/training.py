"""Training the classifier on a table of results, or on values in the design's order."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from designopt.assess.classifier import (
    Classifier,
    as_numbers,
    class_names,
    fitted_scale,
    train_rule,
)
from designopt.files.designs import design_table, read_design
from designopt.files.gis.imagery import feature_bands, values_at
from designopt.files.gis.points import read_rows
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.mapping.joining import Joined, Plan, join
from designopt.files.mapping.results import SITE
from designopt.files.tables.cells import cell_key
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.coordinates import X, Y
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import find_column
from designopt.model.arrays import Floats
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.limits import MAX_OBSERVATIONS, check_limit
from designopt.model.problem import Problem

log = logging.getLogger("designopt")


def train(
    problem: Problem,
    design: Any,
    values: Any,
    existing: ArrayLike = (),
    *,
    label: str | None = None,
    image: str | Path | None = None,
    unbiased: bool = False,
) -> Classifier:
    """Estimate the classes' means and their covariance from what a design collected.

    `values` is a table of raw results with a column `site`: a path, a data frame, or a Series or
    dict by site. `label` names its column of the classes found. With `image`, the features come
    from that raster. A raster may also take the table's place, where all went as planned.

    Or `values` is a bare array on the fitted scale, with a row for each of the design's and NaN for
    one that was not made. `existing` is such an array for the existing observations, whose own
    table serves otherwise.

    `unbiased` divides the covariance for cases elsewhere by N - K instead of N.
    """
    if not _is_bare(values):
        joined = join_results(problem, design, values, existing, label=label, image=image)
        for note in joined.notes:
            log.warning(note)
        return train_joined(problem, joined, unbiased)
    design = problem.snap(design if isinstance(design, Design) else read_design(problem, design))
    old = problem.snapped_existing
    if np.size(existing) or problem.existing_values is None:
        earlier = _rows(problem, existing, "existing", len(old))
    else:
        earlier = fitted_scale(np.array(problem.existing_values), problem.features, problem.log)
    rows = np.vstack([earlier, _rows(problem, values, "values", len(design))])
    columns = (
        np.concatenate([getattr(old, n), getattr(design, n)]) for n in ("sample", "xy", "time")
    )
    made = ~np.isnan(rows).any(axis=1)
    return train_rule(
        problem, Design(*(column[made] for column in columns)), rows[made], (), unbiased
    )


def training_table(
    problem: Problem,
    design: Any,
    results: Any,
    *,
    label: str | None = None,
    image: str | Path | None = None,
) -> pd.DataFrame:
    """The results joined to the design, a row for each observation, for any other learner."""
    joined = join_results(problem, design, results, label=label, image=image)
    for note in joined.notes:
        log.warning(note)
    return joined_table(problem, joined)


def join_results(
    problem: Problem,
    design: Any,
    results: Any,
    existing: ArrayLike = (),
    *,
    label: str | None = None,
    image: str | Path | None = None,
) -> Joined:
    """`design` is a `Design`, or its table, whose own site IDs then count."""
    ids = None
    if not isinstance(design, Design):
        listed, design = (
            read_table(design, "sample", X, Y, text=["site"]),
            read_design(problem, design),
        )
        ids = listed.text("site").tolist() if listed.find("site") else None
    if is_raster(results):
        image, results = (
            results,
            pd.DataFrame({"site": ids or design_table(problem, design)["site"]}),
        )
    elif not isinstance(results, str | Path):
        results = _as_frame(problem, design, results)
    table = read_rows(results, "the results", SITE, *(() if image else problem.features))
    check_limit(len(table), MAX_OBSERVATIONS, f"rows in {table.label}", "average the replicates")
    old = None if problem.existing_values is None else np.array(problem.existing_values, float)
    if np.size(existing):
        old = _rows(problem, existing, "existing", len(problem.existing)).copy()
        logged = [problem.features.index(name) for name in problem.log]
        old[:, logged] = np.exp(old[:, logged])
    plan = Plan(problem, design, ids)
    if image is None:
        return join(plan, table, old, label)
    require(
        problem.features and len(problem.times) == 1,
        f"values can come from {image} only for a problem that names its features and has one time",
    )
    visits, crs = plan.visits_in(table, label), problem.sites.frame.crs
    with open_raster(image) as raster:
        xy = np.array([visit.place for visit in visits + plan.old])
        bands = feature_bands(raster, problem.features, len(problem.features))
        values = values_at(raster, bands, xy, crs)
    values[np.column_stack([missing_codes(band) for band in values.T])] = np.nan
    return plan.joined(visits, values[: len(visits)], values[len(visits) :], problem.features)


def train_joined(problem: Problem, joined: Joined, unbiased: bool = False) -> Classifier:
    values = fitted_scale(joined.values, joined.features, problem.log)
    require(
        np.isfinite(values).all(),
        f"all values of {', '.join(problem.log)} must be above 0, as their logarithm was fitted",
    )
    return train_rule(problem, joined.observed, values, joined.features, unbiased)


def joined_table(problem: Problem, joined: Joined) -> pd.DataFrame:
    observed = joined.observed
    table = design_table(problem, observed)[["site", "sample", "x", "y", "time"]]
    table["site"] = [visit.site for visit in joined.visits]
    table["class"] = np.array(class_names(problem), object)[observed.sample]
    table["status"] = [visit.status for visit in joined.visits]
    return table.assign(**dict(zip(joined.features, joined.values.T, strict=True)))


def _is_bare(values: Any) -> bool:
    """Whether only their order says where values belong. An index that counts rows adds nothing."""
    if isinstance(values, pd.Series):
        return values.index.name is None and values.index.equals(pd.RangeIndex(len(values)))
    return not isinstance(values, str | Path | pd.DataFrame | Mapping)


def _rows(problem: Problem, values: Any, name: str, count: int) -> Floats:
    require(
        _is_bare(values), f"{name} is read by position; give it as an array, in the rows' order"
    )
    rows, width = as_numbers(values, name), len(problem.stated.classes.covariance)
    require(
        rows.shape == (count, width) or (rows.shape == (count,) and (width == 1 or not count)),
        f"{name} needs {count} {'values' if width == 1 else f'rows of {width}'}, one for each row",
    )
    require(not np.isinf(rows).any(), f"{name} must be finite; use NaN for a missing one")
    return rows.reshape(count, width)


def _as_frame(problem: Problem, design: Design, results: Any) -> pd.DataFrame:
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
