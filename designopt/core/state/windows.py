"""Choose which observations are in play, and build their inverses.

c is the most that 2 * 1'w - w'Cw can be. Freezing the weights outside a window leaves a small
problem of the same form, so a move costs the same however large the design is. A window holds
at most two samples, however many there are. A dense chain is one window that holds everything.
"""

import math

from designopt.core.algebra.field import pull_at, settle_in
from designopt.core.algebra.inverse import empty, prepare, score
from designopt.core.algebra.table import reset
from designopt.core.compiler.jit import inline, inner
from designopt.core.state.chain import Chain, from_centre, in_lane, in_play, keep_if_best
from designopt.core.state.chance import below
from designopt.core.state.charges import leave
from designopt.core.state.criterion import revalue, total_up
from designopt.core.state.ledger import NOBODY, release
from designopt.core.state.step import absorb, begin, stage


@inline
def chart(chain: Chain, number: int) -> None:
    """Note what windows need to know of an observation that they leave out."""
    ground, site, time = chain.ground, chain.ledger.site[number], chain.ledger.time[number]
    chain.chart[0, number], chain.chart[1, number] = ground.points[site, 0], ground.points[site, 1]
    chain.chart[2, number] = ground.times[time]
    field = ground.fields[chain.ledger.sample[number]]
    for scenario in range(len(chain.pull)):
        chain.pull[scenario, number] = pull_at(field, scenario, site, time)


@inner
def _choose_centre(chain: Chain) -> int:
    """An observation in the lane that has waited long, or NOBODY."""
    sample, centre, draws = chain.ledger.sample, NOBODY, 0
    for _ in range(400):
        number = below(chain.state, chain.ledger.total.used)
        served = sample[number] != NOBODY and chain.served[sample[number]]
        if served and in_lane(chain.window, chain.chart[0, number], chain.chart[1, number]):
            if not draws or chain.seen[number] < chain.seen[centre]:
                centre = number
            draws += 1
            if draws == 12:
                break
    chain.state.work += 400
    return centre


@inner
def _aim(chain: Chain, centre: int) -> None:
    """Take the centre's sample and its nearest rival, and size the window to its room."""
    window, sample, used = chain.window, chain.ledger.sample, chain.ledger.total.used
    x, y, time, square = chain.chart[0], chain.chart[1], chain.chart[2], chain.square
    window.x, window.y, window.time = x[centre], y[centre], time[centre]
    for number in range(used):
        free = (sample[number] != NOBODY) & in_lane(window, x[number], y[number])
        distance = from_centre(window, x[number], y[number], time[number])
        square[number] = distance if free else math.inf
    first = second = sample[centre]
    nearest = math.inf
    for number in range(used):
        if square[number] < nearest and sample[number] != first and chain.served[sample[number]]:
            second, nearest = sample[number], square[number]
    window.first, window.second = first, second
    for number in range(used):
        playing = (sample[number] == first) | (sample[number] == second)
        square[number] = square[number] if playing else math.inf

    low, high, radius = 0.0, math.inf, max(window.radius, chain.ground.grids[first].cell)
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
    window.radius = min(low, window.widest)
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
def _freeze_outside(chain: Chain, sample: int) -> None:
    """Sum the weights of a sample's observations outside the window, and gather its halo."""
    window, ledger, block = chain.window, chain.ledger, chain.blocks[sample]
    x, y, time, reaches = chain.chart[0], chain.chart[1], chain.chart[2], block.field.reaches
    duration = window.radius / window.speed if window.speed else math.inf
    for number in range(ledger.total.used):
        if ledger.sample[number] != sample or chain.square[number] <= window.radius**2:
            continue
        apart = (x[number] - window.x) ** 2 + (y[number] - window.y) ** 2
        lag, felt = abs(time[number] - window.time), False
        for i in range(len(reaches)):
            felt |= (
                apart <= (window.radius + reaches[i, 0]) ** 2 and lag <= duration + reaches[i, 1]
            )
        slot = block.count.halo
        for scenario in range(len(block.value)):
            weight = block.halo.weight[scenario, slot] = chain.weight[scenario, number]
            block.frozen[scenario, 0] += weight
            block.frozen[scenario, 1] += weight * chain.pull[scenario, number]
        if felt:
            site, points = ledger.site[number], chain.ground.points
            settle_in(block.field, block.halo, slot, points, site, ledger.time[number])
            block.count.halo += 1
    chain.state.work += ledger.total.used + 5 * len(block.field.curves.share) * block.count.halo


@inner
def _build(chain: Chain, sample: int) -> None:
    """Put a sample's part of the window in play."""
    ground, ledger, window, block = chain.ground, chain.ledger, chain.window, chain.blocks[sample]
    if window.room:
        _freeze_outside(chain, sample)
    for number in range(ledger.total.used):
        outside = window.room and chain.square[number] > window.radius**2
        if outside or ledger.sample[number] != sample:
            continue
        begin(chain)
        stage(chain, sample, number)
        chain.state.work += len(block.value) * (80 + block.count.held**2 / 30)
        chain.state.work += len(block.field.curves.share) * block.count.halo
        if score(block) and prepare(block):
            absorb(chain, sample)
        elif number >= len(ground.existing):
            leave(ground, ledger, number)
            release(ledger, number)
        else:
            for scenario in range(len(block.value)):
                chain.weight[scenario, number] = 0.0
            chain.seen[number] = window.opened
    for scenario in range(len(block.value)):
        value = block.frozen[scenario, 0]
        for slot in range(block.count.held):
            value += block.inside.weight[scenario, slot]
        block.value[scenario] = value


@inner
def open_window(chain: Chain) -> None:
    """Put the next observations in play. A new one that the guard refuses leaves the design."""
    window, centre = chain.window, 0
    for sample in range(chain.ground.samples):
        empty(chain.blocks[sample])
        reset(chain.tables[sample])
    window.opened += 1
    if window.room:
        centre = _choose_centre(chain)
        if centre != NOBODY:
            _aim(chain, centre)
    for sample in range(chain.ground.samples):
        if centre != NOBODY and in_play(chain, sample):
            _build(chain, sample)
        revalue(chain, sample)
    total_up(chain)
    chain.state.wear = 0.0
    keep_if_best(chain)


@inner
def close_window(chain: Chain) -> None:
    """Freeze the weights of the observations in play."""
    for sample in range(chain.ground.samples):
        block = chain.blocks[sample]
        for slot in range(block.count.held):
            number = block.member[slot]
            chart(chain, number)
            chain.seen[number] = chain.window.opened
            for scenario in range(len(block.value)):
                chain.weight[scenario, number] = block.inside.weight[scenario, slot]
