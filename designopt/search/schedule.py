"""The annealing schedule: temperature and the price of money, set from the design in hand."""

import math
import os
from dataclasses import dataclass

import numpy as np

from designopt.search.walker import Walker


def K(name, default):
    return float(os.environ.get(name, default))


# Temperatures are shares of what a typical observation is worth.
HOT, WARM, _COLD = K("HOT", 0.08), K("WARM", 0.025), K("COLD", 0.003)
_FIRM_FROM = K("FIRM", 0.8)  # progress from which no move may go over the budget
_QUENCH_FROM = 0.96


@dataclass
class Schedule:
    heat: float
    loss: float
    soft: bool  # whether the chain may overspend on its way

    @classmethod
    def begin(cls, walker: Walker, heat: float) -> "Schedule":
        ground, state = walker.ground, walker.state
        tariff, count, loss = ground.tariff, len(walker.rows), walker.typical_loss()
        each = tariff.observation + tariff.surcharge[:, :1]
        lumpy = np.ptp(each) or np.ptp(tariff.surcharge, axis=1).any() or tariff.travel
        lumpy = lumpy or tariff.site.any() or (tariff.occasion.any() and len(tariff.occasion) > 1)
        # With one price for everything, swaps reach every design; but not across windows.
        soft = math.isfinite(ground.rules.budget) and bool(lumpy or walker.chain.window.room)
        state.price = state.usual_price = state.target = state.stiffness = state.chase = 0.0
        if math.isfinite(ground.rules.budget) and walker.cost:
            total = count * ground.multiplicity.mean() + len(ground.existing)
            by_count = ground.terms[:, 2].sum() / max(total - 2, 1) / state.aeer
            state.usual_price = (loss * count + by_count) / walker.cost
        if soft and walker.cost:
            state.price = state.usual_price
            state.target = ground.rules.budget
            state.stiffness = K("STIFF", 3) / max(ground.rules.budget, 1e-300)
            state.chase = K("CHASE", 0.01) / (count + 10)
        walker.worth, state.usual_price = float(state.usual_price), state.price
        return cls(heat, loss, soft)

    def set(self, walker: Walker, progress: float) -> None:
        state, budget = walker.state, walker.ground.rules.budget
        cold = min(_COLD, self.heat / 4)
        if progress < _QUENCH_FROM and self.heat:
            state.temperature = self.loss * self.heat * (cold / self.heat) ** progress
        else:
            state.temperature = 0.0
        firm = progress >= _FIRM_FROM or not self.soft
        state.ceiling = budget if firm else math.inf
        if firm and self.soft:
            state.chase = 0.3 / (len(walker.rows) + 10) if walker.cost > budget else state.chase
        if self.soft and progress >= _QUENCH_FROM and walker.cost <= budget:
            state.price = state.usual_price * 1e-3  # money left over is worth nothing
