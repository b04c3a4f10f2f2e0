"""Classifying a table, a layer or a raster of raw features."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from designopt.assess.classifier import Classifier, fitted_scale
from designopt.files.designs import write_csv
from designopt.files.gis.layers import Layer, is_layer, read_layer
from designopt.files.gis.rasters import is_raster
from designopt.files.mapping.rasters import classify_raster, raster_files
from designopt.files.mapping.results import read_values
from designopt.files.tables.reading import read_table, require_columns
from designopt.files.tables.table import Table, listing
from designopt.files.writing import check_target
from designopt.model.arrays import Ints
from designopt.model.errors import require
from designopt.model.geo.frame import WGS84

_RASTERS, _TABLES, _LAYERS = (".tif", ".tiff"), (".csv", ".xlsx"), (".gpkg", ".geojson")
_ADDED = ("class", "probability")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]\d\d?)?")


@dataclass(frozen=True, eq=False)
class Classified:
    counts: dict[str, int]  # of cases, by class
    unclassified: int  # cases that lack a usable value of some feature
    files: list[Path]  # those written
    table: pd.DataFrame | None = None  # the rows, with `class` and `probability`; none for a raster

    def as_dict(self) -> dict[str, Any]:
        files = [str(path) for path in self.files]
        return {"counts": self.counts, "unclassified": self.unclassified, "files": files}


def classify(
    model: Classifier, cases: Any, to: str | Path | None = None, *, overwrite: bool = False
) -> Classified:
    """Give each row, shape or cell of `cases` its most probable class, and write them `to` a file.

    `cases` holds raw values: a path, a DataFrame or a GeoDataFrame. Only a raster needs `to`.
    """
    files = [] if to is None else _check_files(cases, Path(to), overwrite)
    if is_raster(cases):
        require(files, "a raster's classes go to a file; give one, such as to='map.tif'")
        return _outcome(model, classify_raster(model, Path(cases), files[0]), files)
    layer = read_layer(cases, "the cases") if is_layer(cases) else None
    if layer:
        table = layer.table
        require_columns(table.label, table.headers, model.features)
    else:
        table = read_table(cases, *model.features, label="the cases", in_step=True)
    raw = read_values(table, model.features)
    best, chance = model.most_probable(raw)
    _check_usable(model, table, raw, best)
    if isinstance(cases, pd.DataFrame):
        rows = cases.iloc[table.rows - 1]
    else:
        rows = _with_shapes(_as_frame(table), layer) if layer else _as_frame(table)
    rows = _without(rows, _ADDED)
    rows["class"] = np.array([*model.names, None], object)[best]
    rows["probability"] = chance.astype(float).round(4)
    if files:
        _write(rows, files[0])
    return _outcome(model, np.bincount(best + 1, minlength=len(model.names) + 1), files, rows)


def _check_files(cases: Any, to: Path, overwrite: bool) -> list[Path]:
    kind, suffixes = "a table", list(_TABLES)
    if is_raster(cases):
        kind, suffixes = "a raster", list(_RASTERS)
    elif is_layer(cases):
        kind, suffixes = "a layer", [*_LAYERS, *_TABLES]
    require(
        to.suffix.lower() in suffixes,
        f"{to} is no format for the classes of {kind}; end it with one of {', '.join(suffixes)}",
    )
    files = raster_files(to) if is_raster(cases) else [to]
    for path in files:
        require(
            not (isinstance(cases, str | Path) and path.resolve() == Path(cases).resolve()),
            f"{path} holds the cases themselves; write the classes to another file",
        )
        check_target(path, overwrite)
    return files


def _outcome(model: Classifier, counts: Ints, files: list[Path], table: Any = None) -> Classified:
    blank, *rest = counts.tolist()
    return Classified(dict(zip(model.names, rest, strict=True)), blank, files, table)


def _check_usable(model: Classifier, table: Table, raw: Any, best: Ints) -> None:
    lacking = (
        f"a value of {listing(model.features)}"
        + ", or one above 0 to take the log of" * bool(model.log)
    )
    require((best >= 0).any(), f"{table.label} has no rows, or each lacks {lacking}")
    if len(blank := table.rows[best < 0]):
        logging.getLogger("designopt").warning(
            f"{table.label}: these rows get no class, as they lack {lacking}: "
            f"{listing(blank.astype(str).tolist())}."
        )
    cases = fitted_scale(raw[best >= 0], model.features, model.log)
    model.warn_if_strange(cases, "give raw values, in the units of the results")


def _as_frame(table: Table) -> pd.DataFrame:
    """The cells as they were typed. Columns with no header and no cells are left out."""
    columns = zip(table.headers, table.columns, strict=True)
    kept = [(header, cells) for header, cells in columns if header or any(cells)]
    frame = pd.DataFrame(
        {at: pd.Series(cells, dtype=cells.dtype) for at, (_, cells) in enumerate(kept)}
    )
    return frame.set_axis([header for header, _ in kept], axis=1)


def _with_shapes(frame: pd.DataFrame, layer: Layer) -> pd.DataFrame:
    import geopandas as gpd

    return gpd.GeoDataFrame(_without(frame, ["geometry"]), geometry=layer.shapes, crs=layer.crs)


def _without(frame: pd.DataFrame, names: Any) -> pd.DataFrame:
    """With no columns of these names: the user's own `class` is kept as `class_before`."""
    taken, headers = {str(header).casefold() for header in frame}, []
    for header in frame:
        if str(header).casefold() in names:
            while header.casefold() in taken:
                header += "_before"
            taken.add(header.casefold())
        headers.append(header)
    return frame.set_axis(headers, axis=1)


def _write(rows: Any, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix in _LAYERS:
        from designopt.files.exports.gis import save_geojson, save_geopackage

        if suffix == ".gpkg":
            return save_geopackage({"classes": rows}, path)
        require(rows.crs, f"{path} holds longitude and latitude, but the cases have no CRS")
        return save_geojson(rows.to_crs(WGS84), path, "classes")
    if is_layer(rows):
        rows = rows.to_wkt(rounding_precision=-1)
    if suffix == ".csv":
        return write_csv(rows, path)
    from designopt.files.exports.spreadsheets import write_workbook

    return write_workbook({"classes": rows.map(_typed)}, path)


def _typed(cell: Any) -> Any:
    """A number for text that is plainly one; an ID such as 007 stays text."""
    return float(cell) if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell) else cell
