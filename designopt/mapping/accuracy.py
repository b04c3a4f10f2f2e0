"""A map's accuracy and its classes' areas, from a stratified probability sample.

Every figure is a ratio of two totals over the ground, so the strata need not be the mapped classes
(Stehman 2014). Where they are, these are the estimators of Olofsson and others (2014).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from designopt.model.arrays import Floats, Ints, Mask

_ROUNDING = 1e-20  # a variance under this is 0


class Estimate(NamedTuple):
    """A proportion. All is None where the sample holds nothing for it to be a proportion of."""

    value: float | None
    se: float | None
    interval: tuple[float, float] | None  # 95%

    def as_dict(self, name: str, scale: float = 1.0) -> dict[str, Any]:
        parts = (None if part is None else np.multiply(part, scale).tolist() for part in self)
        return dict(zip((name, f"{name}_se", f"{name}_interval"), parts, strict=True))


@dataclass(frozen=True, eq=False)
class Accuracy:
    """The arrays have an entry for each checked site. Classes are indices into `names`."""

    names: Sequence[str]
    mapped: Ints
    truth: Ints
    stratum: Ints  # from 0, with no gaps
    probability: Floats  # of inclusion
    cell_area: Floats | None = None  # square metres; left out, all sites stand for as much

    def __repr__(self) -> str:
        return f"Accuracy(overall={self.overall.value:.4g}, n={len(self.truth)})"

    @cached_property
    def weights(self) -> Floats:
        """The ground that each site stands for."""
        return (1 if self.cell_area is None else self.cell_area) / self.probability

    @property
    def hectares(self) -> float | None:
        """Of all the ground that was sampled."""
        return None if self.cell_area is None else float(self.weights.sum()) / 1e4

    @cached_property
    def overall(self) -> Estimate:
        return self._proportion(self.mapped == self.truth)

    @cached_property
    def classes(self) -> dict[str, dict[str, Estimate]]:
        """Each class's user's and producer's accuracy, and its true share of the area."""
        right = self.mapped == self.truth
        return {
            name: {
                "users": self._proportion(right, among=self.mapped == index),
                "producers": self._proportion(right, among=self.truth == index),
                "share": self._proportion(self.truth == index),
            }
            for index, name in enumerate(self.names)
        }

    @property
    def counts(self) -> Ints:
        """The confusion matrix in sites: a row for each mapped class, a column for each true."""
        return self._confusion(None)

    @property
    def matrix(self) -> Floats:
        """The confusion matrix in shares of the area."""
        return self._confusion(self.weights / self.weights.sum())

    def _confusion(self, weights: Floats | None) -> Any:
        count = len(self.names)
        return np.bincount(self.mapped * count + self.truth, weights, count**2).reshape(count, -1)

    def _proportion(self, hit: Mask, among: Mask | bool = True) -> Estimate:
        weights = self.weights * among
        if not weights.any():
            return Estimate(None, None, None)
        weights = weights / weights.sum()
        value = float(np.clip(weights @ hit, 0, 1)) if not hit[weights > 0].all() else 1.0
        variance = self._variance(weights * (hit - value))
        variance = variance if variance > _ROUNDING else 0.0
        # A sample that shows no variance says only what its size does.
        bare = float(np.sum(weights**2 * (1 - self.probability)))
        spread = variance / (value * (1 - value)) if variance else bare
        return Estimate(value, math.sqrt(variance), _wilson(value, spread))

    def _variance(self, parts: Floats) -> float:
        """Of the sum of the parts, as under simple random sampling in each stratum.

        A stratum of one site is measured from the whole sample's mean, 0, which errs high.
        """
        counts = np.bincount(self.stratum)[self.stratum]
        centres = np.where(counts > 1, np.bincount(self.stratum, parts)[self.stratum] / counts, 0)
        scales = (1 - self.probability) * counts / np.maximum(counts - 1, 1)
        return float(scales @ (parts - centres) ** 2)

    def as_dict(self) -> dict[str, Any]:
        """The figures, ready for JSON."""
        classes: dict[str, dict[str, Any]] = {name: {} for name in self.names}
        for name, figures in self.classes.items():
            for figure, estimate in figures.items():
                classes[name] |= estimate.as_dict(figure)
            if self.hectares is not None:
                classes[name] |= figures["share"].as_dict("hectares", self.hectares)
        confusion = {"counts": self.counts.tolist(), "shares": self.matrix.tolist()}
        return self.overall.as_dict("overall") | {
            "n": len(self.truth),
            "classes": classes,
            "confusion": {"names": list(self.names), **confusion},
        }


def _wilson(value: float, spread: float) -> tuple[float, float]:
    """Wilson's 95% interval, for a sample that is worth `1 / spread` independent draws.

    Unlike two standard errors either side, it keeps its coverage for proportions near 0 and 1.
    """
    pull = 1.959964**2 * spread
    middle, half = value + pull / 2, math.sqrt(pull * (value * (1 - value) + pull / 4))
    return max((middle - half) / (1 + pull), 0.0), min((middle + half) / (1 + pull), 1.0)
