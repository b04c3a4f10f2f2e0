"""The strongest cycle in a pilot's means, such as the seasons.

The likelihood is ruled by short lags, so no fitted correlation in time stands in for one.
"""

import math
from typing import NamedTuple

import numpy as np

from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints

_MOST_STEPS = 2**16
_PADDING = 16  # frequencies tried between two independent ones


class Cycle(NamedTuple):
    period: float
    amplitudes: Floats  # (2, 2): each class's cosine and sine
    rivals: float  # the independent periods that it was picked from

    def at(self, times: Floats, sample: Ints) -> Floats:
        """What it adds to the class means."""
        return np.sum(_waves(times, self.period) * self.amplitudes[sample], axis=1)


def strongest_cycle(pilot: Pilot) -> Cycle:
    """The periodogram's peak, among periods from two steps to the length of the record."""
    times, extent = pilot.times, float(np.ptp(pilot.times))
    step = max(float(np.median(np.diff(np.unique(times)))), extent / _MOST_STEPS)
    steps = np.rint((times - times.min()) / step).astype(int)
    count = int(steps.max()) + 1
    members = [pilot.sample == index for index in range(2)]
    power = np.zeros(_PADDING * count // 2 + 1)
    for own in members:
        sums = np.bincount(steps[own], pilot.residuals[own])
        power += np.abs(np.fft.rfft(sums, _PADDING * count)) ** 2 / own.sum()
    period = step * _PADDING * count / (_PADDING + int(power[_PADDING:].argmax()))
    columns = np.column_stack([_waves(times, period), np.ones(len(pilot))])
    amplitudes = [np.linalg.lstsq(columns[own], pilot.values[own], 1e-6)[0][:2] for own in members]
    return Cycle(period, np.array(amplitudes), count / 2)


def _waves(times: Floats, period: float) -> Floats:
    angles = 2 * math.pi / period * times
    return np.column_stack([np.cos(angles), np.sin(angles)])
