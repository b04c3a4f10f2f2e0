"""Good dates for a run to start from."""

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.search.traits import Traits


def draw_dates(traits: Traits, counts: Ints, occasions: int, random: np.random.Generator) -> Mask:
    """(samples, times): so many dates for each sample, on `occasions` in all unless that is 0."""
    times, open_times = traits.problem.times.values, traits.rules.open_times
    chosen = np.zeros_like(open_times)
    for sample in np.lexsort([-counts, traits.dates]):  # the narrowest window chooses first
        used, count = chosen.any(axis=0) if occasions else chosen[sample], counts[sample]
        shared, unused = (np.flatnonzero(open_times[sample] & each) for each in (used, ~used))
        wanted = occasions - used.sum() if occasions else count
        new = min(max(wanted, count - len(shared), 0), count, len(unused))
        options, first = (shared, count - new) if new < count else (unused, count)
        chosen[sample, options[_evenly(times[options], first, traits.problem.here, random)]] = True
        _fill_gaps(times, chosen[sample], unused, count - first)
    _economise(traits, chosen)
    return chosen


def _economise(traits: Traits, chosen: Mask) -> None:
    """Trade the dearest occasions for the cheapest, until they cost no more than they should."""
    prices, used = traits.tariff.occasion, chosen.sum(axis=0) > 0
    excess = prices @ used - traits.date_money(used.sum()) * (1 + 1e-9)
    for dear in np.argsort(-prices * used)[: used.sum()]:
        if excess <= 0:
            return
        samples = chosen[:, dear].copy()
        options = np.flatnonzero(~used & traits.rules.open_times[samples].all(axis=0))
        if len(options) and prices[cheap := options[prices[options].argmin()]] < prices[dear]:
            chosen[:, dear], chosen[:, cheap], used[cheap] = False, samples, True
            excess -= prices[dear] - prices[cheap]


def dates_of(traits: Traits, rows: Ints) -> Mask:
    dates = np.zeros_like(traits.rules.open_times)
    dates[rows[:, 0], rows[:, 2]] = True
    return dates


def _evenly(times: Floats, count: int, inset: bool, random: np.random.Generator) -> Ints:
    """Indices of evenly spaced times. Without `inset`, they reach the first and the last."""
    if not 0 < count < len(times):
        return np.arange(len(times))[:count]
    steps = np.arange(count)
    if inset:
        spots = ((steps + 0.5) / count * len(times) - 0.5) / (len(times) - 1)
    else:
        spots = steps / (count - 1) if count > 1 else random.random(1)
    ranks = np.interp(times[0] + spots * np.ptp(times), times, np.arange(len(times)))
    ranks = (ranks + random.uniform(0.25, 0.75)).astype(np.int64)
    # Pushing clashes aside keeps the times distinct.
    return np.minimum(np.maximum.accumulate(ranks - steps), len(times) - count) + steps


def _fill_gaps(times: Floats, chosen: Mask, options: Ints, count: int) -> None:
    """Add the options that lie farthest from those chosen."""
    if not count:
        return
    held = np.concatenate([[-np.inf], times[chosen], [np.inf]])
    after, times = np.searchsorted(held, times[options]), times[options]
    away = np.minimum(times - held[after - 1], held[after] - times)
    for _ in range(count):
        farthest = away.argmax()
        chosen[options[farthest]] = True
        away = np.minimum(away, np.abs(times - times[farthest]))
