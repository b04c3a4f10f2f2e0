"""The life of one move in a chain.

A move is opened with `begin`, built with `drop` and `add`, valued with `weigh`, and ended with
`commit` or `undo`. The ledger changes at once; the blocks change only on `commit`.
"""

import math

from designopt.core.algebra.field import settle_in
from designopt.core.algebra.inverse import apply, prepare, score
from designopt.core.algebra.table import follow
from designopt.core.compiler.jit import inline, inner
from designopt.core.state.chain import Chain, from_centre, in_lane, in_play
from designopt.core.state.charges import enter, leave
from designopt.core.state.criterion import revalue, sample_part, size_part, total_up
from designopt.core.state.ground import OBSERVATIONS
from designopt.core.state.ledger import NOBODY, admits, register, release
from designopt.core.state.travel import best_stop


@inline
def begin(chain: Chain) -> None:
    state = chain.state
    for i in range(state.touched):
        count = chain.blocks[chain.touched[i]].count
        count.drops = count.adds = 0
    state.drops = state.adds = state.touched = 0
    state.old_cost = chain.ledger.total.cost


@inline
def _touch(chain: Chain, sample: int) -> None:
    count, state = chain.blocks[sample].count, chain.state
    if not count.drops + count.adds:
        chain.touched[state.touched] = sample
        state.touched += 1


@inner
def drop(chain: Chain, number: int) -> bool:
    """Drop an observation that is in play. False if the move cannot take it."""
    sample, state = chain.ledger.sample[number], chain.state
    block = chain.blocks[sample]
    count = block.count
    if count.drops + count.adds == len(block.dropped):
        return False
    _touch(chain, sample)
    block.dropped[count.drops] = chain.slot[number]
    count.drops += 1
    chain.gone[state.drops, 0], chain.gone[state.drops, 1] = number, sample
    state.drops += 1
    leave(chain.ground, chain.ledger, number)
    return True


@inline
def stage(chain: Chain, sample: int, number: int) -> None:
    """Line an observation up as its block's next addition."""
    block, ledger = chain.blocks[sample], chain.ledger
    slot = block.count.held + block.count.adds
    block.member[slot] = number
    site, time = ledger.site[number], ledger.time[number]
    settle_in(block.field, block.inside, slot, chain.ground.points, site, time)
    _touch(chain, sample)
    block.count.adds += 1


@inner
def add(chain: Chain, sample: int, site: int, time: int) -> bool:
    """Add an observation. False if a rule, the window or the room in the block forbids it."""
    ground, ledger, window, block = chain.ground, chain.ledger, chain.window, chain.blocks[sample]
    count = block.count
    if count.drops + count.adds == len(block.dropped):
        return False
    if count.held + count.adds == len(block.member):
        return False
    if ledger.counts[OBSERVATIONS, sample] >= chain.room[sample]:
        return False
    if window.room:
        x, y = ground.points[site, 0], ground.points[site, 1]
        if not (in_play(chain, sample) and in_lane(window, x, y)):
            return False
        if from_centre(window, x, y, ground.times[time]) > window.radius**2:
            return False
    if not admits(ground, ledger, sample, site, time):
        return False
    number = register(ledger, site, time)
    if number == NOBODY:
        return False
    stop = NOBODY
    if ground.tariff.travel:
        stop = best_stop(ground, ledger, number)
        chain.state.work += 5 * ledger.load[time]
    enter(ground, ledger, number, sample, stop)
    chain.come[chain.state.adds] = number
    chain.state.adds += 1
    stage(chain, sample, number)
    return True


@inner
def undo(chain: Chain) -> None:
    """Put the ledger back. Moves drop before they add, so this unwinds the tours exactly."""
    ground, ledger, state = chain.ground, chain.ledger, chain.state
    for i in range(state.adds - 1, -1, -1):
        leave(ground, ledger, chain.come[i])
        release(ledger, chain.come[i])
    for i in range(state.drops - 1, -1, -1):
        number = chain.gone[i, 0]
        enter(ground, ledger, number, chain.gone[i, 1], ledger.before[number])
    ledger.total.cost = state.old_cost


@inner
def weigh(chain: Chain) -> float:
    """The change in log AEER that the move in hand would bring; infinite if it is not allowed."""
    state, cost = chain.state, chain.ledger.total.cost
    if cost > state.ceiling and cost > state.old_cost * (1 + 1e-14):
        return math.inf
    if chain.ledger.total.faults > state.faults:
        return math.inf
    parts = state.parts
    for i in range(state.touched):
        sample = chain.touched[i]
        block = chain.blocks[sample]
        count, rank = block.count, block.count.drops + block.count.adds
        if count.held + count.adds == count.drops and not chain.window.room:
            return math.inf
        solving = 30 + count.held * (count.held / 30 + count.adds / 16)
        state.work += len(block.value) * (count.adds * solving + rank**3 / 20)
        state.work += len(block.field.curves.share) * count.adds * (count.halo + count.held)
        if not score(block):
            return math.inf
        parts += sample_part(chain, sample, block.new_value) - chain.part[sample]
    state.new_aeer = max(parts, 1e-15 * state.parts) + size_part(chain)
    return math.log(state.new_aeer / state.aeer)


@inner
def absorb(chain: Chain, sample: int) -> None:
    """Apply a sample's prepared move."""
    block, table = chain.blocks[sample], chain.tables[sample]
    count, state = block.count, chain.state
    held, rank = count.held, count.drops + count.adds
    if table.count.columns:
        follow(table, block, chain.ledger.site)
        state.work += (
            len(block.value) * table.count.columns * (2 * count.adds + held * (1 + rank) / 24)
        )
    apply(block)
    for slot in range(count.held):
        chain.slot[block.member[slot]] = slot
    state.work += len(block.value) * (50 + held * (5 + held * (1 + rank) / 40))
    for scenario in range(len(block.value)):
        state.wear += block.trace[scenario]


@inner
def commit(chain: Chain) -> bool:
    """Make a weighed move final, unless the conditioning guard refuses it."""
    ledger, state = chain.ledger, chain.state
    for i in range(state.touched):
        if not prepare(chain.blocks[chain.touched[i]]):
            return False
    for i in range(state.touched):
        absorb(chain, chain.touched[i])
        revalue(chain, chain.touched[i])
    for i in range(state.drops):
        release(ledger, chain.gone[i, 0])
    if abs(ledger.total.cost - state.old_cost) < 1e-14 * state.old_cost:
        ledger.total.cost = state.old_cost  # rounding must not pile up
    total_up(chain)
    return True
