"""A search's working copy of a design."""

import math
from typing import Any, NamedTuple

import numpy as np

from designopt.core.algebra.inverse import MAX_MOVE, Block, new_block
from designopt.core.algebra.table import SwapTable, new_table
from designopt.core.compiler.jit import inline, inner
from designopt.core.compiler.reference import record
from designopt.core.compiler.series import Series
from designopt.core.state.ground import Ground
from designopt.core.state.ledger import NOBODY, Ledger, new_ledger
from designopt.model.arrays import Floats, Ints, Mask

MIX_SLOTS = 512  # slots in the table that moves are drawn from
MAX_ARMS = 128


class Rows(NamedTuple):
    """A copy of a design's new observations; with travel, in visiting order."""

    about: Any  # count, aeer, cost
    rows: Ints  # sample, site, time, and the ledger's number


class Chain(NamedTuple):
    ground: Ground
    ledger: Ledger
    blocks: Series[Block]
    room: Ints  # new observations that each sample may have
    part: Floats  # each sample's, of AEER
    state: Any
    window: Any
    served: Mask  # the samples that this chain's windows may hold
    # By the ledger's numbers
    slot: Ints
    weight: Floats  # scenarios x numbers; of those in a window, as they were when it opened
    pull: Floats  # likewise
    chart: Floats  # 3 x numbers: x, y and time
    square: Floats  # squared distance from the window's centre
    seen: Ints  # the last window that held it
    # The move in hand
    gone: Ints  # number, sample
    come: Ints
    touched: Ints  # the samples that it changes
    party: Ints  # number, sample: the site or date being moved or copied
    # For searches that weigh every swap
    tables: Series[SwapTable]
    slope: Floats  # samples x scenarios: how fast AEER falls with each scenario's value
    kept: Floats  # by number: the step until which a tabu search may not drop it
    # What to try, and what came of it
    dates: Ints  # samples x times: each sample's open times come first
    n_dates: Ints
    rank: Ints  # samples x times: a time's place in `dates`
    mix: Ints  # arms
    arms: Floats  # kind of move, step
    yields: Floats  # for each arm: work spent, and energy moved
    current: Rows
    best: Rows


def new_chain(ground: Ground, room: Ints, observations: int, window: int = 0) -> Chain:
    """A chain for so many new observations of each sample, and so many in all.

    With `window`, about that many are in play at once.
    """
    old = np.bincount(ground.existing[:, 0], minlength=ground.samples)
    # A move's additions need slots before its drops have left theirs.
    slots = old + room + np.minimum(room, MAX_MOVE // 2) + 4
    if window:
        slots = np.full(ground.samples, 2 * window)
    halos = old + room + slots if window else 0 * slots
    longest, scenarios = int(slots.sum()), len(ground.weights)
    numbers = len(ground.existing) + observations + longest
    blocks = (
        new_block(field, len(ground.times), size, halo)
        for field, size, halo in zip(ground.fields, slots.tolist(), halos.tolist(), strict=True)
    )
    open_times = ground.rules.open_times
    state = record(
        seed=np.uint64,
        work=np.float64,  # about 2 ns each, but the same on every machine
        moves=np.int64,
        aeer=np.float64,
        parts=np.float64,  # the samples' own, added up
        faults=np.int64,
        wear=np.float64,  # rounding since the inverses were last built
        drops=np.int64,
        adds=np.int64,
        touched=np.int64,
        old_cost=np.float64,
        new_aeer=np.float64,
        temperature=np.float64,
        price=np.float64,  # of money, in log AEER
        usual_price=np.float64,
        chase=np.float64,  # how fast the price follows the budget
        stiffness=np.float64,
        target=np.float64,  # the cost that the price aims at
        ceiling=np.float64,  # no move raises the cost above this
        typical_loss=np.float64,  # the mean rise in log AEER from dropping one that is in play
        step=np.float64,  # of a tabu search
    )
    frame = record(
        room=np.int64,  # 0: the whole design is in play
        moves=np.int64,  # for each observation in a window
        opened=np.int64,
        first=np.int64,  # the one or two samples in play
        second=np.int64,
        x=np.float64,
        y=np.float64,
        time=np.float64,
        radius=np.float64,
        widest=np.float64,  # a radius that holds every candidate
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
        blocks=Series.of(blocks),
        room=room,
        part=np.zeros(ground.samples),
        state=state,
        window=frame,
        served=np.ones(ground.samples, bool),
        slot=ints(numbers),
        weight=np.zeros((scenarios, numbers)),
        pull=np.zeros((scenarios, numbers)),
        chart=np.zeros((3, numbers)),
        square=np.zeros(numbers),
        seen=ints(numbers),
        slope=np.zeros((ground.samples, scenarios)),
        kept=np.zeros(numbers),
        tables=Series.of([new_table(ground.fields[0], 0, 0)] * ground.samples),
        gone=ints(longest, 2),
        come=ints(longest),
        touched=ints(ground.samples),
        party=ints(2 * longest, 2),
        dates=np.argsort(~open_times, axis=1, kind="stable"),
        n_dates=open_times.sum(axis=1),
        rank=np.cumsum(open_times, axis=1) - open_times,
        mix=ints(MIX_SLOTS),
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
def in_play(chain: Chain, sample: int) -> bool:
    window = chain.window
    return not window.room or sample == window.first or sample == window.second


@inline
def held_in_window(chain: Chain) -> tuple[int, int]:
    """The observations of the window's first sample, and of both."""
    window = chain.window
    first, second = chain.blocks[window.first].count.held, chain.blocks[window.second].count.held
    return first, first if window.first == window.second else first + second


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
