"""GeoJSON and GeoPackage. No path of the user's goes to GDAL, which reads `!` and `;` as syntax."""

import io
import shutil
import tempfile
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from designopt.files.exports.layers import Layers, lon_lat, nullable
from designopt.files.writing import whole_file
from designopt.model.geo.frame import WGS84


def write_geojson(layers: Layers, path: Path) -> None:
    """A point for each row of the one table, then the routes."""
    features = _points(layers.table, ("lon", "lat"), WGS84)
    if "observations" in layers.points:
        features["kind"] = "observation"
    if layers.tours:
        lines = [shapely.LineString(lon_lat(layers.frame, tour.line)) for tour in layers.tours]
        routes = layers.routes.assign(kind="route").astype({"time": features["time"].dtype})
        parts = features, gpd.GeoDataFrame(routes, geometry=lines, crs=WGS84)
        features = pd.concat(map(nullable, parts))
    save_geojson(features, path)


def save_geojson(features: gpd.GeoDataFrame, path: Path, layer: str = "design") -> None:
    # Left to itself, GDAL would write a name such as "[1]" as an array.
    options = {"RFC7946": "YES", "COORDINATE_PRECISION": 10, "AUTODETECT_JSON_STRINGS": "NO"}
    content = io.BytesIO()
    features.to_file(content, "GeoJSON", layer=layer, index=False, layer_options=options)
    with whole_file(path) as draft:
        draft.write_bytes(content.getvalue())


def write_geopackage(layers: Layers, path: Path) -> None:
    """A layer for each table, in the frame's own coordinates."""
    crs = layers.frame.crs
    tables = {name: _points(table, ("x", "y"), crs) for name, table in layers.points.items()}
    lines = [shapely.LineString(tour.line) for tour in layers.tours]
    tables["routes"] = gpd.GeoDataFrame(layers.routes, geometry=lines, crs=crs)
    save_geopackage(tables, path)


def save_geopackage(tables: Mapping[str, gpd.GeoDataFrame], path: Path) -> None:
    with whole_file(path) as draft, tempfile.TemporaryDirectory() as folder:
        package = Path(folder, "layers.gpkg")  # in memory it could hold only one layer
        for name, table in tables.items():
            if len(table):
                _add_layer(table, package, name)
        shutil.copyfile(package, draft)


def _points(table: pd.DataFrame, columns: tuple[str, str], crs: str | None) -> gpd.GeoDataFrame:
    points = shapely.points(table[list(columns)].to_numpy(float))
    return gpd.GeoDataFrame(table.reset_index(drop=True), geometry=points, crs=crs)


def _add_layer(table: gpd.GeoDataFrame, package: Path, name: str) -> None:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "'crs' was not provided")  # planar sites have none
            table.to_file(package, "GPKG", layer=name, index=False)
    except (DataLayerError, DataSourceError) as error:
        cause = textwrap.shorten(str(error).rpartition("failed: ")[2], 100)  # after all the SQL
        raise OSError(f"{cause}, in its draft under {tempfile.gettempdir()}") from error
