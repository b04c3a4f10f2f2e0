"""Draws of all the parameters, given the pilot.

Errors read from the likelihood's curvature are too small for a pilot that spans few ranges. So
the means and sigma are integrated out exactly, and the correlations are drawn from what is left.
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit
from scipy.stats import multivariate_t

from designopt.fit.newton import minimise, spread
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
    """Draws are made in free coordinates, the logits of each one's place between its bounds."""
    random = np.random.default_rng(0)
    share = np.clip((start - surface.lower) / (surface.upper - surface.lower), 0.01, 0.99)
    cost, far = partial(_cost, surface), np.full(len(start), 20.0)
    mode = minimise(cost, logit(share), -far, far)
    axes = spread(cost, mode, floor=0.3)
    work = surface.groups.work * (3 if surface.family.anisotropic else 1)
    evaluations = min(int(_WORK / work), _MOST_EVALUATIONS)
    if evaluations < _LEAST_EVALUATIONS:
        points, figures = _laplace(surface, mode, axes, random)
    else:
        points, figures = _importance(surface, mode, axes @ axes.T, evaluations, random)
    sizes, squares = np.exp(figures[:, 2:4]), np.exp(figures[:, 4:])
    sigmas = np.sqrt(squares / random.chisquare(surface.freedom("reml"), squares.shape))
    errors = random.standard_normal(sizes.shape) * sigmas / np.sqrt(sizes)
    return Draws(points, figures[:, :2] + errors, surface.common(sigmas), sizes)


def _figures(surface: Surface, at: Floats) -> Floats:
    """Both means, then the logs of both effective sample sizes and of the sums of squares."""
    means, information, squares, _ = surface.profile(at)
    return np.append(means, np.log([*information.diagonal(), *surface.pool(squares)]))


def _bounded(surface: Surface, free: Floats) -> Floats:
    return surface.lower + (surface.upper - surface.lower) * expit(free)


def _cost(surface: Surface, free: Floats) -> float:
    """Minus the log of the posterior density."""
    at = _bounded(surface, free)
    prior = sum(map(surface.family.log_prior, surface.correlations(at)[: 2 - surface.shared]))
    return surface.cost(at, "reml") - prior - np.sum(log_expit(free) + log_expit(-free))


def _importance(
    surface: Surface, centre: Floats, shape: Floats, evaluations: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Points and their figures by importance sampling, whose proposal adapts twice."""
    for count in evaluations // 6, evaluations // 4, evaluations * 7 // 12:
        proposal = multivariate_t(centre, shape, df=7, seed=random)
        free = proposal.rvs(count)
        points, logs = _bounded(surface, free), np.full(count, -np.inf)
        figures = np.zeros((count, 6 - surface.pooled))
        for row in range(count):
            with suppress(np.linalg.LinAlgError):
                figures[row] = _figures(surface, points[row])
                logs[row] = -_cost(surface, free[row])
        logs -= proposal.logpdf(free)
        weights = np.exp(logs - logs.max())
        weights = np.minimum(weights, weights.mean() * np.sqrt(count))  # no one point may decide
        weights /= weights.sum()
        # Adapt only as far as the weighted points can be trusted.
        trust = 1 / (1 + 2 * len(centre) * weights @ weights)
        shape = trust * np.cov(free.T, aweights=weights, ddof=0) + (1 - trust) * shape
        centre = trust * weights @ free + (1 - trust) * centre
    rows = np.searchsorted(np.cumsum(weights), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    return points[rows], figures[rows]


def _laplace(
    surface: Surface, mode: Floats, axes: Floats, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """For large pilots: normal draws, with the figures taken as linear around the mode."""
    points = _bounded(surface, mode + random.standard_normal((_DRAWS, len(mode))) @ axes.T)
    at = _bounded(surface, mode)
    centre = _figures(surface, at)
    moved = np.array([_figures(surface, at + 1e-4 * step) for step in np.eye(len(at))])
    return points, centre + (points - at) @ (moved - centre) / 1e-4
