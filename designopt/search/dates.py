"""Evenly spaced dates for a run to start from."""

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask


def calendar(
    times: Floats,
    open_times: Mask,
    counts: tuple[int, int],
    occasions: int,
    random: np.random.Generator,
) -> Mask:
    """(2, times): so many dates for each sample, within `occasions` in all unless that is 0."""
    chosen = np.zeros_like(open_times)
    common = min(max(sum(counts) - occasions, 0), *counts) if occasions else 0
    chosen[:, _evenly(times, open_times.all(axis=0), common, random)] = True
    for sample in np.argsort(open_times.sum(axis=1)):
        own, lacking = chosen[sample], counts[sample] - chosen[sample].sum()
        free = open_times[sample] & ~own
        unused = free & ~chosen[1 - sample]
        if occasions and not common and unused.sum() >= lacking:
            free = unused
        inside = own.any() and free.sum() >= lacking + 2  # the shared dates hold the two ends
        dates = _evenly(times, free, lacking + 2 * inside, random)
        own[dates[1:-1] if inside else dates] = True
    return chosen


def dates_of(rows: Ints, times: int) -> Mask:
    dates = np.zeros((2, times), bool)
    dates[rows[:, 0], rows[:, 2]] = True
    return dates


def _evenly(times: Floats, allowed: Mask, count: int, random: np.random.Generator) -> Ints:
    """So many of the allowed times, about evenly spaced from the first to the last."""
    options = np.flatnonzero(allowed)
    if not 0 < count < len(options):
        return options[:count]
    steps, times = np.arange(count), times[options]
    spots = steps / (count - 1) if count > 1 else random.random(1)
    ranks = np.interp(times[0] + spots * (times[-1] - times[0]), times, np.arange(len(options)))
    ranks = (ranks + random.uniform(0.25, 0.75)).astype(np.int64)
    # Pushing clashes aside keeps the times distinct.
    return options[np.minimum(np.maximum.accumulate(ranks - steps), len(options) - count) + steps]
