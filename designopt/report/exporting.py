"""Write a design in the format that a file's suffix names."""

import logging
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from designopt.assess.evaluation import Evaluation, evaluate
from designopt.files.writing import check_target
from designopt.model.design import Design
from designopt.model.errors import require
from designopt.model.problem import Problem
from designopt.report.style import PICTURES

if TYPE_CHECKING:
    import pandas as pd

# A writer's module loads on first use, so that a CSV file does not wait for GDAL.
_WRITERS = {
    ".csv": ("spreadsheets", "write_csv"),
    ".xlsx": ("spreadsheets", "write_xlsx"),
    ".geojson": ("gis", "write_geojson"),
    ".gpkg": ("gis", "write_geopackage"),
    ".kml": ("gps", "write_kml"),
    ".gpx": ("gps", "write_gpx"),
}
_IN_WGS84 = (".geojson", ".kml", ".gpx")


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
    suffix = path.suffix.lower()
    require(
        suffix in _WRITERS or suffix in PICTURES,
        f"{path} names no format; end it with one of {', '.join([*_WRITERS, *PICTURES])}",
    )
    require(
        suffix not in _IN_WGS84 or problem.sites.frame.crs is not None,
        f"{path} holds longitude and latitude, so the sites need a CRS; set sites.crs, such as "
        'crs = "EPSG:28992", or export to .csv, .xlsx or .gpkg',
    )
    check_target(path, overwrite)
    evaluation = evaluate(problem, design)
    if suffix in PICTURES:
        from designopt.report.maps import save_map

        save_map(evaluation, path)
    else:
        from designopt.files.exports.sheets import FieldSheets

        module, name = _WRITERS[suffix]
        write = getattr(import_module(f"designopt.files.exports.{module}"), name)
        sheets = FieldSheets(evaluation, reserves, reserve_distance)
        write(sheets, path)
        if reserves and (bare := len(sheets.sites) - sheets.reserves.index.nunique()):
            logging.getLogger("designopt").warning(
                f"No reserve for {bare:,} of the {len(sheets.sites):,} sites: they are required, "
                "or the rules, the budget or the reserve distance leave none."
            )
    return evaluation


def reserve_sites(
    problem: Problem, design: Design, count: int = 3, distance: float = 0.0
) -> "pd.DataFrame":
    """Each site's `count` best stand-ins, at least `distance` from it, and their cost in AEER."""
    from designopt.files.exports.sheets import FieldSheets

    return FieldSheets(evaluate(problem, design), count, distance).reserves.reset_index(drop=True)
