"""Sums of a kernel over very many points that lie on no grid.

A kernel is smooth but for its peak. With the peak rounded off, it can be summed on a mesh. What the
rounding took off reaches only a few cells, so it is summed in the same way in tiles, on finer
meshes, until it is negligible or its pairs are few. Tiles lie along their points' own axes, which
keeps a mesh thin on the curved Earth.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.sums.blocks import bounds
from designopt.model.sums.kernels import Kernel
from designopt.model.sums.matching import hashes
from designopt.model.sums.meshes import SplineMesh
from designopt.model.sums.pairs import sum_close_pairs, sum_pairs

TOLERANCE = 2e-8  # of a mean: the most that a shortcut may cost

_ROUNDED = 8  # the radius of the rounding, in cells; twice that where points crowd a cell
_ACROSS = 3 * _ROUNDED  # the fewest cells within a kernel's reach
_MISSED = 0.3  # the share of a peak within one cell that a mesh may miss
_NODES = 2**21  # the most in a mesh
_PROBES = 100_000  # points that stand for a tile when its work is planned
_ROOT = [-7 / 256, -5 / 128, -1 / 16, -1 / 8, -1 / 2, 1]  # the series of sqrt(1 - x)


def sum_multilevel(kernel: Kernel, reach: float, sources: Floats, targets: Floats) -> Floats:
    """Each target's sum over the sources."""
    # The more points there are, the better the errors of a short stencil average out.
    order = 6 if len(sources) < 200_000 else 4 if len(sources) < 2_000_000 else 3
    return _Level(kernel, reach, order, TOLERANCE * len(sources)).sum(sources, targets)


@dataclass(frozen=True)
class _Level:
    """What coarser levels have left of a kernel."""

    whole: Kernel
    reach: float
    order: int
    tolerance: float
    taken: bool = False  # whether they took the kernel rounded off within `reach`

    def kernel(self, r: Floats, radius: float = 0.0) -> Floats:
        """The level's share of the kernel, with its peak rounded off within `radius`."""
        values = self.whole(_rounded(r, radius) if radius else r)
        return values - self.whole(_rounded(r, self.reach)) if self.taken else values

    def sum(self, sources: Floats, targets: Floats) -> Floats:
        sources, targets, extent = _framed(sources, targets, self.reach)
        if len(targets) <= 8 or len(sources) * len(targets) <= 30_000:
            return sum_pairs(self.kernel, self.reach, sources, targets)
        top = float(self.kernel(np.zeros(1))[0])
        if not extent.any():
            return np.full(len(targets), top * len(sources))
        crowds = _crowds(sources, targets, min(self.reach, 2 * extent.max()))
        # Flattening a cap of the Earth shortens distances by about the square of its slope.
        slope = 4 * extent[-1] / extent.max()
        if len(extent) == 3 and slope**2 * top * crowds.max() < self.tolerance:
            extent = extent[:2]
        layers = 10 + _ACROSS * extent[2] / self.reach if len(extent) == 3 else 1
        if crowds.mean() <= 30 * math.sqrt(layers):
            return sum_close_pairs(self.kernel, self.reach, sources, targets)
        # A tile that needs more nodes than this is large or mostly empty, and is better halved.
        each = max(3, 2 * _ACROSS**2 / crowds.mean())
        nodes = int(layers * max(each * max(len(sources), len(targets)), 10_000))
        mesh = SplineMesh.finest(extent, min(nodes, _NODES), self.order)
        if mesh.step * _ACROSS > self.reach:
            if np.ptp(targets[:, 0]) > self.reach:
                return self._sum_halves(sources, targets)
            mesh = SplineMesh(extent, self.reach / _ACROSS, self.order)
        image = mesh.spread(sources[:, : len(extent)])
        peak = top - float(self.kernel(np.array([mesh.step]))[0])
        at_stake = _MISSED * peak * max(image.max(), 1) / self.tolerance
        cells = 0 if at_stake < 1 else _ROUNDED if at_stake < 2000 else 2 * _ROUNDED
        radius = min(cells * mesh.step, self.reach / 2)
        kernel = partial(self.kernel, radius=radius)
        sums = mesh.sum_at(targets[:, : len(extent)], image, kernel, self.reach)
        if radius:
            sums += replace(self, reach=radius, taken=True).sum(sources, targets)
        return sums

    def _sum_halves(self, sources: Floats, targets: Floats) -> Floats:
        along = targets[:, 0]
        lower, sums = along < (along.min() + along.max()) / 2, np.empty(len(targets))
        for half in lower, ~lower:
            sums[half] = self.sum(sources, _take(targets, half))
        return sums


def _rounded(r: Floats, radius: float) -> Floats:
    """The distance from `radius` on, and within it a smooth function of its square."""
    rounded, near = r.copy(), r < radius
    rounded[near] = radius * np.polyval(_ROOT, 1 - (r[near] / radius) ** 2)
    return rounded


def _framed(sources: Floats, targets: Floats, reach: float) -> tuple[Floats, Floats, Floats]:
    """The sources in reach and the targets, in a box from 0 along their own axes, and its sides."""
    mutual = sources is targets
    if not mutual:
        near = np.ones(len(sources), bool)
        for axis, low, high in zip(sources.T, *bounds(targets), strict=True):
            near &= (axis > low - reach) & (axis < high + reach)
        sources = _take(sources, near)
    probes = targets[:: len(targets) // 1000 + 1]
    probes = probes - probes.mean(axis=0)
    turn = np.linalg.eigh(probes.T @ probes)[1].T[::-1]
    clouds = [(turn @ each.T).T for each in ([targets] if mutual else [sources, targets])]
    low, high = bounds(np.vstack([bounds(each) for each in clouds if len(each)]))
    for each in clouds:
        each -= low
    return clouds[0], clouds[-1], high - low


def _crowds(sources: Floats, targets: Floats, side: float) -> Ints:
    """For some of the targets, about how many sources share its cube of this side."""
    strides = [math.ceil(len(each) / _PROBES) for each in (sources, targets)]
    some, others = (
        hashes(np.floor(each[::stride] / side)) % (4 * len(sources[:: strides[0]]))
        for each, stride in zip((sources, targets), strides, strict=True)
    )
    return strides[0] * np.bincount(some, minlength=others.max() + 1)[others]


def _take(points: Floats, mask: Mask) -> Floats:
    """Some of the points, still with each coordinate in a run of its own."""
    return points.T.compress(mask, axis=1).T
