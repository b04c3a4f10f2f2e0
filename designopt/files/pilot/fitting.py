"""Fit a pilot survey, or an old class map with its imagery."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from designopt.files.gis.rasters import is_raster
from designopt.files.pilot.imagery import survey_of_image
from designopt.files.pilot.keys import problem_keys, site_columns
from designopt.files.pilot.legend import Label, parse_label
from designopt.files.pilot.reading import Columns, read_pilot
from designopt.files.pilot.sites import read_sites
from designopt.files.pilot.survey import Survey, survey_of
from designopt.files.problem.loading import load_problem
from designopt.files.tables.coordinates import X, Y
from designopt.fit.fitting import fit
from designopt.fit.options import Options
from designopt.fit.result import Fit
from designopt.model.design import sample_key
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import crs_text
from designopt.model.problem import Problem


@dataclass(frozen=True, eq=False, kw_only=True)
class PilotFit(Fit):
    """A `Fit`, with the survey that it came from."""

    survey: Survey

    def problem(self, budget: float | None = None) -> Problem:
        """The problem that `write_problem` would write."""
        import pandas as pd

        keys = problem_keys(self, self.survey, budget)
        if "file" not in keys["sites"]:
            keys["sites"]["file"] = pd.DataFrame(site_columns(self.survey))
        return load_problem(keys)

    def as_dict(self) -> dict[str, Any]:
        survey, figures = self.survey, super().as_dict()
        for index, name in enumerate(() if survey.legend.grouped else survey.names):
            figures[sample_key(index)] = {"name": name} | figures[sample_key(index)]
        named = {"classes": list(survey.names), "features": list(survey.features)}
        return named | {"log": survey.log} | figures | {"skipped": survey.skipped}


def fit_pilot(
    source: Any,
    value: str | Sequence[str],
    label: Label,
    *,
    log: bool = False,
    time: str | None = None,
    sites: Any = None,
    stations: Any = None,
    spacing: float | None = None,
    crs: str | int | None = None,
    x: str | None = None,
    y: str | None = None,
    **options: Any,
) -> PilotFit:
    """Fit the classes' means, covariance and correlations to a table or a layer of points.

    `value` names the features' columns. Each value of the column `label` is a class; or else
    "soil=1,2" or {"soil": [1, 2]} picks class 1, and all other rows are class 2. `sites` are the
    candidates, with the same labels. `stations` gives the places and labels of a pilot that has a
    column for each station, or names each row's. Any of the three may be a path or a data frame.

    The `options` are the command's: `classify`, `model`, `shared`, `method`, `anisotropy`, `terms`,
    and `hold`, such as {"nugget": 0.1}.
    """
    asked, (column, groups) = Options(**options), parse_label(label)
    crs = None if crs is None else crs_text(crs)
    source, stations = (Path(own) if isinstance(own, str) else own for own in (source, stations))
    readings = read_pilot(
        source, Columns(_listed(value), column, time, x or X, y or Y), crs, stations
    )
    candidates, sites = None, stations if sites is None else sites
    if sites is not None:
        candidates = read_sites(sites, column, readings.points.crs, spacing, x=x, y=y)
    require(spacing is None or candidates, "--spacing is for the polygons or raster of --sites")
    return _fit(survey_of(readings, groups, log, candidates), asked)


def fit_rasters(
    classes: str | Path,
    features: str | Path,
    value: str | Sequence[str] = (),
    *,
    log: bool = False,
    spacing: float | None = None,
    crs: str | int | None = None,
    **options: Any,
) -> PilotFit:
    """Fit an image's bands, or those in `value`, at the cells of a class map on any other grid.

    The map's cells are the candidates. The `options` are those of `fit_pilot`.
    """
    asked, crs = Options(**options), None if crs is None else crs_text(crs)
    require(
        is_raster(classes) or spacing,
        f"--classes must be a raster, or polygons with --spacing, not {classes}",
    )
    candidates = read_sites(classes, "class", crs, spacing)
    return _fit(survey_of_image(candidates, features, _listed(value), log, crs), asked)


def _listed(value: str | Sequence[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def _fit(survey: Survey, options: Options) -> PilotFit:
    dated = survey.time_kind != "number"
    try:
        found = fit(survey.pilot, options, survey.features, survey.cases(), dated, survey.census)
    except DesignoptError as error:
        raise DesignoptError(f"{survey.source}: {error}") from None
    return PilotFit(**vars(replace(found, notes=survey.notes + found.notes)), survey=survey)
