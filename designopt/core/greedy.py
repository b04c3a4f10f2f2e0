"""Greedy construction, and the exchange algorithm of Brimkulov, Krug and Savanov."""

from designopt.core.anneal import take
from designopt.core.chain import MENU, Chain
from designopt.core.chance import below
from designopt.core.curves import settle_in
from designopt.core.inverse import score
from designopt.core.jit import inner
from designopt.core.moves import propose
from designopt.core.step import add, begin, drop, undo, weigh


@inner
def grow(chain: Chain, tries: int, until: float) -> bool:
    """Again and again, make the addition that gains most for its cost, of `tries` drawn.

    c is not submodular, so gains are scored afresh each time. False once nothing can be added.
    """
    state = chain.state
    while state.work < until:
        best, best_seed = 0.0, state.seed
        for draw in range(max(tries, 200)):
            if draw >= tries and best:
                break
            seed = state.seed
            if propose(chain, chain.menu[below(state, MENU)]):
                worth = -weigh(chain) / max(chain.ledger.total.cost - state.old_cost, 1e-300)
                if worth > best:
                    best, best_seed = worth, seed
            undo(chain)
        if not best:
            return False
        seed, state.seed = state.seed, best_seed
        propose(chain, chain.menu[below(state, MENU)])
        weigh(chain)
        state.seed = seed
        if not take(chain):
            return False
    return True


@inner
def _slopes(chain: Chain) -> None:
    for sample in range(2):
        block = chain.blocks[sample]
        case, share = block.curves.case, block.curves.share
        for layer in range(len(case)):
            c = 0.0
            for other in range(len(case)):
                c += share[other] * block.value[other] * (case[other] == case[layer])
            chain.slope[sample, layer] = (
                share[layer] * chain.ground.terms[case[layer], sample] / c**2
            )


@inner
def _swap_in(chain: Chain, sample: int, site: int, time: int) -> bool:
    """Bring a candidate in for an observation of either sample, if any such swap gains.

    One solve gives every swap's effect on c. AEER is convex in c, so a swap can gain only if
    its tangent does; only those are weighed in full.
    """
    block, slope, gains = chain.blocks[sample], chain.slope, chain.gain
    begin(chain)
    held = block.count.held
    if held == len(block.member):
        return False
    settle_in(block.curves, block.inside, held, chain.ground.points[site], time)
    block.count.adds = 1
    chain.state.work += len(block.value) * (100 + held * (5 + held / 30))
    if not score(block):
        return False

    best = 0.0
    for own in range(2):
        theirs = chain.blocks[own]
        for slot in range(theirs.count.held):
            gain = 0.0
            for layer in range(len(theirs.value)):
                w, k = theirs.inside.weight[layer, slot], theirs.inverse[layer, slot, slot]
                gain -= slope[own, layer] * w * w / k
                if own == sample:
                    u = block.vectors[layer, 0, slot]
                    r, s = (
                        u * w / k - block.residual[layer, 0],
                        block.border[layer, 0, 0] + u * u / k,
                    )
                    gain += slope[own, layer] * r * r / s
            for layer in range(len(block.value) * (own != sample)):
                gain += slope[sample, layer] * (block.new_value[layer] - block.value[layer])
            gains[theirs.member[slot]] = gain
            best = max(best, gain)

    for own in range(2 * (best > 0)):
        for slot in range(chain.blocks[own].count.held):
            number = chain.blocks[own].member[slot]
            if gains[number] > 0 and number >= len(chain.ground.existing):
                begin(chain)
                chain.state.work += 60
                built = drop(chain, number) and add(chain, sample, site, time)
                if not (built and weigh(chain) < -1e-12):
                    undo(chain)
                elif take(chain):
                    return True
    return False


@inner
def exchange(chain: Chain, since_gain: int, until: float) -> int:
    """Offer candidates in turn. Returns how many since a swap last gained, or -1 once all have."""
    grids, window = chain.ground.grids, chain.window
    first = len(grids[0].sites) * chain.n_dates[0]
    candidates = first + len(grids[1].sites) * chain.n_dates[1]
    _slopes(chain)
    while since_gain < candidates and chain.state.work < until:
        window.cursor = (window.cursor + 1) % candidates
        sample = int(window.cursor >= first)
        site, date = divmod(window.cursor - sample * first, chain.n_dates[sample])
        since_gain += 1
        chain.state.work += 20
        if _swap_in(chain, sample, grids[sample].sites[site], chain.dates[sample, date]):
            since_gain = 0
            _slopes(chain)
    return since_gain if since_gain < candidates else -1
