"""How coordinates become distances."""

from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError, require

WGS84 = "EPSG:4326"
MAX_SCALE_ERROR = 0.01

_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.694379990141317e-3


def crs_text(crs: object) -> str:
    """A CRS as a problem file spells it, from that text, an EPSG number or a `pyproj.CRS`."""
    return f"EPSG:{crs}" if isinstance(crs, Integral) else str(crs)


def is_planar(crs: str | None) -> bool:
    return crs is None or crs.strip().lower() == "planar"


@lru_cache(maxsize=32)
def parse_crs(crs: str) -> Any:
    """The `pyproj.CRS` that an authority code, WKT or PROJ string names."""
    import pyproj

    try:
        return pyproj.CRS(crs)
    except pyproj.exceptions.CRSError:
        raise DesignoptError(
            f'crs {crs!r} is not known; give a code such as "EPSG:4326", or "planar"'
        ) from None


def own_crs(system: Any) -> str | None:
    """A file's `pyproj.CRS` as text: a code where one is exactly that CRS, and else in full."""
    # A GeoPackage with no CRS gives a stand-in that is named as undefined.
    if system is None or system.is_engineering or system.name.lower().startswith("undefined"):
        return None
    if system.equals(parse_crs(WGS84), ignore_axis_order=True):
        return WGS84
    return str(system.to_string())


@lru_cache(maxsize=32)
def _transformer(source: str, target: str) -> Any:
    import pyproj

    try:
        return pyproj.Transformer.from_crs(parse_crs(source), parse_crs(target), always_xy=True)
    except pyproj.exceptions.ProjError:
        names = parse_crs(source).name, parse_crs(target).name
        raise DesignoptError("there is no way to convert {} to {}".format(*names)) from None


def reproject(xy: Floats, source: str, target: str) -> Floats:
    """Coordinates in another CRS, east first; infinite where that CRS has no such place."""
    if source == target or not len(xy):
        return xy
    return np.column_stack(_transformer(source, target).transform(*xy.T))


@dataclass(frozen=True)
class Frame:
    """A coordinate reference system, and the way that distances are measured in it.

    `Frame()` is planar. For a CRS use `Frame.around`, which picks the way that suits the sites.
    """

    crs: str | None = None  # None: plain x and y, in any one unit
    unit: float | None = None  # metres in a unit of a projection that is true to scale
    centre: tuple[float, float] = (0.0, 0.0)  # the lon/lat that sets east and north for chords
    north: float = 0.0  # true north at the centre, in degrees clockwise from the measured y axis

    @classmethod
    def around(cls, crs: str | None, xy: Floats) -> "Frame":
        """Measure in the projection where it is within 1% of scale at `xy`, else by chords."""
        if is_planar(crs):
            return cls()
        system = parse_crs(crs)
        require(
            system.is_geographic or system.is_projected,
            f'crs {system.name!r} is not a map\'s; give a projected or lon/lat one, or "planar"',
        )
        extremes = [pick(column) for column in xy.T for pick in (np.argmin, np.argmax)]
        probes = np.concatenate([xy[extremes], xy[:: len(xy) // 500 + 1]])
        x, y, z = _geocentric(cls(crs).lon_lat(probes)).mean(axis=0)
        latitude = np.arctan2(z, np.hypot(x, y) * (1 - _ECCENTRICITY_SQUARED))
        chords = cls(crs, None, (float(np.degrees(np.arctan2(y, x))), float(np.degrees(latitude))))
        if system.is_geographic:
            return chords
        unit = system.axis_info[0].unit_conversion_factor
        scales = np.linalg.svd(chords._slopes(probes, 1 / unit), compute_uv=False) / unit
        if np.abs(1 / scales - 1).max() > MAX_SCALE_ERROR:
            return chords
        slopes = chords._slopes(chords.coordinates(np.zeros((1, 3))), 1 / unit)[0, :, :2]
        if np.linalg.det(slopes) < 0:  # mirrored axes would turn every bearing the other way
            return chords
        return cls(crs, unit, north=float(np.degrees(np.arctan2(*np.linalg.inv(slopes)[1]))))

    @property
    def geographic(self) -> bool:
        """Whether x and y are longitude and latitude."""
        return self.crs is not None and parse_crs(self.crs).is_geographic

    def measure(self, xy: Floats) -> Floats:
        """Points whose Euclidean distances are the true ones: metres, where there is a CRS.

        The first two columns run east and north. A third, up, is there for 3-D chords.
        """
        if self.crs is None or self.unit == 1:
            return xy
        if self.unit is not None:
            return xy * self.unit
        origin, axes = self._horizon()
        x, y, z = (_geocentric(self.lon_lat(xy)) - origin).T
        # Not a matrix product, whose rounding depends on the batch: one place is one point.
        return np.column_stack([a * x + b * y + c * z for a, b, c in axes])

    def coordinates(self, points: Floats) -> Floats:
        """The inverse of `measure`. A point off the ground gives the place above or below it."""
        if self.crs is None or self.unit is not None:
            return points / (self.unit or 1)
        origin, axes = self._horizon()
        x, y, z = (points @ axes + origin).T
        latitude = np.arctan2(z, np.hypot(x, y) * (1 - _ECCENTRICITY_SQUARED))
        return reproject(np.degrees(np.column_stack([np.arctan2(y, x), latitude])), WGS84, self.crs)

    def lon_lat(self, xy: Floats) -> Floats:
        """Longitude and latitude in WGS 84."""
        if self.crs is None:
            raise DesignoptError(
                'longitude and latitude need a CRS; set sites.crs, such as crs = "EPSG:28992"'
            )
        degrees = reproject(xy, self.crs, WGS84)
        if not (fits := (np.abs(degrees) <= (360, 90)).all(axis=1)).all():
            x, y = xy[fits.argmin()]
            raise DesignoptError(
                f"x = {x:.10g}, y = {y:.10g} is no place in {parse_crs(self.crs).name}; "
                "check the crs, and that x runs east and y north"
            )
        return degrees

    def metres_per_unit(self, place: Floats) -> tuple[float, float]:
        """The measured length of one unit of x, and of y, at a place; 1 without a CRS."""
        step = 1e-5 if self.geographic else 1.0
        across, up = np.linalg.norm(self._slopes(np.reshape(place, (1, 2)), step)[0], axis=1)
        return float(across), float(up)

    def _slopes(self, xy: Floats, step: float) -> Floats:
        """(places, 2, columns): how measured points move with x and with y."""
        here, inward = self.measure(xy), np.where(xy > 0, -step, step)
        moved = [self.measure(xy + inward * axis) for axis in np.eye(2)]
        return np.stack([there - here for there in moved], axis=1) / inward[:, :, None]

    def _horizon(self) -> tuple[Floats, Floats]:
        """The centre's geocentric position, and its east, north and up directions."""
        lon, lat = np.radians(self.centre)
        east = np.array([-np.sin(lon), np.cos(lon), 0])
        up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
        return _geocentric(np.array([self.centre]))[0], np.array([east, np.cross(up, east), up])


def _geocentric(degrees: Floats) -> Floats:
    lon, lat = np.radians(degrees[:, 0]), np.radians(degrees[:, 1])
    sine = np.sin(lat)
    normal = _RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
    ring = normal * np.cos(lat)
    height = normal * (1 - _ECCENTRICITY_SQUARED) * sine
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), height])
