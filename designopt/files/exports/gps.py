"""KML and GPX, in WGS 84."""

import html
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from designopt.files.exports.layers import Layers, Row, Waypoint, lon_lat, rows
from designopt.files.exports.palette import colour
from designopt.files.writing import whole_file
from designopt.model.design import sample_key

_GPX_SYMBOLS = (  # by Garmin's names, which other makers' software follows
    *(f"{shape}, {hue}" for shape in ("Flag", "Block") for hue in ("Blue", "Red", "Green")),
    *(f"Navaid, {hue}" for hue in ("Amber", "Violet", "Black", "White", "Orange", "Blue")),
)


def write_gpx(layers: Layers, path: Path) -> None:
    """Waypoints, and each tour as a route of stops and a track of its way.

    A GPS unit is sent `cmt`, and a desktop program shows `desc`.
    """
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1")
    root.set("creator", "designopt")
    for point in layers.waypoints:
        symbol = _GPX_SYMBOLS[(point.sample or 0) % len(_GPX_SYMBOLS)]
        words = {"name": point.name, "cmt": point.about, "desc": _in_full(point)}
        kind = {"sym": "Pin, Green" if point.reserve else symbol, "type": _kind(point)}
        _waypoint(root, "wpt", point.row, **words, **kind)
    ways = [_way(layers, at) for at in range(len(layers.tours))]
    for tour, way in zip(layers.tours, ways, strict=True):
        element = _add(root, "rte", name=tour.name, cmt=tour.about, desc=tour.about)
        depot = way[0] | {"site": "depot"}
        for stop in depot, *rows(tour.stops), depot:
            _waypoint(element, "rtept", stop, name=stop["site"])
    for tour, way in zip(layers.tours, ways, strict=True):
        segment = _add(_add(root, "trk", name=tour.name), "trkseg")
        for vertex in way:
            _waypoint(segment, "trkpt", vertex)
    _save(root, path)


def write_kml(layers: Layers, path: Path) -> None:
    """Folders of sites, of reserves (hidden at first) and of routes."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document", name="Sampling design")
    waypoints = list(layers.waypoints)
    colours = {
        _kind(point): "#bbbbbb" if point.reserve else colour(point.sample or 0)
        for point in waypoints
    }
    for name, rgb in (colours | {"route": "#ffffff"}).items():
        style, abgr = SubElement(document, "Style", id=name), bytes.fromhex(f"{rgb[1:]}ff")[::-1]
        _add(style, "IconStyle", color=abgr.hex())
        _add(style, "LineStyle", color=abgr.hex(), width=2)
        # Balloons are HTML, so they show the escaped description and nothing else.
        _add(style, "BalloonStyle", text="$[description]")
    for name, reserve in ("sites", False), ("reserves", True):
        if points := [point for point in waypoints if point.reserve == reserve]:
            folder = _add(document, "Folder", name=name, visibility=int(not reserve))
            for point in points:
                mark = _placemark(folder, point.name, _in_full(point), _kind(point), point.row)
                _add(mark, "Point", coordinates=_position(point.row))
    if layers.tours:
        folder = _add(document, "Folder", name="routes")
        for at, (tour, row) in enumerate(zip(layers.tours, rows(layers.routes), strict=True)):
            mark = _placemark(folder, tour.name, tour.about, "route", row)
            way = " ".join(map(_position, _way(layers, at)))
            _add(mark, "LineString", tessellate=1, coordinates=way)
    _save(root, path)


def _kind(point: Waypoint) -> str:
    if point.reserve:
        return "reserve"
    return "site" if point.sample is None else sample_key(point.sample)


def _in_full(point: Waypoint) -> str:
    return f"{point.about} {point.details}".strip()


def _way(layers: Layers, tour: int) -> list[Row]:
    vertices = lon_lat(layers.frame, layers.tours[tour].line)
    return [{"lon": lon, "lat": lat} for lon, lat in vertices.tolist()]


def _add(parent: Element, tag: str, /, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = str(text)
    return element


def _waypoint(parent: Element, tag: str, place: Row, **children: object) -> None:
    _add(parent, tag, **children).attrib = {key: f"{place[key]:.9f}" for key in ("lat", "lon")}


def _position(place: Row) -> str:
    return f"{place['lon']:.9f},{place['lat']:.9f}"


def _placemark(folder: Element, name: str, about: str, style: str, row: Row) -> Element:
    shown = {"visibility": int(style != "reserve"), "description": html.escape(about, quote=False)}
    mark = _add(folder, "Placemark", name=name, **shown, styleUrl=f"#{style}")
    data = _add(mark, "ExtendedData")
    for key, value in row.items():
        if key not in ("lon", "lat"):  # "name" would hide the placemark's own from GIS readers
            _add(data, "Data", value=value).set("name", "class" if key == "name" else key)
    return mark


def _save(root: Element, path: Path) -> None:
    indent(root)
    with whole_file(path) as draft:
        ElementTree(root).write(draft, encoding="utf-8", xml_declaration=True)
