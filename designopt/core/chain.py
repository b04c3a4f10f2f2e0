"""A search's working copy of a design, and the life of one move in it.

A move is opened with `begin`, built with `drop` and `add`, valued with `weigh`, and ended with
`commit` or `undo`. The ledger changes at once; the blocks change only on `commit`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from designopt.core.curves import settle_in
from designopt.core.ground import OBSERVATIONS, Ground
from designopt.core.inverse import Block, apply, new_block, prepare, score
from designopt.core.jit import inline, inner
from designopt.core.ledger import (
    NOBODY,
    Ledger,
    admits,
    best_stop,
    enter,
    faults,
    leave,
    new_ledger,
    register,
    release,
)
from designopt.core.reference import record
from designopt.model.arrays import Floats, Ints

MENU = 512  # slots in the table that moves are drawn from
MAX_ARMS = 128


class Rows(NamedTuple):
    """A copy of a design's new observations; with travel, in visiting order."""

    about: Any  # count, aeer, cost
    rows: Ints  # sample, site, time, and the ledger's number


class Chain(NamedTuple):
    ground: Ground
    ledger: Ledger
    blocks: tuple[Block, Block]
    state: Any
    window: Any
    # By the ledger's numbers
    slot: Ints
    weight: Floats  # layers x numbers; of those in a window, as they were when it opened
    chart: Floats  # 3 x numbers: x, y and time
    square: Floats  # squared distance from the window's centre
    seen: Ints  # the last window that held it
    total: Floats  # 2 x layers: the sum of the weights outside the window
    # The move in hand
    gone: Ints  # number, sample
    come: Ints
    party: Ints  # number, sample: the site or date being moved or copied
    # What to try, and what came of it
    dates: Ints  # 2 x times: each sample's open times come first
    n_dates: Ints
    rank: Ints  # 2 x times: a time's place in `dates`
    menu: Ints  # arms
    arms: Floats  # kind of move, step
    yields: Floats  # for each arm: work spent, and energy moved
    current: Rows
    best: Rows


def new_chain(ground: Ground, observations: int, slots: tuple[int, int], window: int = 0) -> Chain:
    """A chain with room for so many observations. With `window`, that many are in play at once."""
    numbers, layers = observations + sum(slots), max(len(c.share) for c in ground.curves)
    first, second = (
        new_block(curves, ground.times, size, numbers if window else 0)
        for curves, size in zip(ground.curves, slots, strict=True)
    )
    open_times = ground.rules.open_times
    state = record(
        seed=np.uint64,
        work=np.float64,  # roughly nanoseconds, but the same on every machine
        moves=np.int64,
        aeer=np.float64,
        faults=np.int64,
        wear=np.float64,  # rounding since the inverses were last built
        drops=np.int64,
        adds=np.int64,
        old_cost=np.float64,
        new_aeer=np.float64,
        temperature=np.float64,
        price=np.float64,  # of money, in log AEER
        usual_price=np.float64,
        chase=np.float64,  # how fast the price follows the budget
        stiffness=np.float64,
        target=np.float64,  # the cost that the price aims at
        ceiling=np.float64,  # no move raises the cost above this
    )
    frame = record(
        room=np.int64,  # 0: the whole design is in play
        moves=np.int64,  # for each observation in a window
        opened=np.int64,
        cursor=np.int64,  # the candidate that the exchange algorithm offered last
        x=np.float64,
        y=np.float64,
        time=np.float64,
        radius=np.float64,
        speed=np.float64,  # distance for each unit of time; 0 where windows span all times
        # The lane that this chain may change: low <= x * east + y * north <= high
        east=np.float64,
        north=np.float64,
        low=np.float64,
        high=np.float64,
    )
    frame.room, frame.low, frame.high = window, -math.inf, math.inf

    def ints(*shape: int) -> Ints:
        return np.zeros(shape, np.int64)

    def copy() -> Rows:
        return Rows(record(held=np.int64, aeer=np.float64, cost=np.float64), ints(numbers, 4))

    return Chain(
        ground=ground,
        ledger=new_ledger(ground, numbers),
        blocks=(first, second),
        state=state,
        window=frame,
        slot=ints(numbers),
        weight=np.zeros((layers, numbers)),
        chart=np.zeros((3, numbers)),
        square=np.zeros(numbers),
        seen=ints(numbers),
        total=np.zeros((2, layers)),
        gone=ints(sum(slots), 2),
        come=ints(sum(slots)),
        party=ints(2 * sum(slots), 2),
        dates=np.argsort(~open_times, axis=1, kind="stable"),
        n_dates=open_times.sum(axis=1),
        rank=np.cumsum(open_times, axis=1) - open_times,
        menu=ints(MENU),
        arms=np.zeros((MAX_ARMS, 2)),
        yields=np.zeros((MAX_ARMS, 2)),
        current=copy(),
        best=copy(),
    )


@inline
def in_lane(window: Any, x: float, y: float) -> bool:
    along = x * window.east + y * window.north
    return (window.low <= along) & (along <= window.high)


@inline
def from_centre(window: Any, x: float, y: float, time: float) -> float:
    """The squared distance from the window's centre."""
    dx, dy, dt = x - window.x, y - window.y, (time - window.time) * window.speed
    return dx * dx + dy * dy + dt * dt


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
    stop = best_stop(ground, ledger, number) if ground.tariff.travel else NOBODY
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
        each = 30 + count.halo + count.held * (1 + count.held / 30 + count.adds / 16)
        state.work += len(block.value) * (count.adds * each + rank**3 / 20)
        if not score(block):
            return math.inf
    state.new_aeer = aeer(chain)
    return math.log(state.new_aeer / state.aeer)


@inner
def absorb(chain: Chain, block: Block) -> None:
    """Apply a block's prepared move."""
    count, state = block.count, chain.state
    held, rank = count.held, count.drops + count.adds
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
            absorb(chain, block)
    for i in range(state.drops):
        release(ledger, chain.gone[i, 0])
    if abs(ledger.total.cost - state.old_cost) < 1e-14 * state.old_cost:
        ledger.total.cost = state.old_cost  # rounding must not pile up
    state.aeer, state.faults = state.new_aeer, faults(chain.ground, ledger)
    return True


@inner
def copy_out(chain: Chain, copy: Rows) -> None:
    ledger, rows, held = chain.ledger, copy.rows, 0
    if chain.ground.tariff.travel:
        for depot in range(len(ledger.site), len(ledger.after)):
            number = ledger.after[depot]
            while number != depot:
                rows[held, 3], number = number, ledger.after[number]
                held += 1
    else:
        for number in range(len(chain.ground.existing), ledger.total.used):
            rows[held, 3] = number
            held += ledger.sample[number] != NOBODY
    for row in range(held):
        number = rows[row, 3]
        rows[row, 0], rows[row, 1] = ledger.sample[number], ledger.site[number]
        rows[row, 2] = ledger.time[number]
    about = copy.about
    about.held, about.aeer, about.cost = held, chain.state.aeer, ledger.total.cost


@inline
def keep_if_best(chain: Chain) -> None:
    """Remember a feasible design that beats all so far. A window sees too little to judge."""
    state = chain.state
    better = state.aeer < chain.best.about.aeer * (1 - 1e-13) and not chain.window.room
    if better and not state.faults and chain.ledger.total.cost <= chain.ground.rules.budget:
        copy_out(chain, chain.best)
