"""Greedy construction, and the exchange algorithm of Brimkulov, Krug and Savanov."""

from designopt.core.algebra.table import NOWHERE
from designopt.core.compiler.jit import inner
from designopt.core.loops.anneal import take
from designopt.core.loops.moves import ANY, propose
from designopt.core.loops.swaps import add_column, gains, hide_barred
from designopt.core.state.chain import MIX_SLOTS, Chain
from designopt.core.state.chance import below
from designopt.core.state.criterion import loss, measure_slopes
from designopt.core.state.ledger import NOBODY
from designopt.core.state.step import begin, drop, undo, weigh

_FOR_GOOD = 1e300  # a step at which only the candidates that are held are still barred


@inner
def grow(chain: Chain, tries: int, until: float) -> bool:
    """Again and again, make the addition that gains most for its cost, of `tries` drawn.

    c is not submodular, so gains are scored afresh each time. False once nothing can be added.
    """
    state = chain.state
    while state.work < until:
        best, best_seed = 0.0, state.seed
        for draw in range(max(tries, 200)):
            if draw >= tries and best:
                break
            seed = state.seed
            if propose(chain, chain.mix[below(state, MIX_SLOTS)], ANY):
                worth = -weigh(chain) / max(chain.ledger.total.cost - state.old_cost, 1e-300)
                if worth > best:
                    best, best_seed = worth, seed
            undo(chain)
        if not best:
            return False
        seed, state.seed = state.seed, best_seed
        propose(chain, chain.mix[below(state, MIX_SLOTS)], ANY)
        weigh(chain)
        state.seed = seed
        if not take(chain):
            return False
    return True


@inner
def _swap_out(chain: Chain, number: int, sample: int) -> bool:
    """Swap an observation for a candidate in a sample's table, if any such swap gains."""
    own, slot, table = chain.ledger.sample[number], chain.slot[number], chain.tables[sample]
    enough = loss(chain, own, slot) + 1e-12 * chain.state.aeer
    if gains(chain, sample, slot if own == sample else NOWHERE) <= enough:
        return False
    for column in range(table.count.columns):
        if table.gain[column] > enough:
            begin(chain)
            chain.state.work += 60
            built = drop(chain, number) and add_column(chain, sample, column)
            if not (built and weigh(chain) < -1e-12):
                undo(chain)
            elif take(chain):
                return True
    return False


@inner
def exchange(chain: Chain) -> int:
    """Offer the tables' candidates for each observation in turn. Returns how many were taken."""
    taken, stale = 0, True
    for number in range(len(chain.ground.existing), chain.ledger.total.used):
        for sample in range(chain.ground.samples):
            if stale:
                measure_slopes(chain)
                for each in range(chain.ground.samples):
                    hide_barred(chain, each, _FOR_GOOD)
            stale = chain.ledger.sample[number] != NOBODY and _swap_out(chain, number, sample)
            taken += stale
    return taken
