"""Damage in a GIS file that GDAL passes over in silence, reading only what is left."""

import json
import os
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from designopt.files.tables.table import listing
from designopt.model.errors import require

# How many lists lie round a number in the coordinates of each type of GeoJSON geometry.
_DEPTHS = {
    "point": 1,
    "multipoint": 2,
    "linestring": 2,
    "multilinestring": 3,
    "polygon": 3,
    "multipolygon": 4,
}


def check_whole(path: Path, layer: str) -> None:
    """Refuse a file that GDAL has opened, if a layer would lose features, parts or holes."""
    if path.suffix.lower() != ".zip":
        _check_file(path)
        return
    # GDAL also unpacks Deflate64, which Python cannot.
    with suppress(NotImplementedError), zipfile.ZipFile(path) as archive:
        for member in zipfile.Path(archive).iterdir():
            if member.stem == layer:
                _check_file(member)


def _check_file(path: Path | zipfile.Path) -> None:
    if path.suffix.lower() == ".shp":
        _check_shapefile(path)
    elif path.suffix.lower() in (".geojson", ".json"):
        _check_geojson(path)


def _check_shapefile(path: Path | zipfile.Path) -> None:
    with path.open("rb") as file:
        stated = 2 * int.from_bytes(file.read(28)[24:], "big")  # the header counts 16-bit words
        size = file.seek(0, os.SEEK_END)
    require(size >= stated, f"{path} has been cut short; copy or save it again")


def _check_geojson(path: Path | zipfile.Path) -> None:
    try:
        content = json.loads(path.read_bytes(), object_hook=_verdict, strict=False)
    except ValueError:  # GDAL also reads what is not one JSON text, such as a feature a line
        return
    collection = isinstance(content, dict) and content.get("type") == "FeatureCollection"
    features = content.get("features", []) if collection else [content is not False]
    faulty = [str(number) for number, sound in enumerate(features, 1) if sound is not True]
    require(
        not faulty,
        f"{path}: these features are not valid GeoJSON: {listing(faulty)}. Each needs "
        '"type": "Feature", and a geometry whose coordinates are numbers, nested as its type asks',
    )


def _verdict(member: dict[str, Any]) -> Any:
    """Whether a feature is sound, in place of the feature: a large file then takes little room."""
    if member.get("type") != "Feature":
        return member
    return "geometry" in member and (member["geometry"] is None or _sound(member["geometry"]))


def _sound(geometry: Any) -> bool:
    if not isinstance(geometry, dict):
        return False
    if isinstance(parts := geometry.get("geometries"), list):
        return all(map(_sound, parts))
    depth, coordinates = _DEPTHS.get(str(geometry.get("type")).lower()), geometry.get("coordinates")
    return depth is not None and (coordinates == [] or _nested(coordinates, depth))


def _nested(value: Any, depth: int) -> bool:
    if not isinstance(value, list):
        return False
    if depth == 1:
        return len(value) >= 2 and {type(value[0]), type(value[1])} <= {int, float}
    return all(_nested(item, depth - 1) for item in value)
