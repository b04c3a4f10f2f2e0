"""A design summed up by site and by time, as pictures show it."""

from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem


class Visited(NamedTuple):
    xy: Floats
    visits: Ints


class Timetable(NamedTuple):
    times: Floats  # those in use
    counts: Ints  # (samples, times)
    half_width: float  # of a bar that neither vanishes nor covers its neighbours


def visited(design: Design, index: int) -> Visited:
    """One sample's distinct sites."""
    return Visited(*np.unique(design.xy[design.sample == index], axis=0, return_counts=True))


def timetable(problem: Problem, design: Design) -> Timetable:
    times, which = np.unique(design.time, return_inverse=True)
    counts = np.array(
        [
            np.bincount(which[design.sample == s], minlength=len(times))
            for s in range(len(problem.keys))
        ]
    )
    every = np.union1d(problem.times.values, times)
    if len(every) == 1:
        return Timetable(times, counts, 0.4)
    span = np.ptp(every)
    width = min(max(np.median(np.diff(every)), span / 100), np.diff(times).min(initial=span))
    return Timetable(times, counts, 0.4 * float(width))
