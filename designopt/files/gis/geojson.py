"""GeoJSON, read as JSON: GDAL would skip a bad feature, rewrite IDs and follow a CRS's link."""

import json
from pathlib import Path
from typing import Any

from designopt.files.tables.text import read_text
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import WGS84, parse_crs


def read_geojson(path: Path, encoding: str | None) -> tuple[Any, Any, Any]:
    """The features' properties as a data frame, their shapes, and the file's `pyproj.CRS`."""
    import pandas as pd
    from shapely.errors import ShapelyError

    try:
        content = json.loads(read_text(path, encoding), strict=False)
    except (ValueError, RecursionError) as error:
        raise DesignoptError(f"{path} is not valid GeoJSON: {error}; save it again") from None
    require(
        isinstance(content, dict) and isinstance(content.get("features", []), list),
        f"{path} is not valid GeoJSON: it needs a FeatureCollection, with a list of features",
    )
    rows, shapes = [], []
    for number, feature in enumerate(content.get("features", [content]), 1):
        try:
            # A bare geometry may stand for a feature.
            shapes.append(_shape(feature.get("geometry", feature)))
            own = {"id": feature["id"]} if "id" in feature else {}
            rows.append(own | (feature.get("properties") or {}))
        except (AttributeError, LookupError, TypeError, ValueError, ShapelyError):
            raise DesignoptError(
                f"{path}, feature {number} is not valid GeoJSON; it needs a geometry of a known "
                "type, whose coordinates are numbers, nested as that type asks"
            ) from None
    return pd.DataFrame(rows, dtype=object), shapes, _crs(content.get("crs"))


def _shape(geometry: Any) -> Any:
    from shapely.geometry import shape

    if geometry is not None and "coordinates" in geometry:
        geometry = geometry | {"coordinates": _x_and_y(geometry["coordinates"])}
    return None if geometry is None else shape(geometry)


def _x_and_y(nested: list[Any]) -> list[Any]:
    """Some positions have a height or a measure too, which Shapely takes only if all do."""
    return list(map(_x_and_y, nested)) if nested and isinstance(nested[0], list) else nested[:2]


def _crs(member: Any) -> Any:
    """Files of the 2008 standard may name a CRS. One that is unknown counts as not stated."""
    if member is None:
        return parse_crs(WGS84)
    try:
        stated = member["properties"]
        return parse_crs(stated["name"] if "name" in stated else f"EPSG:{stated['code']}")
    except (LookupError, TypeError, DesignoptError):
        return None
