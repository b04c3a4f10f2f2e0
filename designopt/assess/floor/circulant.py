"""A correlation matrix on a grid, as a block of a circulant one whose eigenvalues bound its own."""

import math

import numpy as np

from designopt.assess.floor.allowance import Allowance
from designopt.model.arrays import Floats
from designopt.model.sums.convolution import Torus
from designopt.model.sums.grids import Grid
from designopt.model.sums.kernels import NEGLIGIBLE, Kernel

MAX_STEPS = 500


class Circulant:
    def __init__(self, grid: Grid, torus: Torus, kernel: Kernel, seconds: float) -> None:
        self.grid, self.torus, self.seconds = grid, torus, seconds
        self.spectrum = torus.spectrum(kernel)
        self.least = self.spectrum.min() - 2 * NEGLIGIBLE * torus.size

    def multiply(self, columns: Floats) -> Floats:
        return np.column_stack([self._filter(column, self.spectrum) for column in columns.T])

    def _filter(self, values: Floats, spectrum: Floats) -> Floats:
        image = np.zeros(math.prod(self.grid.sides))
        image[self.grid.cells] = values
        return self.torus.convolve(image, spectrum)[self.grid.cells]

    def energy(self, side: Floats, least: float, allowance: Allowance) -> float:
        """`b' C^-1 b` from above, by conjugate gradients: `b'v + r'v + r' C^-1 r` for r = b - Cv.

        The last term is at most that of the circulant, where it is positive definite, and at most
        `r'r / least` for a lower bound `least` on the eigenvalues of C.
        """
        definite = self.least > 200 * NEGLIGIBLE * self.torus.size  # truncation is under 1%
        inverse = 1 / (self.spectrum if definite else np.maximum(np.abs(self.spectrum), least))
        residual = side.copy()
        solution, direction = np.zeros((2, len(residual)))
        ceiling, previous = np.inf, 1.0
        for _ in range(MAX_STEPS):
            smoothed = self._filter(residual, inverse)
            energy = float(residual @ smoothed)
            doubt = 1.01 * energy if definite else residual @ residual / least
            ceiling = min(ceiling, float(solution @ (side + residual) + doubt))
            if doubt <= 5e-4 * ceiling or not allowance.spend(2 * self.seconds):
                break
            direction, previous = smoothed + energy / previous * direction, energy
            image = self._filter(direction, self.spectrum)
            step = energy / (direction @ image)
            solution += step * direction
            residual -= step * image
        return ceiling
