"""One factor's matrix on all of a sample's sites, or on all of its times."""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import product

import numpy as np

from designopt.assess.floor import balls
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.circulant import Circulant
from designopt.assess.floor.support import Support
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, distances
from designopt.model.sums.convolution import Torus
from designopt.model.sums.kernels import Kernel, kernel_of, reach_of, scaled

MAX_DENSE = 4000
ROUNDING = 1e-10  # taken off the diagonal, to outweigh the rounding of a matrix and its factor

Operator = Callable[[Floats], Floats]


class Axis:
    def __init__(self, factor: Factor, support: Support, allowance: Allowance) -> None:
        self.factor, self.support, self.allowance = factor, support, allowance
        self.count, self.dimensions = support.size, support.candidates.shape[1]
        self.slowness = 2 if factor.model == "matern" else 1

    @cached_property
    def box(self) -> Floats:
        """The sides of a box round the points, in units of the range."""
        corners = np.array(list(product(*zip(*self.support.corners, strict=True))))
        return np.ptp(scaled(self.factor, corners), axis=0)

    def variance(self, cut: float = 0.0) -> float:
        """The least `w'Cw` from below, less the factor's nugget and any balls under `cut`."""
        if (kept := 1 - self.factor.nugget) == 0:
            return 0.0
        kernel = partial(balls.large_scales, self.factor, cut, self.dimensions)
        gap = 0.0 if cut else 1.0
        return kept * max(balls.box_variance(self.factor, cut, self.box), self.solve(kernel, gap))

    def solve(self, kernel: Kernel, roughness: float) -> float:
        """The least `w'Cw` under a kernel, from below; 0 if time or rounding forbids it.

        The kernel is at least `roughness` times the factor's model, as matrices go.
        """
        if not self.allowance.covers(2e-7 * self.count) and self.count > 100:
            return 0.0
        ones = np.ones(self.count)
        energy = self.energy_on_grid(kernel, ones, roughness) if self.count > 600 else np.inf
        if energy == np.inf and (inverse := self.inverse(kernel)):
            energy = inverse(ones).sum()
        return 1 / energy

    def energy_on_grid(self, kernel: Kernel, side: Floats, roughness: float) -> float:
        """`side' C^-1 side` from above, by FFT; infinite where that is not to be had."""
        if circulant := self._circulant(kernel, 20):
            gap = np.linalg.norm(circulant.grid.steps, axis=1).min() / self.factor.range
            least = roughness * balls.least_eigenvalue(self.factor, gap, self.dimensions)
            if (least := max(least, circulant.least)) > 1e-9:
                return circulant.energy(side, least, self.allowance)
        return np.inf

    def whole(self, r: Floats) -> Floats:
        """The factor as a kernel, with its nugget."""
        return np.where(r == 0, 1.0, (1 - self.factor.nugget) * kernel_of(self.factor)(r))

    def inverse(self, kernel: Kernel) -> Operator | None:
        """Division by a matrix that is just under the kernel's, if that is to be had."""
        if self.count > MAX_DENSE:
            return None
        if self.count > 100 and not self.allowance.spend(self._dense_seconds):
            return None
        from scipy.linalg import cho_factor, cho_solve

        matrix = kernel(self._lags)
        matrix[np.diag_indices(self.count)] -= ROUNDING
        try:
            root = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:
            return None
        return partial(cho_solve, root, check_finite=False)

    def multiplier(self, columns: int) -> tuple[Operator, float] | None:
        """Multiplication of so many columns by the whole factor, and the seconds of each."""
        count = self.count
        if self.factor.nugget == 1:
            return np.asarray, 0.0
        if count > 1000 and (circulant := self._circulant(self.whole, 60 * columns)):
            return circulant.multiply, circulant.seconds * columns
        if count <= MAX_DENSE and self.allowance.spend(2e-8 * self.slowness * count**2):
            return self.whole(self._lags).__matmul__, 1e-10 * count**2 * (5 + columns)
        return None

    @property
    def _dense_seconds(self) -> float:
        return 1.5e-8 * self.slowness * self.count**2 + 1e-11 * self.count**3

    def _circulant(self, kernel: Kernel, uses: int) -> Circulant | None:
        if not self.allowance.covers(uses * 1.2e-8 * self.count):
            return None
        if (grid := self.support.cloud.grid) is None:
            return None
        torus = Torus(grid.sides, scaled(self.factor, grid.steps), reach_of(self.factor))
        seconds = 1.5e-8 * torus.size + 1e-4
        if torus.size > 1e7 or not self.allowance.covers(uses * seconds):
            return None
        self.allowance.book(3 * self.slowness * seconds)
        return Circulant(grid, torus, kernel, seconds)

    @cached_property
    def _lags(self) -> Floats:
        points = self.support.cloud.points
        points = scaled(self.factor, points - points[0])
        return distances(points, points)
