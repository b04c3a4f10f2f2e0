"""Integrals over the cases' power spectrum, of which only the means of some Gaussians are known."""

import numpy as np

from designopt.assess.floor.here.scales import Scales
from designopt.model.arrays import Floats

_STEP = 0.08  # between the logs of the frequencies
_SPARSE = 4  # a rough integral takes every so many of them
_SLACK = 1.002  # for what a cubic spline misses between two frequencies
_WARY = 0.2  # about one over the rough frequencies that a Gaussian spans
_NEWTON_STEPS = 14


class Power:
    def __init__(self, scales: Scales, dimensions: int) -> None:
        self.scales = scales
        low, high = np.log([0.02 / scales.widths[-1], 12 / scales.widths[0]])
        self.frequencies = np.append(0, np.exp(np.arange(low, high, _STEP)))
        # (frequencies, Gaussians): each one's spectrum, up to a constant that all share
        self.waves = np.exp(-((self.frequencies[:, None] * scales.widths / 2) ** 2))
        self.waves *= scales.widths**dimensions

    def rough(self) -> tuple[Floats, Floats]:
        """A few rows of `waves`, and a power at each that about gives the Gaussians' means."""
        waves = self.waves[::_SPARSE]
        shapes = waves / (self.scales.least + self.scales.most) * 2
        totals = shapes.sum(axis=1)
        power = 1 / totals
        for _ in range(100):  # Richardson and Lucy's iteration
            power *= shapes @ (1 / (power @ shapes)) / totals
        # Where the means are in doubt, `cover` must allow for more power at any frequency.
        doubts = (self.scales.most - self.scales.least) / np.maximum(waves, 1e-150)
        return waves, power + _WARY * doubts.min(axis=1)

    def cover(self, curve: Floats) -> Floats:
        """Masses, of either sign, of Gaussians whose spectrum is nowhere under a smooth curve.

        Of all such, they have about the least mean over the cases.
        """
        shapes = self.waves / self.scales.most
        sizes = shapes.sum(axis=1)
        shapes, curve = _control_points(shapes / sizes[:, None]), _control_points(curve / sizes)
        if not (height := np.abs(curve).max()):
            return np.zeros(len(self.scales.most))
        doubts = 1 - self.scales.least / self.scales.most + 1e-7
        masses = height * _cheapest_cover(shapes, curve / height, doubts)
        # What an unfinished programme leaves bare is covered by a little of every Gaussian.
        bare = np.max(curve - shapes @ masses)
        return _SLACK * (masses + max(bare, 0)) / self.scales.most


def _control_points(values: Floats) -> Floats:
    """Those of the cubic spline through the values. Where they are positive, so is the spline."""
    points = values.copy()
    points[2:-1] -= np.diff(values[1:], 2, axis=0) / 6
    return points


def _cheapest_cover(shapes: Floats, curve: Floats, doubts: Floats) -> Floats:
    """About the y with `shapes @ y >= curve` that has the least sum of `y + doubts * max(-y, 0)`.

    A few steps of a primal-dual interior-point method take a tenth of the time of SciPy's solver.
    The dual is the worst power p with `shapes' p + short = 1` and `short + spare = doubts`.
    """
    size, count = shapes.shape
    p, short, spare = slice(size), slice(size, size + count), slice(size + count, None)
    x = np.concatenate([np.full(size, 1 / shapes.sum(axis=0).max()), doubts / 2, doubts / 2])
    y, z = np.zeros(count), np.ones(len(x))
    for _ in range(_NEWTON_STEPS):
        ratio, centring = x / z, 0.1 * (x @ z) / len(x) / x - z
        joint = 1 / (1 / ratio[short] + 1 / ratio[spare])
        of_p = centring[p] + z[p] + curve - shapes @ y
        of_short = centring[short] + z[short] - centring[spare] - z[spare] - y
        normal = (shapes.T * ratio[p]) @ shapes + np.diag(joint)
        residual = shapes.T @ (x[p] + ratio[p] * of_p) + x[short] + joint * of_short - 1
        dy = np.linalg.solve(normal, residual)
        shift = joint * (of_short - dy)
        dx = np.concatenate([ratio[p] * (of_p - shapes @ dy), shift, -shift])
        dz = centring - dx / ratio
        primal, dual = (0.99 / max(np.max(-step / at), 0.99) for step, at in ((dx, x), (dz, z)))
        x, y, z = x + primal * dx, y + dual * dy, z + dual * dz
    return y
