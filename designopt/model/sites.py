"""The candidate sites."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.model.arrays import Floats, Ints
from designopt.model.errors import require
from designopt.model.geo.frame import Frame
from designopt.model.limits import MAX_SITES, check_limit

_SIEVE = 2048  # cells a side of the grid that narrows down a look-up


def lattice_places(columns: int, rows: int, spacing: float) -> Floats:
    check_limit(columns * rows, MAX_SITES, "sites", "use a smaller sites.lattice")
    xy = np.empty((columns, rows, 2))
    xy[..., 0], xy[..., 1] = np.arange(columns)[:, None] * spacing, np.arange(rows) * spacing
    return xy.reshape(-1, 2)


def first_occurrences(xy: Floats) -> tuple[Ints, Ints]:
    """Where each place first occurs, in the order given, and the place of each row."""
    places = np.ascontiguousarray(xy).view(np.complex128).ravel()
    order = np.argsort(places, kind="stable")
    opens = np.append(True, np.diff(places[order]) != 0)[: len(xy)]
    leader = np.empty(len(xy), np.int64)
    leader[order] = order[opens][opens.cumsum() - 1]
    is_first = leader == np.arange(len(xy))
    return np.flatnonzero(is_first), (is_first.cumsum() - 1)[leader]


def _repeats(xy: Floats) -> bool:
    """Whether a place occurs twice. Sorting one number a place is far quicker than sorting rows."""

    def keys() -> Floats:
        return xy[:, 0] * np.pi + xy[:, 1]

    ranked = keys()
    ranked.sort()
    tied = ranked[1:][ranked[1:] == ranked[:-1]]
    suspects = xy[np.isin(keys(), tied)] if len(tied) else xy[:0]
    return len(np.unique(suspects, axis=0)) < len(suspects)


@dataclass(frozen=True, eq=False)
class Sites:
    """Distinct candidate places, in the input's own coordinates."""

    xy: Floats
    frame: Frame = field(default_factory=Frame)
    ids: NDArray[np.object_] | None = None  # the user's own names, as text
    abstract: bool = False  # a lattice like the paper's, which stands for no real ground
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # the user's own, by header
    rows: NDArray[np.integer] | None = None  # each site's row in `columns`; left out, its own

    def __post_init__(self) -> None:
        object.__setattr__(self, "xy", np.ascontiguousarray(self.xy, dtype=float))
        require(self.xy.ndim == 2 and self.xy.shape[1] == 2, "sites need two columns, x and y")
        require(len(self.xy), "there are no candidate sites")
        check_limit(len(self.xy), MAX_SITES, "sites", "use a coarser grid")
        require(np.isfinite(self.xy).all(), "site coordinates must be finite numbers")
        require(not _repeats(self.xy), "sites must be distinct places; drop the repeated rows")
        require(isinstance(self.frame, Frame), "give the sites' IDs by name, as ids=...")
        if self.ids is not None:
            object.__setattr__(self, "ids", np.asarray(self.ids, dtype=object))
            require(self.ids.shape == (len(self),), f"ids must name each of {len(self):,} sites")
        for name, column in self.columns.items():
            require(
                self.rows is not None or len(column) == len(self),
                f"the column {name!r} must have a value for each of {len(self):,} sites",
            )

    @classmethod
    def lattice(cls, columns: int, rows: int, spacing: float = 1.0) -> "Sites":
        return cls(lattice_places(columns, rows, spacing), abstract=True)

    def __len__(self) -> int:
        return len(self.xy)

    @cached_property
    def points(self) -> Floats:
        """The sites as `Frame.measure` gives them."""
        return self.frame.measure(self.xy)

    def names(self, index: Ints) -> list[str]:
        """Stable IDs: the user's, or else the site's number among the candidates."""
        return [f"S{i + 1}" if self.ids is None else str(self.ids[i]) for i in index]

    def attributes(self, index: Ints) -> dict[str, NDArray[Any]]:
        """Some sites' cells in the user's own columns: numbers, or text as it was typed."""
        rows = index if self.rows is None else self.rows[index]
        return {name: np.asarray(column)[rows] for name, column in self.columns.items()}

    def locate(self, xy: Floats) -> Ints:
        """The candidate at each place, or -1. A file's rounding of coordinates is forgiven."""
        found = np.full(len(xy), -1)
        if not len(xy):
            return found
        x, y = self.xy.T
        low = np.array([x.min(), y.min()])
        extent = max(np.ptp(x), np.ptp(y)) or 1.0
        tolerance = 1e-7 * extent

        def cell(places: Floats) -> Ints:
            ij = np.clip((places - low) * (_SIEVE / extent), 0, _SIEVE - 1).astype(np.int64)
            return ij[:, 0] * _SIEVE + ij[:, 1]

        cells = cell(self.xy)
        corners = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * tolerance
        wanted = np.concatenate([cell(xy + corner) for corner in corners])
        near = np.flatnonzero(np.isin(cells, wanted, kind="table"))
        near = near[np.argsort(x[near])]
        starts = np.searchsorted(x[near], xy[:, 0] - tolerance, side="left")
        stops = np.searchsorted(x[near], xy[:, 0] + tolerance, side="right")
        for row in np.flatnonzero(stops > starts):
            column = near[starts[row] : stops[row]]
            offset = np.abs(self.xy[column] - xy[row]).max(axis=1)
            if offset.min() <= tolerance:
                found[row] = column[offset.argmin()]
        return found
