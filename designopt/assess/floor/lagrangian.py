"""Prices on money and on observations, at which each sample can choose its counts for itself."""

import math
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.shares import Boxes
from designopt.model.arrays import Floats, Ints


class ShadowPrices(NamedTuple):
    floor: float  # what these prices prove
    money: float  # the AEER that a unit of the budget is worth
    observation: float  # what an observation is worth, for the covariance alone


class _Totals(NamedTuple):
    value: float
    cost: float
    observations: float


def shadow_prices(options: list[Boxes], budget: float, weight: float) -> ShadowPrices:
    """About the prices that prove most. The floor is infinite if no options fit the budget.

    At any price p, the covariance's `weight/(N - K)` is at least `2 sqrt(weight p) - p (N - K)`.
    """
    if sum(own.cost.min(initial=np.inf) for own in options) > budget:
        return ShadowPrices(math.inf, 0, 0)
    table = np.zeros((3, len(options), max(len(own.rows) for own in options)))
    table[0] = np.inf
    for index, own in enumerate(options):
        table[:, index, : len(own.rows)] = own.value, own.cost, own.observations
    values, costs, counts = table
    best, low, high, price = ShadowPrices(0.0, 0, 0), 0.0, weight, 0.0
    for _ in range(12):
        bound, money, total = _spend(values - price * counts, costs, counts, budget)
        bound += 2 * math.sqrt(weight * price) + price * len(options)
        best = max(best, ShadowPrices(bound, money, price))
        # The best price lies between this one and the one that is tight for this many observations.
        tight = weight / max(total - len(options), 1) ** 2
        low, high = (price, min(high, tight)) if tight > price else (max(low, tight), price)
        if price >= high / 1.002 and high <= 1.002 * low:
            break
        price = math.sqrt(low * high) or high
    return best


def _spend(values: Floats, costs: Floats, counts: Floats, budget: float) -> tuple[float, ...]:
    """The least sum of one value a row, within budget, where options may be mixed.

    Also the price of money that proves it, and the mixture's count.
    """
    samples = np.arange(len(values))

    def totals(choice: Ints) -> _Totals:
        return _Totals(*(each[samples, choice].sum() for each in (values, costs, counts)))

    dear = totals(values.argmin(axis=1))
    if dear.cost <= budget:
        return dear.value, 0.0, dear.observations
    cheap = totals(np.where(values < np.inf, costs, np.inf).argmin(axis=1))
    for _ in range(60):  # the price at which the two tie finds a choice between them, if any
        money = max((cheap.value - dear.value) / (dear.cost - cheap.cost), 0)
        found = totals((values + money * costs).argmin(axis=1))
        if found in (cheap, dear) or not cheap.cost <= found.cost <= dear.cost:
            break
        cheap, dear = (found, dear) if found.cost <= budget else (cheap, found)
    count = np.interp(budget, [cheap.cost, dear.cost], [cheap.observations, dear.observations])
    return found.value + money * (found.cost - budget), money, float(count)
