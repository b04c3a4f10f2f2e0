"""Observations enter and leave the ledger. Each charge is paid, and counted, while it is in use."""

from designopt.core.compiler.jit import inline, inner
from designopt.core.state.ground import OBSERVATIONS, REQUIRED, SITES, TIMES, Ground
from designopt.core.state.ledger import NOBODY, Ledger, link, occupant, unlink
from designopt.core.state.travel import detour
from designopt.model.arrays import Floats


@inline
def _excess(ground: Ground, ledger: Ledger, kind: int, sample: int) -> int:
    rules, count = ground.rules, ledger.counts[kind, sample]
    return max(rules.least[kind, sample] - count, count - rules.most[kind, sample], 0)


@inner
def count_faults(ground: Ground, ledger: Ledger) -> None:
    """Work `faults` out afresh, as Python may have changed the bounds."""
    faults = max(ledger.total.occasions - ground.rules.max_occasions, 0)
    for kind in range(len(ledger.counts)):
        for sample in range(ground.samples):
            faults += _excess(ground, ledger, kind, sample)
    ledger.total.faults = faults


@inline
def _count(ground: Ground, ledger: Ledger, kind: int, sample: int, sign: int) -> None:
    before = _excess(ground, ledger, kind, sample)
    ledger.counts[kind, sample] += sign
    ledger.total.faults += _excess(ground, ledger, kind, sample) - before


@inline
def _price(prices: Floats, sample: int, site: int) -> float:
    return prices[min(sample, prices.shape[0] - 1), min(site, prices.shape[1] - 1)]


@inline
def _charge(ground: Ground, ledger: Ledger, number: int, sample: int, sign: int) -> None:
    """Count and pay for an observation (+1), or undo that (-1), while it is in no bucket."""
    tariff, total, at_time = ground.tariff, ledger.total, ledger.at_time
    site, time, entering = ledger.site[number], ledger.time[number], sign > 0
    price = _price(tariff.observation, sample, site) + tariff.surcharge[sample, time]
    _count(ground, ledger, OBSERVATIONS, sample, sign)
    total.observations += sign * ground.multiplicity[sample]
    if occupant(ground, ledger, site) == NOBODY:
        price += _price(tariff.site, sample, site)
        _count(ground, ledger, SITES, sample, sign)
        if ground.rules.required.shape[1] and ground.rules.required[sample, site]:
            _count(ground, ledger, REQUIRED, sample, sign)
    at_time[sample, time] += sign
    if at_time[sample, time] == entering:
        _count(ground, ledger, TIMES, sample, sign)
    ledger.load[time] += sign
    if ledger.load[time] == entering:
        price += tariff.occasion[time]
        total.faults += sign * (total.occasions + entering > ground.rules.max_occasions)
        total.occasions += sign
    if tariff.travel:
        start, end = ledger.before[number], ledger.after[number]
        price += tariff.travel * detour(ground, ledger, start, number, end)
        ledger.after[start], ledger.before[end] = (number, number) if entering else (end, start)
    total.cost += sign * price


@inner
def enter(ground: Ground, ledger: Ledger, number: int, sample: int, stop: int) -> None:
    """Put an observation in the design; with travel, in its tour after `stop`."""
    if number >= len(ground.existing):
        if ground.tariff.travel:
            ledger.before[number], ledger.after[number] = stop, ledger.after[stop]
        _charge(ground, ledger, number, sample, 1)
    link(ground, ledger, number, sample)


@inner
def leave(ground: Ground, ledger: Ledger, number: int) -> None:
    """Take an observation out. It keeps its number, and in `before` the stop to enter at again."""
    sample = ledger.sample[number]
    unlink(ground, ledger, number)
    _charge(ground, ledger, number, sample, -1)
