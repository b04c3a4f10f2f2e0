"""A survey with no fieldwork: an image's values at the cells of an old class map."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from designopt.files.gis.rasters import Raster, open_raster, places
from designopt.files.pilot.legend import Legend
from designopt.files.pilot.sites import LabelledSites
from designopt.files.pilot.survey import Survey
from designopt.files.tables.codes import missing_codes
from designopt.files.tables.table import find_column, listing
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import is_planar, reproject

_CENSUS = 400_000  # cells of all classes together, for the means and the covariance
_PILOT, _LEAST_OF_A_CLASS, _MOST_OF_A_CLASS = 2000, 60, 300  # cells, for the correlations
_CELLS_AT_ONCE = 4_000_000
_NOTABLE_GAP = 0.05


def survey_of_image(
    candidates: LabelledSites, image: str | Path, bands: Sequence[str], log: bool, crs: str | None
) -> Survey:
    legend = Legend.of(candidates.source, candidates.labels, [], candidates.titles)
    require(len(legend) >= 2, f"{candidates.source} holds only one class; a fit needs two or more")
    classes = legend.classes(candidates.labels).astype(np.int8)[candidates.label]
    random, frame = np.random.default_rng(0), candidates.sites.frame
    most = _CENSUS if len(classes) <= _CENSUS else _CENSUS // len(legend)
    cells = np.concatenate([_some(classes == i, most, random) for i in range(len(legend))])
    xy = candidates.sites.xy[cells]
    with open_raster(
        image, "--crs", "planar" if frame.crs is None and is_planar(crs) and crs else None
    ) as raster:
        features = _bands(raster, bands)
        placed = (
            reproject(xy, frame.crs, raster.crs) if frame.crs and not is_planar(raster.crs) else xy
        )
        values = _values_at(raster, list(features.values()), placed)
    seen = ~np.isnan(values).any(axis=1)
    require(
        seen.any(),
        f"{image} has no values at the cells of {candidates.source}; check that the two overlap, "
        "and that each states its own CRS",
    )
    values = _checked(values[seen], list(features), log, str(image))
    census = Pilot(
        values,
        classes[cells[seen]].astype(int),
        xy[seen],
        np.zeros(len(values)),
        frame,
        len(legend),
    )
    size = int(np.clip(_PILOT // len(legend), _LEAST_OF_A_CLASS, _MOST_OF_A_CLASS))
    pilot = census.take(
        np.concatenate([_some(census.sample == i, size, random) for i in range(len(legend))])
    )
    notes = []
    if (gap := 1 - seen.mean()) > _NOTABLE_GAP:
        notes.append(
            f"{Path(image).name} has no values at {gap:.0%} of the map's cells that were tried. "
            "They stay candidates; keep the design off them with sites.within."
        )
    if frame.crs is None and crs is None:
        notes.append(
            f"{Path(candidates.source).name} states no CRS, so its x and y are taken as plain; GPS files need --crs."
        )
    survey = Survey(
        pilot,
        str(image),
        tuple(features),
        log,
        legend,
        candidates,
        False,
        notes=tuple(notes),
        census=census,
    )
    return survey.without_lone_sites()


def _some(among: Mask, size: int, random: np.random.Generator) -> Ints:
    rows = np.flatnonzero(among)
    return rows if len(rows) <= size else np.sort(random.choice(rows, size, replace=False))


def _bands(raster: Raster, wanted: Sequence[str]) -> dict[str, int]:
    """The number of each band that is wanted, by its name; by default all but transparency."""
    names = [(name or "").strip() for name in raster.dataset.descriptions]
    known = {
        name if name and names.count(name) == 1 else f"band{number}": number
        for number, name in enumerate(names, 1)
        if raster.dataset.colorinterp[number - 1].name != "alpha"
    }
    chosen = {}
    for name in (name.strip() for entry in wanted for name in entry.split(",")):
        if (found := find_column(list(known), name)) is None:
            raise DesignoptError(
                f"{raster.path} has no band {name!r}; its bands are {listing(list(known))}"
            )
        chosen[found] = known[found]
    return chosen or known


def _values_at(raster: Raster, bands: list[int], xy: Floats) -> Floats:
    """(places, bands): the values of the cells that the places lie in, or NaN."""
    height, width = raster.dataset.shape
    with np.errstate(invalid="ignore"):  # places that the raster's CRS does not reach
        column, row = np.floor(places(~raster.dataset.transform, *xy.T)).T
    inside = np.flatnonzero((column >= 0) & (column < width) & (row >= 0) & (row < height))
    column, row = column[inside].astype(int), row[inside].astype(int)
    values = np.full((len(xy), len(bands)), np.nan)
    strips = row // max(_CELLS_AT_ONCE // (width * len(bands)), 1)
    for strip in np.unique(strips):
        down, across = row[own := strips == strip], column[own]
        window = (down.min(), down.max() + 1), (across.min(), across.max() + 1)
        cells = raster.read(bands, window)[:, down - down.min(), across - across.min()]
        values[inside[own]] = cells.astype(float).filled(np.nan).T
    return values


def _checked(values: Floats, names: list[str], log: bool, image: str) -> Floats:
    for name, band in zip(names, values.T, strict=True):
        coded = missing_codes(band)
        require(
            not coded.any(),
            f"{image}: {name} holds {band[coded.argmax()]:g}, a code for no data that it does not "
            "declare as nodata; declare it (gdal_edit -a_nodata)",
        )
        require(
            not log or band.min() > 0,
            f"{image}: {name} holds {band.min():g}, and --log needs values above zero; leave out --log",
        )
    return np.log(values) if log else values
