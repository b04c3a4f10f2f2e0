"""The candidates' own columns, made fit to stand beside a design's."""

import re

import pandas as pd

from designopt.files.exports.layers import nullable, printable
from designopt.files.tables.table import find_column
from designopt.model.arrays import Ints
from designopt.model.sites import Sites

# The exports' columns, then those that mean something to a format.
_RESERVED = (
    *("sample", "x", "y", "lon", "lat", "time", "site", "name", "order", "weight"),
    *("visits", "times", "replaces", "rank", "distance", "kind", "stops", "length", "cost"),
    *("sites", "aeer_change", "aeer_change_percent", "cost_change"),
    *("class", "description", "fid", "geom", "geometry"),
)
# One that a number's cell would show unchanged, unlike the codes 007 and 1.10.
_NUMBER = re.compile(r"(?=.{1,16}$)-?(0|[1-9][0-9]*)(\.0|\.[0-9]*[1-9])?")


def own_columns(sites: Sites, candidates: Ints) -> pd.DataFrame:
    """Indexed by candidate. A header that is taken gets `site_` before it."""
    columns: dict[str, pd.Series] = {}
    for header, values in sites.attributes(candidates).items():
        name = printable(header)
        while find_column([name], (*_RESERVED, *columns)) or name.lower().startswith("reserve_"):
            name = f"site_{name}"
        columns[name] = _typed(pd.Series(values, candidates).map(printable))
    return nullable(pd.DataFrame(columns, index=candidates))


def _typed(cells: pd.Series) -> pd.Series:
    """A CSV file's cells come as text, in which a GIS could not sort or sum its numbers."""
    filled = [cell for cell in cells if cell != ""]
    numbers = filled and all(isinstance(cell, str) and _NUMBER.fullmatch(cell) for cell in filled)
    return pd.to_numeric(cells) if numbers else cells
