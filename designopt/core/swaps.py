"""What every swap would gain, read from the tables.

Gains are falls in AEER's tangent. AEER is convex in c, so a swap can gain only if its tangent does.
"""

import math

from designopt.core.chain import Chain
from designopt.core.curves import settle_in
from designopt.core.jit import inline, inner
from designopt.core.simd import LANES, add_ratios
from designopt.core.step import add
from designopt.core.table import NOWHERE
from designopt.core.windows import open_window


@inner
def set_tables(chain: Chain, first: int) -> None:
    """Fill each sample's table with its candidates from the `first` on."""
    for sample in range(2):
        table, sites = chain.tables[sample], chain.ground.grids[sample].sites
        dates = chain.n_dates[sample]
        table.count.columns = max(min(len(table.site), len(sites) * dates - first), 0)
        for column in range(table.count.columns):
            site, date = divmod(first + column, dates)
            table.site[column] = sites[site]
            point, time = chain.ground.points[sites[site]], chain.dates[sample, date]
            settle_in(chain.blocks[sample].curves, table.cloud, column, point, time)
    open_window(chain)


@inner
def measure_slopes(chain: Chain) -> None:
    for sample in range(2):
        block = chain.blocks[sample]
        case, share = block.curves.case, block.curves.share
        for layer in range(len(case)):
            c = 1e-9
            for other in range(len(case)):
                c += share[other] * block.value[other] * (case[other] == case[layer])
            weight = chain.ground.terms[case[layer], sample]
            chain.slope[sample, layer] = share[layer] * weight / c**2


@inner
def loss(chain: Chain, sample: int, slot: int) -> float:
    """What dropping an observation loses."""
    block, total = chain.blocks[sample], 0.0
    for layer in range(len(block.value)):
        weight = block.inside.weight[layer, slot]
        total += chain.slope[sample, layer] * weight * weight / block.inverse[layer, slot, slot]
    return total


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
    for layer in range(len(block.value)):
        scale = 0.0 if slot == NOWHERE else 1 / block.inverse[layer, slot, slot]
        most = add_ratios(
            table.gain,
            table.gain if layer else table.bias,
            chain.slope[sample, layer],
            table.cloud.weight[layer],
            table.variance[layer],
            table.solved[layer, number],
            scale * block.inside.weight[layer, slot],
            scale,
            table.count.columns,
        )
    chain.state.work += len(block.value) * (10 + table.count.columns / 12)
    return most


@inline
def add_column(chain: Chain, sample: int, column: int) -> bool:
    table = chain.tables[sample]
    return add(chain, sample, table.site[column], table.cloud.when[column])
