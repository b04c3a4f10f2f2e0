"""The life of one move in a chain.

A move is opened with `begin`, built with `drop` and `add`, valued with `weigh`, and ended with
`commit` or `undo`. The ledger changes at once; the blocks change only on `commit`.
"""

import math

from designopt.core.chain import Chain, from_centre, in_lane
from designopt.core.curves import settle_in
from designopt.core.ground import OBSERVATIONS
from designopt.core.inverse import apply, prepare, score
from designopt.core.jit import inline, inner
from designopt.core.ledger import (
    NOBODY,
    admits,
    best_stop,
    enter,
    faults,
    leave,
    register,
    release,
)
from designopt.core.table import follow


@inline
def begin(chain: Chain) -> None:
    state = chain.state
    state.drops = state.adds = 0
    state.old_cost = chain.ledger.total.cost
    for sample in range(2):
        count = chain.blocks[sample].count
        count.drops = count.adds = 0


@inner
def drop(chain: Chain, number: int) -> bool:
    """Drop an observation that is in play. False if the move cannot take it."""
    sample, state = chain.ledger.sample[number], chain.state
    block = chain.blocks[sample]
    count = block.count
    if count.drops + count.adds == len(block.dropped):
        return False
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
    point = chain.ground.points[ledger.site[number]]
    settle_in(block.curves, block.inside, slot, point, ledger.time[number])
    block.count.adds += 1


@inner
def add(chain: Chain, sample: int, site: int, time: int) -> bool:
    """Add an observation. False if a rule, the window or the room in the block forbids it."""
    ground, ledger, window, block = chain.ground, chain.ledger, chain.window, chain.blocks[sample]
    count = block.count
    if count.drops + count.adds == len(block.dropped) or count.held + count.adds == len(
        block.member
    ):
        return False
    if window.room:
        x, y = ground.points[site, 0], ground.points[site, 1]
        if not in_lane(window, x, y):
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
        chain.state.work += 5 * (ledger.at_time[0, time] + ledger.at_time[1, time])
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
def aeer(chain: Chain) -> float:
    """The scenarios' mean AEER, from the ledger's counts and the blocks' `new_value`."""
    ground, counts = chain.ground, chain.ledger.counts
    terms, observations, result = ground.terms, len(ground.existing) - 2.0, 0.0
    for sample in range(2):
        observations += counts[OBSERVATIONS + sample] * ground.multiplicity[sample]
        block = chain.blocks[sample]
        case, share, c = block.curves.case, block.curves.share, 0.0
        for layer in range(len(case)):
            c += share[layer] * block.new_value[layer]
            if layer + 1 == len(case) or case[layer + 1] != case[layer]:
                result += terms[case[layer], sample] / max(c, 1e-9)
                c = 0.0
    for scenario in range(len(terms)):
        result += terms[scenario, 2] / max(observations, 0.5)
    return result


@inner
def weigh(chain: Chain) -> float:
    """The change in log AEER that the move in hand would bring; infinite if it is not allowed."""
    state, cost = chain.state, chain.ledger.total.cost
    if cost > state.ceiling and cost > state.old_cost * (1 + 1e-14):
        return math.inf
    if faults(chain.ground, chain.ledger) > state.faults:
        return math.inf
    for sample in range(2):
        block = chain.blocks[sample]
        count, rank = block.count, block.count.drops + block.count.adds
        if not rank:
            for layer in range(len(block.value)):
                block.new_value[layer] = block.value[layer]
            continue
        each = 30 + count.halo + count.held * (1 + count.held / 30 + count.adds / 16)
        state.work += len(block.value) * (count.adds * each + rank**3 / 20)
        if not score(block):
            return math.inf
    state.new_aeer = aeer(chain)
    return math.log(state.new_aeer / state.aeer)


@inner
def absorb(chain: Chain, sample: int) -> None:
    """Apply a sample's prepared move."""
    block, table = chain.blocks[sample], chain.tables[sample]
    count, state = block.count, chain.state
    held, rank = count.held, count.drops + count.adds
    if table.count.columns:
        follow(table, block, chain.ledger)
        state.work += (
            len(block.value) * table.count.columns * (2 * count.adds + held * (1 + rank) / 24)
        )
    apply(block)
    for slot in range(count.held):
        chain.slot[block.member[slot]] = slot
    state.work += len(block.value) * (50 + held * (5 + held * (1 + rank) / 40))
    for layer in range(len(block.value)):
        state.wear += block.trace[layer]


@inner
def commit(chain: Chain) -> bool:
    """Make a weighed move final, unless the conditioning guard refuses it."""
    ledger, state = chain.ledger, chain.state
    for sample in range(2):
        if not prepare(chain.blocks[sample]):
            return False
    for sample in range(2):
        block = chain.blocks[sample]
        if block.count.drops + block.count.adds:
            absorb(chain, sample)
    for i in range(state.drops):
        release(ledger, chain.gone[i, 0])
    if abs(ledger.total.cost - state.old_cost) < 1e-14 * state.old_cost:
        ledger.total.cost = state.old_cost  # rounding must not pile up
    state.aeer, state.faults = state.new_aeer, faults(chain.ground, ledger)
    return True
