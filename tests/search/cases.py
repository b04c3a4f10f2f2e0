"""Small problems of each kind that the search treats differently."""

from dataclasses import replace

import numpy as np

from designopt import Correlation, Design, Factor, Prices, Problem, Sample, Scenario, Sites, Times
from designopt.model.geo.travel import Travel

NEAR = Correlation(Factor("exponential", 3), Factor("exponential", 2), nugget=0.05)
FAR = Correlation(Factor("spherical", 8), Factor("exponential", 4), site_effect=0.1)

PLAIN = Problem(
    Sites.lattice(10, 8), (Sample(NEAR), Sample(FAR)), 1.8, budget=20, times=Times(np.arange(6))
)
CHARGED = replace(PLAIN, budget=150, prior=0.6, prices=Prices(2, site=4, occasion=9))
COUNTS = Sample(NEAR, n_sites=4, n_times=3, n_observations=9), Sample(FAR, n_observations=5)

KINDS = {
    "plain": PLAIN,
    "charged": CHARGED,
    "panel": replace(CHARGED, layout="panel"),
    "counts": replace(PLAIN, budget=np.inf, samples=COUNTS, min_distance=2),
    "existing": replace(CHARGED, existing=Design([0, 1], [(0, 0), (4.5, 4.5)], [0, -1])),
    "travel": replace(CHARGED, travel=Travel(np.array([0.0, 0.0]), 0.5)),
    "scenarios": replace(
        CHARGED, scenarios=(Scenario(1, 0.5, (NEAR, FAR)), Scenario(2, 0.7, (FAR, NEAR), 2))
    ),
}

CHARGED_TOML = """
delta = 1.8
prior = 0.6
budget = 150
sites.lattice = [10, 8]
times.count = 6
cost = { observation = 2, site = 4, occasion = 9 }
[T1]
space = { model = "exponential", range = 3 }
time = { model = "exponential", range = 2 }
[T2]
space = { model = "spherical", range = 8 }
time = { model = "exponential", range = 4 }
"""


def rows_of(design):
    return np.column_stack([design.sample, design.xy, design.time]).tolist()
