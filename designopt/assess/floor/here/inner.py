"""The axis of a term that the spectral bound keeps as small matrices."""

from functools import cached_property

import numpy as np

from designopt.assess.floor.here.scales import Scales
from designopt.model.arrays import Floats
from designopt.model.correlation import Factor, distances

_MAX_CONDITION = 1e8
_ROUNDING = 1e-7  # of a solve at that condition


class Inner:
    """A factor's matrix, pieces that each have `w'Bw >= mass/n`, and the cases as weights."""

    def __init__(
        self, whole: Floats, pieces: Floats, masses: Floats, cases: Floats, dense: bool = True
    ) -> None:
        self.whole, self.pieces, self.masses, self.cases = whole, pieces, masses, cases
        self.dense = dense  # whether the rows stand for the points that a design may use
        self.pulls = pieces @ cases
        self.means = self.pulls @ cases
        self.unexplained = 0.0  # the variance of the cases' mean that all the points would leave

    @classmethod
    def constant(cls) -> "Inner":
        return cls(np.ones((1, 1)), np.ones((1, 1, 1)), np.ones(1), np.ones(1))

    @classmethod
    def on_points(
        cls, factor: Factor, scales: Scales, points: Floats, pull: Floats, mean: float
    ) -> "Inner | None":
        """From each point's mean factor with the cases, and theirs. None if rounding could tell."""
        points = factor.stretch(points)
        lags = distances(points, points)
        whole, lags = factor(lags), lags / factor.range
        eigenvalues = np.linalg.eigvalsh(whole)
        if eigenvalues[-1] > _MAX_CONDITION * eigenvalues[0] or not scales.masses.any():
            return None
        gap = lags[lags > 0].min(initial=1.0)
        pieces, masses = [], []
        for group in _octaves(scales, gap / 2, 2 * lags.max()):
            pieces.append(np.zeros(lags.shape))
            masses.append(group.masses.sum())
            for width, mass in zip(group.widths, group.masses, strict=True):
                pieces[-1] += mass * (
                    np.exp(-((lags / width) ** 2)) if width > gap / 7 else lags == 0
                )
        # The cases give way to the weights that come closest to them; what those miss adds on.
        closest: Floats = np.linalg.solve(whole, pull).astype(float)
        inner = cls(whole, np.array(pieces), np.array(masses), closest)
        inner.unexplained = max(mean - float(inner.cases @ pull) - _ROUNDING, 0.0)
        return inner

    @classmethod
    def apart(cls, scales: Scales) -> "Inner":
        """For too many points: each piece on its own, as a single number."""
        groups = _octaves(scales, 0, np.inf)
        masses = np.array([group.masses.sum() for group in groups])
        means = np.array([group.masses @ group.most for group in groups]) / masses
        pieces = np.array([np.diag(row) for row in np.diag(masses)])
        return cls(np.diag(masses), pieces, masses, np.sqrt(means), dense=False)

    @cached_property
    def variances(self) -> Floats:
        """Each piece's part of the least `w'Cw` on all the points."""
        weights = np.linalg.solve(self.whole, np.ones(len(self.whole)))
        return self.dense * (self.pieces @ weights @ weights) / weights.sum() ** 2


def _octaves(scales: Scales, least: float, most: float) -> list[Scales]:
    """The Gaussians in groups of like width. Those past either limit form one group."""
    scales = scales.take(scales.masses > 0)
    octave = np.floor(np.log2(scales.widths.clip(least, most) + 1e-300))
    return [scales.take(octave == each) for each in np.unique(octave)]
