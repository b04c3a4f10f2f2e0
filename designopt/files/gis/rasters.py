"""Rasters, with their own CRS, placement, nodata and class names."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import ArrayLike

from designopt.files.tables.coordinates import frame_for
from designopt.files.tables.text import reading
from designopt.model.arrays import Floats
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import Frame, is_planar, own_crs, parse_crs

DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid", ".img": "HFA"}

_NAME, _VALUE, _TEXT = "2", "5", "2"  # GDAL's codes for the use and type of an attribute's column


@dataclass(frozen=True, eq=False)
class Raster:
    """An open raster. `crs` is the stated one or else the file's, and None if there is neither."""

    path: Path
    dataset: Any  # rasterio's
    crs: str | None

    def read(self, bands: int | list[int] | None = None, window: Any = None) -> Any:
        """A masked array, in which nodata and all that is not finite is masked."""
        cells = self.dataset.read(bands, window=window, masked=True)
        return np.ma.MaskedArray(cells.data, np.ma.getmaskarray(cells) | ~np.isfinite(cells.data))

    def places(self, column: ArrayLike, row: ArrayLike) -> Floats:
        """The centres of some cells."""
        return places(self.dataset.transform, np.add(column, 0.5), np.add(row, 0.5))

    def frame(self, key: str) -> Frame:
        """The frame of the raster's ground. `key` is where the user can state a CRS."""
        require(
            self.crs is not None,
            f'{self.path} does not say what CRS it is in; set {key} to it, or to "planar"',
        )
        probes = np.meshgrid(*(np.linspace(0, size - 1, 9) for size in self.dataset.shape[::-1]))
        return frame_for(self.places(*map(np.ravel, probes)), self.crs, str(self.path), key=key)

    def class_names(self, band: int = 1) -> dict[float, str]:
        """Each value's name, from the band's categories or its attribute table."""
        import rasterio.shutil

        # rasterio gives neither, but GDAL lists both when it describes the file as a VRT.
        with rasterio.MemoryFile(ext=".vrt") as description:
            rasterio.shutil.copy(self.dataset, description.name, driver="VRT")
            own = ElementTree.fromstring(description.read()).findall("VRTRasterBand")[band - 1]
        names = {float(value): name.text for value, name in enumerate(own.iter("Category"))}
        fields = [(field.findtext("Usage"), field) for field in own.iter("FieldDefn")]
        named = [at for at, (use, _) in enumerate(fields) if use == _NAME]
        named += [at for at, (_, field) in enumerate(fields) if field.findtext("Type") == _TEXT]
        valued = [
            at
            for at, (use, field) in enumerate(fields)
            if use == _VALUE or field.findtext("Name", "").lower() == "value"
        ]
        for row in own.iter("Row") if named else ():
            value = row[valued[0]].text if valued else row.get("index")
            names[float(value or "nan")] = row[named[0]].text
        return {value: name.strip() for value, name in names.items() if name and name.strip()}


def places(transform: Any, across: ArrayLike, down: ArrayLike) -> Floats:
    """Coordinates, from distances in cells from a raster's first corner."""
    a, b, c, d, e, f = transform[:6]
    across, down = np.asarray(across), np.asarray(down)
    return np.column_stack([a * across + b * down + c, d * across + e * down + f])


def is_raster(source: Any) -> bool:
    return isinstance(source, str | Path) and Path(source).suffix.lower() in DRIVERS


@contextmanager
def open_raster(path: str | Path, key: str = "crs", crs: str | None = None) -> Iterator[Raster]:
    """Open a raster by the driver of its suffix. `key` is where the user can state its `crs`."""
    path = Path(path)
    require(is_raster(path), f"{path} is not a raster that is read ({', '.join(DRIVERS)})")
    try:
        import rasterio
    except ImportError:
        raise DesignoptError(
            f"{path} is a raster, which needs an extra: pip install 'designopt[raster]'"
        ) from None
    with reading(path):
        path.open("rb").close()
        _check_sidecars(path)
    try:
        with (
            warnings.catch_warnings(
                action="ignore", category=rasterio.errors.NotGeoreferencedWarning
            ),
            rasterio.open(path.absolute(), driver=DRIVERS[path.suffix.lower()]) as dataset,
        ):
            # A CRS's nearest EPSG code may have another datum, so only its full text will do.
            own = own_crs(parse_crs(dataset.crs.to_wkt())) if dataset.crs else None
            # With no placement, GDAL gives pixel numbers, which only a planar problem can use.
            in_pixels = is_planar(crs) if crs else not (own or dataset.gcps[0])
            transform = dataset.transform
            sound = np.isfinite(transform[:6]).all() and not transform.is_degenerate
            require(
                sound and (in_pixels or not transform.is_identity),
                f"{path} does not say where its cells lie; georeference it (or warp it, if it has "
                f'control points), or set {key} to "planar" to work in pixels',
            )
            yield Raster(path, dataset, crs or own)
    except rasterio.errors.RasterioError as error:
        reason = error.__cause__ or error
        raise DesignoptError(f"{path} cannot be read as a raster: {reason}") from None


def _check_sidecars(path: Path) -> None:
    """GDAL opens a raster's mask and overviews with any driver, even one that uses the network."""
    for suffix in ".msk", ".MSK", ".ovr", ".OVR":
        if (sidecar := path.with_name(path.name + suffix)).is_file():
            with sidecar.open("rb") as file:
                require(file.read(2) in (b"II", b"MM"), f"{sidecar} is not a TIFF; remove it")
