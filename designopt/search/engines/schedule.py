"""The annealing schedule: temperature and the price of money, set from the design in hand."""

import math
from dataclasses import dataclass

import numpy as np

from designopt.core.state.ground import SITES
from designopt.search.engines.walker import Walker
from designopt.search.tuning import TUNING


@dataclass
class Schedule:
    hot: float
    cold: float
    soft: bool  # whether the chain may overspend on its way

    @classmethod
    def begin(cls, walker: Walker, heat: float) -> "Schedule":
        """Measure a loaded walker, and set its prices."""
        traits, state, budget = walker.traits, walker.state, walker.ground.rules.budget
        count, loss = max(len(walker.rows), 1), walker.typical_loss()
        priced = math.isfinite(budget) and walker.cost > 0
        if priced:
            through_n = walker.ground.weights[:, -1].sum() / max(walker.freedom, 1) / state.aeer
            # Dropping one observation leaves a hole, so it overstates what a smaller design loses.
            walker.worth = min(loss * count + through_n, TUNING.elasticity) / walker.cost
        # Windows need the price even where all costs the same: it moves observations between them.
        soft = priced and (walker.windowed or walker.cost > budget or not traits.one_price)
        state.price = state.usual_price = walker.worth * soft
        state.target = budget if soft else 0.0
        stiffness = TUNING.stiffness * (
            count**0.5 * TUNING.window_stiffening if walker.windowed else 1
        )
        state.stiffness = stiffness / max(budget, walker.cost) if soft else 0.0

        # The finer the candidates lie between observations, the smaller the last steps that pay.
        cold = float(np.clip(0.03 / (traits.sites.mean() / count) ** 0.75, *TUNING.cold))
        if walker.windowed:
            cold *= TUNING.window_cooling
        if walker.ground.panel or traits.charged_sites:  # sites move with all their visits
            visits = count / max(walker.chain.ledger.counts[SITES].sum(), 1)
            heat, cold = heat * visits**0.7, cold * visits**0.7
        return cls(loss * heat, loss * min(cold, heat / 4), soft)

    def set(self, walker: Walker, progress: float) -> None:
        state, budget = walker.state, walker.ground.rules.budget
        quenching = progress >= TUNING.quench_from or not self.hot
        # A large design eases into place by many small shifts, so its cooling slows as it goes.
        cooled = progress * (1.5 - progress / 2) if walker.windowed else progress
        state.temperature = 0.0 if quenching else self.hot * (self.cold / self.hot) ** cooled
        # Under "here" a late hole costs much, and a large design is slow to close it.
        firm_from = TUNING.firm_from[walker.windowed and walker.traits.problem.here]
        firm, over = progress >= firm_from or not self.soft, walker.cost > budget
        state.ceiling = budget if firm else math.inf
        # A price that leaps would strip the one window that happens to be open.
        hard = firm and not (over and walker.windowed)
        state.chase = TUNING.chase[int(hard)] / (len(walker.rows) + 10)
        if self.soft and progress >= TUNING.quench_from and not over:
            state.price = state.usual_price * 1e-3  # money left over is worth next to nothing
