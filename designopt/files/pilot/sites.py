"""The candidates of the problem that a fit writes, with each one's label."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.gis.bands import ClassTable
from designopt.files.gis.layers import is_layer, read_layer
from designopt.files.gis.rasters import is_raster, open_raster
from designopt.files.keys.schema import SitesKeys
from designopt.files.problem.candidates import read_candidates
from designopt.files.tables.cells import cell_key
from designopt.files.tables.coordinates import frame_for
from designopt.files.tables.table import no_column
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Ints
from designopt.model.errors import DesignoptError, require
from designopt.model.sites import Sites


@dataclass(frozen=True, eq=False)
class LabelledSites:
    sites: Sites
    column: str
    labels: NDArray[np.object_]  # the distinct ones
    label: Ints  # each site's index in `labels`
    titles: dict[str, str]  # the names that a raster gives its values
    keys: dict[str, Any]  # of a problem's [sites]; with no `file`, the sites are to be written out
    source: str

    def by_value(self, labels: NDArray[np.object_]) -> NDArray[np.object_]:
        """Labels, with a raster's class names turned into its values."""
        values = {cell_key(title): value for value, title in self.titles.items()}
        turned = {label: values.get(cell_key(label), label) for label in set(labels)}
        return np.array([turned[label] for label in labels], object)


def read_sites(
    source: Any, column: str, crs: str | None, spacing: float | None, **coordinates: str | None
) -> LabelledSites:
    """Read a table, layer or raster. `crs` is for one that does not state its own."""
    source = Path(source) if isinstance(source, str) else source
    require(spacing is None or 0 < spacing < np.inf, f"--spacing must be above 0, not {spacing}")
    given = {"file": source, "crs": _crs_to_state(source, crs), "spacing": spacing} | coordinates
    keys: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    try:
        candidates = read_candidates(SitesKeys.model_construct(**keys), [column])
        table = candidates.attributes("--sites")
        if (header := "class" if is_raster(source) else table.find(column)) is None:
            raise no_column(table.label, table.headers, column)
        labels, which = np.unique(table.text(header), return_inverse=True)
        label = candidates.by_site("--label", which)
    except DesignoptError as error:  # the reader's advice names keys that here are options
        message = str(error).replace("sites.crs", "--crs").replace("sites.spacing", "--spacing")
        raise DesignoptError(message) from None
    titles = {}
    if isinstance(table, ClassTable):
        table.check_no_codes(np.ones(len(table), bool), "a problem file")
        if table.find("class name"):
            pairs = zip(table.text("class"), table.text("class name"), strict=True)
            titles = {value: title for value, title in pairs if title}
    if not isinstance(source, Path):
        keys = {"crs": candidates.sites.frame.crs or "planar"}
    return LabelledSites(candidates.sites, header, labels, label, titles, keys, table.label)


def _crs_to_state(source: Any, crs: str | None) -> str | None:
    if is_layer(source):
        return None if read_layer(source, "--sites").crs else crs
    if not is_raster(source):
        return crs
    with open_raster(source, "--crs", crs) as raster:
        if raster.dataset.crs:
            return None
        height, width = raster.dataset.shape
        corners = raster.places([0, width - 1], [0, height - 1])
        return frame_for(corners, crs, str(source), key="--crs").crs or "planar"


def pilots_own(
    pilot: Pilot, labels: NDArray[np.object_], column: str, crs: str | None
) -> LabelledSites:
    """The pilot's sites. One that is found in several classes goes to that with the fewest."""
    rows = np.full((len(pilot.points), pilot.class_count), -1)
    rows[pilot.site, pilot.sample] = np.arange(len(pilot))
    found, owner = rows >= 0, rows.argmax(axis=1)
    contested = found.sum(axis=1) > 1
    counts = np.bincount(owner[~contested], minlength=pilot.class_count)
    for site in np.flatnonzero(contested):
        owner[site] = np.where(found[site], counts, np.inf).argmin()
        counts[owner[site]] += 1
    kept = np.sort(rows[np.arange(len(owner)), owner])
    distinct, label = np.unique(labels[kept], return_inverse=True)
    sites, keys = Sites(pilot.xy[kept], pilot.frame), {"crs": crs} if crs else {}
    return LabelledSites(sites, column, distinct, label, {}, keys, "the pilot")
