"""Find the ranges that a pilot's lags cannot identify, and hold them to what those support."""

import math
from functools import cached_property

import numpy as np

from designopt.fit.likelihood.family import term_of
from designopt.fit.likelihood.surface import Peak

_AS_GOOD = 1.92  # a loss of log likelihood inside the 95% interval
_REFUTED = 10.0
_PRECISE = 0.15  # a standard error so small that the coordinate needs no profile
_PLAUSIBLE = 5  # standard errors; the profile is far from quadratic
_COSTLY = 1e6  # past this work, a profile leaves the precise coordinates where they are
_OWNERS = {"nested": "nested ", "pattern": "lasting pattern's ", "weather": "weather's "}


def hold_ranges(peak: Peak) -> tuple[Peak, list[tuple[str, str]]]:
    """Lower the surface's bounds on such ranges. Returns its peak then, and each range with why."""
    surface, profile = peak.surface, _Profile(peak)
    short, caps = [], {}
    for index, key in enumerate(surface.keys):
        if key.endswith("range"):
            spacing, extent = peak.family.scales[key.split(".")[-2]]
            unseen = peak.at[index] < math.log(spacing / 2)
            if unseen or profile.allows(index, surface.lower[index]):
                short.append(index)
            if profile.allows(index, max(peak.at[index], math.log(10 * extent)), math.log(extent)):
                caps[index] = profile.cap(index, math.log(extent))
    for index, cap in caps.items():
        surface.upper[index] = cap
    if (peak.at > surface.upper).any():
        peak = surface.descend(peak.at)
    reasons = []
    for index in sorted({*short, *caps}):
        key = surface.keys[index]
        axis = key.split(".")[-2]
        spacing, extent = peak.family.scales[axis]
        if index in short:
            why = (
                f"one far under its shortest lags, of {_length(spacing)}, fits as well, "
                "so it is held to at least a quarter of those. Closer values would tell."
            )
        else:
            held = "it" if peak.at[index] > caps[index] - 0.01 else "its interval"
            times = round(math.exp(caps[index]) / extent)
            why = (
                f"a far longer one fits as well, so {held} is held to "
                f"{f'{times} times ' * (times > 1)}the pilot's extent of {_length(extent)}. "
                f"A {'wider' if axis == 'space' else 'longer'} pilot would tell."
            )
        reasons.append((f"{_OWNERS.get(term_of(key), '')}range in {axis}", why))
    return peak, reasons


def _length(length: float) -> str:
    return f"{length:,.0f}" if length >= 1000 else f"{length:.3g}"


class _Profile:
    """The restricted likelihood along one range, at the best of the other coordinates.

    The plain likelihood always tells a range from one far past the extent, but only by treating
    the means as known.
    """

    def __init__(self, peak: Peak) -> None:
        self._surface, self._plain, self._errors = peak.surface, peak, peak.errors()
        self._free = (self._errors > _PRECISE) | (peak.surface.work < _COSTLY)

    @cached_property
    def _peak(self) -> Peak:
        return self._surface.descend(self._plain.at, self._free, "reml", 0.05)

    def allows(self, index: int, value: float, onset: float | None = None) -> bool:
        """Whether a value fits as well as the best. Past `onset` the profile may level off."""
        at, error = self._plain.at[index], self._errors[index]
        gap = abs(value - at) if onset is None else onset - at
        doubtful = error > _PRECISE or at > self._surface.upper[index] - 0.1 or value == at
        return doubtful and gap < _PLAUSIBLE * error and self._loss(index, value) < _AS_GOOD

    def cap(self, index: int, cap: float) -> float:
        # Stations that move together day after day do prove a range past their extent.
        timed = "time" in self._surface.family.scales
        while timed and cap < self._peak.at[index] and self._loss(index, cap) > _REFUTED:
            cap += math.log(10)
        return min(cap, self._surface.upper[index])

    def _loss(self, index: int, value: float) -> float:
        surface, best = self._surface, self._peak.at
        moved = best.copy()
        moved[index] = value
        # Along the ridge, the other shares shrink as the sill grows with the range.
        shares = surface.where(surface.family.shares.__contains__)
        slid = np.clip(moved - (value - best[index]) * shares, surface.lower, surface.upper)
        starts = moved, slid, surface.loosened(moved)
        start = min(starts, key=lambda at: surface.cost(at, "reml"))
        free = (self._free | (start != moved)) & (np.arange(len(best)) != index)
        return surface.descend(start, free, "reml", 0.1).cost - self._peak.cost
