"""Draws of a correlation's parameters, and of its classes' means and variances, given the pilot.

Errors read from the likelihood's curvature are too small for a pilot that spans few ranges. So
the means and variances are integrated out exactly, and the correlation is drawn from what is left.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit

from designopt.fit.likelihood.scoring import minimise, slopes
from designopt.fit.likelihood.surface import Peak, Surface
from designopt.model.arrays import Floats

DRAWS = 4000
_EVALUATIONS = 150  # of importance sampling, for each coordinate
_FREEDOM = 7  # of the proposal, Student's t
_PRIOR_CURVATURE = 0.3  # about that of the priors, in free coordinates


class Draws(NamedTuple):
    """Equally likely parameters, one set a row. The last three have a column for each class."""

    points: Floats  # on the surface
    means: Floats  # of the first feature
    sigmas: Floats
    sizes: Floats  # the pilot's effective sample sizes


def draw(peak: Peak, most_work: float, random: np.random.Generator) -> Draws:
    """Draws are made in free coordinates, the logits of each one's place between its bounds."""
    surface, axes = peak.surface, np.eye(len(peak.at))
    share = np.clip((peak.at - surface.lower) / (surface.upper - surface.lower), 0.01, 0.99)
    objective, far = partial(_objective, surface), np.full(len(axes), 20.0)
    mode = minimise(objective, logit(share), -far, far, 0.1, _PRIOR_CURVATURE)
    shape = np.linalg.inv(slopes(objective, mode, axes)[1] + _PRIOR_CURVATURE * axes).astype(float)
    evaluations = _EVALUATIONS * len(axes)
    if 0 < evaluations * surface.work * (3 if surface.family.anisotropic else 1) < most_work:
        points, figures = _importance(surface, mode, shape, evaluations, random)
    else:
        points, figures = _laplace(surface, mode, shape, random)
    means, log_sizes, log_squares = np.split(figures, 3, axis=1)
    freedom = [
        (group.size - len(group.classes)) * group.pilot.feature_count
        for group in surface.groups
        for _ in group.classes
    ]
    sigmas = np.sqrt(np.exp(log_squares) / random.chisquare(freedom, means.shape))
    errors = random.standard_normal(means.shape) * sigmas * np.exp(-log_sizes / 2)
    return Draws(points, means + errors, sigmas, np.exp(log_sizes))


def _figures(surface: Surface, at: Floats) -> Floats:
    """Each class's mean, then the logs of its effective size and of its group's sum of squares."""
    found = surface.innovations(at)
    squares = [np.vdot(own.residuals, own.residuals) for own in found for _ in own.means]
    means, sizes = [own.means[:, 0] for own in found], [2 * own.log_precisions for own in found]
    return np.concatenate([*means, *sizes, np.log(squares)])


def _bounded(surface: Surface, free: Floats) -> Floats:
    return surface.lower + (surface.upper - surface.lower) * expit(free)


def _objective(surface: Surface, free: Floats) -> tuple[float, Floats]:
    """Minus the log of the posterior density."""
    at = _bounded(surface, free)
    cost, vector = surface.objective(at, "reml")
    return cost - surface.family.log_prior(at) - np.sum(log_expit(free) + log_expit(-free)), vector


def _importance(
    surface: Surface, centre: Floats, shape: Floats, evaluations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Points and their figures by importance sampling, whose proposal adapts twice."""
    width = len(_figures(surface, _bounded(surface, centre)))
    for count in evaluations // 6, evaluations // 4, evaluations * 7 // 12:
        scores = random.standard_normal((count, len(centre)))
        scores /= np.sqrt(random.chisquare(_FREEDOM, (count, 1)) / _FREEDOM)
        free = centre + scores @ np.linalg.cholesky(shape).T
        points, figures = _bounded(surface, free), np.zeros((count, width))
        logs = (_FREEDOM + len(centre)) / 2 * np.log1p(np.sum(scores**2, axis=1) / _FREEDOM)
        for row in range(count):
            logs[row] -= _objective(surface, free[row])[0]
            if logs[row] > -np.inf:
                figures[row] = _figures(surface, points[row])
        weights = np.exp(logs - logs.max())
        weights = np.minimum(weights, weights.mean() * np.sqrt(count))  # no one point may decide
        weights /= weights.sum()
        # Adapt only as far as the weighted points can be trusted.
        trust = 1 / (1 + 2 * len(centre) * weights @ weights)
        shape = trust * np.cov(free.T, aweights=weights, ddof=0) + (1 - trust) * shape
        centre = trust * weights @ free + (1 - trust) * centre
    rows = random.permutation(np.searchsorted(weights.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS))
    return points[rows], figures[rows]


def _laplace(
    surface: Surface, mode: Floats, shape: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """For large pilots: normal draws, with the figures taken as linear around the mode."""
    scores = random.standard_normal((DRAWS, len(mode)))
    points = _bounded(surface, mode + scores @ np.linalg.cholesky(shape).T)
    at = _bounded(surface, mode)
    centre = _figures(surface, at)
    moved = [_figures(surface, at + 1e-4 * step) - centre for step in np.eye(len(at))]
    return points, centre + (points - at) @ np.reshape(moved, (len(at), len(centre))) / 1e-4
