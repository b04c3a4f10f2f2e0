"""Places that cannot be meant to go with the sites: far off, or with x and y swapped."""

from collections.abc import Callable

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError
from designopt.model.geo.frame import WGS84, Frame, reproject
from designopt.model.sites import Sites

FAR = 2_000_000  # metres beyond the sites
_NEAR = 20_000  # metres within which a place is not doubted


def check_near(xy: Floats, crs: str, sites: Sites, name: Callable[[int], str]) -> None:
    """Refuse the first of some places in `crs` that is swapped or far. `name` says which it is."""
    gap, swapped_gap = (beyond_sites(places, crs, sites) for places in (xy, xy[:, ::-1]))
    if (swapped := (gap > _NEAR) & (swapped_gap < np.minimum(gap, FAR) / 20)).any():
        raise DesignoptError(
            f"{name(int(swapped.argmax()))}: x and y (longitude and latitude) seem swapped, as "
            "only the other way round is the place near the sites; swap them"
        )
    if (far := gap > FAR).any():
        raise DesignoptError(
            f"{name(int(far.argmax()))}: the place is over {FAR // 1000:,} km from the sites; "
            "check its coordinates, their signs and their CRS"
        )


def beyond_sites(xy: Floats, crs: str, sites: Sites) -> Floats:
    """How many metres each place lies outside a circle round the sites; infinite if it is none."""
    globe = Frame(WGS84)
    own = globe.measure(sites.frame.lon_lat(sites.xy[:: len(sites) // 5000 + 1]))
    centre = (own.min(axis=0) + own.max(axis=0)) / 2
    degrees = reproject(xy, crs, WGS84)
    real = (np.abs(degrees) <= (360, 90)).all(axis=1)
    distance = np.full(len(xy), np.inf)
    distance[real] = np.linalg.norm(globe.measure(degrees[real]) - centre, axis=1)
    return np.maximum(distance - np.linalg.norm(own - centre, axis=1).max(), 0)
