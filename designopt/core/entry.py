"""What Python calls. Kernels run in short batches, so that Python owns time and Ctrl-C."""

from designopt.core.compiler.jit import kernel
from designopt.core.compiler.reference import by_reference
from designopt.core.loops.anneal import anneal
from designopt.core.loops.greedy import exchange, grow
from designopt.core.loops.loading import given_move, multiply, offer
from designopt.core.loops.swaps import set_tables
from designopt.core.loops.tabu import tabu
from designopt.core.state.chain import Chain, copy_out
from designopt.core.state.charges import count_faults
from designopt.core.state.criterion import measure_loss
from designopt.core.state.windows import open_window
from designopt.model.arrays import Floats, Ints

# Each kernel that takes a chain costs seconds to compile, so the jobs share one.
OFFER, MULTIPLY, BUILD, MEASURE, ANNEAL, GROW, TABULATE, EXCHANGE, TABU, WEIGH, COMMIT = range(11)


@kernel
def run(state: Chain, job: int, work: float, argument: int, rows: Ints, out: Floats) -> int:
    """Do one of the jobs above for about `work`, and leave the design in `current`."""
    chain = by_reference(state)
    until, result = chain.state.work + work, 0
    count_faults(chain.ground, chain.ledger)
    if job == OFFER:
        offer(chain, rows, argument)
    elif job == MULTIPLY:
        multiply(chain, argument, rows, out)
    elif job == BUILD:
        open_window(chain)
    elif job == MEASURE:
        measure_loss(chain)
    elif job == ANNEAL:
        anneal(chain, until)
    elif job == GROW:
        result = grow(chain, argument, until)
    elif job == TABULATE:
        set_tables(chain, argument)
    elif job == EXCHANGE:
        result = exchange(chain)
    elif job == TABU:
        tabu(chain, until)
    else:
        result = given_move(chain, rows, argument, job == COMMIT)
    copy_out(chain, chain.current)
    return result
