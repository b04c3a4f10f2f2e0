"""Rough correlation models as mixtures of overlapping balls.

The spherical model is the overlap of two balls of one diameter. The exponential, and the Matérn
up to smoothness 0.5, mix all diameters. For any such mixture of mass m, Cauchy-Schwarz over the
union of the balls gives `w'Cw >= m / n` for all weights on n points that add up to 1. So the
small scales of a model act as a nugget, however close the points are.

Lags and diameters are in units of the range. `cut` is the diameter that parts small from large.
"""

import math

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import Factor
from designopt.model.sums.kernels import kernel_of

_DIAMETERS = np.geomspace(1e-4, 40, 8000)


def is_exponential(factor: Factor) -> bool:
    return factor.model == "exponential" or (factor.model == "matern" and factor.smoothness == 0.5)


def can_cut(factor: Factor, dimensions: int) -> bool:
    return is_exponential(factor) or (factor.model == "spherical" and dimensions == 1)


def large_scales(factor: Factor, cut: float, dimensions: int, r: Floats) -> Floats:
    """The model less its balls of diameter under `cut`, and less its nugget."""
    whole = kernel_of(factor)(r)
    if not cut:
        return whole
    if factor.model == "spherical":  # on a line the balls are intervals, which leave a tangent
        cut = min(cut, 1.0)
        near = 1 - cut**3 - 1.5 * (1 - cut**2) * r
    elif dimensions == 1:
        near = math.exp(-cut) * (1 + cut - r)
    else:
        near = _mass_above(np.array(cut)) + math.exp(-cut) * r * (r * r / (6 * cut) - 1 - cut / 2)
    return np.where(r < cut, near, whole)


def _mass_above(diameter: Floats) -> Floats:
    """The share of the exponential model in balls that are wider than this."""
    return np.exp(-diameter) * (1 + diameter + diameter**2 / 3)


def least_eigenvalue(factor: Factor, gap: float, dimensions: int) -> float:
    """A bound for points at least `gap` apart: the share of balls too small to hold two."""
    if is_exponential(factor):
        return 1 - float(_mass_above(np.array(gap)))
    if factor.model == "spherical" and dimensions < 3:
        return 3 / 8 * min(gap, 1.0) ** 4  # the narrow slices near a ball's poles
    return 0.0


def _ball_variance(diameter: Floats, box: Floats) -> Floats:
    """The least `w'Cw` in a box, under balls of each diameter: a ball's share of their union."""
    if len(box) == 1:
        return diameter / (box[0] + diameter)
    if len(box) == 3:
        return math.pi / 6 * np.prod(diameter / (box[:, None] + diameter), axis=0)
    # Slice by slice the balls are discs. By Jensen, their weighted mean widths may stand for them.
    union = box.prod() + 0.9204 * diameter * box.sum() + 3 * math.pi / 14 * diameter**2
    return math.pi / 5 * diameter**2 / union


def box_variance(factor: Factor, cut: float, box: Floats) -> float:
    """A bound on `w'Cw` under `large_scales` for any points in a box of these sides."""
    if factor.model == "spherical":
        if len(box) > 1:
            return float(_ball_variance(np.ones(1), box)[0])
        above = 1 - np.clip(_DIAMETERS, min(cut, 1.0), 1.0) ** 3
    elif is_exponential(factor):
        wide = np.maximum(_DIAMETERS, cut)
        above = np.exp(-wide) * (1 + wide) if len(box) == 1 else _mass_above(wide)
    else:
        return 0.0
    return float(-np.diff(above) @ _ball_variance(_DIAMETERS[:-1], box))


def best_cut(count: float, box: Floats) -> float:
    """The diameter at which `count` balls just fill the box."""
    index = int(np.searchsorted(_ball_variance(_DIAMETERS, box), 1 / count))
    return float(_DIAMETERS[min(index, len(_DIAMETERS) - 1)])
