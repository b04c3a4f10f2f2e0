"""Good dates for a run to start from."""

import math

import numpy as np

from designopt.core.ground import Ground
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.problem import Problem

_MOST_WEIGHED = 400_000  # steps of the dynamic programme; past this, dates are evenly spaced
_MONEY = 0.5  # about what 1% of the budget is worth, in percent of the effective number of dates
_NOISE = 0.02  # of a date's worth, so that runs differ


class Calendar:
    def __init__(self, problem: Problem, ground: Ground) -> None:
        self.times, self.open_times = problem.times.values, ground.rules.open_times
        factors = [model.time for case in problem.weighted_scenarios for model in case.correlations]
        reaches = [factor.reach(1 / math.e) for factor in factors if factor] or [1.0]
        self.range = math.exp(np.log(reaches).mean())
        tariff = ground.tariff
        self.fee = tariff.occasion / (ground.rules.budget or 1)  # as a share of the budget
        each = tariff.observation.mean() + tariff.surcharge.mean() + tariff.site.mean() / 4
        self.markup = tariff.surcharge[0] / (each or 1) * math.isfinite(ground.rules.budget)
        gaps = np.diff(self.times, n=2)
        self.regular = not (np.ptp(self.fee) or np.ptp(self.markup) or gaps.round(9).any())

    def draw(self, counts: tuple[int, int], occasions: int, random: np.random.Generator) -> Mask:
        """(2, times): so many dates for each sample, within `occasions` in all unless that is 0."""
        chosen, shared = np.zeros_like(self.open_times), self.open_times[0] & self.open_times[1]
        common = min(max(sum(counts) - occasions, 0), *counts) if occasions else 0
        chosen[:, self._pick(shared, common, random)] = True
        for sample in np.argsort(self.open_times.sum(axis=1)):
            own = chosen[sample]
            lacking, free = counts[sample] - own.sum(), self.open_times[sample] & ~own
            unused = free & ~chosen[1 - sample]
            if occasions and not common and unused.sum() >= lacking:
                free = unused
            if own.any():
                self._fill_gaps(own, free, lacking)
            else:
                own[self._pick(free, lacking, random)] = True
        return chosen

    def _pick(self, allowed: Mask, count: int, random: np.random.Generator) -> Ints:
        options = np.flatnonzero(allowed)
        if not 0 < count < len(options):
            return options[:count]
        if self.regular or count * len(options) ** 2 > _MOST_WEIGHED:
            return options[_evenly(self.times[options], count, random)]
        times = self.times[options]
        size = 1 + (count - 1) * math.tanh(np.ptp(times) / max(count - 1, 1) / (2 * self.range))
        price = _MONEY * size * (self.fee[options] + self.markup[options] / count)
        noise = random.normal(0, _NOISE * size / count, len(options))
        return options[_best_chain(times / self.range, price + noise, count)]

    def _fill_gaps(self, chosen: Mask, free: Mask, count: int) -> None:
        """Add the dates that lie farthest from those chosen."""
        options, held = np.flatnonzero(free), self.times[chosen]
        times = self.times[options]
        after = np.searchsorted(held, times)
        away = np.abs(held.take([after - 1, after], mode="clip") - times).min(axis=0)
        for _ in range(min(count, len(options))):
            farthest = away.argmax()
            chosen[options[farthest]] = True
            away = np.minimum(away, np.abs(times - times[farthest]))


def dates_of(rows: Ints, times: int) -> Mask:
    dates = np.zeros((2, times), bool)
    dates[rows[:, 0], rows[:, 2]] = True
    return dates


def _evenly(times: Floats, count: int, random: np.random.Generator) -> Ints:
    steps = np.arange(count)
    spots = steps / (count - 1) if count > 1 else random.random(1)
    ranks = np.interp(times[0] + spots * (times[-1] - times[0]), times, np.arange(len(times)))
    ranks = (ranks + random.uniform(0.25, 0.75)).astype(np.int64)
    # Pushing clashes aside keeps the times distinct.
    return np.minimum(np.maximum.accumulate(ranks - steps), len(times) - count) + steps


def _best_chain(times: Floats, price: Floats, count: int) -> Ints:
    """The times with the most worth less price. Under exp(-lag) a gap is worth tanh(gap / 2)."""
    gap = times[:, None] - times
    worth = np.where(gap > 0, np.tanh(gap / 2), -np.inf) - price[:, None]
    best, earlier = -price, []
    for _ in range(count - 1):
        totals = worth + best
        earlier.append(totals.argmax(axis=1))
        best = totals.max(axis=1)
    chain = [best.argmax()]
    for before in reversed(earlier):
        chain.append(before[chain[-1]])
    return np.array(chain[::-1])
