"""Jobs on rows that Python hands over."""

from designopt.core.algebra.curves import correlate
from designopt.core.algebra.field import settle_in
from designopt.core.algebra.inverse import prepare
from designopt.core.compiler.jit import inner
from designopt.core.loops.anneal import take
from designopt.core.state.chain import Chain
from designopt.core.state.charges import enter, leave
from designopt.core.state.ground import OBSERVATIONS
from designopt.core.state.ledger import NOBODY, admits, register, release
from designopt.core.state.step import add, begin, drop, undo, weigh
from designopt.core.state.travel import best_stop
from designopt.core.state.windows import chart
from designopt.model.arrays import Floats, Ints


@inner
def offer(chain: Chain, rows: Ints, sure: int) -> None:
    """Fill an empty ledger with the existing observations, then each row that the rules admit.

    The first `sure` rows come in visiting order. Each later one must also keep the cost within
    the budget, and the counts as near their bounds as they were.
    """
    ground, ledger, total = chain.ground, chain.ledger, chain.ledger.total
    for row in ground.existing:
        number = register(ledger, row[1], row[2])
        enter(ground, ledger, number, row[0], NOBODY)
        chart(chain, number)
    for i in range(len(rows)):
        sample, site, time = rows[i, 0], rows[i, 1], rows[i, 2]
        full = ledger.counts[OBSERVATIONS, sample] >= chain.room[sample]
        if full or not admits(ground, ledger, sample, site, time):
            continue
        number, cost, faults = register(ledger, site, time), total.cost, total.faults
        if number == NOBODY:
            break
        stop = ledger.before[len(ledger.site) + time]
        if ground.tariff.travel and i >= sure:
            stop = best_stop(ground, ledger, number)
        enter(ground, ledger, number, sample, stop)
        chart(chain, number)
        if i >= sure and (total.cost > ground.rules.budget or total.faults > faults):
            leave(ground, ledger, number)
            release(ledger, number)
            total.cost = cost
    chain.state.faults = total.faults
    chain.state.work += 60 * len(rows)


@inner
def given_move(chain: Chain, rows: Ints, drops: int, keep: bool) -> bool:
    """Weigh a move, and with `keep` make it. The first `drops` rows hold a ledger's number."""
    built = True
    begin(chain)
    for i in range(drops):
        built = built and drop(chain, rows[i, 0])
    for i in range(drops, len(rows)):
        built = built and add(chain, rows[i, 0], rows[i, 1], rows[i, 2])
    built = built and weigh(chain) < 1e300
    if built and keep:
        return take(chain)
    for i in range(chain.state.touched):
        built = built and prepare(chain.blocks[chain.touched[i]])
    undo(chain)
    return built


@inner
def multiply(chain: Chain, sample: int, rows: Ints, out: Floats) -> None:
    """Set `out` to C w, with no pulls. Each row is a number, and the span of rows that it feels."""
    block, ledger, points = chain.blocks[sample], chain.ledger, chain.ground.points
    every, k = block.halo, block.row
    for slot in range(len(rows)):
        number = rows[slot, 0]
        settle_in(block.field, every, slot, points, ledger.site[number], ledger.time[number])
        for scenario in range(len(out)):
            every.weight[scenario, slot], out[scenario, slot] = chain.weight[scenario, number], 0.0
    for slot in range(len(rows)):
        start = rows[slot, 1]
        for scenario in range(len(out)):  # C is symmetric, so each pair is looked up once
            correlate(block.field.curves, scenario, every, slot, every, start, slot, block.spare, k)
            weights, earlier = every.weight[scenario, start:], out[scenario, start:]
            own = total = every.weight[scenario, slot]
            for i in range(slot - start):
                total += k[i] * weights[i]
                earlier[i] += k[i] * own
            out[scenario, slot] = total
        chain.state.work += 2 * len(block.field.curves.share) * (slot - start)
