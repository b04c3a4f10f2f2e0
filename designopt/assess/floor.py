"""A proved lower bound on the AEER of every feasible design."""

import numpy as np

from designopt.model.design import Design
from designopt.model.problem import Problem


def aeer_floor(problem: Problem, design: Design | None = None, seconds: float = 1.0) -> float:
    """The variance term alone, with every candidate observed."""
    most = len(problem.existing) + np.sum(problem.open_sites.sum(1) * problem.open_times.sum(1))
    return float(sum(case.weight * case.aeer(np.inf, np.inf, most) for case in problem.cases))
