"""A raster's band of classes, and any of its classes as a mask over the sites."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.imagery import CellFinder
from designopt.files.gis.rasters import Raster, places
from designopt.files.tables.cells import cell_key
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame, reproject
from designopt.model.geo.lines import Segments
from designopt.model.limits import MAX_SITES, check_limit
from designopt.model.sites import Sites

MAX_CELLS = 250_000_000

_STRIP = 64  # rows of cells placed at once, which keeps the working arrays small
_DRAWN = 400  # cells a side, at most, of a mask on a map


@dataclass(frozen=True, eq=False)
class ClassTable(Table):
    """One row for each value of a band. Its column `class` also answers to the classes' names."""

    nodata: float | None = None

    def matches(self, column: Any, wanted: Any) -> Mask:
        wanted = list(wanted)
        require(
            self.nodata not in [cell_key(str(value)) for value in wanted],
            f"{self.label} declares {self.nodata or 0:g} as its nodata value, so those cells hold "
            "no class; if it is one, unset nodata (gdal_edit -unsetnodata), or else do not list it",
        )
        found = super().matches(column, wanted)
        return found | super().matches("class name", wanted) if self.find("class name") else found

    def lacks(self, column: Any, wanted: Any) -> list[object]:
        absent = super().lacks(column, wanted)
        return super().lacks("class name", absent) if self.find("class name") else absent

    def values(self, column: Any) -> list[str]:
        names = self.text("class name") if self.find("class name") else [""] * len(self)
        pairs = zip(self.text("class"), names, strict=True)
        return [f"{value} ({name})" if name else value for value, name in pairs]

    def check_no_codes(self, rows: Mask, key: str) -> None:
        """Refuse a code for missing values, such as -9999, among the classes in `rows`."""
        values = self.columns[0]
        if len(codes := values[rows & missing_codes(values)]):
            raise DesignoptError(
                f"{self.label} holds {codes[0]:g}, a code for no data that it does not declare as "
                f"nodata; declare it, or list the classes to use in {key}"
            )


@dataclass(frozen=True, eq=False)
class ClassBand:
    """A band's cells, as a masked array, and its distinct values."""

    cells: Any
    classes: ClassTable
    transform: Any
    crs: str | None

    @classmethod
    def read(cls, raster: Raster, band: int, key: str) -> "ClassBand":
        label, dataset = str(raster.path), raster.dataset
        check_limit(dataset.width * dataset.height, MAX_CELLS, f"cells in {label}", "crop it")
        require(band <= dataset.count, f"{key} is {band}, but {label} has only {dataset.count}")
        cells = raster.read(band)
        values = np.unique(cells.compressed())
        require(len(values), f"{label} holds nothing but nodata")
        columns: dict[str, NDArray[Any]] = {"class": values}
        if names := raster.class_names(band):
            columns["class name"] = np.array([names.get(v, "") for v in values.tolist()], object)
        rows, nodata = np.arange(len(values)) + 1, dataset.nodatavals[band - 1]
        classes = ClassTable(label, list(columns), list(columns.values()), rows, nodata=nodata)
        return cls(cells, classes, dataset.transform, raster.crs)

    def holding(self, rows: Mask) -> Mask:
        """The cells of some of the classes."""
        return np.isin(self.cells.data, self.classes.columns[0][rows]) & ~self.cells.mask

    def centres(self, rows: Mask, frame: Frame, spacing: float) -> tuple[Floats, NDArray[Any]]:
        """The centres of some classes' cells, about `spacing` apart, and each one's class's row."""
        middle = np.add([[0, 1, 0], [0, 0, 1]], np.reshape(self.cells.shape[::-1], (2, 1)) / 2)
        corner, *beside = frame.measure(places(self.transform, *middle))
        cell = np.linalg.norm(beside - corner, axis=1)
        skip_x, skip_y = map(int, np.clip(np.rint(spacing / np.fmax(cell, 1e-100)), 1, MAX_CELLS))
        kept, values = self.holding(rows)[::skip_y, ::skip_x], self.classes.columns[0]
        count = int(kept.sum())
        check_limit(count, MAX_SITES, f"sites in {self.classes.label}", "thin them with spacing")
        xy, row = np.empty((count, 2)), np.empty(count, np.min_scalar_type(len(values)))
        done = 0
        for top in range(0, len(kept), _STRIP):
            down, across = np.nonzero(kept[top : top + _STRIP])
            down, across, strip = (
                (down + top) * skip_y,
                across * skip_x,
                slice(done, done + len(down)),
            )
            xy[strip] = places(self.transform, across + 0.5, down + 0.5)
            row[strip] = np.searchsorted(values, self.cells.data[down, across])
            done = strip.stop
        return xy, row


@dataclass(frozen=True, eq=False)
class CellMask:
    """Some cells of a raster, to be set against sites in `frame`."""

    cells: Mask
    transform: Any
    crs: str | None
    frame: Frame
    bounded: bool = True  # whether the raster's own border is an edge

    def covers(self, sites: Sites, buffer: float = 0.0) -> Mask:
        """Which sites lie in the cells, or at most `buffer` from them."""
        cell = CellFinder(self.transform, self.cells.shape, self.crs, self.frame.crs)(sites.xy)
        inside = self.cells.ravel()[cell] & (cell >= 0)
        if buffer:
            inside[~inside] = self.near_edge(sites.points[~inside], buffer)
        return inside

    def near_edge(self, points: Floats, distance: float) -> Mask:
        """Which measured points lie at most `distance` from a side between cells in and out."""
        return self._edges.within(points, distance) if self._edges else np.zeros(len(points), bool)

    @cached_property
    def _edges(self) -> Segments | None:
        cells = np.pad(self.cells, 1, "constant" if self.bounded else "edge")
        upright = np.argwhere((cells[1:-1, 1:] != cells[1:-1, :-1]).T)
        level = np.argwhere((cells[1:, 1:-1] != cells[:-1, 1:-1]).T)
        starts = np.vstack([upright, level])
        if not len(starts):
            return None
        ends = starts + np.repeat([[0, 1], [1, 0]], [len(upright), len(level)], axis=0)
        return Segments(*(self.frame.measure(self._corners(at)) for at in (starts, ends)))

    def for_maps(self) -> Any:
        """The cells as one geometry in the sites' own coordinates, coarsened if they are many."""
        import shapely
        from rasterio.features import shapes

        skip = -(-max(self.cells.shape) // _DRAWN)
        cells = np.ascontiguousarray(self.cells[::skip, ::skip])
        traced = [shapely.geometry.shape(patch) for patch, _ in shapes(cells.view(np.uint8), cells)]
        return shapely.transform(shapely.MultiPolygon(traced), lambda at: self._corners(at * skip))

    def _corners(self, corners: NDArray[Any]) -> Floats:
        """The sites' coordinates of some cells' corners, given as columns and rows."""
        xy = places(self.transform, *corners.T)
        return reproject(xy, self.crs, self.frame.crs) if self.crs and self.frame.crs else xy
