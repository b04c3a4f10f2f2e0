"""Choose which observations are in play, and build their inverses.

c is the most that 2 * 1'w - w'Cw can be. Freezing the weights outside a window leaves a small
problem of the same form, so a move costs the same however large the design is. A dense chain is
the case of one window that holds everything.
"""

import math

from designopt.core.chain import Chain, from_centre, in_lane, keep_if_best
from designopt.core.chance import below
from designopt.core.curves import settle_in
from designopt.core.inverse import empty, prepare, score
from designopt.core.jit import inline, inner
from designopt.core.ledger import NOBODY, faults, leave, release
from designopt.core.step import absorb, aeer, begin, stage
from designopt.core.table import reset


@inline
def chart(chain: Chain, number: int) -> None:
    ground, site = chain.ground, chain.ledger.site[number]
    chain.chart[0, number], chain.chart[1, number] = ground.points[site, 0], ground.points[site, 1]
    chain.chart[2, number] = ground.times[chain.ledger.time[number]]


@inner
def _aim(chain: Chain) -> None:
    """Centre the window on an observation that has waited long, and size it to its room."""
    window, sample, used = chain.window, chain.ledger.sample, chain.ledger.total.used
    x, y, time, square = chain.chart[0], chain.chart[1], chain.chart[2], chain.square
    centre, draws = 0, 0
    for _ in range(400):
        number = below(chain.state, used)
        if sample[number] != NOBODY and in_lane(window, x[number], y[number]):
            if not draws or chain.seen[number] < chain.seen[centre]:
                centre = number
            draws += 1
            if draws == 12:
                break
    window.x, window.y, window.time = x[centre], y[centre], time[centre]
    for number in range(used):
        free = (sample[number] != NOBODY) & in_lane(window, x[number], y[number])
        distance = from_centre(window, x[number], y[number], time[number])
        square[number] = distance if free else math.inf

    low, high, radius = 0.0, math.inf, max(window.radius, chain.ground.grids[0].cell)
    for _ in range(14):
        inside, limit = 0, radius * radius
        for number in range(used):
            inside += square[number] <= limit
        chain.state.work += used / 8
        if inside > window.room:
            high = radius
        else:
            low = radius
            if inside >= 0.85 * window.room:
                break
        radius = (low + high) / 2 if high < math.inf else 1.3 * radius
    window.radius = low
    if not low:
        _thin_centre(chain, centre)


@inner
def _thin_centre(chain: Chain, centre: int) -> None:
    """No radius parts the visits to one site. Those that a block cannot hold stay frozen."""
    used, room = chain.ledger.total.used, len(chain.blocks[0].member)
    for turn in range(used):
        number = (centre + turn) % used
        if chain.square[number] == 0:
            room -= 1
            if room < 0:
                chain.square[number] = math.inf


@inner
def _gather_halos(chain: Chain) -> None:
    window, ledger, ground = chain.window, chain.ledger, chain.ground
    x, y, time, limit = chain.chart[0], chain.chart[1], chain.chart[2], window.radius**2
    farthest = window.radius + max(ground.curves[0].reach, ground.curves[1].reach)
    duration = window.radius / window.speed if window.speed else math.inf
    for number in range(ledger.total.used):
        apart = (x[number] - window.x) ** 2 + (y[number] - window.y) ** 2
        if apart > farthest**2 or ledger.sample[number] == NOBODY or chain.square[number] <= limit:
            continue
        block = chain.blocks[ledger.sample[number]]
        curves, slot = block.curves, block.count.halo
        if apart > (window.radius + curves.reach) ** 2:
            continue
        recent = abs(time[number] - window.time) <= duration + curves.memory
        if recent or (curves.lasts and apart <= limit):
            point = ground.points[ledger.site[number]]
            settle_in(curves, block.halo, slot, point, ledger.time[number])
            for layer in range(len(block.value)):
                block.halo.weight[layer, slot] = chain.weight[layer, number]
            block.count.halo += 1
    chain.state.work += 2 * ledger.total.used


@inner
def open_window(chain: Chain) -> None:
    """Put the next observations in play. A new one that the guard refuses leaves the design."""
    ground, ledger, window, state = chain.ground, chain.ledger, chain.window, chain.state
    for sample in range(2):
        empty(chain.blocks[sample])
        reset(chain.tables[sample])
    if window.room:
        _aim(chain)
        _gather_halos(chain)
    window.opened += 1
    square, limit = chain.square, window.radius**2
    for number in range(ledger.total.used):
        sample = ledger.sample[number]
        if (window.room and square[number] > limit) or sample == NOBODY:
            continue
        block = chain.blocks[sample]
        chain.seen[number] = window.opened
        for layer in range(len(block.value)):
            chain.total[sample, layer] -= chain.weight[layer, number]
            chain.weight[layer, number] = 0.0
        begin(chain)
        stage(chain, sample, number)
        state.work += len(block.value) * (80 + block.count.halo + block.count.held**2 / 30)
        if score(block) and prepare(block):
            absorb(chain, sample)
        elif number >= len(ground.existing):
            leave(ground, ledger, number)
            release(ledger, number)

    for sample in range(2):
        block = chain.blocks[sample]
        for layer in range(len(block.value)):
            c = chain.total[sample, layer] if window.room else 0.0
            for slot in range(block.count.held):
                c += block.inside.weight[layer, slot]
            block.value[layer] = block.new_value[layer] = c
    state.aeer, state.faults, state.wear = aeer(chain), faults(ground, ledger), 0.0
    keep_if_best(chain)


@inner
def close_window(chain: Chain) -> None:
    """Freeze the weights of the observations in play."""
    for sample in range(2):
        block = chain.blocks[sample]
        for slot in range(block.count.held):
            number = block.member[slot]
            chart(chain, number)
            chain.seen[number] = chain.window.opened
            for layer in range(len(block.value)):
                chain.weight[layer, number] = block.inside.weight[layer, slot]
                chain.total[sample, layer] += block.inside.weight[layer, slot]
