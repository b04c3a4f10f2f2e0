"""The evaluator's solve for many candidates at once, kept up to date as the design moves.

For a candidate with correlations k, the table holds u = K k, its variance s = C_kk - k'u and its
residual r = 1 - k'w. Each follows a move by the same rank update as K itself. With them, every
swap's value is a few operations away.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from designopt.core.algebra.curves import Batch, new_batch
from designopt.core.algebra.field import Field
from designopt.core.algebra.inverse import Block, against
from designopt.core.compiler.jit import inner
from designopt.core.compiler.reference import record
from designopt.core.compiler.simd import combine, padded
from designopt.model.arrays import Floats, Ints

MAX_RANK = 8  # observations that one move may drop and add in a sample that has a table
NOWHERE = -1


class SwapTable(NamedTuple):
    """A run of one sample's candidates, a column each. Rows go by the ledger's numbers."""

    count: Any  # columns in use; and the tenure, the most steps that a dropped one is barred for
    site: Ints
    batch: Batch  # its weights are the residuals
    variance: Floats  # scenarios x columns
    solved: Floats  # scenarios x numbers x columns
    column: Ints  # of each observation, or NOWHERE
    barred: Floats  # the step until which a candidate is left alone; infinite while it is held
    visited: Ints  # a hash table of the sample's recent values
    # Scratch space
    vectors: Floats
    bias: Floats
    gain: Floats


def new_table(field: Field, numbers: int, columns: int) -> SwapTable:
    scenarios = len(field.scale)
    return SwapTable(
        count=record(columns=np.int64, tenure=np.float64),
        site=np.zeros(columns, np.int64),
        batch=new_batch(field.curves, columns),
        variance=padded(scenarios, columns),
        solved=padded(scenarios, numbers, columns),
        column=np.zeros(numbers, np.int64),
        barred=np.zeros(columns),
        visited=np.zeros(1021, np.int64),
        vectors=padded(MAX_RANK, columns),
        bias=padded(columns),
        gain=padded(columns),
    )


@inner
def reset(table: SwapTable) -> None:
    """Match an empty block."""
    for column in range(table.count.columns):
        table.barred[column] = 0.0
        for scenario in range(len(table.variance)):
            table.variance[scenario, column] = 1.0 - 2 * table.batch.pull[scenario, column]
            table.batch.weight[scenario, column] = 1.0


@inner
def _mark(table: SwapTable, block: Block, site_of: Ints) -> None:
    """Note which candidates the move frees, and which it takes."""
    count = block.count
    for i in range(count.drops):
        column = table.column[block.member[block.dropped[i]]]
        if column != NOWHERE:
            table.barred[column] = 0.0
    for slot in range(count.held, count.held + count.adds):
        number, column = block.member[slot], NOWHERE
        site, time = site_of[number], block.inside.when[slot]
        sites, times = table.site, table.batch.when
        for other in range(table.count.columns):
            column = max(
                column, other if (sites[other] == site) & (times[other] == time) else NOWHERE
            )
        table.column[number] = column
        if column != NOWHERE:
            table.barred[column] = math.inf


@inner
def _border(table: SwapTable, block: Block, scenario: int, at: int) -> None:
    """Minus the product of one of the move's vectors with every candidate's correlations."""
    count, picks, factors = block.count, block.picks, block.factors
    out, columns, terms = table.vectors[at], table.count.columns, 1
    if at < count.drops:
        picks[0], factors[0] = block.member[block.dropped[at]], -1.0
    else:
        slot, terms = count.held + at - count.drops, 0
        against(block, scenario, slot, table.batch, columns, out)
        against(block, scenario, slot, block.inside, count.held, block.row)
        for i in range(count.held):
            picks[terms], factors[terms] = block.member[i], -block.row[i]
            terms += block.row[i] != 0
    combine(out, at >= count.drops, table.solved[scenario], picks, factors, terms, columns)


@inner
def follow(table: SwapTable, block: Block, site_of: Ints) -> None:
    """Make a block's prepared move in the table. The block itself must not have moved yet."""
    count, picks, factors, columns = block.count, block.picks, block.factors, table.count.columns
    rank, vectors = count.drops + count.adds, table.vectors
    _mark(table, block, site_of)
    for scenario in range(len(block.value)):
        border, variance, residual = (
            block.border[scenario],
            table.variance[scenario],
            table.batch.weight[scenario],
        )
        for i in range(rank):
            _border(table, block, scenario, i)
            for j in range(i):
                picks[j], factors[j] = j, -border[j, i] / border[j, j]
            combine(vectors[i], True, vectors, picks, factors, i, columns)
            vector, scale = vectors[i], 1 / border[i, i]
            pull = block.residual[scenario, i] * scale
            for column in range(columns):
                variance[column] -= scale * vector[column] * vector[column]
                residual[column] += pull * vector[column]
        for slot in range(count.held + count.adds):
            for i in range(rank):
                picks[i], factors[i] = i, -block.vectors[scenario, i, slot] / border[i, i]
            row = table.solved[scenario, block.member[slot]]
            combine(row, slot < count.held, vectors, picks, factors, rank, columns)
