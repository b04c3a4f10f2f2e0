"""A linear-programming bound in the manner of Delsarte, for weights of any sign.

Split a term as `F + L`, where F is made of kernels with `w'Fw >= 1/n` and L is positive definite.
With u the cases' own weights, and no limit on where the weights w may lie,

    (w - u)'(F + L)(w - u)  >=  w'Fw - u'Fu - (Fu)' L^-1 (Fu)

The last part is an integral over the frequencies of one axis, the outer. The other, the inner, is
kept as small matrices. The integrand is covered by Gaussians, whose means over the cases are known.
Every split gives a bound, so the search for a good one may stop at any time.
"""

from typing import NamedTuple

import numpy as np

from designopt.assess.floor.here.inner import Inner
from designopt.assess.floor.here.scales import Scales
from designopt.model.arrays import Floats

_LEAST_KEPT = 0.01  # of each kernel stays in L, which keeps L well conditioned
_STEP = 0.08  # between the logs of the frequencies at which the cover is checked
_SLACK = 1.002  # for what lies between those frequencies
_SPARSE = 4  # the search for a split looks at every so many of them
_BY_COUNT, _BY_OUTER, _BY_INNER = range(3)  # which number bounds a kernel's `w'Fw`


class Bound(NamedTuple):
    """`constant + per_count/n + per_outer/(outer points) - by_inner * (inner points)`"""

    constant: float
    per_count: float
    per_outer: float
    by_inner: float


class SpectralBound:
    """One term's bound. With `dimensions` of 0 the outer axis is a single point."""

    def __init__(self, outer: Scales, dimensions: int, inner: Inner) -> None:
        self.outer, self.inner, self.single = outer, inner, not dimensions
        self.masses = outer.masses[:, None] * np.ones(len(inner.pieces))
        self.kept = np.full(self.masses.shape, 0.5)
        self.waves, self.power = np.ones((1, 1)), np.ones(1)
        if dimensions:
            ends = np.log([0.02 / outer.widths[-1], 12 / outer.widths[0]])
            frequencies = np.append(0, np.exp(np.arange(*ends, _STEP)))
            self.waves = np.exp(-((frequencies[:, None] * outer.widths / 2) ** 2))
            self.waves *= outer.widths**dimensions
            self.power = _power(self.waves[::_SPARSE], (outer.least + outer.most) / 2)
        self.rounds = 12  # later splits start from the last, and take fewer

    @property
    def seconds(self) -> float:
        """The forecast for one call of `aim`."""
        size = len(self.inner.cases)
        solves = len(self.power) * (self.rounds + _SPARSE)
        return 1e-3 + 1e-4 * self.rounds + solves * size**2 * (2e-8 + 5e-11 * size)

    def aim(self, count: float, outer_count: float, inner_count: float) -> Bound:
        """A bound for any numbers of observations and of points, that is tight near these."""
        inner, middle = self.inner, (self.outer.least + self.outer.most)[:, None] / 2
        gains = np.zeros((3, *self.masses.shape))
        gains[_BY_COUNT] = inner.masses / count
        if not self.single:
            gains[_BY_OUTER] = inner.variances / outer_count
            helps = inner.dense & (inner.masses / inner_count > 1.02 * inner.means)
            gains[_BY_INNER] = helps * middle * inner.masses / inner_count
        by, gain = gains.argmax(axis=0), gains.max(axis=0)
        waves, pieces = self.waves[::_SPARSE], inner.pieces.reshape(len(inner.pieces), -1)
        for _ in range(self.rounds):
            taken = self.masses * (1 - self.kept)
            pull, _ = self._pull(taken, by, inner_count)
            shift, _ = self._solve(waves, self._left(taken), pull)
            weights = inner.cases + shift
            squares = (weights[:, :, None] * weights[:, None]).reshape(len(weights), -1)
            cost = (self.power[:, None] * waves).T @ np.maximum(squares @ pieces.T, 0)
            self.kept = (self.kept * np.sqrt(cost / gain)).clip(_LEAST_KEPT, 1)
        self.rounds = 5
        return self._prove(self.masses * (1 - self.kept), by, outer_count, inner_count)

    def _left(self, taken: Floats) -> Floats:
        """L: an inner matrix for each outer kernel."""
        whole = self.outer.masses[:, None, None] * self.inner.whole
        return whole - np.tensordot(taken, self.inner.pieces, 1)

    def _pull(self, taken: Floats, by: Floats, inner_count: float) -> tuple[Floats, Floats]:
        """Fu for each outer kernel, and the mass that is bounded by the inner count.

        For that mass, `w'Fw >= (w'k)^2 / (m * inner points)` with k and m the outer kernel's. The
        tangent to this square is linear in w, so it joins Fu.
        """
        spread = (taken * (by == _BY_INNER)) @ self.inner.masses
        return taken @ self.inner.pulls - spread[:, None] / inner_count, spread

    def _solve(self, waves: Floats, left: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """At each frequency: the best `w - u`, and what it takes off the bound."""
        matrices, pull = np.tensordot(waves, left, 1), waves @ pull
        sides = np.stack([pull, np.ones(pull.shape)] if self.single else [pull], axis=2)
        solved = np.linalg.solve(matrices, sides)
        shift = solved[:, :, 0]
        loss = (shift * pull).sum(axis=1)
        if self.single:  # only here can the weights be held to their sum
            shortfall, ones = 1 - self.inner.cases.sum() - shift.sum(), solved[:, :, 1]
            return shift + ones * shortfall / ones.sum(), loss - shortfall**2 / ones.sum()
        return shift, loss

    def _prove(self, taken: Floats, by: Floats, outer_count: float, inner_count: float) -> Bound:
        inner, outer = self.inner, self.outer
        # A kernel that is bounded by the outer count gives F only a constant on the inner axis.
        lasting, taken = taken * (by == _BY_OUTER), taken * (by != _BY_OUTER)
        left, level = self._left(taken), lasting @ inner.variances
        if (rows := level > 0).any():
            room = (left[rows] + np.tensordot(lasting[rows], inner.pieces, 1)) / 2
            ones = np.linalg.solve(room, np.ones((*room.shape[:2], 1)))
            level[rows] = np.minimum(level[rows], 1 / ones.sum(axis=(1, 2)))
            left -= level[:, None, None]
        total = inner.cases.sum()
        pull, spread = self._pull(taken, by, inner_count)
        pull += level[:, None] * total
        _, loss = self._solve(self.waves, left, pull)
        own = taken @ inner.means + level * total**2
        if self.single:
            costs = own + loss + 1e-5 * np.abs(loss)
        else:
            alone = (np.linalg.solve(left, pull[:, :, None])[:, :, 0] * pull).sum(axis=1)
            costs = own + self._cover(loss * _SLACK, own + alone)
        costs -= 2 * total * spread / inner_count + outer.masses * inner.unexplained
        return Bound(
            -float(np.maximum(costs * outer.least, costs * outer.most).sum()),
            float(((taken * (by == _BY_COUNT)) @ inner.masses).sum()),
            float(level.sum()),
            float(spread @ outer.most) / inner_count**2,
        )

    def _cover(self, loss: Floats, rough: Floats) -> Floats:
        """Masses of the outer Gaussians whose spectrum is at or above the loss at every frequency.

        `rough` are masses that are known to do so, with much to spare.
        """
        outer = self.outer
        if not rough.any():
            return rough
        rough = rough + 1e-9 * rough.max()
        ceiling = self.waves @ rough
        scale = float(rough @ outer.most)
        units = scale / outer.most
        shapes = self.waves * units / ceiling[:, None]
        doubts = np.diag(1 - outer.least / outer.most + 1e-6)
        system = np.vstack([shapes, doubts])
        fit = np.linalg.lstsq(system, np.append(loss / ceiling, np.zeros(len(rough))))[0]
        return fit * units + rough * max(np.max(loss / ceiling - shapes @ fit), 0)


def _power(waves: Floats, means: Floats) -> Floats:
    """Roughly the cases' power at each frequency: a positive fit to the Gaussians' means."""
    shapes = waves / means
    totals = shapes.sum(axis=1)
    power = 1 / totals
    for _ in range(200):
        power *= shapes @ (1 / (power @ shapes)) / totals
    return power
