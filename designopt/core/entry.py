"""What Python calls. Kernels run in short batches, so that Python owns time and Ctrl-C."""

from designopt.core.anneal import anneal, take
from designopt.core.chain import Chain, copy_out
from designopt.core.curves import settle_in
from designopt.core.greedy import exchange, grow
from designopt.core.ground import OBSERVATIONS
from designopt.core.inverse import against, prepare
from designopt.core.jit import inner, kernel
from designopt.core.ledger import NOBODY, admits, best_stop, enter, faults, leave, register, release
from designopt.core.reference import by_reference
from designopt.core.step import add, begin, drop, undo, weigh
from designopt.core.swaps import loss, measure_slopes, set_tables
from designopt.core.tabu import tabu
from designopt.core.windows import chart, open_window
from designopt.model.arrays import Floats, Ints

# Each kernel that takes a chain costs seconds to compile, so the jobs share one.
OFFER, MULTIPLY, BUILD, MEASURE, ANNEAL, GROW, TABULATE, EXCHANGE, TABU, WEIGH, COMMIT = range(11)


@inner
def _given_move(chain: Chain, drops: int, adds: int, keep: bool) -> bool:
    """The move that Python laid out in `current.rows`: first numbers, then rows to add."""
    rows, built = chain.current.rows, True
    begin(chain)
    for i in range(drops):
        built = built and drop(chain, rows[i, 3])
    for i in range(drops, drops + adds):
        built = built and add(chain, rows[i, 0], rows[i, 1], rows[i, 2])
    built = built and weigh(chain) < 1e300
    if built and keep:
        return take(chain)
    built = built and prepare(chain.blocks[0]) and prepare(chain.blocks[1])
    undo(chain)
    return built


@inner
def _measure_loss(chain: Chain) -> None:
    measure_slopes(chain)
    total, count = 0.0, 0
    for sample in range(2):
        for slot in range(chain.blocks[sample].count.held):
            total, count = total + loss(chain, sample, slot), count + 1
    chain.state.loss = max(total / max(count, 1) / chain.state.aeer, 1e-12)


@inner
def _offer(chain: Chain, rows: Ints, sure: int) -> None:
    """Fill an empty ledger with the existing observations, then each row that the rules admit.

    The first `sure` rows come in visiting order. Each later one must also keep the cost within
    the budget, and the counts as near their bounds as they were.
    """
    ground, ledger = chain.ground, chain.ledger
    for row in ground.existing:
        number = register(ledger, row[1], row[2])
        enter(ground, ledger, number, row[0], NOBODY)
        chart(chain, number)
    for i in range(len(rows)):
        sample, site, time = rows[i, 0], rows[i, 1], rows[i, 2]
        if not chain.window.room:
            room = len(chain.blocks[sample].member) - len(ground.existing)
            if ledger.counts[OBSERVATIONS + sample] >= room:
                continue
        if not admits(ground, ledger, sample, site, time):
            continue
        number, cost, were = register(ledger, site, time), ledger.total.cost, faults(ground, ledger)
        if number == NOBODY:
            break
        stop = ledger.before[len(ledger.site) + time]
        if ground.tariff.travel and i >= sure:
            stop = best_stop(ground, ledger, number)
        enter(ground, ledger, number, sample, stop)
        chart(chain, number)
        if i >= sure and (ledger.total.cost > ground.rules.budget or faults(ground, ledger) > were):
            leave(ground, ledger, number)
            release(ledger, number)
            ledger.total.cost = cost
    chain.state.faults = faults(ground, ledger)
    chain.state.work += 60 * len(rows)


@inner
def _multiply(chain: Chain, sample: int, rows: Ints, out: Floats) -> None:
    """Set `out` to C w. Each row is an observation's number, and the span of rows that it feels."""
    numbers = rows[:, 0]
    block, ledger, points = chain.blocks[sample], chain.ledger, chain.ground.points
    for slot, number in enumerate(numbers):
        settle_in(block.curves, block.halo, slot, points[ledger.site[number]], ledger.time[number])
    for slot, number in enumerate(numbers):
        settle_in(block.curves, block.inside, 0, points[ledger.site[number]], ledger.time[number])
        start, stop = rows[slot, 1], rows[slot, 2]
        for layer in range(len(block.value)):
            against(block, layer, 0, block.halo, start, stop)
            k, total = block.row, 0.0
            k[slot - start] = 1.0
            for i in range(start, stop):
                total += k[i - start] * chain.weight[layer, numbers[i]]
            out[layer, slot] = total
            chain.state.work += 2 * (stop - start)


@kernel
def run(
    state: Chain, job: int, work: float, first: int, second: int, rows: Ints, out: Floats
) -> int:
    """Do one of the jobs above for about `work`, and leave the design in `current`."""
    chain = by_reference(state)
    until, result = chain.state.work + work, 0
    if job == OFFER:
        _offer(chain, rows, first)
    elif job == MULTIPLY:
        _multiply(chain, first, rows, out)
    elif job == BUILD:
        open_window(chain)
    elif job == MEASURE:
        _measure_loss(chain)
    elif job == ANNEAL:
        anneal(chain, until)
    elif job == GROW:
        result = grow(chain, first, until)
    elif job == TABULATE:
        set_tables(chain, first)
    elif job == EXCHANGE:
        result = exchange(chain)
    elif job == TABU:
        _measure_loss(chain)
        tabu(chain, until)
    else:
        result = _given_move(chain, first, second, job == COMMIT)
    copy_out(chain, chain.current)
    return result
