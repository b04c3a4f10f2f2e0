"""Draw a move at random. Each only says what to drop and add; the chain does the rest.

An arm is a kind of move with a step. A step above zero is a reach, in cells or in dates.
"""

from designopt.core.compiler.jit import inline, inner
from designopt.core.state.chain import Chain, held_in_window
from designopt.core.state.chance import below, uniform
from designopt.core.state.ledger import NOBODY, occupant
from designopt.core.state.nearby import site_near
from designopt.core.state.step import add, begin, drop

SHIFT, RETIME, HOP, CONVERT, TRADE_TIMES, ADD, DROP = range(7)
SHIFT_SITE, REPLACE_SITE, OPEN_SITE, CLOSE_SITE = range(7, 11)
SHIFT_DATE, OPEN_DATE, CLOSE_DATE = range(11, 14)

IN_USE, ANYWHERE = 0.0, -1.0  # steps that take another observation's site or time, or any at all
ANY = -1


@inner
def _pick(chain: Chain, sample: int) -> int:
    """A new observation in play, of one sample or `ANY`; NOBODY if none turns up."""
    window, state, old = chain.window, chain.state, len(chain.ground.existing)
    for _ in range(8):
        if sample == ANY and not window.room:
            number = old + below(state, chain.ledger.total.used - old)
        else:
            own = sample
            if sample == ANY:
                first, both = held_in_window(chain)
                own = window.first if below(state, both) < first else window.second
            block = chain.blocks[own]
            number = block.member[below(state, block.count.held)] if block.count.held else NOBODY
        if number >= old and chain.ledger.sample[number] != NOBODY:
            return number
    return NOBODY


@inline
def _rival(chain: Chain, sample: int) -> int:
    """Another sample in play, where there is one."""
    window = chain.window
    if window.room:
        return window.second if sample == window.first else window.first
    other = below(chain.state, chain.ground.samples - 1)
    return other + (other >= sample)


@inner
def _site(chain: Chain, sample: int, origin: int, step: float) -> int:
    ground, state, window = chain.ground, chain.state, chain.window
    grid = ground.grids[sample]
    other = _pick(chain, sample) if step == IN_USE else NOBODY
    if other != NOBODY:
        return chain.ledger.site[other]
    if step > 0:
        x, y, reach = ground.points[origin, 0], ground.points[origin, 1], (step + 0.5) * grid.cell
    elif window.room:
        x, y, reach = window.x, window.y, window.radius
    elif uniform(state) < 0.5:
        return grid.sites[below(state, len(grid.sites))]
    else:  # a wider square than the region, so that its edges and corners come up often
        columns, rows = grid.nearest.shape
        x, y = grid.west + columns * grid.cell / 2, grid.south + rows * grid.cell / 2
        reach = 0.65 * max(columns, rows) * grid.cell
    dx, dy = 2 * uniform(state) - 1, 2 * uniform(state) - 1
    return site_near(grid, state, x + reach * dx, y + reach * dy)


@inner
def _time(chain: Chain, sample: int, origin: int, step: float) -> int:
    state, dates = chain.state, chain.n_dates[sample]
    other = _pick(chain, ANY) if step == IN_USE else NOBODY
    if other != NOBODY:
        return chain.ledger.time[other]
    if step > 0:
        offset = below(state, 2 * int(step)) - int(step)
        rank = chain.rank[sample, origin] + offset + (offset >= 0)
    else:
        rank = int((1.2 * uniform(state) - 0.1) * dates)  # the first and last come up more often
    return chain.dates[sample, min(max(rank, 0), dates - 1)]


@inner
def _gather(chain: Chain, start: int, sample: int, site: int, time: int) -> int:
    """List the new observations in play that match, in `party` from `start`; return the end."""
    ledger, party, old = chain.ledger, chain.party, len(chain.ground.existing)
    first, last = (0, chain.ground.samples - 1) if sample == ANY else (sample, sample)
    for own in range(first, last + 1):
        block = chain.blocks[own]
        for slot in range(block.count.held):
            number = block.member[slot]
            if (ledger.site[number] == site or ledger.time[number] == time) and number >= old:
                party[start, 0], party[start, 1] = number, own
                start += 1
        chain.state.work += block.count.held / 2
    return start


@inner
def _dismiss(chain: Chain, stop: int) -> bool:
    for i in range(stop):  # noqa: SIM110 (generators are not compiled)
        if not drop(chain, chain.party[i, 0]):
            return False
    return True


@inner
def _copy(chain: Chain, start: int, stop: int, site: int, time: int) -> bool:
    """Add a copy of part of the party at another site, or at another time."""
    ledger = chain.ledger
    for i in range(start, stop):
        number, sample = chain.party[i, 0], chain.party[i, 1]
        where = ledger.site[number] if site == ANY else site
        if not add(chain, sample, where, ledger.time[number] if time == ANY else time):
            return False
    return True


@inner
def _relocate(chain: Chain, sample: int, site: int, target: int) -> bool:
    """Move a whole site. Whoever holds the target trades places, or steps aside."""
    own = _gather(chain, 0, sample, site, ANY)
    both, refuge, holder = own, site, occupant(chain.ground, chain.ledger, target)
    if holder != NOBODY:
        theirs = chain.ledger.sample[holder]
        both = _gather(chain, own, theirs, target, ANY)
        if uniform(chain.state) < 0.4:
            refuge = _site(chain, theirs, target, 1.0)
    if not (_dismiss(chain, both) and _copy(chain, 0, own, target, ANY)):
        return False
    if chain.ground.panel and occupant(chain.ground, chain.ledger, refuge) != NOBODY:
        return False
    return _copy(chain, own, both, refuge, ANY)


@inner
def _trade_times(chain: Chain, number: int) -> bool:
    """Exchange times with the nearest of a few observations made at another time."""
    ledger, points = chain.ledger, chain.ground.points
    sample, site, time = ledger.sample[number], ledger.site[number], ledger.time[number]
    partner, least = NOBODY, 0.0
    for _ in range(8):
        other = _pick(chain, sample)
        if other != NOBODY and ledger.time[other] != time and ledger.site[other] != site:
            dx = points[site, 0] - points[ledger.site[other], 0]
            dy = points[site, 1] - points[ledger.site[other], 1]
            if partner == NOBODY or dx * dx + dy * dy < least:
                partner, least = other, dx * dx + dy * dy
    return (
        partner != NOBODY
        and drop(chain, number)
        and drop(chain, partner)
        and add(chain, sample, site, ledger.time[partner])
        and add(chain, sample, ledger.site[partner], time)
    )


@inline
def _single(chain: Chain, kind: int, step: float, number: int) -> bool:
    """A move of one observation."""
    ground, ledger, state = chain.ground, chain.ledger, chain.state
    sample, site, time = ledger.sample[number], ledger.site[number], ledger.time[number]
    if kind == TRADE_TIMES:
        return _trade_times(chain, number)
    if kind == DROP:
        return drop(chain, number)
    origin, then = site, time
    if kind == RETIME:
        time = _time(chain, sample, time, step)
    else:
        if kind == CONVERT or (kind == ADD and uniform(state) < 0.2):
            sample = _rival(chain, sample)
        site = _site(chain, sample, site, step)
        if kind != SHIFT:
            time = _time(chain, sample, time, IN_USE if uniform(state) < 0.7 else ANYWHERE)
    if kind == ADD:
        return add(chain, sample, site, time)
    if site == origin and time == then and kind != CONVERT:
        return False
    if kind == SHIFT:
        holder = occupant(ground, ledger, site)
        if holder != NOBODY and ledger.sample[holder] != sample:
            return _relocate(chain, sample, origin, site)
    return drop(chain, number) and add(chain, sample, site, time)


@inner
def _whole_site(chain: Chain, kind: int, step: float, number: int) -> bool:
    ledger = chain.ledger
    sample, site = ledger.sample[number], ledger.site[number]
    if kind == SHIFT_SITE:
        target = _site(chain, sample, site, step)
        return target != site and _relocate(chain, sample, site, target)
    closed = 0 if kind == OPEN_SITE else _gather(chain, 0, sample, site, ANY)
    if kind == CLOSE_SITE:
        return _dismiss(chain, closed)
    # A site opens with the visits of another, which may be of any sample.
    model = _pick(chain, ANY)
    if model == NOBODY:
        return False
    sample = ledger.sample[model]
    target = _site(chain, sample, site, step)
    stop = _gather(chain, closed, sample, ledger.site[model], ANY)
    if not _dismiss(chain, closed) or occupant(chain.ground, ledger, target) != NOBODY:
        return False
    return _copy(chain, closed, stop, target, ANY)


@inner
def _whole_date(chain: Chain, kind: int, step: float, number: int) -> bool:
    sample, time = chain.ledger.sample[number], chain.ledger.time[number]
    target = _time(chain, sample, time, step)
    stop = _gather(chain, 0, sample if uniform(chain.state) < 0.3 else ANY, ANY, time)
    if kind == CLOSE_DATE:
        return _dismiss(chain, stop)
    if target == time or (kind == SHIFT_DATE and not _dismiss(chain, stop)):
        return False
    return _copy(chain, 0, stop, ANY, target)


@inner
def propose(chain: Chain, arm: int, sample: int) -> bool:
    """Open and build a move from one sample, or ANY. False if it failed; it must then be undone."""
    kind, step = int(chain.arms[arm, 0]), chain.arms[arm, 1]
    begin(chain)
    chain.state.work += 70
    chain.state.moves += 1
    number = _pick(chain, sample)
    if number == NOBODY:  # only existing observations, if any, are in play
        sample = below(chain.state, chain.ground.samples)
        site, time = _site(chain, sample, 0, ANYWHERE), _time(chain, sample, 0, ANYWHERE)
        return kind == ADD and add(chain, sample, site, time)
    if kind < SHIFT_SITE:
        return _single(chain, kind, step, number)
    if kind < SHIFT_DATE:
        return _whole_site(chain, kind, step, number)
    return _whole_date(chain, kind, step, number)
