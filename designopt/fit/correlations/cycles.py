"""The periods at which a pilot may hold a cycle: the calendar's, and its periodogram's peak."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from designopt.fit.likelihood.innovations import waves
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats

CALENDAR = 365.25, 365.25 / 2, 7.0, 1.0, 0.5  # in days
_MOST_STEPS = 2**14
_FINER = 4  # irregular times are rounded to this part of their usual step
_PADDING = 16  # frequencies tried between two independent ones
_NOTABLE = 0.005  # of the variance; a long record proves cycles too faint to matter
_LEAST_TIMES = 8
_MOST_OF_A_CYCLE = 0.8  # a record must span this much of a period of the calendar


class Period(NamedTuple):
    length: float
    rivals: float  # the independent periods that it was picked from; 1 for the calendar's


def likely_periods(pilot: Pilot, known: Sequence[float], dated: bool) -> Iterator[Period]:
    """Periods whose waves take a notable share of the variance that the `known` ones leave."""
    distinct = np.unique(pilot.times)
    if len(distinct) < _LEAST_TIMES:
        return
    extent = float(np.ptp(distinct))
    step = max(float(np.median(np.diff(distinct))), extent / _MOST_STEPS)
    left = _less_waves(pilot.times, pilot.residuals, known)
    found = [Period(each, 1) for each in CALENDAR * dated]
    found = [own for own in found if 2.5 * step < own.length < extent / _MOST_OF_A_CYCLE]
    taken = list(known)
    for period in *found, Period(_peak(pilot.times, left, step), extent / step / 2):
        gain = np.sum(left**2) - np.sum(_less_waves(pilot.times, left, [period.length]) ** 2)
        # Two periods that part by under one cycle in the whole record are one.
        new = all(abs(extent / period.length - extent / other) > 0.75 for other in taken)
        if new and gain > _NOTABLE * np.sum(pilot.residuals**2):
            taken.append(period.length)
            yield period


def _less_waves(times: Floats, values: Floats, periods: Sequence[float]) -> Floats:
    columns = np.column_stack([waves(times, periods), np.ones(len(times))])
    return values - columns @ np.linalg.lstsq(columns, values, 1e-6)[0]


def _peak(times: Floats, values: Floats, step: float) -> float:
    """The periodogram's, among periods from two steps to half the record."""
    steps = np.rint((times - times.min()) / step * _FINER).astype(int)
    size = _PADDING * (int(steps.max()) + 1)
    power = np.zeros(size // 2 + 1)
    for feature in values.T:
        power += np.abs(np.fft.rfft(np.bincount(steps, feature), size)) ** 2
    first, last = 2 * _PADDING, math.ceil(size / 2 / _FINER)
    return step / _FINER * size / (first + int(power[first : last + 1].argmax()))
