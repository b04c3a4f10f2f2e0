"""Candidate sites at the cell centres of a class raster."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from designopt.files.keys.schema import SitesKeys
from designopt.files.problem.candidates import Candidates
from designopt.files.tables.coordinates import frame_for
from designopt.files.tables.filters import select
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.lines import nearest_point
from designopt.model.limits import MAX_SITES, check_limit
from designopt.model.sites import Sites

MAX_CELLS = 250_000_000


@dataclass(frozen=True, eq=False)
class RasterCandidates(Candidates):
    """The table has one row for each value in the band, in the column `class`."""

    band: Any = None
    transform: Any = None

    def near_edge(self, rows: Mask, among: Mask, distance: float) -> Mask:
        region = np.isin(self.band.data, self.attributes("edge_buffer").columns[0][rows])
        region &= ~self.band.mask
        # From a cell's centre, the nearest point of an edge is one of its ends or its middle.
        # In half cells from the raster's corner those are whole numbers.
        width = 2 * region.shape[1] + 1
        i, j = np.nonzero(region[:, 1:] != region[:, :-1])
        upright = ((2 * i + 1) * width + 2 * j + 2)[:, None] + [-width, 0, width]
        i, j = np.nonzero(region[1:] != region[:-1])
        level = ((2 * i + 2) * width + 2 * j + 1)[:, None] + [-1, 0, 1]
        marks = np.sort(np.concatenate([upright, level]), axis=None)
        down, across = np.divmod(marks[np.diff(marks, prepend=-1) > 0], width)
        edges = self.sites.frame.measure(_place(self.transform, across / 2, down / 2))
        return nearest_point(self.sites.points[among], edges, distance)[0] < np.inf


def raster_candidates(keys: SitesKeys) -> Candidates:
    label = str(keys.file)
    band, transform, crs = _open(keys)
    require(
        crs is not None,
        f'{label} does not say what CRS it is in; set sites.crs, or crs = "planar" for plain x, y',
    )
    height, width = band.shape
    across, down = np.meshgrid(np.linspace(0.5, width - 0.5, 9), np.linspace(0.5, height - 0.5, 9))
    frame = frame_for(_place(transform, across.ravel(), down.ravel()), crs, label)
    middle = np.add([[0, 1, 0], [0, 0, 1]], [[(width - 1) / 2], [(height - 1) / 2]])
    corner, *beside = frame.measure(_place(transform, *middle))
    cell = np.linalg.norm(beside - corner, axis=1)
    skip_x, skip_y = np.clip(np.rint((keys.spacing or 0) / cell), 1, MAX_CELLS).astype(int)
    kept = band[::skip_y, ::skip_x]
    classes = np.unique(band.compressed())
    require(len(classes), f"{label} holds nothing but nodata")
    table = Table(label, ["class"], [classes], np.arange(len(classes)) + 1)
    valid = ~kept.mask
    if keys.where:
        valid &= np.isin(kept.data, classes[select(table, "sites.where", keys.where)])
    check_limit(valid.sum(), MAX_SITES, f"sites in {label}", "thin them with sites.spacing")
    i, j = np.nonzero(valid)
    sites = Sites(_place(transform, j * skip_x + 0.5, i * skip_y + 0.5), frame)
    row = np.searchsorted(classes, kept.data[valid])
    return RasterCandidates(sites, table, np.arange(len(sites)), row, band, transform)


def _place(transform: Any, across: Floats, down: Floats) -> Floats:
    a, b, c, d, e, f = transform[:6]
    return np.column_stack([a * across + b * down + c, d * across + e * down + f])


def _open(keys: SitesKeys) -> tuple[Any, Any, str | None]:
    try:
        import rasterio
    except ImportError:
        raise DesignoptError(
            f"{keys.file} is a raster, which needs an extra: pip install 'designopt[raster]'"
        ) from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            with rasterio.open(keys.file) as raster:
                cells = raster.width * raster.height
                check_limit(cells, MAX_CELLS, f"cells in {keys.file}", "crop or resample it")
                require(
                    keys.band <= raster.count,
                    f"sites.band is {keys.band}, but {keys.file} has only {raster.count}",
                )
                band = raster.read(keys.band, masked=True)
                band.mask = np.ma.getmaskarray(band) | ~np.isfinite(band.data)
                return band, raster.transform, keys.crs or (str(raster.crs) if raster.crs else None)
    except rasterio.errors.RasterioError as error:
        reason = error.__cause__ or error
        raise DesignoptError(f"{keys.file} cannot be read as a raster: {reason}") from None
