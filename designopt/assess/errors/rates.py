"""The error rates of the Bayes rule and of the trained one, for any classes.

Two classes with one feature have formulas. Otherwise the trained rule's error is the Bayes error
plus a mean regret. Rules are drawn from the law of their estimates, and each loses at a point what
the likeliest class has over its own choice. That is never negative and mostly 0, so that a few
points a rule are enough.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from designopt.assess.errors import exact
from designopt.assess.errors.quadrature import Quadrature, losses
from designopt.assess.errors.scatter import Wishart
from designopt.assess.estimates import Rule, Summary, estimate, linear_rule, pool
from designopt.model.arrays import Floats
from designopt.model.discriminant.boundary import in_own_span
from designopt.model.discriminant.classes import Classes

_REPEATS = 16  # independent ones, whose spread gives the standard error
# Each of these is for one repeat at full effort.
_BAYES_POINTS = 8192
_REGRET_POINTS = 2048
_DECISIONS = 2**16
_SCATTER_ENTRIES = 250_000
_FEWEST_RULES, _MOST_RULES = 8, 1024


class Rate(NamedTuple):
    repeats: Floats  # independent estimates, or a formula's one value

    @property
    def value(self) -> float:
        return float(self.repeats.mean())

    @property
    def standard_error(self) -> float:
        return float(self.repeats.std()) / math.sqrt(max(len(self.repeats) - 1, 1))


class Effort(NamedTuple):
    """A scenario's part in the work. With seeds of their own, the scenarios' errors average out."""

    share: float = 1.0
    seed: int = 0


class Estimates(NamedTuple):
    """The law of what is estimated from one class's sample."""

    size: float  # effective: the mean's covariance is the features' over this
    observations: int
    scatter: Wishart


class Errors(NamedTuple):
    """Of the trained rule."""

    expected: Rate
    confusion: Floats  # the chance that a case of the row's class is put in the column's


@lru_cache(maxsize=64)
def bayes_error(classes: Classes, effort: Effort) -> Rate:
    """The error of the rule that knows the means and the covariance."""
    priors = np.array(classes.priors)
    if len(priors) == 2:
        return Rate(np.array([exact.bayes_error(classes.distances[0, 1], classes.priors[0])]))
    quadrature = Quadrature(
        in_own_span(classes.whitened), priors, int(effort.share * _BAYES_POINTS)
    )
    random = np.random.default_rng([0, effort.seed])
    outvoted = (np.sort(quadrature.draw(random)[1])[:, :-1] for _ in range(_REPEATS))
    return Rate(np.array([shares.sum() for shares in outvoted]))


def trained_errors(
    classes: Classes, samples: Sequence[Estimates], bayes: Rate, *, here: bool, effort: Effort
) -> Errors:
    """The errors of the rule that `train` gives, as a mean over the data that it might be given."""
    if classes.binary:
        return _by_formula(classes, samples, here)
    priors, random = np.array(classes.priors), np.random.default_rng([1, effort.seed])
    count, features = classes.whitened.shape
    rules = int(effort.share * min(_SCATTER_ENTRIES / (count * features**2), _MOST_RULES))
    rules = max(rules, round(effort.share * _FEWEST_RULES), 1)
    quadrature = Quadrature(classes.whitened, priors, int(effort.share * _REGRET_POINTS))
    each = min(int(effort.share * _DECISIONS) // rules, len(quadrature))
    regrets, mistakes = [], np.zeros((count, count))
    for _ in range(_REPEATS):
        points, shares = quadrature.draw(random)
        asked = np.resize(random.permutation(len(points)), (rules, each))
        rule = _draw_rules(classes, samples, here, rules, random)
        chosen = rule.scores((points @ classes.root.T)[asked]).argmax(axis=-1)
        tally = np.bincount((asked * count + chosen).ravel(), minlength=shares.size)
        votes = tally.reshape(shares.shape) * (len(points) / asked.size)
        regrets.append(np.sum(votes * losses(shares)))
        mistakes += shares.T @ votes
    expected = Rate(bayes.repeats + regrets)
    # Scaled to the expected error, which is known more precisely than their sum.
    np.fill_diagonal(mistakes, 0)
    confusion = mistakes * (expected.value / (mistakes.sum() or 1.0)) / priors[:, None]
    return Errors(expected, _with_diagonal(confusion))


def _by_formula(classes: Classes, samples: Sequence[Estimates], here: bool) -> Errors:
    """The pooled variance is taken as one chi-square, which for cases elsewhere it is."""
    # It is linear in the scatters, so doubling one adds that sample's part in it.
    multiples = np.array([[1.0, 2, 1], [1, 1, 2]])[..., None, None]
    summaries = [
        Summary(np.zeros(1), own.scatter.total * multiple, own.observations)
        for own, multiple in zip(samples, multiples, strict=True)
    ]
    pooled = pool(summaries, classes.priors, here=here).ravel()
    parts = pooled[1:] - pooled[0]
    freedoms = np.array([own.scatter.freedom or 1.0 for own in samples])
    freedom = parts.sum() ** 2 / np.sum(parts**2 / freedoms)
    delta, prior = classes.distances[0, 1], classes.priors[0]
    sizes = samples[0].size, samples[1].size
    first, second = exact.class_errors(delta, prior, *sizes, freedom, freedom / parts.sum())
    expected = max(prior * first + (1 - prior) * second, exact.bayes_error(delta, prior))
    return Errors(Rate(np.array([expected])), _with_diagonal(np.array([[0, first], [second, 0]])))


def _draw_rules(
    classes: Classes,
    samples: Sequence[Estimates],
    here: bool,
    count: int,
    random: np.random.Generator,
) -> Rule:
    """In the features' own axes, on which the estimators depend."""
    summaries = []
    for mean, own in zip(classes.whitened, samples, strict=True):
        means = mean + random.standard_normal((count, len(mean))) / math.sqrt(own.size)
        scatters = own.scatter.draw(count, classes.root, random)
        summaries.append(Summary(means @ classes.root.T, scatters, own.observations))
    return linear_rule(*estimate(summaries, classes.priors, here=here), classes.priors)


def _with_diagonal(confusion: Floats) -> Floats:
    """Rows that add up to 1, from the chances of each mistake."""
    confusion = confusion / np.maximum(confusion.sum(axis=1, keepdims=True), 1)
    return confusion + np.diag(np.maximum(1 - confusion.sum(axis=1), 0))
