"""`where` filters on a table's columns."""

import logging
from typing import Any

import numpy as np

from designopt.files.tables.table import Table, listing
from designopt.model.arrays import Mask
from designopt.model.errors import DesignoptError, require

log = logging.getLogger("designopt")


def matching(table: Table, key: str, where: dict[str, list[Any]]) -> Mask:
    """The rows that hold one of the listed values in every listed column."""
    rows = np.ones(len(table), bool)
    try:
        for column, values in where.items():
            rows &= table.matches(column, values)
    except DesignoptError as error:
        raise DesignoptError(f"{key}: {error}") from None
    return rows


def select(
    table: Table, key: str, where: dict[str, list[Any]], *, some: bool = True, strict: bool = False
) -> Mask:
    """`matching`, with a word on any value that no row holds: it is likely misspelt.

    With `some`, a filter that matches no row is refused, and with `strict`, any such value.
    """
    rows = matching(table, key, where)
    for column, values in where.items():
        if absent := [str(value) for value in table.lacks(column, values)]:
            message = (
                f"{key}: {table.label} has no {column} of {listing(absent)}; "
                f"its values are {listing(table.values(column))}"
            )
            require(not strict and (rows.any() or not some), message)
            log.warning(message)
    require(rows.any() or not some, f"{key} matches no row of {table.label}; loosen it")
    return rows
