"""A proved lower bound on the AEER of every feasible design.

Each sample's 1/c is bounded from its counts, and the bound is minimised over every way to spend
the budget: by branching on the number of occasions, and within a branch by putting a price on
money and on observations, which lets each sample choose for itself. Whatever decides the bound is
refined while the allowance lasts. Rules that are left out, such as spacing and travel, can only
lower the floor.
"""

import heapq
import itertools
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.shares import Options, Share
from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem

SAFETY = 1e-7  # taken off for rounding

_FREE_STEPS = 8  # refinements that are made however few the seconds
_PATIENCE, _STALLED = 10, 3e-4  # the work ends once so many refinements have gained so little


def aeer_floor(problem: Problem, design: Design | None = None, seconds: float = 1.0) -> float:
    """A number that the (scenario-weighted) AEER of no feasible design is under.

    A good `design` aims the work, and more `seconds` tighten large problems. The bound is valid
    whatever they are.
    """
    allowance, budget = Allowance(seconds), min(problem.budget * (1 + 1e-9), 1e300)
    shares = [Share(problem, index, budget) for index in range(len(problem.samples))]
    building = allowance.share(0.85)
    for done, share in enumerate(shares):
        share.prepare(design, building.share(1 / (len(shares) - done)))
    occasions = np.broadcast_to(problem.prices.occasion, len(problem.times))
    charges = np.concatenate([[0], np.cumsum(np.sort(occasions[problem.open_times.any(axis=0)]))])
    weight = sum(case.weight * case.aeer_weights[-1] for case in problem.weighted_scenarios)

    # A branch is a floor for the designs on from `fewest` to `most` occasions, then those two.
    branches = [(0.0, 0, int(np.searchsorted(charges, budget, side="right")) - 1)]
    refined = deque([0.0], maxlen=_PATIENCE)
    for step in itertools.count():
        if not allowance.spend(sum(share.seconds for share in shares)) and step >= _FREE_STEPS:
            break
        floor, fewest, most = branches[0]
        options = [share.options(most) for share in shares]
        priced = _price(options, budget - charges[fewest], weight)
        floor = max(floor, priced.floor)
        heapq.heapreplace(branches, (floor, fewest, most))
        if branches[0][0] == math.inf:  # no design is feasible, and any floor holds
            return 0.0
        if branches[0] != (floor, fewest, most):
            continue
        if charges[fewest] < charges[most]:
            middle = (fewest + most) // 2
            heapq.heapreplace(branches, (floor, fewest, middle))
            heapq.heappush(branches, (floor, middle + 1, most))
            continue
        stalled = floor < refined[0] * (1 + _STALLED)
        if stalled or not _refine(shares, options, priced, most, allowance):
            break
        refined.append(floor)
    return float(branches[0][0] * (1 - SAFETY))


class _Prices(NamedTuple):
    floor: float
    money: float  # the AEER that a unit of the budget is worth
    observation: float  # what an observation is worth, for the covariance alone


def _price(options: list[Options], budget: float, weight: float) -> _Prices:
    """The Lagrangian bound, at about its best prices.

    For any price p, the covariance's term `weight/(N - K)` is at least `2 sqrt(weight p) - p (N - K)`.
    """
    if not all(len(own.rows) for own in options):
        return _Prices(math.inf, 0, 0)
    table = np.full((3, len(options), max(len(own.rows) for own in options)), 0.0)
    table[0] = np.inf
    for index, own in enumerate(options):
        table[:, index, : len(own.rows)] = own.value, own.cost, own.count
    values, costs, counts = table
    if sum(own.cost.min() for own in options) > budget:
        return _Prices(math.inf, 0, 0)
    best, low, high, price = _Prices(0.0, 0, 0), 0.0, weight, 0.0
    for _ in range(12):
        bound, money, total = _spend(values - price * counts, costs, counts, budget)
        bound += 2 * math.sqrt(weight * price) + price * len(options)
        best = max(best, _Prices(bound, money, price))
        wanted = weight / max(total - len(options), 1) ** 2
        low, high = (price, min(high, wanted)) if wanted > price else (max(low, wanted), price)
        if high <= 1.002 * low or not high:
            if price == high or not weight:
                break
        price = math.sqrt(low * high) or high
    return best


def _spend(values: Floats, costs: Floats, counts: Floats, budget: float) -> tuple[float, ...]:
    """The least sum of one value a row, within budget, where options may be mixed.

    Also the price of money that proves it, and the mixture's count.
    """
    samples = np.arange(len(values))

    def totals(choice: Ints) -> Floats:
        return np.array([each[samples, choice].sum() for each in (values, costs, counts)])

    dear = totals(values.argmin(axis=1))
    if dear[1] <= budget:
        return dear[0], 0.0, dear[2]
    cheap = totals(np.where(values < np.inf, costs, np.inf).argmin(axis=1))
    for _ in range(60):  # the price at which the two tie finds a choice between them, if any
        money = max((cheap[0] - dear[0]) / (dear[1] - cheap[1]), 0)
        found = totals((values + money * costs).argmin(axis=1))
        if not cheap[1] <= found[1] <= dear[1] or any(
            np.array_equal(found, x) for x in (cheap, dear)
        ):
            break
        cheap, dear = (found, dear) if found[1] <= budget else (cheap, found)
    count = np.interp(budget, [cheap[1], dear[1]], [cheap[2], dear[2]])
    return found[0] + money * (found[1] - budget), money, count


def _refine(
    shares: list[Share], options: list[Options], at: _Prices, occasions: int, allowance: Allowance
) -> bool:
    """Aim each sample's bounds at its best box, and split all that may hide a better one."""
    changed = False
    for share, own in zip(shares, options, strict=True):
        net = own.value + at.money * own.cost - at.observation * own.count
        best = net.argmin()
        if own.slack[best] <= 0.1 * own.cost[best]:
            changed |= share.aim(own.rows[best], occasions, allowance)
        changed |= share.split(
            own.rows[net <= (net + at.money * own.slack).min() + 1e-6 * at.floor]
        )
    return changed
