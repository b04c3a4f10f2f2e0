"""Weighted points that stand for all the cases of Gaussian classes."""

import numpy as np

from designopt.assess.errors.exact import bayes_error
from designopt.model.arrays import Floats
from designopt.model.discriminant.boundary import planes, quasi_normal


class Quadrature:
    """Points about the whitened means and the busiest boundaries, so that rare errors are seen."""

    def __init__(self, means: Floats, priors: Floats, count: int) -> None:
        pairs = planes(means, priors)
        errors = np.array([_pair_error(priors[[p.one, p.other]], p.delta) for p in pairs])
        busiest = np.argsort(-errors)[: 2 * len(means)]
        # A class that is outweighed even at its own mean has its errors there.
        feet = np.array([means[p.one] + np.clip(p.z, 0, p.delta) * p.along for p in pairs])
        shares = np.append(priors + 1 / len(means), 2 * errors[busiest] / errors[busiest].sum())
        self.priors = priors
        self.centres = np.vstack([means, feet[busiest]])
        self.counts = np.ceil(count * shares / shares.sum()).astype(int)

    def __len__(self) -> int:
        return int(self.counts.sum())

    def draw(self, random: np.random.Generator) -> tuple[Floats, Floats]:
        """Points, and (points, classes): the share of all the cases that each stands for."""
        points = np.repeat(self.centres, self.counts, axis=0)
        points += quasi_normal(len(points), points.shape[1], random)
        logs = points @ self.centres.T - np.sum(self.centres**2, axis=1) / 2
        densities = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -600))
        own = densities[:, : len(self.priors)] * self.priors
        return points, own / (densities @ self.counts)[:, None]


def losses(shares: Floats) -> Floats:
    """(points, classes): what choosing a class at a point adds to the Bayes error."""
    return shares.max(axis=1, keepdims=True) - shares


def _pair_error(priors: Floats, delta: float) -> float:
    """The Bayes error between two classes if there were no others; never quite 0."""
    return priors.sum() * bayes_error(delta, priors.min() / priors.sum()) + 1e-300
