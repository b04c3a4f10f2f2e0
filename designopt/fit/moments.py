"""The classes' means and their covariance: among the cases, or those of the endless field."""

from typing import NamedTuple

import numpy as np

from designopt.fit.correlations.posterior import DRAWS
from designopt.fit.correlations.sharing import Fitted
from designopt.fit.pilot import Pilot
from designopt.model.arrays import Floats, Ints
from designopt.model.cases import Cases
from designopt.model.correlation import Correlation

_KRIGED = 1500  # values of a class; their mean then errs by under 3% of the spread
_PAIRED = 400  # values whose pairs stand for all of a class's
_CASES_A_VALUE, _LEAST_CASES, _MOST_CASES = 10, 100, 2500
_MOST_TIMES = 400


class Moments(NamedTuple):
    """One class's, with draws of them in which the features are whitened."""

    mean: Floats
    covariance: Floats
    weight: float  # in the covariance that the classes share
    mean_draws: Floats  # of the first feature
    sigma_draws: Floats


class Scatter(NamedTuple):
    """What a correlation implies for the plain scatter of a class's values."""

    share: float  # of the field's variance that it is expected to show
    freedom: float


def scatter(part: Pilot, model: Correlation) -> Scatter:
    some = part.thinned(_PAIRED)
    size, matrix = len(some), model.matrix(some.points[some.site], some.times)
    paired = (matrix.sum() - size) / (size * (size - 1))
    matrix -= matrix.mean(axis=0)
    matrix -= matrix.mean(axis=1)[:, None]
    # Satterthwaite's, with the part that is due to the thinning taken back out.
    inverse = np.sum(matrix**2) / np.trace(matrix) ** 2 - 1 / (size - 1) + 1 / (len(part) - 1)
    return Scatter((1 - paired) * (1 - 1 / len(part)), 1 / inverse)


def among_cases(
    part: Pilot, model: Correlation, cases: Floats | None, random: np.random.Generator
) -> Moments:
    """A class's mean over its cases by block kriging, and its spread among them.

    Without `cases`, the class's sites are taken for a simple random sample of its ground. The
    spread is the plain one, corrected for how much closer together the pilot lies than the cases:
    whitened residuals would lean on the model at short lags, where real ground least follows it.
    """
    if (size := len(part)) < 2:
        return _without_spread(part)
    mean = part.values.mean(axis=0)
    shown, freedom = scatter(part, model)
    covariance = part.residuals.T @ part.residuals / (size - 1)
    if cases is None:
        sites = len(part.points)
        levels = np.bincount(part.site, part.residuals[:, 0])
        error = np.sum(levels**2) * sites / (sites - 1) / size**2 if sites > 1 else covariance[0, 0]
        error, error_freedom = error / (covariance[0, 0] or 1), max(sites - 1.0, 1.0)
    else:
        mean, error, spread = _krige(part.thinned(_KRIGED), model, _some_cases(part, cases))
        covariance, error_freedom = covariance * spread * (1 - 1 / size) / shown, freedom
    freedom *= part.feature_count
    sigmas = np.sqrt(covariance.diagonal().mean() * freedom / random.chisquare(freedom, DRAWS))
    errors = np.sqrt(error * covariance[0, 0]) * random.standard_t(error_freedom, DRAWS)
    return Moments(mean, covariance, size - 1, mean[0] + errors, sigmas)


def of_field(part: Pilot, index: int, fitted: Fitted) -> Moments:
    """The paper's: the generalised least-squares mean, and the whitened residuals' covariance."""
    if index not in fitted.columns:
        return _without_spread(part)
    surface, column = fitted.peak.surface, fitted.columns.index(index)
    pairs = zip(surface.groups, surface.innovations(fitted.peak.at), strict=True)
    group, found = next(pair for pair in pairs if index in pair[0].classes)
    freedom = group.size - (surface.method == "reml") * len(group.classes)
    return Moments(
        found.means[group.classes.tolist().index(index)],
        found.residuals.T @ found.residuals / freedom,
        len(part),
        fitted.draws.means[:, column],
        fitted.draws.sigmas[:, column],
    )


def _without_spread(part: Pilot) -> Moments:
    mean = part.averages.sum(axis=0)  # the other classes' are 0
    return Moments(mean, np.zeros((len(mean),) * 2), 0, np.full(DRAWS, mean[0]), np.zeros(DRAWS))


def guess_mean(means: Floats, random: np.random.Generator) -> Floats:
    """For a class that the pilot missed: a whitened mean that lies as the others' do."""
    centre = means.mean(axis=0)
    return centre + random.standard_normal(len(means)) @ (means - centre) / len(means) ** 0.5


def _some_cases(part: Pilot, points: Floats) -> Cases:
    """Enough of a class's candidates, at the pilot's times, to stand for them all."""
    count = int(np.clip(_CASES_A_VALUE * len(part.points), _LEAST_CASES, _MOST_CASES))
    times = np.unique(part.times)
    return Cases(points[_evenly(len(points), count)], times[_evenly(len(times), _MOST_TIMES)])


def _evenly(size: int, count: int) -> Ints:
    """One at random from each of `count` runs, as a fixed stride could keep in step with a grid."""
    if size <= count:
        return np.arange(size)
    return ((np.arange(count) + np.random.default_rng(0).random(count)) * size / count).astype(int)


def _krige(part: Pilot, model: Correlation, cases: Cases) -> tuple[Floats, float, float]:
    """The cases' mean, its squared error over their variance, and that over the field's."""
    points = part.points[part.site]
    pull, whole = cases.pull(model, points, part.times), cases.mean(model)
    contrasts = (model.matrix(points, part.times) - pull - pull[:, None] + whole) / (1 - whole)
    weights = np.linalg.solve(contrasts + 1e-9 * np.eye(len(part)), np.ones(len(part)))
    return weights @ part.values / weights.sum(), 1 / weights.sum(), 1 - whole
