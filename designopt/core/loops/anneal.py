"""Simulated annealing (Kirkpatrick, Gelatt and Vecchi) on log AEER plus the price of money.

The budget is soft: a shadow price chases it, so that a chain can pass through designs that cost
a site more or less. At a temperature of zero this is a descent by swaps.
"""

import math

from designopt.core.compiler.jit import inner
from designopt.core.loops.moves import ANY, propose
from designopt.core.state.chain import MIX_SLOTS, Chain, held_in_window, keep_if_best
from designopt.core.state.chance import below, uniform
from designopt.core.state.ledger import NOBODY
from designopt.core.state.step import commit, undo, weigh
from designopt.core.state.windows import close_window, open_window

_MAX_WEAR = 1e9  # the sum of traces after which rank updates have lost too many digits
_PRICE_SPAN = 1e3
_STAY = 128  # moves


@inner
def take(chain: Chain) -> bool:
    """Commit a weighed move, or undo it if the guard refuses."""
    if not commit(chain):
        undo(chain)
        return False
    if chain.state.wear > _MAX_WEAR and not chain.window.room:
        open_window(chain)
    keep_if_best(chain)
    return True


@inner
def _walk(chain: Chain, moves: int, until: float) -> None:
    state, total = chain.state, chain.ledger.total
    sample, many = ANY, chain.ground.samples > 2 and not chain.window.room
    for move in range(moves):
        before = state.work
        if before >= until:
            return
        if many and not move % _STAY:  # so that one sample's inverse stays in the cache
            drawn = chain.ledger.sample[below(state, total.used)]
            sample = ANY if drawn == NOBODY else drawn
        arm = chain.mix[below(state, MIX_SLOTS)]
        change = weigh(chain) if propose(chain, arm, sample) else math.inf
        spent = total.cost - state.old_cost
        excess = state.old_cost + spent / 2 - state.target
        change += state.price * spent * (1 + state.stiffness * excess)
        if change < math.inf and (
            change < -1e-13
            or (
                change < 12 * state.temperature
                and uniform(state) < math.exp(-change / state.temperature)
            )
            or (state.faults and total.faults < state.faults)
        ):
            chain.yields[arm, 1] += take(chain) * abs(change)
        else:
            undo(chain)
        chain.yields[arm, 0] += state.work - before
        if total.cost > state.target:
            state.price = min(state.price * (1 + state.chase), state.usual_price * _PRICE_SPAN)
        else:
            state.price = max(state.price * (1 - state.chase), state.usual_price / _PRICE_SPAN)


@inner
def anneal(chain: Chain, until: float) -> None:
    """Walk at the chain's temperature until its work reaches `until`."""
    window = chain.window
    if not window.room:
        _walk(chain, 2**62, until)
    while chain.state.work < until and chain.ledger.total.used:
        open_window(chain)
        _walk(chain, window.moves * held_in_window(chain)[1], until)
        close_window(chain)
