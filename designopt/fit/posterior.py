"""Draws of all the parameters, given the pilot.

Errors read from the likelihood's curvature are too small for a pilot that spans few ranges. So
the means and sigma are integrated out exactly, and the correlations are drawn from what is left.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.stats import multivariate_t

from designopt.fit.newton import Objective, minimise, spread
from designopt.fit.surface import Surface
from designopt.model.arrays import Floats

_DRAWS = 4000
_MOST_EVALUATIONS, _LEAST_EVALUATIONS = 2400, 400
_WORK = 4e8  # matrix entries to spend on evaluations


class Draws(NamedTuple):
    """Equally likely parameters, one set a row."""

    points: Floats  # on the surface
    means: Floats
    sigma: Floats
    sizes: Floats  # the pilot's two effective sample sizes


def draw(surface: Surface, start: Floats) -> Draws:
    random = np.random.default_rng(0)

    def cost(at: Floats) -> float:
        models = surface.correlations(at)[: 2 - surface.shared]
        return surface.cost(at, "reml") - sum(map(surface.family.log_prior, models))

    mode = minimise(cost, start, surface.lower, surface.upper)
    axes = spread(cost, mode, floor=0.2)
    work = surface.groups.work * (3 if surface.family.anisotropic else 1)
    evaluations = min(int(_WORK / work), _MOST_EVALUATIONS)
    if evaluations < _LEAST_EVALUATIONS:
        points, figures = _laplace(surface, mode, axes, random)
    else:
        centre, shape = mode, axes @ axes.T
        for count in evaluations // 6, evaluations // 4, evaluations * 7 // 12:
            proposal = multivariate_t(centre, shape, df=5, seed=random)
            points = _inside(surface, proposal.rvs(10 * count))[:count]
            costs, figures = _evaluate(surface, cost, points)
            weights = _weights(-costs - proposal.logpdf(points))
            # Adapt only as far as the weighted points can be trusted.
            trust = 1 / (1 + 2 * len(mode) * weights @ weights)
            shape = trust * np.cov(points.T, aweights=weights, ddof=0) + (1 - trust) * shape
            centre = trust * weights @ points + (1 - trust) * centre
        rows = np.searchsorted(np.cumsum(weights), (np.arange(_DRAWS) + 0.5) / _DRAWS)
        points, figures = points[rows], figures[rows]
    squares, sizes = np.exp(figures[:, 2]), np.exp(figures[:, 3:])
    sigma = np.sqrt(squares / random.chisquare(len(surface.groups.pilot) - 2, len(points)))
    errors = random.standard_normal(sizes.shape) * sigma[:, None] / np.sqrt(sizes)
    return Draws(points, figures[:, :2] + errors, sigma, sizes)


def _figures(surface: Surface, at: Floats) -> Floats:
    """Both means, then the logs of the sum of squares and of both effective sample sizes."""
    profile = surface.profile(at)
    return np.append(
        profile.means, np.log([profile.squares.sum(), *profile.information.diagonal()])
    )


def _evaluate(surface: Surface, cost: Objective, points: Floats) -> tuple[Floats, Floats]:
    costs, figures = np.full(len(points), np.inf), np.zeros((len(points), 5))
    for row, at in enumerate(points):
        with suppress(np.linalg.LinAlgError):
            figures[row] = _figures(surface, at)
            costs[row] = cost(at)
    return costs, figures


def _weights(logs: Floats) -> Floats:
    """Importance weights, truncated so that no one point decides (Ionides, 2008)."""
    weights = np.exp(logs - logs.max())
    weights = np.minimum(weights, weights.mean() * np.sqrt(len(weights)))
    return weights / weights.sum()


def _inside(surface: Surface, points: Floats) -> Floats:
    return points[((points >= surface.lower) & (points <= surface.upper)).all(axis=1)]


def _laplace(
    surface: Surface, mode: Floats, axes: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """For large pilots: normal draws, with the figures taken as linear around the mode."""
    points = mode + random.standard_normal((10 * _DRAWS, len(mode))) @ axes.T
    points = _inside(surface, points)[:_DRAWS]
    centre = _figures(surface, mode)
    slopes = np.array([_figures(surface, mode + 1e-4 * step) for step in np.eye(len(mode))])
    return points, centre + (points - mode) @ (slopes - centre) / 1e-4
