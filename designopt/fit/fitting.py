"""From a pilot to its `Fit`: the correlations, then the means and covariance, then the checks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from designopt.fit import covariance as pooling
from designopt.fit.checks import assumptions
from designopt.fit.correlations.sharing import Fitted, fit_correlations
from designopt.fit.likelihood.surface import Method
from designopt.fit.moments import Moments, among_cases, guess_mean, of_field
from designopt.fit.notes import notes_on
from designopt.fit.options import Options
from designopt.fit.pilot import Pilot
from designopt.fit.result import Fit
from designopt.fit.uncertainty import interval, scenarios
from designopt.model.arrays import Floats, Ints
from designopt.model.design import sample_key
from designopt.model.discriminant.classes import Classes, as_rows
from designopt.model.errors import require
from designopt.model.limits import MAX_FEATURES, check_limit

MAX_VALUES = 300_000
_LEAST_FREEDOM = 8  # values beyond one in each class


def fit(
    whole: Pilot,
    options: Options,
    features: Sequence[str] = ("the value",),
    cases: Sequence[Floats] | None = None,
    dated: bool = False,
    census: Pilot | None = None,
) -> Fit:
    """Fit independent Gaussian classes with a common covariance.

    `cases` are each class's candidates, as measured points. With `dated`, times are in days.
    A `census`, a large random sample of each class's cases, gives the means and spread among them.
    """
    check_limit(len(whole), MAX_VALUES, "values", "fit a part of the record")
    check_limit(whole.feature_count, MAX_FEATURES, "features", "keep fewer")
    pilot = whole.without_copies()
    _check_sizes(pilot)
    pooling.check_features(pilot, features)
    options.check_against(pilot.class_count, pilot.timed)
    # Each mean costs the plain likelihood a degree of freedom, which shortens the ranges.
    method = cast(Method, options.method or ("ml" if pilot.class_count == 2 else "reml"))
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        root = pooling.whitening_root(census or pilot)
        white = _whitened(pilot, root)
        fits = fit_correlations(white, options, method, dated)
        own = [next(each for each in fits if i in each.users) for i in range(pilot.class_count)]
        fields = [of_field(part, index, own[index]) for index, part in enumerate(white.classes)]
        moments = fields
        if options.classify == "here":
            moments = _among_cases(white, own, cases, census and _whitened(census, root))
        sigmas = tuple(float(each.covariance.diagonal().mean()) ** 0.5 for each in fields)
        correlations = tuple(each.correlation for each in own)
        checks = {
            "equal_variances": assumptions.equal_variances(moments),
            "normal_values": assumptions.normal_values(pilot, features),
            "matching_variograms": assumptions.matching_variograms(white, correlations, sigmas),
        }
        if len(own) == 2 and all(sigmas):
            checks["independent_classes"] = assumptions.independent_classes(white, own)
        if not options.anisotropy:
            checks["isotropy"] = assumptions.isotropy(fits)
    weights = np.array([each.weight for each in moments])
    pooled = np.average([each.covariance for each in moments], axis=0, weights=weights)
    figures = _class_figures(moments) if pilot.feature_count == 1 else {}
    for index, each in enumerate(own):
        figures |= _correlation_figures(sample_key(index), each)
    found = Fit(
        pilot=whole,
        whitened=white,
        classify=options.classify,
        method=method,
        class_means=_means(moments, (census or pilot).counts) @ root.T,
        covariance=pooling.supported(root @ pooled @ root.T, census or pilot),
        correlations=correlations,
        families=tuple(each.peak.family for each in own),
        class_sigmas=sigmas,
        log_likelihood=-sum(each.peak.cost for each in fits),
        estimates={key: estimate for key, (estimate, _) in figures.items()},
        intervals={key: interval(key, *figure) for key, figure in figures.items()},
        scenarios=scenarios(own, np.abs(_differences(moments))) if "delta" in figures else (),
        aic=_aic(fits),
        assumptions=checks,
    )
    if not found.binary:  # refuses equal means, as a problem would
        Classes(as_rows(found.class_means), as_rows(found.covariance), tuple(weights))
    return replace(found, notes=tuple(notes_on(found, fits, census or pilot, options.shared)))


def _check_sizes(pilot: Pilot) -> None:
    require(
        np.count_nonzero(pilot.counts) >= 2,
        "all the values are of one class; a fit needs two or more, so check the labels",
    )
    require(
        pooling.freedom(pilot) >= _LEAST_FREEDOM,
        f"{len(pilot)} values are too few for {np.count_nonzero(pilot.counts)} classes; a fit "
        f"needs {_LEAST_FREEDOM} beyond one of each class, so add values or merge classes",
    )
    require(
        any(len(part.points) > 1 for part in pilot.classes if len(part)),
        "each class has all its values at one site; a fit needs two sites in some class",
    )


def _whitened(pilot: Pilot, root: Floats) -> Pilot:
    return replace(pilot, values=np.linalg.solve(root, pilot.values.T).T.astype(float))


def _among_cases(
    pilot: Pilot, fits: Sequence[Fitted], cases: Sequence[Floats] | None, census: Pilot | None
) -> list[Moments]:
    random, found = np.random.default_rng(0), []
    for index, part in enumerate((census or pilot).classes):
        own = None if cases is None or census else cases[index]
        moments = among_cases(part, fits[index].correlation, own, random)
        # Each class counts by its share of the ground, which the pilot's sizes need not follow.
        found.append(
            moments._replace(weight=len(cases[index])) if cases and len(part) > 1 else moments
        )
    return found


def _means(moments: Sequence[Moments], counts: Ints) -> Floats:
    random, means = np.random.default_rng(0), np.array([each.mean for each in moments])
    for index in np.flatnonzero(counts == 0):
        means[index] = guess_mean(means[counts > 0], random)
    return means


def _sigma(moments: Sequence[Moments]) -> tuple[float, Floats]:
    """The pooled spread of a single feature, and its draws."""
    weights = [each.weight for each in moments]
    variance = np.average([each.covariance.item() for each in moments], weights=weights)
    draws = np.average([each.sigma_draws**2 for each in moments], axis=0, weights=weights)
    return float(variance) ** 0.5, np.sqrt(draws)


def _differences(moments: Sequence[Moments]) -> Floats:
    """Draws of Delta, which are negative where two classes change places."""
    first, second = moments
    order = 1 if first.mean >= second.mean else -1
    return order * (first.mean_draws - second.mean_draws) / _sigma(moments)[1]


def _class_figures(moments: Sequence[Moments]) -> dict[str, tuple[float, Floats]]:
    """With a single feature, each estimate and its draws."""
    found = {"sigma": _sigma(moments)}
    if len(moments) == 2:
        delta = abs(moments[0].mean - moments[1].mean).item() / found["sigma"][0]
        found = {"delta": (delta, np.maximum(_differences(moments), 0))} | found
    for index, each in enumerate(moments):
        if each.weight:
            found[f"{sample_key(index)}.mean"] = each.mean.item(), each.mean_draws
    return found


def _correlation_figures(sample: str, fitted: Fitted) -> dict[str, tuple[float, Floats]]:
    family = fitted.peak.family
    best, draws = family.parameters(fitted.peak.at), family.parameters(fitted.draws.points.T)
    return {f"{sample}.{key}": (float(best[key]), draws[key]) for key in best}


def _aic(fits: Sequence[Fitted]) -> dict[str, float]:
    """Each family's AIC above the best of those that were tried for the same classes."""
    found = {}
    for each in fits:
        owner = "" if len(fits) == 1 else f"{sample_key(each.users[0])}: "
        for name, aic in sorted(each.aic.items(), key=lambda item: item[1]):
            found[owner + name] = aic - min(each.aic.values())
    return found
