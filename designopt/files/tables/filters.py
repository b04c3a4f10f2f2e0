"""`where` filters on a table's columns."""

import logging
from difflib import get_close_matches
from typing import Any

import numpy as np

from designopt.files.tables.cells import plain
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

    One that looks like a value left out is refused, and with `strict`, any. With `some`, so is a
    filter that matches no row.
    """
    rows = matching(table, key, where)
    for column, values in where.items():
        if absent := [str(value) for value in table.lacks(column, values)]:
            message = (
                f"{key}: {table.label} has no {column} of {listing(absent)}; "
                f"its values are {listing(table.values(column))}"
            )
            require(not strict and (rows.any() or not some), message)
            if meant := _look_alikes(table, column, values, absent):
                raise DesignoptError(f"{message}. Write {meant[0]} if that is meant, or drop it")
            log.warning(message)
    require(rows.any() or not some, f"{key} matches no row of {table.label}; loosen it")
    return rows


def warn_of_slips(table: Table, filters: list[dict[str, list[Any]]]) -> None:
    """Name values that no filter lists but that look like one: their rows are in no class."""
    if not all(filters):
        return
    for column in dict.fromkeys(column for where in filters for column in where):
        listed = [value for where in filters for value in where.get(column, [])]
        if table.find(column) and (slips := _look_alikes(table, column, listed, listed)):
            log.warning(
                f"{table.label}: rows whose {column} is {listing(slips)} are in no class; "
                "if that is a slip, mend them or list the value"
            )


def _look_alikes(table: Table, column: str, listed: list[Any], like: list[Any]) -> list[str]:
    """The column's values, quoted, that are not `listed` but are spelt much `like` one of these."""
    words = [plain(value) for value in like if not any(map(str.isdigit, str(value)))]
    others = table.take(~table.matches(column, listed)).values(column)[:1000] if words else []
    return [repr(value) for value in others if get_close_matches(plain(value), words, 1, 0.8)]
