"""Pilots simulated from known parameters: means 12.4 and 10, sigma 2, so Delta 1.2."""

import numpy as np
import pandas as pd

from designopt import Correlation, Factor
from designopt.fit.fitting import fit
from designopt.fit.options import Options
from designopt.fit.pilot import Pilot

SPATIAL = Correlation(Factor("exponential", 12), nugget=0.15)
STATIONS = Correlation(Factor("exponential", 30), Factor("exponential", 3), 0.1, 0.15)
QUICK = {"model": "exponential", "shared": True, "terms": False}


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


def several(sizes, models=None, features=3, seed=0):
    """Class k has the mean 2k in every feature, and features correlate by a half."""
    random, sample = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    xy, values = random.uniform(0, 100, (len(sample), 2)), np.zeros((len(sample), features))
    for index, model in enumerate(models or [SPATIAL] * len(sizes)):
        rows = sample == index
        root = np.linalg.cholesky(model.matrix(xy[rows], np.zeros(rows.sum())))
        values[rows] = root @ random.standard_normal((rows.sum(), features))
    values = values @ np.linalg.cholesky((1 + np.eye(features)) / 2).T + 2 * sample[:, None]
    return Pilot(values, sample, xy, np.zeros(len(sample)), class_count=len(sizes))


def fitted(pilot, cases=None, **options):
    """By default for the paper's setting, in which the simulated means are the truth."""
    names = [f"f{index}" for index in range(pilot.feature_count)]
    return fit(pilot, Options(**{"classify": "elsewhere"} | options), names, cases)


def covers(found, key, truth):
    low, high = found.intervals[key]
    return low <= truth <= high


def table(pilot, names=("bog", "fen", "heath", "marsh", "wood")):
    """A pilot as a user would hold it, with the features z, z2, z3 ..."""
    columns = {"x": pilot.xy[:, 0] + 1000, "y": pilot.xy[:, 1], "day": pilot.times}
    columns |= {f"z{i + 1}" if i else "z": own for i, own in enumerate(pilot.values.T)}
    return pd.DataFrame(columns | {"cover": np.array(names)[pilot.sample]})
