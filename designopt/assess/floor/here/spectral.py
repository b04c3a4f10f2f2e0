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
from designopt.assess.floor.here.power import Power
from designopt.assess.floor.here.scales import Scales
from designopt.model.arrays import Floats

_LEAST_KEPT = 0.015  # of each kernel stays in L, which keeps L well conditioned
_ROUNDING = 1e-5  # of a solve, at the worst condition that an `Inner` may have
_BY_COUNT, _BY_OUTER, _BY_INNER = range(3)  # which number bounds a kernel's `w'Fw`


class Line(NamedTuple):
    """`constant + per_count/n + per_outer/(outer points) - by_inner * (inner points)`"""

    constant: float
    per_count: float
    per_outer: float
    by_inner: float


class SpectralBound:
    """One term's bound. With `dimensions` of 0 the outer axis is a single point."""

    def __init__(self, outer: Scales, dimensions: int, inner: Inner) -> None:
        self.outer, self.inner = outer, inner
        self.masses = outer.masses[:, None] * np.ones(len(inner.pieces))
        self.kept = np.full(self.masses.shape, 0.5)
        self.power = Power(outer, dimensions) if dimensions else None
        self.rough = self.power.rough() if self.power else (np.ones((1, 1)), np.ones(1))
        self.rounds = 12  # later splits start from the last, and take fewer

    @property
    def seconds(self) -> float:
        """The forecast for one call of `aim`."""
        size = len(self.inner.cases)
        solves = len(self.rough[1]) * (self.rounds + 4)
        return 2e-3 + 1e-4 * self.rounds + solves * size**2 * (2e-8 + 5e-11 * size)

    def aim(self, count: float, outer_count: float, inner_count: float) -> Line:
        """A bound for any numbers of observations and of points, that is tight near these."""
        inner, middle = self.inner, (self.outer.least + self.outer.most)[:, None] / 2
        gains = np.zeros((3, *self.masses.shape))
        gains[_BY_COUNT] = inner.masses / count
        if self.power:
            gains[_BY_OUTER] = inner.variances / outer_count
            helps = inner.dense & (inner.masses / inner_count > 1.02 * inner.means)
            gains[_BY_INNER] = helps * middle * inner.masses / inner_count
        by, gain = gains.argmax(axis=0), gains.max(axis=0)
        (waves, power), pieces = self.rough, inner.pieces.reshape(len(inner.pieces), -1)
        for _ in range(self.rounds):
            taken = self.masses * (1 - self.kept)
            pull, _ = self._pull(taken, by, inner_count)
            shift, _ = self._solve(waves, self._left(taken), pull)
            weights = inner.cases + shift
            squares = (weights[:, :, None] * weights[:, None]).reshape(len(weights), -1)
            cost = (power[:, None] * waves).T @ np.maximum(squares @ pieces.T, 0)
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
        sides = np.stack([pull, np.ones(pull.shape)] if not self.power else [pull], axis=2)
        solved = np.linalg.solve(matrices, sides)
        shift = solved[:, :, 0]
        loss = (shift * pull).sum(axis=1)
        if not self.power:  # only here can the weights be held to their sum
            shortfall, ones = 1 - self.inner.cases.sum() - shift.sum(), solved[:, :, 1]
            return shift + ones * shortfall / ones.sum(), loss - shortfall**2 / ones.sum()
        return shift, loss

    def _prove(self, taken: Floats, by: Floats, outer_count: float, inner_count: float) -> Line:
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
        _, loss = self._solve(self.power.waves if self.power else self.rough[0], left, pull)
        costs = taken @ inner.means + level * total**2
        costs += self.power.cover(loss) if self.power else loss + _ROUNDING * np.abs(loss)
        costs -= 2 * total * spread / inner_count + outer.masses * inner.unexplained
        return Line(
            -float(np.maximum(costs * outer.least, costs * outer.most).sum()),
            float(((taken * (by == _BY_COUNT)) @ inner.masses).sum()),
            float(level.sum()),
            float(spread @ outer.most) / inner_count**2,
        )
