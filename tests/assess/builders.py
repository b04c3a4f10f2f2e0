"""Small problems and designs for the tests."""

import numpy as np

from designopt import Correlation, Design, Factor, Problem, Sample, Sites, Times
from designopt.assess.linalg.information import factorise

MODEL = Correlation(Factor("exponential", 3), Factor("exponential", 2), nugget=0.1)


def problem(first=None, model=MODEL, **keys):
    """A 6 x 6 lattice at four times. `first` holds T1's own keys."""
    samples = Sample(model, **(first or {})), Sample(model)
    usual = {"sites": Sites.lattice(6, 6), "times": Times(np.arange(4)), "delta": 1.5}
    return Problem(samples=samples, **(usual | keys))


def design(*rows, order=None):
    """From rows of (sample, x, y, time)."""
    table = np.array(rows, float)
    return Design(table[:, 0], table[:, 1:3], table[:, 3], order)


ROWS = (0, 0, 0, 0), (0, 0, 0, 1), (0, 3, 0, 0), (1, 3, 4, 0), (1, 5, 5, 2)


def effective_size(model, points, times):
    return factorise(model, points, times)[1].size
