"""Which moves a chain tries, and how often. The mix follows what each kind has been achieving."""

import numpy as np

from designopt.core.loops import moves
from designopt.core.loops.moves import ANYWHERE, IN_USE
from designopt.core.state.chain import MIX_SLOTS, Chain
from designopt.core.state.ground import OBSERVATIONS, SITES, TIMES
from designopt.model.arrays import Floats, Ints
from designopt.search.traits import Traits
from designopt.search.tuning import TUNING

Arm = tuple[int, float]

_ADDING = moves.ADD, moves.OPEN_SITE, moves.OPEN_DATE
_SLOTS = np.arange(MIX_SLOTS)
_GOLDEN = (5**0.5 - 1) / 2
_STEPS = 1.0, 2.0, 5.0, 12.0, 28.0, 64.0, 148.0, 340.0


def _steps_up_to(longest: float) -> list[float]:
    return [step for step in _STEPS if step <= max(longest, 1)]


def arms_for(traits: Traits, counts: Ints, windowed: bool) -> list[Arm]:
    """The moves that can change a design of this size on this ground."""
    rules, panel = traits.rules, traits.ground.panel
    sites, dates = traits.sites.max(), traits.dates.max()
    cells = sum(grid.nearest.size for grid in traits.ground.grids)
    spacing = max(np.sqrt(cells / max(counts.sum(), 1)), 2.0)
    patchy = cells > 3 * traits.sites.sum()  # then the next site worth a shift can lie across a gap
    near, soon = _steps_up_to(spacing if patchy else spacing / 2), _steps_up_to(dates / 3)
    wide = [spacing] if windowed and not panel else [spacing, ANYWHERE]
    revisits = dates > 1 and (traits.charged_sites or not windowed or spacing < 6)
    places = [*wide, IN_USE] if revisits else wide
    fixed = rules.least == rules.most
    bound_sites = rules.least[SITES].any() or (rules.most[SITES] < counts.sum()).any()

    kinds: dict[int, list[float]] = {}
    if not panel:
        if sites > 1:
            kinds |= {moves.SHIFT: near, moves.HOP: [*near, *places] if dates > 1 else places}
        if dates > 1:
            kinds |= {moves.RETIME: [*soon, IN_USE, ANYWHERE], moves.TRADE_TIMES: [IN_USE]}
        if not fixed[OBSERVATIONS].all():
            kinds |= {moves.CONVERT: places, moves.ADD: places, moves.DROP: [IN_USE]}
    if panel or (dates > 1 and sites > 1):
        if not windowed:
            kinds[moves.SHIFT_SITE] = near[:1]
        if panel or traits.charged_sites or bound_sites or rules.min_gap:
            kinds |= {moves.SHIFT_SITE: [*near, ANYWHERE], moves.REPLACE_SITE: wide}
            kinds |= {moves.OPEN_SITE: wide, moves.CLOSE_SITE: [IN_USE]}
    if dates > 1 and not windowed and (panel or traits.charged_dates or fixed[TIMES].any()):
        kinds |= {moves.SHIFT_DATE: [*soon, ANYWHERE, IN_USE], moves.CLOSE_DATE: [IN_USE]}
        kinds[moves.OPEN_DATE] = [ANYWHERE, IN_USE]
    arms = [(kind, float(step)) for kind, steps in kinds.items() for step in steps]
    return arms or [(moves.ADD, ANYWHERE)]


class MoveMix:
    def __init__(self, chain: Chain, arms: list[Arm], here: bool) -> None:
        self.chain, self.kinds = chain, np.array([kind for kind, _ in arms])
        chain.arms[: len(arms)] = arms
        self.yields = chain.yields[: len(arms)]
        shifts = (self.kinds == moves.SHIFT) | (self.kinds == moves.SHIFT_SITE)
        self.favour = np.where(shifts, TUNING.shift_favour, 1.0)
        if here:
            self.favour[self.kinds == moves.SHIFT_SITE] = TUNING.site_favour_here
        self.usual = self.favour / np.where(
            self.kinds >= moves.SHIFT_DATE, TUNING.date_move_rarity, 1
        )
        self.drawn, self.offset = np.zeros(len(arms)), 0.5
        self.serve(self.usual)

    def serve(self, weights: Floats) -> None:
        """Fill the table. The offset turns, so that an arm too rare for a slot still gets turns."""
        self.offset = (self.offset + _GOLDEN) % 1
        edges = np.cumsum(weights) * (MIX_SLOTS / weights.sum())
        self.chain.mix[:] = np.searchsorted(edges[:-1], _SLOTS + self.offset, side="right")

    def only_additions(self) -> bool:
        adding = np.isin(self.kinds, _ADDING)
        if adding.any():
            self.serve(self.usual * adding)
        return bool(adding.any())

    def adapt(self, draws: int) -> None:
        """Share out the work by the root of each arm's yield, keeping some for every arm."""
        self.drawn += np.bincount(self.chain.mix, minlength=len(self.drawn)) * (draws / MIX_SLOTS)
        work, moved = self.yields.T
        if moved.any():
            merit = np.sqrt(moved / (work + 1e3))
            effort = (work + 50 * self.favour / self.usual) / (self.drawn + 0.25)
            self.serve(self.favour * (merit + TUNING.merit_kept * merit.mean()) / effort)
        self.yields *= TUNING.merit_memory
        self.drawn *= TUNING.merit_memory
