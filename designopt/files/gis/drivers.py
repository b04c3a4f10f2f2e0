"""Vector files that GDAL reads: each by the driver of its suffix, at the path as typed."""

import warnings
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from designopt.files.tables.table import listing
from designopt.files.tables.text import encoding_of, reading
from designopt.model.errors import DesignoptError, require

_SIGNATURES = {".gpkg": b"SQLite format 3\0", ".shp": b"\0\0\x27\x0a", ".fgb": b"fgb\x03"}
_NO_CODE_PAGE = (b"\0", b"\x57")  # a dBASE header's language: none, or the writer's own
# What LIBKML adds to every placemark. Its `id` is the XML's, which no map shows.
_KML_FIELDS = ("id", "altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon")


def read_with_gdal(
    path: Path, key: str, layer: str | None, encoding: str | None
) -> tuple[Any, Any, Any]:
    """A layer's attributes as a data frame, its shapes, and its `pyproj.CRS`."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError
    from shapely.errors import ShapelyError

    suffix = path.suffix.lower()
    # pyogrio reads a bare path as a URL, and cuts it at ! or ;. It leaves these forms alone.
    whole = path.absolute().as_posix()
    quoted = whole.replace("\\", "\\\\").replace('"', '\\"')
    source = f'GPKG:"{quoted}"' if suffix == ".gpkg" else f"/vsisubfile/0,{whole}"
    try:
        # The warnings are GDAL's remarks on fields that we may never use.
        with reading(path), warnings.catch_warnings(action="ignore"):
            _check_format(path, suffix)
            layer = _choose_layer(path, source, key, layer)
            encoding = (encoding or _dbase_encoding(path)) if suffix == ".shp" else None
            primary_key = pyogrio.read_info(source, layer, encoding)["fid_column"]
            features = pyogrio.read_dataframe(
                source, layer, encoding, fid_as_index=True, on_invalid="fix"
            )
    except UnboundLocalError:  # how pyogrio fails on such a CRS
        raise DesignoptError(f"{path} has a CRS (.prj) that is not UTF-8; save it again") from None
    except (DataSourceError, DataLayerError, ShapelyError, ValueError) as error:
        reason = str(error).replace(source, path.name).split(";")[0]
        raise DesignoptError(f"{path} cannot be read as a GIS layer: {reason}") from None
    attributes = features.drop(columns=features.geometry.name)
    if primary_key and primary_key not in attributes:
        attributes.insert(0, primary_key, features.index)
    if suffix in (".kml", ".gpx"):  # both have many standard fields, mostly unused
        attributes = attributes.dropna(axis=1, how="all")
        attributes = attributes.drop(
            columns=list(_KML_FIELDS * (suffix == ".kml")), errors="ignore"
        )
    return attributes, features.geometry.to_numpy(), features.crs


def _check_format(path: Path, suffix: str) -> None:
    """GDAL picks a driver by content, and some drivers go on to other files or to the network."""
    with path.open("rb") as file:
        if suffix in _SIGNATURES:
            head = file.read(28)
            sound = head.startswith(_SIGNATURES[suffix])
        else:
            try:
                _, root = next(ElementTree.iterparse(file, ["start"]))
            except ElementTree.ParseError as error:
                raise DesignoptError(f"{path} is not valid XML: {error}") from None
            sound = root.tag.rpartition("}")[2] == suffix[1:]
    require(sound, f"{path} is not in the format that {suffix} names; save it again as that")
    if suffix == ".shp":  # GDAL would read what is left of it
        stated = 2 * int.from_bytes(head[24:], "big")  # in 16-bit words
        require(path.stat().st_size >= stated, f"{path} has been cut short; copy or save it again")


def _choose_layer(path: Path, source: str, key: str, wanted: str | None) -> str:
    import pyogrio

    names = [str(name) for name, shape in pyogrio.list_layers(source) if shape]
    if not wanted and len(names) > 1:
        counts = (pyogrio.read_info(source, name, force_feature_count=True) for name in names)
        names = [name for name, info in zip(names, counts, strict=True) if info["features"]]
        if path.suffix.lower() == ".gpx":  # these repeat the vertices of its routes and tracks
            names = [name for name in names if not name.endswith("_points")]
    require(names, f"{path} holds no shapes; a shapefile needs its .shp and .shx, whole")
    require(
        wanted in names if wanted else len(names) == 1,
        f"{path} has the layers {listing(names)}; set {key}.layer to one of them",
    )
    return wanted or names[0]


def _dbase_encoding(path: Path) -> str | None:
    """The encoding of a shapefile that declares none, where GDAL would assume Latin-1."""
    parts = {part.suffix.lower(): part for part in path.parent.iterdir() if part.stem == path.stem}
    if ".cpg" in parts or ".dbf" not in parts:
        return None
    content = parts[".dbf"].read_bytes()
    if content[29:30] not in _NO_CODE_PAGE:
        return None
    start = int.from_bytes(content[8:10], "little")
    fields = [content[at : at + 11].partition(b"\0")[0] for at in range(32, start - 1, 32)]
    return encoding_of(b" ".join([*fields, content[start:]]), path).replace("_", "-")
