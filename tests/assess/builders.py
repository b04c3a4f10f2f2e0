"""Small problems and designs for the tests."""

import numpy as np

from designopt import Correlation, Design, Factor, Problem, Sample, Sites, Times
from designopt.assess.linalg.information import factorise
from designopt.model.correlation import Term

MODEL = Correlation(Factor("exponential", 3), Factor("exponential", 2), nugget=0.1)
SEASON, PATTERN = Term(0.2, time=Factor("periodic", 5)), Term(0.15, Factor("spherical", 7))
LASTING = Correlation(MODEL.space, MODEL.time, 0.05, 0.1, 0.1, (SEASON, PATTERN))


def problem(first=None, model=MODEL, **keys):
    """A 6 x 6 lattice at four times. `first` holds T1's own keys."""
    samples = Sample(model, **(first or {})), Sample(model)
    usual = {"sites": Sites.lattice(6, 6), "times": Times(np.arange(4)), "delta": 1.5}
    return Problem(samples=samples, **(usual | keys))


def strips(means=((0, 0), (2, 0), (1, 1.5)), model=MODEL, priors=(5, 3, 2), **keys):
    """Classes side by side, each on 3 x 6 sites at four times, with their cases here."""
    sites = Sites.lattice(3 * len(means), 6)
    samples = tuple(
        Sample(model, mean=mean, prior=priors[k], region=sites.xy[:, 0] // 3 == k)
        for k, mean in enumerate(means)
    )
    return Problem(sites, samples, **({"times": Times(np.arange(4)), "classify": "here"} | keys))


def spread_design(problem, count):
    """For each sample so many of its candidates at random, or all that it has."""
    random, rows = np.random.default_rng(0), []
    for index, sites in enumerate(problem.open_sites):
        own = [
            (index, *xy, time) for xy in problem.sites.xy[sites] for time in problem.times.values
        ]
        rows += random.permutation(own)[:count].tolist()
    return design(*rows)


def design(*rows, order=None):
    """From rows of (sample, x, y, time)."""
    table = np.array(rows, float)
    return Design(table[:, 0], table[:, 1:3], table[:, 3], order)


ROWS = (0, 0, 0, 0), (0, 0, 0, 1), (0, 3, 0, 0), (1, 3, 4, 0), (1, 5, 5, 2)


def effective_size(model, points, times):
    return factorise(model, points, times)[1].size
