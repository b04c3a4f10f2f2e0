"""Writing places in the format that a file's suffix names."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from pathlib import Path

import pandas as pd

from designopt.files.exports.layers import Layers, Waypoint, located, printable, rows
from designopt.model.errors import require
from designopt.model.geo.frame import Frame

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


def check_format(path: Path, frame: Frame, others: Sequence[str] = ()) -> None:
    """Refuse a format that cannot hold the frame's places. `others` are the caller's own."""
    suffix, known = path.suffix.lower(), [*_WRITERS, *others]
    require(suffix in known, f"{path} names no format; end it with one of {', '.join(known)}")
    require(
        suffix not in _IN_WGS84 or frame.crs is not None,
        f"{path} holds longitude and latitude, so the sites need a CRS; set sites.crs, such as "
        'crs = "EPSG:28992", or write .csv, .xlsx or .gpkg',
    )


def write_layers(layers: Layers, path: Path) -> None:
    check_format(path, layers.frame)
    module, name = _WRITERS[path.suffix.lower()]
    getattr(import_module(f"{__package__}.{module}"), name)(layers, path)


def write_points(
    table: pd.DataFrame,
    frame: Frame,
    path: Path,
    layer: str,
    about: Iterable[str],
    dated: bool = False,
) -> None:
    """Write a table with `site`, `x` and `y`. `about` is what each one's waypoint says."""
    table = located(frame, table.map(printable))
    described = zip(rows(table), map(printable, about), strict=True)
    waypoints = (Waypoint(row["site"], text, row) for row, text in described)
    write_layers(Layers(frame, {layer: table}, table, waypoints, dated=dated), path)
