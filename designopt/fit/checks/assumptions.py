"""Where a pilot contradicts the model that designs are planned under."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc

from designopt.fit.checks.variogram import variogram
from designopt.fit.correlations.sharing import OWN_CORRELATION, Fitted
from designopt.fit.likelihood.innovations import Likelihood
from designopt.fit.likelihood.patterns import Layout
from designopt.fit.moments import Moments, scatter
from designopt.fit.pilot import Pilot
from designopt.model.correlation import Correlation
from designopt.model.design import sample_key

_RARE = 0.01  # several tests are made, and only clear contradictions are worth a warning
_DECISIVE = 3.0  # a gain in log likelihood, of 20 to 1
_SKEWED = 1.0
_NOTABLE_RATIO = 1.25  # a large pilot proves gaps too small to matter
_ERRORS_APART = 2.5
_EXCERPT = 200  # values of each class
_SITES_FOR_DIRECTIONS = 20


class Check(NamedTuple):
    """One assumption: whether the pilot contradicts it, the evidence, and what that means."""

    contradicted: bool
    figures: dict[str, Any]
    warning: str


def equal_variances(moments: Sequence[Moments]) -> Check:
    """Set the class of the widest spread against the narrowest, allowing for their being picked."""
    sigmas = [math.sqrt(own.covariance.diagonal().mean()) for own in moments]
    logs = {i: np.log(own.sigma_draws) for i, own in enumerate(moments) if sigmas[i]}
    gaps = {
        (wide, narrow): np.median(logs[wide] - logs[narrow]) / np.std(logs[wide] - logs[narrow])
        for wide, narrow in combinations(sorted(logs, key=lambda i: -sigmas[i]), 2)
    }
    if not gaps:
        return Check(False, {"sigmas": sigmas, "p_value": 1.0}, "")
    wide, narrow = max(gaps, key=gaps.__getitem__)
    chance = min(len(gaps) * float(chdtrc(1, gaps[wide, narrow] ** 2)), 1.0)
    ratio = sigmas[wide] / sigmas[narrow]
    return Check(
        chance < _RARE and ratio > _NOTABLE_RATIO,
        {"sigmas": sigmas, "p_value": chance},
        f"The classes have unequal variances: {sample_key(wide)} spreads {ratio:.2g} times as "
        f"widely as {sample_key(narrow)} ({_p(chance)}). The error figures assume the pooled one; "
        "a transform such as --log may even them out.",
    )


def independent_classes(pilot: Pilot, fits: Sequence[Fitted]) -> Check:
    """Set two independent classes against one correlated field that runs through both."""
    some = pilot.excerpt(_EXCERPT) if pilot.counts.max() > _EXCERPT else pilot

    def cost(fitted: Fitted, part: Pilot, apart: bool) -> float:
        surface, at = fitted.trial.carry(groups=[Likelihood(Layout(part), math.inf, apart)])
        return surface.descend(at, tolerance=0.1).cost

    pairs = zip(fits, some.classes, strict=True)
    apart = cost(fits[0], some, True)
    if fits[0] is not fits[1]:
        apart = min(apart, sum(cost(fitted, part, True) for fitted, part in pairs))
    gain = apart - cost(fits[0], some, False)
    return Check(
        gain > _DECISIVE,
        {"log_likelihood_gain": gain},
        f"The classes are correlated with each other: one field through both fits better, by "
        f"{gain:.1f} in log likelihood. The error figures assume independent samples; keep the "
        "two samples' sites apart, or read them as rough.",
    )


def normal_values(pilot: Pilot, features: Sequence[str]) -> Check:
    skews = np.mean((pilot.residuals / pilot.residuals.std(axis=0)) ** 3, axis=0)
    worst = np.abs(skews).argmax()
    return Check(
        abs(skews[worst]) > max(_SKEWED, 3 * np.sqrt(6 / len(pilot))),
        {"skewness": float(skews[worst])},
        f"The values of {features[worst]} are skewed (skewness {skews[worst]:.1f}), while the "
        "error figures assume normal ones. Look for outliers, or transform the values; --log "
        "suits a long right tail.",
    )


def isotropy(fits: Sequence[Fitted]) -> Check:
    """Tried on the two correlations that rest on the most sites."""

    def sites(fitted: Fitted) -> int:
        return sum(len(group.pilot.points) for group in fitted.trial.surface.groups)

    gains = []
    for fitted in sorted(fits, key=sites)[-2:]:
        if sites(fitted) >= _SITES_FOR_DIRECTIONS:
            surface, at = fitted.trial.carry(replace(fitted.trial.family, anisotropic=True))
            free = surface.where(("cosine", "sine", "space.range").__contains__)
            gains.append(fitted.trial.cost - surface.descend(at, free, tolerance=0.3).cost)
    chance = float(chdtrc(2 * len(gains), max(2 * sum(gains), 0))) if gains else 1.0
    return Check(
        chance < _RARE,
        {"p_value": chance},
        f"The correlation depends on direction ({_p(chance)}); --anisotropy fits that.",
    )


def matching_variograms(
    pilot: Pilot, correlations: Sequence[Correlation], sigmas: Sequence[float]
) -> Check:
    """Set each class's fitted variograms against its empirical ones, by thirds of the lags."""
    ratios, strays = {}, []
    for index, (part, model) in enumerate(zip(pilot.classes, correlations, strict=True)):
        if len(part) < OWN_CORRELATION or not sigmas[index]:
            continue
        noise = math.sqrt(2 / (scatter(part, model).freedom * part.feature_count))
        for axis in pilot.scales:
            found = variogram(part, model, axis)
            thirds = np.array_split(np.arange(len(found.lags)), 3)
            worst, key = 0.0, sample_key(index)
            for name, bins in zip(("short", "middle", "long"), thirds, strict=True):
                if observed := found.pairs[bins] @ found.observed[bins]:
                    ratio = (
                        sigmas[index] ** 2 * (found.pairs[bins] @ found.expected[bins]) / observed
                    )
                    ratios[f"{key}.{axis}.{name}"] = float(ratio)
                    error = math.sqrt(noise**2 + 4 / found.pairs[bins].sum())
                    allowed = max(math.log(_NOTABLE_RATIO), _ERRORS_APART * error, worst)
                    if abs(math.log(ratio)) > allowed:
                        worst = abs(math.log(ratio))
                        stray = f"{ratio:.2g} times {key}'s at {name} lags in {axis}"
            strays += [stray] if worst else []
    return Check(
        bool(strays),
        {"fitted_over_observed": ratios},
        f"The fitted variogram strays from the pilot's: it is {', '.join(strays)}. Look at the "
        "picture for a trend or outliers, and read the effective sizes as rough.",
    )


def _p(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"
