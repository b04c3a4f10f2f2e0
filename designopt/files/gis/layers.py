"""Vector layers: GeoJSON, GeoPackage, shapefiles and GeoDataFrames."""

import logging
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from designopt.files.gis.damage import check_whole
from designopt.files.tables.reading import LAYERS, frame_table
from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import parse_crs

log = logging.getLogger("designopt")


@dataclass(frozen=True, eq=False)
class Layer:
    """Features that have a shape, and their attributes."""

    table: Table
    shapes: Any  # an array of Shapely geometries
    crs: str | None

    def take(self, rows: Mask) -> "Layer":
        return Layer(self.table.take(rows), self.shapes[rows], self.crs)

    def points(self) -> tuple[Floats, Ints]:
        """The coordinates of a layer of points, and the feature that each belongs to."""
        import shapely

        self.table.check(shapely.get_dimensions(self.shapes) == 0, "the shape is not a point")
        return shapely.get_coordinates(self.shapes, return_index=True)


def is_layer(source: Any) -> bool:
    if isinstance(source, Path):
        return source.suffix.lower() in LAYERS
    return hasattr(source, "to_crs")


def read_layer(source: Any, key: str, name: str | None = None, crs: str | None = None) -> Layer:
    """Read the layer that `key` names. A stated `crs` takes the place of the file's own."""
    import shapely

    require(
        is_layer(source),
        f"{key}.file must be a GIS layer ({', '.join(LAYERS)}) or a GeoDataFrame",
    )
    is_file = isinstance(source, Path)
    label, features = (str(source), _open(source, key, name)) if is_file else (key, source)
    require(hasattr(features, "geometry"), f"{label} holds no shapes")
    table = frame_table(features.drop(columns=features.geometry.name), label)
    shapes = shapely.force_2d(features.geometry.to_numpy())
    drawn = shapely.get_num_coordinates(shapes) > 0
    require(drawn.any(), f"{label} holds no shapes that can be read")
    if not drawn.all():
        rows = listing([str(row) for row in table.rows[~drawn]])
        log.warning(f"{label}: these rows have no shape, and are left out: {rows}")
    layer = Layer(table, shapes, crs or _own_crs(features.crs)).take(drawn)
    xy = shapely.get_coordinates(layer.shapes)
    require(np.isfinite(xy).all(), f"{label} has coordinates that are not finite numbers")
    if crs is None and layer.crs and parse_crs(layer.crs).is_geographic:
        require(
            (np.abs(xy) <= (360.001, 90.001)).all(),
            f"{label} claims to be in longitude and latitude (as any GeoJSON file with no crs "
            f'does), but is not; set {key}.crs to its true CRS, or to "planar"',
        )
    return layer


def _open(path: Path, key: str, name: str | None) -> Any:
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError
    from shapely.errors import ShapelyError

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # GDAL's remarks on fields that we may never use
            names = [str(layer) for layer, shape in pyogrio.list_layers(path) if shape]
            require(names, f"{path} holds no shapes; a shapefile needs its .shp and .shx, whole")
            require(
                name in names if name else len(names) == 1,
                f"{path} has the layers {listing(names)}; set {key}.layer to one of them",
            )
            layer = name or names[0]
            check_whole(path, layer)
            return pyogrio.read_dataframe(path, layer=layer, on_invalid="fix")
    except UnicodeDecodeError:
        raise DesignoptError(f"{path} has text that is not UTF-8; save it again as UTF-8") from None
    except (DataSourceError, DataLayerError, ShapelyError, BadZipFile, ValueError) as error:
        reason = str(error).split(";")[0]
        raise DesignoptError(f"{path} cannot be read as a GIS layer: {reason}") from None


def _own_crs(crs: Any) -> str | None:
    # A GeoPackage with no CRS gives a stand-in that is named as undefined.
    if crs is None or crs.is_engineering or crs.name.lower().startswith("undefined"):
        return None
    return crs.to_string()
