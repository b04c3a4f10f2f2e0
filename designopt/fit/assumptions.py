"""Where a pilot contradicts the model that designs are planned under."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from designopt.fit.cycles import strongest_cycle
from designopt.fit.surface import Groups, Surface
from designopt.model.arrays import Floats

_RARE = 0.01  # several tests are made, and only clear contradictions are worth a warning
_UNUSUAL = 0.05
_DECISIVE = 3.0  # a gain in log likelihood, of 20 to 1
_SKEWED = 1.0
_NOTABLE_CYCLE = 0.01  # of the variance; a long record proves cycles too faint to matter


class Check(NamedTuple):
    """One assumption: whether the pilot contradicts it, the evidence, and what that means."""

    contradicted: bool
    figures: dict[str, float | list[float]]
    warning: str


def check_assumptions(surface: Surface, tried: list[Surface]) -> dict[str, Check]:
    checks = {
        "equal_variances": _equal_variances(surface),
        "independent_classes": _independent_classes(surface),
        "normal_values": _normal_values(surface),
    }
    for other in tried:
        if other.family.anisotropic and not surface.family.anisotropic:
            checks["isotropy"] = _isotropy(surface, other)
    return checks


def steady_means(surface: Surface, at: Floats) -> Check:
    """Set constant means against the strongest cycle in time, allowing for its being picked."""
    pilot = surface.groups.pilot
    cycle = strongest_cycle(pilot)
    swing = cycle.at(pilot.times, pilot.sample)
    groups = Groups(replace(pilot, values=pilot.values - swing))
    level = Surface(groups, surface.family, surface.shared, surface.method, surface.pooled)
    gain = surface.cost(at) - level.cost(at)
    chance = min(cycle.rivals * float(chdtrc(cycle.amplitudes.size, max(2 * gain, 0))), 1.0)
    share = float(1 - groups.pilot.residuals.var() / pilot.residuals.var())
    return Check(
        chance < _RARE and share > _NOTABLE_CYCLE,
        {"period": cycle.period, "share": share, "p_value": chance},
        f"The means rise and fall in time, with a period of about {cycle.period:.3g} "
        f"({share:.0%} of the variance, {_p(chance)}). The figures hold for a campaign that "
        "spans whole periods, as the one written does. A far shorter one is worth at most about "
        f"{1 / max(share, _NOTABLE_CYCLE):.0f} independent observations a class, whatever it "
        "promises, unless the cycle is taken out of the values.",
    )


def _equal_variances(surface: Surface) -> Check:
    apart = Surface(surface.groups, surface.family, surface.shared, surface.method, pooled=False)
    at = apart.descend(surface.best)
    gain = surface.cost(surface.best) - apart.cost(at)
    # A class's own site effect can mimic any gap in variance, at little cost in likelihood but
    # with great harm to the design. There, weaker evidence is enough.
    level = _UNUSUAL if surface.family.site_effect and not surface.shared else _RARE
    chance = float(chdtrc(1, max(2 * gain, 0)))
    sigmas = apart.sigmas(at).tolist()
    return Check(
        chance < level,
        {"sigmas": sigmas, "p_value": chance},
        f"The classes have unequal variances (sigma {sigmas[0]:.3g} and {sigmas[1]:.3g}, "
        f"{_p(chance)}). So that this does not distort the correlations, they are fitted under "
        "each class's own variance, and sigma pools the two. The error figures assume one "
        "variance; a transform such as --log may even them out.",
    )


def _independent_classes(surface: Surface) -> Check:
    """Set independent classes against one correlated field that runs through both."""
    groups = Groups(surface.groups.pilot, one_field=True)
    field = Surface(groups, surface.family, True, surface.method)
    at = field.descend(field.carry(surface, surface.best))
    gain = surface.cost(surface.best) - field.cost(at)
    delta = float(np.ptp(field.profile(at).means) / field.sigmas(at)[0])
    return Check(
        gain > _DECISIVE,
        {"log_likelihood_gain": gain, "delta": delta},
        f"The classes are correlated with each other: one field through both fits better (by "
        f"{gain:.1f} in log likelihood) and gives Delta = {delta:.2g}. The error figures assume "
        "independent samples; keep the two samples' sites apart, or read them as rough.",
    )


def _normal_values(surface: Surface) -> Check:
    residuals = surface.groups.pilot.residuals
    skewness = float(np.mean((residuals / residuals.std()) ** 3))
    return Check(
        abs(skewness) > max(_SKEWED, 3 * np.sqrt(6 / len(residuals))),
        {"skewness": skewness},
        f"The values are skewed (skewness {skewness:.1f}), while the error figures assume normal "
        "ones. Look for outliers, or transform the values; --log suits a long right tail.",
    )


def _isotropy(surface: Surface, directed: Surface) -> Check:
    gain = surface.cost(surface.best) - directed.cost(directed.best)
    chance = float(chdtrc(len(directed.keys) - len(surface.keys), max(2 * gain, 0)))
    return Check(
        chance < _RARE,
        {"p_value": chance},
        f"The correlation depends on direction ({_p(chance)}); --anisotropy fits that.",
    )


def _p(chance: float) -> str:
    return "p < 0.001" if chance < 0.001 else f"p = {chance:.3f}"
