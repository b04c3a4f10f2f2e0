"""A design's rows, grouped by the places and times that they share."""

from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem


class Visits(NamedTuple):
    xy: Floats  # the distinct places
    site: Ints  # the candidate at each place, or -1
    place: Ints  # each row's place
    times: Floats  # the distinct times
    time: Ints  # the candidate at each of them, or -1
    occasion: Ints  # each row's time among them


def distinct_places(xy: Floats) -> tuple[Floats, Ints]:
    """The distinct places, and which of them each row is."""
    places, place = np.unique(xy[:, 0] + 1j * xy[:, 1], return_inverse=True)
    return np.column_stack([places.real, places.imag]), place


def group_visits(problem: Problem, design: Design) -> Visits:
    xy, place = distinct_places(design.xy)
    times, occasion = np.unique(design.time, return_inverse=True)
    return Visits(xy, problem.sites.locate(xy), place, times, problem.times.locate(times), occasion)
