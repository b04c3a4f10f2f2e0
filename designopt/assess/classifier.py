"""The plug-in linear rule of Šaltytė-Benth and Dučinskas, trained on correlated observations."""

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from designopt.assess.errors.exact import actual_errors
from designopt.assess.estimates import Rule, Summary, estimate, linear_rule, summarise
from designopt.assess.linalg.information import factorise
from designopt.model.arrays import Floats, Ints, Mask
from designopt.model.correlation import Correlation
from designopt.model.design import Design, sample_key
from designopt.model.discriminant.classes import as_rows
from designopt.model.errors import DesignoptError, require
from designopt.model.limits import MAX_CLASSES, check_limit
from designopt.model.problem import Problem

STRANGE = 4.0  # standard deviations a feature, on average, from the nearest class


@dataclass(frozen=True)
class Classifier:
    """Gaussian classes with one covariance. A case goes to the most probable one.

    `predict` and `predict_proba` take raw values. The parameters, `classify` and `discriminant`
    are on the fitted scale, where the features in `log` are logarithms.
    """

    means: tuple[Any, ...]  # of each class: a number, or with several features a row of them
    covariance: Any
    priors: Any  # of each class, or with two classes the first one's
    names: tuple[str, ...] = ()  # of the classes; by default T1, T2 ...
    features: tuple[str, ...] = ()
    log: tuple[str, ...] = ()
    centres: Any = None  # what the rule takes for the means, if not those themselves

    def __post_init__(self) -> None:
        means, covariance = np.array(as_rows(self.means)), np.array(as_rows(self.covariance))
        count, width = means.shape
        priors = as_numbers(self.priors, "priors")
        priors = priors if priors.ndim else np.array([priors, 1 - priors])
        centres = means if self.centres is None else np.array(as_rows(self.centres))
        check_limit(count, MAX_CLASSES, "classes", "merge some")
        require(count > 1 and np.isfinite(means).all(), "means needs numbers for 2 classes or more")
        require(
            centres.shape == means.shape and np.isfinite(centres).all(),
            "centres must be like means",
        )
        require(
            priors.shape == (count,) and np.isfinite(priors).all() and (priors > 0).all(),
            f"priors needs a number above 0 for each of the {count} classes",
        )
        require(
            covariance.shape == (width, width) and _invertible(covariance),
            f"covariance must be positive definite, with a row for each of the {width} features",
        )
        settled = {
            "means": tuple(means.ravel().tolist()) if width == 1 else as_rows(means),
            "covariance": as_rows(covariance),
            "centres": as_rows(centres),
            "priors": tuple(priors.tolist()),
            "names": tuple(self.names) or tuple(map(sample_key, range(count))),
            "features": tuple(self.features) or _unnamed(width),
            "log": tuple(self.log),
        }
        for name, value in settled.items():
            object.__setattr__(self, name, value)
        for name, size in ("names", count), ("features", width):
            require(
                len(set(settled[name])) == len(settled[name]) == size,
                f"{name} needs {size} different ones",
            )
        require(set(self.log) <= set(self.features), "log must name some of the features")

    @property
    def variance(self) -> float:
        """Of a rule with one feature."""
        require(len(self.features) == 1, "with several features there is a covariance instead")
        return self.covariance[0][0]

    @cached_property
    def rule(self) -> Rule:
        return linear_rule(np.array(self.centres), np.array(self.covariance), self.priors)

    def discriminant(self, values: ArrayLike) -> Floats:
        """With two classes, the log odds of class 1. With more, each class's score."""
        scores = self._scores(values)
        return scores[..., 0] - scores[..., 1] if len(self.names) == 2 else scores

    def classify(self, values: ArrayLike) -> Ints:
        """The class, from 1, of each case. A data frame holds raw values, as for `predict`."""
        scores = self._scores(values)
        require(np.isfinite(scores).all(), "values to classify must be numbers; drop missing ones")
        return scores.argmax(axis=-1) + 1

    def _scores(self, values: ArrayLike) -> Floats:
        values = self._labelled(values)
        cases = self._fitted(values) if hasattr(values, "columns") else self._cases(values)
        rows = cases.reshape(-1, len(self.features))
        self.warn_if_strange(rows, "bare arrays are on the fitted scale; predict takes raw values")
        return self.rule.scores(rows).reshape(*cases.shape[:-1], len(self.names))

    def _labelled(self, values: Any) -> Any:
        """One row of a data frame, as a frame again: its features too are found by name."""
        is_row = hasattr(values, "to_frame") and any(name in values for name in self.features)
        return values.to_frame().T if is_row else values

    def _cases(self, values: ArrayLike) -> Floats:
        """With the features along the last axis."""
        cases, width = as_numbers(values, "values to classify"), len(self.features)
        if width == 1:
            return cases[..., None]
        require(
            cases.shape[-1:] == (width,),
            f"each case needs {width} values, in a row: {', '.join(self.features)}",
        )
        return cases

    def _fitted(self, raw: Any) -> Floats:
        """A row for each case, on the fitted scale. A data frame's columns are found by name."""
        if hasattr(raw, "columns") and self.features != _unnamed(len(raw.columns)):
            columns = {str(name): name for name in raw.columns}
            for feature in self.features:
                require(feature in columns, f"the data frame has no column {feature!r}")
            raw = raw[[columns[feature] for feature in self.features]]
        cases = self._cases(raw)
        require(
            len(self.features) > 1 or cases.shape[1:] in ((), (1,), (1, 1)),
            f"each case needs 1 value, in a row: {self.features[0]}",
        )
        cases = fitted_scale(cases.reshape(-1, len(self.features)), self.features, self.log)
        require(
            np.isfinite(cases).all(),
            "values to classify must be numbers, and above 0 where their logarithm was fitted",
        )
        return cases

    def is_strange(self, cases: Floats) -> Mask:
        """Which rows, on the fitted scale, lie far from every class."""
        root = np.linalg.cholesky(self.covariance)
        rows = np.linalg.solve(root, cases.T).T
        centres = np.linalg.solve(root, np.transpose(self.centres)).T
        return np.all([((rows - own) ** 2).mean(axis=1) > STRANGE**2 for own in centres], axis=0)

    def warn_if_strange(self, cases: Floats, mend: str) -> None:
        """Cases on another scale than the training values get classes, but meaningless ones."""
        strange = self.is_strange(cases[:: len(cases) // 1_000 + 1])
        if 2 * strange.sum() > len(strange):
            logging.getLogger("designopt").warning(
                "Most of the cases are unlike every class that was trained, so their classes mean "
                f"little. They may be in other units: {mend}."
            )

    @cached_property
    def reach(self) -> Floats:
        """(2, features): the least and the greatest raw value that is not strange."""
        spread = STRANGE * np.sqrt(np.diagonal(self.covariance))
        ends = np.array([np.min(self.centres, 0) - spread, np.max(self.centres, 0) + spread])
        return np.where(np.isin(self.features, self.log), np.exp(ends.clip(max=80)), ends)

    def most_probable(self, raw: Floats) -> tuple[Ints, Floats]:
        """Each row's class from 0 and its probability, or -1 and NaN for lack of a usable value."""
        # Classes first: NumPy reduces across long rows far faster than along short ones.
        scores = self.rule.slopes.T @ fitted_scale(raw, self.features, self.log).T
        scores += self.rule.offsets[:, None]
        scores = (scores - scores.max(axis=0)).astype(np.float32)
        # As argmax, but several times faster, and a row of NaN has no best.
        countdown = np.arange(len(scores), 0, -1, dtype=np.uint8)
        first = ((scores == 0) * countdown[:, None]).max(axis=0)
        best = np.array([-1, *reversed(range(len(scores)))])[first]
        return best, 1 / np.exp(scores.clip(-50)).sum(axis=0)

    @property
    def classes_(self) -> NDArray[np.object_]:
        """The names, sorted, as scikit-learn's metrics expect of `predict_proba`'s columns."""
        return np.array(sorted(self.names), object)

    def predict_proba(self, raw: ArrayLike) -> Floats:
        """Each case's probability of each of `classes_`."""
        cases = self._fitted(self._labelled(raw))
        self.warn_if_strange(cases, "predict takes raw values")
        scores = self.rule.scores(cases)[:, [self.names.index(name) for name in self.classes_]]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, raw: ArrayLike) -> NDArray[np.object_]:
        """The name of each case's class."""
        return self.classes_[self.predict_proba(raw).argmax(axis=1)]

    def actual_error(self, means: tuple[float, float], sigma: float) -> float:
        """This rule's error rate if its two classes truly have these means and this deviation."""
        require(self.rule.slopes.shape == (1, 2), "actual_error is for two classes and one feature")
        require(0 < sigma < math.inf, f"sigma must be above 0, not {sigma}")
        prior = self.priors[0] / sum(self.priors)
        if self.means[0] == self.means[1]:
            return min(prior, 1 - prior)
        estimates, truth = np.divide(self.centres, sigma), (means[0] / sigma, means[1] / sigma)
        return float(actual_errors(estimates, self.variance / sigma**2, prior, truth)[0])


def _unnamed(count: int) -> tuple[str, ...]:
    return ("value",) if count == 1 else tuple(f"value{at + 1}" for at in range(count))


def as_numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.asarray(values, float)
    except (TypeError, ValueError) as error:
        raise DesignoptError(f"{name} must be numbers: {error}") from None


def fitted_scale(raw: Floats, features: Sequence[str], log: Sequence[str]) -> Floats:
    """Rows of raw values, with the features in `log` as logarithms: NaN where there is none."""
    values = raw.copy(order="K") if log else raw
    for at in map(features.index, log):
        values[:, at] = np.log(np.where(raw[:, at] > 0, raw[:, at], np.nan))
    return values


def train_rule(
    problem: Problem,
    observed: Design,
    values: Floats,
    features: Sequence[str] = (),
    unbiased: bool = False,
) -> Classifier:
    """The rule from all observations, existing ones included, and a row of values for each.

    Values are on the fitted scale. The priors are the problem's stated ones.
    """
    features, priors = tuple(features or problem.features), problem.stated.classes.priors
    summaries = []
    for index, key in enumerate(problem.keys):
        own = observed.sample == index
        require(own.any(), f"{key} has no values; each class needs at least one")
        summaries.append(_summarise(problem, index, observed.take(own), values[own]))
    spread = np.sqrt(np.diagonal(sum(own.scatter for own in summaries)))
    steady = np.flatnonzero(spread <= 1e-13 * np.abs(values).max(axis=0))
    if len(steady):
        raise DesignoptError(
            f"the values{f' of {features[steady[0]]}' if features else ''} do not vary within any "
            "class, so they have no variance; observe more, or leave that feature out"
        )
    centres, covariance = estimate(summaries, priors, here=problem.here)
    if unbiased and not problem.here:
        total = sum(own.count for own in summaries)
        covariance = covariance * total / (total - len(summaries))
    require(
        _invertible(covariance),
        "one feature's values follow from the others', as a copy's or a sum's do; leave it out",
    )
    means, names = as_rows([own.mean for own in summaries]), problem.distinct_names
    return Classifier(means, covariance, priors, names, features, problem.log, centres)


def _summarise(problem: Problem, index: int, observed: Design, values: Floats) -> Summary:
    """As a mean over the scenarios, so that the weights are those exported with the design."""
    shares: dict[Correlation, float] = defaultdict(float)
    for case in problem.weighted_scenarios:
        shares[case.correlations[index]] += case.weight
    at = np.column_stack([observed.xy, observed.time * all(model.time for model in shares)])
    if not all(model.nugget for model in shares):  # repeats are one observation: average them
        at, which, repeats = np.unique(at, axis=0, return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(which.ravel(), column) for column in values.T])
        values = sums / repeats[:, None]
    points, cases = problem.sites.frame.measure(at[:, :2]), problem.cases_of(index)
    means, scatters = [], []
    for model, share in shares.items():
        root, found = factorise(model, points, at[:, 2], sample_key(index), cases)
        own = summarise(values, found.weights, None if problem.here else root)
        means.append(share * own.mean)
        scatters.append(share * own.scatter)
    return Summary(np.sum(means, axis=0), np.sum(scatters, axis=0), len(values))


def _invertible(covariance: Floats) -> bool:
    variances = np.diagonal(covariance)
    if not (np.isfinite(covariance).all() and (variances > 0).all()):
        return False
    correlation = covariance / np.sqrt(np.outer(variances, variances))
    return np.allclose(correlation, correlation.T) and np.linalg.eigvalsh(correlation)[0] > 1e-13
