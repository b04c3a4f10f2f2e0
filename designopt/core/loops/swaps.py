"""What every swap would gain, read from the tables.

Gains are falls in AEER's tangent. AEER is convex in c, so a swap can gain only if its tangent does.
"""

import math

from designopt.core.algebra.field import settle_in
from designopt.core.algebra.table import NOWHERE
from designopt.core.compiler.jit import inline, inner
from designopt.core.compiler.simd import LANES, add_ratios
from designopt.core.state.chain import Chain
from designopt.core.state.step import add
from designopt.core.state.windows import open_window


@inner
def set_tables(chain: Chain, first: int) -> None:
    """Fill each sample's table with its candidates from the `first` on."""
    for sample in range(chain.ground.samples):
        table, sites = chain.tables[sample], chain.ground.grids[sample].sites
        dates = chain.n_dates[sample]
        table.count.columns = max(min(len(table.site), len(sites) * dates - first), 0)
        for column in range(table.count.columns):
            site, date = divmod(first + column, dates)
            table.site[column] = sites[site]
            points, time = chain.ground.points, chain.dates[sample, date]
            settle_in(chain.ground.fields[sample], table.batch, column, points, sites[site], time)
    open_window(chain)


@inner
def hide_barred(chain: Chain, sample: int, step: float) -> None:
    """Leave out of `gains` the candidates that are barred at this step."""
    table = chain.tables[sample]
    bias, barred, columns = table.bias, table.barred, table.count.columns
    for column in range(columns):
        bias[column] = -math.inf if barred[column] > step else 0.0
    for column in range(columns, columns + LANES):
        bias[column] = -math.inf


@inner
def gains(chain: Chain, sample: int, slot: int) -> float:
    """Set the table's `gain` of adding each candidate once `slot` is dropped; return the most.

    With a slot of NOWHERE, nothing is dropped.
    """
    block, table, most = chain.blocks[sample], chain.tables[sample], -math.inf
    number = 0 if slot == NOWHERE else block.member[slot]
    for scenario in range(len(block.value)):
        scale = 0.0 if slot == NOWHERE else 1 / block.inverse[scenario, slot, slot]
        most = add_ratios(
            table.gain,
            table.gain if scenario else table.bias,
            chain.slope[sample, scenario],
            table.batch.weight[scenario],
            table.variance[scenario],
            table.solved[scenario, number],
            scale * block.inside.weight[scenario, slot],
            scale,
            table.count.columns,
        )
    chain.state.work += len(block.value) * (10 + table.count.columns / 12)
    return most


@inline
def add_column(chain: Chain, sample: int, column: int) -> bool:
    table = chain.tables[sample]
    return add(chain, sample, table.site[column], table.batch.when[column])
