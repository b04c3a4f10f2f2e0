"""A design as the search holds it."""

from typing import NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints
from designopt.model.design import Design
from designopt.model.problem import Problem

NO_ROWS = np.zeros((0, 3), np.int64)


class Draft(NamedTuple):
    rows: Ints  # sample, site and time; with travel, in visiting order
    sizes: Floats  # scenarios x (samples + 1): each c, and N less the samples
    cost: float
    price: float = 0.0  # what a unit of money was worth to the search, in log AEER

    def score(self, weights: Floats) -> float:
        return float((weights / self.sizes).sum())


def to_design(problem: Problem, rows: Ints) -> Design:
    """Rows as a design: in visiting order with travel, and otherwise by sample, time and site."""
    order = None
    if problem.travel:
        rows = rows[np.argsort(rows[:, 2], kind="stable")]
        order = np.arange(len(rows)) - np.searchsorted(rows[:, 2], rows[:, 2]) + 1
    else:
        rows = rows[np.lexsort(rows.T[[1, 2, 0]])]
    return Design(rows[:, 0], problem.sites.xy[rows[:, 1]], problem.times.values[rows[:, 2]], order)


def to_rows(problem: Problem, design: Design) -> Ints:
    """Those of a design's observations that are candidates."""
    if design.order is not None:
        design = design.take(np.argsort(design.order, kind="stable"))
    site, time = problem.sites.locate(design.xy), problem.times.locate(design.time)
    return np.column_stack([design.sample, site, time])[(site >= 0) & (time >= 0)]
