"""The annealing schedule: temperature and the price of money, set from the design in hand."""

import math
from dataclasses import dataclass

import numpy as np

from designopt.core.ground import SITES, Ground
from designopt.search.walker import Walker

# A heat is a temperature as a share of what dropping a typical observation loses.
HOT, WARM, COOL = 0.07, 0.022, 0.01
_FIRM_FROM = 0.85  # progress from which no move may go over the budget
_QUENCH_FROM = 0.97
_STIFFNESS = 3.0  # the price rises by so many per cent for each per cent overspent
_CHASE, _HARD_CHASE = 0.01, 0.3  # and drifts by this share in one move for each observation


def swaps_are_free(ground: Ground) -> bool:
    """Whether all of a sample's observations cost the same, wherever and whenever they are."""
    tariff = ground.tariff
    charged = len(tariff.occasion) > 1 and (tariff.site.any() or tariff.occasion.any())
    prices = tariff.observation, tariff.site, tariff.surcharge
    varied = any((price != price[:, :1]).any() for price in prices)
    return not (charged or varied or tariff.travel)


def _one_price(ground: Ground) -> bool:
    """Whether that holds across the samples too, so that swaps alone reach every design."""
    tariff = ground.tariff
    first, second = tariff.observation[:, 0] + tariff.site[:, 0] + tariff.surcharge[:, 0]
    return first == second and swaps_are_free(ground)


@dataclass
class Schedule:
    hot: float
    cold: float
    soft: bool  # whether the chain may overspend on its way

    @classmethod
    def begin(cls, walker: Walker, heat: float) -> "Schedule":
        """Measure a loaded walker, and set its prices."""
        ground, state, budget = walker.ground, walker.state, walker.ground.rules.budget
        count, loss = max(len(walker.rows), 1), walker.typical_loss()
        priced = math.isfinite(budget) and walker.cost > 0
        if priced:
            freedom = max(count * ground.multiplicity.mean() + len(ground.existing) - 2, 1)
            through_n = ground.terms[:, 2].sum() / freedom / state.aeer
            walker.worth = (loss * count + through_n) / walker.cost
        # Windows need the price even where all costs the same: it moves observations between them.
        soft = priced and (walker.windowed or walker.cost > budget or not _one_price(ground))
        state.price = state.usual_price = walker.worth * soft
        state.target = budget if soft else 0.0
        state.stiffness = _STIFFNESS / max(budget, walker.cost) if soft else 0.0

        # The finer the candidates lie between observations, the smaller the last steps that pay.
        sites_each = max(len(grid.sites) for grid in ground.grids) / count
        cold = float(np.clip(0.03 / sites_each**0.75, 0.0005, 0.008))
        if walker.windowed:
            heat, cold = heat / 2, cold / 2  # a large design has no time to melt and set again
        if ground.panel or ground.tariff.site.any():  # sites move with all their visits
            heat *= (count / max(walker.chain.ledger.counts[SITES : SITES + 2].sum(), 1)) ** 0.7
        return cls(loss * heat, loss * min(cold, heat / 4), soft)

    def set(self, walker: Walker, progress: float) -> None:
        state, budget = walker.state, walker.ground.rules.budget
        cooling = progress < _QUENCH_FROM and self.hot
        # A large design eases into place by many small shifts, so its cooling slows as it goes.
        cooled = progress * (1.5 - progress / 2) if walker.windowed else progress
        state.temperature = self.hot * (self.cold / self.hot) ** cooled if cooling else 0.0
        firm, over = progress >= _FIRM_FROM or not self.soft, walker.cost > budget
        state.ceiling = budget if firm else math.inf
        # A price that leaps would strip the one window that happens to be open.
        hard = firm and over and not walker.windowed
        state.chase = (_HARD_CHASE if hard else _CHASE) / (len(walker.rows) + 10)
        if self.soft and progress >= _QUENCH_FROM and not over:
            state.price = state.usual_price * 1e-3  # money left over is worth next to nothing
