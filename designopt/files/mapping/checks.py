"""A holdout that has been checked on the ground, read for a map's accuracy."""

import logging
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.imagery import values_at
from designopt.files.gis.points import Points, read_points, read_rows
from designopt.files.gis.rasters import open_raster
from designopt.files.mapping.results import read_labels
from designopt.files.tables.cells import cell_key
from designopt.files.tables.coordinates import read_xy
from designopt.files.tables.table import Table, listing
from designopt.mapping.accuracy import Accuracy
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.errors import require
from designopt.model.geo.frame import WGS84
from designopt.model.limits import check_limit

MAX_LABELS = 200
PROBABILITY = "inclusion_probability"

log = logging.getLogger("designopt")


def accuracy(checked: Any, map: str | Path | None = None) -> Accuracy:
    """Estimate a map's accuracy and its classes' areas from a holdout with `truth` added.

    `checked` is a path or a data frame. The mapped classes are in its column `class`, or are read
    from the raster `map`.
    """
    required = "stratum", PROBABILITY, "truth"
    if map is None:
        table = read_rows(checked, "the holdout", *required, "class")
        mapped = read_labels(table, "class")
    else:
        points = read_points(checked, "the holdout", *required)
        table, mapped = points.table, _classes_at(points, Path(map))
    require(len(table), f"{table.label} has no rows")
    table.check(
        table.text("stratum") != "", "stratum is missing; copy it from the holdout as drawn"
    )
    truth = read_labels(table, "truth")
    strata, stratum = _numbered(table.text("stratum"))
    known = (mapped != "") & (truth != "")
    probability = _probabilities(table, strata, stratum, known)
    names, codes = _numbered(np.concatenate([mapped[known], truth[known]]), strata)
    check_limit(len(names), MAX_LABELS, f"classes in {table.label}", "check class and truth")
    shown, found = np.split(codes, 2)
    _check_labels(table, names, shown, found, strata)
    area = table.numbers("cell_area")[known] if table.find("cell_area") else None
    require(area is None or (area > 0).all(), f"{table.label}: cell_area must be above 0")
    return Accuracy(names, shown, found, stratum[known], probability, area)


def _classes_at(points: Points, path: Path) -> NDArray[np.object_]:
    """The name, or else the number, of the raster's class at each site."""
    xy, crs = points.xy, points.crs
    with open_raster(path) as raster:
        if not crs and raster.crs and points.table.find("lon") and points.table.find("lat"):
            xy, crs = read_xy(points.table, "lon", "lat"), WGS84
        codes, names = values_at(raster, [1], xy, crs)[:, 0], raster.class_names()
    return np.array(
        ["" if np.isnan(code) else names.get(code, f"{code:g}") for code in codes], object
    )


def _numbered(labels: Any, first: list[str] | None = None) -> tuple[list[str], Ints]:
    """The distinct labels, with case and spacing set aside, and which one each is.

    Those that are in `first` come first, in its order.
    """
    keys = [cell_key(label) for label in labels]
    spelling: dict[float | str, str] = {}
    for key, label in zip(keys, labels, strict=True):
        spelling.setdefault(key, label)
    leading = [key for key in map(cell_key, first or ()) if key in spelling]
    index = {key: at for at, key in enumerate(dict.fromkeys([*leading, *spelling]))}
    return [spelling[key] for key in index], np.array([index[key] for key in keys], np.int64)


def _probabilities(table: Table, strata: list[str], stratum: Ints, known: Mask) -> Floats:
    """The checked sites', lowered so that they also stand for their stratum's unchecked ones."""
    probability = table.numbers(PROBABILITY)
    table.check(
        (probability > 0) & (probability <= 1), f"{PROBABILITY} must be above 0 and at most 1"
    )
    reached = np.bincount(stratum, known / probability)
    counts = np.bincount(stratum, known)
    for name, count in zip(strata, counts, strict=True):
        require(
            count,
            f"{table.label} has no row with both class and truth in the stratum {name!r}, so "
            "nothing is known of that ground; check some of its sites",
        )
    whole: Any = np.bincount(stratum, 1 / probability)
    if table.find("stratum_size"):  # which also shows rows that were deleted
        whole = _stratum_sizes(table, strata, stratum, probability)
    if unchecked := int(np.sum(counts * (whole / reached - 1)).round().clip(0)):
        log.warning(
            f"{unchecked:,} of the holdout's sites lack a class or a truth. They are taken to be "
            "like the rest of their stratum; if they are not, the figures are biased."
        )
    probability = np.minimum(probability * (reached / whole)[stratum], 1)
    if lone := [strata[at] for at in stratum[known & (counts[stratum] == 1) & (probability < 1)]]:
        log.warning(f"Standard errors are rough, as these strata have one site: {listing(lone)}.")
    return probability[known]


def _stratum_sizes(table: Table, strata: list[str], stratum: Ints, probability: Floats) -> Floats:
    first, rows = np.unique(stratum, return_index=True, return_counts=True)[1:]
    stated = table.numbers("stratum_size", codes=False)
    sizes = stated[first]
    table.check(
        (stated == sizes[stratum]) & (stated >= rows[stratum]),
        "stratum_size does not fit the stratum's other rows; copy both from the holdout as drawn",
    )
    # Under two spellings, a stratum's ground would count twice.
    drawn = np.rint(sizes * probability[first])
    for one, other in combinations(np.flatnonzero(rows < drawn), 2):
        require(
            sizes[one] != sizes[other] or rows[one] + rows[other] > drawn[one],
            f"{table.label}: {strata[one]!r} and {strata[other]!r} seem to be one stratum; spell "
            "it one way or, if they are two, put their deleted rows back with an empty truth",
        )
    return sizes


def _check_labels(
    table: Table, names: list[str], mapped: Ints, truth: Ints, strata: list[str]
) -> None:
    """A misspelt truth would pass for a mistake of the map's."""
    true, shown = ([names[at] for at in np.unique(own)] for own in (truth, mapped))
    expected = {cell_key(name) for name in (*shown, *" + ".join(strata).split(" + "))}
    strange = [name for name in true if cell_key(name) not in expected]
    require(
        len(strange) < len(true) and (set(true) & set(shown) or len(shown) == 1),
        f"{table.label}: truth holds {listing(true)}, but the map's classes are {listing(shown)}; "
        "call the classes by the same names in both",
    )
    if strange:
        log.warning(
            f"These truths are neither mapped classes nor strata, so each counts as a mistake of "
            f"the map's; check their spelling: {listing(strange)}."
        )
