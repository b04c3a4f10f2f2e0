"""Vector layers: GeoJSON, GeoPackage, shapefiles, KML, GPX and GeoDataFrames."""

import logging
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from designopt.files.gis.drivers import read_with_gdal
from designopt.files.gis.geojson import read_geojson
from designopt.files.tables.reading import LAYERS, frame_table
from designopt.files.tables.table import Table, listing
from designopt.files.tables.text import reading
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import own_crs, parse_crs
from designopt.model.limits import check_limit

MAX_UNZIPPED = 4_000_000_000  # bytes

_ARCHIVES = (".zip", ".kmz")

log = logging.getLogger("designopt")


@dataclass(frozen=True, eq=False)
class Layer:
    """Features that have a shape, and their attributes."""

    table: Table
    shapes: Any  # an array of Shapely geometries
    crs: str | None

    def take(self, rows: Mask) -> "Layer":
        return Layer(self.table.take(rows), self.shapes[rows], self.crs)

    @property
    def dimension(self) -> int:
        """2 if any feature is a polygon, else 1 if any is a line, else 0."""
        import shapely

        return int(shapely.get_dimensions(self.shapes).max())

    def points(self) -> tuple[Floats, Ints]:
        """The coordinates of a layer of points, and the feature that each belongs to."""
        import shapely

        self.table.check(shapely.get_dimensions(self.shapes) == 0, "the shape is not a point")
        return shapely.get_coordinates(self.shapes, return_index=True)


def is_layer(source: Any) -> bool:
    if isinstance(source, str | Path):
        return Path(source).suffix.lower() in LAYERS
    return hasattr(source, "to_crs")


def read_layer(
    source: Any,
    key: str,
    name: str | None = None,
    crs: str | None = None,
    encoding: str | None = None,
) -> Layer:
    """Read the layer that `key` names. A stated `crs` takes the place of the file's own."""
    import shapely

    require(
        is_layer(source),
        f"{key}.file must be a GIS layer ({', '.join(LAYERS)}) or a GeoDataFrame",
    )
    if isinstance(source, str | Path):
        label = str(source)
        attributes, shapes, system = _read_file(Path(source), key, name, encoding)
    else:
        require(hasattr(source, "geometry"), f"{key} holds no shapes")
        label, attributes = key, source.drop(columns=source.geometry.name)
        shapes, system = source.geometry.to_numpy(), source.crs
    table = frame_table(attributes, label)
    shapes = shapely.force_2d(np.array(shapes, object))
    drawn = shapely.get_num_coordinates(shapes) > 0
    require(drawn.any(), f"{label} holds no shapes that can be read")
    if not drawn.all():
        rows = listing([str(row) for row in table.rows[~drawn]])
        log.warning(f"{label}: these rows have no shape, and are left out: {rows}")
    layer = Layer(table, shapes, crs or own_crs(system)).take(drawn)
    xy = shapely.get_coordinates(layer.shapes)
    require(np.isfinite(xy).all(), f"{label} has coordinates that are not finite numbers")
    if crs is None and layer.crs and parse_crs(layer.crs).is_geographic:
        require(
            (np.abs(xy) <= (360.001, 90.001)).all(),
            f"{label} claims to be in longitude and latitude (as any GeoJSON file with no crs "
            f'does), but is not; set {key}.crs to its true CRS, or to "planar"',
        )
    return layer


def _read_file(path: Path, key: str, name: str | None, encoding: str | None) -> tuple[Any, ...]:
    if path.suffix.lower() in (".geojson", ".json"):
        return read_geojson(path, encoding)
    if path.suffix.lower() not in _ARCHIVES:
        return read_with_gdal(path, key, name, encoding)
    with TemporaryDirectory() as folder:
        inner = _unzip(path, key, name, Path(folder))
        try:
            return _read_file(inner, key, None if name == inner.stem else name, encoding)
        except DesignoptError as error:
            raise DesignoptError(str(error).replace(folder, str(path))) from None


def _unzip(path: Path, key: str, name: str | None, folder: Path) -> Path:
    """Unpack an archive's one GIS file, or the one called `name`, with its sidecars."""
    try:
        with reading(path), ZipFile(path) as archive:
            members = {PurePosixPath(m.filename.replace("\\", "/")): m for m in archive.infolist()}
            files = [
                file
                for file in members
                if file.suffix.lower() in set(LAYERS) - set(_ARCHIVES)
                and not file.name.startswith("._")  # macOS adds one of these for every file
            ]
            require(files, f"{path} holds no GIS file, such as a shapefile")
            chosen = [file for file in files if len(files) == 1 or name in (file.stem, file.name)]
            require(
                len(chosen) == 1,
                f"{path} holds {listing([file.name for file in files])}; set {key}.layer to one",
            )
            parts = [f for f in members if f.suffix and f == chosen[0].with_suffix(f.suffix)]
            size = sum(members[part].file_size for part in parts)
            check_limit(size, MAX_UNZIPPED, f"bytes in {path}", "clip the layer to the area")
            for part in parts:
                with archive.open(members[part]) as packed, (folder / part.name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise DesignoptError(f"{path} cannot be unzipped ({error}); name the file inside") from None
    return folder / chosen[0].name
