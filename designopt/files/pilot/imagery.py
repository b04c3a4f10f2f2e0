"""A survey with no fieldwork: an image's values at the cells of an old class map."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.imagery import band_names, values_at
from designopt.files.gis.rasters import Raster, open_raster
from designopt.files.pilot.legend import Legend
from designopt.files.pilot.sites import LabelledSites
from designopt.files.pilot.survey import Survey
from designopt.files.tables.table import find_column, listing
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import DesignoptError, require

_CENSUS = 400_000  # cells of all classes together, for the means and the covariance
_PILOT, _LEAST_OF_A_CLASS, _MOST_OF_A_CLASS = 2000, 60, 300  # cells, for the correlations
_NOTABLE_GAP = 0.05


def survey_of_image(
    candidates: LabelledSites, image: str | Path, bands: Sequence[str], log: bool, crs: str | None
) -> Survey:
    legend = Legend.of(candidates.source, candidates.labels, [], candidates.titles)
    require(len(legend) >= 2, f"{candidates.source} holds only one class; a fit needs two or more")
    classes = legend.classes(candidates.labels).astype(np.int8)[candidates.label]
    random, frame = np.random.default_rng(0), candidates.sites.frame
    most = _CENSUS if len(classes) <= _CENSUS else _CENSUS // len(legend)
    cells = _some_of_each(classes, most, random)
    xy = candidates.sites.xy[cells]
    with open_raster(image, "--crs", crs if frame.crs is None else None) as raster:
        features = _bands(raster, bands)
        values = values_at(raster, list(features.values()), xy, frame.crs)
    seen = ~np.isnan(values).any(axis=1)
    require(
        seen.any(),
        f"{image} has no values at the cells of {candidates.source}; check that the two overlap, "
        "and that each states its own CRS",
    )
    values = _logs(values[seen], features, image) if log else values[seen]
    sample, times = classes[cells[seen]].astype(int), np.zeros(len(values))
    census = Pilot(values, sample, xy[seen], times, frame, len(legend))
    size = int(np.clip(_PILOT // len(legend), _LEAST_OF_A_CLASS, _MOST_OF_A_CLASS))
    pilot = census.take(_some_of_each(sample, size, random))
    notes = []
    if (gap := 1 - seen.mean()) > _NOTABLE_GAP:
        notes.append(
            f"{Path(image).name} has no values at {gap:.0%} of the map's cells that were tried. "
            "They stay candidates; keep the design off them with sites.within."
        )
    if frame.crs is None and crs is None:
        notes.append(
            f"{Path(candidates.source).name} states no CRS, so its x and y are taken as plain; GPS "
            "files need --crs."
        )
    survey = Survey(pilot, str(image), tuple(features), log, legend, candidates, own_sites=False)
    return replace(survey, notes=tuple(notes), census=census).without_lone_sites()


def _some_of_each(classes: NDArray[Any], size: int, random: np.random.Generator) -> Ints:
    """The rows of at most `size` random members of each class."""
    members = (np.flatnonzero(classes == index) for index in range(classes.max() + 1))
    return np.concatenate(
        [np.sort(random.choice(own, min(size, len(own)), False)) for own in members]
    )


def _bands(raster: Raster, wanted: Sequence[str]) -> dict[str, int]:
    """The number of each band that is wanted, by its name; by default all but transparency."""
    known = {
        name: number
        for number, name in enumerate(band_names(raster), 1)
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


def _logs(values: Floats, names: Iterable[str], image: str | Path) -> Floats:
    for name, least in zip(names, values.min(axis=0), strict=True):
        require(
            least > 0,
            f"{image}: {name} holds {least:g}, and --log needs values above zero; leave out --log",
        )
    return np.log(values)
