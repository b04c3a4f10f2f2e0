"""Training the classifier on a table of results, or on values in the design's order."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from designopt.assess.classifier import Classifier, fitted_scale, train_rule
from designopt.files.designs import design_table, read_design
from designopt.files.gis.imagery import feature_bands, values_at
from designopt.files.gis.points import read_rows
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.mapping.joining import ExpectedVisits, Joined, join
from designopt.files.mapping.results import SITE
from designopt.files.mapping.values import bare_rows, by_site, is_bare
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.coordinates import X, Y
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table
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
    if not is_bare(values):
        joined = join_results(problem, design, values, existing, label=label, image=image)
        for note in joined.notes:
            log.warning(note)
        return train_joined(problem, joined, unbiased)
    design = problem.snap(design if isinstance(design, Design) else read_design(problem, design))
    old = problem.snapped_existing
    if np.size(existing) or problem.existing_values is None:
        earlier = bare_rows(problem, existing, "existing", len(old))
    else:
        earlier = fitted_scale(np.array(problem.existing_values), problem.features, problem.log)
    rows = np.vstack([earlier, bare_rows(problem, values, "values", len(design))])
    both = Design(
        np.r_[old.sample, design.sample], np.r_[old.xy, design.xy], np.r_[old.time, design.time]
    )
    made = np.flatnonzero(~np.isnan(rows).any(axis=1))
    return train_rule(problem, both.take(made), rows[made], unbiased=unbiased)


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
        listed = read_table(design, "sample", X, Y, label="the design")
        ids = listed.text("site").tolist() if listed.find("site") else None
        design = read_design(problem, design)
    plan = ExpectedVisits(problem, design, ids)
    if is_raster(results):
        image, results = results, pd.DataFrame({"site": [visit.site for visit in plan.new]})
    elif not isinstance(results, str | Path):
        results = by_site(problem, design, results)
    table = read_rows(results, "the results", SITE, *(() if image else problem.features))
    check_limit(len(table), MAX_OBSERVATIONS, f"rows in {table.label}", "average the replicates")
    if image:
        return _join_image(plan, table, image, label)
    return join(plan, table, _raw_existing(problem, existing), label)


def _raw_existing(problem: Problem, existing: ArrayLike) -> Floats | None:
    if not np.size(existing):
        return None if problem.existing_values is None else np.array(problem.existing_values, float)
    raw = bare_rows(problem, existing, "existing", len(problem.existing)).copy()
    logged = [problem.features.index(name) for name in problem.log]
    raw[:, logged] = np.exp(raw[:, logged])
    return raw


def _join_image(plan: ExpectedVisits, table: Table, image: str | Path, label: str | None) -> Joined:
    """The table says which sites count. All values, the existing ones too, are the image's."""
    problem = plan.problem
    require(
        problem.features and len(problem.times) == 1,
        f"values can come from {image} only for a problem that names its features and has one time",
    )
    require(len(table), f"{table.label} has no rows")
    visits = plan.visits_in(table, label)
    with open_raster(image) as raster:
        xy = np.array([visit.place for visit in visits + plan.old])
        bands = feature_bands(raster, problem.features, len(problem.features))
        values = values_at(raster, bands, xy, problem.sites.frame.crs)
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
    table["class"] = np.array(problem.distinct_names, object)[observed.sample]
    table["status"] = [visit.status for visit in joined.visits]
    return table.assign(**dict(zip(joined.features, joined.values.T, strict=True)))
