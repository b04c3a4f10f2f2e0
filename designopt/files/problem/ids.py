"""The column that names the sites."""

import logging
from collections.abc import Collection
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from designopt.files.tables.table import Table
from designopt.model.arrays import Ints
from designopt.model.errors import DesignoptError

_NUMBERED = tuple(
    f"{thing}{gap}{number}"
    for thing in ("site", "plot", "station", "point", "location", "sample")
    for number in ("id", "code", "no", "nr", "number", "name")
    for gap in (" ", "", ".", "-")
)
_SURE = ("site id", "id", *_NUMBERED)
_LIKELY = ("site", "code", "station", "plot", "name")  # or these may name groups or classes
_KEYS = ("fid", "objectid", "ogc fid")  # a GIS's own numbers
_HEADERS = (*_SURE, *_LIKELY, *_KEYS)

log = logging.getLogger("designopt")


def read_ids(
    table: Table, rows: Ints, stated: str | Literal[False] | None, class_columns: Collection[str]
) -> tuple[str | None, NDArray[np.object_] | None]:
    """The header and the IDs of the stated column, or else of the first that looks like IDs."""
    if stated is False:
        return None, None
    for header in [stated] if stated else dict.fromkeys(filter(None, map(table.find, _HEADERS))):
        ids = table.text(header)[rows]
        distinct = len(set(ids) - {""})
        if distinct == len(ids):
            return table.find(header), ids
        mostly = 2 * distinct > np.count_nonzero(ids)
        if stated or (
            mostly and header not in (table.find(_KEYS), *map(table.find, class_columns))
        ):
            raise _flaw(table, rows, header, ids)
        if distinct > 1 and header == table.find(_SURE):
            log.warning(f"{table.label}: {header} does not tell the sites apart, so it is no ID")
    return None, None


def _flaw(table: Table, rows: Ints, header: str, ids: NDArray[np.object_]) -> DesignoptError:
    seen: dict[str, int] = {}
    for name, row in zip(ids, rows, strict=True):
        if not name or seen.setdefault(name, row) != row:
            break
    flaw = "is empty"
    if name:
        flaw = f"{name!r} names another place too, in row {table.rows[seen[name]]}"
    return DesignoptError(
        f"{table.place(row)}: the {header} {flaw}; give each site its own, or set sites.id to "
        "another column, or to false to have the sites numbered"
    )
