"""Correlation matrices of points on a regular grid, applied by FFT and never built."""

from collections.abc import Callable
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Factor

NEGLIGIBLE = 1e-13
MAX_STEPS = 500


class RegularGrid(NamedTuple):
    cells: Ints  # (points, dimensions)
    steps: Floats

    def padded(self, factor: Factor) -> tuple[int, ...]:
        """The sides of a torus on which no correlation wraps round."""
        from scipy.fft import next_fast_len

        sides = self.cells.max(axis=0) + 1
        margins = np.minimum(sides, np.ceil(factor.reach(NEGLIGIBLE) / self.steps)).astype(int)
        return tuple(next_fast_len(int(side), real=True) for side in sides + margins)


class PointSet:
    """Points, and what every scenario needs to know of their layout."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.corners = np.array(list(product(*((axis.min(), axis.max()) for axis in points.T))))

    @cached_property
    def grid(self) -> RegularGrid | None:
        """The grid that the points lie on, if there is one."""
        offsets = self.points - self.corners[0]
        steps = np.ones(offsets.shape[1])
        for axis, values in enumerate(map(np.unique, offsets.T)):
            if len(values) > 1:
                steps[axis] = values[-1] / np.rint(values[-1] / np.diff(values).min())
        cells = np.rint(offsets / steps)
        regular = cells.max() < 1e6 and np.abs(offsets / steps - cells).max() < 1e-9
        return RegularGrid(cells.astype(np.int64), steps) if regular else None


class Convolution:
    """A kernel's matrix as a block of a circulant one, whose eigenvalues bound its own."""

    def __init__(
        self,
        grid: RegularGrid,
        shape: tuple[int, ...],
        factor: Factor,
        kernel: Callable[[Floats], Floats],
        seconds: float,
    ) -> None:
        self.shape, self.seconds, self.step = shape, seconds, float(grid.steps.min())
        self.cells = np.ravel_multi_index(tuple(grid.cells.T), shape)
        axes = [np.fft.fftfreq(n, 1 / n) * step for n, step in zip(shape, grid.steps, strict=True)]
        lags = factor.stretch(
            np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, len(axes))
        )
        values = kernel(np.linalg.norm(lags, axis=1) / factor.range)
        self.spectrum = np.fft.rfftn(values.reshape(shape)).real
        self.least = self.spectrum.min() - 2 * NEGLIGIBLE * len(values)

    def multiply(self, columns: Floats) -> Floats:
        return np.column_stack([self._filter(column, self.spectrum) for column in columns.T])

    def _filter(self, values: Floats, spectrum: Floats) -> Floats:
        from scipy import fft

        image = np.zeros(self.shape)
        image.ravel()[self.cells] = values
        return fft.irfftn(fft.rfftn(image) * spectrum, self.shape).ravel()[self.cells]

    def least_variance(self, least: float, allowance: Allowance) -> float:
        """1/c from below, by conjugate gradients: `c = 1'v + r'v + r' C^-1 r` for r = 1 - Cv.

        The last term is at most that of the circulant, where it is positive definite, and at most
        `r'r / least` for a lower bound `least` on the eigenvalues of C.
        """
        definite = self.least > 200 * NEGLIGIBLE * np.prod(self.shape)  # truncation is under 1%
        inverse = 1 / (self.spectrum if definite else np.maximum(np.abs(self.spectrum), least))
        residual = np.ones(len(self.cells))
        solution, direction = np.zeros((2, len(residual)))
        ceiling, previous = np.inf, 1.0
        for _ in range(MAX_STEPS):
            smoothed = self._filter(residual, inverse)
            energy = float(residual @ smoothed)
            doubt = 1.01 * energy if definite else residual @ residual / least
            ceiling = min(ceiling, float(solution @ (1 + residual) + doubt))
            if doubt < 5e-4 * ceiling or not allowance.spend(2 * self.seconds):
                break
            direction, previous = smoothed + energy / previous * direction, energy
            image = self._filter(direction, self.spectrum)
            step = energy / (direction @ image)
            solution += step * direction
            residual -= step * image
        return 1 / ceiling
