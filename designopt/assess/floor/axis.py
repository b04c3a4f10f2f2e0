"""The least variance that all of a sample's sites, or all of its times, could give."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from designopt.assess.floor import scales
from designopt.assess.floor.allowance import Allowance
from designopt.assess.floor.grids import Convolution, PointSet
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, distances

MAX_DENSE = 4000
ROUNDING = 1e-10  # taken off the diagonal, to outweigh the rounding of a matrix and its factor


class Part(NamedTuple):
    """A positive definite summand of a factor."""

    mass: float  # `w'Cw >= mass / n` on any n points; 0 where that is not known
    variance: float  # `w'Cw` is at least this on all the points


class Axis:
    """One factor, on every site or every time that a sample could use."""

    def __init__(self, factor: Factor, cloud: PointSet, allowance: Allowance) -> None:
        self.factor, self.cloud, self.points = factor, cloud, cloud.points
        self.allowance, self.dimensions = allowance, cloud.points.shape[1]
        self.box = np.ptp(factor.stretch(cloud.corners), axis=0) / factor.range
        self.slowness = 8 if factor.model == "matern" else 1

    def split(self, cut: float) -> list[Part]:
        """The factor as its large scales, and its small ones together with its nugget."""
        factor, kept = self.factor, 1 - self.factor.nugget
        kernel = partial(scales.large_scales, factor, cut, self.dimensions)
        large = kept * float(kernel(np.zeros(1))[0]) if cut else kept
        variance = kept * max(scales.box_variance(factor, cut, self.box), self._solve(kernel, cut))
        rough = scales.is_rough(factor) or len(self.points) == 1
        return [Part(large if rough else 0.0, variance), Part(max(1 - large, 0.0), 0.0)]

    def _solve(self, kernel: Callable[[Floats], Floats], cut: float) -> float:
        """1/c of all the points, from below; 0 where it is past the allowance or rounding."""
        count = len(self.points)
        dense = 1.5e-8 * self.slowness * count**2 + 1e-11 * count**3
        if dense > 0.01 and (convolution := self._convolution(kernel, 20)):
            gap = 0.0 if cut else convolution.step / self.factor.range
            least = scales.least_eigenvalue(self.factor, gap, self.dimensions)
            if (least := max(least, convolution.least)) > 1e-9:
                return convolution.least_variance(least, self.allowance)
        if count > MAX_DENSE or (count > 100 and not self.allowance.spend(dense)):
            return 0.0
        from scipy.linalg import cho_factor, cho_solve

        matrix = kernel(self._lags)
        matrix[np.diag_indices(count)] -= ROUNDING
        try:
            root = cho_factor(matrix.T, overwrite_a=True, check_finite=False)
        except np.linalg.LinAlgError:
            return 0.0
        return 1 / cho_solve(root, np.ones(count), check_finite=False).sum()

    def multiplier(self, columns: int) -> tuple[Callable[[Floats], Floats], float] | None:
        """Multiplication of so many columns by the whole factor, and the seconds of each."""
        count, factor = len(self.points), self.factor

        def kernel(r: Floats) -> Floats:
            return factor(r * factor.range)

        if count > 1000 and (convolution := self._convolution(kernel, 60 * columns)):
            return convolution.multiply, convolution.seconds * columns
        if count <= MAX_DENSE and self.allowance.spend(2e-8 * self.slowness * count**2):
            return kernel(self._lags).__matmul__, 1e-10 * count**2 * (5 + columns)
        return None

    def _convolution(self, kernel: Callable[[Floats], Floats], uses: int) -> Convolution | None:
        if not self.allowance.covers(uses * 1.2e-8 * len(self.points)) or self.cloud.grid is None:
            return None
        shape = self.cloud.grid.padded(self.factor)
        seconds = 1.5e-8 * float(np.prod(shape, dtype=float)) + 5e-5
        if not (self.allowance.covers(uses * seconds) and np.prod(shape, dtype=float) < 1e7):
            return None
        self.allowance.spend(5 * self.slowness * seconds)
        return Convolution(self.cloud.grid, shape, self.factor, kernel, seconds)

    @cached_property
    def _lags(self) -> Floats:
        points = self.factor.stretch(self.points)
        return distances(points, points) / self.factor.range
