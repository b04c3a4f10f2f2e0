"""Classifying a raster block by block, into GeoTIFFs of the class and of its probability."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

import numpy as np
from numpy.typing import NDArray

from designopt.assess.classifier import Classifier, fitted_scale
from designopt.files.exports.palette import colour
from designopt.files.gis.imagery import feature_bands
from designopt.files.gis.rasters import open_raster
from designopt.files.tables.codes import missing_codes
from designopt.files.writing import whole_file, writing
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import require

Bytes = NDArray[np.uint8]

_TILE = 256
_WINDOW_VALUES = 8_000_000  # read at once
_CHUNK = 8_192  # cells scored at once, which stay in the processor's cache
_GDAL_CACHE = 300 * 2**20  # bytes; left alone it takes 5% of the machine's memory
_PROBES = 50  # cells of each window by which the raster's units are judged


def raster_files(to: Path) -> list[Path]:
    """The classes, and their probabilities. Only a raster of one band shows colours in any GIS."""
    return [to, to.with_stem(f"{to.stem}-probability")]


def classify_raster(model: Classifier, source: Path, to: Path) -> Ints:
    """Write `raster_files`. Returns how many cells are blank, and then how many in each class."""
    with open_raster(source, crs="planar") as raster:  # cells need no place to be classified
        bands, own = feature_bands(raster, model.features, len(model.features)), raster.dataset
        units = np.array([own.scales, own.offsets])[:, np.subtract(bands, 1)]
        grid = {"width": own.width, "height": own.height, "crs": own.crs, "rpcs": own.rpcs}
        points, system = own.gcps
        grid |= {"gcps": points, "crs": system} if points else {"transform": own.transform}
    import rasterio

    counts, probes = np.zeros(len(model.names) + 1, np.int64), []
    with rasterio.Env(GDAL_CACHEMAX=_GDAL_CACHE), ExitStack() as files:
        drafts = [files.enter_context(whole_file(path)) for path in raster_files(to)]
        with _geotiff(drafts[0], grid) as classes, _geotiff(drafts[1], grid) as chances:
            _describe(model, classes, chances)
            for window, cells in _windows(source, bands):
                best, percent, some = _classify_cells(model, cells, *units)
                classes.write(best, 1, window=window)
                chances.write(percent, 1, window=window)
                counts += np.bincount(best.ravel(), minlength=len(counts))
                probes.append(some)
        require(counts[1:].any(), f"{source} has no cell with a usable value of every feature")
    _write_sidecars(model, to)
    model.warn_if_strange(np.concatenate(probes), "check the bands' order, scale and nodata")
    return counts


@contextmanager
def _geotiff(path: Path, grid: dict[str, Any]) -> Iterator[Any]:
    import rasterio

    form = {"count": 1, "dtype": "uint8", "nodata": 0, "tiled": True, "bigtiff": "if_safer"}
    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        path = path.absolute()
        with rasterio.open(
            path, "w", "GTiff", compress="deflate", zlevel=1, **form, **grid
        ) as file:
            yield file
        with rasterio.open(path, driver="GTiff") as file:
            file.checksum(1)  # closing raises nothing when the disk fills, but reading back does


def _describe(model: Classifier, classes: Any, chances: Any) -> None:
    shades = [(*bytes.fromhex(colour(index)[1:]), 255) for index in range(len(model.names))]
    classes.write_colormap(1, dict(enumerate([(0, 0, 0, 0), *shades])))
    classes.update_tags(1, **{f"CLASS_{at}": name for at, name in enumerate(model.names, 1)})
    classes.descriptions, chances.descriptions, chances.scales = ["class"], ["probability"], [0.01]


def _write_sidecars(model: Classifier, to: Path) -> None:
    """GDAL reads a GeoTIFF's class names from beside it. An earlier map's sidecars must go."""
    for path in raster_files(to):
        for suffix in ".aux.xml", ".ovr", ".msk", ".vat.dbf":
            with writing(path):
                path.with_name(path.name + suffix).unlink(missing_ok=True)
    root = Element("PAMDataset")
    names = SubElement(SubElement(root, "PAMRasterBand", band="1"), "CategoryNames")
    for name in "", *model.names:
        SubElement(names, "Category").text = "".join(filter(str.isprintable, name))
    indent(root)
    with whole_file(to.with_name(f"{to.name}.aux.xml")) as draft:
        ElementTree(root).write(draft, encoding="utf-8")


def _windows(source: Path, bands: list[int]) -> Iterator[tuple[Any, Any]]:
    """Windows of whole tiles, each with its masked (bands, rows, columns) cells."""
    with open_raster(source, crs="planar") as raster:
        height, width = raster.dataset.shape
        side = 2 * _TILE if raster.dataset.block_shapes[0][0] > _TILE else _TILE
        columns = side * max(_WINDOW_VALUES // (len(bands) * side**2), 1)
        for top in range(0, height, side):
            for left in range(0, width, columns):
                window = (top, min(top + side, height)), (left, min(left + columns, width))
                yield window, raster.read(bands, window)


def _classify_cells(
    model: Classifier, cells: Any, scales: Floats, offsets: Floats
) -> tuple[Bytes, Bytes, Floats]:
    """Each cell's class from 1 and its probability in percent, or 0; and a few of the cases."""
    stored = cells.data.reshape(len(cells), -1)

    def raw(some: Ints) -> Floats:
        return stored.take(some, axis=1).T * scales + offsets

    filled = _not_codes(stored, ~cells.mask.any(axis=0).ravel(), (model.reach - offsets) / scales)
    if (
        len(stored) > 2
        and model.is_strange(fitted_scale(offsets[None], model.features, model.log))[0]
    ):
        filled &= stored.any(axis=0)  # imagery is often padded with 0 in every band
    usable, (best, percent) = np.flatnonzero(filled), np.zeros((2, len(filled)), np.uint8)
    for start in range(0, len(usable), _CHUNK):
        chunk = usable[start : start + _CHUNK]
        found, chance = model.most_probable(raw(chunk))
        best[chunk], percent[chunk] = found + 1, np.rint(100 * np.nan_to_num(chance))
    probes = fitted_scale(raw(usable[:: len(usable) // _PROBES + 1]), model.features, model.log)
    return best.reshape(cells.shape[1:]), percent.reshape(cells.shape[1:]), probes


def _not_codes(stored: NDArray[Any], filled: Mask, reach: Floats) -> Mask:
    """The filled cells, less those with a code such as -9999 that the file does not declare.

    A code is judged beside the values that the model expects, as a window may hold nothing else.
    """
    for band, expected in zip(stored, reach.T, strict=True):
        held = band if filled.all() else band[filled]
        for extreme in (held.min(), held.max()) if len(held) else ():
            if missing_codes(np.array([extreme, *expected, -1], np.float32))[0]:
                filled = filled & (band != extreme)
    return filled
