"""A factor as a sum of simple kernels, and what each makes of the cases."""

import math
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.here.lags import BIN, CaseLags, Histogram
from designopt.assess.floor.mixtures import gaussians
from designopt.model.arrays import Floats, Mask
from designopt.model.correlation import Factor
from designopt.model.sums.kernels import kernel_of

_BINNED = BIN**2  # a histogram's error in a Gaussian, over the Gaussian that is its root


class Scales(NamedTuple):
    """Kernels that each have `w'Cw >= 1/n`, and that add up to no more than a factor."""

    widths: Floats  # of Gaussians, in units of the range; 0 for any other kernel
    masses: Floats
    least: Floats  # bounds on each one's mean over all pairs of cases
    most: Floats
    crowding: Floats  # a bound on the top eigenvalue of its root, over the cases

    def take(self, rows: slice | Mask) -> "Scales":
        return Scales(*(column[rows] for column in self))


CONSTANT = Scales(np.zeros(1), *np.ones((4, 1)))  # a factor that is left out


def scales_of(factor: Factor, dimensions: int, lags: CaseLags, finest: float) -> list[Scales]:
    """Ways to take a factor apart, the one in Gaussians first. Each begins with its nugget."""
    widths, masses = gaussians(factor, dimensions, finest)

    def means(histogram: Histogram) -> tuple[Floats, Floats]:
        roots = np.exp(-0.5 * (histogram.lags / factor.range / widths[:, None]) ** 2)
        return roots**2 @ histogram.shares, roots[:, 1:] @ histogram.shares[1:] * _BINNED

    (most, above), (least, below) = means(lags.least), means(lags.most)
    near = lags.crowded.lags / math.exp(BIN) / factor.range
    crowding = np.exp(-0.5 * (near / widths[:, None]) ** 2) @ lags.crowded.shares
    crowding = np.minimum(crowding, np.sqrt(most + above))
    ways = [(widths, masses, np.maximum(least - below, 0), most + above, crowding)]
    if factor.model == "spherical":  # the overlap of two balls; one holds cases within its width
        whole = [0, 1, *mean_between(factor, lags), lags.crowded.shares[near < 1].sum()]
        ways.append(tuple(np.array(whole, float)[:, None]))
    same = [0, factor.nugget, *(histogram.shares[0] for histogram in (lags.most, lags.least))]
    same.append(lags.crowded.shares[0])
    found = [Scales(*map(np.append, same, way)) for way in ways]
    for scales in found:
        scales.masses[1:] *= 1 - factor.nugget
    return found


def mean_between(factor: Factor, lags: CaseLags) -> tuple[float, float]:
    """Bounds on the mean of a fading factor's model over all pairs of cases."""
    kernel, margin = kernel_of(factor), math.exp(BIN)
    return (
        float(kernel(lags.most.lags * margin / factor.range) @ lags.most.shares),
        float(kernel(lags.least.lags / margin / factor.range) @ lags.least.shares),
    )
