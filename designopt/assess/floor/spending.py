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

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.lagrangian import ShadowPrices, shadow_prices
from designopt.assess.floor.shares import Boxes, Share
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
        priced = shadow_prices(options, budget - charges[fewest], weight)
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


def _refine(
    shares: list[Share],
    options: list[Boxes],
    at: ShadowPrices,
    occasions: int,
    allowance: Allowance,
) -> bool:
    """Aim each sample's bounds at its best box, and split all that may hide a better one."""
    changed = False
    for share, own in zip(shares, options, strict=True):
        net = own.value + at.money * own.cost - at.observation * own.observations
        best = net.argmin()
        if own.slack[best] <= 0.1 * own.cost[best]:  # a wide box says little of where to aim
            changed |= share.aim(own.rows[best], occasions, allowance)
        attained = (net + at.money * own.slack).min()  # at some box's best corner
        changed |= share.split(own.rows[net <= attained + 1e-6 * at.floor])
    return changed
