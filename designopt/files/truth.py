"""The known values of a problem's ground: a table, a layer of points, or rasters."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from designopt.comparison.truth import Truth
from designopt.files.designs import TIME, read_times
from designopt.files.gis.imagery import CellFinder, band_values, feature_bands
from designopt.files.gis.layers import is_layer
from designopt.files.gis.points import Points, read_points
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.mapping.results import SITE, feature_columns, read_sites, read_values
from designopt.files.tables.coordinates import X, Y
from designopt.files.tables.reading import read_table
from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Floats, Ints
from designopt.model.errors import DesignoptError, require
from designopt.model.geo.frame import WGS84, reproject
from designopt.model.limits import check_limit
from designopt.model.problem import Problem
from designopt.model.times import Times, as_days

MAX_VALUES = 250_000_000

_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?(0[1-9]|1[012])[-_.]?([0-3]\d)(?!\d)")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_ROUNDING = 0.01  # of the usual distance between neighbours, by which a place may be off


def read_truth(problem: Problem, source: Any) -> Truth:
    """Read the features' raw values on a problem's ground, for `compare`.

    `source` is a table or data frame, a layer of points, a raster, or a list or a folder of rasters
    with their times in their names.
    """
    if isinstance(source, str | Path) and Path(source).is_dir() and not is_layer(source):
        truth = _series(problem, sorted(filter(is_raster, Path(source).iterdir())), str(source))
    elif isinstance(source, list | tuple):
        truth = _series(problem, [Path(path) for path in source], "the list of rasters")
    elif is_raster(source):
        truth = _raster(problem, Path(source))
    else:
        truth = _table(problem, source)
    revisited = len(problem.times) > 1 and any(own.max_visits != 1 for own in problem.samples)
    require(
        truth.times is not None or not revisited,
        f"{truth.label} has values for one time, but the problem has {len(problem.times):,}; give "
        "a table with a time column, or a folder of rasters with their times in their names",
    )
    return truth


def _raster(problem: Problem, path: Path) -> Truth:
    """One time's features or, one time after another, those of all the problem's times."""
    count, times = problem.stated.classes.feature_count, problem.times
    with open_raster(path, "the file's CRS") as raster:
        dataset = raster.dataset
        stacked = len(times) > 1 and dataset.count == count * len(times)
        bands = list(dataset.indexes) if stacked else feature_bands(raster, problem.features, count)
        _check_size(dataset.width * dataset.height * len(bands), str(path))
        layers = [part.T for part in np.split(band_values(raster, bands), len(bands) // count)]
        finder = CellFinder.of(raster, problem.sites.frame.crs)
    return Truth(layers, finder, times if stacked else None, str(path))


def _series(problem: Problem, paths: Sequence[Path], label: str) -> Truth:
    """A raster for each time. Those of times that the problem does not use are left unread."""
    dated: dict[float, Path] = {}
    for path in paths:
        require(is_raster(path), f"{path} is no raster; give one table, or only rasters")
        if (time := _time_in(path, problem.times)) is not None:
            twin = dated.setdefault(time, path)
            require(twin == path, f"{twin} and {path} are named for the same time; keep one")
    times = _wanted_times(problem, np.array(sorted(dated)), label)
    parts: list[Truth] = []
    for time in times.values:
        parts.append(_raster(problem, dated[time]))
        require(
            parts[-1].locate == parts[0].locate and parts[-1].times is None,
            f"{parts[-1].label} is not on the grid of {parts[0].label}, or holds several times; "
            "give each time's features on one grid",
        )
        _check_size(parts[0].layers[0].size * len(times), label)
    return Truth([part.layers[0] for part in parts], parts[0].locate, times, label)


def _time_in(path: Path, times: Times) -> float | None:
    """The date in a file's name or, where times are numbers, its last number."""
    if times.kind == "number":
        numbers = _NUMBER.findall(path.stem)
        return float(numbers[-1]) if numbers else None
    if (found := _DATE.search(path.stem)) is None:
        return None
    try:
        return float(as_days([np.datetime64("-".join(found.groups()))])[0])
    except ValueError:
        raise DesignoptError(f"{path} is named for a date that does not exist; rename it") from None


def _wanted_times(problem: Problem, held: Floats, label: str) -> Times:
    """Those of the times held, rising, that the problem uses. They must include its own."""
    needed = problem.times.values
    if problem.target.times is not None:
        needed = np.union1d(needed, problem.target.times)
    found = Times(held).locate(needed) if len(held) else np.full(len(needed), -1)
    require(
        2 * np.sum(found >= 0) >= len(needed),
        f"{label} has no values for the times {listing(problem.times.labels(needed[found < 0]), 4)}"
        f" (it has {listing(problem.times.labels(held), 4)}); set the problem's times to its own",
    )
    found = np.append(found, Times(held).locate(problem.existing.time))
    return Times(held[np.unique(found[found >= 0])], problem.times.kind)


def _table(problem: Problem, source: Any) -> Truth:
    table, xy = _rows(problem, source)
    require(len(table), f"{table.label} has no rows")
    values = read_values(table, problem.features or feature_columns(problem, table))
    places, place = np.unique(xy, axis=0, return_inverse=True)
    times, date = None, np.zeros(len(table), np.int64)
    if table.find(TIME) and (len(problem.times) > 1 or len(table.values(TIME)) > 1):
        time = read_times(table, problem.times)
        times = _wanted_times(problem, np.unique(time), table.label)
        date = times.locate(time)
    shape = len(times) if times else 1, len(places), values.shape[1]
    _check_size(int(np.prod(shape)), table.label)
    layers, used = np.full(shape, np.nan), date >= 0
    layers[date[used], place[used]] = values[used]
    kept = layers[date, place]
    table.check(
        ~used | ((kept == values) | (np.isnan(kept) & np.isnan(values))).all(axis=1),
        "a later row gives other values for this place and time; keep one",
    )
    return Truth(list(layers), _nearest(places), times, table.label)


def _rows(problem: Problem, source: Any) -> tuple[Table, Floats]:
    """The rows, and each one's place: by its coordinates, or else by its site's ID."""
    frame = problem.sites.frame
    if is_layer(source):
        points = read_points(source, "the truth")
    else:
        table = read_table(source, *problem.features, label="the truth")
        if not (table.find(X) and table.find(Y)):
            require(table.find(SITE), f"{table.label} needs the columns x and y, or a column site")
            return table, np.array([place for _, place in read_sites(table, {}, problem.sites)])
        points = Points.of_table(table, X, Y, None)
    crs = WGS84 if points.named and not frame.geographic else points.crs
    xy = reproject(points.xy, crs, frame.crs) if crs and frame.crs else points.xy
    points.table.check(np.isfinite(xy).all(axis=1), "this is no place in the sites' CRS")
    return points.table, xy


def _nearest(places: Floats) -> Callable[[Floats], Ints]:
    tree = KDTree(places)
    spacing = np.median(tree.query(places[:: len(places) // 1_000 + 1], k=[2])[0])

    def locate(xy: Floats) -> Ints:
        gap, row = tree.query(xy, distance_upper_bound=_ROUNDING * spacing)
        return np.where(np.isfinite(gap), row, -1)

    return locate


def _check_size(values: int, label: str) -> None:
    check_limit(values, MAX_VALUES, f"values in {label}", "crop it, or keep fewer times")
