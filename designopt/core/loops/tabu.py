"""Reactive tabu search (Glover; Battiti and Tecchiolli).

Each step makes a sample's best swap, even at a loss, and bars the way back for a while. That finds
arrangements which pay only once several observations are in place, and which annealing passes by.

The samples compete for the best sites. So a swap is chosen with no regard for the others,
whose observations then step aside unless that loses too much.
"""

import math

from designopt.core.algebra.table import MAX_RANK, NOWHERE
from designopt.core.compiler.jit import inline, inner
from designopt.core.loops.anneal import take
from designopt.core.loops.swaps import add_column, gains, hide_barred
from designopt.core.state.chain import Chain
from designopt.core.state.chance import below, uniform
from designopt.core.state.criterion import loss, measure_loss, measure_slopes
from designopt.core.state.ledger import NOBODY, occupant
from designopt.core.state.step import begin, drop, undo, weigh

_TRIES = 6  # candidates that the rules may refuse before an observation gives up stepping aside
_EVICTION_HEAT = 0.3  # the loss that an eviction risks, as a share of a typical observation's worth
# The longest bars, in steps for each observation in play
_STAY, _REFUSAL = 0.15, 1.5  # on dropping a new observation; on a candidate that was refused
_RETURNS = 0.3  # the share of steps that should come back to a design seen before
_REACTION = 0.05  # by which one such step lengthens the tenure
_LEAST_TENURE = 5.0


@inline
def _until(chain: Chain, tenure: float) -> float:
    return chain.state.step + 1 + uniform(chain.state) * tenure


@inline
def _in_play(chain: Chain) -> int:
    return chain.ledger.total.used - chain.ledger.total.spare


@inline
def _free(chain: Chain, number: int) -> bool:
    return number >= len(chain.ground.existing) and chain.kept[number] <= chain.state.step


@inner
def _best_column(chain: Chain, sample: int) -> int:
    table, best, most = chain.tables[sample], NOWHERE, -math.inf
    for column in range(table.count.columns):
        if table.gain[column] > most:
            best, most = column, table.gain[column]
    return best


@inner
def _evict(chain: Chain, sample: int, site: int) -> bool:
    """Drop any other sample's new observations at a site. False if they are too many."""
    ledger = chain.ledger
    for _ in range(MAX_RANK // 2):
        number = occupant(chain.ground, ledger, site)
        if number == NOBODY or ledger.sample[number] == sample:
            return True
        if not drop(chain, number):
            return False
    return False


@inner
def _rehouse(chain: Chain, sample: int, number: int) -> bool:
    """Add the best candidate that the rules admit in place of a dropped observation."""
    hide_barred(chain, sample, chain.state.step)
    gains(chain, sample, chain.slot[number])
    for _ in range(_TRIES):
        column = _best_column(chain, sample)
        if column == NOWHERE:
            break
        if add_column(chain, sample, column):
            return True
        chain.tables[sample].gain[column] = -math.inf
    return False


@inner
def _swap(chain: Chain, number: int, sample: int, column: int) -> bool:
    """Bring a candidate in for an observation, and bar the way back. False if it is refused."""
    state, site = chain.state, chain.tables[sample].site[column]
    begin(chain)
    built = (
        drop(chain, number) and _evict(chain, sample, site) and add_column(chain, sample, column)
    )
    for i in range(1, state.drops):
        built = built and _rehouse(chain, chain.gone[i, 1], chain.gone[i, 0])
    drops, most = state.drops, math.inf
    if drops > 1:
        most = -_EVICTION_HEAT * state.typical_loss * math.log(1 - uniform(state))
    if not (built and weigh(chain) < most):
        undo(chain)
        return False
    if not take(chain):
        return False
    for i in range(drops):
        table = chain.tables[chain.gone[i, 1]]
        left = table.column[chain.gone[i, 0]]
        table.barred[left] = max(table.barred[left], _until(chain, table.count.tenure))
        chain.kept[chain.come[i]] = _until(chain, _STAY * _in_play(chain))
    return True


@inner
def _refuse(chain: Chain, sample: int, column: int) -> None:
    """Bar a refused candidate, and with it the whole of a site that the sample does not hold."""
    table, dates = chain.tables[sample], chain.n_dates[sample]
    holder = occupant(chain.ground, chain.ledger, table.site[column])
    own = holder != NOBODY and chain.ledger.sample[holder] == sample
    first, until = column - column % dates, _until(chain, _REFUSAL * _in_play(chain))
    for other in range(column if own else first, column + 1 if own else first + dates):
        table.barred[other] = max(table.barred[other], until)


@inner
def _step(chain: Chain, sample: int) -> bool:
    """Make a sample's best swap, for an observation of its own or for the others' weakest."""
    block, ledger = chain.blocks[sample], chain.ledger
    measure_slopes(chain)
    hide_barred(chain, sample, chain.state.step)
    best, best_slot = -math.inf, NOWHERE
    for slot in range(block.count.held):
        if _free(chain, block.member[slot]):
            gain = gains(chain, sample, slot) - loss(chain, sample, slot)
            if gain > best:
                best, best_slot = gain, slot
    least, weakest = math.inf, NOBODY
    for number in range(ledger.total.used):
        other = ledger.sample[number]
        if other != NOBODY and other != sample and _free(chain, number):
            lost = loss(chain, other, chain.slot[number])
            if lost < least:
                least, weakest = lost, number

    growing_pays = gains(chain, sample, NOWHERE) - least > best
    if growing_pays and _swap(chain, weakest, sample, _best_column(chain, sample)):
        return True
    if best_slot == NOWHERE:
        return False
    gains(chain, sample, best_slot)
    column = _best_column(chain, sample)
    if _swap(chain, block.member[best_slot], sample, column):
        return True
    _refuse(chain, sample, column)
    return False


@inner
def _react(chain: Chain, sample: int) -> None:
    """Lengthen the bar on a dropped candidate while the sample keeps coming back to old values."""
    table = chain.tables[sample]
    mark = int(chain.blocks[sample].value[0] * 1e8)
    returned = table.visited[mark % len(table.visited)] == mark
    table.visited[mark % len(table.visited)] = mark
    tenure = table.count.tenure * (1 + _REACTION * (returned - _RETURNS))
    table.count.tenure = min(max(tenure, _LEAST_TENURE), table.count.columns / 2)


@inner
def tabu(chain: Chain, until: float) -> None:
    """Take steps until the chain's work reaches `until`. Its tables must hold every candidate."""
    state = chain.state
    measure_loss(chain)
    while state.work < until:
        state.step += 1
        state.work += 300
        sample = below(state, chain.ground.samples)
        if _step(chain, sample):
            _react(chain, sample)
