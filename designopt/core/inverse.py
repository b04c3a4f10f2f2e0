"""The evaluator: one sample's inverse correlation matrix, and what a move does to it.

With K = C^-1 and w = K b, a sample's value is b'w. Over the whole design b is all ones and the
value is c. In a window, b is one minus the pull of the frozen observations outside: the halo.

A move drops some observations and adds some. Each gives a vector: a dropped one its column of K,
and an added one (K k, -1). With these as V, the move turns K into K + V' M^-1 V, for a small
bordered matrix M. `score` eliminates M, which gives the new value; `prepare` and `apply` finish
the job. Nothing is ever factorised afresh for a move.
"""

from typing import Any, NamedTuple

import numpy as np

from designopt.core.curves import Cloud, Curves, correlate, new_cloud
from designopt.core.jit import inline, inner
from designopt.core.reference import record
from designopt.core.simd import STRIP, combine, dot, padded
from designopt.model.arrays import Floats, Ints

MAX_MOVE = 256  # observations that one move may drop and add in a sample
_MIN_PIVOT = 1e-10


class Block(NamedTuple):
    """One sample's observations in play. Arrays lead with an axis of layers."""

    curves: Curves
    count: Any  # held, halo; and of the move in hand, drops and adds
    member: Ints  # the ledger's number of the observation in each slot
    inside: Cloud  # a move's additions follow the first `held` slots
    halo: Cloud
    inverse: Floats
    value: Floats
    trace: Floats
    dropped: Ints  # slots
    new_value: Floats
    new_trace: Floats
    vectors: Floats  # V
    border: Floats  # M, upper triangle; after `score`, its pivots and eliminated rows
    residual: Floats
    # Scratch space
    times: Floats
    spare: Floats
    row: Floats
    picks: Ints
    factors: Floats


def new_block(curves: Curves, times: Floats, capacity: int, halo: int) -> Block:
    layers, move = len(curves.share), min(MAX_MOVE, 2 * capacity)
    longest = max(capacity, halo, move) + STRIP
    return Block(
        curves=curves,
        count=record(held=np.int64, halo=np.int64, drops=np.int64, adds=np.int64),
        member=np.zeros(capacity, np.int64),
        inside=new_cloud(layers, capacity),
        halo=new_cloud(layers, halo),
        inverse=padded(layers, capacity, capacity),
        value=np.zeros(layers),
        trace=np.zeros(layers),
        dropped=np.zeros(move, np.int64),
        new_value=np.zeros(layers),
        new_trace=np.zeros(layers),
        vectors=padded(layers, move, capacity),
        border=padded(layers, move, move),
        residual=np.zeros((layers, move)),
        times=times,
        spare=np.zeros(len(times)),
        row=padded(longest),
        picks=np.zeros(longest, np.int64),
        factors=np.zeros(longest),
    )


@inline
def _clear(row: Floats, start: int, length: int) -> None:
    """Zero a row from `start` to where vector loops over `length` numbers end."""
    for at in range(start, (length + STRIP - 1) & -STRIP):
        row[at] = 0.0


@inline
def against(block: Block, layer: int, slot: int, others: Cloud, start: int, stop: int) -> None:
    """Fill the block's `row` with one slot's correlations with a run of a cloud."""
    curves, row = block.curves, block.row
    correlate(curves, layer, block.times, block.inside, slot, others, start, stop, block.spare, row)


@inner
def _border_addition(block: Block, layer: int, addition: int) -> None:
    """Fill in one addition's vector, its column of M and its residual."""
    count, picks, factors = block.count, block.picks, block.factors
    size, drops, width = count.held, count.drops, count.held + count.adds
    slot, at = size + addition, drops + addition
    vectors, border = block.vectors[layer], block.border[layer]

    k, target = block.row, 1.0
    if count.halo:
        against(block, layer, slot, block.halo, 0, count.halo)
        _clear(k, count.halo, count.halo)
        target -= dot(k, block.halo.weight[layer], count.halo)
    against(block, layer, slot, block.inside, 0, slot)
    _clear(k, slot, width)
    k[slot] = 1.0

    felt = 0
    for i in range(size):
        picks[felt], factors[felt] = i, k[i]
        felt += k[i] != 0
    u = vectors[at]
    combine(u, False, block.inverse[layer], picks, factors, felt, width)
    u[slot] = -1.0

    for i in range(drops):
        border[i, at] = -u[block.dropped[i]]
    for i in range(drops, at + 1):
        border[i, at] = -dot(k, vectors[i], width)
    block.residual[layer, at] = dot(k, block.inside.weight[layer], width) - target


@inner
def score(block: Block) -> bool:
    """Set `new_value` for the move in hand. False if the move would make C singular."""
    drops, adds, dropped = block.count.drops, block.count.adds, block.dropped
    for layer in range(len(block.value)):
        inverse, border, residual = block.inverse[layer], block.border[layer], block.residual[layer]
        for i in range(drops):
            residual[i] = block.inside.weight[layer, dropped[i]]
            for j in range(i, drops):
                border[i, j] = -inverse[dropped[i], dropped[j]]
        for addition in range(adds):
            _border_addition(block, layer, addition)

        value, rank = block.value[layer], drops + adds
        for i in range(rank):
            pivot = border[i, i]
            if not (-pivot if i < drops else pivot) > _MIN_PIVOT:
                return False
            value += residual[i] * residual[i] / pivot
            for j in range(i + 1, rank):
                factor = border[i, j] / pivot
                residual[j] -= factor * residual[i]
                source, target = border[i, j:], border[j, j:]
                for m in range(rank - j):
                    target[m] -= factor * source[m]
        if not value >= 0:
            return False
        block.new_value[layer] = value
    return True


@inner
def prepare(block: Block) -> bool:
    """Eliminate a scored move's vectors. False if it would break the conditioning guard."""
    count, picks, factors = block.count, block.picks, block.factors
    drops, width = count.drops, count.held + count.adds
    for layer in range(len(block.value)):
        vectors, border, trace = block.vectors[layer], block.border[layer], block.trace[layer]
        for i in range(drops + count.adds):
            if i < drops:
                picks[0], factors[0] = block.dropped[i], 1.0
                combine(vectors[i], False, block.inverse[layer], picks, factors, 1, width)
            for j in range(i):
                picks[j], factors[j] = j, -border[j, i] / border[j, j]
            combine(vectors[i], True, vectors, picks, factors, i, width)
            trace += dot(vectors[i], vectors[i], width) / border[i, i]
        if not trace <= block.curves.max_trace:
            return False
        block.new_trace[layer] = trace
    return True


@inner
def _vacate(block: Block, slot: int, last: int) -> None:
    """Move the last observation into a slot, and leave zeros behind it."""
    inside = block.inside
    block.member[slot], inside.when[slot] = block.member[last], inside.when[last]
    for layer in range(len(block.value)):
        inverse = block.inverse[layer]
        for i in range(last + 1):
            inverse[slot, i] = inverse[last, i]
            inverse[last, i] = 0.0
        for i in range(last):
            inverse[i, slot] = inverse[i, last]
            inverse[i, last] = 0.0
        for axis in range(3):
            inside.place[layer, axis, slot] = inside.place[layer, axis, last]
        inside.weight[layer, slot] = inside.weight[layer, last]
        inside.weight[layer, last] = 0.0


@inner
def apply(block: Block) -> None:
    """Carry out a prepared move."""
    count, picks, factors, scale = block.count, block.picks, block.factors, block.row
    rank, width = count.drops + count.adds, count.held + count.adds
    for layer in range(len(block.value)):
        vectors, inverse = block.vectors[layer], block.inverse[layer]
        for i in range(rank):
            picks[i], scale[i] = i, 1 / block.border[layer, i, i]
            factors[i] = block.residual[layer, i] * scale[i]
        combine(block.inside.weight[layer], True, vectors, picks, factors, rank, width)
        for slot in range(width):
            for i in range(rank):
                factors[i] = vectors[i, slot] * scale[i]
            combine(inverse[slot], True, vectors, picks, factors, rank, width)
        block.value[layer], block.trace[layer] = block.new_value[layer], block.new_trace[layer]

    for i in range(count.drops):
        width -= 1
        _vacate(block, block.dropped[i], width)
        for j in range(i + 1, count.drops):
            if block.dropped[j] == width:
                block.dropped[j] = block.dropped[i]
    count.held = width


@inner
def empty(block: Block) -> None:
    size = block.count.held
    for layer in range(len(block.value)):
        for slot in range(size):
            _clear(block.inverse[layer, slot], 0, size)
        _clear(block.inside.weight[layer], 0, size)
        block.value[layer] = block.trace[layer] = 0.0
    block.count.held = block.count.halo = 0
