"""Measured errors on known ground, and the budget that a conventional design needs there."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import fmean

from designopt.assess.evaluation import Evaluation
from designopt.comparison.entries import Entry, Measured
from designopt.comparison.truth import KnownGround

Curve = dict[float, float]  # a kind's mean error at each of some costs

_MORE, _LESS = (2, 4, 8), (1 / 2, 1 / 4)  # the multiples of the budget that are tried


def measure(
    ground: KnownGround, draws: Iterable[Evaluation], heed: Callable[[], None]
) -> list[Measured]:
    """With the rule of `train`, then with plain means; nothing if no draw can train a rule."""
    pairs = []
    for draw in draws:
        heed()
        pairs.append(ground.carry_out(draw.design))
    return [Measured(list(errors)) for errors in zip(*filter(None, pairs), strict=True)]


def with_needed_budgets(
    entry: Entry,
    target: float,
    draw: Callable[[float], list[Evaluation]],
    measured: Callable[[list[Evaluation]], list[Measured]],
) -> Entry:
    """Find where a kind's error meets the target. `draw` takes a multiple of the budget."""
    if not (entry.measured and entry.plain and entry.plain.measured):
        return entry
    own = entry.measured, entry.plain.measured
    own_cost = fmean(each.cost for each in entry.draws)
    curves = [{own_cost: found.error} for found in own]
    for multiples, short in (_MORE, True), (_LESS, False):
        for multiple in multiples:
            end = max(curves[0]) if short else min(curves[0])
            if not any((curve[end] > target) == short for curve in curves):
                break
            found = measured(draws := draw(multiple))
            cost = fmean(each.cost for each in draws) if found else end
            if cost == end:  # the rules leave no room for another size
                break
            for curve, each in zip(curves, found, strict=True):
                curve[cost] = each.error

    def with_budget(found: Measured, curve: Curve) -> Measured:
        # A lucky draw at a small budget does not count, where a larger one fell short.
        short = max(
            (cost for cost in curve if cost <= own_cost and curve[cost] > target), default=0
        )
        needed = budget_for(target, {cost: curve[cost] for cost in curve if cost >= short})
        return Measured(found.errors, needed, max(curve) if needed is None else None)

    ours, plain = map(with_budget, own, curves)
    return replace(entry, measured=ours, plain=replace(entry.plain, measured=plain))


def budget_for(target: float, curve: Curve) -> float | None:
    """Where the error first falls to the target, taking it to be linear in 1/budget in between."""
    low = None
    for high in sorted(curve):
        if curve[high] <= target:
            if not low:
                return high
            share = (curve[low] - target) / (curve[low] - curve[high])
            return 1 / ((1 - share) / low + share / high)
        low = high
    return None
