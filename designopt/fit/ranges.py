"""Hold the ranges that a pilot cannot identify to what its extent supports."""

import math

import numpy as np

from designopt.fit.newton import minimise, spread
from designopt.fit.surface import Surface
from designopt.model.arrays import Floats
from designopt.model.design import SAMPLES

_AS_GOOD = 1.92  # a loss of log likelihood inside the 95% interval
_REFUTED = 10.0
_PRECISE = 0.15  # a standard error of a log range so small that no profile is needed


def hold_ranges(surface: Surface, at: Floats) -> tuple[Floats, list[str]]:
    """Lower the surface's bounds on such ranges. Returns its maximum then, and what to say."""
    caps = _caps(surface, at)
    for index, cap in caps.items():
        surface.upper[index] = cap
    if (at > surface.upper).any():
        at = surface.descend(at)
    notes = []
    for index, (copy, axis) in enumerate(surface.keys):
        if axis not in surface.groups.pilot.scales:
            continue
        spacing, extent = surface.groups.pilot.scales[axis]
        lead = f"The pilot cannot identify the range in {axis}"
        lead += "" if surface.shared else f" of {SAMPLES[copy]}"
        if at[index] < surface.lower[index] + 0.01:
            notes.append(
                f"{lead}: values {spacing:.4g} apart look independent, so it is held at a quarter "
                "of that. Closer values would tell."
            )
        elif index in caps:
            held = "it" if at[index] > caps[index] - 0.01 else "its interval"
            times = round(math.exp(caps[index]) / extent)
            notes.append(
                f"{lead}: a far longer one fits as well, so {held} is held to "
                f"{f'{times} times ' * (times > 1)}the pilot's extent of {extent:.4g}. "
                f"A {'wider' if axis == 'space' else 'longer'} pilot would tell."
            )
    return at, notes


def _caps(surface: Surface, at: Floats) -> dict[int, float]:
    """The new upper bound of each unidentified log range.

    A range is unidentified when the restricted likelihood cannot tell it from one far past the
    extent. (The plain likelihood always can, but only by treating the means as known.)
    """
    errors = np.linalg.norm(spread(surface.cost, at, floor=0.01), axis=1)
    scales = surface.groups.pilot.scales
    doubtful = {
        index: math.log(scales[axis][1])
        for index, (_, axis) in enumerate(surface.keys)
        if axis in scales and (errors[index] > _PRECISE or at[index] > surface.upper[index] - 0.1)
    }
    if not doubtful:
        return {}
    peak = surface.descend(at, "reml")

    def restricted(point: Floats) -> float:
        return surface.cost(point, "reml")

    def loss(index: int, log_range: float) -> float:
        lower, upper = surface.lower.copy(), surface.upper.copy()
        lower[index] = upper[index] = min(log_range, upper[index])
        # Along the ridge, the nugget and site effect shrink as the sill grows with the range.
        shares = [name in ("nugget", "site_effect") for _, name in surface.keys]
        slid = peak - (upper[index] - peak[index]) * np.array(shares)
        start = min(np.clip([peak, slid], lower, upper), key=restricted)
        return restricted(minimise(restricted, start, lower, upper)) - restricted(peak)

    caps = {}
    for index, cap in doubtful.items():
        if loss(index, max(peak[index], cap + math.log(10))) < _AS_GOOD:
            # Stations that move together day after day do prove a range past their extent.
            while "time" in scales and cap < peak[index] and loss(index, cap) > _REFUTED:
                cap += math.log(10)
            caps[index] = min(cap, surface.upper[index])
    return caps
