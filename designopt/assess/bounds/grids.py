"""Correlation matrices of points on a regular grid, applied by FFT and never built."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from designopt.assess.bounds.allowance import Allowance
from designopt.model.arrays import Floats, Ints
from designopt.model.correlation import Factor

NEGLIGIBLE = 1e-13


class Grid(NamedTuple):
    cells: Ints  # (points, dimensions)
    steps: Floats

    def padded(self, factor: Factor) -> tuple[int, ...]:
        """The sides of a torus on which no correlation wraps round."""
        from scipy.fft import next_fast_len

        sides = self.cells.max(axis=0) + 1
        margins = np.minimum(sides, np.ceil(factor.reach(NEGLIGIBLE) / self.steps)).astype(int)
        return tuple(next_fast_len(int(side), real=True) for side in sides + margins)


def find_grid(points: Floats) -> Grid | None:
    """The grid that the points lie on, if there is one."""
    offsets = points - points.min(axis=0)
    steps = np.ones(points.shape[1])
    for axis, values in enumerate(map(np.unique, offsets.T)):
        if len(values) > 1:
            steps[axis] = values[-1] / np.rint(values[-1] / np.diff(values).min())
    cells = np.rint(offsets / steps)
    regular = cells.max() < 1e6 and np.abs(offsets / steps - cells).max() < 1e-9
    return Grid(cells.astype(np.int64), steps) if regular else None


class Convolution:
    """A kernel's matrix as a block of a circulant one, whose eigenvalues bound its own."""

    def __init__(
        self,
        grid: Grid,
        shape: tuple[int, ...],
        factor: Factor,
        kernel: Callable[[Floats], Floats],
        seconds: float,
    ) -> None:
        self.shape, self.seconds = shape, seconds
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

    def least_variance(self, allowance: Allowance) -> float:
        """1/c from below, by conjugate gradients: `c <= 1'v + r'v + r'r/least` for r = 1 - Cv."""
        residual, inverse = np.ones(len(self.cells)), 1 / self.spectrum
        solution, direction = np.zeros((2, len(residual)))
        ceiling, previous = np.inf, 1.0
        while allowance.spend(2 * self.seconds):
            smoothed = self._filter(residual, inverse)
            product = residual @ smoothed
            direction, previous = smoothed + product / previous * direction, product
            image = self._filter(direction, self.spectrum)
            step = product / (direction @ image)
            solution += step * direction
            residual -= step * image
            doubt = residual @ residual / self.least
            ceiling = min(ceiling, solution @ (1 + residual) + doubt)
            if doubt < 3e-4 * ceiling:
                break
        return 1 / ceiling
