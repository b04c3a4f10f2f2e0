"""KML and GPX, in WGS 84. One waypoint a site, as a GPS unit wants it."""

import html
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from designopt.files.exports.sheets import FieldSheets
from designopt.files.writing import whole_file

Row = dict[str, Any]

# KML gives a colour as alpha, blue, green, red.
_KML_COLOURS = {"T1": "ffd0782a", "T2": "ff20a0f0", "reserve": "ffbbbbbb", "route": "ffffffff"}
_GPX_SYMBOLS = {"T1": "Flag, Blue", "T2": "Flag, Red"}


def write_gpx(sheets: FieldSheets, path: Path) -> None:
    """Waypoints for sites and reserves; each tour as a route of stops and a track of its way."""
    root = Element("gpx", xmlns="http://www.topografix.com/GPX/1/1", version="1.1")
    root.set("creator", "designopt")
    for site, about in _about_sites(sheets):
        kind = {"sym": _GPX_SYMBOLS[site["sample"]], "type": site["sample"]}
        _waypoint(root, "wpt", site, name=site["site"], desc=about, **kind)
    for reserve in _rows(sheets.reserves):
        kind = {"sym": "Pin, Green", "type": "reserve"}
        _waypoint(root, "wpt", reserve, name=_title(reserve), desc=_about_reserve(reserve), **kind)
    routes = _rows(sheets.routes)
    ways = [[{"lon": x, "lat": y} for x, y in sheets.lon_lat(way).tolist()] for way in sheets.lines]
    for route, tour, way in zip(routes, sheets.tours, ways, strict=True):
        element = _add(root, "rte", name=route["time"], desc=_about_route(route))
        depot = way[0] | {"site": "depot"}
        for stop in depot, *_rows(tour), depot:
            _waypoint(element, "rtept", stop, name=stop["site"])
    for route, way in zip(routes, ways, strict=True):
        segment = _add(_add(root, "trk", name=route["time"]), "trkseg")
        for vertex in way:
            _waypoint(segment, "trkpt", vertex)
    _save(root, path)


def write_kml(sheets: FieldSheets, path: Path) -> None:
    """Folders of sites, of reserves (hidden at first) and of routes."""
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _add(root, "Document", name="Sampling design")
    for name, colour in _KML_COLOURS.items():
        style = SubElement(document, "Style", id=name)
        _add(style, "IconStyle", color=colour)
        _add(style, "LineStyle", color=colour, width=2)
        # Balloons are HTML, so they show the escaped description and nothing else.
        _add(style, "BalloonStyle", text="$[description]")
    folder = _add(document, "Folder", name="sites")
    for site, about in _about_sites(sheets):
        mark = _placemark(folder, site["site"], about, site["sample"], site)
        _add(mark, "Point", coordinates=_position(site["lon"], site["lat"]))
    if len(sheets.reserves):
        folder = _add(document, "Folder", name="reserves", visibility=0)
        for reserve in _rows(sheets.reserves):
            mark = _placemark(folder, _title(reserve), _about_reserve(reserve), "reserve", reserve)
            _add(mark, "Point", coordinates=_position(reserve["lon"], reserve["lat"]))
    if sheets.lines:
        folder = _add(document, "Folder", name="routes")
        for route, line in zip(_rows(sheets.routes), sheets.lines, strict=True):
            mark = _placemark(folder, route["time"], _about_route(route), "route", route)
            way = " ".join(_position(*vertex) for vertex in sheets.lon_lat(line).tolist())
            _add(mark, "LineString", tessellate=1, coordinates=way)
    _save(root, path)


def _rows(table: Any) -> list[Row]:
    return table.to_dict("records")


def _class(row: Row) -> str:
    return row["sample"] if row["name"] == row["sample"] else f"{row['sample']} {row['name']}"


def _title(reserve: Row) -> str:
    return f"{reserve['replaces']} R{reserve['rank']}"


def _about_sites(sheets: FieldSheets) -> list[tuple[Row, str]]:
    """Each site with its visits in words, as a waypoint stands for all of them."""
    weights, sites = sheets.evaluation.weights, []
    at = "at time " if sheets.problem.times.kind == "number" else ""  # or it reads as a count
    for site, rows in zip(_rows(sheets.sites), sheets.site_rows, strict=True):
        visits = "; ".join(f"{at}{sheets.visits[row]}, weight {weights[row]:.6g}" for row in rows)
        bare = sheets.timeless and not sheets.lines
        detail = f"Weight {site['weight']:.6g}" if bare else f"Visits: {visits}"
        sites.append((site, f"Site {site['site']}, {_class(site)}. {detail}."))
    return sites


def _about_reserve(reserve: Row) -> str:
    return (
        f"Site {reserve['site']}, {_class(reserve)}: reserve {reserve['rank']} for "
        f"{reserve['replaces']}, {reserve['distance']:,.0f} m away. "
        f"AEER changes by {reserve['aeer_change']:+.3g} ({reserve['aeer_change_percent']:+.2f}%)."
    )


def _about_route(route: Row) -> str:
    return f"{route['length'] / 1000:,.1f} km from the depot and back: {route['sites']}"


def _add(parent: Element, tag: str, /, **children: object) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = str(text)
    return element


def _waypoint(parent: Element, tag: str, place: Row, **children: object) -> None:
    _add(parent, tag, **children).attrib = {key: f"{place[key]:.9f}" for key in ("lat", "lon")}


def _position(lon: float, lat: float) -> str:
    return f"{lon:.9f},{lat:.9f}"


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
