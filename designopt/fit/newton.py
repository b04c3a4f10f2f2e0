"""Minimise a costly smooth function of a few bounded variables in few evaluations."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.optimize import minimize

from designopt.model.arrays import Floats

Objective = Callable[[Floats], float]
_STEP = 0.02


def spread(objective: Objective, at: Floats, floor: float) -> Floats:
    """A matrix S with S S' the inverse Hessian, its curvatures raised to at least `floor`."""
    steps, centre = _STEP * np.eye(len(at)), objective(at)
    up = np.array([objective(at + step) for step in steps])
    down = np.array([objective(at - step) for step in steps])
    hessian = np.diag(up + down - 2 * centre)
    for i, j in combinations(range(len(at)), 2):
        # Both diagonals: a one-sided difference would swamp the slight curvature along a ridge.
        both = objective(at + steps[i] + steps[j]) + objective(at - steps[i] - steps[j])
        hessian[i, j] = hessian[j, i] = (both + 2 * centre - (up + down)[[i, j]].sum()) / 2
    curvatures, axes = np.linalg.eigh(hessian / _STEP**2)
    return axes / np.sqrt(np.maximum(np.abs(curvatures), floor))


def minimise(objective: Objective, start: Floats, lower: Floats, upper: Floats) -> Floats:
    """Quasi-Newton steps from the true curvature at the start. Equal bounds fix a variable."""
    start = np.clip(start, lower, upper)
    free = np.eye(len(start))[:, lower < upper]
    inner = spread(lambda x: objective(start + free @ x), np.zeros(free.shape[1]), floor=0.3)
    axes, base = free @ inner, objective(start)
    room = np.r_[free.T @ (start - lower), free.T @ (upper - start)]
    walls = np.r_[inner, -inner]

    def place(x: Floats) -> Floats:
        return np.clip(start + axes @ x, lower, upper)

    def gradient(x: Floats) -> Floats:
        # Stepping one variable at a time leaves the other class's cached terms in use.
        at = place(x)
        rises = np.array([objective(at + 1e-6 * step) for step in free.T]) - objective(at)
        return inner.T @ rises / 1e-6

    found = minimize(
        lambda x: objective(place(x)) - base,
        np.zeros(len(inner)),
        jac=gradient,
        method="SLSQP",
        constraints={"type": "ineq", "fun": lambda x: room + walls @ x, "jac": lambda _: walls},
        options={"ftol": 1e-4, "maxiter": 60},
    )
    return place(found.x) if found.fun < 0 else start
