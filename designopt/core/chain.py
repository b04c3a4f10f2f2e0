"""A search's working copy of a design."""

import math
from typing import Any, NamedTuple

import numpy as np

from designopt.core.ground import Ground
from designopt.core.inverse import Block, new_block
from designopt.core.jit import inline, inner
from designopt.core.ledger import NOBODY, Ledger, new_ledger
from designopt.core.reference import record
from designopt.core.table import NO_TABLE, Table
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
    # For searches that weigh every swap
    tables: tuple[Table, Table]
    slope: Floats  # 2 x layers: how fast AEER falls with each layer's value
    kept: Floats  # by number: the step until which a tabu search may not drop it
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
        loss=np.float64,  # the mean rise in log AEER from dropping an observation in play
        step=np.float64,  # of a tabu search
    )
    frame = record(
        room=np.int64,  # 0: the whole design is in play
        moves=np.int64,  # for each observation in a window
        opened=np.int64,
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
        slope=np.zeros((2, layers)),
        kept=np.zeros(numbers),
        tables=(NO_TABLE, NO_TABLE),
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
