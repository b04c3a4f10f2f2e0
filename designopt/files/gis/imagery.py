"""A raster's bands as features: their names, their values, and the cell at a place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from designopt.files.gis.rasters import Raster, places
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.table import find_column, listing
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import require
from designopt.model.geo.frame import is_planar, parse_crs, reproject

_TILE = 512  # cells a side, whose places are read together


def band_names(raster: Raster) -> list[str]:
    """The bands' descriptions or, unless those tell them all apart, band1, band2 and so on."""
    names = [(name or "").strip() for name in raster.dataset.descriptions]
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"band{band}" for band in raster.dataset.indexes]


def feature_bands(raster: Raster, features: Sequence[str], count: int) -> list[int]:
    """The band of each of `count` features: by name where all are found, and else in order."""
    names = band_names(raster)
    found = [find_column(names, feature) for feature in features]
    if found and all(found):
        return [names.index(name) + 1 for name in found if name]
    misplaced = any(name and name != own for name, own in zip(found, names, strict=False))
    transparency = raster.dataset.colorinterp[-1].name == "alpha"
    require(
        len(names) in (count, count + transparency) and not misplaced,
        f"{raster.path} has the bands {listing(names)}, but the features are "
        f"{listing(features) if features else count}; give a raster with one band for each, in "
        "that order or with those names",
    )
    return list(range(1, count + 1))


def band_values(raster: Raster, bands: list[int], window: Any = None) -> Floats:
    """(bands, cells), row by row, with the file's scales and offsets applied and NaN for nodata."""
    cells = raster.read(bands, window).reshape(len(bands), -1)
    values = cells.astype(np.result_type(cells.dtype, np.float32)).filled(np.nan)
    for band, own in zip(bands, values, strict=True):
        if (coded := missing_codes(own)).any():
            require(
                False,
                f"band {band} of {raster.path} holds {own[coded][0]:g}, a code for missing values "
                "that it does not declare; declare it as nodata (gdal_edit -a_nodata)",
            )
        own *= raster.dataset.scales[band - 1]
        own += raster.dataset.offsets[band - 1]
    return values


def values_at(raster: Raster, bands: list[int], xy: Floats, crs: str | None) -> Floats:
    """(places, bands): `band_values` at some places, and NaN off the raster."""
    cells, values = CellFinder.of(raster, crs)(xy), np.full((len(xy), len(bands)), np.nan)
    require((cells >= 0).any(), f"{raster.path} covers none of the sites; check its CRS and extent")
    inside = np.flatnonzero(cells >= 0)
    row, column = np.divmod(cells[inside], raster.dataset.width)
    tile = row // _TILE * raster.dataset.width + column // _TILE
    order = np.argsort(tile)  # as the file has them
    for own in np.split(order, np.flatnonzero(np.diff(tile[order])) + 1):
        down, across = row[own] - (top := row[own].min()), column[own] - (left := column[own].min())
        height, width = down.max() + 1, across.max() + 1
        window = band_values(raster, bands, ((top, top + height), (left, left + width)))
        values[inside[own]] = window[:, down * width + across].T
    return values


@dataclass(frozen=True)
class CellFinder:
    """Finds places in `crs` on a raster's grid. Where either has no CRS, they are taken alike."""

    transform: Any
    shape: tuple[int, int]
    own_crs: str | None
    crs: str | None

    @classmethod
    def of(cls, raster: Raster, crs: str | None) -> "CellFinder":
        own = None if is_planar(raster.crs) else raster.crs
        return cls(raster.dataset.transform, raster.dataset.shape, own, crs)

    def __call__(self, xy: Floats) -> Ints:
        """Each place's cell, counted row by row, or -1."""
        height, width = self.shape
        x, y = (reproject(xy, self.crs, self.own_crs) if self.crs and self.own_crs else xy).T
        with np.errstate(invalid="ignore"):  # places that the raster's CRS does not have
            if self.own_crs and parse_crs(self.own_crs).is_geographic:
                middle = places(self.transform, width / 2, height / 2)[0, 0]
                x = x + 360 * np.rint((middle - x) / 360)
            column, row = np.floor(places(~self.transform, x, y)).T
            inside = (column >= 0) & (column < width) & (row >= 0) & (row < height)
            return np.where(inside, row * width + column, -1).astype(np.int64)
