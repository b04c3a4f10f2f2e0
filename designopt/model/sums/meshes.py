"""A smooth kernel's sum over scattered points, by way of a regular mesh."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.polynomial import polynomial

from designopt.model.arrays import Floats, Ints
from designopt.model.sums.blocks import blocks
from designopt.model.sums.convolution import Torus
from designopt.model.sums.kernels import Kernel


class SplineMesh:
    """Nodes over the box from 0 to `extent`. A point touches `order` of them along each axis."""

    def __init__(self, extent: Floats, step: float, order: int) -> None:
        self.step, self.order = step, order
        self.sides = tuple(_sides(extent / step, order).astype(int).tolist())

    @classmethod
    def finest(cls, extent: Floats, nodes: int, order: int) -> "SplineMesh":
        """The finest mesh with at most so many nodes."""
        steps = extent.max() / np.geomspace(1, nodes, 200)
        sizes = _sides(extent / steps[:, None], order).prod(axis=1)
        return cls(extent, steps[np.count_nonzero(sizes[1:] <= nodes)], order)

    def spread(self, points: Floats) -> Floats:
        """The points as a flattened image."""
        image = np.zeros(math.prod(self.sides))
        for _, nodes, weights in self._stencils(points):
            np.add.at(image, nodes.ravel(), weights.ravel())
        return image

    def sum_at(self, points: Floats, image: Floats, kernel: Kernel, reach: float) -> Floats:
        """Each point's sum of the kernel over the points that were spread into the image."""
        steps = self.step * np.eye(len(self.sides))
        series = _sharpening(self.order)
        torus = Torus(self.sides, steps, reach + len(series) * self.step)
        spectrum = torus.spectrum(kernel)
        for waves in torus.frequencies():
            spectrum *= polynomial.polyval(np.sin(np.pi * waves) ** 2, series)
        field, sums = torus.convolve(image, spectrum), np.empty(len(points))
        for block, nodes, weights in self._stencils(points):
            sums[block] = np.einsum("np,np->p", field.take(nodes), weights)
        return sums

    def _stencils(self, points: Floats) -> Iterator[tuple[slice, Ints, Floats]]:
        """For runs of points: the nodes round each, and its B-spline weights on them."""
        offsets = np.ravel_multi_index(
            tuple(np.indices([self.order] * len(self.sides))), self.sides
        )
        for block in blocks(len(points), offsets.size // 4):
            first, weights = 0, np.ones((1, 1))
            for side, axis in zip(self.sides, points[block].T, strict=True):
                within, cell = np.modf(axis / self.step)
                powers = np.ones((self.order, len(axis)))
                for power in range(1, self.order):
                    np.multiply(powers[power - 1], within, out=powers[power])
                first = first * side + cell.astype(np.int64)
                weights = (weights[:, None] * (_spline(self.order) @ powers)).reshape(-1, len(axis))
            yield block, offsets.reshape(-1, 1) + first, weights


def _sides(cells: Floats, order: int) -> Floats:
    return np.floor(cells) + order + len(_sharpening(order)) - 1


@lru_cache
def _sharpening(order: int) -> Floats:
    """What undoes the splines' blur, going in and coming out, in powers of s^2 = sin(w/2)^2.

    It is the series of (asin(s)/s)^(2 order). Each power looks one node further.
    """
    asin = [math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in range(order + 2)]
    return polynomial.polypow(asin, 2 * order)[: len(asin)]


@lru_cache
def _spline(order: int) -> Floats:
    """(nodes, powers): a point's weights, as polynomials in its place within its cell."""
    pieces = [
        sum(
            (-1) ** knot * math.comb(order, knot) * polynomial.polypow([piece - knot, 1], order - 1)
            for knot in range(piece + 1)
        )
        for piece in reversed(range(order))
    ]
    return np.array(pieces) / math.factorial(order - 1)
