"""Correlation models as mixtures of Gaussians of many widths.

A Gaussian is the square of a wider one. By the Schur product theorem it therefore has
`w'Cw >= 1/n` for all weights on n points that add up to 1, however close the points are.
"""

import math

import numpy as np

from designopt.model.arrays import Floats
from designopt.model.correlation import Factor

_STEP = 0.25  # between the logs of the widths


def gaussians(factor: Factor, dimensions: int, finest: float) -> tuple[Floats, Floats]:
    """Widths and masses, such that the model less `masses @ exp(-(r/widths)^2)` is still a model.

    Widths rise from about `finest`, in units of the range. The factor's nugget is left out.
    """
    if factor.model == "gaussian":
        return np.ones(1), np.ones(1)
    if factor.model == "periodic" or (factor.model == "spherical" and dimensions > 2):
        return np.zeros(0), np.zeros(0)  # their spectra have zeros
    first = math.floor(math.log(min(finest, 0.01)) / _STEP)
    if factor.model == "spherical":
        # The slope at zero, less what keeps the spectrum under the model's dips.
        widths = np.exp(np.arange(first, -1) * _STEP)
        masses = (
            1.5 / math.sqrt(math.pi) * _STEP * widths * (1 - (widths / 0.8) ** (1 / dimensions))
        )
        masses[-1] = 0.58 if dimensions == 1 else 0.36
        return widths, 0.998 * masses
    # A Matérn model is the mean of exp(-r^2/4s) over a gamma law for s.
    smoothness = 0.5 if factor.model == "exponential" else factor.smoothness
    widths = np.exp(np.arange(first, 13) * _STEP)
    s = widths**2 / 4
    masses = 2 * _STEP * np.exp(smoothness * np.log(s) - s - math.lgamma(smoothness))
    kept = masses > 1e-9
    return widths[kept], masses[kept] / (1 + _aliasing(smoothness + dimensions / 2))


def _aliasing(shape: float) -> float:
    """The most by which the trapezoid rule overstates the spectrum, by Poisson's summation."""
    ratio = np.prod(1 + (math.pi / _STEP / (shape + np.arange(2000))) ** 2) ** -0.5
    return 2.1 * float(ratio)  # |gamma(shape + i pi/step)| / gamma(shape), for each sign and more
