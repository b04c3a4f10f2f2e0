"""Fisher's scoring within bounds: few evaluations, as the slopes also give the curvature."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear

from designopt.model.arrays import Floats

# A cost, and a vector whose Jacobian J makes J'J the cost's expected curvature. An infinite cost
# marks a point that cannot be evaluated.
Objective = Callable[[Floats], tuple[float, Floats]]

_NUDGE = 1e-4
_LONGEST_STEP = 1.5
_MOST_STEPS = 40


def slopes(objective: Objective, at: Floats, free: Floats) -> tuple[Floats, Floats]:
    """The gradient and the expected curvature, along the rows of `free`."""
    cost, vector = objective(at)
    gradient, jacobian = np.zeros(len(free)), np.zeros((len(free), len(vector)))
    for index, axis in enumerate(free):
        moved_cost, moved = objective(at + _NUDGE * axis)
        if moved_cost < np.inf:
            gradient[index], jacobian[index] = moved_cost - cost, moved - vector
    curvature = jacobian @ jacobian.T / _NUDGE**2
    # A one-sided difference holds half a nudge of curvature, which would swamp a ridge's slope.
    return gradient / _NUDGE - _NUDGE / 2 * curvature.diagonal(), curvature


def minimise(
    objective: Objective,
    start: Floats,
    lower: Floats,
    upper: Floats,
    tolerance: float = 1e-3,
    damping: float = 1e-3,
) -> Floats:
    """Descend until a step gains under `tolerance`. Equal bounds fix a variable."""
    at, free = np.clip(start, lower, upper), np.eye(len(start))[lower < upper]
    cost, reach = objective(at)[0], _LONGEST_STEP
    for _ in range(_MOST_STEPS if len(free) and cost < np.inf else 0):
        gradient, curvature = slopes(objective, at, free)
        root: Any = np.linalg.cholesky(curvature + damping * np.eye(len(free)))
        room = free @ (lower - at), free @ (upper - at)
        while True:
            step = _bounded_step(gradient, root, *np.clip(room, -reach, reach))
            foreseen = -gradient @ step - step @ curvature @ step / 2
            trial = np.clip(at + step @ free, lower, upper)
            gain = cost - objective(trial)[0]
            if gain < foreseen / 4:
                reach = np.abs(step).max() / 3
            elif gain > foreseen * 3 / 4:
                reach = min(2 * reach, _LONGEST_STEP)
            if gain > 0 or foreseen < tolerance:
                break
        if gain > 0:
            at, cost = trial, cost - gain
        if gain < tolerance and foreseen < tolerance:
            break
    return at


def _bounded_step(gradient: Floats, root: Floats, lower: Floats, upper: Floats) -> Floats:
    """The lowest point within bounds of the quadratic whose curvature is `root @ root.T`."""
    return lsq_linear(root.T, -np.linalg.solve(root, gradient), (lower, upper), "bvls").x
