"""From a pilot to its `Fit`: choose a family, maximise, hold ranges, measure uncertainty."""

from typing import cast

import numpy as np
from threadpoolctl import threadpool_limits

from designopt.fit.assumptions import check_assumptions, steady_means
from designopt.fit.family import Family
from designopt.fit.pilot import Pilot
from designopt.fit.posterior import draw
from designopt.fit.ranges import hold_ranges
from designopt.fit.result import Fit
from designopt.fit.selection import compare_families
from designopt.fit.surface import Groups, Method, Surface
from designopt.fit.uncertainty import intervals, parameters, scenarios
from designopt.model.correlation import FADING
from designopt.model.errors import require
from designopt.model.limits import check_limit

MAX_VALUES = 300_000
MIN_VALUES = 5  # in each class
_COMPARISON_WORK = 1.2e6  # past this, families and assumptions are tried on an excerpt
_EXCERPT = 1000  # values of each class


def check_options(model: str | None, method: str) -> None:
    require(model in (None, *FADING), f"--model must be one of {', '.join(FADING)}, not {model!r}")
    require(method in ("ml", "reml"), f"--method must be ml or reml, not {method!r}")


def fit(
    whole: Pilot,
    model: str | None = None,
    shared: bool = False,
    method: str = "ml",
    anisotropy: bool = False,
) -> Fit:
    """Fit two independent Gaussian classes with a common variance."""
    check_limit(len(whole), MAX_VALUES, "values", "fit a part of the record")
    pilot = whole.without_copies()
    _check_classes(pilot)
    name = model or "exponential"
    first = Family(name, name if pilot.timed else None, pilot.revisited, anisotropy)
    with threadpool_limits(1):  # on matrices this small, threads only wait for each other
        groups = trial = Groups(pilot)
        if groups.work > _COMPARISON_WORK:
            trial = Groups(pilot.excerpt(_EXCERPT))
        chosen, tried = compare_families(trial, first, model is None, shared, cast(Method, method))
        assumptions = check_assumptions(chosen, tried)
        pooled = not assumptions["equal_variances"].contradicted
        surface = Surface(groups, chosen.family, shared, chosen.method, pooled)
        at, notes = hold_ranges(surface, surface.descend(surface.carry(chosen, chosen.best)))
        draws = draw(surface, at)
        if pilot.timed:  # on the whole record, as an excerpt is too short to show a cycle
            assumptions["steady_means"] = steady_means(surface, at)
    sigmas = surface.sigmas(at)
    means, sigma = surface.profile(at).means.tolist(), float(surface.common(sigmas))
    estimates = {"delta": abs(means[0] - means[1]) / sigma, "sigma": sigma}
    estimates |= {"T1.mean": means[0], "T2.mean": means[1]}
    estimates |= parameters(surface, surface.correlations(at))
    spans = intervals(surface, estimates, draws)
    if spans["delta"][0] == 0:
        notes.append("The pilot does not show that the class means differ: Delta may be 0.")
    if copies := len(whole) - len(pilot):
        notes.append(
            f"Every repeat at one place and time ({copies:,} in all) equals the first value "
            "exactly, so as a copy it adds nothing about the nugget."
        )
    if pilot.timed and not pilot.revisited:
        notes.append(
            "No site was visited twice, so a lasting site effect counts as nugget, and return "
            "visits may yield less than a design promises."
        )
    notes += [check.warning for check in assumptions.values() if check.contradicted]
    if len(trial.pilot) < len(pilot):
        notes.append(
            f"Families and assumptions were tried on {len(trial.pilot):,} of the values; the "
            f"parameters rest on all {len(pilot):,}."
        )
    aic = {each.family.name: each.aic(each.best) for each in tried}
    return Fit(
        whole,
        method,
        surface.family.name,
        surface.correlations(at),
        (float(sigmas[0]), float(sigmas[-1])),
        -surface.cost(at),
        estimates,
        spans,
        scenarios(surface, draws),
        dict(sorted(aic.items(), key=lambda item: item[1])),
        assumptions,
        tuple(notes),
    )


def _check_classes(pilot: Pilot) -> None:
    for number, part in enumerate(pilot.classes, 1):
        require(
            len(part) >= MIN_VALUES,
            f"class {number} has too few values, {len(part)}; a fit needs at least {MIN_VALUES} "
            "in each class, so add values or divide the labels differently",
        )
        require(
            len(part.points) >= 2,
            f"class {number} has all its values at one site; a fit needs at least two sites in "
            "each class",
        )
        require(
            np.ptp(part.values) > 0,
            f"the value is constant ({part.values[0]:g}) in class {number}, so there is no "
            "variance to fit; choose another column",
        )
