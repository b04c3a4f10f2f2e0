"""Which labels make up each class."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from designopt.files.tables import cells
from designopt.files.tables.cells import cell_key
from designopt.files.tables.table import listing
from designopt.model.arrays import Ints
from designopt.model.errors import require
from designopt.model.limits import MAX_CLASSES, check_limit

Label = str | Mapping[str, Any] | Sequence[str]

_NO_LABEL = cells.MISSING - {"none"}  # "none" names a class, as in none, light and severe


def parse_label(label: Label) -> tuple[str, list[list[str]]]:
    """The column, and each class's values where "soil=1,2" or {"soil": [1, 2]} lists them."""
    if isinstance(label, Mapping):
        require(len(label) == 1, "label must name one column, such as {'soil': [1, 2]}")
        ((column, given),) = label.items()
        values = list(given) if isinstance(given, set) else np.atleast_1d(given).tolist()
        return column, [list(map(str, values))]
    parts = [entry.partition("=") for entry in ([label] if isinstance(label, str) else label)]
    columns = {cells.plain(column): column.strip() for column, _, _ in parts}
    require(
        len(columns) == 1,
        f"--label names the columns {listing(list(columns.values()))}, but the classes come from "
        "one; combine them in the table",
    )
    groups = [
        [v.strip() for v in listed.split(",") if v.strip()] for _, sign, listed in parts if sign
    ]
    require(
        all(columns) and all(groups) and len(groups) in (0, len(parts)),
        "--label must be a column, or for each class a column and its values, such as soil=1,2",
    )
    return columns.popitem()[1], groups


@dataclass(frozen=True)
class Legend:
    """The classes in order, each with its labels and its name."""

    labels: tuple[tuple[str, ...], ...]
    names: tuple[str, ...]
    grouped: bool  # whether the user listed the classes' labels

    @classmethod
    def of(
        cls, column: str, found: Iterable[str], groups: list[list[str]], titles: Mapping[str, str]
    ) -> "Legend":
        """Each label is a class, or else each group is and the rest is one more.

        `titles` are the names that a raster gives its values.
        """
        wanted = [{cell_key(value) for value in group} for group in groups]
        asked = set().union(*wanted)
        require(len(asked) == sum(map(len, wanted)), "--label puts one value in two classes")
        spelt = {cell_key(cell): cell for cell in sorted(set(found), reverse=True)}
        keys = [key for key, cell in spelt.items() if key in asked or cell.lower() not in _NO_LABEL]
        keys.sort(key=lambda key: (isinstance(key, str), key))
        if not groups:
            check_limit(
                len(keys),
                MAX_CLASSES,
                f"classes in {column}",
                "merge some, or name the column of classes",
            )
            labels: list[tuple[str, ...]] = [(spelt[key],) for key in keys]
            names = [titles.get(label, label) for (label,) in labels]
            # Two values of a raster may go by one name.
            names = [
                f"{n} {v}" if names.count(n) > 1 else n
                for n, (v,) in zip(names, labels, strict=True)
            ]
            return cls(tuple(labels), tuple(names), False)
        members = [*wanted, set(keys) - asked]
        labels = [tuple(spelt[key] for key in keys if key in own) for own in members if own]
        names = [f"{column} {listing([titles.get(v, v) for v in own], most=3)}" for own in labels]
        return cls(tuple(labels), tuple(names), True)

    def __len__(self) -> int:
        return len(self.labels)

    def classes(self, labels: NDArray[np.object_]) -> Ints:
        """Each label's class, or -1."""
        by_key = {cell_key(label): i for i, own in enumerate(self.labels) for label in own}
        known = {label: by_key.get(cell_key(label), -1) for label in set(labels)}
        return np.array([known[label] for label in labels], int)

    def only(self, kept: Iterable[int]) -> "Legend":
        pairs = [(self.labels[index], self.names[index]) for index in kept]
        return replace(self, labels=tuple(a for a, _ in pairs), names=tuple(b for _, b in pairs))

    def doubts(self) -> list[str]:
        """The last class takes all other labels, so a slip in typing would move a row unseen."""
        *listed, others = self.labels
        if not self.grouped or len(others) < 2:
            return []
        words = [cells.plain(v) for own in listed for v in own if not any(map(str.isdigit, v))]
        slips = [repr(v) for v in others if get_close_matches(cells.plain(v), words, cutoff=0.8)]
        nones = [repr(v) for v in others if v.lower() in cells.MISSING]
        doubts = (slips, "are slips, mend the label"), (nones, "have no class, clear the label")
        return [
            f"Rows labelled {listing(found)} count as class {len(self)}; if they {mend}."
            for found, mend in doubts
            if found
        ]
