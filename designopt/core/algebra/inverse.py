"""The evaluator: one sample's inverse correlation matrix, and what a move does to it.

With K = C^-1 and w = K b, a sample's value is b'w. Over the whole design b is all ones and the
value gives c. In a window, b is one minus C w over the frozen observations outside. Of those only
the near ones, the halo, correlate with it, and the pulls of all come down to two sums.

A move drops some observations and adds some. Each gives a vector: a dropped one its column of K,
and an added one (K k, -1). With these as V, the move turns K into K + V' M^-1 V, for a small
bordered matrix M. `score` eliminates M, which gives the new value; `prepare` and `apply` finish
the job. Nothing is ever factorised afresh for a move.
"""

from typing import Any, NamedTuple

import numpy as np

from designopt.core.algebra.curves import Batch, correlate, new_batch
from designopt.core.algebra.field import Field, covary
from designopt.core.compiler.jit import inline, inner
from designopt.core.compiler.reference import record
from designopt.core.compiler.simd import STRIP, combine, dot, padded
from designopt.model.arrays import Floats, Ints

MAX_MOVE = 256  # observations that one move may drop and add in a sample
_MIN_PIVOT = 1e-10


class Block(NamedTuple):
    """One sample's observations in play. Arrays lead with an axis of scenarios."""

    field: Field
    count: Any  # held, halo; and of the move in hand, drops and adds
    member: Ints  # the ledger's number of the observation in each slot
    inside: Batch  # a move's additions follow the first `held` slots
    halo: Batch
    frozen: Floats  # x 2: over all outside the window, the sums of w and of w times the pull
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
    spare: Floats
    row: Floats
    picks: Ints
    factors: Floats


def new_block(field: Field, times: int, capacity: int, halo: int) -> Block:
    scenarios, move = len(field.scale), min(MAX_MOVE, 2 * capacity)
    longest = max(capacity, halo, move) + STRIP
    return Block(
        field=field,
        count=record(held=np.int64, halo=np.int64, drops=np.int64, adds=np.int64),
        member=np.zeros(capacity, np.int64),
        inside=new_batch(field.curves, capacity),
        halo=new_batch(field.curves, halo),
        frozen=np.zeros((scenarios, 2)),
        inverse=padded(scenarios, capacity, capacity),
        value=np.zeros(scenarios),
        trace=np.zeros(scenarios),
        dropped=np.zeros(move, np.int64),
        new_value=np.zeros(scenarios),
        new_trace=np.zeros(scenarios),
        vectors=padded(scenarios, move, capacity),
        border=padded(scenarios, move, move),
        residual=np.zeros((scenarios, move)),
        spare=np.zeros(times),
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
def against(block: Block, scenario: int, slot: int, others: Batch, count: int, out: Floats) -> None:
    """Fill `out` with one slot's covariances with the first `count` of a batch."""
    covary(block.field, scenario, block.inside, slot, others, count, block.spare, out)


@inner
def _border_addition(block: Block, scenario: int, addition: int) -> None:
    """Fill in one addition's vector, its column of M and its residual."""
    count, picks, factors = block.count, block.picks, block.factors
    size, drops, width = count.held, count.drops, count.held + count.adds
    slot, at = size + addition, drops + addition
    vectors, border = block.vectors[scenario], block.border[scenario]

    k, inside, halo, pull = block.row, block.inside, block.halo, block.inside.pull[scenario, slot]
    target = 1.0 + pull * block.frozen[scenario, 0] + block.frozen[scenario, 1]
    if count.halo:
        correlate(block.field.curves, scenario, inside, slot, halo, 0, count.halo, block.spare, k)
        _clear(k, count.halo, count.halo)
        target -= dot(k, halo.weight[scenario], count.halo)
    against(block, scenario, slot, inside, slot, k)
    _clear(k, slot, width)
    k[slot] = 1.0 - 2 * pull

    felt = 0
    for i in range(size):
        picks[felt], factors[felt] = i, k[i]
        felt += k[i] != 0
    u = vectors[at]
    combine(u, False, block.inverse[scenario], picks, factors, felt, width)
    u[slot] = -1.0

    for i in range(drops):
        border[i, at] = -u[block.dropped[i]]
    for i in range(drops, at + 1):
        border[i, at] = -dot(k, vectors[i], width)
    block.residual[scenario, at] = dot(k, block.inside.weight[scenario], width) - target


@inner
def score(block: Block) -> bool:
    """Set `new_value` for the move in hand. False if the move would make C singular."""
    drops, adds, dropped = block.count.drops, block.count.adds, block.dropped
    for scenario in range(len(block.value)):
        inverse, border, residual = (
            block.inverse[scenario],
            block.border[scenario],
            block.residual[scenario],
        )
        for i in range(drops):
            residual[i] = block.inside.weight[scenario, dropped[i]]
            for j in range(i, drops):
                border[i, j] = -inverse[dropped[i], dropped[j]]
        for addition in range(adds):
            _border_addition(block, scenario, addition)

        value, rank = block.value[scenario], drops + adds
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
        block.new_value[scenario] = value
    return True


@inner
def prepare(block: Block) -> bool:
    """Eliminate a scored move's vectors. False if it would break the conditioning guard."""
    count, picks, factors = block.count, block.picks, block.factors
    drops, width = count.drops, count.held + count.adds
    for scenario in range(len(block.value)):
        vectors, border, trace = (
            block.vectors[scenario],
            block.border[scenario],
            block.trace[scenario],
        )
        for i in range(drops + count.adds):
            if i < drops:
                picks[0], factors[0] = block.dropped[i], 1.0
                combine(vectors[i], False, block.inverse[scenario], picks, factors, 1, width)
            for j in range(i):
                picks[j], factors[j] = j, -border[j, i] / border[j, j]
            combine(vectors[i], True, vectors, picks, factors, i, width)
            trace += dot(vectors[i], vectors[i], width) / border[i, i]
        if not trace <= block.field.max_trace:
            return False
        block.new_trace[scenario] = trace
    return True


@inner
def _vacate(block: Block, slot: int, last: int) -> None:
    """Move the last observation into a slot, and leave zeros behind it."""
    inside = block.inside
    block.member[slot], inside.when[slot] = block.member[last], inside.when[last]
    for term in range(len(inside.place)):
        for axis in range(3):
            inside.place[term, axis, slot] = inside.place[term, axis, last]
    for scenario in range(len(block.value)):
        inverse = block.inverse[scenario]
        for i in range(last + 1):
            inverse[slot, i] = inverse[last, i]
            inverse[last, i] = 0.0
        for i in range(last):
            inverse[i, slot] = inverse[i, last]
            inverse[i, last] = 0.0
        inside.pull[scenario, slot] = inside.pull[scenario, last]
        inside.weight[scenario, slot] = inside.weight[scenario, last]
        inside.weight[scenario, last] = 0.0


@inner
def apply(block: Block) -> None:
    """Carry out a prepared move."""
    count, picks, factors, scale = block.count, block.picks, block.factors, block.row
    rank, width = count.drops + count.adds, count.held + count.adds
    for scenario in range(len(block.value)):
        vectors, inverse = block.vectors[scenario], block.inverse[scenario]
        for i in range(rank):
            picks[i], scale[i] = i, 1 / block.border[scenario, i, i]
            factors[i] = block.residual[scenario, i] * scale[i]
        combine(block.inside.weight[scenario], True, vectors, picks, factors, rank, width)
        for slot in range(width):
            for i in range(rank):
                factors[i] = vectors[i, slot] * scale[i]
            combine(inverse[slot], True, vectors, picks, factors, rank, width)
        block.value[scenario], block.trace[scenario] = (
            block.new_value[scenario],
            block.new_trace[scenario],
        )

    for i in range(count.drops):
        width -= 1
        _vacate(block, block.dropped[i], width)
        for j in range(i + 1, count.drops):
            if block.dropped[j] == width:
                block.dropped[j] = block.dropped[i]
    count.held = width


@inner
def empty(block: Block) -> None:
    """Take every observation out of play. The value stays, for a sample that is now frozen."""
    size = block.count.held
    for scenario in range(len(block.value)):
        for slot in range(size):
            _clear(block.inverse[scenario, slot], 0, size)
        _clear(block.inside.weight[scenario], 0, size)
        block.trace[scenario] = block.frozen[scenario, 0] = block.frozen[scenario, 1] = 0.0
    block.count.held = block.count.halo = 0
