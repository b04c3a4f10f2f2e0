"""Which moves a chain tries, and how often. The mix follows what each kind has been achieving."""

import numpy as np

from designopt.core import moves
from designopt.core.chain import MENU, Chain
from designopt.core.ground import OBSERVATIONS, SITES, TIMES, Ground
from designopt.core.moves import ANYWHERE, IN_USE
from designopt.model.arrays import Floats

Arm = tuple[int, float]

_ADDING = moves.ADD, moves.OPEN_SITE, moves.OPEN_DATE
_SLOTS = np.arange(MENU)
_GOLDEN = (5**0.5 - 1) / 2
_SHIFT_FAVOUR = 3.0
_KEPT = 0.15  # of the mean merit, which every arm has whatever its yield
_MEMORY = 0.7  # of an arm's record, from one batch to the next


def _steps(longest: float) -> list[float]:
    return [float(round(2.3**power)) for power in range(8) if not power or 2.3**power <= longest]


def arms_for(ground: Ground, observations: int, windowed: bool) -> list[Arm]:
    """The moves that can change a design of this size on this ground."""
    rules, tariff = ground.rules, ground.tariff
    sites, dates = max(len(grid.sites) for grid in ground.grids), rules.open_times.sum(axis=1).max()
    cells = max(grid.nearest.size for grid in ground.grids)
    spacing = max(np.sqrt(2 * cells / max(observations, 1)), 2.0)
    # Where sites are patchy, the next one worth a shift can lie across a gap.
    near, soon = _steps(spacing * (1 if cells > 3 * sites else 0.5)), _steps(dates / 3)
    wide = [spacing] if windowed and not ground.panel else [spacing, ANYWHERE]
    fixed = rules.least == rules.most
    resizable = not fixed[OBSERVATIONS : OBSERVATIONS + 2].all()
    bound_sites = (rules.least[SITES : SITES + 2] > 0).any() or rules.min_gap > 0
    bound_sites |= (rules.most[SITES : SITES + 2] < observations).any()
    bound_dates = tariff.occasion.any() or tariff.travel or fixed[TIMES : TIMES + 2].any()
    places = (
        [*wide, IN_USE]
        if dates > 1 and (tariff.site.any() or not windowed or spacing < 6)
        else wide
    )

    kinds: dict[int, list[float]] = {}
    if not ground.panel:
        if sites > 1:
            kinds |= {moves.SHIFT: near, moves.HOP: [*near, *places] if dates > 1 else places}
        if dates > 1:
            kinds |= {moves.RETIME: [*soon, IN_USE, ANYWHERE], moves.TRADE_TIMES: [IN_USE]}
        if resizable:
            kinds |= {moves.CONVERT: places, moves.ADD: places, moves.DROP: [IN_USE]}
    if ground.panel or (dates > 1 and sites > 1):
        if not windowed:
            kinds[moves.SHIFT_SITE] = near[:1]
        if ground.panel or tariff.site.any() or bound_sites:
            kinds |= {moves.SHIFT_SITE: [*near, ANYWHERE], moves.REPLACE_SITE: wide}
            kinds |= {moves.OPEN_SITE: wide, moves.CLOSE_SITE: [IN_USE]}
    if dates > 1 and not windowed and (ground.panel or bound_dates):
        kinds |= {moves.SHIFT_DATE: [*soon, ANYWHERE, IN_USE], moves.CLOSE_DATE: [IN_USE]}
        kinds[moves.OPEN_DATE] = [ANYWHERE, IN_USE]
    arms = [(kind, float(step)) for kind, steps in kinds.items() for step in steps]
    return arms or [(moves.ADD, ANYWHERE)]


class Menu:
    def __init__(self, chain: Chain, arms: list[Arm]) -> None:
        self.chain, self.kinds = chain, np.array([kind for kind, _ in arms])
        chain.arms[: len(arms)] = arms
        self.yields = chain.yields[: len(arms)]
        # Shares of the work. Small shifts of place do most to settle a design.
        shifts = np.isin(self.kinds, (moves.SHIFT, moves.SHIFT_SITE))
        self.favour = np.where(shifts, _SHIFT_FAVOUR, 1.0)
        self.usual = self.favour / np.where(self.kinds >= moves.SHIFT_DATE, 50, 1)
        self.drawn, self.offset = np.zeros(len(arms)), 0.5
        self.serve(self.usual)

    def serve(self, weights: Floats) -> None:
        """Fill the table. The offset turns, so that an arm too rare for a slot still gets turns."""
        self.offset = (self.offset + _GOLDEN) % 1
        edges = np.cumsum(weights) * (MENU / weights.sum())
        self.chain.menu[:] = np.searchsorted(edges[:-1], _SLOTS + self.offset, side="right")

    def only_additions(self) -> bool:
        adding = np.isin(self.kinds, _ADDING)
        if adding.any():
            self.serve(self.usual * adding)
        return bool(adding.any())

    def adapt(self, draws: int) -> None:
        """Share out the work by the root of each arm's yield, keeping some for every arm."""
        self.drawn += np.bincount(self.chain.menu, minlength=len(self.drawn)) * (draws / MENU)
        work, moved = self.yields.T
        if moved.any():
            merit = np.sqrt(moved / (work + 1e3))
            effort = (work + 50 * self.favour / self.usual) / (self.drawn + 0.25)
            self.serve(self.favour * (merit + _KEPT * merit.mean()) / effort)
        self.yields *= _MEMORY
        self.drawn *= _MEMORY
