"""GeoJSON and GeoPackage."""

import warnings
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import whole_file
from designopt.model.geo.frame import WGS84


def write_geojson(sheets: FieldSheets, path: Path) -> None:
    """A point for each observation, with its reserves among its properties, then the routes."""
    table = sheets.observations_with_reserves
    features = _points(table.assign(kind="observation"), ("lon", "lat"), WGS84)
    if sheets.lines:
        lines = [shapely.LineString(sheets.lon_lat(line)) for line in sheets.lines]
        routes = sheets.routes.assign(kind="route").astype({"time": table["time"].dtype})
        features = pd.concat([features, gpd.GeoDataFrame(routes, geometry=lines, crs=WGS84)])
        features = features.astype({"order": "Int64", "stops": "Int64"})
    # Left to itself, GDAL would write a name such as "[1]" as an array.
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": 10, "AUTODETECT_JSON_STRINGS": "NO"}
    _write({"design": features}, path, driver="GeoJSON", layer_options=options)


def write_geopackage(sheets: FieldSheets, path: Path) -> None:
    """A layer for each table, in the problem's own coordinates."""
    crs = sheets.problem.sites.frame.crs
    layers = {
        name: _points(getattr(sheets, name), ("x", "y"), crs)
        for name in ("observations", "sites", "reserves")
    }
    lines = [shapely.LineString(line) for line in sheets.lines]
    layers["routes"] = gpd.GeoDataFrame(sheets.routes, geometry=lines, crs=crs)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")  # planar sites have none
        _write(layers, path, driver="GPKG")


def _points(table: pd.DataFrame, columns: tuple[str, str], crs: str | None) -> gpd.GeoDataFrame:
    points = shapely.points(table[list(columns)].to_numpy())
    return gpd.GeoDataFrame(table.reset_index(drop=True), geometry=points, crs=crs)


def _write(layers: dict[str, gpd.GeoDataFrame], path: Path, **options: Any) -> None:
    with whole_file(path) as draft:
        try:
            for name, layer in layers.items():
                if len(layer):
                    layer.to_file(draft, layer=name, index=False, **options)
        except (DataLayerError, DataSourceError) as error:
            raise OSError(str(error)) from error
