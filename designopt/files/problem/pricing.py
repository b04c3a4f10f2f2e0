"""Prices by sample, site and time."""

import numpy as np

from designopt.files.keys.schema import CostKeys, ProblemKeys
from designopt.files.problem.calendar import Calendar
from designopt.files.problem.masks import Masks
from designopt.files.tables.table import Table
from designopt.model.arrays import Floats, Mask
from designopt.model.errors import DesignoptError
from designopt.model.prices import Prices
from designopt.model.sample import all_of


def read_prices(keys: ProblemKeys, masks: Masks, calendar: Calendar) -> Prices:
    places = [
        all_of(masks.region(f"cost.at[{number}]", entry), len(masks.sites))
        for number, entry in enumerate(keys.cost.at, 1)
    ]
    return Prices(
        observation=_by_site("observation", keys, masks, places),
        site=_by_site("site", keys, masks, places),
        occasion=_by_time("occasion", keys.cost, calendar),
        surcharge=_by_time("surcharge", keys.cost, calendar),
        currency=keys.currency,
    )


def _by_site(name: str, keys: ProblemKeys, masks: Masks, places: list[Mask]) -> float | Floats:
    """One row for all samples where they pay alike, and one column where all sites cost alike."""
    stated = [getattr(own.cost, name, None) for own in keys.samples.values()]
    prices = [getattr(keys.cost, name) if price is None else price for price in stated]
    rows = {}
    for sample, own, price in zip(keys.samples, stated, prices, strict=True):
        if price in rows:
            continue
        key, row = f"cost.{name}" if own is None else f"{sample}.cost.{name}", price
        if isinstance(price, str):
            column = _column(key, masks.candidates.attributes(key), price)
            row = masks.candidates.by_site(key, column)
        for entry, here in zip(keys.cost.at, places, strict=True):
            if getattr(entry, name) is not None:
                row = np.where(here, getattr(entry, name), row)
        rows[price] = np.atleast_1d(_simplest(np.asarray(row, float)))
    listed = [rows[price] for price in (prices if len(rows) > 1 else rows)]
    table = _simplest(np.array(np.broadcast_arrays(*listed)))
    # A view, which takes no room: the shape is part of a stored study's fingerprint.
    return np.broadcast_to(table, (len(prices), np.shape(table)[1])) if np.ndim(table) else table


def _by_time(name: str, cost: CostKeys, calendar: Calendar) -> float | Floats:
    key, price = f"cost.{name}", getattr(cost, name)
    if isinstance(price, str):
        if calendar.table is None:
            raise DesignoptError(f"{key} names a column, so it needs times.file")
        price = calendar.by_time(key, _column(key, calendar.table, price))
    prices = np.full(len(calendar.times), price, float)
    for number, entry in enumerate(cost.on, 1):
        if getattr(entry, name) is not None:
            when = np.ones(len(prices), bool)
            if entry.times is not None:
                when &= calendar.during(f"cost.on[{number}].times", entry.times)
            if entry.weekdays is not None:
                when &= calendar.on_weekdays(f"cost.on[{number}].weekdays", entry.weekdays)
            prices[when] = getattr(entry, name)
    return _simplest(prices)


def _column(key: str, table: Table, column: str) -> Floats:
    try:
        prices = table.numbers(column, codes=False)
        table.check(prices >= 0, f"{column} must be at least 0")
    except DesignoptError as error:
        raise DesignoptError(f"{key}: {error}") from None
    return prices


def _simplest(prices: Floats) -> float | Floats:
    return prices if np.ptp(prices) else float(prices.flat[0])
