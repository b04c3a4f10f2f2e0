"""Pilots simulated from known parameters: means 12.4 and 10, sigma 2, so Delta 1.2."""

import numpy as np
import pandas as pd

from designopt import Correlation, Factor
from designopt.fit.pilot import Pilot

SPATIAL = Correlation(Factor("exponential", 12), nugget=0.15)
STATIONS = Correlation(Factor("exponential", 30), Factor("exponential", 3), 0.1, 0.15)


def simulate(model=SPATIAL, sites=60, times=1, kept=1.0, seed=0, sigmas=(2, 2), second=None):
    """Each class has `sites` random sites in a square of 100, and keeps a share of its values."""
    random = np.random.default_rng(seed)
    xy = np.repeat(random.uniform(0, 100, (2 * sites, 2)), times, axis=0)
    when = np.tile(np.arange(float(times)), 2 * sites)
    sample = np.repeat([0, 1], sites * times)
    values = np.where(sample, 10, 12.4)
    for index, each in enumerate([model, second or model]):
        rows = sample == index
        root = np.linalg.cholesky(each.matrix(xy[rows], when[rows]))
        values[rows] += sigmas[index] * root @ random.standard_normal(rows.sum())
    return Pilot(values, sample, xy, when).take(random.random(len(values)) < kept)


def table(pilot):
    """A pilot as a user would hold it."""
    columns = {"x": pilot.xy[:, 0] + 1000, "y": pilot.xy[:, 1], "day": pilot.times}
    return pd.DataFrame(
        columns | {"z": pilot.values, "cover": np.where(pilot.sample, "fen", "bog")}
    )
