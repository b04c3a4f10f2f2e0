import numpy as np

from designopt import Correlation, Design, Factor, Problem, Sample, Sites
from designopt.model.geo.frame import Frame
from tests.fieldwork import CRS, ORIGIN


def many_classes(count):
    """Classes in strips, told apart by two features, and a design with three sites in each."""
    xy = Sites.lattice(2 * count, 12, 100).xy + ORIGIN
    strip = np.arange(len(xy)) // 24
    model = Correlation(Factor("exponential", 300), nugget=0.1)
    samples = tuple(
        Sample(model, f"a long name for class {k + 1}", region=strip == k, mean=divmod(2 * k, 7))
        for k in range(count)
    )
    sites = Sites(xy, Frame.around(CRS, xy))
    problem = Problem(sites, samples, budget=3 * count, features=("red", "nir"), log=("nir",))
    chosen = np.flatnonzero(np.arange(len(xy)) % 8 == 1)
    return problem, Design(strip[chosen], xy[chosen], np.zeros(len(chosen)))
